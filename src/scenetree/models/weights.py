"""Publishers' weights: where they are, fetching them, and attaching them to our graphs."""

import hashlib
import io
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenetree._support.errors import SceneError

if TYPE_CHECKING:
    import onnxruntime

Progress = Callable[[int, int], None]
"""Called during a download with the bytes done and the total."""

FOLDER_VARIABLE = "SCENETREE_MODELS"
FILE_NAME = "model.safetensors"
GRAPHS = Path(__file__).with_name("graphs")


class WeightsError(SceneError):
    """A network's weights are missing or are not the publisher's."""


@dataclass(frozen=True, eq=False)
class Weights:
    """One file on huggingface.co, at a pinned revision."""

    title: str
    repository: str
    revision: str
    size: int
    sha256: str
    _sessions: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    _loading: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{FILE_NAME}"

    @property
    def place(self) -> Path:
        """Where the file lies within a folder of models."""
        return Path(self.repository.partition("/")[2], FILE_NAME)

    def find(self) -> Path | None:
        """The file if it is on this machine. Never uses the network."""
        if folder := _named_folder():
            if (folder / self.place).is_file():
                return folder / self.place
            # A loose file may be another network's, as they all have the same name.
            loose = folder / FILE_NAME
            return loose if loose.is_file() and loose.stat().st_size == self.size else None
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, FILE_NAME, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def fetch(self, progress: Progress | None = None) -> Path:
        """The file, downloaded first unless it is here or the user has named a folder.

        Parameters
        ----------
        progress : callable, optional
            Called with the bytes done and the total, and only if there is a download. Without
            it, a progress bar is printed.

        Raises
        ------
        WeightsError
            If the file is not here and cannot be downloaded.
        """
        if path := self.find():
            return path
        if folder := _named_folder():
            raise WeightsError(
                f"The weights of {self._label} are not in {folder}, which {FOLDER_VARIABLE} names. "
                f"Save {self.url} as {folder / self.place}."
            )
        from huggingface_hub import hf_hub_download

        if progress:
            progress(0, self.size)
        try:
            # The library gives the file its name only once it is whole.
            downloaded = hf_hub_download(
                self.repository,
                FILE_NAME,
                revision=self.revision,
                token=False,
                tqdm_class=_reporting_bar(progress, self.size) if progress else None,
            )
        except Exception as error:  # Each of its transports has errors of its own.
            raise WeightsError(
                f"The weights of {self._label} are not on this machine, and the download failed "
                f"({type(error).__name__}). Try again when online, or save {self.url} as "
                f"{'FOLDER' / self.place} and set {FOLDER_VARIABLE} to FOLDER."
            ) from error
        return Path(str(downloaded))

    def read(self, progress: Progress | None = None) -> bytes:
        """The file's contents, checked against the pinned checksum."""
        path = self.fetch(progress)
        try:
            contents = path.read_bytes()
        except OSError as error:
            raise WeightsError(f"Cannot read {path}: {error.strerror}.") from error
        if hashlib.sha256(contents).hexdigest() != self.sha256:
            raise WeightsError(
                f"{path.resolve()} is damaged, or is not the weights of {self._label}. "
                f"Delete it, or replace it with {self.url}."
            )
        return contents

    def session(
        self, graph: str, progress: Progress | None = None
    ) -> "onnxruntime.InferenceSession":
        """One of our weightless graphs with these weights attached, loaded once and shared."""
        if graph not in self._sessions:
            with self._loading:
                if graph not in self._sessions:
                    self._sessions[graph] = _attach(graph, self.read(progress))
        return self._sessions[graph]

    @property
    def _label(self) -> str:
        return f"{self.title} ({self.size / 1e6:.0f} MB)"


def _attach(graph: str, contents: bytes) -> "onnxruntime.InferenceSession":
    from scenetree.models.runtime import open_session, session_options

    # Each tensor in a graph is an offset into the publisher's file.
    options = session_options()
    options.add_external_initializers_from_files_in_memory([FILE_NAME], [contents], [len(contents)])
    session = open_session((GRAPHS / f"{graph}.onnx").read_bytes(), options)
    # A fallback would load the graph again, from contents that are gone by then.
    session.disable_fallback()
    return session


def _named_folder() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return Path(folder).expanduser() if folder else None


def _reporting_bar(progress: Progress, total: int) -> Any:
    """A silent tqdm class, which is how huggingface_hub reports a download."""
    from tqdm import tqdm

    furthest = 0

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            # One download may have two bars, for bytes received and for bytes written.
            nonlocal furthest
            self.n += n
            furthest = min(max(furthest, int(self.n)), total)
            progress(furthest, total)

    return Bar


SAM = Weights(
    "SAM 2.1 tiny",
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    155_908_064,
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
DINO = Weights(
    "DINOv2 small",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
