"""macroblock.ray, on a cluster of two nodes.

Ray asks cloud metadata addresses as it starts, so it is started only in the setting that
scripts/test-python makes. Ray Data starts it unasked, so every test here depends on `sealed`.
"""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import macroblock as mb
from support import assert_same, encode, examples, pan, skip


@pytest.fixture(scope="module", autouse=True)
def sealed():
    bootstrap = Path.home() / "ray_bootstrap_config.yaml"
    variables = ("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")
    is_set_up = (
        bootstrap.is_file()
        and bootstrap.read_text().strip() == "{}"
        and all(os.environ.get(name) == "0" for name in variables)
        and "RAY_ADDRESS" not in os.environ
    )
    links = subprocess.check_output(["ip", "-br", "link", "show", "up"]) if is_set_up else b""
    if [line.split()[0] for line in links.splitlines()] != [b"lo"]:
        skip("Ray is started only by scripts/test-python")


@pytest.fixture(scope="module")
def mbr(sealed):
    import ray
    from ray.cluster_utils import Cluster

    from macroblock import ray as module

    with pytest.raises(RuntimeError, match=r"ray\.init"):
        module.analyze("videos")
    assert not ray.is_initialized()

    memory = 200 << 20
    ray.init(
        address="local",
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        num_cpus=1,
        object_store_memory=memory,
    )
    # This is Ray's own way to have several nodes on one machine, for tests.
    cluster = Cluster(shutdown_at_exit=False)
    cluster.head_node = ray._private.worker._global_node
    try:
        cluster.add_node(
            wait=False,
            include_dashboard=False,
            node_ip_address="127.0.0.1",
            num_cpus=1,
            object_store_memory=memory,
            resources={"second": 1},
        )
        ray.get(ray.remote(resources={"second": 1})(lambda: None).remote(), timeout=120)
        assert len(ray.nodes()) == 2
        yield module
    finally:
        for node in cluster.worker_nodes:
            node.kill_all_processes(check_alive=False)
        ray.shutdown()


@pytest.fixture(scope="module")
def videos(folder, clip):
    """One that is long enough for seeking, a short one, a bad one, and files that are no videos."""
    (path := folder / "videos/more").mkdir(parents=True)
    encode(path / "long.mp4", pan(1, 50) + pan(2, 70), "-g", "20", rate=4)
    shutil.copy(clip, path.parent / "short.MP4")
    for name in ("bad.mp4", "notes.txt", "._short.mp4"):
        (path.parent / name).write_text("text")
    return path.parent


def stored(dataset, path):
    """The rows, after a trip through Parquet."""
    import pyarrow.parquet

    dataset.write_parquet(str(path))
    return pyarrow.parquet.read_table(path).to_pylist()


def check_analysis(rows, videos):
    (bad,) = [row for row in rows if row["error"]]
    assert "bad.mp4" in bad["error"] and (bad["path"], bad["frame"]) == (
        str(videos / "bad.mp4"),
        None,
    )
    expected = []
    for path in (videos / "more/long.mp4", videos / "short.MP4"):
        for pair in mb.analyze(path):
            values = {**pair._asdict(), **pair.camera._asdict(), "path": str(path), "error": None}
            expected.append(
                {name: values[name] for name in bad} | {"boxes": [*map(list, pair.boxes)]}
            )
    rows.remove(bad)
    assert sorted(rows, key=lambda row: (row["path"], row["frame"])) == expected


def test_analysis_equals_that_of_one_process(mbr, videos, tmp_path):
    check_analysis(stored(mbr.analyze(videos, piece_frames=25), tmp_path), videos)


def test_a_killed_worker_loses_and_repeats_nothing(mbr, videos, tmp_path, monkeypatch):
    import ray

    tables, mark = mbr._analysis_tables, tmp_path / "killed"

    def dying(engine, piece, options):
        """Dies once, after it has handed over some of a piece's rows."""
        for table in tables(engine, piece, options):
            for at in range(len(table)):
                if piece.first > 1 and at == 20 and not mark.exists():
                    mark.touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                yield table.slice(at, 1)

    monkeypatch.setattr(mbr, "_analysis_tables", dying)
    monkeypatch.setattr(ray.data.DataContext.get_current(), "target_max_block_size", 1500)
    rows = stored(mbr.analyze(videos, piece_frames=60), tmp_path / "out")
    assert mark.exists()
    check_analysis(rows, videos)


def test_flow_on_the_second_node(mbr, videos, tmp_path):
    paths = [videos / "short.MP4", videos / "bad.mp4"]
    options = {"preset": "fast", "both_directions": True}
    there = {"resources": {"second": 1}}
    rows = stored(mbr.flow(paths, piece_frames=10, remote_args=there, **options), tmp_path)
    assert [row["flow"].size for row in rows if row["error"]] == [0]
    rows = sorted((row for row in rows if not row["error"]), key=lambda row: row["frame"])
    for row, pair in zip(rows, mb.flow_stream(paths[0], **options), strict=True):
        assert tuple(row[name] for name in pair._fields[:4]) == pair[:4]
        assert_same(row["flow"], pair.flow)
        assert_same(row["reverse_confidence"], pair.flow.reverse.confidence)
        assert_same(row["occlusion"], pair.flow.occlusion)


def test_pictures(mbr, photos, tmp_path):
    options, paths = {"size": (24, 16), "fit": "crop"}, [photos[0].parent, tmp_path / "missing.jpg"]
    rows = stored(mbr.decode(paths, batch_size=2, **options), tmp_path / "out")
    rows = {Path(row["path"]): row for row in rows}
    assert "missing.jpg" in rows.pop(paths[1])["error"] and sorted(rows) == photos
    images = np.stack([rows[path]["image"] for path in photos])
    assert_same(images, mb.decode_batch(photos, **options).images)


def test_wrong_options_are_not_blamed_on_files(mbr, videos):
    with pytest.raises(ValueError, match="block"):
        mbr.analyze(videos, block=7)
    with pytest.raises(FileNotFoundError, match="jpeg"):
        mbr.decode(videos, size=(8, 8))


def test_the_manual(mbr, tmp_path, monkeypatch, clip, photos):
    (tmp_path / "videos").mkdir()
    shutil.copy(clip, tmp_path / "videos")
    shutil.copytree(photos[0].parent, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    for example in examples("Ray"):
        exec(example, {})  # noqa: S102
    assert list(tmp_path.glob("analysis/*.parquet"))
