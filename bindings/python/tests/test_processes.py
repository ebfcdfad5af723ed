"""Threads, Ctrl-C, fork, drivers and the command."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import macroblock as mb
from support import COMMAND, assert_same, program, run_script, script, skip

PRELUDE = """
    import os, sys, warnings
    import numpy as np
    import macroblock as mb
    first = np.random.default_rng(1).integers(0, 255, (96, 128), np.uint8)
    second = np.roll(first, 2, 1)
"""


def test_objects_are_shared_among_threads(clip, frames):
    expected = [mb.flow(frames[0], frame) for frame in frames[:8]]
    with ThreadPoolExecutor(4) as pool:
        for at, flow in enumerate(pool.map(mb.flow, [frames[0]] * 8, frames)):
            assert_same(flow, expected[at])
        for stream in (mb.analyze(clip), mb.analyze(frame for frame in frames)):
            shares = pool.map(list, [stream] * 4)
            assert sorted(pair.frame for share in shares for pair in share) == list(range(1, 24))


def test_work_lets_go_of_the_gil():
    image, ticks, stop = np.zeros((600, 800), np.uint8), [], threading.Event()

    def tick():
        while not stop.wait(0.0005):
            ticks.append(None)

    # With this interval, the other thread runs only if the call lets it.
    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        for _ in range(50):
            ticks or mb.flow(image, image)
        assert ticks
    finally:
        stop.set()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "job",
    [
        # Each would take many minutes, or for ever.
        "mb.Engine('scalar').motion(*[np.tile(first, (20, 20))] * 2, search='exhaustive', range=128)",
        "[*mb.Engine('scalar').motion_stream([np.tile(first, (20, 20))] * 2, block=4, preset='accurate')]",
        "mb.decode_batch([b'P5 2000 2000 255 ' + bytes(4000000)] * 100000, size=(8, 8))",
        "mb.denoise(__import__('itertools').repeat(first), 'out.y4m')",
        "mb.interpolate(sys.argv[1], 'out.mp4', factor=1000)",
        "os.mkfifo('../silent'); mb.shots('../silent')",
    ],
)
def test_ctrl_c(tmp_path, clip, job):
    source = f"""{PRELUDE}
    import signal, threading
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.killpg, (0, signal.SIGINT)).start()
    try:
        {job}
    except KeyboardInterrupt:
        print(mb.motion(first, second).vectors[2, 2, 0])
    """
    (folder := tmp_path / "work").mkdir()
    options = {"cwd": folder, "start_new_session": True, "timeout": 120}
    assert subprocess.check_output(script(source, clip), **options) == b"2.0\n"
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("backend", ["auto", "cpu", "opencl", "wgpu"])
def test_fork(clip, photos, backend):
    source = f"""{PRELUDE}
    import multiprocessing
    try:
        engine = mb.Engine({backend!r}, threads=3)
    except mb.UnavailableError:
        print("unavailable")
        sys.exit()

    def work(_):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            # The IDCT is the quickest to compile for a software GPU.
            samples = engine.idct(np.tile(first, (8, 8)).reshape(-1, 64), [1] * 64)
            images = mb.decode_batch([sys.argv[2]] * 4).images
            made = samples.tobytes(), images.tobytes(), mb.flow(first, second).tobytes()
        return made, engine.last_device.backend, [it.category.__name__ for it in caught]

    def use_inherited_stream(_):
        try:
            next(stream)
        except RuntimeError as error:
            stream.close()
            return str(error)

    expected, stream = work(0), mb.analyze(sys.argv[1])
    next(stream)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.map(work, [0])[0]
        assert "forked" in pool.map(use_inherited_stream, [0])[0]
    if os.fork() == 0:
        del engine
        sys.exit()
    assert os.wait()[1] == 0
    assert found[0] == expected[0] and work(0) == expected and len(list(stream)) == 22
    print(expected[1], found[1], *found[2])
    """
    said = run_script(source, clip, photos[0]).split()
    if said == ["unavailable"]:
        skip(f"{backend} has no device")
    is_host = backend in ("auto", "cpu")
    assert said == (["cpu", "cpu"] if is_host else [backend, "cpu", "FallbackWarning"])


def test_a_process_that_forks_before_any_driver_is_loaded_can_use_one():
    source = f"""{PRELUDE}
    mb.flow(first, second)
    if os.fork() == 0:
        try:
            print(mb.Engine("opencl").device.backend)
        except mb.UnavailableError:
            print("unavailable")
        sys.exit()
    assert os.wait()[1] == 0
    """
    if (said := run_script(source)) == "unavailable\n":
        skip("opencl has no device")
    assert said == "opencl\n"


@pytest.mark.parametrize("fault", ["abort()", "exit(0)"])
def test_a_crashing_driver_is_left_out(tmp_path, fault):
    code = f"#include <stdlib.h>\n__attribute__((constructor)) void start(void) {{ {fault}; }}"
    program("cc", "-shared", "-fPIC", "-o", tmp_path / "bad.so", "-xc", "-", input=code.encode())
    (tmp_path / "bad.icd").write_text(f"{tmp_path}/bad.so\n")
    variables = {"OCL_ICD_VENDORS": str(tmp_path), "VK_DRIVER_FILES": str(tmp_path / "none.json")}
    source = f"""{PRELUDE}
    with warnings.catch_warnings(record=True) as caught:
        assert mb.Engine().device.backend == "cpu"
    assert caught[0].category is mb.FallbackWarning and "bad.icd" in str(caught[0].message)
    try:
        mb.Engine("opencl")
    except mb.UnavailableError as error:
        print("bad.icd" in str(error), mb.devices().problems[0].problem)
    """
    assert run_script(source, **variables) == "True driver-crash\n"
    listing = program(COMMAND, "devices", "--json", env={**os.environ, **variables})
    assert b"driver-crash" in listing


def test_importing_loads_no_driver_and_starts_no_thread():
    source = """
    import os, sys, numpy
    threads, modules = len(os.listdir("/proc/self/task")), set(sys.modules)
    import macroblock
    assert len(os.listdir("/proc/self/task")) == threads
    print(*{name.split(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names)
    print(open("/proc/self/maps").read().lower())
    """
    packages, libraries = run_script(source).split("\n", 1)
    assert packages == "macroblock" and "_native" in libraries
    assert "opencl" not in libraries and "vulkan" not in libraries


@pytest.mark.parametrize("command", [[COMMAND], [sys.executable, "-m", "macroblock"]])
def test_the_command(command):
    def run(*arguments):
        return subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)

    assert run("--version").stdout == f"macroblock {mb.__version__}\n"
    assert (run("shots", "missing.mp4").returncode, run("--wrong").returncode) == (1, 2)
    secret = run("shots", "--start", "https://user:secret@example.invalid/x")
    assert secret.returncode == 2 and "secret" not in secret.stderr


def test_the_command_dies_of_ctrl_c(clip):
    command = [
        "env",
        "--default-signal=INT",
        COMMAND,
        "interpolate",
        clip,
        "--factor",
        "1000",
        "-o",
        "-",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
