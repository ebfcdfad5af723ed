"""The plain results of calls. All of them pickle."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ._camera import CameraMotion
from ._field import MotionField
from ._flow import Flow
from ._picture import Picture

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Batch(NamedTuple):
    """Pictures as one array, and what became of each."""

    images: NDArray[Any]
    """[pictures, height, width, channels], or with the channels first."""
    errors: dict[int, Exception]
    """Why a picture could not be read, by its index. Its values are 0."""
    damaged: list[int]
    """The indices of the pictures in which some pixels are guesses."""


class Component(NamedTuple):
    """One component of a JPEG picture, as `idct` takes it."""

    coefficients: NDArray[np.int16]
    """[rows, columns, 8, 8], in natural order."""
    quantiser: NDArray[np.uint16]


class PairAnalysis(NamedTuple):
    """What happened between a frame and the one before it."""

    frame: int
    """The number of the later frame, from 0."""
    time: float
    """Its time, in seconds from the first frame."""
    damaged: bool
    """Whether it is damaged. It is then passed over, and the next follows the last good one."""
    cut: bool
    """Whether it starts a new shot. There is then no camera motion and no activity."""
    camera: CameraMotion
    moving: float
    """The share of the picture that moves by itself."""
    boxes: list[tuple[int, int, int, int]]
    """(x, y, width, height) around each thing that moves, the largest first."""
    field: MotionField | None
    """The later frame's blocks, matched in the earlier. A frame that is passed over has none."""
    flow: Flow | None
    """With `flow=True`: from the earlier frame to the later."""


class PairMotion(NamedTuple):
    """The block motion of two neighbouring frames."""

    frame: int
    """The frame that has the vectors, from 0."""
    reference: int
    """The frame that they point into."""
    time: float
    """That of `frame`, in seconds from the first."""
    damaged: bool
    """Whether either frame is damaged."""
    field: MotionField


class PairFlow(NamedTuple):
    """The dense flow of two neighbouring frames. The first four are as in `PairMotion`."""

    frame: int
    reference: int
    time: float
    damaged: bool
    flow: Flow


class Shot(NamedTuple):
    """The frames between two boundaries."""

    first: int
    last: int
    """The number of its last frame, which belongs to it."""
    start: float
    """In seconds, to the microsecond."""
    end: float
    """The time at which its last frame ends."""
    transition: Literal["none", "cut", "fade", "dissolve", "wipe"]
    """How it begins."""


class Heatmap(NamedTuple):
    """Where things moved by themselves."""

    shares: NDArray[np.float32]
    """[height, width]: the share of the frames in which each pixel moved."""
    picture: Picture

    def _repr_png_(self) -> bytes:
        return self.picture.png()


@dataclass(frozen=True)
class Damage:
    """What was lost of a video. It is false if nothing was."""

    lost: int = 0
    """Frames that gave no picture."""
    damaged: int = 0
    """Frames in which some samples are guesses."""
    is_incomplete: bool = False
    """Whether something was lost that cannot be counted, as from a file that is cut short."""
    description: str = "no damage"

    def __bool__(self) -> bool:
        return bool(self.lost or self.damaged or self.is_incomplete)

    def __str__(self) -> str:
        return self.description
