"""The includes of src/ and cuda/ follow the layers of docs/architecture.md, and form no circle."""

import graphlib
import re

import pytest
from support import ROOT

# From the bottom. A file may include its own layer and those before it.
LAYERS = [
    *("base", "geometry", "primitives", "backend", "params", "cli", "scan", "volume", "input", "operators"),
    *("methods", "formulas", "cpu", "cuda", "plan", "pipeline", "analysis", "migration", "run", "main"),
]


def module_of(path):
    """A source file and the header of the same name are one module: `scan/stack/plain`."""
    return path.removeprefix("src/").rsplit(".", 1)[0]


def read_includes():
    """For each module, those that it includes."""
    graph = {}
    for path in [*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("cuda/*.cu*")]:
        module = module_of(str(path.relative_to(ROOT)))
        names = re.findall(r'^\s*#\s*include "(.+)"', path.read_text(), re.M)
        included = {module_of(f"cuda/{name}" if name.endswith(".cuh") else name) for name in names}
        graph.setdefault(module, set()).update(included - {module})
    return graph


def upward_includes(graph):
    def height(module):
        return LAYERS.index(module.split("/")[0])

    return [(module, other) for module, others in graph.items() for other in others if height(other) > height(module)]


def test_no_file_includes_a_higher_layer():
    graph = read_includes()
    assert {module.split("/")[0] for module in graph} == set(LAYERS)
    assert set().union(*graph.values()) <= set(graph), "an include does not give its path from src/"
    assert upward_includes(graph) == []
    assert upward_includes(graph | {"cpu/filter": {"plan/plan"}}) == [("cpu/filter", "plan/plan")]


def test_no_modules_include_each_other_in_a_circle():
    graph = read_includes()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph | {"scan/scan": {"scan/open"}}).prepare()


def test_the_pipeline_names_no_particular_operator_or_method():
    general = {"operators/corrections", "operators/denoisers", "operators/convert", "methods/methods"}
    graph = read_includes()
    used = {other for module in graph if module.startswith(("pipeline/", "plan/")) for other in graph[module]}
    assert {module for module in used if module.startswith(("operators/", "methods/"))} == general
