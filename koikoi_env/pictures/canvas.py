"""A small vector canvas over Pillow.

Outlines are written as SVG paths with the absolute commands ``M``, ``L``, ``Q`` and ``C``.
Points are complex numbers, so that moving, turning and scaling are one multiply and one add.
"""

import cmath
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from PIL import ImageDraw, ImageFont

from koikoi_env.pictures.colours import INK

Curve = tuple[complex, ...]

_CURVE_STEPS = 20
_OUTLINE_WIDTH = 0.8


@lru_cache(maxsize=64)
def font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's bundled Latin font, ``size`` pixels high: the same on every machine."""
    return ImageFont.load_default(size)


def _bezier(controls: list[complex], t: float) -> complex:
    while len(controls) > 1:
        controls = [a + (b - a) * t for a, b in pairwise(controls)]
    return controls[0]


@lru_cache(maxsize=1024)
def _curves(path: str) -> tuple[Curve, ...]:
    """Flatten a path into one run of points for each ``M``."""
    curves: list[list[complex]] = []
    for command, text in re.findall(r"([MLQC])([^MLQC]+)", path):
        points = [complex(*map(float, pair.split(","))) for pair in text.split()]
        if command == "M":
            curves.append(points)
        elif command == "L":
            curves[-1] += points
        else:
            controls = [curves[-1][-1], *points]
            steps = range(1, _CURVE_STEPS + 1)
            curves[-1] += [_bezier(controls, step / _CURVE_STEPS) for step in steps]
    return tuple(map(tuple, curves))


def _heading(curve: Curve, index: int) -> complex:
    step = curve[min(index + 1, len(curve) - 1)] - curve[max(index - 1, 0)]
    return step / abs(step)


@dataclass(frozen=True)
class Canvas:
    """A place to draw, with its own origin, scale and direction. y points down."""

    pen: ImageDraw.ImageDraw
    unit: complex
    origin: complex = 0j
    mirrored: bool = False

    def at(
        self, x: float, y: float, scale: float = 1, turn: float = 0, *, mirror: bool = False
    ) -> "Canvas":
        """The same picture seen from (x, y), turned clockwise by ``turn`` degrees."""
        angle = math.radians(-turn if self.mirrored else turn)
        return replace(
            self,
            unit=self.unit * cmath.rect(scale, angle),
            origin=self._place(complex(x, y)),
            mirrored=self.mirrored != mirror,
        )

    def around(self, count: int, start: float = 0) -> list["Canvas"]:
        """``count`` canvases turned evenly about the origin, as for petals."""
        return [self.at(0, 0, turn=start + 360 * step / count) for step in range(count)]

    def both_sides(self) -> tuple["Canvas", "Canvas"]:
        """This canvas and its mirror image, for symmetric things."""
        return self, self.at(0, 0, mirror=True)

    def along(self, path: str, count: int, start: float = 0) -> Iterator["Canvas"]:
        """``count`` canvases spread over a path from fraction ``start``, "up" pointing onward."""
        (curve,) = _curves(path)
        for step in range(count):
            position = (start + (1 - start) * step / (count - 1)) * (len(curve) - 1)
            index = min(int(position), len(curve) - 2)
            point = _bezier([curve[index], curve[index + 1]], position - index)
            turn = math.degrees(cmath.phase(_heading(curve, index))) + 90
            yield self.at(point.real, point.imag, turn=turn)

    def shape(self, path: str, fill: str, outline: str | None = INK) -> None:
        """Fill a closed path."""
        for curve in _curves(path):
            pixels = self._pixels(curve)
            self.pen.polygon(pixels, fill)
            if outline:
                self.pen.line([*pixels, pixels[0]], outline, self._thickness(_OUTLINE_WIDTH))

    def line(self, path: str, colour: str = INK, width: float = _OUTLINE_WIDTH) -> None:
        """Trace a path with a fine, even line."""
        for curve in _curves(path):
            self.pen.line(self._pixels(curve), colour, self._thickness(width))

    def brush(self, path: str, colour: str, start: float, end: float = 0.3) -> None:
        """Trace a path with a stroke whose width runs from ``start`` to ``end``."""
        for curve in _curves(path):
            left, right = [], []
            for index, point in enumerate(curve):
                width = start + (end - start) * index / (len(curve) - 1)
                across = _heading(curve, index) * 0.5j * width
                left.append(point + across)
                right.append(point - across)
            self.pen.polygon(self._pixels((*left, *reversed(right))), colour)

    def disc(
        self, x: float, y: float, radius: float, fill: str, outline: str | None = None
    ) -> None:
        """Fill a circle."""
        (centre,) = self._pixels((complex(x, y),))
        thickness = self._thickness(_OUTLINE_WIDTH)
        self.pen.circle(centre, radius * abs(self.unit), fill, outline, thickness)

    def flood(self, colour: str) -> None:
        """Cover the whole picture."""
        self.pen.rectangle((0, 0, *self.pen.im.size), colour)

    def text(self, x: float, y: float, text: str, size: float, colour: str) -> None:
        """Write upright, emboldened text centred on (x, y)."""
        (centre,) = self._pixels((complex(x, y),))
        height = size * abs(self.unit)
        self.pen.text(centre, text, colour, font(height), "mm", stroke_width=height / 30)

    def _place(self, point: complex) -> complex:
        return self.origin + self.unit * (-point.conjugate() if self.mirrored else point)

    def _pixels(self, curve: Curve) -> list[tuple[float, float]]:
        return [(point.real, point.imag) for point in map(self._place, curve)]

    def _thickness(self, width: float) -> int:
        return max(1, round(width * abs(self.unit)))
