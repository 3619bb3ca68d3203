"""``scenetree [FOLDER]``: JupyterLab, with the editor already running in a notebook."""

import argparse
import hashlib
import re
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import quote

from scenetree import samples
from scenetree.cli.tutorials import add_workspace_option, copy_tutorials
from scenetree.scene import FileError
from scenetree.storage.folder import Folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", metavar="FOLDER", help="your photos (default: sample photos)"
    )
    parser.add_argument(
        "--annotations", metavar="DIR", help="where annotations go (default: beside the photos)"
    )
    add_workspace_option(parser)
    parser.add_argument("--port", type=int, default=8888, help="the first port to try")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> int:
    workspace = args.workspace.expanduser().absolute()
    if args.folder is None:
        name, source = "samples", samples.copy_photos(workspace / "samples").name
    else:
        folder = Folder(args.folder, args.annotations)
        if not folder.names:
            raise FileError(f"There are no images in {folder.root}.")
        source = str(Path(args.folder).expanduser().resolve())
        name = Path(source).name
    arguments = [repr(source)]
    if args.annotations:
        arguments.append(f"annotations={str(Path(args.annotations).expanduser().absolute())!r}")
    code = f"import scenetree as st\n\neditor = st.annotate({', '.join(arguments)})\neditor"
    if args.folder or args.annotations:
        name = _notebook_name(name, code)
    print(f"The tutorials are in {copy_tutorials(workspace)}.")
    _serve(workspace / f"{name}.ipynb", code, args.port, open_browser=not args.no_browser)
    return 0


def _notebook_name(folder: str, code: str) -> str:
    """Two folders may have one name, so all that the cell says decides."""
    digest = hashlib.sha256(code.encode()).hexdigest()[:6]
    return re.sub(r"\W+", "-", f"{folder[:60]}-{digest}")


def _serve(notebook: Path, code: str, port: int, *, open_browser: bool) -> None:
    import zmq
    from jupyter_server.services.kernels.kernelmanager import MappingKernelManager
    from jupyterlab.labapp import LabApp

    from scenetree.cli.notebook import start_notebook

    token, page = f"t{secrets.token_hex(24)}", f"lab/tree/{quote(notebook.name)}"
    options: dict[str, Any] = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": port,
        "ServerApp.root_dir": notebook.parent,
        "ServerApp.allow_root": True,
        "ServerApp.open_browser": open_browser,
        "LabApp.open_browser": open_browser,
        "LabApp.default_url": f"/{page}",
        # Whatever the user's Jupyter settings say, this server has a token.
        "IdentityProvider.token": token,
        "ServerApp.log_level": "WARN",
    }
    # Otherwise each kernel starts with a warning that it can be overheard.
    if hasattr(MappingKernelManager, "transport_encryption") and zmq.has("curve"):
        options["MappingKernelManager.transport_encryption"] = "auto"
    server = LabApp.initialize_server([f"--{key}={value}" for key, value in options.items()])
    server.io_loop.run_sync(lambda: start_notebook(server, notebook, code))
    address = f"{server.connection_url}{page}?token={token}"
    print(f"\nThe editor is at\n\n    {address}\n\nTo stop it, press Ctrl+C twice.", flush=True)
    server.start()
