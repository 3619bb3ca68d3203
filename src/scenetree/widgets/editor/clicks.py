"""Click to segment for one image. The slow encoder never holds up the kernel or a click."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from scenetree.models.weights import SAM
from scenetree.scene import Mask
from scenetree.scene.mask import Box
from scenetree.segmentation.cache import cached_encoding
from scenetree.widgets.editor.background import describe_failure
from scenetree.widgets.editor.media import Media
from scenetree.widgets.editor.messages import Outgoing, Prompt, PromptStep

if TYPE_CHECKING:
    from scenetree.segmentation.prompts import ClickTool, Outline

_encoder_thread = ThreadPoolExecutor(1, "encoder")
_decoder_thread = ThreadPoolExecutor(1, "decoder")
# A view gets an encoding of its own once it is this share of the best one, or less.
_SMALL_SHARE = 0.25

Reply = Callable[[Outgoing], None]


class Clicks:
    """Answers prompts with the closest encoding that is ready."""

    def __init__(self, media: Media) -> None:
        self.media = media
        self._whole: Future[ClickTool | None] | None = None
        self._windows: deque[ClickTool] = deque(maxlen=2)
        self._outlines: dict[tuple[PromptStep, ...], Outline] = {}
        self._latest_view: Box | None = None

    def handle(self, prompt: Prompt, allowed: Mask | None, reply: Reply) -> None:
        """A prompt with no steps only says where the user is looking."""
        whole = self._whole
        # After a failure, a click tries again and merely looking round does not.
        if whole is None or (prompt.steps and whole.done() and whole.result() is None):
            whole = self._whole = _encoder_thread.submit(self._encode, None, reply)
        if prompt.steps:
            answer = partial(self._answer, prompt, allowed, reply)
            whole.add_done_callback(lambda _: _decoder_thread.submit(answer))
        else:
            self._latest_view = prompt.view
            if whole.done() and whole.result():
                reply(_state("ready"))
            _encoder_thread.submit(self._look_closer, prompt.view, reply)

    def _encode(self, window: Box | None, reply: Reply) -> "ClickTool | None":
        from scenetree.segmentation.prompts import ClickTool

        def progress(done: int, total: int) -> None:
            text = f"Downloading {SAM.title}: {done / 1e6:.0f} of {total / 1e6:.0f} MB"
            reply(_state("working", text if done < total else "Looking at the image…"))

        try:
            if window is None:
                reply(_state("working", "Looking at the image…"))
            self.media.segmented.result()
            if self.media.cancelled:
                return None
            encoding = cached_encoding(self.media.pixels, window, progress)
            tool = ClickTool(encoding, self.media.hierarchy(window))
        except Exception as error:
            why = describe_failure("Encoding the image", error)
            if window is None:
                reply(_state("missing", why))
            return None
        reply(_state("ready"))
        return tool

    def _look_closer(self, view: Box, reply: Reply) -> None:
        best = self._tool_for(view, [])
        wanted = best and _area(view) <= _SMALL_SHARE * _area(best.encoding.window)
        if wanted and view is self._latest_view and (tool := self._encode(view, reply)):
            self._windows.append(tool)

    def _tool_for(self, view: Box, places: list[Box]) -> "ClickTool | None":
        def serves(window: Box) -> bool:
            covers_view = _area(_overlap(window, view)) >= 0.9 * _area(view)
            return covers_view and all(_overlap(window, place) == place for place in places)

        whole = self._whole.result() if self._whole and self._whole.done() else None
        close = [tool for tool in list(self._windows) if serves(tool.encoding.window)]
        return min(close, key=lambda tool: _area(tool.encoding.window), default=whole)

    def _answer(self, prompt: Prompt, allowed: Mask | None, reply: Reply) -> None:
        try:
            if outline := self._outline(prompt, allowed):
                details = {"serial": prompt.serial, "index": outline.index, "count": outline.count}
                reply(Outgoing({"type": "answer", **details}, [outline.mask.edges.tobytes()]))
        except Exception as error:
            text = describe_failure("Outlining", error)
            reply(Outgoing({"type": "notice", "text": text, "error": True}))

    def _outline(self, prompt: Prompt, allowed: Mask | None) -> "Outline | None":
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
            if known and known.tool is tool and known.allowed == allowed:
                outline = known
            else:
                outline = _take(outline, step)
            outlines[steps[:count]] = outline
        self._outlines = outlines
        return outline


def _take(outline: "Outline", step: PromptStep) -> "Outline":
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
