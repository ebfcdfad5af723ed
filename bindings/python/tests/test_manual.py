"""The manual's examples run, and all that is public is described."""

import shutil

import macroblock as mb
from support import examples


def test_examples(tmp_path, monkeypatch, clip, photos):
    shutil.copy(clip, tmp_path / "clip.mp4")
    shutil.copytree(photos[0].parent, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples():
        exec(example, names)  # noqa: S102
    assert (tmp_path / "clean.mp4").exists()


def test_everything_public_has_a_docstring():
    methods = [name for name in vars(mb.Engine) if not name.startswith("_")]
    assert set(methods) - set(mb.__all__) == {"device", "last_device"}
    assert [name for name in mb.__all__ if not getattr(mb, name).__doc__] == []
