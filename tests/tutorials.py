"""The tutorials as tests run them."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIALS = sorted((Path(__file__).parents[1] / "notebooks").glob("0*.ipynb"))
# A new machine with no network. `attempts` lists what was asked of the network all the same.
OFFLINE = """
import os, sys, tempfile
tempfile.tempdir = os.getcwd()
os.environ.pop("SCENETREE_MODELS", None)
os.environ.pop("HF_HUB_OFFLINE", None)
os.environ["HF_HUB_CACHE"] = os.environ["SCENETREE_CACHE"] = tempfile.mkdtemp()
attempts = []

@sys.addaudithook
def refuse(event, details):
    if event in ("socket.getaddrinfo", "socket.connect"):
        attempts.append(repr(details))
        raise OSError("There is no network.")
"""
# The work that an editor has put off counts too.
STAYED_OFFLINE = """
import time
from scenetree.widgets.editor.workers import workers
while workers.is_busy and not attempts:
    time.sleep(0.05)
assert not attempts, attempts
"""


def read(number):
    return nbformat.read(TUTORIALS[number - 1], 4)


def code_of(number):
    return [cell.source for cell in read(number).cells if cell.cell_type == "code"]


def execute(number, folder, *more):
    """Run a tutorial and some more cells, offline if it says that it runs so."""
    notebook, cell = read(number), nbformat.v4.new_code_cell
    notebook.cells += map(cell, more)
    cells = list(notebook.cells)
    if "offline" in cells[0].source:
        notebook.cells = [cell(OFFLINE), *cells, cell(STAYED_OFFLINE)]
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return cells
