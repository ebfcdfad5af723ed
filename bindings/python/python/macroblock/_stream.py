"""Results that come one by one, from a file or from the caller's frames."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from . import _native
from ._arrays import AnyArray, Path, as_array, is_path
from ._picture import Picture
from ._progress import Progress, counter, tell_total
from ._results import Damage, Heatmap

if TYPE_CHECKING:
    from fractions import Fraction

    from numpy.typing import NDArray
    from typing_extensions import Self

Source: TypeAlias = "Path | Sequence[Path] | Iterable[AnyArray]"
T = TypeVar("T")

open_streams: weakref.WeakSet[Stream[Any]] = weakref.WeakSet()


class _Pushed:
    """Gives the items of a `Feed`, for frames that are arrays."""

    def __init__(self, pusher: _native.Pusher, frames: Iterator[AnyArray]) -> None:
        self._pusher = pusher
        self._frames: Iterator[AnyArray] | None = frames
        self._ready: list[Any] = []
        self._has_more = False

    def pull(self) -> Any:
        while not self._ready:
            frames = self._frames
            if self._has_more:
                self._ready, self._has_more = self._pusher.pull(frames is None)
            elif frames is None:
                return None
            else:
                for frame in frames:
                    self._ready, self._has_more = self._pusher.push(frame)
                    return 1
                self._frames, self._has_more = None, True
        return self._ready.pop(0)

    def close(self) -> None:
        self._pusher.close()
        self._frames, self._ready = None, []


def _paths(source: Any) -> list[str] | None:
    if is_path(source):
        return [os.fsdecode(source)]
    if isinstance(source, (list, tuple)) and source and all(map(is_path, source)):
        return [os.fsdecode(path) for path in source]
    return None


def _frames(source: Any) -> Iterable[AnyArray]:
    if isinstance(source, (bytes, bytearray)) or hasattr(source, "read"):
        kind = type(source).__name__
        raise TypeError(f"the video is a {kind}, but must be a path or an iterable of frames")
    if not isinstance(source, (list, tuple)) and (
        not isinstance(source, Iterable) or hasattr(source, "shape")
    ):
        if source is None or isinstance(source, (int, float)):
            raise TypeError(f"the video is {source!r}, but must be a path or an iterable of frames")
        array = as_array(source, "the video")
        # One colour picture would pass for many narrow frames.
        if array.ndim not in (3, 4) or (array.ndim == 3 and array.shape[2] in (1, 3, 4)):
            raise ValueError(
                f"the video has shape {array.shape}, but must be (frames, height, width) or "
                "(frames, height, width, channels)"
            )
        return array
    return source


class Stream(Iterator[T]):
    """An iterator over a clip, in constant memory. Several threads may share it.

    Leaving a `with` block, or `close`, stops the work and any ffmpeg at once.
    """

    def __init__(
        self,
        engine: _native.Engine,
        job: str,
        source: Source,
        wrap: Callable[[Any], T],
        progress: Progress,
        options: Mapping[str, Any],
    ) -> None:
        """Not for users: `analyze` and the other calls open streams."""
        self._wrap, self._count = wrap, counter(progress)
        self._facts: dict[str, Any] = {}
        self._lock, self._process = threading.RLock(), os.getpid()
        self._items: _native.Feed | _Pushed
        if (paths := _paths(source)) is not None:
            self._items = _native.Feed(engine, job, paths, progress is not None, options)
        else:
            self._items = self._push(engine, job, _frames(source), options)
        open_streams.add(self)
        if paths is not None:
            self._facts = self._items.pull()
        tell_total(progress, self.expected_frames)

    def _push(
        self,
        engine: _native.Engine,
        job: str,
        frames: Iterable[AnyArray],
        options: Mapping[str, Any],
    ) -> _Pushed:
        if isinstance(frames, Video):
            options = {**frames._meaning(), **options}
        expected = len(frames) if isinstance(frames, Sized) else None
        if isinstance(frames, Video) and frames._job == "read_video":
            expected = frames.expected_frames
        self._facts["expected_frames"] = expected
        return _Pushed(_native.Pusher(engine, job, expected, options), iter(frames))

    def __next__(self) -> T:
        # After a fork, the lock may belong to a thread that is gone.
        if self._process != os.getpid():
            raise RuntimeError("this stream was opened before the process forked: open it again")
        with self._lock:
            try:
                while (item := self._items.pull()) is not None:
                    if not self._note(item):
                        return self._wrap(item)
            except BaseException:
                self.close()
                raise
        self.close()
        raise StopIteration

    def _note(self, item: Any) -> bool:
        """Takes in an item that is no result."""
        if isinstance(item, dict):
            self._facts.update(item)
        elif not isinstance(item, int):
            return False
        elif item and self._count is not None:
            self._count(item)
        return True

    def close(self) -> None:
        """Stops the work. There are no more results."""
        self._items.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("an open stream cannot be pickled: pass its path, and open it there")

    @property
    def size(self) -> tuple[int, int] | None:
        """The frames' (width, height). Of arrays, it is known once the first has been read."""
        return self._facts.get("size")

    @property
    def bit_depth(self) -> int | None:
        """The bits in a sample of the input."""
        return self._facts.get("bit_depth")

    @property
    def frame_rate(self) -> Fraction | None:
        """The usual number of frames a second. A filter has that of its output."""
        from fractions import Fraction

        terms = self._facts.get("frame_rate")
        return None if terms is None else Fraction(*terms)

    @property
    def expected_frames(self) -> int | None:
        """About how many frames will be read, where that is cheap to know."""
        return self._facts.get("expected_frames")

    @property
    def damage(self) -> Damage:
        """What was lost of the input. It is known at the end."""
        return Damage(*self._facts.get("damage", ()))

    @property
    def heatmap(self) -> Heatmap | None:
        """At the end of `analyze(..., heatmap=True)`: where things moved."""
        parts = self._facts.get("heatmap")
        return None if parts is None else Heatmap(parts[0], parts[1].view(Picture))


