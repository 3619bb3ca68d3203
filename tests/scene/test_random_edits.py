"""Random edits, checked against the rules written again the slow and obvious way."""

import contextlib

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from msgspec.structs import replace

import scenetree as st
from scenetree.scene.merging import ConflictError

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")]
SHAPE = (7, 9)
seeds = some.integers(0, 2**32)


def random_edit(scene, rng):
    def region():
        return rng.choice(np.array([r.id for r in scene.regions] or [1]))

    def siblings():
        whole = scene[region()].parent or scene
        return rng.permutation([child.id for child in whole.children])[: rng.integers(1, 4)]

    mask = np.zeros(SHAPE, bool)
    top, left = rng.integers(0, 5, 2)
    mask[top : top + rng.integers(1, 8), left : left + rng.integers(1, 9)] = True
    fit = [{}, {"clip": True}, {"grow": True}][rng.integers(3)]
    index = int(rng.integers(-2, 4))
    edits = [
        lambda: scene.add("whole", mask, index=index),
        lambda: scene.add("part", mask, region(), index=index, **fit),
        lambda: scene.add("part", mask, region(), virtual=True, clip=True),
        lambda: scene.paint(region(), mask, **fit),
        lambda: scene.erase(region(), mask, clip=rng.random() < 0.7),
        lambda: scene.move(region(), parent=region(), index=index, **fit),
        lambda: scene.move(region(), parent=rng.choice([None, ...]), index=index),
        lambda: scene.link(region(), in_front_of=region()),
        lambda: scene.link(region(), in_front_of=region()),
        lambda: scene.remove(region(), keep_parts=rng.random() < 0.7),
        lambda: scene.merge(siblings()),
        lambda: scene.group(siblings(), "group"),
        lambda: scene.rename(region(), f'"né/{index}\n'),
        lambda: scene.recolor(region(), rng.integers(0, 256, 3)),
        lambda: scene.set_virtual(region(), rng.random() < 0.5),
        lambda: scene.set_locked(region(), rng.random() < 0.3),
        lambda: scene.set_attributes(region(), {"n": [index, None, 0.1]}),
        lambda: scene.paint(region(), mask, take=True, **fit),
        lambda: scene.reshape(region(), mask, **fit),
        lambda: scene.shift(siblings(), index, 1, take=rng.random() < 0.5, **fit),
        lambda: scene.duplicate(region(), 1, index, **fit),
        lambda: scene.cut(region(), np.indices(SHAPE)[1] == left + 1),
        lambda: [scene.grow, scene.shrink, scene.smooth][index % 3](region(), 1),
        lambda: scene.fill_rest(region()),
        lambda: setattr(scene, "done", not scene.done),
    ]
    edits[rng.integers(len(edits)) if rng.random() < 0.8 else rng.integers(3)]()


def random_scene(seed, steps=50):
    scene, rng = st.Scene(shape=SHAPE), np.random.default_rng(seed)
    for _ in range(steps):
        with contextlib.suppress(st.SceneError):
            random_edit(scene, rng)
    return scene


def state(scene):
    return dict(scene.tree.nodes)


def wholes(region):
    return [region.parent, *wholes(region.parent)] if region.parent else []


def family(region):
    return [region, *(member for child in region.children for member in family(child))]


def real_path(scene, id):
    path = [scene[id], *wholes(scene[id])] if id else []
    return [region.id for region in reversed(path) if not region.virtual]


def assert_rules(scene):
    assert len(scene.regions) == len(scene.tree.nodes) - 1
    placing = nx.DiGraph()
    for region in scene.regions:
        assert region in (region.parent or scene).children
        if region.parent:
            assert not (region.mask & ~region.parent.mask).any()
            placing.add_edge(region.parent, region)
        if region.virtual:
            assert any(not whole.virtual for whole in wholes(region))
        if region.link:
            assert region.link not in wholes(region) + family(region)
            placing.add_edge(region.link, region)
    assert nx.is_directed_acyclic_graph(placing)


@given(seeds)
def test_edits_keep_the_rules_and_undo_to_the_start(seed):
    scene, rng = st.Scene(shape=SHAPE), np.random.default_rng(seed)
    states, ids = [state(scene)], set()
    for _ in range(50):
        try:
            random_edit(scene, rng)
        except st.SceneError:
            assert state(scene) == states[-1]
        assert_rules(scene)
        new = state(scene).keys() - states[-1].keys()
        assert not new & ids
        ids |= new
        if state(scene) != states[-1]:
            states.append(state(scene))
    for earlier in reversed(states[:-1]):
        assert scene.undo()
        assert state(scene) == earlier
    assert not scene.undo()
    while scene.redo():
        pass
    assert state(scene) == states[-1]


