"""Every call gives the bytes of the command line."""

import io
import json
from fractions import Fraction

import numpy as np
import pytest

import macroblock as mb
from support import (
    HEIGHT,
    WIDTH,
    assert_same,
    cli,
    cli_lines,
    program,
    write_gray_y4m,
    write_pnm,
)

MEASURES = ("vectors", "cost", "zero_cost", "texture", "confidence")


def flags(options):
    for name, value in options.items():
        yield "--" + name.strip("_").replace("_", "-")
        if isinstance(value, tuple):
            yield ("x" if len(value) == 2 else ",").join(map(str, value))
        elif value is not True:
            yield value


@pytest.fixture
def pair(tmp_path, frames):
    return [write_pnm(tmp_path / f"{name}.ppm", frames[at]) for at, name in enumerate("ab")]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"block": 8, "preset": "accurate", "consistency": True, "lambda_": 50},
        {"search": "exhaustive", "block": (16, 8), "range": 5, "subpel": 2, "metric": "satd"},
        {"region": (40, 20, 70, 50)},
    ],
)
def test_motion(tmp_path, frames, pair, options):
    cli("motion", *pair, "-o", tmp_path / "x.npz", *flags(options))
    expected, field = np.load(tmp_path / "x.npz"), mb.motion(frames[1], frames[0], **options)
    for name in MEASURES + ("inconsistency",) * ("consistency" in options):
        assert_same(getattr(field, name), expected[name][0])
    for name in ("block", "origin", "size"):
        assert getattr(field, name) == tuple(expected[name])
    assert np.median(field.vectors, (0, 1)).tolist() == [2, 0]
    assert field.camera(frames[1], frames[0]).dx == pytest.approx(-2, abs=0.05)


def test_deep_motion(tmp_path, frames):
    deep = [4 * frame[..., 1].astype(np.uint16) for frame in frames[:2]]
    paths = [write_pnm(tmp_path / f"{at}.pgm", image, 1023) for at, image in enumerate(deep)]
    cli("motion", *paths, "-o", tmp_path / "x.npz")
    field = mb.motion(deep[1], deep[0], bit_depth=10)
    for name in MEASURES:
        assert_same(getattr(field, name), np.load(tmp_path / "x.npz")[name][0])
    assert mb.residual(deep[1], deep[0], field).dtype == np.int32


