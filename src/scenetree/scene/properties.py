"""scikit-image's region properties, for regions that may overlap."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas

from scenetree._support.errors import SceneError
from scenetree.scene import measures
from scenetree.scene.layers import layers_of
from scenetree.scene.mask import Mask
from scenetree.scene.runs import stack

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene

Property = str | Callable[..., Any]


@dataclass(frozen=True)
class Measurement:
    """What to measure. See `Scene.to_dataframe`."""

    properties: tuple[Property, ...]
    masks: Literal["visible", "full"] | None
    spacing: tuple[float, float] | None

    @classmethod
    def checked(
        cls, properties: Property | Iterable[Property], masks: Any, spacing: Any
    ) -> "Measurement":
        is_one = isinstance(properties, str) or not isinstance(properties, Iterable)
        listed: Any = [properties] if is_one else properties
        if masks not in (None, "visible", "full"):
            raise SceneError(f'masks is "visible", "full" or None, not {masks!r}.')
        if spacing is not None:
            sides = np.asarray(spacing)
            if sides.dtype.kind not in "iuf" or sides.shape not in ((), (2,)) or sides.min() <= 0:
                raise SceneError(f"spacing is a pixel's side, or (height, width); not {spacing!r}.")
            spacing = tuple(np.broadcast_to(sides, 2).astype(float).tolist())
        measurement = cls(tuple(dict.fromkeys(listed)), masks, spacing)
        if len(set(map(_name, measurement.properties))) < len(measurement.properties):
            raise SceneError("Two of the properties have one name. Give each function its own.")
        for each in measurement.properties:
            if not callable(each):
                measurement._sample(each)
        return measurement

    def added_to(self, table: pandas.DataFrame, measured: pandas.DataFrame) -> pandas.DataFrame:
        """The table with the rows of ``measured``, in their order, as its last columns."""
        for each in self.properties:
            # Without a region to measure, the columns are still there.
            if not any(column.partition("-")[0] == _name(each) for column in measured):
                columns = [_name(each)] if callable(each) else self._sample(each)
                measured = measured.assign(**dict.fromkeys(columns, np.nan))
        others = table.drop(columns=measured.columns, errors="ignore")
        return pandas.concat([others, measured.set_axis(table.index)], axis=1)

    def of(self, scene: "Scene") -> pandas.DataFrame:
        """A row for each region, by id. One without pixels has NaN."""
        rendering = scene.rendering
        ids = [node.id for node in rendering.tree.descendants()]
        values = scene.stored_values if any(map(_needs_values, self.properties)) else None
        tables = [pandas.DataFrame(index=ids)]
        for needs_values in (False, True):
            if wanted := [each for each in self.properties if _needs_values(each) == needs_values]:
                if needs_values and values is None:
                    raise SceneError(f"{_name(wanted[0])} needs a picture, and the scene has none.")
                # A hidden pixel has the value of whatever covers it.
                visible = self.masks == "visible" if self.masks else needs_values
                masks = {
                    i: rendering.visible(i) if visible else rendering.tree[i].mask for i in ids
                }
                masks = {id: mask for id, mask in masks.items() if mask}
                if masks and (own := [each for each in wanted if each in measures.NAMES]):
                    tables.append(self._from_runs(masks, values, own))
                if masks and (others := [each for each in wanted if each not in measures.NAMES]):
                    tables.append(
                        self._from_labels(masks, values if needs_values else None, others)
                    )
        table, names = pandas.concat(tables, axis=1), list(map(_name, self.properties))
        return table[sorted(table.columns, key=lambda name: names.index(name.partition("-")[0]))]

    def _from_runs(
        self, masks: Mapping[int, Mask], values: np.ndarray | None, wanted: Sequence[Property]
    ) -> pandas.DataFrame:
        spacing, names = self.spacing or (1.0, 1.0), list(map(_name, wanted))
        regions = (measures.Measures(mask, values, spacing) for mask in masks.values())
        rows = [[getattr(region, name) for name in names] for region in regions]
        columns = {}
        for name, column in zip(names, map(np.array, zip(*rows, strict=True)), strict=True):
            for place in np.ndindex(column.shape[1:]):
                columns["-".join([name, *map(str, place)])] = column[:, *place]
        return pandas.DataFrame(columns, list(masks), dtype=float)

    def _from_labels(
        self, masks: Mapping[int, Mask], values: np.ndarray | None, wanted: Sequence[Property]
    ) -> pandas.DataFrame:
        """Regions that do not overlap are measured together, as one label image."""
        ids = np.array(list(masks))
        layers, tables = layers_of(list(masks.values())), []
        for layer in np.unique(layers):
            together = ids[layers == layer]
            labels = stack([masks[id] for id in together], masks[ids[0]].shape).to_array()
            table = pandas.DataFrame(self._columns(labels, values, wanted), together)
            tables.append(table.assign(label=together) if "label" in table else table)
        return pandas.concat(tables)

    def _columns(
        self, labels: np.ndarray, values: np.ndarray | None, wanted: Sequence[Property]
    ) -> dict[str, np.ndarray]:
        from skimage.measure import regionprops_table

        names = [each for each in wanted if not callable(each)]
        functions = [each for each in wanted if callable(each)] or None
        try:
            return regionprops_table(
                labels, values, names, extra_properties=functions, spacing=self.spacing
            )
        except NotImplementedError as error:
            raise SceneError(f"scikit-image cannot measure that: {error}.") from None

    def _sample(self, name: Any) -> dict[str, np.ndarray]:
        try:
            return self._columns(np.ones((2, 2), int), np.ones((2, 2)), [name])
        except (AttributeError, KeyError, TypeError):
            raise SceneError(
                f"{name!r} is not among the properties of skimage.measure.regionprops, "
                'such as "perimeter", "eccentricity" and "intensity_mean".'
            ) from None


def _name(property: Property) -> str:
    return getattr(property, "__name__", str(property))


def _needs_values(property: Property) -> bool:
    if not callable(property):
        return "intensity" in property or "weighted" in property
    parameters = inspect.signature(property).parameters.values()
    return sum(each.default is each.empty for each in parameters) > 1
