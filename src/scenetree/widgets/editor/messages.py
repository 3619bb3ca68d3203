"""What the browser may ask of the kernel. ``js/src/kernel/protocol.ts`` mirrors this."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from scenetree.scene.mask import Box


class Outgoing(NamedTuple):
    """A message to the browser, with its big data apart."""

    content: dict[str, Any]
    buffers: Sequence[bytes | memoryview] = ()


class Gesture(msgspec.Struct):
    """What one edit does. A negative id is the region that the edit of that number made."""

    action: Literal[
        "add", "paint", "erase", "rename", "recolor", "move", "remove", "merge", "group", "link",
        "set_virtual", "set_locked", "set_attributes", "done", "undo", "redo", "accept", "reject",
    ]  # fmt: skip
    regions: list[int] = []
    parent: int = 0
    # The sibling to go in front of, or the target of a link.
    target: int | None = None
    name: str = ""
    color: str | None = None
    on: bool = False
    fit: Literal["clip", "grow"] | None = None
    attributes: dict[str, Any] = {}
    # The step that an undo or redo is meant for.
    token: str = ""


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


class Part(Request):
    """One piece of the mask of the next edit, for masks too big for one message."""

    token: str
    index: int
    data: bytes


class Edit(Request):
    """A finished gesture. Each browser numbers its edits of an image from 1."""

    image: str
    browser: str
    number: int
    revision: int
    shape: tuple[int, int]
    gesture: Gesture
    # The lowest number whose region this edit or a later one may name by a negative id.
    oldest: int
    # Whether the browser holds no earlier edit, so that a gap before this one is no loss.
    first: bool
    # A mask of the largest image comes in fewer.
    parts: Annotated[int, msgspec.Meta(ge=0, le=128)] = 0
    data: bytes = b""

    @property
    def token(self) -> str:
        return f"{self.browser}:{self.number}"


class Recover(ImageRequest):
    """The user's answer to trouble with the file, or a request for an earlier version."""

    choice: Literal["mine", "theirs", "set aside", "use copy", "drop copy", "list", "restore"]
    version: str = ""


class Refine(ImageRequest):
    """Segment a window again, more finely."""

    box: Box
    within: int


class PromptStep(msgspec.Struct, frozen=True):
    """A click, as a box of one pixel; a box; or a step to another answer."""

    kind: Literal["inside", "outside", "box", "larger", "smaller"]
    box: Box | None = None


class Prompt(ImageRequest):
    """Everything that has been done to the outline in progress, in order."""

    serial: int
    view: Box
    within: int
    steps: tuple[PromptStep, ...]


class Learn(ImageRequest):
    """A question or a task for the knowledge base. Region 0 is the whole image."""

    what: Literal[
        "names", "propose", "like", "why", "advice", "rebuild", "published", "curve", "knowledge"
    ]
    region: int = 0
