"""Parquet and ROOT: our own files, other projects' layouts, and bad ones."""

import sys

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

import hepreco
from support import DATA, TOP, assert_as_written, assert_same, needs_data, program, python_program, read_csv

FORMS = [
    ("parquet", {}),
    ("parquet", {"per_event": True}),
    ("root", {}),
    ("root", {"per_event": True}),
    ("root", {"rntuple": True}),
    ("root", {"rntuple": True, "per_event": True}),
]


def write_tree(path, branches, name="tree", mode=uproot.recreate):
    branches = {key: ak.Array(values) for key, values in branches.items()}
    with mode(path) as file:
        file.mktree(name, {key: array.type.content for key, array in branches.items()}).extend(branches)
    return path


def by_event(table, values):
    return ak.unflatten(np.asarray(values), np.diff(table.offsets))


@pytest.mark.parametrize("form, options", FORMS)
@pytest.mark.parametrize("name", ["pixel", "its"])
def test_an_output_survives(run, tmp_path, name, form, options):
    results = run(name)[1]
    hepreco.write(results, tmp_path / "out", form, **options)
    back = hepreco.read(tmp_path / "out")
    assert back.keys() == results.keys() and back.record["configuration"] == results.record["configuration"]
    for stage in ("tracks", "vertices"):
        assert_same(back[stage], results[stage])
        assert back[stage].labels == results[stage].labels
    assert hepreco.compare(results, tmp_path / "out").same


@pytest.mark.parametrize("form", ["parquet", "root"])
def test_the_files_of_a_released_version_open_whole(form):
    kept = TOP / "tests/compatibility/0.2.0"
    tracks = hepreco.read(kept / f"tracks.{form}")["tracks"]
    assert_as_written(tracks, read_csv(kept / "tracker/tracks.csv"))


@pytest.mark.parametrize("form", ["parquet", "root"])
@pytest.mark.parametrize("name", ["pixel", "its", "ecal"])
def test_the_program_writes_and_reads_a_dump(sample, tmp_path, name, form):
    python_program(name, sample(name).truth, "--dump", "all", "--format", form, "-o", tmp_path)
    assert not list(tmp_path.glob("*.csv"))
    assert hepreco.compare(tmp_path, sample(name).output).same
    assert dict(hepreco.score(tmp_path, sample(name).truth)) == dict(
        hepreco.score(sample(name).output, sample(name).truth)
    )


@pytest.mark.parametrize("ending, options", [*FORMS, ("csv", {}), ("h5", {})])
def test_one_table_in_chunks(pixel, run, tmp_path, ending, options):
    path = tmp_path / f"x.{ending}"
    hepreco.write((chunk["hits"] for chunk in hepreco.read(pixel.truth, chunk=2)), path, **options)
    results = hepreco.reconstruct(path, modules=pixel.truth / "modules.csv")
    assert_same(results["tracks"], run("pixel")[1]["tracks"])
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_words_keep_their_meaning_from_chunk_to_chunk(tmp_path):
    row = {"pt": [1.0], "eta": [0.0], "phi": [0.0], "zip": [0.0]}
    chunks = (pd.DataFrame({"event": [n], "quality": [word], **row}) for n, word in enumerate(["tight", "loose"]))
    hepreco.write(chunks, tmp_path / "tracks.root")
    assert hepreco.read(tmp_path / "tracks.root", "pixel")["tracks"].to_pandas().quality.tolist() == ["tight", "loose"]


def test_events_go_on_across_row_groups(pixel, hits, run, tmp_path):
    hits.rename(columns={"event": "EventNumber", "x": "X"}).to_parquet(tmp_path / "x.parquet", row_group_size=1001)
    results = hepreco.reconstruct(tmp_path / "x.parquet", modules=pixel.truth / "modules.csv")
    assert_same(results["tracks"], run("pixel")[1]["tracks"])


@pytest.mark.parametrize("form", ["parquet", "root"])
def test_a_list_of_records_for_each_event(pixel, run, tmp_path, form):
    events = run("pixel")[0]["hits"].to_awkward()
    if form == "parquet":
        ak.to_parquet(events, tmp_path / "x")
    else:
        with uproot.recreate(tmp_path / "x") as file:
            file.mkrntuple("events", ak.Array({"hits": events}))
    results = hepreco.reconstruct(tmp_path / "x", modules=pixel.truth / "modules.csv")
    assert_same(results["tracks"], run("pixel")[1]["tracks"])


