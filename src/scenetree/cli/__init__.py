"""The ``scenetree`` command. Each subcommand is a module with ``configure`` and ``run``."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from scenetree._support.errors import SceneError, printable

# Command: (module, summary). Only the module of the chosen command is imported.
COMMANDS = {
    "segment": ("segment", "write the segment hierarchy of each image as a UCM"),
    "bench": ("bench", "score predictions against ground truth"),
    "import": ("import_", "bring in annotations from another tool"),
    "export": ("export", "write annotations for another tool or for training"),
    "learn": ("learn", "teach the knowledge base from the images marked as done"),
    "propose": ("propose", "propose regions for the images that are not done"),
    "check": ("check", "find damaged files, missing or wrong photos and near-duplicate names"),
    "prepare": ("prepare", "compute segments ahead of annotating"),
    "tutorials": ("tutorials", "make or reset your copies of the tutorials"),
    "weights": ("weights", "fetch all pretrained weights into a folder that can be shared"),
}


def parser_of(command: str | None) -> argparse.ArgumentParser:
    """The parser of a command, or of ``scenetree`` alone. What it parses has a ``run``."""
    if command:
        module_name, summary = COMMANDS[command]
        parser = argparse.ArgumentParser(prog=f"scenetree {command}", description=summary)
    else:
        module_name = "launch"
        parser = argparse.ArgumentParser(
            prog="scenetree",
            description="Open JupyterLab with the editor on a folder of photos.",
            epilog="other commands:\n"
            + "\n".join(f"  {name:11}{summary}" for name, (_, summary) in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    module = importlib.import_module(f"{__name__}.{module_name}")
    module.configure(parser)
    parser.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    # A name that the console's code page lacks is spelled out.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = parser_of(arguments.pop(0) if arguments and arguments[0] in COMMANDS else None)
    try:
        args = parser.parse_args(arguments)
        return args.run(args)
    except (SceneError, OSError) as error:
        lines = map(printable, f"{parser.prog}: {error}".split("\n"))
        print(*lines, sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return 130
