"""The motion of the whole picture."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray


class CameraMotion(NamedTuple):
    """How the picture moved: turned and scaled about its centre, and then shifted."""

    dx: float
    """Pixels to the right. It is negative when the camera pans right."""
    dy: float
    """Pixels down."""
    rotation: float
    """Degrees, clockwise."""
    scale: float
    """Above 1 when zooming in."""
    confidence: float
    """From 0 to 1. Under about 0.15, take the motion to be unknown."""
    aspect: float = 1.0
    """A pixel's width over its height."""

    def matrix(self, size: Sequence[int]) -> NDArray[np.float64]:
        """The 2x3 matrix from the earlier frame's pixels to the later one's, at (width, height)."""
        width, height = size
        return np.array(_native.camera_matrix(self, width, height))


class CameraPath(NamedTuple):
    """The motion of a whole shot."""

    travel: CameraMotion
    shake: float
    """The mean change of speed from one frame to the next, in pixels."""


def camera_path(cameras: Iterable[CameraMotion]) -> CameraPath:
    """Adds up the motion of neighbouring pairs."""
    travel, shake = _native.camera_path(list(cameras))
    return CameraPath(CameraMotion(*travel), shake)
