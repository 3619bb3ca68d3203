from functools import cache

import pytest

from scenetree.cite import KnowledgeBase
from scenetree.samples import synthetic


@pytest.fixture(scope="session")
def taught():
    """A fresh copy of a scenario's knowledge base."""

    @cache
    def original(scenario):
        knowledge = KnowledgeBase(strategies="published")
        examples = {"airports": 5, "office": 2}.get(scenario, 3)
        for scene in synthetic.lessons(scenario, examples=examples):
            knowledge.learn(scene)
        return knowledge

    def fresh(scenario):
        knowledge = KnowledgeBase(strategies="published")
        knowledge.contents = original(scenario).contents
        return knowledge

    return fresh
