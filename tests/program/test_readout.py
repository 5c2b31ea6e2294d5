"""The pixels' beam spot, units and raw data, and the ECAL's conditions and times, as a user meets them."""

import json
import math
import shutil
import statistics
from pathlib import Path

import pytest
from program import hepreco, read_rows, report_of, shared, write_rows

CRYSTAL, OTHER_CRYSTAL = 838904364, 838904365
PULSE = [4296, 4296, 4296, 4307, 5054, 5296, 5184, 4970, 4770, 4616]  # 1000 counts
SAMPLES = [f"s{i}" for i in range(10)]
POOR_CALIBRATION, OUT_OF_TIME = 32, 4
BEAM = {"x": 0.1, "y": -0.05, "z": 1.5}
BEAM_OPTIONS = [word for axis, value in BEAM.items() for word in ("--set", f"beam_{axis}={value}")]


def records(path):
    header, *rows = read_rows(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def column(path, name):
    return [float(row[name]) for row in records(path)]


def save(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    write_rows(path, [list(rows[0]), *(row.values() for row in rows)])


def changed(rows, **changes):
    return [row | {name: change(float(row[name])) for name, change in changes.items()} for row in rows]


def without(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


def tracks(folder):
    found = Path(folder, "tracks.csv").read_bytes()
    assert found.count(b"\n") > 50
    return found


def track_hits(folder):
    return {(row["event"], row["hits"]) for row in records(f"{folder}/tracks.csv")}


@pytest.mark.parametrize("source", ["options", "conditions"])
def test_the_beam_spot_is_subtracted_from_hits(simulated, source):
    hits = records(simulated["pixel"] / "hits.csv")
    save("moved/hits.csv", changed(hits, **{axis: shift.__add__ for axis, shift in BEAM.items()}))
    hepreco("pixel", "moved", "-o", "unaware")
    if source == "conditions":
        save("moved/beam_spot.csv", [BEAM])
    options = BEAM_OPTIONS if source == "options" else []
    hepreco("pixel", "moved", *options, "-o", "aware")
    expected = track_hits(f"{simulated['pixel']}-out")
    assert len(track_hits("aware") ^ expected) < 0.01 * len(expected) < len(track_hits("unaware") ^ expected) / 10
    hepreco("pixel", "moved", *options, "--stop-after", "tuples", "-o", "dump")
    hepreco("pixel", "dump", "-o", "again")
    assert tracks("again") == tracks("aware")


def test_hits_that_are_measured_from_the_beam_are_not_shifted_again():
    hepreco("simulate", "pixel", "--raw", "--events", 2, "--set", "pileup=2", *BEAM_OPTIONS, "-o", "raw")
    hepreco("pixel", "raw", "-o", "whole")
    hepreco("pixel", "raw", "--stop-after", "hits", "-o", "dump")
    hits = records("dump/hits.csv")
    save("alone/hits.csv", hits)
    for folder in ("first", "plain"):
        save(f"{folder}/hits.csv", without(hits, "beam_x", "beam_y", "beam_z"))
        save(f"{folder}/beam_spot.csv", [BEAM])
    record = json.loads((Path(__file__).parents[1] / "compatibility/0.1.0/pixel/run.json").read_text())
    Path("first/run.json").write_text(json.dumps(record | {"command": "reconstruct", "options": {}, "flags": {}}))
    ways = [["dump"], ["alone"], ["alone", "--conditions", "raw"], ["plain", "--set", "hit_origin=beam"]]
    for number, words in enumerate([*ways, ["first", "--preset", "tuned"]]):
        hepreco("pixel", *words, "-o", f"out{number}")
        assert tracks(f"out{number}") == tracks("whole"), words


def test_the_hits_of_the_cms_folder_are_measured_from_the_beam():
    folder = shared("pixel/cms")
    hepreco("pixel", folder, "--events", 1, "-o", "raw")
    hepreco("pixel", folder / "hits.csv.gz", "--conditions", folder, "--events", 1, "-o", "hits")
    assert tracks("hits") == tracks("raw")


def test_a_simulated_beam_off_axis_scores_as_one_on_it():
    on_axis, off_axis = (report_of("pixel", "--events", 6, *words)["scores"] for words in ([], BEAM_OPTIONS))
    assert off_axis["efficiency"] == pytest.approx(on_axis["efficiency"], rel=0.02)


def test_simulated_raw_data_have_their_truth_where_the_tracks_are():
    hepreco("simulate", "pixel", "--raw", "--events", 1, "--set", "pileup=0", *BEAM_OPTIONS, "-o", "raw")
    hepreco("pixel", "raw", "-o", "out")
    assert column("out/vertices.csv", "z")[0] == pytest.approx(column("raw/vertices.csv", "z")[0], abs=0.01)
    assert statistics.median(map(abs, column("out/tracks.csv", "tip"))) < 0.02


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"z": lambda z: 10 * z}, "are the units cm"),
        ({"var_x": lambda v: 100 * v, "var_y": lambda v: 100 * v}, "are they in cm^2"),
        ({"var_x": math.sqrt, "var_y": math.sqrt}, "are they in cm^2"),
        ({"size_y": lambda size: int(size / 8)}, "eighths of a pixel"),
        ({"layer": lambda layer: int(layer + 1)}, "count from 0"),
        ({"layer": lambda layer: int(layer if layer < 4 else 4 + (layer - 1) % 6)}, "opposite z"),
    ],
)
def test_hits_in_other_units_are_refused_with_the_cause(simulated, changes, cause):
    hits = [hit for hit in records(simulated["pixel"] / "hits.csv") if hit["layer"] != "9"]
    save("hits.csv", changed(without(hits, "module"), **changes))
    assert cause in hepreco("pixel", "hits.csv", status=2).stderr


