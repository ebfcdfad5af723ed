"""The caller's objects as NumPy arrays."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class SupportsDLPack(Protocol):
    """An array of another library, such as a torch tensor."""

    def __dlpack__(self, /, *args: Any, **options: Any) -> Any: ...


AnyArray: TypeAlias = "ArrayLike | SupportsDLPack"
Path: TypeAlias = "str | os.PathLike[str] | os.PathLike[bytes]"
Integer = TypeVar("Integer", np.int16, np.uint16)

# Pillow's other modes would pass for these, and mean something else.
_PLAIN_MODES = ("L", "RGB", "RGBA", "RGBX", "I", "F", "I;16", "I;16L", "I;16B")


def is_path(given: object) -> bool:
    """Whether it names a file."""
    return isinstance(given, str) or hasattr(given, "__fspath__")


def as_array(given: Any, name: str) -> NDArray[Any]:
    """A view of anything with the buffer protocol, DLPack or NumPy's interface."""
    if isinstance(given, np.ndarray):
        return given
    kind = type(given).__name__
    if given is None or is_path(given):
        hint = "" if given is None else ": macroblock.decode reads a picture"
        raise TypeError(f"{name} is {given!r}, but must be an array{hint}")
    if hasattr(given, "__dlpack__"):
        try:
            return np.from_dlpack(given)
        except (BufferError, RuntimeError) as error:
            wanted = "an array in the host's memory, with no gradient"
            raise TypeError(f"{name} is a {kind}, but must be {wanted}: {error}") from None
    if hasattr(given, "getbands") and given.mode not in _PLAIN_MODES:
        raise ValueError(f"{name} has mode {given.mode}, but must be L or RGB: use its convert")
    array = np.asarray(memoryview(given) if isinstance(given, bytes) else given)
    if array.dtype.kind == "O":
        raise TypeError(f"{name} is a {kind}, but must be an array")
    return array


def as_integers(given: Any, name: str, dtype: type[Integer]) -> NDArray[Integer]:
    """Whole numbers of any type as `dtype`, if all of them fit it."""
    array = as_array(given, name)
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} has dtype {array.dtype}, but must hold integers")
    limits = np.iinfo(dtype)
    if array.size and not limits.min <= int(array.min()) <= int(array.max()) <= limits.max:
        raise ValueError(
            f"{name} holds {array.min()} to {array.max()}, but must fit {limits.dtype}"
        )
    return array.astype(dtype)


def as_vectors(given: Any, name: str) -> NDArray[np.float32]:
    """A grid of (x, y) as contiguous float32."""
    array = as_array(given, name)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} has dtype {array.dtype}, but must hold numbers")
    if array.ndim != 3 or array.shape[2] != 2 or not array.size:
        raise ValueError(f"{name} has shape {array.shape}, but must be (rows, columns, 2)")
    return np.require(array, np.float32, ["C", "A"])