@pytest.mark.parametrize("form, options", [one for one in FORMS if one[1].get("per_event")])
def test_empty_events_and_tables(tmp_path, form, options):
    for offsets in ([0, 0, 2, 2], [0, 0, 0, 0]):
        columns = {name: np.ones(offsets[-1], "f4") for name in "xyz"}
        hepreco.write(hepreco.Table(columns, offsets, [5, 3, 9]), tmp_path / f"x.{form}", **options)
        hits = hepreco.read(tmp_path / f"x.{form}")["hits"]
        assert (hits.events.tolist(), hits.offsets.tolist()) == ([5, 3, 9], offsets)


@pytest.fixture(scope="module")
def barrel():
    """Events in TrackML's detector, in mm as the other projects have them."""
    data = hepreco.simulate("pixel", detector="trackml", events=3, pileup=1)
    hits, particles = data["hits"], data["particles"]
    positions = {axis: 10 * hits[axis] for axis in "xyz"}
    truth = {name: particles[name] for name in ("px", "py", "pz")} | {f"v{a}": 10 * particles[f"v{a}"] for a in "xyz"}
    return hits, positions, particles, truth


def assert_efficient(path, **options):
    data = hepreco.read(path, **options)
    assert data.detector == "trackml" and data["hits"].events.tolist() == [0, 1, 2]
    assert hepreco.score(hepreco.reconstruct(data), data)["efficiency"] > 0.85


@pytest.mark.parametrize("in_parts", [False, True])
def test_acts_trees_in_the_order_of_their_threads(barrel, tmp_path, in_parts):
    hits, positions, particles, truth = barrel

    def barcode(numbers, prefix):
        if not in_parts:
            return {"particle_id": np.where(numbers < 0, 0, (1 << 52) + (numbers.astype("i8") + 1 << 24)).astype("u8")}
        parts = {"vertex_primary": numbers >= 0, "particle": numbers + 1}
        names = ["vertex_primary", "vertex_secondary", "particle", "generation", "sub_particle"]
        return {prefix + name: np.asarray(parts.get(name, 0 * numbers), "u4") for name in names}

    branches = {"event_id": hits["event"].astype("u4"), "geometry_id": hits["layer"].astype("u8")}
    branches |= {f"t{axis}": values for axis, values in positions.items()} | barcode(hits["particle"], "barcode_")
    order = np.argsort((hits["event"] + 1) % 3, kind="stable")
    write_tree(tmp_path / "hits.root", {name: values[order] for name, values in branches.items()}, "hits")
    lists = {**truth, "q": particles["charge"].astype("f4"), **barcode(particles["particle"], "")}
    branches = {"event_id": particles.events} | {name: by_event(particles, values) for name, values in lists.items()}
    write_tree(tmp_path / "particles.root", {name: values[[1, 0, 2]] for name, values in branches.items()}, "particles")
    assert_efficient(tmp_path / "hits.root")
    assert hepreco.score(hepreco.reconstruct(tmp_path), tmp_path)["efficiency"] > 0.85
    with pytest.raises(hepreco.InputError, match="particles.root has true particles"):
        hepreco.read(tmp_path / "particles.root")


def test_colliderml(barrel, tmp_path):
    hits, positions, particles, truth = barrel
    ids = {"particle_id": (hits["particle"] + 1).astype("u8"), "surface_id": hits["layer"], "layer_id": hits["layer"]}
    flags = {"primary": particles["pt"] > 0, "vertex_primary": particles["vertex"].astype("u2")}
    tables = {
        "tracker_hits": (hits, {**positions, "true_x": positions["x"], "volume_id": hits["layer"], **ids}),
        "particles": (
            particles,
            {**truth, **flags, "charge": particles["charge"], "particle_id": particles["particle"] + 1},
        ),
    }
    for kind, (table, columns) in tables.items():
        lists = {name: pa.ListArray.from_arrays(table.offsets, values) for name, values in columns.items()}
        (tmp_path / f"ttbar_pu0_{kind}").mkdir()
        pq.write_table(pa.table({"event_id": table.events, **lists}), tmp_path / f"ttbar_pu0_{kind}/train-0.parquet")
    assert_efficient(tmp_path / "ttbar_pu0_tracker_hits/train-0.parquet")


