"""Arrays that a notebook shows as pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Shown(np.ndarray[Any, Any]):
    """An array with a meaning that its parts, and what is computed from it, do not have."""

    def __array_wrap__(
        self, array: NDArray[Any], context: Any = None, return_scalar: bool = False, /
    ) -> Any:
        if array is self:
            return self
        plain = np.asarray(array)
        return plain[()] if plain.ndim == 0 else plain

    def __getitem__(self, key: Any, /) -> Any:
        return np.asarray(self)[key]


class Picture(Shown):
    """RGB pixels, uint8 [height, width, 3]."""

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return _native.encode_png(self)

    def _repr_png_(self) -> bytes | None:
        is_whole = self.ndim == 3 and self.shape[2] == 3 and self.dtype == np.uint8
        return self.png() if is_whole else None


def backdrop(size: tuple[int, int], bit_depth: int = 8) -> NDArray[Any]:
    """Plain grey, in the place of a frame."""
    dtype = np.uint8 if bit_depth == 8 else np.uint16
    return np.full(size[::-1], 1 << (bit_depth - 1), dtype)


painter = _native.Engine({"backend": "cpu"}, [])
