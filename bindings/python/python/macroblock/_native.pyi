from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Engine",
    "Feed",
    "Field",
    "Pusher",
    "Unfinished",
    "answer_probe",
    "camera",
    "camera_matrix",
    "camera_path",
    "collect_warnings",
    "compensate",
    "decode",
    "decode_batch",
    "devices",
    "discard_unfinished",
    "encode_png",
    "flow",
    "idct",
    "motion",
    "paint_field",
    "paint_flow",
    "partitions",
    "read_coefficients",
    "run_command",
    "warp",
]

_Options: TypeAlias = Mapping[str, Any]
_Camera: TypeAlias = tuple[float, float, float, float, float, float]
_Device: TypeAlias = tuple[str, str, str, str]
_Geometry: TypeAlias = tuple[tuple[int, int, int], tuple[int, int], tuple[int, int], bool]
_FlowParts: TypeAlias = tuple[
    NDArray[np.float32], NDArray[np.uint8], NDArray[np.bool_] | None, _FlowParts | None
]

VERSION: Final[str]

@final
class Engine:
    def __new__(cls, options: _Options, probe: Sequence[str]) -> Engine: ...
    def open(self) -> None: ...
    def close(self) -> None: ...
    def device(self) -> _Device: ...
    def last_device(self) -> _Device | None: ...

@final
class Field:
    def __new__(
        cls,
        geometry: tuple[tuple[int, int, int], int | Sequence[int], tuple[int, int], bool],
        vectors: NDArray[np.float32],
        measures: Sequence[NDArray[np.uint32]],
    ) -> Field: ...
    def geometry(self) -> _Geometry: ...
    def vectors(self) -> NDArray[np.float32]: ...
    def measure(self, index: int) -> NDArray[np.uint32] | None: ...
    def confidence(self) -> NDArray[np.float32]: ...
    def noise(self) -> float: ...

@final
class Feed:
    def __new__(
        cls, engine: Engine, job: str, paths: Sequence[str], counts_frames: bool, options: _Options
    ) -> Feed: ...
    def pull(self) -> Any: ...
    def close(self) -> None: ...

@final
class Pusher:
    def __new__(
        cls, engine: Engine, job: str, expected_frames: int | None, options: _Options
    ) -> Pusher: ...
    def push(self, frame: object) -> tuple[list[Any], bool]: ...
    def pull(self, has_ended: bool) -> tuple[list[Any], bool]: ...
    def close(self) -> None: ...

@final
class Unfinished:
    def finish(self) -> None: ...
    def discard(self) -> None: ...

def answer_probe() -> None: ...
def run_command(arguments: Sequence[str], program: str, probe_arguments: Sequence[str]) -> int: ...
def collect_warnings() -> None: ...
def discard_unfinished() -> None: ...
def devices(engine: Engine) -> tuple[list[dict[str, Any]], list[tuple[str, str, str, str]]]: ...
def motion(
    engine: Engine,
    current: object,
    reference: object,
    predictors: NDArray[np.float32] | None,
    options: _Options,
) -> Field: ...
def partitions(
    engine: Engine,
    current: object,
    reference: object,
    predictors: NDArray[np.float32] | None,
    options: _Options,
) -> list[Field]: ...
def compensate(
    engine: Engine, field: Field, reference: object, current: object
) -> NDArray[Any]: ...
def camera(field: Field, images: tuple[object, object] | None, is_bgr: bool) -> _Camera: ...
def camera_matrix(camera: _Camera, width: int, height: int) -> list[list[float]]: ...
def camera_path(cameras: Sequence[_Camera]) -> tuple[_Camera, float]: ...
def flow(engine: Engine, first: object, second: object, options: _Options) -> _FlowParts: ...
def warp(
    engine: Engine,
    image: object,
    mapping: NDArray[np.float32] | list[list[float]],
    options: _Options,
) -> NDArray[Any]: ...
def idct(
    engine: Engine, blocks: NDArray[np.int16], quantiser: NDArray[np.uint16], options: _Options
) -> NDArray[Any]: ...
def read_coefficients(
    file: str | bytes, options: _Options
) -> list[tuple[NDArray[np.int16], NDArray[np.uint16]]]: ...
def decode(engine: Engine, file: str | bytes, options: _Options) -> NDArray[Any]: ...
def decode_batch(
    engine: Engine,
    files: Sequence[str | bytes],
    progress: Callable[[int], object] | None,
    options: _Options,
) -> tuple[NDArray[Any], list[tuple[int, Exception]], list[int]]: ...
def paint_field(
    engine: Engine, field: Field, current: object, reference: object, options: _Options
) -> NDArray[np.uint8]: ...
def paint_flow(
    engine: Engine,
    flow: NDArray[np.float32],
    confidence: NDArray[np.uint8],
    image: object,
    options: _Options,
) -> NDArray[np.uint8]: ...
def encode_png(image: object) -> bytes: ...