def test_edm4hep(barrel, tmp_path):
    hits, positions, _, _ = barrel
    in_barrel = by_event(hits, hits["layer"] < 4)
    branches = {"EventHeader.eventNumber": ak.Array([[7], [8], [9]])}
    for name, rows, more in [
        ("Barrel", in_barrel, "eDep"),
        ("Discs", ~in_barrel, "eDep"),
        ("Calo", in_barrel, "energy"),
    ]:
        members = {f"position.{axis}": positions[axis].astype("f8") for axis in "xyz"}
        members |= {"cellID": hits["layer"].astype("u8"), more: hits["x"]}
        branches |= {f"{name}.{member}": by_event(hits, values)[rows] for member, values in members.items()}
    path = write_tree(tmp_path / "x.root", branches, "events")
    write_tree(path, {"version": [1]}, "podio_metadata", uproot.update)
    found = hepreco.read(path)["hits"]
    assert found.events.tolist() == [7, 8, 9] and np.array_equal(found.offsets, hits.offsets)
    np.testing.assert_allclose(np.sort(found["z"][: hits.offsets[1]]), np.sort(hits["z"][: hits.offsets[1]]), 1e-6)
    assert hepreco.read(path, collections="Barrel")["hits"].n_rows == ak.sum(in_barrel)
    with pytest.raises(hepreco.InputError, match="no collection of tracker hits 'Calo', only Barrel, Discs"):
        hepreco.read(path, collections="Calo")


@pytest.mark.parametrize("has_layers", [True, False])
def test_a_mapping_gives_names_and_units(barrel, tmp_path, has_layers):
    hits, positions, _, _ = barrel
    branches = {f"g{axis}": by_event(hits, values) for axis, values in positions.items()}
    path = write_tree(tmp_path / "x.root", {**branches, "lay": by_event(hits, hits["layer"]), "jet_pt": [[1.0]] * 3})
    columns = {axis: f"g{axis}" for axis in "xyz"} | ({"layer": "lay"} if has_layers else {})
    found = hepreco.read(path, columns=columns, units=dict.fromkeys("xyz", "mm"), detector="trackml")
    np.testing.assert_allclose(found["hits"]["x"], hits["x"], 3e-7)
    np.testing.assert_array_equal(found["hits"]["layer"], hits["layer"])
    flags = ["--columns", ",".join(map("=".join, columns.items())), "--units", "x=mm,y=mm,z=mm", "--detector=trackml"]
    python_program("pixel", path, *flags, "-o", tmp_path / "out")
    assert hepreco.compare(hepreco.reconstruct(found), tmp_path / "out")


@needs_data
def test_acts_root_and_csv_give_the_same_tracks(tmp_path):
    odd = DATA / "acts/odd"
    python_program("pixel", odd / "spacepoints.root", "--detector=trackml", "--events=10", "-o", tmp_path / "root")
    program("pixel", odd, "--detector=trackml", "-o", tmp_path / "csv")
    assert (tmp_path / "root/tracks.csv").read_bytes() == (tmp_path / "csv/tracks.csv").read_bytes()
    assert len(pd.read_csv(tmp_path / "csv/tracks.csv")) > 100


def test_acts_track_summary(run, tmp_path):
    tracks = run("pixel")[1]["tracks"]
    hepreco.write(tracks, tmp_path / "x.root", layout="acts")
    summary = uproot.open(tmp_path / "x.root")["tracksummary"].arrays()
    assert summary.event_nr.tolist() == [0, 1, 2]
    fit = {name: ak.flatten(summary[name]).to_numpy() for name in summary.fields if summary[name].ndim == 2}
    np.testing.assert_allclose(np.cos(fit["eTHETA_fit"]) / fit["eQOP_fit"], tracks.pz * tracks["charge"], 1e-4, 1e-5)
    np.testing.assert_allclose(
        -fit["eLOC0_fit"] * np.sin(fit["ePHI_fit"]), 10 * tracks["tip"] * np.sin(tracks["phi"]), 1e-5
    )

    draws = np.random.default_rng(1).multivariate_normal(
        [tracks[p][0] for p in tracks.parameters], tracks.covariance[0], 10**5
    )
    phi, tip, q_over_pt, cot, z = draws.T
    spread = np.cov([-10 * tip, 10 * z, phi, np.arctan2(1, cot), q_over_pt / np.hypot(1, cot)])
    names = ["eLOC0", "eLOC1", "ePHI", "eTHETA", "eQOP"]
    written = np.array([[fit[f"cov_{a}_{b}"][0] for b in names] for a in names])
    assert np.abs((written - spread) / np.sqrt(np.outer(spread.diagonal(), spread.diagonal()))).max() < 0.02


