"""Write the Python and command references from the source: ``python docs/tools/reference.py``."""

import argparse
import inspect
import pkgutil
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import docstring_parser

import scenetree as st
from scenetree.cli import COMMANDS, parser_of

DOCS = Path(__file__).parents[1]
MODULES = {
    "st": st,
    "st.formats": st.formats,
    "st.bench": st.bench,
    "st.cite": st.cite,
    "st.samples": st.samples,
    "st.samples.synthetic": st.samples.synthetic,
}
# Public names that are imported from their own modules.
OTHER_NAMES = [
    "scenetree.dataset.findings.Findings",
    "scenetree.dataset.mistakes.Mistake",
    "scenetree.models.dino.patch_features",
    "scenetree.models.sam.encode",
    "scenetree.models.weights.SAM",
    "scenetree.segmentation.objects.objects_first",
    "scenetree.segmentation.prompts.ClickTool",
    "scenetree.widgets.cite.elg_playground.ELGPlayground",
    "scenetree.widgets.dataset.gallery.Gallery",
    "scenetree.widgets.dataset.map.RegionMap",
]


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
    if isinstance(thing, Iterable) and not callable(thing):
        yield ", ".join(f"`{value}`" for value in thing) + "\n"
        return
    signature, thing = call(name, thing), thing if callable(thing) else type(thing)
    summary, fields = described(thing)
    yield f"`{signature}`\n\n{summary}\n"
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
    for prefix, module in MODULES.items():
        parts.append(f"## {prefix}\n")
        things = {name: getattr(module, name) for name in module.__all__}
        for name in sorted(things, key=lambda name: (inspect.isclass(things[name]), name)):
            if not inspect.ismodule(things[name]):
                parts += entry(f"{prefix}.{name}", things[name])
    parts.append("## Other names\n")
    for name in OTHER_NAMES:
        parts += entry(name, pkgutil.resolve_name(name))
    return "\n".join(parts)


def option_row(action: argparse.Action) -> str:
    value = action.metavar or (action.dest.upper() if action.nargs != 0 else "")
    if action.choices:
        value = "|".join(map(str, action.choices))
    usage = f"{', '.join(action.option_strings)} {value}".strip()
    return f"| `{cell(usage)}` | {cell((action.help or '') % vars(action))} |\n"


def commands_page() -> str:
    parts = [
        "# Command reference\n\nMade from `--help` by `python docs/tools/reference.py`. To open a"
        " folder that has a command's name,\nwrite it as `./export`.\n"
    ]
    for parser in map(parser_of, [None, *COMMANDS]):
        rows = "".join(option_row(action) for action in parser._actions if action.dest != "help")
        summary = prose(parser.description).rstrip(".")
        parts.append(f"## {parser.prog}\n\n{summary[:1].upper()}{summary[1:]}.\n")
        parts.append(f"| Option | |\n|---|---|\n{rows}")
    return "\n".join(parts)


PAGES = {"reference.md": python_page, "commands.md": commands_page}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (DOCS / page).write_text(make(), "utf-8")
