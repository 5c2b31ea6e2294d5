"""The tools on tables in memory give what the program gives on their files."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import hepreco
from hepreco._library import chain_names
from hepreco._prefix import PREFIX
from hepreco.table import concatenate
from support import TOP, assert_as_written, assert_same, program

CHAINS = ["pixel", "its", "ecal"]


@pytest.mark.parametrize("name", CHAINS)
def test_results_and_scores_are_the_programs(sample, run, name):
    data, results = run(name)
    assert data.chain_name == name
    for stage, table in results.items():
        if table.n_rows:
            assert_as_written(table, sample(name).expected(stage))
    scores = hepreco.score(results, data)
    assert dict(scores) == json.loads(program("score", sample(name).output, sample(name).truth, "--json").stdout)
    assert str(scores) == program("score", sample(name).output, sample(name).truth).stdout.rstrip()


@pytest.mark.parametrize("name", sorted({*chain_names()} - {*CHAINS}))
def test_any_other_chain(name, tmp_path):
    data = hepreco.simulate(name, events=1, pileup=2)
    results = hepreco.reconstruct(data)
    assert hepreco.score(results, data)["efficiency"] > 0.5
    assert (hepreco.true_particles(results, data) >= 0).mean() > 0.5
    hepreco.write(results, tmp_path / "out", "parquet")
    assert hepreco.compare(results, tmp_path / "out")


def test_a_simulation_in_memory_is_the_programs(run):
    data = hepreco.simulate("pixel", events=3, pileup=4)
    assert data.keys() == run("pixel")[0].keys()
    for name in data:
        for column in data[name]:
            np.testing.assert_array_equal(
                data[name][column], run("pixel")[0][name][column].astype(data[name][column].dtype)
            )


@pytest.mark.parametrize("options", [{"detector": "phase2"}, {"field": 2}, {"raw": True}])
def test_data_carries_its_context(options, tmp_path):
    flags = [f"--{key}" if value is True else f"--set={key}={value}" for key, value in options.items()]
    program("pixel", "--events=1", "--set=pileup=2", *flags, "-o", tmp_path / "theirs")
    data = hepreco.simulate("pixel", events=1, pileup=2, **options)
    first = next(iter(data))
    assert hepreco.compare(hepreco.reconstruct(data), tmp_path / "theirs")
    assert hepreco.compare(data.chain().run(**{first: data[first]}), tmp_path / "theirs")
    hepreco.write(data, tmp_path / "sim")
    program("pixel", tmp_path / "sim", "-o", tmp_path / "again")
    assert hepreco.compare(tmp_path / "again", tmp_path / "theirs")


def test_a_chains_results_carry_its_options(tmp_path):
    data = hepreco.simulate("pixel", events=1, pileup=2, detector="phase2")
    chain = hepreco.Chain("pixel", detector="phase2", threads=1, fit="riemann")
    chain.set_conditions(**data.conditions)
    results = chain.run(hits=data["hits"])
    assert dict(hepreco.score(results, data)) == dict(hepreco.score(hepreco.reconstruct(data, fit="riemann"), data))
    hepreco.write(results, tmp_path / "out")
    again = hepreco.read(tmp_path / "out")
    assert (again.detector, again.record["options"]["fit"]) == ("phase2", "riemann")


def test_chunks_make_up_the_whole(pixel, run):
    chunks = list(hepreco.read(pixel.truth, chunk=2))
    assert [chunk["hits"].events.tolist() for chunk in chunks] == [[0, 1], [2]]
    assert all("modules" in chunk.conditions for chunk in chunks)
    assert_same(concatenate([hepreco.reconstruct(chunk)["tracks"] for chunk in chunks]), run("pixel")[1]["tracks"])


@pytest.mark.parametrize("name, table", [("pixel", "hits"), ("its", "clusters"), ("ecal", "digis")])
def test_a_bare_file_is_recognised(sample, tmp_path, name, table):
    (tmp_path / "x.csv").symlink_to(sample(name).truth / f"{table}.csv")
    data = hepreco.read(tmp_path / "x.csv")
    assert (data.chain_name, list(data)) == (name, [table])


def test_compare_finds_a_change_and_takes_tolerances(run):
    tracks = run("pixel")[1]["tracks"].to_pandas().copy()
    tracks["chi2"] *= 1.01
    comparison = hepreco.compare(tracks, run("pixel")[1]["tracks"])
    assert not comparison and "chi2" in str(comparison) and "/tmp" not in str(comparison)
    assert hepreco.compare(tracks, run("pixel")[1]["tracks"], relative={"chi2": 0.02})


def test_a_refused_event_stays_so(run, tmp_path):
    data = hepreco.read(run("pixel")[0])
    data["hits"]["layer"][data["hits"].offsets[1]] = 77
    with pytest.raises(hepreco.RefusedError, match="event 1") as caught:
        hepreco.reconstruct(data)
    hepreco.write(caught.value.results, tmp_path / "out", "parquet")
    assert list(hepreco.read(tmp_path / "out")["tracks"].refusals) == [1]
    with pytest.warns(hepreco.HeprecoWarning, match="1 event that the run refused"):
        assert hepreco.score(caught.value.results, data)["events"] == 2


def test_explain_tune_and_report(pixel, run, tmp_path):
    data, results = run("pixel")
    assert dict(hepreco.explain(data)) == json.loads(program("explain", pixel.truth, "--json").stdout)
    hepreco.tune(hepreco.simulate("pixel", events=4, pileup=8), output=tmp_path / "tuned.json")
    assert hepreco.score(hepreco.reconstruct(data, detector=tmp_path / "tuned.json"), data)["efficiency"] > 0.8
    report = hepreco.report(results, data, output=tmp_path / "report.html")
    assert '"efficiency"' in report.html and '"display"' in report.html
    assert hepreco.report(results, data)._repr_html_().startswith("<iframe")


@pytest.mark.parametrize("name, inputs, number", [("pixel", "hits", "hit"), ("its", "clusters", "cluster")])
def test_hits_tracks_and_particles(run, name, inputs, number):
    data, results = run(name)
    hits, tracks = data[inputs], results["tracks"]
    track_of = hepreco.hit_tracks(hits, tracks)
    expected = {}
    for row, (event, numbers) in enumerate(zip(tracks["event"], tracks["hits"], strict=True)):
        for hit in numbers:
            expected.setdefault((event, hit), row)
    assert track_of.tolist() == [expected.get(key, -1) for key in zip(hits["event"], hits[number], strict=True)]
    particle_of, on_track = hepreco.true_particles(results, data), track_of >= 0
    assert (particle_of[track_of[on_track]] == hits["particle"][on_track]).mean() > 0.9
    assert (particle_of < 0).sum() == (hepreco.score(results, data).matches.n_rows - tracks.n_rows) * -1


@pytest.mark.parametrize("name", ["pixel", "its"])
def test_momentum_and_covariance(run, name):
    tracks = run(name)[1]["tracks"]
    np.testing.assert_allclose(np.hypot(tracks.px, tracks["py"]), tracks["pt"], 1e-6)
    np.testing.assert_allclose(np.arcsinh(tracks.pz / tracks["pt"]), tracks["eta"], atol=1e-6)
    np.testing.assert_allclose(np.exp(1j * np.arctan2(tracks.py, tracks.px)), np.exp(1j * tracks["phi"]), atol=1e-5)
    assert (np.linalg.eigvalsh(tracks.covariance) > 0).all()
    place, column = ((2, 1), "cov_tip_q") if name == "pixel" else ((3, 1), "in_c7")
    np.testing.assert_array_equal(tracks.covariance[:, place[0], place[1]], tracks[column])


def test_results_print(run):
    _, results = run("pixel")
    assert "loose" in str(results["tracks"]) and "<table" in results._repr_html_()
    assert f"tracks: {results['tracks'].n_rows} rows" in repr(results)


@pytest.mark.parametrize("output", [None, "out"])
def test_ctrl_c_stops_a_long_run(output, tmp_path):
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        hepreco.reconstruct(None, "pixel", events=10**6, pileup=2, output=output and tmp_path / output)
    assert not (tmp_path / "out/tracks.csv").exists()


def test_progress_shows_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(time, "monotonic", iter(range(10**6)).__next__)
    list(hepreco.read(None, "pixel", chunk=1, events=2, pileup=1))
    assert "2 events" in capsys.readouterr().err


def test_a_plugin_adds_its_table(run, tmp_path):
    plugin = tmp_path / "own_stage.so"
    command = ["cc", "-shared", "-fPIC", f"-I{PREFIX}/include", TOP / "examples/own_stage.c", "-o", plugin]
    subprocess.run([*command, "-lm"], check=True)
    data, plain = run("pixel")
    chain = hepreco.Chain("pixel", plugin=plugin)
    chain.set_conditions(**data.conditions)
    results = chain.run(hits=data["hits"])
    (name,) = results.keys() - plain.keys()
    assert results[name].n_rows == plain["tracks"].n_rows
    assert_same(hepreco.reconstruct(data, plugin=plugin)[name], results[name])
    hepreco.write(results, tmp_path / "out", "parquet")
    assert_same(hepreco.read(tmp_path / "out")[name], results[name])