@pytest.mark.parametrize(
    ("table", "changes", "cause"),
    [
        ("modules", dict.fromkeys("xyz", lambda length: 10 * length), "are the units cm"),
        ("modules", {"layer": lambda layer: int(min(layer + 1, 9))}, "count from 0"),
        ("estimator", dict.fromkeys(["pitch_x", "pitch_y"], lambda length: 10 * length), "are the units cm"),
        ("estimator", {"sigma_x": lambda length: 1e4 * length}, "are the units cm"),
        ("beam_spot", {"x": lambda _: 100}, "are the units cm"),
        ("digis", {"charge": lambda charge: int(charge / 300)}, "ADC counts"),
    ],
)
def test_conditions_and_digis_in_other_units_are_refused_with_the_cause(simulated, table, changes, cause):
    hepreco("pixel", simulated["raw"], "--events", 1, "--stop-after", "digis", "-o", "dump")
    for name in ("digis", "modules", "estimator", "beam_spot"):
        save(f"own/{name}.csv", changed(records(f"dump/{name}.csv"), **(changes if name == table else {})))
    assert cause in hepreco("pixel", "own", status=2).stderr


def test_variances_in_r_and_z_are_the_errors_along_v(simulated):
    hits = without(records(simulated["pixel"] / "hits.csv"), "var_x")
    save("local.csv", hits)
    for hit in hits:
        variance, is_barrel = hit.pop("var_y"), int(hit["layer"]) < 4
        hit |= {"var_r": 0 if is_barrel else variance, "var_z": variance if is_barrel else 0}
    save("global.csv", hits)
    save("none.csv", without(hits, "var_r", "var_z"))
    for name in ("local", "global", "none"):
        hepreco("pixel", f"{name}.csv", "-o", name)
    assert tracks("global") == tracks("local") != tracks("none")


@pytest.mark.parametrize("words", [[], ["--dump=doublets"], ["--stop-after=digis"], ["--stop-after=hits"]])
def test_validation_goes_with_dumps_and_early_stops(simulated, words):
    assert "7 of 7 events pass" in hepreco("pixel", simulated["raw"], "--validate", *words, "-o", "out").stderr
    assert json.loads(Path("out/run.json").read_text())["preset"] == "reference"


