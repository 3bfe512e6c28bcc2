"""A pytest plug-in for the slow builds: `-p tests.thinning` keeps the first case of each test, then every eighth."""

import collections
import itertools


def pytest_collection_modifyitems(items):
    counters = collections.defaultdict(itertools.count)
    items[:] = [item for item in items if next(counters[item.path, item.originalname]) % 8 == 0]
