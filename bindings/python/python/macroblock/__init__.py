"""Optical flow, block motion, shots, video filters and JPEG decoding, on NumPy arrays.

    import macroblock as mb

    flow = mb.flow(first, second)      # float32 [height, width, 2]
    image = mb.decode("photo.jpg")     # uint8 [height, width, 3]
    shots = mb.shots("film.mp4")

Every backend gives the same bytes. The functions here are the methods of one `Engine`, which
chooses its devices by itself. `macroblock.ray` spreads the work over many machines.
"""

from ._camera import CameraMotion, CameraPath, camera_path
from ._devices import Device, DeviceInfo, Devices, MissedDriver
from ._engine import Engine, default_engine
from ._errors import (
    DamageWarning,
    DeviceError,
    Error,
    FallbackWarning,
    InvalidDataError,
    LimitError,
    MacroblockWarning,
    UnavailableError,
    UnsupportedError,
)
from ._field import MotionField, Partitions
from ._flow import Flow
from ._jpeg import read_coefficients
from ._native import VERSION
from ._options import (
    AnalysisOptions,
    BatchOptions,
    DecodeOptions,
    DenoiseOptions,
    FlowOptions,
    InterpolateOptions,
    MotionOptions,
    ShotOptions,
    StabilizeOptions,
)
from ._picture import Picture
from ._results import Batch, Component, Damage, Heatmap, PairAnalysis, PairFlow, PairMotion, Shot
from ._stream import Stream, Video

__version__: str = VERSION

motion = default_engine.motion
partitions = default_engine.partitions
predict = default_engine.predict
residual = default_engine.residual
flow = default_engine.flow
warp = default_engine.warp
idct = default_engine.idct
decode = default_engine.decode
decode_batch = default_engine.decode_batch
read_video = default_engine.read_video
write_video = default_engine.write_video
motion_stream = default_engine.motion_stream
flow_stream = default_engine.flow_stream
analyze = default_engine.analyze
shots = default_engine.shots
denoise = default_engine.denoise
interpolate = default_engine.interpolate
stabilize = default_engine.stabilize
devices = default_engine.devices

__all__ = [
    "AnalysisOptions",
    "Batch",
    "BatchOptions",
    "CameraMotion",
    "CameraPath",
    "Component",
    "Damage",
    "DamageWarning",
    "DecodeOptions",
    "DenoiseOptions",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Devices",
    "Engine",
    "Error",
    "FallbackWarning",
    "Flow",
    "FlowOptions",
    "Heatmap",
    "InterpolateOptions",
    "InvalidDataError",
    "LimitError",
    "MacroblockWarning",
    "MissedDriver",
    "MotionField",
    "MotionOptions",
    "PairAnalysis",
    "PairFlow",
    "PairMotion",
    "Partitions",
    "Picture",
    "Shot",
    "ShotOptions",
    "StabilizeOptions",
    "Stream",
    "UnavailableError",
    "UnsupportedError",
    "Video",
    "analyze",
    "camera_path",
    "decode",
    "decode_batch",
    "default_engine",
    "denoise",
    "devices",
    "flow",
    "flow_stream",
    "idct",
    "interpolate",
    "motion",
    "motion_stream",
    "partitions",
    "predict",
    "read_coefficients",
    "read_video",
    "residual",
    "shots",
    "stabilize",
    "warp",
    "write_video",
]