def test_partitions_and_predictors(tmp_path, frames, pair):
    start = np.full((HEIGHT // 16, WIDTH // 16, 2), (3.0, 1.0))
    np.save(tmp_path / "start.npy", start)
    more = ["--partitions", "--range", 1, "--predictors", tmp_path / "start.npy"]
    cli("motion", *pair, *more, "-o", tmp_path / "x.npz")
    found = mb.partitions(frames[1], frames[0], range=1, predictors=start)
    for field, ending in zip(found, ("", "_16x8", "_8x16", "_8x8"), strict=True):
        assert_same(field.vectors, np.load(tmp_path / "x.npz")["vectors" + ending][0])
    assert np.median(found.p8x8.vectors, (0, 1)).tolist() == [2, 0]


def test_compensation(tmp_path, frames):
    earlier, later = gray = [frame[..., 0] for frame in frames[:2]]
    cli("motion", write_gray_y4m(tmp_path / "x.y4m", gray), "--residual", tmp_path / "x.npz")
    field = mb.motion(later, earlier)
    residual = mb.residual(later, earlier, field)
    assert_same(residual, np.load(tmp_path / "x.npz")["y"][0])
    assert_same(later.astype(np.int16) - mb.predict(earlier, field), residual)
    own = mb.MotionField.from_vectors(np.full_like(field.vectors, (2, 0)), field.size)
    assert_same(mb.predict(frames[0], own)[:, :-2], frames[1][:, :-2])
    field.vectors[:] = 0
    assert_same(mb.predict(earlier, field), earlier)


def test_flow(tmp_path, frames, pair):
    cli("flow", *pair, "--both-directions", "--preset", "accurate", "-o", tmp_path / "x.npz")
    expected = np.load(tmp_path / "x.npz")
    flow = mb.flow(*frames[:2], both_directions=True, preset="accurate")
    for prefix, found in (("", flow), ("reverse_", flow.reverse)):
        assert_same(found, expected[prefix + "flow"][0])
        assert_same(found.confidence, expected[prefix + "confidence"][0])
        assert_same(found.occlusion, expected[prefix + "occlusion"][0])
    assert np.median(flow, (0, 1)).tolist() == pytest.approx([-2, 0], abs=0.1)


def test_flow_that_is_kept_is_not_overwritten(frames):
    kept = mb.flow(frames[0], frames[1])[10:]
    copy = kept.copy()
    for _ in range(3):
        mb.flow(frames[5], frames[0])
    assert_same(kept, copy)


def test_warp(frames):
    moved = mb.warp(frames[1], np.full((HEIGHT, WIDTH, 2), (-2.0, 0.0)))
    assert_same(moved[:, 2:], frames[0][:, 2:])
    part = mb.warp(frames[0], [[1, 0, 5], [0, 1, 7]], size=(30, 20))
    assert_same(part, frames[0][7:27, 5:35])
    assert mb.CameraMotion(3, -2, 0, 1, 1).matrix((64, 48)).tolist() == [[1, 0, 3], [0, 1, -2]]


@pytest.mark.parametrize("style", ["arrows", "color", "cost", "residual"])
def test_picture_of_a_field(tmp_path, frames, pair, style):
    cli("motion", *pair, "--style", style, "-o", tmp_path / "x.png")
    picture = mb.motion(frames[1], frames[0]).picture(frames[1], frames[0], style=style)
    assert_same(picture, mb.decode(tmp_path / "x.png"))


def test_picture_of_flow(tmp_path, frames, pair):
    cli("flow", *pair, "-o", tmp_path / "x.png")
    assert_same(mb.flow(*frames[:2]).picture(frames[0]), mb.decode(tmp_path / "x.png"))


def test_results_show_themselves_in_a_notebook(frames):
    flow, field = mb.flow(*frames[:2]), mb.motion(*frames[:2])
    for shown in (flow, flow.copy(), field, field.picture()):
        assert mb.decode(shown._repr_png_()).shape == (HEIGHT, WIDTH, 3)
    assert flow.reshape(-1)._repr_png_() is None
    assert type(flow[..., 0]) is type(flow * 2) is np.ndarray
    assert type(flow.mean()) is type(flow.max()) is np.float32


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, []),
        ({"scale": 1 / 2}, ["--scale", "1/2"]),
        ({"crop": (3, 5, 50, 40), "color": "gray"}, ["--crop", "3,5,50,40", "--gray"]),
        ({"size": (40, 50), "fit": "pad"}, ["--resize", "40x50", "--fit", "pad"]),
    ],
)
@pytest.mark.parametrize("kind", ["jpg", "ppm"])
def test_decode(tmp_path, photos, pair, kind, options, arguments):
    path = photos[1] if kind == "jpg" else pair[0]
    cli("decode", path, "-o", tmp_path / "x.npy", *arguments)
    expected, data = np.load(tmp_path / "x.npy").squeeze(), path.read_bytes()
    for file in (path, str(path), data, bytearray(data), memoryview(data), io.BytesIO(data)):
        assert_same(mb.decode(file, **options), expected)


def test_decode_keeps_order_and_depth(tmp_path, photos):
    assert_same(mb.decode(photos[0], color="bgr"), mb.decode(photos[0])[..., ::-1])
    deep = np.arange(0, 60000, 100, np.uint16).reshape(10, 20, 3)
    assert_same(mb.decode(write_pnm(tmp_path / "x.ppm", deep, 65535), dtype=np.uint16), deep)


