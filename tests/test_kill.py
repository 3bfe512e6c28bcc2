"""SIGKILL at any moment, and then the same command, gives the files of a run that was never interrupted."""

import collections
import random
import shutil
import signal
import time

import pytest
from folders import ALL_FORMATS, CLIPPING, SEVERAL_CHUNKS, assert_nothing_broken, assert_same_folder, small_scan
from injection import fault, operations, start

KILLS_PER_FORMAT = 20


@pytest.mark.parametrize("form", ALL_FORMATS)
def test_kills_at_random_file_operations(cpu, tmp_path, form):
    """The moment is the Nth operation in the output folder, so every kill lands between its creation and the end.

    The other threads are then wherever they happen to be. Every fourth run is killed while it replaces an older result.
    """
    scan, out = small_scan(tmp_path, rows=66 if form == "zarr" else 10), tmp_path / "out"
    keys = CLIPPING | {"output.format": form, "output.path": out, "output.overwrite": "yes", "run.threads": 3}
    keys |= SEVERAL_CHUNKS | {"input.views": "::6"} if form == "zarr" else {}
    older = cpu(scan, {"output.format": form, "input.rows": "1:8"}).folder
    match, generator = f"* {out}*", random.Random(form)

    def reset(replacing):
        shutil.rmtree(out, ignore_errors=True)
        if replacing:
            shutil.copytree(older, out)

    counts = {}
    for replacing in (True, False):
        reset(replacing)
        counts[replacing] = len(operations(cpu, scan, keys, match)[1])
    expected, resumed = out.rename(tmp_path / "expected"), 0
    for kill in range(KILLS_PER_FORMAT):
        replacing = kill % 4 == 3
        reset(replacing)
        moment = generator.randint(1, counts[replacing])
        cpu(scan, keys, env=fault(match, at=moment, signal=signal.SIGKILL), status=-signal.SIGKILL)
        assert_nothing_broken(out, expected, *[older] * replacing)
        resumed += "resuming" in cpu(scan, keys).stderr
        assert_same_folder(out, expected)
    assert resumed >= KILLS_PER_FORMAT // 4


def slices_written(folder):
    files = collections.Counter(path.parent.parent.name for path in folder.glob("*.zarr/*/c/*/*/0"))
    blocks = [block for block, count in files.items() if count == 3]  # two rows of chunks, and one in level 1
    journal = folder / "volume.journal"
    try:
        entries = journal.read_bytes()[32:]
    except FileNotFoundError:
        return len(list(folder.glob("slice_*.tif"))) + 32 * len(blocks)
    return sum(any(entries[at : at + 16]) for at in range(0, len(entries), 16))


@pytest.mark.parametrize("form", ["tiff", "hdf5", "hdf5-parts", "zarr"])
def test_kills_from_outside(recon, tmp_path, form):
    """On each back end, and without the fault library. A run that ends before the kill is started afresh."""
    scan, out = small_scan(tmp_path, rows=384), tmp_path / "out"
    keys = {"output.format": form, "output.type": "uint16", "reconstruction.size": 128, "output.sync": "yes"}
    expected = recon(scan, keys | {"output.sync": "no"}).folder
    keys |= {"output.path": out, "run.threads": 2}
    for _ in range(10):
        shutil.rmtree(out, ignore_errors=True)
        process, target = start(recon, scan, keys), random.Random(form).randint(10, 100)
        while process.poll() is None and slices_written(out) < target:
            time.sleep(0.0005)
        process.kill()
        _, messages = process.communicate()
        assert process.returncode in (0, -signal.SIGKILL), messages
        if process.returncode and 0 < slices_written(out) < 384:
            break
    else:
        pytest.fail("no kill landed among the slices")
    assert_nothing_broken(out, expected)
    assert 0 < recon(scan, keys | {"output.sync": "no"}).record["processes"][-1]["written"] <= 384 - target
    assert_same_folder(out, expected)
