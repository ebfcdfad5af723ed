"""Block motion."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _native
from ._arrays import AnyArray, as_vectors
from ._camera import CameraMotion
from ._picture import Picture, backdrop, painter

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from ._options import PaintOptions

_MEASURES = {"cost": 0, "zero_cost": 1, "texture": 2}


class MotionField:
    """A vector and its measures for each block of a frame, as in the command's .npz file.

    A notebook shows it as arrows. `predict` and the pictures follow changes to `vectors`.
    """

    vectors: NDArray[np.float32]
    """[rows, columns, 2]: (x, y) in pixels from each block to its match in the reference."""
    cost: NDArray[np.uint32]
    """[rows, columns]: the error of the match."""
    zero_cost: NDArray[np.uint32]
    """The error that the block would have without motion."""
    texture: NDArray[np.uint32]
    """The block's error against itself moved by a pixel. It is 0 on a flat block."""
    confidence: NDArray[np.float32]
    """From 0 to 1. Above 0.5, about nine vectors in ten are right."""
    inconsistency: NDArray[np.float32] | None
    """With `consistency=True`: by how many pixels the reverse search disagrees."""

    def __init__(self, native: _native.Field, is_forward: bool = False) -> None:
        """Not for users: see `macroblock.motion` and `MotionField.from_vectors`."""
        self._native = native
        self._is_forward = is_forward

    @staticmethod
    def from_vectors(
        vectors: AnyArray, size: Sequence[int], block: int | Sequence[int] = 16, bit_depth: int = 8
    ) -> MotionField:
        """A field of your own vectors, for frames of (width, height). Its measures are 0."""
        grid, (width, height) = as_vectors(vectors, "vectors"), size
        zeros = np.zeros(grid.shape[:2], np.uint32)
        geometry = ((width, height, bit_depth), block, (0, 0), False)
        field = MotionField(_native.Field(geometry, grid, [zeros] * 3))
        wanted = (-(-height // field.block[1]), -(-width // field.block[0]), 2)
        if grid.shape != wanted:
            raise ValueError(f"vectors has shape {grid.shape}, but must be {wanted}")
        return field

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # An array is made on its first use. Most callers want only one or two.
            if name in _MEASURES:
                value = self._native.measure(_MEASURES[name])
            elif name in ("vectors", "confidence"):
                value = getattr(self._native, name)()
            elif name == "inconsistency":
                quarters = self._native.measure(3)
                value = None if quarters is None else quarters.astype(np.float32) / 4
            else:
                raise AttributeError(f"a MotionField has no attribute {name!r}")
            return self.__dict__.setdefault(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *MotionField.__annotations__})

    @property
    def size(self) -> tuple[int, int]:
        """The frames' (width, height)."""
        return self._native.geometry()[0][:2]

    @property
    def block(self) -> tuple[int, int]:
        """A block's (width, height)."""
        return self._native.geometry()[1]

    @property
    def origin(self) -> tuple[int, int]:
        """The (x, y) of the first block's corner, which is (0, 0) unless a region was searched."""
        return self._native.geometry()[2]

    @property
    def noise(self) -> float:
        """The standard deviation of the noise in one frame, in the units of its samples."""
        return self._native.noise()

    def camera(
        self,
        current: AnyArray | None = None,
        reference: AnyArray | None = None,
        *,
        color: Literal["rgb", "bgr"] = "rgb",
    ) -> CameraMotion:
        """The largest rigid motion from the reference to the current frame.

        With the two frames, it is checked and refined on their pixels.
        """
        if color not in ("rgb", "bgr"):
            raise ValueError(f"color must be one of rgb, bgr, not {color!r}")
        images = None if current is None and reference is None else (current, reference)
        return CameraMotion(*_native.camera(self._edited(), images, color == "bgr"))

    def picture(
        self,
        current: AnyArray | None = None,
        reference: AnyArray | None = None,
        *,
        style: Literal["arrows", "color", "cost", "residual"] = "arrows",
        **options: Unpack[PaintOptions],
    ) -> Picture:
        """Paints it over the `current` frame, as things move from the earlier frame to the later.

        The style "residual" needs the `reference` too. `scale` fixes the end of the legend, and
        `direction="forward"` says that the reference was the later frame.
        """
        if style == "residual" and (current is None or reference is None):
            raise TypeError("the residual needs both the current frame and the reference")
        frame = backdrop(self.size, self._native.geometry()[0][2]) if current is None else current
        painting = {"style": style, "direction": "forward" if self._is_forward else None, **options}
        other = frame if reference is None else reference
        return _native.paint_field(painter, self._edited(), frame, other, painting).view(Picture)

    def _repr_png_(self) -> bytes:
        return self.picture().png()

    def __repr__(self) -> str:
        (rows, columns), (width, height) = self.cost.shape, self.block
        return f"<MotionField of {rows} rows and {columns} columns of {width}x{height} blocks>"

    def _parts(self) -> tuple[Any, NDArray[np.float32], list[NDArray[np.uint32]]]:
        measures = (self._native.measure(index) for index in range(4))
        vectors = as_vectors(self.vectors, "vectors")
        return self._native.geometry(), vectors, [each for each in measures if each is not None]

    def _edited(self) -> _native.Field:
        """The native field, with any changes to the vectors."""
        return _native.Field(*self._parts()) if "vectors" in self.__dict__ else self._native

    def __reduce__(self) -> Any:
        return _restore, (self._parts(), self._is_forward)


def _restore(parts: Any, is_forward: bool) -> MotionField:
    return MotionField(_native.Field(*parts), is_forward)


def native_field(field: object) -> _native.Field:
    """The native form of an argument that must be a `MotionField`."""
    if not isinstance(field, MotionField):
        kind = type(field).__name__
        raise TypeError(
            f"field is a {kind}, but must be a MotionField: see MotionField.from_vectors"
        )
    return field._edited()


class Partitions(NamedTuple):
    """The best vector of every H.264 partition of every 16x16 macroblock, down to 8x8."""

    p16x16: MotionField
    p16x8: MotionField
    p8x16: MotionField
    p8x8: MotionField
