"""Records, limits, faults of the machine, and resuming."""

import json
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from program import PROGRAM, SMALL, hepreco, read_rows, report_of, stop_after_a_checkpoint, tables


def test_a_record_repeats_its_run(simulated):
    os.symlink(simulated["pixel"], "sim")
    hepreco("pixel", "sim", "--preset", "tuned", "--set", "min_hits=4", "--events", 5, "--dump", "tuples", "-o", "out")
    os.chdir("out")
    hepreco("pixel", "run.json", "-o", "../again")
    assert tables(".") == tables("../again") != tables(f"{simulated['pixel']}-out")
    assert "hepreco pixel" in hepreco("its", "run.json", status=2).stderr
    hepreco("simulate", "its", "--repeat", simulated["its"] / "run.json", "-o", "its")
    assert tables("its") == tables(simulated["its"])


def test_an_hdf5_table_repeats_its_run(has_hdf5):
    hepreco("ecal", "--events", 1, "--seed", 9, "--set", "occupancy=0.01", "--format", "hdf5", "-o", "out")
    hepreco("ecal", "--repeat", "out/hits.h5", "--format", "hdf5", "-o", "again")
    assert tables("out") == tables("again")


@pytest.mark.parametrize("limit", [["--max-memory", "6M"], ["--set", "max_work=1e5"]])
def test_an_event_past_a_limit_is_refused_and_the_others_are_written(mixed, limit):
    hepreco("pixel", mixed, "-o", "all")
    assert "event 3 was refused" in hepreco("pixel", mixed, *limit, "-o", "out", status=3).stderr
    assert read_rows("out/tracks.csv") == [row for row in read_rows("all/tracks.csv") if row[0] != "3"]
    assert ["3", "refused"] in read_rows("out/events.csv")


def peak_kilobytes(*words):
    child = subprocess.Popen([PROGRAM, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0
    return usage.ru_maxrss


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer keeps freed memory")
@pytest.mark.parametrize("chain", ["pixel", "its", "ecal"])
def test_memory_does_not_grow_with_the_events(simulated, chain):
    options = [
        *{"pixel": ["--set", "pileup=10"], "its": ["--set", "rofs=10"], "ecal": ["--set", "occupancy=0.06"]}[chain],
        "--threads",
        1,
    ]
    few, many = (peak_kilobytes(chain, *options, "--events", n, "-o", "out") for n in (45, 135))
    assert many < 1.15 * few


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))


@pytest.mark.parametrize("form", ["csv", "hdf5"])
def test_a_full_disk_leaves_the_earlier_output(simulated, request, form):
    if form == "hdf5":
        request.getfixturevalue("has_hdf5")
    hepreco("pixel", simulated["pixel"], "--events", 1, "--format", form, "-o", "out")
    before = tables("out")
    failed = hepreco("pixel", simulated["pixel"], "--format", form, "-o", "out", status=4, preexec_fn=limit_file_size)
    assert "cannot write" in failed.stderr and tables("out") == before


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        assert subprocess.run([PROGRAM, "detector", "phase1"], stdout=full, stderr=subprocess.DEVNULL).returncode == 4


def test_the_input_is_not_overwritten(simulated):
    shutil.copytree(simulated["pixel"], "sim")
    hepreco("pixel", "sim", "-o", "sim", status=2)
    assert tables("sim") == tables(simulated["pixel"])


@pytest.mark.parametrize("stop, form", [(signal.SIGTERM, "csv"), (signal.SIGINT, "csv"), (signal.SIGKILL, "hdf5")])
def test_a_stopped_run_harms_nothing_and_resumes(simulated, request, stop, form):
    if form == "hdf5":
        request.getfixturevalue("has_hdf5")
    words = ["pixel", *[simulated["pixel"]] * 100, "--renumber", "--threads", 1, "--format", form, "-o"]
    hepreco(*words, "whole")
    hepreco(*words, "out", "--events", 1)
    before = tables("out")
    stop_after_a_checkpoint(["env", "--default-signal", PROGRAM, *words, "out"], stop)
    assert tables("out") == before
    assert "other inputs or options" in hepreco(*words, "out", "--resume", "--fit", "riemann", status=2).stderr
    assert "going on after" in hepreco(*words, "out", "--resume").stderr
    assert tables("out") == tables("whole") and not Path("out/.unfinished").exists()


