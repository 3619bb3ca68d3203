"""What the browser may ask of the kernel. ``js/src/kernel/protocol.ts`` mirrors this."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from scenetree.scene.mask import Box
from scenetree.scene.review import Verdict
from scenetree.scene.tree import Origin


class Outgoing(NamedTuple):
    """A message to the browser, with its big data apart."""

    content: dict[str, Any]
    buffers: Sequence[bytes | memoryview] = ()


# How any kernel knows a region: by its key. A proposal, or a region that has none, by its id.
Ref = int | str


class Gesture(msgspec.Struct):
    """One change of an edit. ``js/src/kernel/protocol.ts`` says what each field means."""

    action: Literal[
        "add", "paint", "erase", "reshape", "put", "rename", "recolor", "move", "remove", "merge",
        "group", "link", "set_virtual", "set_locked", "set_attributes", "done", "accept", "reject",
        "set_note", "review",
    ]  # fmt: skip
    regions: list[Ref] = []
    id: Ref | None = None
    parent: Ref = 0
    target: Ref | None = None
    farthest: bool = False
    # How many of the message's edges are its mask.
    edges: Annotated[int, msgspec.Meta(ge=0)] | None = None
    name: str = ""
    color: str | None = None
    attributes: dict[str, Any] = {}
    virtual: bool = False
    on: bool = False
    fit: Literal["clip", "grow"] | None = None
    take: bool = False
    locked: bool = False
    link: Ref | None = None
    origin: Origin | None = None
    note: str = ""
    verdict: Verdict | None = None
    number: int = 0


class Seen(msgspec.Struct):
    """What the screen showed of a region, as far as an edit replaces it or depends on it."""

    id: Ref
    name: str | None = None
    color: str | None = None
    attributes: dict[str, Any] | None = None
    note: str | None = None
    pixels: int | None = None
    parts: int | None = None


class Request(msgspec.Struct, tag=str.lower):
    """A message from the browser. Its ``type`` is the class's name in lower case, or its tag.

    One that has a field ``data`` gets the message's buffers in it.
    """


class ImageRequest(Request):
    """A request about the image on screen. It is dropped if the editor has moved on."""

    image: str


class Hello(Request):
    """A page wants everything: it is new, or it has missed a change."""

    page: str
    # It has had all that was sent when the editor was displayed, and so needs nothing again.
    following: bool = False


class Bye(Request):
    page: str


class Ping(Request):
    """Answered after everything sent before it, which tells the page what was lost."""

    token: str


class Open(Request):
    image: str
    region: int | None = None


class Select(ImageRequest):
    regions: list[int]


class EditPart(Request, tag="part"):
    """One piece of the mask of the next edit, for masks too big for one message."""

    token: str
    index: int
    data: bytes


class DrawnRequest(Request, kw_only=True):
    """Gestures, and the picture that they were drawn on.

    One page's edits of one image have one author, and are numbered from 1.
    """

    image: str
    photo: str
    history: str
    shape: tuple[int, int]
    author: Annotated[str, msgspec.Meta(pattern=r"^\w{1,32}$")]
    number: Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
    gestures: list[Gesture]
    # A mask of the largest image comes in fewer.
    parts: Annotated[int, msgspec.Meta(ge=0, le=128)] = 0
    data: bytes = b""

    @property
    def token(self) -> str:
        return f"{self.author}:{self.number}"


class Edit(DrawnRequest, kw_only=True):
    """One undo step, drawn on one revision of its history."""

    revision: int
    action: str
    # The step that an undo or a redo is meant for. Its gestures serve a kernel that lacks it.
    step: str | None = None
    seen: list[Seen] = []
    # Whether the browser holds no earlier edit, so that a gap before this one is no loss.
    first: bool = False


class Screen(DrawnRequest, kw_only=True):
    """The whole scene as it was shown after the edits from ``since`` to ``number``."""

    since: int


class Refine(ImageRequest):
    """Segment a window again, more finely."""

    box: Box
    within: int
