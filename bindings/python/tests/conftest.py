import os

import pytest

from support import encode, pan, program, texture, write_pnm


@pytest.fixture(scope="session", autouse=True)
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs")
    os.environ["XDG_CACHE_HOME"] = str(path / "cache")
    return path


@pytest.fixture(scope="session")
def frames():
    """Two shots of twelve frames."""
    return pan(1, 12) + pan(2, 12, step=3)


@pytest.fixture(scope="session")
def clip(folder, frames):
    return encode(folder / "clip.mp4", frames, "-crf", "12")


@pytest.fixture(scope="session")
def photos(folder):
    """JPEG files of three sizes."""
    (folder / "photos").mkdir()
    paths = [folder / f"photos/{index}.jpg" for index in range(3)]
    for index, path in enumerate(paths):
        source = write_pnm(folder / "photo.ppm", texture(index, 120 + 31 * index, 88))
        path.write_bytes(program("cjpeg", source))
    return paths
