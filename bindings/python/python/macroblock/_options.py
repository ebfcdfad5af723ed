"""The keywords of the calls, which have the names of the command line's flags.

Each class makes a plain dictionary, so options pickle, and are passed as `**options`. `None`
stands for the default. A size is (width, height), and a rectangle (x, y, width, height).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Rational
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Preset: TypeAlias = Literal["fast", "balanced", "accurate"]
Direction: TypeAlias = Literal["backward", "forward"]
Orientation: TypeAlias = Literal["upright", "stored"]
Rectangle: TypeAlias = Sequence[int]
Rate: TypeAlias = "float | Rational | str"


class ImageOptions(TypedDict, total=False):
    """What an array does not say: the order of its channels, and the bits of uint16 in use."""

    color: Literal["rgb", "bgr", "rgba", "gray", "luma"] | None
    bit_depth: int | None


class ClipOptions(ImageOptions, total=False):
    """How a clip is read. The first five are for a file, and the last two for arrays."""

    start: float | None
    end: float | None
    frames: int | None
    orientation: Orientation | None
    strict: bool
    frame_rate: Rate | None
    delay: int | None


class MotionOptions(ImageOptions, total=False):
    """The keywords of a block search. See `Engine.motion`."""

    search: Literal["pyramid", "exhaustive", "hardware"] | None
    preset: Preset | None
    block: int | Sequence[int] | None
    range: int | None
    subpel: Literal[1, 2, 4] | None
    metric: Literal["sad", "satd"] | None
    lambda_: int | None
    region: Rectangle | None
    consistency: bool


class FlowOptions(ImageOptions, total=False):
    """The keywords of dense flow. See `Engine.flow`."""

    preset: Preset | None
    both_directions: bool


class MotionStreamOptions(MotionOptions, ClipOptions, total=False):
    """The keywords of `Engine.motion_stream`."""

    direction: Direction | None


class FlowStreamOptions(FlowOptions, ClipOptions, total=False):
    """The keywords of `Engine.flow_stream`."""

    direction: Direction | None


class AnalysisOptions(MotionOptions, ClipOptions, total=False):
    """The keywords of `Engine.analyze`."""

    flow: bool | Preset
    heatmap: bool


class ShotOptions(ClipOptions, total=False):
    """The keywords of `Engine.shots`."""

    min_length: float | None
    region: Rectangle | None


class JpegLimits(TypedDict, total=False):
    """What is refused in a JPEG file."""

    strict: bool
    max_pixels: int | None
    max_scans: int | None
    max_frame_bytes: int | None


class Framing(TypedDict, total=False):
    """What is made of a picture, in this order."""

    scale: float | str | None
    crop: Rectangle | None
    size: Sequence[int] | None
    fit: Literal["stretch", "crop", "pad"] | None
    dtype: DTypeLike | None


class DecodeOptions(JpegLimits, Framing, total=False):
    """The keywords of `Engine.decode`."""

    color: Literal["rgb", "bgr", "rgba", "gray"] | None
    orientation: Orientation | None
    entropy: Literal["auto", "host", "device"] | None


class BatchOptions(DecodeOptions, total=False):
    """The keywords of `Engine.decode_batch`."""

    channels_first: bool
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    crops: Iterable[Rectangle] | None
    flips: Iterable[bool] | None


class ReadOptions(ClipOptions, Framing, total=False):
    """The keywords of `Engine.read_video`."""


class WriteOptions(ClipOptions, total=False):
    """The keywords of `Engine.write_video`."""

    codec: str | None
    quality: float | None


class FilterOptions(WriteOptions, total=False):
    """What every filter takes."""

    dtype: DTypeLike | None


class DenoiseOptions(FilterOptions, total=False):
    """The keywords of `Engine.denoise`."""

    strength: float | None
    sigma: float | None
    radius: int | None
    preset: Preset | None


class InterpolateOptions(FilterOptions, total=False):
    """The keywords of `Engine.interpolate`."""

    fps: Rate | None
    factor: float | None
    slow: float | None
    preset: Preset | None


class StabilizeOptions(FilterOptions, total=False):
    """The keywords of `Engine.stabilize`."""

    smooth: float | None
    max_zoom: float | None
    tripod: bool


class PaintOptions(ImageOptions, total=False):
    """The keywords of a picture."""

    scale: float | None
    direction: Direction | None