def test_resuming_notices_every_change_and_loses_nothing(simulated):
    for name in ("first", "last"):
        shutil.copytree(simulated["pixel"], name)
    words = ["pixel", "first/hits.csv", *[simulated["pixel"]] * 100, "last", "--renumber", "--threads", 1, "-o"]
    hepreco(*words, "whole")
    stop_after_a_checkpoint([PROGRAM, *words, "out"], signal.SIGKILL)
    for file in map(Path, ["first/modules.csv", "first/hits.csv", "last/hits.csv"]):
        text, times = file.read_text(), file.stat()
        place = text.index(".") + 3
        file.write_text(text[:place] + "12"[text[place] == "1"] + text[place + 1 :])
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert "other inputs or options" in hepreco(*words, "out", "--resume", status=2).stderr
        file.unlink()
        hepreco(*words, "out", "--resume", status=2)
        file.write_text(text)
    assert "going on after" in hepreco(*words, "out", "--resume").stderr
    assert tables("out") == tables("whole")


def test_resuming_notices_other_standard_input(simulated):
    text = (simulated["pixel"] / "hits.csv").read_bytes()
    words = ["pixel", "-", *[simulated["pixel"]] * 100, "--renumber", "--threads", 1, "-o"]
    hepreco(*words, "whole", input=text)
    with open(simulated["pixel"] / "hits.csv") as file:
        stop_after_a_checkpoint([PROGRAM, *words, "out"], signal.SIGKILL, stdin=file)
    header, _, *rest = text.splitlines(keepends=True)
    hepreco(*words, "out", "--resume", input=b"".join([header, *rest]), status=2)
    assert "going on after" in hepreco(*words, "out", "--resume", input=text).stderr
    assert tables("out") == tables("whole")


@pytest.mark.parametrize("moved", [0, 2])
def test_a_run_that_was_killed_while_it_moved_its_files_is_completed(simulated, moved):
    words = ["pixel", simulated["pixel"], "-o", "out"]
    hepreco(*words)
    names = [*tables("out"), "run.json"]
    Path("out/.unfinished").mkdir()
    for name in names[moved:]:
        Path("out", name).rename(f"out/.unfinished/{name}")
    Path("out/.unfinished/checkpoint").write_text(json.dumps({"moves": dict(zip(names, names, strict=True))}))
    hepreco(*words, "--resume")
    assert tables("out") == tables(f"{simulated['pixel']}-out") and not Path("out/.unfinished").exists()


@pytest.mark.parametrize("variable", ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_tasks_that_cannot_share_their_events_are_refused(simulated, variable):
    words = ["pixel", simulated["pixel"], "--events", 1, "-o", "out"]
    assert "2 tasks" in hepreco(*words, env=os.environ | {variable: "2"}, status=2).stderr
    assert not Path("out").exists()
    hepreco(*words, env=os.environ | {variable: "2", "HEPRECO_ALONE": "1"})


def test_hdf5_that_is_written_in_place_resumes(large_raw):
    """The events come through a pipe, which is slow enough for a checkpoint, and never ends."""
    words = [*large_raw, "--threads", 2, "--max-memory", "32M", "-o"]
    hepreco(*words, "whole")
    raw = Path("raw/raw.bin")
    events = raw.read_bytes()
    raw.unlink()
    os.mkfifo(raw)
    with subprocess.Popen([PROGRAM, *map(str, words), "out"]) as run, open(raw, "wb") as pipe:
        pipe.write(events[:5_000_000])
        time.sleep(2.1)
        pipe.write(events[5_000_000:-1000])
        while not Path("out/.unfinished/checkpoint").exists():
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    threading.Thread(target=raw.write_bytes, args=[events], daemon=True).start()
    assert "going on after" in hepreco(*words, "out", "--resume").stderr
    assert tables("out") == tables("whole")


@pytest.mark.parametrize("name", SMALL)
def test_bench_times_a_run_from_file_to_file(name):
    chain, *options = SMALL[name]
    report = report_of("bench", chain, *options, "--files", "--seconds", 0, env=os.environ | {"TMPDIR": "."})
    assert report["files"]["events"] == 7 and report["files"]["events_per_second"] > 0
    assert not os.listdir()


def test_a_tool_refuses_outputs_that_stay_on_a_device():
    device = os.environ.get("HEPRECO_DEVICE") or "cpu"
    if device == "cpu":
        pytest.skip("no device")
    refused = hepreco("pixel", "--events", 1, "--device", device, "--set", "outputs_on_device=true", status=2)
    assert "reads them on the host" in refused.stderr
