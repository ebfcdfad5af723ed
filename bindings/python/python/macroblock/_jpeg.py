"""The arguments of decoding and of the IDCT."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import numpy as np

from . import _native
from ._arrays import AnyArray, Path, as_array, as_integers, is_path
from ._results import Component

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from ._options import JpegLimits

File: TypeAlias = "Path | bytes | BinaryIO | AnyArray"

# A list of blocks is laid out so many across, since a plane of them has a limited height.
_COLUMNS = 2048


def as_file(given: Any) -> str | bytes:
    """A path, or the bytes of a file."""
    if isinstance(given, (bytes, str)):
        return given
    if is_path(given):
        return os.fsdecode(given)
    array = as_array(given.read() if hasattr(given, "read") else given, "a picture")
    if array.ndim != 1 or array.itemsize != 1:
        raise TypeError(
            f"a picture is a {type(given).__name__} of {array.dtype} with shape {array.shape}, "
            "but must be a path or the bytes of a file"
        )
    return array.tobytes()


def read_coefficients(file: File, **options: Unpack[JpegLimits]) -> list[Component]:
    """The quantised coefficients of each component of a JPEG file, as they are stored.

    It takes `strict`, `max_pixels`, `max_scans` and `max_frame_bytes`, as `decode` does.
    """
    return [Component(*each) for each in _native.read_coefficients(as_file(file), options)]


def transform(
    engine: _native.Engine, coefficients: AnyArray, quantiser: AnyArray, options: dict[str, Any]
) -> NDArray[Any]:
    """The IDCT of one block, a list of blocks or a grid of them."""
    blocks = as_integers(coefficients, "coefficients", np.int16)
    table = as_integers(quantiser, "quantiser", np.uint16)
    if table.shape not in ((8, 8), (64,)):
        raise ValueError(f"quantiser has shape {table.shape}, but must be (8, 8) or (64,)")
    table = np.require(table, None, ["C", "A"]).reshape(64)
    grid = blocks.shape[:-2] if blocks.shape[-2:] == (8, 8) else blocks.shape[:-1]
    if len(grid) > 2 or blocks.shape[len(grid) :] not in ((8, 8), (64,)) or not blocks.size:
        raise ValueError(
            f"coefficients has shape {blocks.shape}, but must be (rows, columns, 8, 8), "
            "(blocks, 8, 8) or (8, 8), where 64 may stand for 8, 8"
        )
    if len(grid) != 1:
        return _native.idct(engine, blocks.reshape(*(grid or (1, 1)), 64), table, options)
    count, columns = grid[0], min(grid[0], _COLUMNS)
    laid_out = np.resize(blocks, (-(-count // columns), columns, 64))
    samples = _native.idct(engine, laid_out, table, options)
    side = samples.shape[1] // columns
    return samples.reshape(-1, side, columns, side).swapaxes(1, 2).reshape(-1, side, side)[:count]
