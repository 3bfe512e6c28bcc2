"""A pytest plug-in for the slow builds: `-p tests.thinning` keeps the first case of each test, then every eighth.

That keeps every test of the readers and parsers. Elsewhere, tests run the same code again and again, so a file counts
as one test. Those about accuracy, whose scans are large, keep every eighth case, and those about runs every fourth.
"""

import collections
import itertools

import pytest

ACCURACY = ("alignment", "center", "cone_beam", "denoise", "divergent_geometry", "examination", "exposure")
ACCURACY += ("fast_backprojection", "iterative", "reconstruction", "rings", "tilt")
RUNS = ("corrections", "folder_findings", "many_scans", "shards", "sinograms", "stored_volumes", "sweep", "time_series")
STRIDES = {f"test_{name}": 8 for name in ACCURACY} | {f"test_{name}": 4 for name in RUNS}


@pytest.hookimpl(trylast=True)  # so that it thins only what -k has left
def pytest_collection_modifyitems(items):
    counters = collections.defaultdict(itertools.count)

    def is_kept(item):
        on_gpu = "gpu" in item.name or "gpu" in item.fixturenames
        group = item.path, on_gpu if item.path.stem in STRIDES else item.originalname
        return next(counters[group]) % STRIDES.get(item.path.stem, 8) == 0

    items[:] = filter(is_kept, items)
