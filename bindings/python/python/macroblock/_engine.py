"""The engine, whose methods are all the calls."""

from __future__ import annotations

import atexit
import os
import sys
import weakref
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._arrays import AnyArray, Path, as_array, as_vectors, is_path
from ._camera import CameraMotion
from ._devices import DeviceInfo, Devices, list_devices
from ._field import MotionField, Partitions, native_field
from ._flow import Flow, flow_of
from ._jpeg import File, as_file, transform
from ._progress import Progress, counter, tell_total
from ._results import Batch, Damage, PairAnalysis, PairFlow, PairMotion, Shot
from ._stream import Source, Stream, Video, open_streams, write

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from . import _options as keywords

_engines: weakref.WeakSet[Engine] = weakref.WeakSet()


def _probe_command() -> list[str]:
    # The executable of a frozen or an embedding program would start that program again.
    name = os.path.basename(sys.executable or "").lower()
    if getattr(sys, "frozen", False) or "python" not in name:
        return []
    return [sys.executable, "-S", os.path.join(os.path.dirname(__file__), "_probe.py")]


class Engine:
    """Runs work on a backend, and holds its threads, devices and working memory.

    With `backend="auto"`, work begins on the host, moves to a GPU where that pays, and falls back
    if a device fails. Another backend, or a `device` by its index or part of its name, is used
    alone, or raises `UnavailableError`. `threads` is the size of the pool; 0 is one for each core.

    An engine may be used from any thread and after `fork`, and it pickles as its settings.

    Images are uint8 or uint16 arrays [height, width] or [height, width, 1, 3 or 4], with any
    strides. Calls on them take `color="bgr"` for OpenCV's order, and `bit_depth` if uint16 has
    fewer than 16 bits.

    A `source` is a path, a URL, a folder or a list of pictures, and then takes `start` and `end` in
    seconds, `frames`, `orientation` and `strict`. Or it is an iterable of images, and takes
    `frame_rate` (25) and `delay`, which is 0 to get each result at once. `progress` is a tqdm bar,
    or is called with the number of frames since the last call.
    """

    def __init__(
        self,
        backend: Literal["auto", "scalar", "cpu", "opencl", "wgpu"] = "auto",
        *,
        device: int | str | None = None,
        threads: int = 0,
    ) -> None:
        self._describe({"backend": backend, "device": device, "threads": threads})
        self._native.open()

    def _describe(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._native = _native.Engine(settings, _probe_command())
        _engines.add(self)

    def __reduce__(self) -> Any:
        return _shared, tuple(self._settings.values())

    def __repr__(self) -> str:
        return "Engine({backend!r}, device={device!r}, threads={threads})".format(**self._settings)

    @property
    def device(self) -> DeviceInfo:
        """The device that does the largest jobs. Asking starts a GPU, if there is one."""
        return DeviceInfo(*self._native.device())

    @property
    def last_device(self) -> DeviceInfo | None:
        """The device that finished the latest call on arrays, or opened the latest stream."""
        info = self._native.last_device()
        return None if info is None else DeviceInfo(*info)

    def devices(self) -> Devices:
        """Opens and tests every device, and says which is chosen and why the others are not."""
        return list_devices(self._native)

    def motion(
        self,
        current: AnyArray,
        reference: AnyArray,
        *,
        predictors: AnyArray | None = None,
        **options: Unpack[keywords.MotionOptions],
    ) -> MotionField:
        """Finds where each block of `current` lies in `reference`, on their luma.

        block: 4, 8, 16 (the default), 32 or 64, or (width, height).
        search: "pyramid" for the real motion, "exhaustive" for the cheapest match, or "hardware".
        preset: "fast", "balanced" or "accurate", for the pyramid.
        range: the longest motion in pixels. subpel: 1, 2 or 4 steps in a pixel.
        metric: "sad" or "satd". lambda_: the weight of smoothness.
        region: only the blocks that touch (x, y, width, height).
        consistency: also search the other way, which finds occlusions.
        predictors: [rows, columns, 2] pixels to start from.
        """
        start = None if predictors is None else as_vectors(predictors, "predictors")
        return MotionField(_native.motion(self._native, current, reference, start, options))

    def partitions(
        self,
        current: AnyArray,
        reference: AnyArray,
        *,
        predictors: AnyArray | None = None,
        **options: Unpack[keywords.MotionOptions],
    ) -> Partitions:
        """As `motion`, exhaustively for every 16x16, 16x8, 8x16 and 8x8 partition at once."""
        start = None if predictors is None else as_vectors(predictors, "predictors")
        fields = _native.partitions(self._native, current, reference, start, options)
        return Partitions(*map(MotionField, fields))

    def predict(self, reference: AnyArray, field: MotionField) -> NDArray[Any]:
        """Predicts the current frame by moving each block of `reference`, in every channel."""
        return _native.compensate(self._native, native_field(field), reference, None)

    def residual(self, current: AnyArray, reference: AnyArray, field: MotionField) -> NDArray[Any]:
        """`current` less what `predict` gives: int16 for uint8, and int32 for uint16."""
        current = as_array(current, "current")
        return _native.compensate(self._native, native_field(field), reference, current)

    def flow(
        self, first: AnyArray, second: AnyArray, **options: Unpack[keywords.FlowOptions]
    ) -> Flow:
        """Finds where each pixel of `first` lies in `second`: float32 [height, width, 2].

        preset: "fast", "balanced" or "accurate".
        both_directions: also find the result's `reverse`, and the `occlusion` of both.
        """
        return flow_of(_native.flow(self._native, first, second, options))

    def warp(
        self,
        image: AnyArray,
        by: AnyArray,
        *,
        size: Sequence[int] | None = None,
        bit_depth: int | None = None,
    ) -> NDArray[Any]:
        """Takes each pixel from another place of `image`, bicubically. The edges repeat.

        `by` is flow, so that `warp(second, flow(first, second))` looks like `first`. Or it is a
        2x3 matrix from the result's pixels to the image's, and the result may have another `size`.
        """
        array, options = as_array(by, "by"), {"bit_depth": bit_depth}
        if array.shape == (2, 3) and array.dtype.kind in "fiu":
            return _native.warp(self._native, image, array.tolist(), {**options, "size": size})
        if array.ndim != 3:
            raise ValueError(
                f"by has shape {array.shape}, but must be (height, width, 2) or (2, 3)"
            )
        if size is not None:
            raise ValueError("size is for a matrix: flow has its own")
        return _native.warp(self._native, image, as_vectors(array, "the flow"), options)

    def idct(
        self,
        coefficients: AnyArray,
        quantiser: AnyArray,
        *,
        scale: float | str | None = None,
        residuals: bool = False,
    ) -> NDArray[Any]:
        """Dequantises and transforms 8x8 blocks to uint8, as libjpeg-turbo does.

        Integers [rows, columns, 8, 8] in natural order give a picture, and [blocks, 8, 8] or
        [8, 8] give the same shape. `scale` is 1/2, 1/4 or 1/8. With `residuals`, the result is
        int16, with no 128 added and nothing clamped.
        """
        options = {"scale": scale, "residuals": residuals}
        return transform(self._native, coefficients, quantiser, options)

    def decode(self, file: File, **options: Unpack[keywords.DecodeOptions]) -> NDArray[Any]:
        """Decodes a JPEG, PNG, PGM or PPM file, or its bytes: upright uint8 [height, width, 3].

        color: "rgb", "bgr", "rgba", or "gray" for [height, width].
        scale: 1/2, 1/4 or 1/8. crop: (x, y, width, height). size: (width, height), antialiased.
        fit: "stretch", "crop" or "pad", for a picture of another shape than `size`.
        dtype: uint16 keeps all of a deeper picture, scaled to 16 bits.
        orientation: "stored" ignores Exif. strict: damage is an error, and not a warning.
        entropy: "auto", "host" or "device", for where Huffman codes are decoded.
        max_pixels, max_scans, max_frame_bytes: refuse a picture past these.
        """
        return _native.decode(self._native, as_file(file), options)

    def decode_batch(
        self,
        files: Iterable[File],
        *,
        progress: Progress = None,
        **options: Unpack[keywords.BatchOptions],
    ) -> Batch:
        """Decodes many pictures into one array, on all threads or on a GPU.

        One that cannot be read is left black, with a warning, and is among the result's `errors`.
        It takes the keywords of `decode`, and these:

        dtype: float32 gives (level / 255 - mean) / std, and is implied by either of them.
        mean, std: a number, or one for each channel.
        channels_first: [pictures, channels, height, width].
        crops, flips: a rectangle, and whether left and right change places, for each picture.
        """
        if is_path(files) or isinstance(files, (bytes, bytearray)):
            raise TypeError(f"files is one {type(files).__name__}, but must be a list of pictures")
        pictures = [as_file(file) for file in files]
        tell_total(progress, len(pictures))
        images, errors, damaged = _native.decode_batch(
            self._native, pictures, counter(progress), options
        )
        return Batch(images, dict(errors), damaged)

    def read_video(
        self,
        source: Path | Sequence[Path],
        *,
        progress: Progress = None,
        **options: Unpack[keywords.ReadOptions],
    ) -> Video:
        """The upright frames of a video, as uint8 [height, width, 3].

        It takes `color`, `dtype`, `scale`, `crop`, `size` and `fit` as `decode` does.
        `color="luma"` is the fastest: what a search sees, at the video's own range and depth.
        """
        return Video(self._native, "read_video", source, progress, options)

    def write_video(
        self,
        images: Iterable[AnyArray],
        output: Path,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.WriteOptions],
    ) -> None:
        """Writes images as .y4m, as numbered pictures such as %04d.png, or through ffmpeg.

        frame_rate: frames a second, 25 by default.
        codec: one of ffmpeg's encoders, such as "libx265" or "ffv1".
        quality: its constant rate factor. Less is better, and the default is visually lossless.
        """
        if is_path(images) or (isinstance(images, (list, tuple)) and any(map(is_path, images))):
            raise TypeError("images must be arrays, and not paths: the output comes second")
        write(self._native, "write_video", images, output, progress, options)

    def motion_stream(
        self,
        source: Source,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.MotionStreamOptions],
    ) -> Stream[PairMotion]:
        """The `motion` of each frame against the one before, or with `direction="forward"` after.

        It takes the keywords of `motion` but `predictors`, and those of a source: see `Engine`.
        """

        def wrap(item: Any) -> PairMotion:
            (frame, reference, time, damaged), field = item
            return PairMotion(
                frame, reference, time, damaged, MotionField(field, reference > frame)
            )

        return Stream(self._native, "motion_stream", source, wrap, progress, options)

    def flow_stream(
        self,
        source: Source,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.FlowStreamOptions],
    ) -> Stream[PairFlow]:
        """The `flow` from each frame to the next, or with `direction="backward"` to the last.

        It takes the keywords of `flow`, and those of a source: see `Engine`.
        """

        def wrap(item: Any) -> PairFlow:
            (frame, reference, time, damaged), flow = item
            return PairFlow(frame, reference, time, damaged, flow_of(flow, reference < frame))

        return Stream(self._native, "flow_stream", source, wrap, progress, options)

    def analyze(
        self,
        source: Source,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.AnalysisOptions],
    ) -> Stream[PairAnalysis]:
        """The cut, camera motion, activity and block motion of every frame but the first.

        It takes the keywords of `motion`, and these:

        flow: True, or the name of a preset, adds dense flow.
        heatmap: gives the stream a `heatmap` at its end.
        """

        def wrap(item: Any) -> PairAnalysis:
            frame, time, damaged, cut, camera, moving, boxes, field, flow = item
            field, flow = field and MotionField(field), flow and flow_of(flow)
            return PairAnalysis(
                frame, time, damaged, cut, CameraMotion(*camera), moving, boxes, field, flow
            )

        return Stream(self._native, "analyze", source, wrap, progress, options)

    def shots(
        self, source: Source, *, progress: Progress = None, **options: Unpack[keywords.ShotOptions]
    ) -> list[Shot]:
        """Splits a video at its cuts, fades, dissolves and wipes.

        min_length: a shot of fewer seconds is joined to the next.
        region: look only at (x, y, width, height).
        """

        def wrap(item: Any) -> Shot:
            first, last, start, end, transition = item
            return Shot(first, last, round(start, 6), round(end, 6), transition)

        return list(Stream(self._native, "shots", source, wrap, progress, options))

    @overload
    def denoise(
        self,
        source: Source,
        output: None = None,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.DenoiseOptions],
    ) -> Video: ...
    @overload
    def denoise(
        self,
        source: Source,
        output: Path,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.DenoiseOptions],
    ) -> Damage: ...
    def denoise(
        self,
        source: Source,
        output: Path | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.DenoiseOptions],
    ) -> Video | Damage:
        """Removes noise along the motion.

        With an `output`, it writes that file with the input's soundtrack, takes `codec` and
        `quality`, and returns what was lost of the input. With none, it returns the frames.

        strength: treat the noise as this many percent of what it is.
        sigma: the noise in 8-bit levels, in the place of measuring it.
        radius: frames on each side, 3 by default. preset: "fast", "balanced" or "accurate".
        """
        return self._filter("denoise", source, output, progress, options)

    @overload
    def interpolate(
        self,
        source: Source,
        output: None = None,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.InterpolateOptions],
    ) -> Video: ...
    @overload
    def interpolate(
        self,
        source: Source,
        output: Path,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.InterpolateOptions],
    ) -> Damage: ...
    def interpolate(
        self,
        source: Source,
        output: Path | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.InterpolateOptions],
    ) -> Video | Damage:
        """Makes frames between the frames. `output` is as for `denoise`.

        Give one of the first three.

        factor: multiply the frame rate by this, 2 by default.
        fps: make exactly so many frames a second, such as 60 or 59.94.
        slow: make the clip last so many times as long, at its own rate.
        preset: "fast", "balanced" or "accurate".
        """
        return self._filter("interpolate", source, output, progress, options)

    @overload
    def stabilize(
        self,
        source: Source,
        output: None = None,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.StabilizeOptions],
    ) -> Video: ...
    @overload
    def stabilize(
        self,
        source: Source,
        output: Path,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.StabilizeOptions],
    ) -> Damage: ...
    def stabilize(
        self,
        source: Source,
        output: Path | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[keywords.StabilizeOptions],
    ) -> Video | Damage:
        """Steadies shaky video. `output` is as for `denoise`.

        smooth: remove motion that turns back within so many seconds, 1 by default.
        max_zoom: enlarge by at most this, 1.25 by default. tripod: remove pans too.
        """
        return self._filter("stabilize", source, output, progress, options)

    def _filter(
        self,
        job: str,
        source: Source,
        output: Path | None,
        progress: Progress,
        options: Mapping[str, Any],
    ) -> Video | Damage:
        if output is None:
            return Video(self._native, job, source, progress, options)
        return write(self._native, job, source, output, progress, options)


@lru_cache
def _shared(backend: str, device: int | str | None, threads: int) -> Engine:
    """The engine that pickles with these settings become. It opens on its first use.

    A worker that is sent an engine with every task thus opens only one.
    """
    engine = Engine.__new__(Engine)
    engine._describe({"backend": backend, "device": device, "threads": threads})
    return engine


def _close_all(first_process: int) -> None:
    """Drivers take themselves apart at exit, and crash if a thread is still inside them."""
    for stream in list(open_streams):
        stream.close()
    for engine in list(_engines):
        engine._native.close()
    # A forked process would remove its parent's files.
    if os.getpid() == first_process:
        _native.discard_unfinished()


_native.collect_warnings()
atexit.register(_close_all, os.getpid())
default_engine = _shared("auto", None, 0)
