"""The editor's brightness, contrast and channels: what the page is told, and what it may set."""

from pathlib import Path

from scenetree.images.channels import Layout
from scenetree.images.display import Display, display_folder, save_display
from scenetree.widgets.editor.messages import Outgoing


def display_message(layout: Layout, display: Display) -> Outgoing:
    """The settings under which a picture is shown, its channels, and its plane in a stack."""
    channels = [
        {"name": name, "color": color, "usual": usual}
        for name, color, usual in zip(
            layout.names, layout.shown_colors(display), layout.colors, strict=True
        )
    ]
    tones = {"brightness": display.brightness, "contrast": display.contrast}
    return Outgoing({"type": "display", **tones, "channels": channels, "plane": layout.plane})


def keep_display(annotations: Path, annotation_file: Path, display: Display) -> None:
    """Keep settings for the open folder, or for its subfolder if that has settings of its own."""
    nearest = display_folder(annotation_file)
    is_inside = nearest is not None and nearest.is_relative_to(annotations)
    save_display(nearest if nearest and is_inside else annotations, display)
