"""Scenes with known motion, and other programs."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

COMMAND = Path(sys.executable).with_name("macroblock")
WIDTH, HEIGHT = 160, 96


def skip(reason):
    if os.environ.get("MACROBLOCK_NO_SKIP"):
        pytest.fail(reason)
    pytest.skip(reason)


def texture(seed, width=WIDTH, height=HEIGHT):
    """RGB detail at several sizes."""
    random, total = np.random.default_rng(seed), np.zeros((height, width, 3))
    for side in (2, 5, 11, 23):
        cells = random.random((height // side + 1, width // side + 1, 3))
        total += cells.repeat(side, 0).repeat(side, 1)[:height, :width]
    return np.clip(100 * total - 72, 0, 255).astype(np.uint8)


def pan(seed, count, step=2):
    """Frames in which everything moves `step` pixels to the left."""
    wide = texture(seed, WIDTH + step * count)
    return [wide[:, step * time :][:, :WIDTH].copy() for time in range(count)]


def write_pnm(path, image, peak=255):
    kind, (height, width) = "P6" if image.ndim == 3 else "P5", image.shape[:2]
    samples = image.astype(">u2" if peak > 255 else "u1").tobytes()
    path.write_bytes(f"{kind} {width} {height} {peak}\n".encode() + samples)
    return path


def write_gray_y4m(path, frames):
    height, width = frames[0].shape
    header = f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n".encode()
    path.write_bytes(header + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))
    return path


def program(name, *arguments, **options):
    if not shutil.which(name):
        skip(f"{name} is not installed")
    command = [name, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def encode(path, frames, *flags, rate=25):
    height, width, _ = frames[0].shape
    source = f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i -".split()
    program("ffmpeg", *source, "-pix_fmt", "yuv420p", *flags, path, input=b"".join(frames))
    return path


def cli(*arguments):
    return program(COMMAND, "-q", *arguments).decode()


def cli_lines(*arguments):
    return [json.loads(line) for line in cli(*arguments, "--json").splitlines()]


def script(source, *arguments):
    return [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]


def run_script(source, *arguments, **variables):
    """The output of a new interpreter, which must end well and not hang."""
    done = subprocess.run(
        script(source, *arguments),
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


def examples(section=None):
    """The Python of the manual: that of one section, or of all but Ray's."""
    page = (Path(__file__).parents[3] / "docs/python.md").read_text()
    parts = [part for part in page.split("\n## ") if part.startswith("Ray") == (section == "Ray")]
    blocks = [block.split("```")[0] for part in parts for block in part.split("```python\n")[1:]]
    assert blocks
    return blocks