def test_batch(tmp_path, photos):
    cli("decode", *photos, "--resize", "48x32", "--fit", "crop", "-o", tmp_path / "x.npy")
    batch = mb.decode_batch([photos[0].read_bytes(), *photos[1:]], size=(48, 32), fit="crop")
    assert_same(batch.images, np.load(tmp_path / "x.npy"))
    assert (batch.errors, batch.damaged) == ({}, [])

    crops, flips = [(at, 2, 20, 10) for at in range(3)], np.array([True, False, False])
    more = {"mean": 0.5, "std": [1, 2, 4], "channels_first": True}
    images = mb.decode_batch(photos, crops=crops, flips=flips, **more).images
    expected = (mb.decode(photos[0], crop=crops[0])[:, ::-1] / 255 - 0.5) / [1, 2, 4]
    assert (images.dtype, images.shape) == (np.float32, (3, 3, 10, 20))
    np.testing.assert_allclose(images[0].transpose(1, 2, 0), expected, atol=1e-6)


def test_idct_equals_djpeg(photos):
    blocks, quantiser = mb.read_coefficients(photos[0])[0]
    for divisor in (1, 4):
        pgm = program("djpeg", "-dct", "int", "-grayscale", "-scale", f"1/{divisor}", photos[0])
        assert_same(mb.idct(blocks, quantiser, scale=1 / divisor), mb.decode(pgm, color="gray"))
    picture = mb.idct(blocks.astype(np.int64), quantiser.ravel().tolist())
    assert_same(mb.idct(blocks[2, 3], quantiser), picture[16:24, 24:32])
    many = mb.idct(np.tile(blocks[:, 0], (400, 1, 1)), quantiser)
    assert_same(many.reshape(-1, 8), np.tile(picture[:, :8], (400, 1)))
    assert mb.idct([-100] + [0] * 63, [16] * 64, residuals=True).tolist() == [[-200] * 8] * 8


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_streams(tmp_path, clip, direction):
    cli("motion", clip, "--direction", direction, "-o", tmp_path / "motion.npz")
    cli("flow", clip, "--direction", direction, "-o", tmp_path / "flow.npz")
    for source in (clip, list(mb.read_video(clip, color="luma"))):
        fields = list(mb.motion_stream(source, direction=direction))
        flows = list(mb.flow_stream(source, direction=direction))
        for pairs, name in ((fields, "motion"), (flows, "flow")):
            expected = np.load(tmp_path / f"{name}.npz")
            for column in ("frame", "reference", "time", "damaged"):
                assert [getattr(pair, column) for pair in pairs] == pytest.approx(expected[column])
        vectors = np.stack([pair.field.vectors for pair in fields])
        assert_same(vectors, np.load(tmp_path / "motion.npz")["vectors"])
        assert_same(np.stack([pair.flow for pair in flows]), expected["flow"])


@pytest.mark.parametrize("flow", [False, True])
def test_analysis(tmp_path, clip, flow):
    lines = cli_lines("analyze", clip, "--heatmap", tmp_path / "x.png")
    for source in (clip, mb.read_video(clip, color="luma")):
        stream = mb.analyze(source, flow=flow, heatmap=True)
        others = zip(lines, mb.motion_stream(clip), mb.flow_stream(clip), strict=True)
        for pair, (line, moved, flowed) in zip(stream, others, strict=True):
            found = {**pair._asdict(), **pair.camera._asdict()}
            assert json.dumps(found.pop("boxes")) == json.dumps(line["boxes"])
            for name in line.keys() - {"boxes"}:
                assert found[name] == pytest.approx(line[name], abs=5.1e-4)
            assert pair.cut == (pair.frame == 12)
            assert_same(pair.field.vectors, moved.field.vectors)
            assert np.array_equal(pair.flow, flowed.flow if flow else None)
        assert_same(stream.heatmap.picture, mb.decode(tmp_path / "x.png"))


def test_camera_path(frames):
    travel, shake = mb.camera_path(pair.camera for pair in mb.analyze(frames[:12]))
    assert (travel.dx, shake) == pytest.approx((-22, 0), abs=0.3)


