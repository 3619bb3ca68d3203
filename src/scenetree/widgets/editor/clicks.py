"""Click to segment in the editor. The slow encoder never holds up the kernel or a click."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Literal

import msgspec

from scenetree.models.weights import DINO, SAM
from scenetree.scene import Mask
from scenetree.scene.mask import Box
from scenetree.segmentation.cache import cached_encoding
from scenetree.widgets.editor.assistant import Assistant
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.media import Media
from scenetree.widgets.editor.messages import ImageRequest, Outgoing
from scenetree.widgets.editor.visit import Visit
from scenetree.widgets.editor.workers import Urgency, describe_failure, workers

if TYPE_CHECKING:
    from scenetree.segmentation.prompts import ClickOutline, ClickTool
    from scenetree.widgets.editor.controller import Controller

# A view gets an encoding of its own once it is this share of the best one, or less.
_SMALL_SHARE = 0.25

Reply = Callable[[Outgoing], None]
Guide = Callable[["ClickOutline"], "ClickOutline"]


class PromptStep(msgspec.Struct, frozen=True):
    """A click, as a box of one pixel; a box; or a step to another answer."""

    kind: Literal["inside", "outside", "box", "larger", "smaller"]
    box: Box | None = None


class Prompt(ImageRequest):
    """Everything that has been done to the outline in progress, in order.

    With no steps, it only says where the user is looking, and for what.
    """

    serial: int
    view: Box
    within: int
    steps: tuple[PromptStep, ...]
    # The current class.
    name: str = ""


class Clicks(EditorFeature):
    """Hands each prompt to the outliner of the picture on screen."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self._outliner: _Outliner | None = None
        controller.on(Prompt, self._handle)

    def opened(self, visit: Visit) -> None:
        if self._outliner and self._outliner.media is not visit.media:
            self._outliner = None

    def close(self) -> None:
        self._outliner = None

    def _handle(self, prompt: Prompt, visit: Visit) -> None:
        if (media := visit.media) is None:
            return
        outliner = self._outliner
        if outliner is None or outliner.media is not media:
            outliner = self._outliner = _Outliner(media)
        allowed = whole.mask if (whole := visit.node(prompt.within)) else None
        guide = self._guide(prompt.name, visit, media)
        outliner.handle(prompt, allowed, guide, self.controller.reply_to(visit))

    def _guide(self, name: str, visit: Visit, media: Media) -> Guide:
        """What the lessons and this image's regions say of the current class."""
        assistant = next((f for f in self.controller.features if isinstance(f, Assistant)), None)
        tree = visit.annotation.committed.tree

        def guide(clicked: "ClickOutline") -> "ClickOutline":
            # A click is no reason to download the network that learning needs.
            if not (assistant and name.strip() and DINO.find()):
                return clicked
            from scenetree.cite.photos.clicks import knowing_class

            examples = [node.mask for node in tree.descendants() if node.name == name]
            try:
                return knowing_class(clicked, assistant.knowledge, media.pixels, name, examples)
            except Exception as error:
                describe_failure("Outlining the current class", error)
                return clicked

        return guide