@given(seeds)
def test_paint_order_obeys_parts_and_links(seed):
    scene = random_scene(seed)
    place = {layer.region: rank for rank, layer in enumerate(scene.paint_order())}
    assert place.keys() >= {region.id for region in scene.regions if not region.virtual}
    for region in scene.regions:
        behind = wholes(region) + ([region.link] if region.link else [])
        if region.id in place:
            assert all(place.get(other.id, -1) < place[region.id] for other in behind)


@given(seeds)
def test_without_links_paint_order_is_a_preorder_walk(seed):
    scene = random_scene(seed)
    for region in scene.regions:
        scene.link(region, None)

    def walk(whole):
        for child in reversed(whole.children):
            yield from [] if child.virtual else [child.id]
            yield from walk(child)

    assert [layer.region for layer in scene.paint_order()] == list(walk(scene))


@given(seeds)
def test_rendering_matches_plain_painting(seed):
    scene = random_scene(seed)
    seen, depth = np.zeros((2, *SHAPE), int)
    for rank, (id, _) in enumerate(scene.paint_order(), 1):
        seen[scene[id].mask], depth[scene[id].mask] = real_path(scene, id)[-1], rank
    assert np.array_equal(scene.render(), seen)
    assert np.array_equal(scene.depth_map(), depth)
    table = scene.to_dataframe()
    for region in scene.regions:
        assert table.visible_area[region.id] == region.visible_mask.sum()
        if not region.virtual:
            expected = np.isin(seen, [member.id for member in family(region)])
            assert np.array_equal(region.visible_mask, expected)


@given(seeds)
def test_a_level_shows_exactly_the_boundaries_up_to_it(seed):
    scene = random_scene(seed)
    levels, seen = scene.boundary_levels(), scene.render()
    for level in range(1, 6):
        shown = scene.render(level)
        ancestor = {id: [0, *real_path(scene, id)[:level]][-1] for id in np.unique(seen)}
        assert np.array_equal(shown, np.vectorize(ancestor.get)(seen))
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(shown, 1, "edge"), (3, 3))
        boundary = (windows != shown[..., None, None]).any(axis=(2, 3))
        assert np.array_equal(boundary, (levels > 0) & (levels <= level))


@given(seeds)
def test_a_file_gives_back_the_same_scene(tmp_path_factory, seed):
    scene, path = random_scene(seed), tmp_path_factory.getbasetemp() / "random.json"
    scene.save(path)
    loaded = st.load(path)
    assert state(loaded) == state(scene)
    assert loaded.add("next").id == scene.add("next").id


def with_keys(scene, owner):
    numbers = iter(range(10**6))
    scene.tree.issue = lambda: (1, f"{owner}{next(numbers)}")
    return scene


def content(scene):
    """Each region without its id, which a merge may change, or its place among siblings."""
    nodes = scene.tree.nodes
    return {
        node.key: (
            replace(node, id=0, parent=0, link=None, children=()),
            *(id and nodes[id].key for id in (node.parent, node.link)),
        )
        for node in nodes.values()
    }


def edit(scene, rng, times):
    for _ in range(times):
        with contextlib.suppress(st.SceneError):
            random_edit(scene, rng)
    return scene


@given(seeds)
def test_a_merge_keeps_both_sides_edits_and_undo_takes_back_only_ours(seed):
    rng = np.random.default_rng(seed)
    base = edit(with_keys(st.Scene(shape=SHAPE), "base"), rng, 25)
    ours, theirs = (edit(with_keys(base.copy(), name), rng, 3) for name in ("our", "their"))
    old, our, their, held = content(base), content(ours), content(theirs), ours.regions
    keys = [ours.tree[region.id].key for region in held]
    try:
        ours.history.take_in(base.tree, theirs.tree, "")
    except ConflictError:
        assert content(ours) == our
        return
    assert_rules(ours)
    merged = content(ours)
    for key in our.keys() | their.keys():
        if old.get(key) in (our.get(key), their.get(key)):
            assert merged.get(key) == (their if our.get(key) == old.get(key) else our).get(key)
    assert all(ours.tree[r.id].key == k for r, k in zip(held, keys, strict=True) if k in merged)
    assert all(theirs.tree[id].key == n.key for id, n in ours.tree.nodes.items() if id in theirs)

    is_clean = True
    while ours.history.done:
        try:
            ours.undo()
        except st.SceneError:
            is_clean = False
        assert_rules(ours)
    assert their.keys() - old.keys() <= content(ours).keys()
    if is_clean and all(old.get(key) in (our.get(key), their.get(key)) for key in old):
        assert content(ours) == their