def test_validation_that_stops_early_still_fails(simulated):
    words = ["--validate", "--stop-after", "clusters", "--set", "cluster_charge=20000"]
    hepreco("pixel", simulated["raw"], *words, status=1)


@pytest.mark.parametrize(("preset", "charge"), [("tuned", 9000), ("cmssw-2024", 9000), ("reference", 31119)])
def test_a_repeated_pixel(preset, charge):
    words = ["--set", "estimator=nominal", "--stop-after", "clusters", "--preset", preset]
    hepreco("pixel", shared("cases/repeated-pixel.csv"), *words, "-o", "out")
    assert column("out/clusters.csv", "charge") == [charge]


@pytest.mark.parametrize("preset", ["tuned", "cmssw-2024", "reference"])
def test_a_charge_beyond_16_bits(preset):
    words = ["--conditions", shared("pixel/cms"), "--set", "vcal_factor_layer0=150", "--stop-after", "clusters"]
    hepreco("pixel", shared("cases/charge-wrap.csv"), *words, "--preset", preset, "-o", "out")
    last = [21006, 47093] if preset == "reference" else [65535, 65535]
    assert column("out/clusters.csv", "charge") == [39111, 62827, *last]


def digi(crystal=CRYSTAL, samples=PULSE, **more):
    return {"id": crystal, **dict(zip(SAMPLES, samples, strict=True)), **more}


def test_the_laser_values_are_held_beyond_their_times():
    start, step = 1_700_000_000, 2400
    middle = start + step // 2
    times = [middle << 32, middle, 0, (start - 3600) << 32, start * 10**9, (start + 10**8) << 32]
    save("in/digis.csv", [digi(event=event, event_time=time) for event, time in enumerate(times)])
    save("in/channels.csv", [{"id": CRYSTAL, "p1": 0.9, "p2": 0.8, "p3": 0.7, "ref": 1, "alpha": 1}])
    stamps = {f"t{k + 1}": (start + k * step) << 32 for k in range(3)}
    save("in/laser_times.csv", [{"region": region, **stamps} for region in range(1, 93)])
    assert "3 hits are flagged" in hepreco("ecal", "in", "-o", "out").stderr
    assert column("out/hits.csv", "laser") == pytest.approx([1 / p for p in (0.85, 0.85, 0.9, 0.9, 0.9, 0.7)])
    flagged = [bool(int(flags) & POOR_CALIBRATION) for flags in column("out/hits.csv", "hit_flags")]
    assert flagged == [False, False, True, False, True, True]
    hepreco("ecal", "in", "--stop-after", "times", "-o", "dump")
    hepreco("ecal", "dump", "-o", "again")
    assert records("again/hits.csv") == records("out/hits.csv")


def test_the_case_of_the_laser():
    folder = shared("cases/laser")
    hepreco("ecal", folder / "digis.csv", "--conditions", folder, "-o", "out")
    assert column("out/hits.csv", "energy") == pytest.approx([41] * 3, abs=0.05)


@pytest.mark.parametrize(("preset", "time", "flag"), [("tuned", 0, 0), ("reference", 1.89, OUT_OF_TIME)])
def test_cross_correlation_leaves_out_a_slewed_sample(preset, time, flag):
    hepreco("ecal", shared("cases/ecal-slew.csv"), "--set", "timing=cross-correlation", "--preset", preset, "-o", "out")
    hit = records("out/hits.csv")[1]
    assert (float(hit["time"]), int(hit["flags"]) & OUT_OF_TIME) == (pytest.approx(time, abs=0.02), flag)


@pytest.mark.parametrize("timing", ["ratio", "cross-correlation"])
def test_simulated_times_are_centred_on_zero(timing):
    found = report_of("ecal", "--events", 1, "--set", "signals=0.6", "--set", f"timing={timing}")["scores"]
    for part in ("eb", "ee"):
        assert abs(found[f"{part}_time_bias_100_1000"]) < 0.1


