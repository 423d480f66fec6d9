import os
import subprocess
import sys

import numba
import numpy as np

from coloseek_engine.imaging.peaks import vertex
from coloseek_engine.search.like.pixel_evidence import weigh_pixels
from coloseek_engine.search.like.rehearsal import needs_rehearsal, rehearse
from coloseek_engine.warmup import warm_up

KERNEL = """
from coloseek_engine.kernels.simd import kernel
from coloseek_toy.inner import scaled

@kernel
def outer(number):
    return scaled(number) + 1
"""
INNER = """
from coloseek_engine.kernels.simd import kernel
from coloseek_toy import settings

@kernel
def scaled(number):
    return number * settings.FACTOR
"""
PROGRAM = "from coloseek_toy.outer import outer; print(outer(10), len(outer.stats.cache_hits))"


def run(folder, factor, prelude=""):
    (folder / "coloseek_toy").mkdir(exist_ok=True)
    for name, text in {"__init__": "", "outer": KERNEL, "inner": INNER, "settings": f"FACTOR = {factor}"}.items():
        (folder / f"coloseek_toy/{name}.py").write_text(text)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", prelude + PROGRAM]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=True)


def test_a_kernel_is_cached_until_something_that_it_imports_changes(tmp_path):
    assert [run(tmp_path, factor).stdout.split() for factor in (2, 2, 3)] == [["21", "0"], ["21", "1"], ["31", "0"]]


def test_the_functions_of_a_host_are_compiled_as_usual():
    assert vertex(1.0, 3.0, 1.0) == 0
    callback = numba.cfunc("float64(float64)")(lambda right: vertex(1.0, 3.0, right) + np.zeros(1)[0])
    assert callback.ctypes(3.0) == 0.5


def test_without_a_writable_folder_it_runs_and_says_what_to_set(tmp_path):
    nowhere = (
        "from coloseek_engine.kernels import cache; cache._possible_folders = lambda: [cache.Path('/dev/null/a')]; "
    )
    result = run(tmp_path, 2, nowhere)
    assert result.stdout.split() == ["21", "0"]
    assert "NUMBA_CACHE_DIR" in result.stderr


def test_the_rehearsal_compiles_what_a_search_calls():
    warm_up()
    rehearse()
    assert len(weigh_pixels.signatures) == 1 and not needs_rehearsal()
