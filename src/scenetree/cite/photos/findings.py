"""From the winning candidates to regions: their forms, outlines by SAM and hidden extents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from scenetree.cite.engine.nodes import Reason
from scenetree.cite.photos import second_opinion
from scenetree.cite.photos.choice import Contest
from scenetree.cite.photos.forms import GEOMETRIC, drawn_around, in_form
from scenetree.cite.photos.kinds import Kind
from scenetree.cite.photos.maps import resized
from scenetree.cite.photos.odds import fitted_odds
from scenetree.cite.picture import Picture, around
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask
from scenetree.scene.shaping import filled

_HOPE = 0.4
"""An outline goes on to be matched by its look if it has this share of the least weight."""
_PLAINLY_THERE = 0.8
_CRUMB = 0.03
"""Of the smallest example."""
_HIDDEN = 0.15
_RIVALS_SHOWN = 4
_SUITS_SAM, _SAME_THING, _INDIFFERENT = 0.7, 0.55, 1.5
_DOUBT, _DOUBT_OF_FORMS = 1.5, 3.0
"""SAM must be surer to move the side of a box, which is not the thing's own outline."""


@dataclass(eq=False)
class Finding:
    """A region that the segmenter has found.

    Attributes
    ----------
    mask, extent : Mask
        What is seen of it, and that with what is hidden.
    score : float
        The log odds that it is right, by its outline.
    beliefs : dict
        How much of it is each family.
    confirmation : float
        How far SAM agrees with it and is sure of that; 0 if it was not asked.
    """

    kind: Kind
    mask: Mask
    extent: Mask
    score: float
    beliefs: dict[str, float]
    reasons: list[Reason] = field(default_factory=list)
    rivals: list[Reason] = field(default_factory=list)
    parts: list["Finding"] = field(default_factory=list)
    confirmation: float = 0.0

    def outside(self, viewport: Viewport) -> "Finding":
        mask = viewport.leave(self.mask)
        extent = mask if self.extent is self.mask else viewport.leave(self.extent) | mask
        return replace(self, mask=mask, extent=extent)


def findings(contest: Contest, inside: Mask | None = None) -> list[Finding]:
    """The winners that are worth proposing, and all that is seen of each scattered kind."""
    candidates, found = contest.candidates, []
    if len(candidates):
        wholes = {kind.lineage[:-1] for kind in candidates.kinds}
        winners = contest.winners(contest.scores)
        planes = np.array([candidates.field.seen(kind).ravel() for kind in candidates.kinds])
        shares = candidates.pixels[winners] @ planes.T / candidates.areas[winners, None]
        for index, row in zip(winners.tolist(), shares, strict=True):
            kind = candidates.kinds[candidates.kind[index]]
            # A whole with a doubtful outline is still needed, to hold its parts.
            holds = kind.lineage in wholes and row[candidates.kind[index]] > _PLAINLY_THERE
            if holds or expit(contest.scores[index]) >= _HOPE * contest.parameters.least_weight:
                found.append(_finding(contest, index, row))
    found = [each for each in (*found, *_scattered(contest, inside)) if each.mask]
    if contest.parameters.resegmentation:
        _resegment(found, candidates.picture)
    _complete(found, contest)
    return found


def _finding(contest: Contest, index: int, shares: np.ndarray) -> Finding:
    candidates, scores = contest.candidates, contest.scores
    kinds, kind = candidates.kinds, candidates.kinds[candidates.kind[index]]
    beliefs: defaultdict[str, float] = defaultdict(float)
    for other, share in zip(kinds, shares.tolist(), strict=True):
        beliefs[other.family] += share * (len(other.lineage) == len(kind.lineage))
    how = f"{candidates.methods[index][0]}; form: {kind.form}"
    reasons = [Reason("outline", float(expit(scores[index])), how)] + [
        Reason(name, float(expit(term)), f"odds × {np.exp(term):.2f}")
        for name, term in sorted(contest.reasons(index).items(), key=lambda pair: -abs(pair[1]))
        if abs(term) > 0.05
    ]
    others = contest.rivals[index][contest.rivals[index] != index]
    rivals = [
        Reason(
            f"{kinds[candidates.kind[other]].family}, {candidates.methods[other][0]}",
            float(expit(scores[other])),
            f"{candidates.areas[other] / candidates.areas[index]:.2f} times the area",
        )
        for other in others[np.argsort(-scores[others])[:_RIVALS_SHOWN]]
    ]
    mask = contest.outline(index)
    return Finding(kind, mask, mask, float(scores[index]), dict(beliefs), reasons, rivals)


