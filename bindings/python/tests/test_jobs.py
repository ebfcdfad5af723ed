"""Damage, progress, failure and pickling."""

import copy
import io
import pickle
import warnings

import pytest
from tqdm import tqdm

import macroblock as mb
from support import assert_same, write_gray_y4m


def test_a_damaged_picture_warns_at_the_callers_line(photos):
    torn = photos[0].read_bytes()[:2000]
    with pytest.warns(mb.DamageWarning) as caught:
        assert mb.decode(torn).shape == (88, 120, 3)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(mb.InvalidDataError):
        mb.decode(torn, strict=True)


def test_a_bad_picture_costs_no_other(tmp_path, photos):
    files = [photos[0], b"text", tmp_path / "missing.jpg", photos[0].read_bytes()[:2000]]
    with pytest.warns(mb.DamageWarning) as caught:
        images, errors, damaged = mb.decode_batch(files)
    assert_same(images[0], mb.decode(photos[0]))
    assert not images[1:3].any() and damaged == [3] and len(caught) == 3
    assert {at: type(error) for at, error in errors.items()} == {
        1: mb.InvalidDataError,
        2: FileNotFoundError,
    }
    assert "missing.jpg" in str(errors[2])
    with pytest.raises(mb.InvalidDataError, match="picture 1"):
        mb.decode_batch(files, strict=True)


def test_a_damaged_video(tmp_path, photos):
    whole = photos[0].read_bytes()
    (path := tmp_path / "x.mjpeg").write_bytes(whole * 2 + whole[:2000] + whole * 2)
    stream = mb.analyze(path)
    with pytest.warns(mb.DamageWarning, match="x.mjpeg"):
        pairs = list(stream)
    assert [(pair.damaged, pair.field is None) for pair in pairs].index((True, True)) == 1
    assert (len(pairs), stream.damage.damaged) == (4, 1)
    with pytest.warns(mb.DamageWarning):
        assert mb.stabilize(path, tmp_path / "x.y4m").damaged == 1
    with pytest.raises(mb.InvalidDataError, match="frame 2"):
        mb.shots(path, strict=True)
    with pytest.raises(mb.InvalidDataError, match="only one frame"):
        list(mb.analyze(photos[0]))


def test_fallback_warns(frames):
    with pytest.warns(mb.FallbackWarning, match="exhaustive search"):
        mb.Engine("cpu").motion(*frames[:2], search="hardware")


def test_progress(tmp_path, frames, photos):
    path = write_gray_y4m(tmp_path / "x.y4m", [frame[..., 0] for frame in frames[:5]])
    for job in (
        lambda progress: mb.shots(path, progress=progress),
        lambda progress: mb.shots(frames[:5], progress=progress),
        lambda progress: list(mb.flow_stream(path, progress=progress)),
        lambda progress: mb.interpolate(path, tmp_path / "out.y4m", progress=progress),
        lambda progress: mb.interpolate(frames[:5], tmp_path / "out.y4m", progress=progress),
        lambda progress: mb.decode_batch(photos[:1] * 5, progress=progress),
    ):
        counts, bar = [], tqdm(file=io.StringIO())
        job(counts.append)
        job(bar)
        assert sum(counts) == bar.n == bar.total == 5


def test_a_large_batch_reports_as_it_goes():
    counts = []
    images = mb.decode_batch([b"P5 1 1 255 x"] * 5000, progress=counts.append).images
    assert len(counts) > 1 and sum(counts) == 5000 and (images == ord("x")).all()


@pytest.mark.parametrize("is_file", [True, False])
def test_a_job_that_fails_leaves_the_earlier_file(tmp_path, clip, frames, is_file):
    def give_up(count):
        seen.append(count)
        if len(seen) == len(frames):
            raise KeyError

    seen = []
    (output := tmp_path / "out.mp4").write_text("earlier")
    with pytest.raises(KeyError):
        mb.stabilize(clip if is_file else frames, output, progress=give_up)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_output_may_not_be_the_input(clip):
    with pytest.raises(ValueError, match="also an input"):
        mb.denoise(clip, clip)


def test_a_closed_stream_ends(clip, frames):
    for source in (clip, frames):
        with mb.analyze(source) as stream:
            assert next(stream).frame == 1
        assert list(stream) == []


def test_no_delay_reads_no_frame_early(frames):
    source = iter(frames)
    next(mb.flow_stream(source, delay=0))
    assert len(list(source)) == len(frames) - 2


def test_everything_pickles(frames):
    def again(value):
        return pickle.loads(pickle.dumps(value))

    engine, options = mb.Engine("scalar", threads=1), mb.MotionOptions(metric="satd", block=8)
    options |= {"region": (20, 20, 64, 48), "consistency": True}
    field = again(engine).motion(*frames[:2], **again(options))
    assert again(engine) is again(engine) and again(engine).device.backend == "scalar"
    for twin in (again(field), copy.deepcopy(field)):
        assert (twin.origin, twin.noise) == ((16, 16), field.noise)
        assert_same(twin.confidence, field.confidence)
        assert_same(twin.inconsistency, field.inconsistency)
        assert_same(twin.picture(), field.picture())
    flow = again(mb.flow)(*frames[:2], both_directions=True)
    assert_same(again(flow).reverse.confidence, flow.reverse.confidence)
    pair = next(mb.analyze(frames, flow="fast"))
    assert again(pair).camera == pair.camera
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert type(again(mb.decode_batch([b"text"])).errors[0]) is mb.InvalidDataError
