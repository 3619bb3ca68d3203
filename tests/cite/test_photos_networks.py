"""The photo strategies with the real networks."""

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.bench.proposals import ProposalScores
from scenetree.cite import KnowledgeBase, Picture
from scenetree.cite.photos.maps import feature_maps
from scenetree.models import sam
from scenetree.models.sam_boxes import decode_boxes
from scenetree.models.weights import DINO, WeightsError
from scenetree.segmentation.cache import cached_encoding
from tests.cite.test_photos import robot


def test_without_the_weights_it_says_so_and_learns_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("SCENETREE_MODELS", str(tmp_path))
    monkeypatch.setitem(vars(DINO), "_sessions", {})
    knowledge = KnowledgeBase()
    with pytest.raises(WeightsError, match="DINOv2"):
        knowledge.learn(robot(14))
    assert (len(knowledge), knowledge.lessons, knowledge.strategies.name) == (0, {}, "photos")


@pytest.fixture(scope="module")
def nuclei(data):
    folder = data / "few-shot" / "nuclei" / "teach"
    return [st.load(path) for path in sorted(folder.glob("*.png"))[:2]]


@pytest.mark.slow
def test_each_of_sams_maps_lies_over_the_picture(nuclei):
    picture = Picture(nuclei[0].image)
    for grid in feature_maps(picture)[:3]:
        gray = np.asarray(Image.fromarray(picture.pixels).convert("F").resize(grid.shape[:2]))
        inputs = np.pad(grid.reshape(gray.size, -1), ((0, 0), (0, 1)), constant_values=1)
        fitted = inputs @ np.linalg.lstsq(inputs, gray.ravel())[0]
        assert np.corrcoef(fitted, gray.ravel())[0, 1] > 0.7


@pytest.mark.slow
def test_a_box_that_sees_every_cell_is_decoded_as_sam_decodes_it(nuclei):
    encoding, box = cached_encoding(nuclei[0].image), np.array([[0.1, 0.15], [0.9, 0.95]])
    [answer] = decode_boxes(encoding, box[None])
    logits, scores = sam.decode(encoding, box * encoding.shape, np.array([2, 3]))
    np.testing.assert_allclose(answer.logits, logits, atol=0.02)
    np.testing.assert_allclose(answer.scores, scores, atol=1e-3)


@pytest.mark.slow
def test_one_photo_of_nuclei_teaches_the_next(nuclei):
    knowledge, scores = KnowledgeBase(), ProposalScores()
    knowledge.learn(nuclei[0])
    scores.add(knowledge.interpret(nuclei[1]).to_scene(), nuclei[1])
    assert scores.f_score > 0.35
