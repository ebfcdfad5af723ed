"""Arrays of every kind are taken, and wrong arguments say what is wrong."""

import tracemalloc

import numpy as np
import pytest

import macroblock as mb
from support import assert_same

GRAY = np.zeros((32, 48), np.uint8)


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def padded(image):
    return np.pad(image, [(3, 1), (5, 2)] + [(0, 0)] * (image.ndim - 2))[3:-1, 5:-2]


def misaligned(image):
    return np.frombuffer(b"x" + image.tobytes(), image.dtype, offset=1).reshape(image.shape)


LAYOUTS = {
    "padded": padded,
    "columns first": np.asfortranarray,
    "backward": lambda image: image[::-1, ::-1].copy()[::-1, ::-1],
    "gaps": lambda image: image.repeat(2, 1)[:, ::2],
    "misaligned and read-only": misaligned,
    "big-endian": lambda image: image.astype(image.dtype.newbyteorder(">")),
    "buffer": lambda image: memoryview(padded(image)),
    "dlpack": lambda image: OnlyDLPack(padded(image)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [0, slice(1), slice(3)])
def test_any_layout_gives_the_same(frames, layout, dtype, channels):
    plain = [frame[:40, :56, channels].astype(dtype, order="C") for frame in frames[:2]]
    given = list(map(LAYOUTS[layout], plain))
    assert_same(mb.motion(*given).cost, mb.motion(*plain).cost)
    assert_same(mb.warp(given[0], np.eye(2, 3)), plain[0])


def test_channel_orders(frames):
    expected = mb.flow(*frames[:2])
    bgra = [np.dstack([frame[..., ::-1], frame[..., 0]]) for frame in frames[:2]]
    assert_same(mb.flow(*bgra, color="bgr"), expected)
    assert_same(mb.flow(bgra[0][..., :3], bgra[1][..., :3], color="BGR"), expected)
    assert not np.array_equal(mb.flow(*bgra), expected)


def test_contiguous_rows_are_not_copied():
    def peak(image):
        tracemalloc.start()
        mb.motion(image, image, preset="fast", block=64)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    image = padded(np.zeros((512, 512), np.uint8))
    assert peak(image.T) > image.size
    for given in (image, image[::2], memoryview(image), OnlyDLPack(image)):
        assert peak(given) < image.size / 8


def test_results_go_to_other_libraries_with_no_copy(frames, photos):
    batch = mb.decode_batch(photos, size=(8, 8))
    for array in (mb.flow(*frames[:2]), mb.motion(*frames[:2]).vectors, batch.images):
        assert array.flags.c_contiguous and array.flags.writeable and array.flags.aligned
        assert np.shares_memory(np.from_dlpack(array), array)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: mb.flow(GRAY / 255, GRAY), TypeError, "first.*float64.*uint8 or uint16"),
        (lambda: mb.flow(GRAY, GRAY.astype(np.int16)), TypeError, "second.*int16"),
        (lambda: mb.flow(GRAY > 0, GRAY), TypeError, "bool"),
        (lambda: mb.flow(None, GRAY), TypeError, "None.*array"),
        (lambda: mb.flow("a.png", "b.png"), TypeError, "decode"),
        (lambda: mb.flow({}, GRAY), TypeError, "dict.*array"),
        (lambda: mb.flow(GRAY[0], GRAY), ValueError, r"\(48,\).*\(height, width\)"),
        (lambda: mb.flow(GRAY[:0], GRAY[:0]), ValueError, r"\(0, 48\).*not empty"),
        (lambda: mb.flow(np.stack([GRAY] * 3), GRAY), ValueError, r"\(3, 32, 48\).*last"),
        (lambda: mb.flow(GRAY, GRAY[1:]), ValueError, r"\(32, 48\).*\(31, 48\)"),
        (lambda: mb.flow(GRAY, GRAY.astype(np.uint16)), ValueError, "uint8.*uint16"),
        (lambda: mb.flow(np.broadcast_to(GRAY[0, 0], (60000,) * 2), GRAY), mb.LimitError, "60000"),
        (lambda: mb.flow(GRAY, GRAY, bit_depth=10), ValueError, "uint8.*10"),
        (
            lambda: mb.flow(*[GRAY + np.full(48, 2000, np.uint16)] * 2, bit_depth=10),
            ValueError,
            "2000",
        ),
        (lambda: mb.flow(GRAY, GRAY, preset="best"), ValueError, "fast, balanced.*'best'"),
        (lambda: mb.flow(GRAY, GRAY, prest="fast"), TypeError, "'prest'.*preset"),
        (lambda: mb.motion(GRAY, GRAY, block=7), ValueError, "7"),
        (lambda: mb.motion(GRAY, GRAY, range=-1), ValueError, "range.*-1"),
        (lambda: mb.motion(GRAY, GRAY, region=(40, 0, 20, 8)), ValueError, "region"),
        (lambda: mb.motion(GRAY, GRAY, predictors=np.zeros((3, 2, 2))), ValueError, r"\(2, 3, 2\)"),
        (lambda: mb.predict(GRAY[1:], mb.motion(GRAY, GRAY)), ValueError, r"\(31, 48\).*48x32"),
        (
            lambda: mb.MotionField.from_vectors(np.zeros((1, 3, 2)), (48, 32)),
            ValueError,
            r"\(2, 3, 2\)",
        ),
        (lambda: mb.warp(GRAY, np.zeros((4, 4, 2))), ValueError, r"\(32, 48\).*\(4, 4, 2\)"),
        (lambda: mb.warp(GRAY, np.full((32, 48, 2), np.nan)), ValueError, "NaN"),
        (lambda: mb.idct(np.zeros((8, 8)), [1] * 64), TypeError, "float64.*integers"),
        (lambda: mb.idct([40000] * 64, [1] * 64), ValueError, "40000.*int16"),
        (lambda: mb.idct([0] * 63, [1] * 64), ValueError, r"\(63,\)"),
        (lambda: mb.decode(GRAY), TypeError, "path or the bytes"),
        (lambda: mb.decode(b"text"), mb.InvalidDataError, "JPEG"),
        (lambda: mb.decode("missing.jpg"), FileNotFoundError, "missing.jpg"),
        (lambda: mb.decode(b"", dtype=float), ValueError, "uint8, uint16.*float64"),
        (lambda: mb.decode_batch("folder"), TypeError, "list"),
        (lambda: mb.decode_batch([b""], flips=[]), ValueError, "flips"),
        (lambda: mb.analyze("missing.mp4"), FileNotFoundError, "missing.mp4"),
        (lambda: mb.analyze([GRAY], start=1), TypeError, "'start'"),
        (lambda: mb.shots(np.dstack([GRAY] * 3)), ValueError, r"\(32, 48, 3\).*frames"),
        (lambda: mb.shots([GRAY, GRAY[1:]]), ValueError, r"frame 1.*\(31, 48\)"),
        (lambda: mb.shots([GRAY], progress=1), TypeError, "progress"),
        (lambda: list(mb.denoise([GRAY / 2])), TypeError, "float64"),
        (lambda: list(mb.denoise([np.dstack([GRAY] * 4)])), ValueError, "alpha"),
        (lambda: mb.denoise([GRAY], radius=99), ValueError, "radius"),
        (lambda: mb.interpolate([GRAY], fps=60, slow=2), ValueError, "only one"),
        (lambda: mb.write_video([], "never.y4m"), ValueError, "no frame"),
        (lambda: mb.Engine("cuda"), ValueError, "opencl.*'cuda'"),
        (lambda: mb.Engine(threads=5000), ValueError, "1024"),
        (lambda: mb.Engine("cpu", device=0), mb.UnavailableError, "cannot use"),
    ],
)
def test_wrong_arguments(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
