"""The answer to "Why?": the reasons for a proposal, and pictures of the examples behind it."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageFilter

from scenetree.learning.examples import ExampleSearch
from scenetree.learning.knowledge_file import KnowledgeFile, path_in
from scenetree.learning.proposals import Proposal
from scenetree.learning.proposer import Proposer
from scenetree.scene import Mask, Scene, SceneError, display, load

if TYPE_CHECKING:
    from scenetree.cite import Explanation, KnowledgeBase

_MOST_PICTURES = 4
_SIDE = 128
_SURROUNDINGS = 1.5
_OUTLINE = (255, 214, 0)


def explain(proposer: Proposer, search: ExampleSearch, id: int) -> dict[str, Any]:
    proposal = proposer.proposal(id)
    answer: dict[str, Any] = {
        "region": id,
        "label": proposal.name or "Unnamed",
        "weight": proposal.weight,
        "picture": _picture(proposer.scene(), proposal.mask),
        "hasWindows": proposal.within is not None,
    }
    if proposal.within is None:
        return answer | _from_this_image(proposer, search, proposal)
    result, node = proposer.why(proposal)
    explanation = result.explain(node)
    sections = {
        title: [[reason.subject, float(reason.fit), reason.detail] for reason in reasons]
        for title, reasons in explanation.sections().items()
    }
    examples = _taught_examples(result.knowledge, explanation)
    return answer | {
        "summary": "The nearest taught examples",
        "examples": list(islice(examples, _MOST_PICTURES)),
        "sections": sections,
    }


def explain_source(proposer: Proposer, id: int) -> dict[str, Any]:
    """For a proposal of the user's function or file, or a region accepted from one."""
    node = proposer.tree.nodes.get(id)
    said = node.origin if node and node.origin else proposer.proposal(id)
    mask = node.mask if node and node.mask else proposer.proposal(id).mask
    how = "Proposed by your function" if said.source.endswith("()") else "From"
    return {
        "region": id,
        "label": said.name or "Unnamed",
        "weight": said.weight,
        "picture": _picture(proposer.scene(), mask),
        "hasWindows": False,
        "summary": f"{how} {said.source}, which gives no reasons",
        "examples": [],
        "sections": {},
    }


def _from_this_image(
    proposer: Proposer, search: ExampleSearch, proposal: Proposal
) -> dict[str, Any]:
    from scenetree.cite.knowledge.teaching import pixels_of
    from scenetree.cite.photos.likeness import likenesses

    scene, strategies = proposer.scene(), proposer.knowledge.current().strategies
    examples, rejected = search.evidence(proposal.name)
    kind = "scribble" if proposal.extends else "example"
    counts = ((len(examples), kind), (len(rejected), "rejection"))
    words = " and ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts if count)
    masks, captions = [each.mask for each in examples], [each.name for each in examples]
    if masks and strategies.name == "photos":
        picture = strategies.viewport(pixels_of(scene)).picture
        shares = likenesses(picture, masks, proposal.mask)
        nearest = np.argsort(shares)[::-1].tolist()
        masks, captions = (
            [masks[at] for at in nearest],
            [f"{shares[at]:.0%} alike" for at in nearest],
        )
    shown = [
        {"picture": _picture(scene, mask), "caption": caption, "detail": "In this image"}
        for mask, caption in zip(masks[:_MOST_PICTURES], captions, strict=False)
    ]
    return {"summary": f"Learned from {words} in this image", "examples": shown, "sections": {}}


def _taught_examples(
    knowledge: "KnowledgeBase", explanation: "Explanation"
) -> Iterator[dict[str, str]]:
    """Those whose photos are at hand, nearest first."""
    if not isinstance(file := knowledge.keeper, KnowledgeFile):
        return
    lessons, scene_of = knowledge.lessons, cache(lambda key: load(file.annotation_of(key)))
    for key, index, likeness in explanation.examples:
        with suppress(SceneError, LookupError):
            region = scene_of(key)[lessons[key].examples[index].region or 0]
            yield {
                "picture": _picture(region.scene, region.extent),
                "caption": f"{likeness:.0%} alike",
                "detail": f"{region.name} in {Path(path_in(key)).name}",
            }


def _picture(scene: Scene, mask: Mask) -> str:
    """A square around a mask, with its outline, as a data URL."""
    if scene.image is None:
        raise SceneError("The scene has no image.")
    top, left, bottom, right = mask.box
    side = min(round(max(bottom - top, right - left, 8) * _SURROUNDINGS), *mask.shape)
    row = int(np.clip((top + bottom - side) // 2, 0, mask.shape[0] - side))
    column = int(np.clip((left + right - side) // 2, 0, mask.shape[1] - side))
    size, square = (
        (_SIDE, _SIDE),
        (column - left, row - top, column - left + side, row - top + side),
    )
    picture = Image.fromarray(scene.image[row : row + side, column : column + side]).resize(size)
    inside = Image.fromarray(mask.crop()).crop(square).resize(size).convert("L")
    edge = inside.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3))
    picture.paste(_OUTLINE, mask=edge)
    return f"data:image/jpeg;base64,{base64.b64encode(display.jpeg(picture)).decode()}"
