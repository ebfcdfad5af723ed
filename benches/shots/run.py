#!/usr/bin/env python3
"""Scores `macroblock shots` beside PySceneDetect and FFmpeg's scdet, on videos spliced from a folder of clips.

Needs ffmpeg, and `pip install scenedetect opencv-python-headless`. Tune on the even seeds only: the odd
ones, which are the default, give the published figures. Videos and the peers' answers are kept in WORK.
"""

import argparse
import json
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
import scenedetect
from conditions import CONDITIONS, save
from splice import Transition, load, splice

# A boundary's frame and its kind.
Boundary = tuple[int, str]
SCENEDETECT = {
    "content": scenedetect.ContentDetector,
    "adaptive": scenedetect.AdaptiveDetector,
    "threshold": scenedetect.ThresholdDetector,
}
PEERS = [*SCENEDETECT, "scdet"]
# A boundary may be this many frames outside its transition.
CUT_SLACK, GRADUAL_SLACK = 1, 2


def make(
    clips: list[Path], work: Path, condition: str, seed: int
) -> tuple[Path, list[Transition]]:
    path = work / f"{condition}-{seed}.y4m"
    truth = path.with_suffix(".json")
    if not truth.exists():
        random = np.random.default_rng([seed, *condition.encode()])
        sources = [load(clip, work) for clip in clips]
        video = splice(
            sources,
            random,
            condition == "moving",
            2 if condition == "interlaced" else 1,
        )
        video = CONDITIONS[condition](video, random)
        save(video, condition, path)
        truth.write_text(
            json.dumps([asdict(transition) for transition in video.transitions])
        )
    return path, [Transition(**fields) for fields in json.loads(truth.read_text())]


def ask_peer(peer: str, video: Path, work: Path) -> list[Boundary]:
    """Every peer runs with its defaults."""
    answer = work / f"{video.stem}.{peer}"
    if not answer.exists():
        if peer == "scdet":
            command = [
                "ffmpeg",
                "-v",
                "error",
                "-i",
                str(video),
                "-vf",
                "scdet,metadata=print:lavfi.scd.time:file=-",
            ]
            log = subprocess.check_output(
                [*command, "-an", "-f", "null", "-"], text=True
            )
            frames = [int(frame) for frame in re.findall(r"frame:(\d+)", log)]
        else:
            frames = [
                start.frame_num
                for start, _ in scenedetect.detect(str(video), SCENEDETECT[peer]())[1:]
            ]
        answer.write_text(json.dumps(frames))
    return [(frame, "") for frame in json.loads(answer.read_text())]


def ask(tool: str, program: Path, video: Path, work: Path) -> list[Boundary]:
    if tool in PEERS:
        return ask_peer(tool, video, work)
    output = subprocess.check_output(
        [program, tool, video, "--json", "--backend", "cpu", "--threads", "1"]
    )
    rows = [json.loads(line) for line in output.splitlines()]
    if tool == "analyze":
        return [(row["frame"], "") for row in rows if row["cut"]]
    return [(row["first"], row["transition"]) for row in rows[1:]]


def score(found: list[Boundary], truth: list[Transition]) -> Counter[str]:
    """A boundary outside every transition counts against both cuts and gradual transitions."""
    counts, left = Counter[str](), set(found)
    for transition in truth:
        group, slack = (
            ("cut", CUT_SLACK)
            if transition.kind == "cut"
            else ("gradual", GRADUAL_SLACK)
        )
        inside = {
            b
            for b in left
            if transition.first - slack <= b[0] <= transition.last + slack
        }
        left -= inside
        counts[f"{group} found"] += bool(inside)
        counts[f"{group} errors"] += abs(len(inside) - 1)
        counts["named"] += any(kind == transition.kind for _, kind in inside)
    return counts + Counter({"cut errors": len(left), "gradual errors": len(left)})


def f1(counts: Counter[str], group: str) -> float:
    return (
        2
        * counts[f"{group} found"]
        / (2 * counts[f"{group} found"] + counts[f"{group} errors"])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "clips", type=Path, help="a folder of .mp4 files, each of them one shot"
    )
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--tools", nargs="+", default=["shots", "analyze", *PEERS])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    clips, program = sorted(args.clips.glob("*.mp4")), args.program.resolve()

    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    transitions = 0
    for condition in CONDITIONS:
        for seed in args.seeds:
            video, truth = make(clips, args.work, condition, seed)
            transitions += len(truth)
            for tool in args.tools:
                counts = score(ask(tool, program, video, args.work), truth)
                totals[condition, tool] += counts
                totals["all", tool] += counts

    print(
        f"F1 on {transitions} transitions, as cuts / gradual\n\n| | {' | '.join(args.tools)} |"
    )
    print("|---" * (len(args.tools) + 1) + "|")
    for condition in [*CONDITIONS, "all"]:
        row = (totals[condition, tool] for tool in args.tools)
        print(
            f"| {condition} |",
            " | ".join(f"{f1(c, 'cut'):.3f} / {f1(c, 'gradual'):.3f}" for c in row),
            "|",
        )
    false = (
        sum(len(ask(tool, program, clip, args.work)) for clip in clips)
        for tool in args.tools
    )
    print(
        "| false boundaries in the unspliced clips |", " | ".join(map(str, false)), "|"
    )
    ours = totals["all", "shots"]
    print(
        f"\n`shots` names the kind of {ours['named']} of the {ours['cut found'] + ours['gradual found']} it finds"
    )


if __name__ == "__main__":
    main()
