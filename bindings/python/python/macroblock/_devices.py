"""What was found on this machine, and what was missed."""

from __future__ import annotations

from typing import Literal, NamedTuple

from . import _native


class DeviceInfo(NamedTuple):
    """Which device does some work."""

    backend: str
    name: str
    type: str
    driver: str


class Device(NamedTuple):
    """One device of `devices()`, as in `macroblock devices --json`."""

    index: int  # type: ignore[assignment]
    """What `Engine(device=...)` takes."""
    backend: str
    name: str
    type: str
    driver: str
    platform: str
    memory_bytes: int
    """It is 0 where that is not known."""
    vme: bool
    """Whether `search="hardware"` runs on its Intel VME."""
    status: Literal["chosen", "usable", "excluded", "failed"]
    problem: str | None
    """A fixed name for the reason why it failed."""
    reason: str
    """Why it has its status."""
    remedy: str
    """What would get it used."""


class MissedDriver(NamedTuple):
    """Why a backend may have fewer devices than the machine does."""

    backend: str
    problem: str
    reason: str
    remedy: str


class Devices(list[Device]):
    """The devices by their indices. It prints as an explanation."""

    problems: list[MissedDriver]

    @property
    def chosen(self) -> Device | None:
        """The device that does the largest jobs, if any can."""
        return next((device for device in self if device.status == "chosen"), None)

    def __repr__(self) -> str:
        lines = []
        for device in self:
            mark = "*" if device.status == "chosen" else " "
            lines.append(f"{mark}{device.index:2}  {device.backend}: {device.name}")
            lines += _rows({device.status: device.reason, "remedy": device.remedy})
        for missed in self.problems:
            lines.append(f"  -  {missed.backend}")
            lines += _rows({"missed": missed.reason, "remedy": missed.remedy})
        return "\n".join(lines)


def _rows(texts: dict[str, str]) -> list[str]:
    return [f"       {label + ':':11}{text}" for label, text in texts.items() if text]


def list_devices(engine: _native.Engine) -> Devices:
    """Opens and tests each device that the engine may use."""
    listed, missed = _native.devices(engine)
    devices = Devices(Device(**DeviceInfo(*each.pop("info"))._asdict(), **each) for each in listed)
    devices.problems = [MissedDriver(*each) for each in missed]
    return devices