def _scattered(contest: Contest, inside: Mask | None) -> Iterator[Finding]:
    picture, field = contest.candidates.picture, contest.candidates.field
    kinds = [kind for kind in contest.candidates.kinds if kind.scattered]
    if not kinds:
        return
    chances = resized(np.ascontiguousarray(field.chances.transpose(1, 2, 0)), picture.shape)
    winners = chances.argmax(axis=2)
    for kind in kinds:
        own = np.array([label.shows(kind) for label in field.labels])
        pixels, plane = own[winners], chances @ own.astype(np.float32)
        mask = Mask.from_array(pixels) & (inside or picture.everything)
        if mask.area > _CRUMB * np.exp(kind.shapes[:, 0].min()) * pixels.size:
            shared = plane[pixels].sum()
            overlap = float(shared / (pixels.sum() + plane.sum() - shared))
            score = float(fitted_odds()["scattered"](logit(np.clip([overlap], 0.02, 0.98))))
            reason = Reason("outline", overlap, "the expected overlap of all its pixels")
            yield Finding(kind, mask, mask, score, {kind.family: 1.0}, [reason])


def _resegment(found: Sequence[Finding], picture: Picture) -> None:
    """Where SAM drew a kind's examples well, take its outline if that is of the same thing."""
    wholes = {each.kind.lineage[:-1] for each in found}
    suited = [
        each
        for each in found
        if each.kind.sam_fit >= _SUITS_SAM
        and each.kind.lineage not in wholes
        and not each.kind.scattered
    ]
    suited.sort(key=lambda each: -each.score)
    answers = second_opinion.nearest_readings(picture, [each.mask for each in suited])
    for each, answer in zip(suited, answers, strict=True):
        if answer is None:
            return
        agreement = each.mask.iou(answer.mask)
        each.confirmation = max(agreement + answer.score, 1) - _INDIFFERENT
        taken = agreement >= _SAME_THING
        each.reasons.insert(1, Reason("SAM agrees", agreement, "its outline is used" * taken))
        if taken:
            form = each.kind.form
            fused = answer.fused(each.mask, _DOUBT_OF_FORMS if form in GEOMETRIC else _DOUBT)
            each.mask = each.extent = drawn_around(fused, form) or each.mask


def _complete(found: Sequence[Finding], contest: Contest) -> None:
    """Let each go on behind the others, as far as the segmenter expects its kind there."""
    field, shape = contest.candidates.field, contest.candidates.picture.shape
    for kind in contest.candidates.kinds:
        fronts = {label.seen for label in field.labels if label.hidden == kind.lineage}
        covers = Mask.union((each.mask for each in found if each.kind.lineage in fronts), shape)
        if not covers:
            continue
        covering = field.chances[[label.seen in fronts for label in field.labels]].sum(axis=0)
        share = field.hidden(kind) / covering.clip(0.2)
        chances = resized(share[..., None], shape)[..., 0] * covers.to_array()
        for each in (each for each in found if each.kind is kind):
            grow = _grown_box if kind.form == "box" else _grown_outline
            each.extent = in_form(grow(each.mask, chances), kind.form) | each.mask


def _grown_box(mask: Mask, chances: np.ndarray) -> Mask:
    top, left, bottom, right = mask.box
    height, width = bottom - top, right - left

    def reach(lines: np.ndarray) -> int:
        return int(np.append(0, (lines - _HIDDEN).cumsum()).argmax())

    rows, columns = chances[:, left:right].mean(axis=1), chances[top:bottom].mean(axis=0)
    top, bottom = top - reach(rows[:top][::-1][:height]), bottom + reach(rows[bottom:][:height])
    left, right = left - reach(columns[:left][::-1][:width]), right + reach(columns[right:][:width])
    return filled((top, left, bottom, right), mask.shape)


def _grown_outline(mask: Mask, chances: np.ndarray) -> Mask:
    box = around(mask, round(mask.area**0.5))
    seen = mask.to_array()[box]
    pieces, _ = ndimage.label(chances[box] > _HIDDEN)
    touched = pieces[ndimage.maximum_filter(seen, 5)]
    hidden = np.isin(pieces, touched[touched > 0])
    return Mask.from_crop(seen | hidden, (box[0].start, box[1].start), mask.shape)