@pytest.mark.parametrize("form", ["parquet", "root"])
def test_the_c_program_names_pythons(run, tmp_path, form):
    hepreco.write(run("pixel")[0]["hits"], tmp_path / "data", form)
    assert "`python -m hepreco`" in program("pixel", tmp_path / "data", status=2).stderr
    assert "`python -m hepreco`" in program("pixel", "--format", form, "-o", tmp_path / "out", status=2).stderr


@pytest.mark.parametrize("form, options", [FORMS[0], FORMS[2], FORMS[4]])
@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_a_damaged_file_is_named(run, tmp_path, form, options, damage):
    path = tmp_path / f"bad.{form}"
    hepreco.write(run("pixel")[0]["hits"], path, **options)
    whole = path.read_bytes()
    half = len(whole) // 2
    path.write_bytes(whole[:half] if damage == "cut" else whole[:half] + bytes(2000) + whole[half + 2000 :])
    with pytest.raises(hepreco.InputError, match=f"bad.{form}: .*(damaged|cut off)"):
        hepreco.read(path)


LAYER = {"x": [1.0, 2.0], "y": [1.0, 2.0], "z": [1.0, 2.0], "layer": [0, 1]}


@pytest.mark.parametrize(
    "branches, options, cause",
    [
        ({"x": [1.0], "y": [1.0], "layer": [0]}, {}, "the column 'z' is missing; the file has x, y, layer"),
        (LAYER, {"columns": {"x": "gx"}}, "the column 'gx' is missing"),
        (LAYER, {"tree": "hits"}, "no tree 'hits', only tree"),
        ({**LAYER, "evt": [1, 1], "event_id": [1, 2]}, {}, "both 'evt' and 'event_id'"),
        ({**LAYER, "event": [1, 1], "run": [1, 2]}, {}, "'run' changes"),
        ({**LAYER, "event": [0.5, 1]}, {}, "not a whole number"),
        ({"x": [[1.0]], "y": [[1.0]], "z": [[1.0, 2.0]], "layer": [[0]]}, {}, "different lengths in entry 0"),
        ({"event": [4, 4], **{name: [[1], [1]] for name in LAYER}}, {}, "event 4 comes again"),
    ],
)
def test_an_unclear_layout_is_named(tmp_path, branches, options, cause):
    with pytest.raises(hepreco.InputError, match=f"x.root.*{cause}"):
        hepreco.read(write_tree(tmp_path / "x.root", branches), "pixel", **options)


def test_several_trees_need_a_choice(tmp_path):
    path = write_tree(write_tree(tmp_path / "x.root", LAYER, "a"), LAYER, "b", uproot.update)
    with pytest.raises(hepreco.InputError, match="x.root: it has the trees a, b"):
        hepreco.read(path)
    assert hepreco.read(path, tree="b")["hits"].n_rows == 2


def test_only_an_earlier_output_is_replaced(run, tmp_path):
    data, results = run("pixel")
    for _ in range(2):
        hepreco.write(data["hits"], tmp_path / "x.parquet")
        hepreco.write(results, tmp_path / "out", "root")
    with pytest.raises(hepreco.UsageError, match="is there already"):
        hepreco.write(results["tracks"], tmp_path / "x.parquet")
    with pytest.raises(hepreco.UsageError, match="choose another folder"):
        hepreco.write(data, tmp_path / "out")


@pytest.mark.parametrize("package, form", [("pyarrow", "parquet"), ("uproot", "root")])
def test_a_missing_package_is_named(run, tmp_path, monkeypatch, package, form):
    hepreco.write(run("pixel")[0]["hits"], tmp_path / "x", form)
    monkeypatch.setitem(sys.modules, package, None)
    for call in (lambda: hepreco.read(tmp_path / "x"), lambda: hepreco.write(run("pixel")[1], tmp_path / "out", form)):
        with pytest.raises(ImportError, match=rf"{package}.*hepreco\[{form}\]"):
            call()