class _Outliner:
    """Answers prompts in one picture with the closest encoding that is ready."""

    def __init__(self, media: Media) -> None:
        self.media = media
        self._encoding: Future[None] | None = None
        self._whole: ClickTool | None = None
        self._windows: deque[ClickTool] = deque(maxlen=2)
        self._outlines: dict[tuple[PromptStep, ...], ClickOutline] = {}

    def handle(self, prompt: Prompt, allowed: Mask | None, guide: Guide, reply: Reply) -> None:
        submit = partial(workers.submit, wanted=lambda: not self.media.cancelled)
        has_failed = self._encoding and self._encoding.done() and not self._whole
        # After a failure, a click tries again and merely looking round does not.
        if self._encoding is None or (prompt.steps and has_failed):
            reply(_state("working", "Looking at the image…"))
            encode = partial(self._encode, None, reply)
            self._encoding = submit("encodings", encode, Urgency.WAITING)
        if prompt.steps:
            answer = partial(self._answer, prompt, allowed, guide, reply)
            submit("clicks", answer, Urgency.WAITING, after=self._encoding)
        else:
            if self._whole:
                reply(_state("ready"))
            warm_up = partial(self._warm_up, prompt.view, guide)
            submit("encodings", warm_up, key=(self, "class"), after=self._encoding)
            submit("encodings", partial(self._look_closer, prompt.view, reply), key=self)

    def _encode(self, window: Box | None, reply: Reply) -> None:
        from scenetree.segmentation.prompts import ClickTool

        def progress(done: int, total: int) -> None:
            text = f"Downloading {SAM.title}: {done / 1e6:.0f} of {total / 1e6:.0f} MB"
            reply(_state("working", text if done < total else "Looking at the image…"))

        try:
            tool = ClickTool(cached_encoding(self.media.pixels, window, progress))
        except Exception as error:
            why = describe_failure("Encoding the image", error)
            if window is None:
                reply(_state("missing", why))
            return
        if window:
            self._windows.append(tool)
        else:
            self._whole = tool
        reply(_state("ready"))

    def _warm_up(self, view: Box, guide: Guide) -> None:
        """A click that nobody sees makes the first real one quick."""
        if self._whole:
            top, left, bottom, right = _overlap(view, self._whole.encoding.window)
            if top < bottom and left < right:
                guide(self._whole.start().click((top + bottom) // 2, (left + right) // 2))

    def _look_closer(self, view: Box, reply: Reply) -> None:
        best = self._tool_for(view, [])
        if best and _area(view) <= _SMALL_SHARE * _area(best.encoding.window):
            self._encode(view, reply)

    def _tool_for(self, view: Box, places: list[Box]) -> "ClickTool | None":
        def serves(window: Box) -> bool:
            covers_view = _area(_overlap(window, view)) >= 0.9 * _area(view)
            return covers_view and all(_overlap(window, place) == place for place in places)

        close = [tool for tool in list(self._windows) if serves(tool.encoding.window)]
        return min(close, key=lambda tool: _area(tool.encoding.window), default=self._whole)

    def _answer(self, prompt: Prompt, allowed: Mask | None, guide: Guide, reply: Reply) -> None:
        """The page sends no further click until this one is answered, if only with nothing."""
        details, edges = {"serial": prompt.serial, "index": 0, "count": 0}, b""
        try:
            if outline := self._outline(prompt, allowed, guide):
                edges = outline.mask.edges.tobytes()
                details |= {"index": outline.index, "count": outline.count}
        except Exception as error:
            text = describe_failure("Outlining", error)
            reply(Outgoing({"type": "notice", "text": text, "error": True}))
        reply(Outgoing({"type": "answer", **details}, [edges]))

    def _outline(self, prompt: Prompt, allowed: Mask | None, guide: Guide) -> "ClickOutline | None":
        """Go on from the longest start of these steps that has been answered before."""
        steps = prompt.steps
        places = [step.box for step in steps if step.box]
        known = self._outlines.get(steps[:1]) if len(steps) > 1 else None
        tool = self._tool_for(prompt.view, places)
        if known and all(_overlap(known.tool.encoding.window, box) == box for box in places):
            tool = known.tool
        if tool is None:
            return None
        outline, outlines = tool.start(allowed), {}
        for count, step in enumerate(steps, 1):
            known = self._outlines.get(steps[:count])
            if known and known.tool is tool and known.allowed == allowed and len(steps) > 1:
                outline = known
            else:
                outline = _take(outline, step)
                if count == 1 and step.kind == "inside":
                    outline = guide(outline)
            outlines[steps[:count]] = outline
        self._outlines = outlines
        return outline


def _take(outline: "ClickOutline", step: PromptStep) -> "ClickOutline":
    if step.box is None:
        return outline.step(1 if step.kind == "larger" else -1)
    if step.kind == "box":
        return outline.with_box(step.box)
    return outline.click(*step.box[:2], positive=step.kind == "inside")


def _state(state: str, text: str = "") -> Outgoing:
    return Outgoing({"type": "model", "state": state, "text": text})


def _overlap(one: Box, other: Box) -> Box:
    return (
        max(one[0], other[0]),
        max(one[1], other[1]),
        min(one[2], other[2]),
        min(one[3], other[3]),
    )


def _area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
