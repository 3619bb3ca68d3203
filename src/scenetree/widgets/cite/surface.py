"""A canvas that is sharp on dense screens, and comes back after a page reload."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ipycanvas import Canvas, hold_canvas
from PIL import ImageColor

from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.scene.values import default_color

DENSITY = 2
PILL_HEIGHT = 17
INK, ACCENT, UNKNOWN_COLOR = "#16191d", "#ff3d81", "#b4b4b4"
_FAINT = "#d3d7dc"
_LONGEST_LABEL = 24


class Surface:
    """The kernel cannot see the theme, so drawings keep to colours that suit both."""

    def __init__(self, kind: str, on_click: Callable[[float, float], None]) -> None:
        self.canvas = Canvas(width=1, height=1)
        self.canvas.add_class(f"scenetree-cite-{kind}")
        self.canvas.on_client_ready(self.redraw)
        self.canvas.on_mouse_down(lambda x, y: on_click(x / DENSITY, y / DENSITY))
        self.size = (1, 1)

    def paint(self) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        canvas = self.canvas
        with canvas.hold_sync():
            canvas.width, canvas.height = (DENSITY * side for side in self.size)
        with hold_canvas():
            canvas.reset_transform()
            canvas.clear()
            canvas.scale(DENSITY)
            # Resizing or reloading resets the browser's state, but not ipycanvas's copy of it.
            for name, other, value in (
                ("font", "1px serif", "11px system-ui, sans-serif"),
                ("text_baseline", "top", "middle"),
                ("text_align", "end", "center"),
                ("line_width", 0.1, 1.0),
                ("global_alpha", 0.0, 1.0),
                ("fill_style", "#000001", INK),
                ("stroke_style", "#000001", INK),
            ):
                setattr(canvas, name, other)
                setattr(canvas, name, value)
            self.paint()


@dataclass
class Pill:
    """A label with round ends. ``weight`` fills a bar along its foot."""

    text: str
    color: str
    x: float = 0
    y: float = 0
    weight: float | None = None
    faint: bool = False

    def __post_init__(self) -> None:
        if len(self.text) > _LONGEST_LABEL:
            self.text = self.text[: _LONGEST_LABEL - 1] + "…"
        self.width = 14 + sum(
            3.4 if c in " ijltf.,'()" else 6.7 if c < "⺀" else 11 for c in self.text
        )

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + PILL_HEIGHT

    def overlaps(self, other: "Pill") -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and abs(self.y - other.y) < PILL_HEIGHT

    def draw(self, canvas: Canvas, *, selected: bool = False) -> None:
        radius = PILL_HEIGHT / 2
        canvas.global_alpha = 1.0
        canvas.begin_path()
        canvas.arc(self.x + radius, self.y + radius, radius, 1.571, 4.712)
        canvas.arc(self.x + self.width - radius, self.y + radius, radius, 4.712, 1.571)
        canvas.close_path()
        if selected:
            canvas.stroke_style, canvas.line_width = ACCENT, 5.0
            canvas.stroke()
        canvas.fill_style = _FAINT if self.faint and not selected else self.color
        canvas.fill()
        canvas.fill_style = INK
        canvas.fill_text(self.text, self.x + self.width / 2, self.y + radius, self.width - 8)
        if self.weight is not None and self.weight < 0.95:
            canvas.fill_rect(
                self.x + 7, self.y + PILL_HEIGHT - 2, (self.width - 14) * self.weight, 1.5
            )


def concept_color(concept: int) -> str:
    """The same in every window, and pale enough for dark text."""
    return UNKNOWN_COLOR if concept == UNKNOWN else _paler(default_color(concept))


@lru_cache
def _paler(color: str) -> str:
    return "#" + "".join(f"{(level + 255) // 2:02x}" for level in ImageColor.getrgb(color))
