"""The picture that a widget leaves in the notebook, for a reader without a kernel."""

import base64
from typing import Any

from PIL import Image

from scenetree.scene.display import jpeg


class Still:
    """Comes before a widget class among the bases, and adds `still` to what the widget displays."""

    # Pixels of the picture for each pixel of the page.
    _still_density = 1

    def still(self) -> Image.Image | None:
        """The widget as a picture; None if there is nothing to show."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        # anywidget gives a pair, and ipywidgets only the data.
        shown = super()._repr_mimebundle_(**options) or {}  # type: ignore[misc]
        bundle, metadata = shown if isinstance(shown, tuple) else (shown, {})
        if (picture := self.still()) is not None:
            bundle["image/jpeg"] = base64.b64encode(jpeg(picture)).decode()
            metadata["image/jpeg"] = {"width": picture.width // self._still_density}
        return bundle, metadata
