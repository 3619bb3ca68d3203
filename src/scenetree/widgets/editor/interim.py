"""Joins the controller to the features, of which some do not claim their own requests yet."""

import importlib
import importlib.util
from typing import Any

from scenetree.learning.proposals import LiveProposals
from scenetree.widgets.editor import messages
from scenetree.widgets.editor.feature import Feature


def proposals(annotation: Any) -> Any:
    return LiveProposals.of(annotation).all


def install(controller: Any, knowledge: Any) -> Any:
    def module(name: str) -> Any:
        name = f"scenetree.widgets.editor.{name}"
        return importlib.import_module(name) if importlib.util.find_spec(name) else None

    for name, kind in [
        ("classes", "Classes"),
        ("display", "DisplaySettings"),
        ("clicks", "Clicks"),
    ]:
        if (found := module(name)) and issubclass(getattr(found, kind, object), Feature):
            controller.features.append(getattr(found, kind)(controller))
    if knowledge is False:
        return None
    place, kind_ = None if knowledge is True else knowledge, module("assistant").Assistant
    if issubclass(kind_, Feature):
        assistant = kind_(controller, place)
    else:
        assistant = kind_(controller.images.folder, place, controller.post)
        assistant.opened, assistant.joined = assistant.visit, assistant.report
        assistant.close = assistant.tick = assistant.left = lambda: None
        controller.on(messages.Learn, lambda request, _: assistant.handle(request))
    controller.features.append(assistant)
    return assistant