def test_shots(clip, frames):
    expected = cli_lines("shots", clip)
    assert [(shot["first"], shot["transition"]) for shot in expected] == [(0, "none"), (12, "cut")]
    for source in (clip, frames, iter(frames), np.stack(frames)):
        assert [shot._asdict() for shot in mb.shots(source)] == expected
    assert len(mb.shots(clip, min_length=0.7)) == 1
    assert mb.shots(frames, frame_rate=10)[1].start == 1.2


def test_frames_in_and_out(tmp_path, clip, frames):
    cli("decode", clip, "--start", "0.2", "--resize", "80x48", "-o", tmp_path / "x.npy")
    video = mb.read_video(clip, start=0.2, size=(80, 48))
    assert_same(np.stack(list(video)), np.load(tmp_path / "x.npy"))
    assert (video.frame_rate, video.number, video.time) == (25, 23, pytest.approx(0.92))

    mb.write_video(frames[:3], tmp_path / "%02d.png")
    assert_same(np.stack(list(mb.read_video(tmp_path / "%02d.png"))), np.stack(frames[:3]))
    mb.write_video(mb.interpolate(frames[:3], frame_rate=29.97), tmp_path / "x.y4m")
    assert mb.read_video(tmp_path / "x.y4m").frame_rate == Fraction(60000, 1001)


FILTERS = [
    ("denoise", {"sigma": 9, "radius": 1, "strength": 120, "preset": "fast"}),
    ("interpolate", {"fps": 59.94}),
    ("interpolate", {"slow": 2}),
    ("stabilize", {"smooth": 0.5, "max_zoom": 1.2}),
    ("stabilize", {"tripod": True}),
]


@pytest.mark.parametrize(("name", "options"), FILTERS)
def test_filter_of_a_file(tmp_path, clip, name, options):
    cli(name, clip, "--frames", 6, "-o", tmp_path / "expected.y4m", *flags(options))
    assert not getattr(mb, name)(clip, tmp_path / "found.y4m", frames=6, **options)
    assert (tmp_path / "found.y4m").read_bytes() == (tmp_path / "expected.y4m").read_bytes()
    found = list(getattr(mb, name)(clip, frames=6, color="luma", **options))
    assert np.array_equal(found, list(mb.read_video(tmp_path / "found.y4m", color="luma")))


@pytest.mark.parametrize(("name", "options"), FILTERS)
def test_filter_of_arrays(tmp_path, frames, name, options):
    given = [frames[at] for at in (0, 2, 1, 3)]
    paths = [write_pnm(tmp_path / f"in{at}.ppm", frame) for at, frame in enumerate(given)]
    cli(name, *paths, "-o", tmp_path / "out%02d.png", *flags(options))
    expected = np.stack(list(mb.read_video(tmp_path / "out%02d.png")))
    assert_same(np.stack(list(getattr(mb, name)(iter(given), **options))), expected)
    bgr = getattr(mb, name)([frame[..., ::-1] for frame in given], color="bgr", **options)
    assert_same(np.stack(list(bgr))[..., ::-1], expected)


def test_a_filter_keeps_the_sound(tmp_path, clip):
    source = tmp_path / "in.mkv"
    program("ffmpeg", "-v", "error", "-i", clip, "-f", "lavfi", "-i", "sine=d=1", source)
    mb.stabilize(source, tmp_path / "out.mkv", codec="ffv1")
    shown = ["-v", "error", "-show_entries", "stream=codec_type,codec_name", "-of", "csv=p=0"]
    tracks = program("ffprobe", *shown, tmp_path / "out.mkv").decode().split()
    assert tracks[0] == "ffv1,video" and tracks[1].endswith("audio")


def test_devices():
    expected, devices = (
        json.loads(cli("devices", "--json", "--backend", "cpu")),
        mb.Engine("cpu").devices(),
    )
    for device, other in zip(devices, expected["devices"], strict=True):
        for name in ("index", "backend", "name", "status", "reason", "remedy"):
            assert getattr(device, name) == other[name]
    assert devices.chosen.index == 1 and "* 1  cpu" in repr(devices)
