"""The option adaptive_vertices of the pixel and ITS chains, and the errors of their vertices."""

import csv
import shutil
import statistics
from collections import defaultdict
from pathlib import Path

import pytest
from program import hepreco, read_rows, tables, write_rows

ON = ["--set", "adaptive_vertices=true"]
NEW = {"adaptive_vertices.csv", "adaptive_links.csv"}
SAMPLES = {"pixel": ["--events", 20, "--set", "pileup=6"], "its": ["--events", 4, "--set", "rofs=30"]}
DISPLACED = ["--set", "beam_x=0.2", "--set", "beam_y=-0.1"]
chains = pytest.mark.parametrize("chain", SAMPLES)


def records(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adaptive")
    for chain, options in SAMPLES.items():
        hepreco("simulate", chain, *options, "-o", folder / chain)
        hepreco(chain, folder / chain, *ON, "--threads", 1, "-o", folder / f"{chain}-out")
    return folder


def pulls(truth, found, axis):
    """Of each vertex, to the nearest collision that it could be: a late one has its clusters in the next ROF."""
    collisions, values = defaultdict(list), []
    for true in records(truth / "vertices.csv"):
        for delay in (0, 1):
            collisions[true["event"], int(true.get("rof", 0)) + delay].append(true)
    for vertex in records(found):
        near = collisions[vertex["event"], int(vertex.get("rof", 0))]
        nearest = min(near, key=lambda other, z=float(vertex["z"]): abs(float(other["z"]) - z))
        error = float(vertex["z_err"]) if "z_err" in vertex else float(vertex[f"var_{axis}"]) ** 0.5
        values.append((float(vertex[axis]) - float(nearest[axis])) / error)
    return values


def width(values):
    """It holds 68% of them, and is known to 3%."""
    assert len(values) > 900
    return sorted(map(abs, values))[int(0.6827 * len(values))]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    hepreco("simulate", "pixel", "--events", 30, "-o", folder / "pixel")
    hepreco("simulate", "its", "--events", 5, "--set", "rofs=100", *DISPLACED, "-o", folder / "its")
    return folder


@chains
@pytest.mark.parametrize("constraint", ["true", "false"])
def test_the_vertices_are_the_true_ones_within_their_errors(many, chain, constraint):
    hepreco(chain, many / chain, *ON, "--set", f"adaptive_beam_constraint={constraint}", "-o", "out")
    for axis in "xyz":
        values = pulls(many / chain, "out/adaptive_vertices.csv", axis)
        assert 0.9 < width(values) < 1.1, axis
        assert sum(abs(value) < 5 for value in values) > 0.97 * len(values)


def test_the_errors_of_the_pixel_chains_own_vertices(many):
    hepreco("pixel", many / "pixel", "-o", "out")
    assert 0.9 < width(pulls(many / "pixel", "out/vertices.csv", "z")) < 1.1


@chains
def test_each_track_has_a_link_that_agrees_with_the_vertices(samples, chain):
    out = samples / f"{chain}-out"
    tracks, links = records(out / "tracks.csv"), records(out / "adaptive_links.csv")
    assert [(row["event"], row["track"]) for row in links] == [(row["event"], row["track"]) for row in tracks]
    assert all((float(link["weight"]) > 0.5) == (link["vertex"] != "-1") for link in links)
    members = {}
    for link, track in zip(links, tracks, strict=True):
        if link["vertex"] != "-1":
            members.setdefault((link["event"], link["vertex"], track.get("rof")), []).append(link["track"])
    vertices = records(out / "adaptive_vertices.csv")
    assert members == {(row["event"], row["vertex"], row.get("rof")): row["tracks"].split() for row in vertices}
    assert sum(map(len, members.values())) > 0.7 * len(tracks)
    assert statistics.median(abs(float(link["tip"])) for link in links if link["vertex"] != "-1") < 0.01


@chains
def test_threads_and_batches_change_no_byte(samples, chain):
    hepreco(chain, samples / chain, *ON, "--threads", 2, "--set", "batch=3", "-o", "out")
    assert tables("out") == tables(samples / f"{chain}-out")
    hepreco("compare", "out", samples / f"{chain}-out")


@chains
def test_compare_sees_a_changed_link(samples, chain):
    shutil.copytree(samples / f"{chain}-out", "out")
    header, *rows = read_rows("out/adaptive_links.csv")
    rows[0][header.index("tip")] = "0.5"
    write_rows("out/adaptive_links.csv", [header, *rows])
    assert "adaptive_links" in hepreco("compare", "out", samples / f"{chain}-out", status=1).stdout


@chains
def test_a_rerun_without_the_option_leaves_only_the_other_tables(samples, chain):
    hepreco(chain, samples / chain, *ON, "--dump", "all", "-o", "out")
    before = tables("out")
    hepreco(chain, samples / chain, "--dump", "all", "-o", "out")
    assert set(before) >= NEW
    assert tables("out") == {name: data for name, data in before.items() if name not in NEW}


def test_a_pixel_run_can_start_from_the_fits_but_not_from_the_tracks(samples):
    made = samples / "pixel-out"
    hepreco("pixel", samples / "pixel", "--dump", "all", "--stop-after", "fits", "-o", "dump")
    hepreco("pixel", "dump", *ON, "-o", "out")
    assert all(tables("out")[name] == tables(made)[name] for name in NEW)
    done = hepreco("pixel", made / "tracks.csv", *ON, "-o", "lacking", status=None)
    assert done.returncode != 0
    assert "start from the hits" in done.stderr


def test_a_time_frame_without_tracks_has_no_vertices(samples):
    write_rows("clusters.csv", read_rows(samples / "its" / "clusters.csv")[:3])
    hepreco("its", "clusters.csv", *ON, "-o", "out")
    assert all(len(read_rows(Path("out") / name)) == 1 for name in NEW)
