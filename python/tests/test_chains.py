import gc
import pickle
import shutil
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hepreco
from support import assert_as_written, assert_same, program, read_csv


@pytest.mark.parametrize(("name", "first"), [("pixel", "hits"), ("its", "clusters"), ("ecal", "digis")])
def test_each_chain_gives_what_the_program_writes(sample, name, first):
    data = sample(name)
    results = data.chain(dump="all").run(**{first: data.simulated(first)})
    filled = [stage for stage, table in results.items() if table.n_rows]
    assert len(filled) >= 3
    for stage in filled:
        assert_as_written(results[stage], data.expected(stage))


@pytest.mark.parametrize(
    ("name", "first", "stage", "needs"),
    [
        ("pixel", "hits", "doublets", ""),
        ("pixel", "hits", "connections", "doublets"),
        ("pixel", "hits", "tuples", "connections"),
        ("pixel", "hits", "fits", "tuples"),
        ("pixel", "hits", "tracks", "tuples fits"),
        ("pixel", "hits", "vertices", "tracks"),
        ("its", "clusters", "vertices", ""),
        ("its", "clusters", "tracklets", "vertices"),
        ("its", "clusters", "cells", "tracklets"),
        ("its", "clusters", "neighbours", "cells"),
        ("its", "clusters", "roads", "cells neighbours"),
        ("its", "clusters", "fits", "roads"),
        ("its", "clusters", "tracks", "fits"),
    ],
)
def test_a_stage_runs_alone_on_the_programs_dumps(sample, tmp_path, name, first, stage, needs):
    data = sample(name)
    files = [data.truth / f"{first}.csv", *(data.output / f"{need}.csv" for need in needs.split())]
    for file in [*files, *data.truth.glob("modules.csv")]:
        shutil.copy(file, tmp_path)
    vertices = ["--vertices", tmp_path / "vertices.csv"] if needs == "vertices" else []
    program(name, tmp_path, *vertices, "--stop-after", stage, "-o", tmp_path / "out")
    table = data.chain().run(stage, **{file.stem: read_csv(file) for file in files})[stage]
    assert_as_written(table, read_csv(tmp_path / "out" / f"{stage}.csv"))


def test_results_are_inputs_of_the_same_chain(chain, hits):
    whole = chain.run(hits=hits)
    tuples = chain.run("tuples", hits=hits)["tuples"]
    assert_same(chain.run(hits=hits, tuples=tuples)["tracks"], whole["tracks"])


def test_a_column_outlives_later_runs_and_its_chain(pixel, hits):
    chain = pixel.chain()
    pt = chain.run(hits=hits)["tracks"]["pt"]
    before = pt.copy()
    gc.collect()
    chain.run(hits=hits[hits.event > 0])
    chain.close()
    pixel.chain().run(hits=hits[hits.event > 1])
    np.testing.assert_array_equal(pt, before)


def test_dropped_results_do_not_count_as_the_chains_memory(pixel, hits):
    chain = pixel.chain(threads=1)
    for _ in range(3):
        chain.run(hits=hits)
    peak = chain.peak_bytes
    for _ in range(5):
        chain.run(hits=hits)
    assert chain.peak_bytes == peak > 0


def test_no_column_is_copied(chain):
    n = 200_000
    rows = np.zeros(n, [("pt", "f4"), ("zip", "f4"), ("var_zip", "f4"), ("quality", "i4")])
    rows["var_zip"] = 1
    for tracks in (rows, {name: rows[name].copy() for name in rows.dtype.names}):
        tracemalloc.start()
        vertices = chain.run(tracks=tracks)["vertices"]
        allocated = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert vertices.n_events == 1
        assert allocated < n  # a quarter of one column


def test_outputs_are_views_of_the_librarys_memory(chain, hits):
    tracks = chain.run(hits=hits)["tracks"]
    assert not tracks["pt"].flags.owndata
    assert not isinstance(tracks["pt"].base, np.ndarray)


def test_the_gil_is_released_during_a_run(chain, hits, monkeypatch):
    """With a switch interval of a minute, the other thread can only advance while the GIL is given up."""
    ticks, during, done = [], [], threading.Event()

    class Watched:
        def __getattr__(self, name):
            return getattr(real, name)

        def hepreco_run(self, *arguments):
            before = len(ticks)
            status = real.hepreco_run(*arguments)
            during.append(len(ticks) - before)
            return status

    def tick():
        while not done.wait(1e-4):
            ticks.append(1)

    real, interval = hepreco.chain.lib, sys.getswitchinterval()
    monkeypatch.setattr(hepreco.chain, "lib", Watched())
    sys.setswitchinterval(60)
    thread = threading.Thread(target=tick)
    thread.start()
    try:
        while not any(during) and len(during) < 200:
            chain.run(hits=hits)
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
    assert any(during)


def test_threads_may_share_a_chain_or_have_their_own(pixel, hits):
    shared = pixel.chain(threads=1)
    events = [event for _, event in hits.groupby("event")] * 2
    alone = [shared.run(hits=event)["tracks"] for event in events]
    for chain_for in (lambda: shared, lambda: pixel.chain(threads=1)):
        with ThreadPoolExecutor(3) as pool:
            futures = [pool.submit(chain_for().run, hits=event) for event in events]
        for future, expected in zip(futures, alone, strict=True):
            assert_same(future.result()["tracks"], expected)


def test_options_take_python_values(chain, hits):
    default = chain.run(hits=hits)["tracks"]
    chain.set(min_hits=4, keep_rejected=np.True_, dump=["doublets", "fits"], isa="base")
    results = chain.run(hits=hits)
    assert set(results) == {"doublets", "fits", "tracks", "vertices"}
    assert results["tracks"]["n_hits"].min() == 4 > default["n_hits"].min()
    assert results["tracks"]["quality"].min() < default["quality"].min()
    assert chain.backend == "base"
    assert chain.step_times["doublets"] > 0
    chain.set(min_hits=None, keep_rejected=False)
    assert_same(chain.run(hits=hits)["tracks"], default)


def test_results_can_be_pickled(chain, hits):
    tracks = chain.run(hits=hits)["tracks"]
    assert_same(pickle.loads(pickle.dumps(tracks)), tracks)