class Video(Stream["NDArray[Any]"]):
    """A stream of frames. `number`, `time` and `damaged` are those of the latest."""

    number: int | None = None
    time: float | None = None
    damaged: bool = False

    def __init__(
        self,
        engine: _native.Engine,
        job: str,
        source: Source,
        progress: Progress,
        options: Mapping[str, Any],
    ) -> None:
        """Not for users: `read_video` and the filters open videos."""
        super().__init__(engine, job, source, lambda item: item, progress, options)
        given = source._meaning() if isinstance(source, Video) else {}
        self._job, self._options = job, {**given, **options}

    def __next__(self) -> NDArray[Any]:
        item: Any = super().__next__()
        frame, self.number, self.time, self.damaged = item
        return frame  # type: ignore[no-any-return]

    def _meaning(self) -> dict[str, Any]:
        """The keywords with which another call takes these frames for what they are."""
        with self._lock:
            # Only a filter that has seen a frame knows its rate. Facts come before results.
            while "frame_rate" not in self._facts and (item := self._items.pull()) is not None:
                self._note(item)
        color = str(self._options.get("color")).lower()
        has_own_depth = color == "luma" or isinstance(self._items, _Pushed)
        return {
            "frame_rate": self.frame_rate,
            "color": "bgr" if color == "bgr" else None,
            "bit_depth": self.bit_depth if has_own_depth else None,
        }


def write(
    engine: _native.Engine,
    job: str,
    source: Source,
    output: Path,
    progress: Progress,
    options: Mapping[str, Any],
) -> Damage:
    """Runs a job into a file, which appears only if all of it went well."""
    if not is_path(output):
        raise TypeError(f"the output is a {type(output).__name__}, but must be a path")
    options = {**options, "_output": os.fsdecode(output)}
    files: list[_native.Unfinished] = []
    try:
        with Stream(engine, job, source, files.append, progress, options) as stream:
            for _ in stream:
                pass
        for file in files:
            file.finish()
    finally:
        for file in files:
            file.discard()
    return source.damage if isinstance(source, Video) else stream.damage
