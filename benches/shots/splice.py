"""Splices clips into videos whose transitions are known. The same seed gives the same video."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 320, 180
# Sources are larger than the result, which leaves room to crop and to pan.
SOURCE_WIDTH, SOURCE_HEIGHT = 480, 270
BLACK, WHITE = (16, 128, 128), (235, 128, 128)
KINDS = ["cut"] * 9 + ["fade", "dissolve", "wipe"] * 3

# Y, Cb and Cr of each pixel.
Frame = NDArray[np.uint8]
Random = np.random.Generator


@dataclass
class Transition:
    """`first` is the first frame that is not purely the old shot; `last` is the first purely new one."""

    kind: str
    first: int
    last: int


@dataclass
class Video:
    frames: list[Frame]
    transitions: list[Transition]


def load(clip: Path, cache: Path) -> NDArray[np.uint8]:
    """The frames of a clip, which is decoded only once."""
    raw = cache / f"{clip.stem}.yuv"
    if not raw.exists():
        scale = f"scale={SOURCE_WIDTH}:{SOURCE_HEIGHT}:flags=area,format=yuv444p"
        command = [
            "ffmpeg",
            "-v",
            "error",
            "-i",
            str(clip),
            "-fps_mode",
            "passthrough",
            "-vf",
            scale,
            "-f",
            "rawvideo",
            "-",
        ]
        raw.write_bytes(subprocess.check_output(command))
    return np.memmap(raw, np.uint8, "r").reshape(-1, 3, SOURCE_HEIGHT, SOURCE_WIDTH)


def shot(
    source: NDArray[np.uint8], count: int, random: Random, moving: bool
) -> list[Frame]:
    """A part of a clip, cropped and perhaps mirrored. `moving` adds a pan, a zoom and shake."""
    start, mirror = random.integers(len(source) - count + 1), random.choice([-1, 1])
    ends = []
    for _ in range(2):
        share = random.uniform(0.45, 0.7) if moving else random.uniform(0.7, 1.0)
        ends.append([share, *random.uniform(-0.5, 0.5, 2) * (1 - share)])
    frames = []
    for time, planes in enumerate(source[start : start + count]):
        along = time / count if moving else 0
        share, x, y = (1 - along) * np.array(ends[0]) + along * np.array(ends[1])
        shake = random.normal(0, 1.0 if moving else 0, 2)
        step = share * SOURCE_WIDTH / WIDTH
        left = (0.5 + x) * SOURCE_WIDTH - mirror * step * WIDTH / 2 + shake[0]
        top = (0.5 + y) * SOURCE_HEIGHT - step * HEIGHT / 2 + shake[1]
        matrix = np.array([[mirror * step, 0, left], [0, step, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.merge(list(planes))
        frames.append(
            cv2.warpAffine(
                picture, matrix, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REFLECT
            )
        )
    return frames


def blend(old: Frame, new: Frame, share: float) -> Frame:
    return np.asarray(cv2.addWeighted(old, 1 - share, new, share, 0))


def wipe_order(random: Random) -> NDArray[np.float32]:
    """When the edge of a wipe passes each pixel, from 0 to 1."""
    x, y = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(-1, 1, HEIGHT))
    shapes = [
        x,
        x,
        x,
        y,
        y,
        x + y,
        x - y,
        abs(x),
        np.hypot(x * WIDTH / HEIGHT, y),
        np.arctan2(x, y),
    ]
    order = shapes[random.integers(len(shapes))] * random.choice([-1, 1])
    return np.asarray((order - order.min()) / np.ptp(order), np.float32)


def join(kind: str, old: list[Frame], new: list[Frame], random: Random) -> list[Frame]:
    """The frames of a gradual transition."""
    shares = np.arange(1, len(old) + 1) / (len(old) + 1)
    if random.random() < 0.25:
        shares = shares * shares * (3 - 2 * shares)
    steps = list(zip(old, new, shares, strict=True))
    if kind == "dissolve":
        return [blend(*step) for step in steps]
    if kind == "fade":
        blank = np.full_like(old[0], BLACK if random.random() < 0.6 else WHITE)
        middle, hold = random.uniform(0.3, 0.7), random.uniform(1, 1.3)
        weights = np.minimum(hold * np.interp(shares, [0, middle, 1], [0, 1, 0]), 1)
        return [
            blend(a if at < middle else b, blank, w)
            for (a, b, at), w in zip(steps, weights, strict=True)
        ]
    order, softness = wipe_order(random), random.choice([0.001, 0.001, 0.1])
    masks = (
        np.clip((at * (1 + softness) - order) / softness, 0, 1).astype(np.float32)
        for at in shares
    )
    return [
        cv2.blendLinear(a, b, 1 - mask, mask)
        for (a, b, _), mask in zip(steps, masks, strict=True)
    ]


def splice(
    sources: list[NDArray[np.uint8]], random: Random, moving: bool, pace: int
) -> Video:
    """Shots from different clips, joined by `KINDS` in a random order. `pace` multiplies all lengths."""
    kinds = [str(kind) for kind in random.permutation(KINDS)]
    lengths = [
        0,
        *(0 if kind == "cut" else int(random.integers(8, 41)) * pace for kind in kinds),
        0,
    ]
    video, source = Video([], []), 0
    tail: list[Frame] = []
    for number in range(len(kinds) + 1):
        head, alone = lengths[number], int(random.integers(18, 32)) * pace
        count = head + alone + lengths[number + 1]
        source = random.choice(
            [n for n, clip in enumerate(sources) if n != source and len(clip) >= count]
        )
        frames = shot(sources[source], count, random, moving)
        if number > 0:
            video.transitions.append(
                Transition(
                    kinds[number - 1], len(video.frames), len(video.frames) + head
                )
            )
        if head > 0:
            video.frames += join(kinds[number - 1], tail, frames[:head], random)
        video.frames += frames[head : head + alone]
        tail = frames[head + alone :]
    return video
