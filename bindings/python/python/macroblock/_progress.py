"""The `progress` argument of long jobs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias


class Bar(Protocol):
    """A progress bar such as tqdm's."""

    def update(self, n: int, /) -> object: ...


Progress: TypeAlias = "Callable[[int], object] | Bar | None"


def counter(progress: Progress) -> Callable[[int], object] | None:
    """What is called with the number of frames or pictures since the last call."""
    update: Any = getattr(progress, "update", progress)
    if update is not None and not callable(update):
        kind = type(progress).__name__
        raise TypeError(f"progress is a {kind}, but must be a function or a tqdm bar")
    return update  # type: ignore[no-any-return]


def tell_total(progress: Any, total: int | None) -> None:
    """Gives a bar its total, unless it has one."""
    if getattr(progress, "total", 0) is None:
        progress.total = total
