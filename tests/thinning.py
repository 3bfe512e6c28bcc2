"""A pytest plug-in for the slow builds: `-p tests.thinning` keeps the first case of each test, then every eighth.

The tests of numerical accuracy run the same code again and again on larger scans, so each file of them counts as one
test.
"""

import collections
import itertools

NUMERICAL = {
    f"test_{name}"
    for name in ("alignment", "center", "cone_beam", "denoise", "divergent_geometry", "examination")
    + ("fast_backprojection", "iterative", "rings", "tilt")
}


def pytest_collection_modifyitems(items):
    counters = collections.defaultdict(itertools.count)

    def group(item):
        on_gpu = "gpu" in item.name or "gpu" in item.fixturenames
        return item.path, on_gpu if item.path.stem in NUMERICAL else item.originalname

    items[:] = [item for item in items if next(counters[group(item)]) % 8 == 0]
