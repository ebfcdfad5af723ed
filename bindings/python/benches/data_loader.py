#!/usr/bin/env python3
"""Checks and times a PyTorch DataLoader whose parent has used a GPU: data_loader.py PHOTOS

PHOTOS is a folder of JPEG files. Needs torch.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

import macroblock as mb

BATCH = 64


class Batches:
    """Each item is a batch of pictures, the flow of its first two, and the backend that made it."""

    def __init__(self, engine: mb.Engine, paths: list[Path]) -> None:
        self.engine, self.paths = engine, paths

    def __len__(self) -> int:
        return len(self.paths) // BATCH

    def __getitem__(self, index: int) -> tuple[Any, Any, str]:
        paths = self.paths[index * BATCH :][:BATCH]
        array = self.engine.decode_batch(paths, size=(224, 224), fit="crop").images
        images = torch.from_numpy(array)
        assert images.data_ptr() == array.ctypes.data
        flow = torch.from_numpy(self.engine.flow(images[0], images[1]))
        device = self.engine.last_device
        return images, flow, device.backend if device else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--backend", default="opencl")
    parser.add_argument("--start", action="append", help="how workers start (fork)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", mb.FallbackWarning)

    paths = sorted(arguments.photos.glob("*.jpg"))
    on_gpu = Batches(mb.Engine(arguments.backend, threads=1), paths)
    expected = [on_gpu[index] for index in range(len(on_gpu))]
    print("The parent has used", on_gpu.engine.device.name)
    for start in arguments.start or ["fork"]:
        for batches in (on_gpu, Batches(mb.Engine(threads=1), paths)):
            loader = torch.utils.data.DataLoader(
                batches, None, num_workers=2, multiprocessing_context=start, timeout=60
            )
            started, found = time.perf_counter(), list(loader)
            seconds = time.perf_counter() - started
            for own, other in zip(found, expected, strict=True):
                assert np.array_equal(own[0], other[0]) and np.array_equal(own[1], other[1])
            backends = ", ".join(sorted({item[2] for item in found}))
            print(f"{start}, {batches.engine}: the same bytes from {backends} in {seconds:.2f} s")


if __name__ == "__main__":
    main()
