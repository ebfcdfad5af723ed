"""The peers of benches/tensor.rs. Each line of input names a job, and is answered with its seconds."""

import io
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

SIDE = 224
FILES = [path.read_bytes() for path in sorted(Path(sys.argv[1]).iterdir())]

Job = Callable[[], object]


def opencv(index: int, is_antialiased: bool) -> Job:
    import cv2
    import numpy
    from PIL import Image

    cv2.setNumThreads(1)
    data = numpy.frombuffer(FILES[index], numpy.uint8)
    # It is told the largest reduction that leaves enough pixels, and may keep its own order, BGR.
    most = min(Image.open(io.BytesIO(FILES[index])).size) // SIDE
    names = [
        f"IMREAD_REDUCED_COLOR_{divisor}" for divisor in (8, 4, 2) if divisor <= most
    ]
    flag = getattr(cv2, [*names, "IMREAD_COLOR"][0])
    method = cv2.INTER_AREA if is_antialiased else cv2.INTER_LINEAR
    return lambda: cv2.resize(
        cv2.imdecode(data, flag), (SIDE, SIDE), interpolation=method
    )


def pillow(index: int) -> Job:
    from PIL import Image

    def job() -> object:
        image = Image.open(io.BytesIO(FILES[index]))
        image.draft("RGB", (SIDE, SIDE))
        return image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)

    return job


def torchvision(count: int) -> Job:
    import torch
    from torchvision.io import decode_jpeg
    from torchvision.transforms.v2.functional import resize

    if not torch.cuda.is_available():
        raise ImportError("CUDA")
    files = [bytearray(FILES[index % len(FILES)]) for index in range(count)]
    data = [torch.frombuffer(file, dtype=torch.uint8) for file in files]
    output = torch.empty((count, 3, SIDE, SIDE), dtype=torch.uint8, pin_memory=True)

    def job() -> object:
        # The pictures have one size, so one call can resize them all.
        pictures = torch.stack(decode_jpeg(data, device="cuda"))
        return output.copy_(resize(pictures, [SIDE, SIDE], antialias=True))

    return job


PEERS: dict[str, Callable[[int], Job]] = {
    "OpenCV, area": partial(opencv, is_antialiased=True),
    "OpenCV, linear with no antialiasing": partial(opencv, is_antialiased=False),
    "Pillow": pillow,
    "torchvision": torchvision,
}

for line in sys.stdin:
    number, peer = line.strip().split(" ", 1)
    try:
        work = PEERS[peer](int(number))
    except ImportError:
        print("missing", flush=True)
        continue
    start = time.perf_counter()
    work()
    print(time.perf_counter() - start, flush=True)
