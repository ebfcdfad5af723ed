"""Dense flow."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import AnyArray, as_vectors
from ._picture import Picture, Shown, backdrop, painter

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from ._native import _FlowParts
    from ._options import Direction, PaintOptions


class Flow(Shown):
    """A float32 array [height, width, 2]: the pixel at (x, y) is found at (x + u, y + v).

    The order and the signs are OpenCV's. A notebook shows it as a picture, and any other flow
    too after `array.view(Flow)`. Slices and sums are plain arrays.
    """

    occlusion: NDArray[np.bool_] | None = None
    """With `both_directions=True`: the pixels that the other frame does not show."""
    reverse: Flow | None = None
    """With `both_directions=True`: the flow from the other frame to this one."""
    _levels: NDArray[np.uint8] | None = None
    _confidence: NDArray[np.float32] | None = None
    _direction: Direction = "forward"

    @property
    def confidence(self) -> NDArray[np.float32] | None:
        """How well the frames support each vector, from 0 to 1. A copy of the array has none."""
        if self._confidence is None and self._levels is not None:
            self._confidence = np.divide(self._levels, 255, dtype=np.float32)
        return self._confidence

    def picture(self, image: AnyArray | None = None, **options: Unpack[PaintOptions]) -> Picture:
        """Paints it in the colours of the wheel, over `image`, its first frame.

        `scale` fixes the pixels at the wheel's rim.
        """
        vectors = as_vectors(self, "the flow")
        height, width, _ = vectors.shape
        levels = np.full((height, width), 255, np.uint8) if self._levels is None else self._levels
        frame = backdrop((width, height)) if image is None else image
        painting = {"direction": self._direction, **options}
        return _native.paint_flow(painter, vectors, levels, frame, painting).view(Picture)

    def _repr_png_(self) -> bytes | None:
        return self.picture().png() if self.ndim == 3 and self.shape[2] == 2 else None

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        return _restore, (np.asarray(self), {**self.__dict__, "_confidence": None})


def _restore(array: NDArray[np.float32], attributes: dict[str, Any]) -> Flow:
    flow = array.view(Flow)
    flow.__dict__.update(attributes)
    return flow


def flow_of(parts: _FlowParts, is_backward: bool = False) -> Flow:
    """Wraps what the native module gives."""
    vectors, levels, occlusion, reverse = parts
    flow = vectors.view(Flow)
    flow._levels, flow.occlusion = levels, occlusion
    if is_backward:
        flow._direction = "backward"
    if reverse is not None:
        flow.reverse = flow_of(reverse, not is_backward)
    return flow
