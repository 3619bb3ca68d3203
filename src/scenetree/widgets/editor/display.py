"""Brightness, contrast and channels, as the page sets them."""

from typing import TYPE_CHECKING

from scenetree.images.display import Display, display_folder, save_display
from scenetree.scene import FileError
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.messages import ImageRequest
from scenetree.widgets.editor.visit import Visit

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller


class Adjust(ImageRequest):
    """New display settings. With no colours, the channels have their usual ones."""

    brightness: float
    contrast: float
    colors: tuple[str | None, ...] = ()


class DisplaySettings(EditorFeature):
    """Keeps the settings for the folder, and shows the picture under them."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        controller.on(Adjust, self._adjust)

    def _adjust(self, request: Adjust, visit: Visit) -> None:
        display = Display(request.brightness, request.contrast, request.colors)
        scene, folder = visit.annotation.scene, self.controller.images.folder
        try:
            if folder is None:
                scene.display = display
            else:
                path = folder.annotation_path(visit.name)
                nearest = display_folder(path)
                # A subfolder may have settings of its own. Those of a folder above are not ours.
                is_inside = nearest and nearest.is_relative_to(folder.annotations)
                save_display(nearest if nearest and is_inside else folder.annotations, display)
                scene.display = None
        except FileError as error:
            scene.display = display
            self.controller.notify(f"{error} They apply to this image only.")
        self.controller.show_picture()