def test_the_top_byte_of_extra_is_the_time_error():
    errors = [0, 1e-4, 0.02, 0.6, 1.0, 4.99, 5, 24975]
    save("times.csv", [{"id": CRYSTAL, "amplitude": 10, "time": 0, "time_error": error} for error in errors])
    hepreco("ecal", "times.csv", "-o", "out")
    # 0.6 ns is 29.8 x 2^4 steps of 1.26008 ps, and 1 ns is 24.8 x 2^5
    expected = [0, 1, 16, 4 << 5 | 30, 5 << 5 | 25, 254, 255, 255]
    assert [int(extra) >> 24 for extra in column("out/hits.csv", "extra")] == expected
    hepreco("ecal", "times.csv", "--preset", "reference", "-o", "reference")
    assert not any(column("reference/hits.csv", "extra"))


def test_after_cross_correlation_it_is_the_uncorrected_time(simulated):
    hepreco("ecal", simulated["ecal"], "--set", "timing=cross-correlation", "--dump", "times", "-o", "out")
    pairs = zip(records("out/hits.csv"), column("out/times.csv", "uncorrected_time"), strict=True)
    differences = [
        1.2 * float(hit["time"]) + 25 * (0.32 - bits / 398.4375) - uncorrected
        for hit, uncorrected in pairs
        if 1 < (bits := int(hit["extra"]) >> 24) < 254
    ]
    assert len(differences) > 1000
    assert max(map(abs, differences)) < 0.032  # half a step


def test_the_names_of_cmssw_are_read():
    for folder, names in (("own", ("mean12", "rms12", "g12over6")), ("cmssw", ("mean_x12", "rms_x12", "gain12Over6"))):
        save(f"{folder}/digis.csv", [digi()])
        save(f"{folder}/channels.csv", [{"id": CRYSTAL, "ieta": 1, **dict(zip(names, (199, 1.5, 1.9), strict=True))}])
        hepreco("ecal", f"{folder}/digis.csv", "-o", f"{folder}-out")
    assert records("cmssw-out/hits.csv") == records("own-out/hits.csv")
    assert column("own-out/hits.csv", "pedestal") == [199]


@pytest.mark.parametrize(("name", "cause"), [("ped12", "'ped12' is unknown"), ("mean_x12", "the same constant")])
def test_other_names_are_refused(name, cause):
    save("in/digis.csv", [digi()])
    save("in/channels.csv", [{"id": CRYSTAL, "mean12": 200, name: 199}])
    assert cause in hepreco("ecal", "in", status=2).stderr


@pytest.mark.parametrize(("constants", "flag"), [({"mean12": 200}, POOR_CALIBRATION), ({"status": 0}, 0)])
def test_a_crystal_that_lacks_its_constants_is_flagged_and_named(constants, flag):
    save("in/digis.csv", [digi(), digi(OTHER_CRYSTAL)])
    save("in/channels.csv", [{"id": CRYSTAL, **constants}])
    assert (str(OTHER_CRYSTAL) in hepreco("ecal", "in", "-o", "out").stderr) == bool(flag)
    assert [int(flags) & POOR_CALIBRATION for flags in column("out/hits.csv", "hit_flags")] == [0, flag]


def test_a_dump_and_its_record_have_the_constants_that_were_used():
    save("in/digis.csv", [digi()])
    Path("in/conditions.json").write_text('{"EB": {"adc_to_gev": 0.05}}')
    hepreco("ecal", "in", "--stop-after", "times", "-o", "dump")
    shutil.rmtree("in")
    assert json.loads(Path("dump/conditions.json").read_text())["EB"]["adc_to_gev"] == 0.05
    assert json.loads(Path("dump/run.json").read_text())["configuration"]["description"]["EB"]["adc_to_gev"] == 0.05
    hepreco("ecal", "dump", "-o", "out")
    assert column("out/hits.csv", "energy") == pytest.approx([50], abs=0.05)
