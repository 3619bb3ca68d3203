"""A folder of images that are taught and searched in tiles."""

import numpy as np
import pytest

import scenetree as st
from scenetree.cite.photos import maps, scale
from scenetree.learning.proposer import Proposer
from scenetree.scene.matching import ious
from tests.cite.test_photos import orchard
from tests.learning.folders import put
from tests.networks import stand_in_networks


@pytest.mark.slow
@stand_in_networks()
def test_tiles_are_encoded_before_the_lock_and_no_seam_loses_or_doubles(tmp_path, monkeypatch):
    monkeypatch.setattr(scale, "_LEAST_SPAN", 200)
    monkeypatch.setattr(scale, "_REGIONS_ACROSS", 12)
    put(tmp_path, "taught.png", orchard(0, 720), done=True)
    put(tmp_path, "new.png", truth := orchard(1, 530), done=False)
    learner, encode, locks = st.Learner(tmp_path), maps.cached_encoding, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            maps, "cached_encoding", lambda each: locks.append(learner.file._depth) or encode(each)
        )
        assert not learner.learn(progress=False).failures
    assert locks and not any(locks)

    proposer = Proposer(learner.folder.open("new.png"), learner.file)
    assert len(list(proposer.search())) == 9
    overlaps = ious([each.mask for each in proposer.waiting], [r.extent for r in truth.regions])
    assert np.array_equal((overlaps > 0).sum(axis=0), np.ones(len(truth.regions)))
