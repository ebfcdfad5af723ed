"""Exceptions and warnings. The native module makes them through `exception` and `warn`."""

import sys
import warnings
from types import FrameType


class Error(Exception):
    """The base of macroblock's own exceptions.

    A wrong argument is a plain `ValueError` or `TypeError`, a file that cannot be read or written
    an `OSError`, and a lack of memory a `MemoryError`.
    """


class InvalidDataError(Error, ValueError):
    """A file is damaged beyond use, or is in another format."""


class UnsupportedError(Error, ValueError):
    """The input is valid, but has a feature that macroblock or this backend lacks."""


class LimitError(Error, ValueError):
    """The input is past one of the stated limits."""


class UnavailableError(Error, RuntimeError):
    """The device that was asked for cannot be opened, or the job needs ffmpeg and there is none."""


class DeviceError(Error, RuntimeError):
    """A driver failed, and there was nothing to fall back to."""


class MacroblockWarning(UserWarning):
    """The base of macroblock's warnings."""


class DamageWarning(MacroblockWarning):
    """An input is damaged, and what could be read of it was used."""


class FallbackWarning(MacroblockWarning):
    """A driver or a device was left out. The results are the same."""


_EXCEPTIONS: dict[str, type[Exception]] = {
    "argument": ValueError,
    "data": InvalidDataError,
    "unsupported": UnsupportedError,
    "limit": LimitError,
    "io": OSError,
    "unavailable": UnavailableError,
    "memory": MemoryError,
    "device": DeviceError,
}


def exception(kind: str, message: str, errno: int | None) -> Exception:
    """The exception for one of the library's kinds of error."""
    if kind == "io" and errno is not None:
        # The number selects the subclass, such as FileNotFoundError.
        return OSError(errno, message.removesuffix(f" (os error {errno})"))
    return _EXCEPTIONS[kind](message)


def warn(category: str, message: str) -> None:
    """Warns at the line that called into the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, globals()[category], stacklevel=level)
