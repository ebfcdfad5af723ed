"""What happens to video between the edit and the analyst."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from splice import BLACK, HEIGHT, WHITE, WIDTH, Frame, Random, Transition, Video, blend


def each(video: Video, change: Callable[[Frame], Frame]) -> Video:
    return Video([change(frame) for frame in video.frames], video.transitions)


def retimed(
    video: Video, pairs: list[tuple[int, int]], merge: Callable[[Frame, Frame], Frame]
) -> Video:
    """Makes each frame from an earlier and a later one, and moves the transitions along."""
    earlier, later = np.array(pairs).T
    moved = [
        Transition(
            t.kind,
            int(np.searchsorted(later, t.first)),
            int(np.searchsorted(earlier, t.last)),
        )
        for t in video.transitions
    ]
    return Video([merge(video.frames[a], video.frames[b]) for a, b in pairs], moved)


def weave(top: Frame, bottom: Frame) -> Frame:
    frame = top.copy()
    frame[1::2] = bottom[1::2]
    return frame


def plain(video: Video, _: Random) -> Video:
    return video


def graphics(video: Video, random: Random) -> Video:
    """A banner with text, a logo and a ticker that scrolls."""
    top, opacity = int(HEIGHT * random.uniform(0.6, 0.8)), random.choice([0.7, 1.0])
    for time, frame in enumerate(video.frames):
        frame[top:] = blend(
            frame[top:], np.full_like(frame[top:], (40, 180, 115)), opacity
        )
        for y in range(top + 14, HEIGHT - 14, 15):
            cv2.putText(
                frame,
                "Storm closes the harbour for a second day",
                (4, y),
                0,
                0.45,
                WHITE,
                1,
            )
        cv2.putText(
            frame, "Markets steady + " * 40, (-2 * time, HEIGHT - 3), 0, 0.4, WHITE, 1
        )
        cv2.putText(frame, "NEWS", (WIDTH - 75, 26), 0, 0.8, WHITE, 2)
    return video


def surround(video: Video, random: Random) -> Video:
    """The video is a window of 2% to 60% of a still picture or of black."""
    side = np.exp(random.uniform(np.log(0.15), np.log(0.78)))
    width, height = int(side * WIDTH), int(side * HEIGHT)
    x, y = random.integers(WIDTH - width), random.integers(HEIGHT - height)
    still = (
        video.frames[0][::-1]
        if random.random() < 0.7
        else np.full_like(video.frames[0], BLACK)
    )

    def inset(frame: Frame) -> Frame:
        whole = still.copy()
        whole[y : y + height, x : x + width] = cv2.resize(
            frame, (width, height), interpolation=cv2.INTER_AREA
        )
        return whole

    return each(video, inset)


def interlaced(video: Video, _: Random) -> Video:
    return retimed(
        video, [(n, n + 1) for n in range(0, len(video.frames) - 1, 2)], weave
    )


def pulldown(video: Video, _: Random) -> Video:
    cadence = [(0, 0), (1, 1), (1, 2), (2, 3), (3, 3)]
    return retimed(
        video,
        [
            (n + a, n + b)
            for n in range(0, len(video.frames) - 3, 4)
            for a, b in cadence
        ],
        weave,
    )


def blended(video: Video, random: Random) -> Video:
    pairs = [(n, n + 1) for n in range(len(video.frames) - 1)]
    return retimed(video, pairs, lambda a, b: blend(a, b, random.uniform(0.25, 0.75)))


def repeated(video: Video, random: Random) -> Video:
    hold = int(random.integers(2, 4))
    return retimed(
        video, [(n - n % hold,) * 2 for n in range(len(video.frames))], lambda a, _: a
    )


def grain(video: Video, random: Random, gain: float, sigma: float) -> Video:
    pool = random.normal(0, sigma, 8 * HEIGHT * WIDTH * 3).astype(np.float32)
    black = np.full((HEIGHT, WIDTH, 3), BLACK, np.float32) * (1 - gain)

    def noisy(frame: Frame) -> Frame:
        noise = pool[random.integers(len(pool) - frame.size) :][: frame.size].reshape(
            frame.shape
        )
        mixed = cv2.addWeighted(frame, gain, black + noise, 1, 0, dtype=cv2.CV_8U)
        return np.asarray(mixed)

    return each(video, noisy)


def noise(video: Video, random: Random) -> Video:
    return grain(video, random, 1, random.uniform(8, 16))


def night(video: Video, random: Random) -> Video:
    return grain(video, random, random.uniform(0.2, 0.35), random.uniform(5, 8))


def accidents(video: Video, random: Random) -> list[int]:
    """A frame inside each shot, and one beside every third cut."""
    starts = [0, *(t.last for t in video.transitions)]
    beside = [
        t.first + int(random.choice([-2, 1]))
        for t in video.transitions
        if t.kind == "cut"
    ]
    return [start + int(random.integers(6, 12)) for start in starts] + beside[::3]


def damaged(video: Video, random: Random) -> Video:
    """Frames whose lower part is grey, shifted or garbage, with nothing to mark them."""
    for number in accidents(video, random):
        frame, top = video.frames[number], int(random.integers(HEIGHT * 3 // 4))
        blocks = random.integers(0, 256, (HEIGHT // 8, WIDTH // 8, 3), np.uint8)
        garbage = cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
        frame[top:] = [np.full_like(frame, 128), np.roll(frame, 100, 1), garbage][
            random.integers(3)
        ][top:]
    return video


def flashes(video: Video, random: Random) -> Video:
    for number in accidents(video, random):
        strength = random.uniform(0.3, 1)
        for after in range(random.integers(1, 4)):
            frame = video.frames[number + after]
            frame[..., 0] = cv2.convertScaleAbs(
                frame[..., 0], None, 1 + strength, 150 * strength
            )
            strength /= 2
    return video


# Some conditions differ only in how the video is spliced or saved.
CONDITIONS: dict[str, Callable[[Video, Random], Video]] = {
    "plain": plain,
    "moving": plain,
    "compressed": plain,
    "narrow": plain,
    **{
        f.__name__: f
        for f in (graphics, surround, interlaced, pulldown, blended, repeated)
    },
    **{f.__name__: f for f in (noise, night, damaged, flashes)},
}
# The quality of H.264, for the conditions that go through it.
CRF = {"compressed": 36, "night": 23, "surround": 23, "repeated": 23}


def save(video: Video, condition: str, path: Path) -> None:
    """Writes Y4M. `narrow` is 12-bit samples in a 16-bit file."""
    deep = condition == "narrow"
    parts = [
        f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Ip A1:1 C{'mono16' if deep else '420jpeg'}\n".encode()
    ]
    for frame in video.frames:
        small = cv2.resize(
            frame, (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA
        )
        planes = (
            [frame[..., 0].astype("<u2") * 16]
            if deep
            else [frame[..., 0], small[..., 1], small[..., 2]]
        )
        parts += [b"FRAME\n", *(plane.tobytes() for plane in planes)]
    data = b"".join(parts)
    if condition in CRF:
        ffmpeg = ["ffmpeg", "-v", "error", "-i", "-", "-threads", "1"]
        encode = [
            "-c:v",
            "libx264",
            "-preset",
            "superfast",
            "-crf",
            str(CRF[condition]),
            "-f",
            "h264",
            "-",
        ]
        data = subprocess.check_output([*ffmpeg, *encode], input=data)
        data = subprocess.check_output(
            [*ffmpeg, "-fps_mode", "passthrough", "-f", "yuv4mpegpipe", "-"], input=data
        )
    path.write_bytes(data)
