"""Splits a video into pieces whose results, put together, are those of one pass.

Flow depends only on its two frames, but an analysis remembers the past. So a survey goes through
the video once, with no search, and notes its cuts and the range of levels so far. A piece starts
early with that range, and checks its own cuts against the survey's. If they ever differ, it reads
the video from the beginning.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ._engine import Engine
from ._errors import DamageWarning, Error
from ._results import PairAnalysis, PairFlow
from ._stream import Stream

# More frames than the cut detector looks back.
OVERLAP = 32
# Some formats cannot seek, so every piece reads all that is before it.
MOST_PIECES = 64


class Piece(NamedTuple):
    """The pairs whose later frame is from `first` to `last`. The default is the whole video."""

    path: str
    first: int = 0
    last: int | None = None
    start: float = 0.0
    """The time of the frame at which reading begins."""
    start_frame: int = 0
    first_times: tuple[float, float] = (0.0, 0.0)
    """The times of the first pair's two frames."""
    levels: tuple[int, int] | None = None
    cuts: frozenset[int] = frozenset()


def split(engine: Engine, path: str, length: int, options: Mapping[str, Any]) -> list[Piece]:
    """Pieces of about `length` frames. A video that is short or has any fault stays whole."""
    looking = {name: options.get(name) for name in ("region", "orientation")}
    try:
        survey: Stream[Any] = Stream(
            engine._native, "survey", path, tuple, None, {**looking, "strict": True}
        )
        with survey, warnings.catch_warnings():
            warnings.simplefilter("error", DamageWarning)
            expected = survey.expected_frames
            frames = [] if expected is not None and expected <= length else list(survey)
    except (Error, ValueError, OSError, DamageWarning):
        return [Piece(path)]
    numbers, times, cuts, levels = zip(*frames, strict=True) if frames else ((),) * 4
    is_regular = numbers == tuple(range(len(frames))) and list(times) == sorted(set(times))
    if len(frames) <= length or not is_regular:
        return [Piece(path)]
    length = max(length, -(-len(frames) // MOST_PIECES))
    pieces = []
    for first in range(1, len(frames), length):
        last, early = min(first + length, len(frames)) - 1, max(first - 1 - OVERLAP, 0)
        own_cuts = frozenset(number for number in range(first, last + 1) if cuts[number])
        first_times = (times[first - 1], times[first])
        pieces.append(
            Piece(path, first, last, times[early], early, first_times, levels[early], own_cuts)
        )
    return pieces


def analyze(engine: Engine, piece: Piece, options: Mapping[str, Any]) -> Iterator[PairAnalysis]:
    """The pairs of `Engine.analyze` that belong to `piece`."""

    def is_expected(pair: PairAnalysis) -> bool:
        is_on_time = pair.frame != piece.first or pair.time == piece.first_times[1]
        return is_on_time and pair.cut == (pair.frame in piece.cuts)

    seek = {"start": piece.start, "_levels": piece.levels}, piece.start_frame
    return _read(engine.analyze, piece, options, seek, lambda pair: pair.frame, is_expected)


def flow(engine: Engine, piece: Piece, options: Mapping[str, Any]) -> Iterator[PairFlow]:
    """The pairs of `Engine.flow_stream` that belong to `piece`."""

    def later(pair: PairFlow) -> int:
        return max(pair.frame, pair.reference)

    def is_expected(pair: PairFlow) -> bool:
        is_backward = pair.frame > pair.reference
        return later(pair) != piece.first or pair.time == piece.first_times[is_backward]

    seek = {"start": piece.first_times[0]}, piece.first - 1
    return _read(engine.flow_stream, piece, options, seek, later, is_expected)


def _read(
    open_stream: Callable[..., Stream[Any]],
    piece: Piece,
    options: Mapping[str, Any],
    seek: tuple[Mapping[str, Any], int],
    later: Callable[[Any], int],
    is_expected: Callable[[Any], bool],
) -> Iterator[Any]:
    """`seek` has the keywords that start in the middle, and the frame that they start at."""
    if piece.last is None:
        with open_stream(piece.path, **options) as stream:
            yield from stream
        if stream.damage:
            raise Error(f"{piece.path}: {stream.damage}")
        return
    (middle, start_frame), wanted = seek, piece.first
    with open_stream(
        piece.path, **options, **middle, frames=piece.last + 1 - start_frame
    ) as stream:
        for number, pair in enumerate(stream, start_frame + 1):
            if later(pair) != number or (number == wanted and not is_expected(pair)):
                break
            if number == wanted:
                yield pair
                wanted += 1
    if wanted <= piece.last:
        with open_stream(piece.path, **options, frames=piece.last + 1) as stream:
            yield from (pair for pair in stream if later(pair) >= wanted)
