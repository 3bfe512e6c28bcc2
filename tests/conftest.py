"""Fixtures that drive the real program. RECON names the binary; the default is build/recon."""

import functools
import subprocess
import tempfile
from pathlib import Path

import pytest
from folders import small_scan
from phantoms import write_ball_scan
from support import PROGRAM, PUBLIC_DATA, Runner


@functools.cache
def why_no_gpu():
    with tempfile.TemporaryDirectory() as folder:
        scan = write_ball_scan(Path(folder) / "probe.h5", width=16, rows=1, views=8)
        keys = [f"input.path={scan.path}", "geometry.center=7.5", "run.backend=cuda"]
        command = [PROGRAM, "--dry-run", *(word for key in keys for word in ("--set", key))]
        result = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    return result.stderr.strip().splitlines()[-1] if result.returncode else None


@pytest.fixture
def gpu(tmp_path):
    """Runs on the CUDA back end; skips without a card."""
    if why_no_gpu():
        pytest.skip(f"no GPU: {why_no_gpu()}")
    return Runner(tmp_path, "cuda")


@pytest.fixture
def cpu(tmp_path):
    """Runs on the CPU back end: for behaviour that no back end affects."""
    return Runner(tmp_path, "cpu")


@pytest.fixture(params=["cpu", "gpu"])
def recon(request):
    """Runs the test once on each back end."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def scan(tmp_path):
    return small_scan(tmp_path)


@pytest.fixture
def path(tmp_path):
    """For a scan that the test writes itself."""
    return tmp_path / "scan.h5"


@pytest.fixture
def folder(tmp_path):
    """For a series of images that the test writes itself."""
    return tmp_path / "views"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def public_data():
    """The folder of measured scans, which is not part of the project; skips where it is absent."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public scans are absent: set RECON_TEST_DATA")
    return PUBLIC_DATA
