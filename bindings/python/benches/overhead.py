#!/usr/bin/env python3
"""Measures what Python adds to the library: to a call, a batch, a stream, two threads and a start.

    pip install .
    bindings/python/benches/overhead.py CLIP.y4m [--backend opencl]

CLIP is a short 1080p clip of 8 bits. Rust and Python take turns, and each figure is a median.
"""

import argparse
import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np

import macroblock as mb

Work = Callable[[], object]
SMALL = 64
IMPORT = (
    "import time, numpy; t = time.perf_counter(); import macroblock; print(time.perf_counter() - t)"
)


def build_baseline() -> str:
    """The path of the program that `baseline.rs` becomes."""
    command = "cargo bench -p macroblock-python --bench baseline --no-run --message-format json"
    lines = subprocess.check_output(command.split(), cwd=Path(__file__).parent).splitlines()
    return next(str(path) for line in lines if (path := json.loads(line).get("executable")))


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Sides:
    """An engine in Python, and one like it in Rust."""

    def __init__(self, arguments: argparse.Namespace, folder: Path, backend: str, threads: int):
        self.engine = mb.Engine(backend, threads=threads)  # type: ignore[arg-type]
        self.rounds: int = arguments.rounds
        command = [arguments.baseline, str(folder), backend, str(threads)]
        self.rust = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        assert self.rust.stdout and self.rust.stdout.readline()

    def in_rust(self, name: str, count: int) -> list[float]:
        assert self.rust.stdin and self.rust.stdout
        self.rust.stdin.write(f"{name} {count}\n")
        return [float(word) for word in self.rust.stdout.readline().split()]

    def compare(self, name: str, work: Work, count: int = 1) -> tuple[float, float]:
        """The seconds of Rust and of Python. The first round only warms up."""
        rust, python = [], []
        for _ in range(1 + self.rounds):
            rust += self.in_rust(name, count)
            python += [seconds(work) for _ in range(count)]
        return median(rust[count:]), median(python[count:])

    def close(self) -> None:
        self.rust.communicate()


def calls(sides: Sides, folder: Path) -> None:
    engine, jpeg = sides.engine, (folder / "small.jpeg").read_bytes()
    first, second = mb.read_video(folder / "short.y4m", color="luma", frames=2)
    small = first[:SMALL, :SMALL], second[:SMALL, :SMALL]
    blocks, table = np.ones((8, 8, 8, 8), np.int16), np.full((8, 8), 2, np.uint16)
    works: dict[str, Work] = {
        "small-motion": lambda: engine.motion(*small).vectors,
        "small-flow": lambda: engine.flow(*small),
        "small-decode": lambda: engine.decode(jpeg),
        "small-idct": lambda: engine.idct(blocks, table),
        "motion": lambda: engine.motion(first, second).vectors,
    }
    for name, work in works.items():
        rust, python = sides.compare(name, work, 10 if name == "motion" else 200)
        print(f"{name:22} Rust {1e6 * rust:8.1f} us   Python {1e6 * (python - rust):+6.1f} us")


def streams(sides: Sides, folder: Path, count: int, only: str) -> None:
    engine, long, photos = sides.engine, folder / "long.y4m", sorted(folder.glob("*.jpg"))
    frames = list(mb.read_video(folder / "short.y4m", color="luma"))
    arrays = list(itertools.islice(itertools.cycle(frames), count))
    works: dict[str, tuple[int, Work]] = {
        "batch": (len(photos), lambda: engine.decode_batch(photos, size=(224, 224), fit="crop")),
        "motion-file": (
            count,
            lambda: [it.field.vectors.size for it in engine.motion_stream(long)],
        ),
        "motion-arrays": (
            count,
            lambda: [it.field.vectors.size for it in engine.motion_stream(arrays)],
        ),
        "flow-file": (count, lambda: deque(engine.flow_stream(long), 0)),
        "flow-file-fixed-point": (count, lambda: deque(engine.flow_stream(long), 0)),
        "analyze-file": (count, lambda: deque(engine.analyze(long), 0)),
        "denoise-file": (
            len(frames),
            lambda: engine.denoise(folder / "short.y4m", folder / "out.y4m"),
        ),
    }
    for name, (items, work) in works.items():
        if not re.search(only, name):
            continue
        rust, python = sides.compare(name, work)
        print(f"{name:22} Rust {items / rust:8.0f} /s   Python {rust / python:6.0%}")


def two_threads(folder: Path, rounds: int) -> None:
    engine, photo = mb.Engine("cpu", threads=1), (folder / "000.jpg").read_bytes()
    first, second = mb.read_video(folder / "short.y4m", color="luma", frames=2)
    works: dict[str, Work] = {
        "motion": lambda: engine.motion(first, second).vectors,
        "flow": lambda: engine.flow(first[:360, :640], second[:360, :640]),
        "decode": lambda: engine.decode(photo),
    }
    with ThreadPoolExecutor(2) as pool:

        def together(threads: int, work: Work, count: int) -> float:
            def repeat(_: int) -> None:
                for _ in range(count):
                    work()

            return seconds(lambda: list(pool.map(repeat, range(threads))))

        for name, work in works.items():
            count = 1 + int(0.2 / together(2, work, 2))
            gains = [2 * together(1, work, count) / together(2, work, count) for _ in range(rounds)]
            print(f"{name:22} two threads give {median(gains):.2f} times one")


def start(arguments: argparse.Namespace, folder: Path) -> None:
    """The import, single calls and two threads."""
    starts = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    print(f"import macroblock takes {1e3 * median(starts):.1f} ms beyond NumPy")
    print("On one thread of cpu")
    calls(sides := Sides(arguments, folder, "cpu", 1), folder)
    sides.close()
    two_threads(folder, arguments.rounds)


def write_clips(clip: Path, folder: Path, count: int) -> None:
    shutil.copy(clip, folder / "short.y4m")
    frames = itertools.cycle(mb.read_video(clip, color="luma"))
    mb.write_video(itertools.islice(frames, count), folder / "long.y4m")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clip", type=Path)
    parser.add_argument("--backend", action="append", help="for batches and streams (cpu)")
    parser.add_argument("--frames", type=int, default=200, help="the length of a stream")
    parser.add_argument(
        "--only", default="", help="a pattern for names; `start` is all but streams"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--baseline", help="the built baseline.rs, where there is no cargo")
    arguments = parser.parse_args()
    arguments.baseline = arguments.baseline or build_baseline()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_clips(arguments.clip, folder, arguments.frames)
        if re.search(arguments.only, "start"):
            start(arguments, folder)
        for backend in arguments.backend or ["cpu"]:
            sides = Sides(arguments, folder, backend, 0)
            print(f"On {backend}: {sides.engine.device.name}")
            streams(sides, folder, arguments.frames, arguments.only)
            sides.close()


if __name__ == "__main__":
    main()
