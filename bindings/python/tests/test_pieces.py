"""The pieces of a video give the results of one pass."""

import numpy as np
import pytest

import macroblock as mb
from macroblock import _pieces
from support import assert_same, pan, write_gray_y4m

ENGINE = mb.Engine("cpu")


@pytest.fixture(scope="module")
def video(folder):
    """A bright shot and then dim ones, whose thresholds depend on that distant past."""
    frames = [frame[..., 0] for frame in pan(1, 6) + pan(2, 50) + pan(3, 44)]
    random = np.random.default_rng(4)
    for at in range(6, len(frames)):
        frames[at] = frames[at] // 12 + random.integers(0, 2, frames[at].shape, np.uint8)
        frames[at][30:54, at : at + 24] += frames[0][:24, :24] // 60
    return str(write_gray_y4m(folder / "dim.y4m", frames))


def analysed(pieces):
    pairs = (pair for piece in pieces for pair in _pieces.analyze(ENGINE, piece, {}))
    return [pair[:7] for pair in pairs]


def test_analysis(video):
    pieces, expected = (
        _pieces.split(ENGINE, video, 19, {}),
        [pair[:7] for pair in mb.analyze(video)],
    )
    assert len(pieces) == 6 and analysed(pieces) == expected
    assert analysed(piece._replace(levels=None) for piece in pieces) != expected


def test_a_piece_that_goes_astray_starts_from_the_beginning(video):
    piece = _pieces.split(ENGINE, video, 30, {})[2]
    for wrong in (piece._replace(cuts={70}), piece._replace(start=piece.start + 0.04)):
        assert analysed([wrong]) == analysed([piece])


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_flow(clip, direction):
    options, pieces = {"direction": direction}, _pieces.split(ENGINE, str(clip), 11, {})
    found = [pair for piece in pieces for pair in _pieces.flow(ENGINE, piece, options)]
    assert len(pieces) == 3
    for pair, expected in zip(found, mb.flow_stream(clip, **options), strict=True):
        assert pair[:4] == expected[:4]
        assert_same(pair.flow, expected.flow)


def test_a_video_with_a_fault_stays_whole(tmp_path, photos):
    whole, other = photos[0].read_bytes(), photos[1].read_bytes()
    for middle, count in ((whole, 5), (whole[:2000], 1), (other, 1)):
        (path := tmp_path / "x.mjpeg").write_bytes(whole * 5 + middle + whole * 5)
        assert len(_pieces.split(ENGINE, str(path), 2, {})) == count
