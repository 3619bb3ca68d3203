"""A control for each of an interpretation's parameters."""

import math
from dataclasses import Field, fields
from typing import Any

import ipywidgets

from scenetree.cite.interpretation import Interpretation


class ParameterControls:
    def __init__(self, result: Interpretation) -> None:
        self.result = result
        self.controls = {each.name: self._control(each) for each in fields(result.parameters)}
        self.refresh()
        for name, control in self.controls.items():
            control.observe(lambda change, name=name: self._set(name, change.new), "value")
        self.widget = ipywidgets.Box(list(self.controls.values()))
        self.widget.add_class("scenetree-cite-settings")

    def _control(self, setting: Field[Any]) -> ipywidgets.ValueWidget:
        options = {
            "description": setting.name.replace("_", " ").capitalize(),
            "tooltip": setting.metadata["meaning"],
            "style": {"description_width": "124px"},
        }
        if setting.name == "segmenter":
            names = [segmenter.name for segmenter in self.result.knowledge.strategies.segmenters]
            choices = [("the best learned", ""), *zip(names, names, strict=True)]
            return ipywidgets.Dropdown(options=choices, **options)
        if setting.type is bool:
            return ipywidgets.Checkbox(indent=False, **options)
        least, most = setting.metadata["range"]
        if setting.type is int:
            return ipywidgets.BoundedIntText(min=least, max=most, **options)
        options |= {"continuous_update": False, "readout_format": ".2g"}
        if 0 < least <= most / 100:
            ends = {"min": math.log10(least), "max": math.log10(most)}
            return ipywidgets.FloatLogSlider(step=0.05, **ends, **options)
        return ipywidgets.FloatSlider(min=least, max=most, step=0.01, **options)

    def _set(self, name: str, value: Any) -> None:
        if isinstance(value, float):
            # A logarithmic slider can overshoot its ends by a rounding error.
            value = float(f"{value:.6g}")
        value = None if value == "" else value
        if value != getattr(self.result.parameters, name):
            self.result.configure(**{name: value})

    def refresh(self) -> None:
        for name, control in self.controls.items():
            value = getattr(self.result.parameters, name)
            control.value = "" if value is None else value
