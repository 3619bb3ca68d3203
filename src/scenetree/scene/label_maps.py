"""Label images, as scikit-image, napari and Cellpose have them, to and from a tree."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from scenetree._support.errors import SceneError
from scenetree._support.limits import check_size
from scenetree.scene import rules
from scenetree.scene.runs import LabelRuns, label_runs
from scenetree.scene.tree import MAX_ID, ROOT, Node, Tree
from scenetree.scene.values import as_name, default_color


def tree_of(labels: ArrayLike, names: str | Mapping[int, str] | Sequence[str]) -> Tree:
    array = np.asarray(labels)
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise SceneError(
            f"Labels are a 2-D array of whole numbers, not {array.dtype} of shape {array.shape}."
        )
    tree = Tree(check_size(array.shape))
    runs = label_runs(array)
    values = np.unique(runs.labels).astype(float)
    if (odd := values[~((values >= 0) & (values < MAX_ID) & (values == np.floor(values)))]).size:
        raise SceneError(f"Labels are whole numbers from 0 to {MAX_ID - 1:,}; {odd[0]:g} is not.")
    rules.check_region_count(int(np.count_nonzero(values)))
    masks = runs._replace(labels=runs.labels.astype(np.int32)).masks()
    masks.pop(ROOT, None)
    if isinstance(names, str):
        names = dict.fromkeys(masks, names)
    elif not isinstance(names, Iterable):
        raise SceneError(f"names is a name, a dict or a list of names, not {names!r}.")
    elif not isinstance(names, Mapping):
        names = dict(enumerate(names, 1))
    for id, mask in masks.items():
        if id not in names:
            raise SceneError(f"The labels have the value {id}, and names has no name for it.")
        tree.put(id, Node(id=id, name=as_name(names[id]), mask=mask, color=default_color(id)))
    tree.update(ROOT, children=tuple(masks))
    tree.next_id = max(masks, default=0) + 1
    return tree


def by_class(tree: Tree, regions: LabelRuns, classes: Sequence[str]) -> np.ndarray:
    """Each region's place among the classes, counted from 1, in place of its id."""
    if isinstance(classes, str):
        raise SceneError(f"classes is a list of names, such as [{classes!r}].")
    numbers = {name: number for number, name in enumerate(classes, 1)}
    ids, index = np.unique(regions.labels, return_inverse=True)
    table = [id and numbers.get(tree[id].name, 0) for id in ids.tolist()]
    return regions._replace(labels=index).relabel(np.array(table, np.int32)).to_array()
