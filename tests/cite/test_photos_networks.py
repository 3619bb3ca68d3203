"""The photo strategies with the real networks."""

import pytest

from scenetree.cite import KnowledgeBase
from scenetree.models.weights import DINO, WeightsError
from tests.cite.test_photos import robot


def test_without_the_weights_it_says_so_and_learns_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("SCENETREE_MODELS", str(tmp_path))
    monkeypatch.setitem(vars(DINO), "_sessions", {})
    knowledge = KnowledgeBase()
    with pytest.raises(WeightsError, match="DINOv2"):
        knowledge.learn(robot(14))
    assert (len(knowledge), knowledge.lessons, knowledge.strategies.name) == (0, {}, "photos")
