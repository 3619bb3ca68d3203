"""Running the editor's cell ahead of time, so that the notebook opens with it showing."""

from pathlib import Path
from typing import Any

import nbformat
from jupyter_core.utils import ensure_async
from nbformat import v4

from scenetree._support.files import write_atomically
from scenetree.scene import FileError

_INTRODUCTION = (
    "Paint on the picture to start an object, and then <kbd>?</kbd> lists the keys. Every edit is "
    "saved as you go. New here? Try the "
    "[first tutorial](tutorials/01-annotate-a-first-scene.ipynb)."
)
_START_SECONDS = 120


async def start_notebook(server: Any, path: Path, code: str) -> None:
    """Start the notebook's kernel and run ``code`` in it. No code from the file is ever run."""
    notebook = _read(path) if path.exists() else _new(code)
    cell = next((cell for cell in notebook.cells if cell.source == code), None)
    if cell is None:
        print(f"You have changed the editor's cell in {path.name}, so run it yourself.")
        return
    session = await server.session_manager.create_session(
        path=path.name, name=path.name, type="notebook", kernel_name="python3"
    )
    kernel = server.kernel_manager.get_kernel(session["kernel"]["id"])
    await kernel.ready
    notary = server.contents_manager.notary
    trusted = not path.exists() or notary.check_signature(notebook)
    cell.outputs, cell.execution_count = await _outputs_of(code, kernel.client()), 1
    # JupyterLab shows a widget only in a notebook that it trusts.
    if trusted:
        notary.sign(notebook)
    write_atomically(path, nbformat.writes(notebook).encode())


def _new(code: str) -> nbformat.NotebookNode:
    cells = [
        v4.new_markdown_cell(_INTRODUCTION),
        v4.new_code_cell(code),
        v4.new_code_cell("editor.scene"),
    ]
    kernelspec = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec})


def _read(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise FileError(f"{path} is damaged. Move it away and try again. ({error})") from None


async def _outputs_of(code: str, client: Any) -> list[nbformat.NotebookNode]:
    outputs = []

    def collect(message: dict[str, Any]) -> None:
        if message["msg_type"] in ("display_data", "error"):
            outputs.append(v4.output_from_msg(message))

    client.start_channels()
    try:
        await ensure_async(client.wait_for_ready(_START_SECONDS))
        await ensure_async(
            client.execute_interactive(code, output_hook=collect, timeout=_START_SECONDS)
        )
    finally:
        client.stop_channels()
    return outputs
