"""Write the Python and command references from the source: ``python docs/tools/reference.py``."""

import argparse
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docstring_parser

import scenetree as st
from scenetree.cli import COMMANDS, parser_of

DOCS = Path(__file__).parents[1]
# Each module, with the pages that explain it.
MODULES = {
    "st": (st, "[The editor](editor.md), [the scene](scene.md), [data sets](datasets.md)"),
    "st.formats": (st.formats, "[Formats](formats.md)"),
    "st.bench": (st.bench, "[The benchmark](benchmark.md)"),
    "st.cite": (st.cite, "[CITE](cite.md)"),
    "st.samples": (st.samples, "[Samples](tutorials.md#samples)"),
    "st.samples.synthetic": (st.samples.synthetic, "[CITE](cite.md)"),
}
OPTIONS_HEADING = "\n## Options\n"


def prose(text: str | None) -> str:
    """A docstring's reStructuredText as one line of Markdown."""
    text = re.sub(r":\w+:`~?([^`]+)`", r"`\1`", text or "").replace("``", "`")
    return " ".join(text.split())


def cell(text: str) -> str:
    return text.replace("|", r"\|")


def call(name: str, function: Any) -> str:
    """How it is called, without types. What cannot be called is just its name."""
    if not callable(function) or (inspect.isclass(function) and issubclass(function, Exception)):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty, default=shown(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return name + str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def shown(default: Any) -> Any:
    """A default that does not print as Python becomes an ellipsis."""
    return ... if default is not inspect.Parameter.empty and "<" in repr(default) else default


def described(thing: Any) -> tuple[str, list[str]]:
    """A docstring's prose, and a line for each parameter or attribute that it explains."""
    parsed = docstring_parser.parse(inspect.getdoc(thing) or "", docstring_parser.Style.NUMPYDOC)
    fields = [f"`{p.arg_name}`: {prose(p.description or p.type_name)}" for p in parsed.params]
    if parsed.returns and parsed.returns.description:
        fields.append(f"Returns `{parsed.returns.type_name}`: {prose(parsed.returns.description)}")
    return prose(parsed.description), fields


def members(cls: type) -> Iterator[tuple[str, Any]]:
    """The documented members that scenetree gave a class, in the order of the source."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("scenetree")]
    for name in dict.fromkeys(name for base in ours for name in vars(base) if name[0] != "_"):
        member = getattr(cls, name)
        is_code = inspect.isroutine(member) or isinstance(member, property)
        if is_code and member.__doc__ and ":meta private:" not in member.__doc__:
            yield name, member


def entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### {name}\n"
    if not callable(thing):
        yield ", ".join(f"`{value}`" for value in thing) + "\n"
        return
    summary, fields = described(thing)
    yield f"`{call(name, thing)}`\n\n{summary}\n"
    if fields:
        yield "".join(f"- {field}\n" for field in fields)
    rows = []
    for member_name, member in members(thing) if inspect.isclass(thing) else ():
        summary, fields = described(member)
        text = "<br>".join([summary, *fields])
        rows.append(f"| `{cell(call(member_name, member))}` | {cell(text)} |\n")
    if rows:
        yield "| Member | |\n|---|---|\n" + "".join(rows)


def python_page() -> str:
    parts = [
        "# Python reference\n\nEvery public name, after `import scenetree as st`. This page is made"
        " from the docstrings by\n`python docs/tools/reference.py`; `st.annotate?` in a notebook"
        " shows types and examples too.\n"
    ]
    for prefix, (module, guides) in MODULES.items():
        parts.append(f"## {prefix}\n\nExplained in: {guides}.\n")
        things = {name: getattr(module, name) for name in module.__all__}
        for name in sorted(things, key=lambda name: (inspect.isclass(things[name]), name)):
            if not inspect.ismodule(things[name]):
                parts += entry(f"{prefix}.{name}", things[name])
    return "\n".join(parts)


def option_row(action: argparse.Action) -> str:
    value = action.metavar or (action.dest.upper() if action.nargs != 0 else "")
    if action.choices:
        value = "|".join(map(str, action.choices))
    usage = f"{', '.join(action.option_strings)} {value}".strip()
    return f"| `{cell(usage)}` | {cell((action.help or '') % vars(action))} |\n"


def commands_page() -> str:
    """The page as it is, up to its options."""
    parts = [(DOCS / "commands.md").read_text("utf-8").split(OPTIONS_HEADING)[0] + OPTIONS_HEADING]
    for parser in map(parser_of, [None, *COMMANDS]):
        rows = "".join(option_row(action) for action in parser._actions if action.dest != "help")
        parts.append(f"| `{parser.prog}` | |\n|---|---|\n{rows}")
    return "\n".join(parts)


PAGES = {"reference.md": python_page, "commands.md": commands_page}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (DOCS / page).write_text(make(), "utf-8")
