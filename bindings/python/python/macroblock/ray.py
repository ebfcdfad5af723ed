"""Folders of videos and pictures as Ray datasets: `pip install macroblock[ray]`.

The calls use the cluster of an earlier `ray.init`, and never start one. Every node must have
macroblock, and see the files under the same paths. `write_parquet` stores a result.

Work is done in tasks that depend only on their input, so Ray redoes those of a worker that dies,
and no row is lost or repeated. Each worker process opens one engine. Rows come in no fixed order.
A file that cannot be read gives a row whose `error` says why; it is null in all other rows.
"""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _pieces
from ._arrays import Path, is_path
from ._engine import Engine
from ._errors import Error, InvalidDataError
from ._pieces import Piece

try:
    import pyarrow as pa
    import ray
    from ray.data import Dataset
    from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray
except ImportError as error:
    raise ImportError(f"macroblock.ray needs `pip install macroblock[ray]`: {error}") from error

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import BatchOptions, FlowStreamOptions, MotionOptions

__all__ = ["analyze", "decode", "flow"]

_VIDEOS = (
    *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg"),
    *(".mpg", ".mts", ".mxf", ".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
)
_PICTURES = (".jfif", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm")
# What a bad file causes. A lack of memory, of ffmpeg or of a device is no fault of the file.
_FAULTS = (Error, ValueError, OSError)
# A task gives its rows in tables of about this size.
_TABLE_BYTES = 32 << 20
_ROW_BYTES = 1024
_MOST_TASKS = 20_000

_CAMERA = ("dx", "dy", "rotation", "scale", "confidence")
_PAIR_COLUMNS = {"frame": pa.int64(), "time": pa.float64(), "damaged": pa.bool_()}
_ANALYSIS_COLUMNS = {
    **_PAIR_COLUMNS,
    "cut": pa.bool_(),
    **dict.fromkeys((*_CAMERA, "moving"), pa.float64()),
    "boxes": pa.list_(pa.list_(pa.int64())),
}


def analyze(
    videos: Path | Iterable[Path],
    *,
    piece_frames: int = 3000,
    engine: Engine | None = None,
    remote_args: Mapping[str, Any] | None = None,
    **options: Unpack[MotionOptions],
) -> Dataset:
    """A row for every frame but each video's first, with the values of `macroblock.analyze`.

    The columns are path, frame, time, damaged, cut, dx, dy, rotation, scale, confidence, moving,
    boxes and error. A damaged video gives its rows, and one more that says what was lost.

    videos: folders, which are searched with their subfolders, and files.
    piece_frames: a longer video is split. It is read once to plan that, before this returns.
    engine: what the workers open. The default has a thread for each of a task's `num_cpus`, and
        uses a GPU only if the task has one.
    remote_args: what Ray takes for a task, such as {"num_gpus": 1}.
    """
    cluster = _Cluster(engine, remote_args)
    _check(cluster.checker.analyze, options, ("flow", "heatmap"))
    return cluster.videos(videos, piece_frames, _analysis_tables, options)


def flow(
    videos: Path | Iterable[Path],
    *,
    piece_frames: int = 300,
    engine: Engine | None = None,
    remote_args: Mapping[str, Any] | None = None,
    **options: Unpack[FlowStreamOptions],
) -> Dataset:
    """A row for each pair of frames, with the values of `macroblock.flow_stream`.

    The columns are path, frame, reference, time, damaged, flow, confidence and error.
    `both_directions=True` adds occlusion, reverse_flow, reverse_confidence and reverse_occlusion.
    In a row with an error the arrays are empty. The arguments are those of `analyze`.
    """
    cluster = _Cluster(engine, remote_args)
    _check(cluster.checker.flow_stream, options, ())
    return cluster.videos(videos, piece_frames, _flow_tables, options)


def decode(
    pictures: Path | Iterable[Path],
    *,
    batch_size: int = 256,
    engine: Engine | None = None,
    remote_args: Mapping[str, Any] | None = None,
    **options: Unpack[BatchOptions],
) -> Dataset:
    """A row for each picture, with the values of `macroblock.decode_batch`. It needs a `size`.

    The columns are path, image, damaged and error. The image of a row with an error is black.
    The other arguments are those of `analyze`.
    """
    cluster = _Cluster(engine, remote_args)
    if options.get("size") is None or batch_size < 1 or {"crops", "flips"} & options.keys():
        raise ValueError("give a size and a batch_size from 1, and no crops or flips")
    cluster.checker.decode_batch([], **options)
    paths = _list_files(pictures, _PICTURES)
    batches = [paths[first : first + batch_size] for first in range(0, len(paths), batch_size)]
    return cluster.run(_picture_tables, batches, options)


def _check(call: Callable[..., Any], options: Mapping[str, Any], refused: Sequence[str]) -> None:
    """Fails now if the options are wrong. In a worker, that would be blamed on every file."""
    for name in (*refused, "start", "end", "frames", "frame_rate", "delay", "color", "bit_depth"):
        if name in options:
            raise TypeError(f"unexpected keyword argument {name!r}")
    try:
        call(os.devnull, **options)
    except InvalidDataError:
        return


def _list_files(given: Any, endings: tuple[str, ...]) -> list[str]:
    def fail(error: OSError) -> None:
        raise error

    places = [os.fsdecode(place) for place in ([given] if is_path(given) else given)]
    files = []
    for place in places:
        if not os.path.isdir(place):
            files.append(os.path.abspath(place))
            continue
        for folder, subfolders, names in os.walk(os.path.abspath(place), onerror=fail):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            wanted = (name for name in names if name.lower().endswith(endings) and name[0] != ".")
            files += (os.path.join(folder, name) for name in sorted(wanted))
    if not files:
        raise FileNotFoundError(f"{', '.join(places)}: no file ends in {' '.join(endings)}")
    return list(dict.fromkeys(files))


_Work = Callable[..., Iterator[Any]]


class _Cluster:
    """The caller's cluster, and what each task gets."""

    def __init__(self, engine: Engine | None, remote_args: Mapping[str, Any] | None) -> None:
        if not ray.is_initialized():
            raise RuntimeError("macroblock.ray uses your cluster: call ray.init first")
        self.remote_args = dict(remote_args or {})
        backend: Any = "auto" if self.remote_args.get("num_gpus") else "cpu"
        threads = max(1, int(self.remote_args.get("num_cpus", 1)))
        self.engine = engine or Engine(backend, threads=threads)
        self.checker = Engine("cpu", threads=1)

    def run(self, work: _Work, jobs: Sequence[Any], *arguments: Any) -> Dataset:
        """The tables of `work(engine, job, *arguments)` for every job."""
        items = [{"job": pickle.dumps(job)} for job in jobs]
        dataset = ray.data.from_items(items, override_num_blocks=min(len(items), _MOST_TASKS))
        return dataset.map_batches(
            _run_jobs,
            fn_args=(work, self.engine, *arguments),
            batch_size=None,
            batch_format="pyarrow",
            **self.remote_args,
        )

    def videos(self, videos: Any, length: int, work: _Work, options: Mapping[str, Any]) -> Dataset:
        """The same for the pieces of videos."""
        if length < 1:
            raise ValueError(f"piece_frames must be 1 or more, not {length}")
        planned = self.run(_plan_tables, _list_files(videos, _VIDEOS), length, options).take_all()
        return self.run(work, sorted(pickle.loads(row["piece"]) for row in planned), options)


def _run_jobs(table: Any, work: _Work, engine: Engine, *arguments: Any) -> Iterator[Any]:
    for job in table["job"].to_pylist():
        yield from work(engine, pickle.loads(job), *arguments)


def _plan_tables(engine: Engine, path: str, length: int, options: Any) -> Iterator[Any]:
    pieces = _pieces.split(engine, path, length, options)
    yield pa.table({"piece": [pickle.dumps(piece) for piece in pieces]})


def _analysis_tables(engine: Engine, piece: Piece, options: Any) -> Iterator[Any]:
    pairs = _pieces.analyze(engine, piece, options)
    rows = ({**pair._asdict(), **pair.camera._asdict(), "field": None} for pair in pairs)
    return _tables(piece.path, rows, _ANALYSIS_COLUMNS, {})


def _flow_tables(engine: Engine, piece: Piece, options: Any) -> Iterator[Any]:
    empty = {"flow": np.zeros((0, 0, 2), np.float32), "confidence": np.zeros((0, 0), np.float32)}
    if options.get("both_directions"):
        empty["occlusion"] = np.zeros((0, 0), np.bool_)
        empty |= {f"reverse_{name}": array for name, array in empty.items()}

    def rows() -> Iterator[dict[str, Any]]:
        for pair in _pieces.flow(engine, piece, options):
            row = pair._asdict()
            for prefix, found in (("", pair.flow), ("reverse_", pair.flow.reverse)):
                if found is not None:
                    row[f"{prefix}flow"] = np.asarray(found)
                    row[f"{prefix}confidence"] = found.confidence
                    row[f"{prefix}occlusion"] = found.occlusion
            yield row

    return _tables(piece.path, rows(), {**_PAIR_COLUMNS, "reference": pa.int64()}, empty)


def _tables(
    path: str, rows: Iterator[dict[str, Any]], columns: Mapping[str, Any], empty: Mapping[str, Any]
) -> Iterator[Any]:
    """`columns` has the types of plain values, and `empty` what arrays hold beside an error."""

    def table() -> Any:
        plain = {name: pa.array([row.get(name) for row in held], columns[name]) for name in columns}
        arrays = {
            name: ArrowVariableShapedTensorArray.from_numpy([row[name] for row in held])
            for name in empty
        }
        errors = _texts(row.get("error") for row in held)
        return pa.table({"path": _texts([path] * len(held)), **plain, **arrays, "error": errors})

    held: list[dict[str, Any]] = []
    size = 0
    while (row := _next_row(rows, empty)) is not None:
        held.append(row)
        size += _ROW_BYTES + sum(row[name].nbytes for name in empty)
        if size >= _TABLE_BYTES:
            yield table()
            held, size = [], 0
    if held:
        yield table()


def _next_row(rows: Iterator[dict[str, Any]], empty: Mapping[str, Any]) -> dict[str, Any] | None:
    try:
        return next(rows, None)
    except _FAULTS as error:
        if isinstance(error, RuntimeError):
            raise
        return {**empty, "error": error}


def _picture_tables(engine: Engine, paths: list[str], options: Any) -> Iterator[Any]:
    # Strictness makes damage a row's error here, and must not end the batch.
    batch = engine.decode_batch(paths, **{**options, "strict": False})
    errors: dict[int, object] = dict(batch.errors)
    for index in batch.damaged if options.get("strict") else ():
        errors[index], batch.images[index] = f"{paths[index]}: it is damaged", 0
    indices = range(len(paths))
    yield pa.table(
        {
            "path": _texts(paths),
            "image": ArrowTensorArray.from_numpy(batch.images),
            "damaged": pa.array(np.isin(indices, batch.damaged)),
            "error": _texts(map(errors.get, indices)),
        }
    )


def _texts(values: Iterable[object]) -> Any:
    """A column of strings. A file's name need not be Unicode, and Arrow's strings must."""
    texts = (value and str(value).encode(errors="backslashreplace") for value in values)
    return pa.array(texts, pa.string())
