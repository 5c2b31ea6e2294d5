"""Tables as people save them are read right, and bad ones are refused with their place."""

import gzip
import itertools
import os
import random
import re
import struct
from pathlib import Path

import pytest
from program import INPUT_TABLE, SMALL, hepreco, read_rows, tables, write_rows


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows).encode()


def with_cells(rows, change):
    return [rows[0]] + [[change(cell) for cell in row] for row in rows[1:]]


def fortran(cell):
    return f"{float(cell):.16E}".replace("E", "D") if re.search(r"[.e]", cell) else cell


def in_two_members(text):
    return gzip.compress(text[: len(text) // 2]) + gzip.compress(text[len(text) // 2 :])


DIALECTS = {
    "reversed columns": lambda rows: joined(row[::-1] for row in rows),
    "capitals": lambda rows: joined([[name.upper() for name in rows[0]], *rows[1:]]),
    "pandas": lambda rows: joined([str(i - 1) if i else "", *row] for i, row in enumerate(rows)),
    "r": lambda rows: joined([[f'"{name}"' for name in rows[0]]] + [[f'"{i}"', *r] for i, r in enumerate(rows[1:])]),
    "text column": lambda rows: joined([*row, '"a, ""b"""' if i else "remark"] for i, row in enumerate(rows)),
    "quotes": lambda rows: joined([f'"{cell}"' for cell in row] for row in rows),
    "decimal commas": lambda rows: joined(with_cells(rows, lambda cell: cell.replace(".", ",")), ";"),
    "tabs": lambda rows: joined(rows, "\t"),
    "aligned": lambda rows: joined(([cell.rjust(18) for cell in row] for row in rows), " "),
    "windows": lambda rows: b"\xef\xbb\xbf" + joined(rows, end="\r\n"),
    "comments": lambda rows: (
        b"Run 7, first try\n\n# made today\n" + joined([*rows[:9], [], ["# pause"], *rows[9:], []])
    ),
    "numpy": lambda rows: b"# " + joined(rows, " "),
    "fortran": lambda rows: joined(with_cells(rows, fortran)),
    "whole numbers as reals": lambda rows: joined(with_cells(rows, lambda c: c + ".0" if c.isdigit() else c)),
    "gzip members": lambda rows: in_two_members(joined(rows)),
}


@pytest.fixture(params=INPUT_TABLE)
def clean(request, simulated):
    chain = request.param
    rows = read_rows(simulated[chain] / f"{INPUT_TABLE[chain]}.csv")
    write_rows("clean.csv", rows)
    hepreco(chain, "clean.csv", "-o", "clean")
    return chain, rows


def test_dialects_give_the_same_files(clean):
    chain, rows = clean
    for name, write in DIALECTS.items():
        Path("saved.txt").write_bytes(write(rows))
        hepreco(chain, "saved.txt", "-o", "out")
        assert tables("out") == tables("clean"), name


def test_standard_input_in_any_locale(clean):
    chain, rows = clean
    hepreco(chain, "-", "-o", "out", input=gzip.compress(joined(rows)), env={**os.environ, "LC_ALL": "de_DE.UTF-8"})
    assert tables("out") == tables("clean")


def test_rows_in_any_order_within_an_event(clean):
    chain, (header, *rows) = clean
    random.Random(1).shuffle(rows)
    write_rows("shuffled.csv", [header, *sorted(rows, key=lambda row: int(row[header.index("event")]))])
    hepreco(chain, "shuffled.csv", "-o", "out")
    assert "the same" in hepreco("compare", "clean", "out").stdout


def test_a_header_alone_gives_headers(clean):
    chain, rows = clean
    write_rows("empty.csv", rows[:1])
    hepreco(chain, "empty.csv", "-o", "out")
    for name, text in tables("out").items():
        assert text == tables("clean")[name].splitlines(keepends=True)[0]


def with_value(rows, line, column, value):
    changed = [list(row) for row in rows]
    changed[line - 1][rows[0].index(column)] = value
    return joined(changed)


def in_millimetres(rows):
    return joined(
        [rows[0]]
        + [[repr(10 * float(c)) if n in "xyz" else c for n, c in zip(rows[0], r, strict=True)] for r in rows[1:]]
    )


FAULTS = [
    ("pixel", lambda rows: with_value(rows, 1, "z", "height"), "'z'"),
    ("pixel", lambda rows: with_value(rows, 41, "y", "1.5.2"), "line 41"),
    ("pixel", lambda rows: with_value(rows, 42, "event", "nan"), "line 42"),
    ("pixel", lambda rows: with_value(rows[:60], 40, "x", "nan"), "line 40"),
    ("pixel", lambda rows: with_value(rows, 1, "event", "mc_event"), "'mc_event' changes"),
    ("pixel", lambda rows: joined([["run", "event", *rows[0][1:]]] + [[r[0], "1", *r[1:]] for r in rows[1:]]), "'run'"),
    ("pixel", lambda rows: 2 * joined(row[1:] for row in rows[:60]), "line 61: the header comes again"),
    ("pixel", lambda rows: joined(rows[:50]) + b"0,49,3", "line 51"),
    ("pixel", lambda rows: gzip.compress(joined(rows))[:-900], "cut off"),
    ("pixel", lambda rows: joined(rows).decode().encode("utf-16"), "UTF-16"),
    ("pixel", lambda rows: joined([*rows, rows[1]]), "together"),
    ("pixel", lambda rows: joined(rows[:3]) + b"1" * (17 << 20), "line 4"),
    ("pixel", lambda rows: b"", "empty"),
    ("pixel", in_millimetres, "cm"),
    ("its", in_millimetres, "cm"),
    ("ecal", lambda rows: joined(row[:-1] for row in rows), "'s9'"),
    ("ecal", lambda rows: joined([*row, "0" if i else "s10"] for i, row in enumerate(rows)), "ten"),
]


@pytest.mark.parametrize("chain, spoil, cause", FAULTS)
def test_a_bad_file_gets_one_message_and_no_output(simulated, chain, spoil, cause):
    Path("bad.csv").write_bytes(spoil(read_rows(simulated[chain] / f"{INPUT_TABLE[chain]}.csv")))
    message = hepreco(chain, "bad.csv", "-o", "out", "-q", status=2).stderr
    assert "bad.csv" in message and cause in message and message.count("\n") == 1
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "chain, column, value",
    [
        ("pixel", "x", "nan"),
        ("pixel", "x", ""),
        ("pixel", "x", "1e99"),
        ("pixel", "hit", "2.5"),
        ("pixel", "hit", "3000000000"),
        ("pixel", "layer", "77"),
        ("its", "var_y", "-1"),
        ("ecal", "id", "12345"),
        ("ecal", "s4", "20000"),
        ("ecal", "s4", "70000"),
    ],
)
def test_an_impossible_value_refuses_its_event_alone(simulated, chain, column, value):
    rows = read_rows(simulated[chain] / f"{INPUT_TABLE[chain]}.csv")
    events = [row[rows[0].index("event")] for row in rows]
    line = events.index("2") + 3
    Path("bad.csv").write_bytes(with_value(rows, line, column, value))
    write_rows("others.csv", [row for row, event in zip(rows, events, strict=True) if event != "2"])
    message = hepreco(chain, "bad.csv", "-o", "out", status=3).stderr
    assert f"bad.csv, line {line}: " in message and message.count("bad.csv") == 1
    assert [row[0] for row in read_rows("out/events.csv") if row[1] == "refused"] == ["2"]
    hepreco(chain, "others.csv", "-o", "others")
    assert {**tables("out"), "events.csv": b""} == {**tables("others"), "events.csv": b""}


@pytest.mark.parametrize("name", ["event_id", "EventNumber", "iEvt", "evt no", "event_index"])
def test_the_event_column_may_have_a_like_name(simulated, name):
    rows = read_rows(simulated["pixel"] / "hits.csv")
    write_rows("clean.csv", rows)
    Path("named.csv").write_bytes(with_value(rows, 1, "event", name))
    for file in ("clean", "named"):
        hepreco("pixel", f"{file}.csv", "-o", file)
    assert tables("named") == tables("clean")


def test_an_event_with_too_many_rows_is_passed_over():
    flood = gzip.compress(b"0,0,3,0,0\n" * 500000) * 4
    Path("two.gz").write_bytes(gzip.compress(b"event,layer,x,y,z\n") + flood + gzip.compress(b"1,0,3,0,0\n"))
    assert "max_memory" in hepreco("pixel", "two.gz", "--max-memory", "50M", "-o", "out", status=3).stderr
    assert [row[:2] for row in read_rows("out/events.csv")[1:]] == [["0", "refused"], ["1", "done"]]
    # The damage at the end shows whether a file of one event is read on.
    Path("one.gz").write_bytes(gzip.compress(b"note,layer,x,y,z\n") + flood + b"damage")
    assert "max_memory" in hepreco("pixel", "one.gz", "--max-memory", "50M", status=3).stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"chain": "pixel", "based_on": "phase1", "setings": {}}', "did you mean 'settings'"),
        ('{"chain": "pixel", "based_on": "phase1", "settings": {"feild": 2}}', "did you mean 'field'"),
        ('{"chain": "pixel",\n "based_on" "phase1"}', "line 2"),
        ("[" * 100000, "depth"),
    ],
    ids=range(4),
)
def test_a_bad_detector_is_refused(text, cause):
    Path("mine.json").write_text(text)
    message = hepreco("pixel", "--detector", "mine.json", status=2).stderr
    assert "mine.json" in message and cause in message


def test_conditions_of_the_wrong_size_are_refused_by_name(simulated):
    os.mkdir("raw")
    for path in simulated["raw"].glob("*.bin"):
        Path("raw", path.name).write_bytes(path.read_bytes()[: -4 if path.name == "cpefast.bin" else None])
    assert "cpefast.bin" in hepreco("pixel", "raw", "-o", "out", status=2).stderr


def test_a_bad_crystal_in_the_conditions_is_named(simulated):
    os.mkdir("conditions")
    rows = read_rows(simulated["ecal"] / "channels.csv")[:20]
    Path("conditions/channels.csv").write_bytes(with_value(rows, 9, "rms12", "-1"))
    message = hepreco("ecal", simulated["ecal"] / "digis.csv", "--conditions", "conditions", status=2).stderr
    assert "channels.csv, line 9" in message and rows[8][0] in message


@pytest.mark.parametrize("name", SMALL)
def test_hdf5_holds_what_csv_holds(simulated, has_hdf5, name):
    chain, *options = SMALL[name]
    hepreco("simulate", chain, *options, "--format", "hdf5", "-o", "sim")
    hepreco(chain, "sim", "-o", "csv")
    assert tables("csv") == tables(f"{simulated[name]}-out")
    hepreco(chain, "sim", "--format", "hdf5", "--dump", "all", "-o", "dump")
    hepreco(chain, "sim", "--format", "hdf5", "--dump", "all", "-o", "again", "--threads", 1, "--batch", 2)
    assert tables("dump") == tables("again")
    assert "the same" in hepreco("compare", "dump", "csv").stdout


def test_h5py_reads_and_writes_our_tables(simulated, has_hdf5):
    h5py = pytest.importorskip("h5py")
    header, *rows = read_rows(simulated["pixel"] / "hits.csv")
    with h5py.File("mine.h5", "w") as file:
        for name, *cells in zip(header, *rows, strict=True):
            file[name] = [float(cell) for cell in cells]
    hepreco("pixel", "mine.h5", "--modules", simulated["pixel"] / "modules.csv", "--format", "hdf5", "-o", "out")
    header, *rows = read_rows(f"{simulated['pixel']}-out/tracks.csv")
    with h5py.File("out/tracks.h5") as file:
        assert file.attrs["format"] == 1 and '"max_work"' in file.attrs["run"]
        assert f"hepreco {file.attrs['hepreco']}\n" == hepreco("--version").stdout
        assert list(file["pt"]) == pytest.approx([float(row[header.index("pt")]) for row in rows], rel=1e-7)
        values, offsets = file["hits/values"], file["hits/offsets"]
        assert " ".join(map(str, values[offsets[5] : offsets[6]])) == rows[5][header.index("hits")]
    Path("cut.h5").write_bytes(Path("mine.h5").read_bytes()[:5000])
    assert "cut.h5" in hepreco("pixel", "cut.h5", status=2).stderr


def test_hdf5_events_by_their_offsets_and_one_bad_value(simulated, has_hdf5):
    h5py = pytest.importorskip("h5py")
    header, *rows = read_rows(simulated["pixel"] / "hits.csv")
    columns = {name: [float(cell) for cell in cells] for name, *cells in zip(header, *rows, strict=True)}
    events = columns.pop("event")
    columns["x"][events.index(2)] = float("nan")
    with h5py.File("mine.h5", "w", userblock_size=1024) as file:
        for name, values in columns.items():
            file.create_dataset(name, data=values, chunks=(len(values),), compression="gzip")
        file["mc_event"] = events
    assert "'mc_event' changes" in hepreco("pixel", "mine.h5", status=2).stderr
    with h5py.File("mine.h5", "a") as file:
        file["events/number"] = range(7)
        file["events/offsets"] = [*map(events.index, range(7)), len(events)]
        file.flush()
    assert f"mine.h5: x[{events.index(2)}]" in hepreco("pixel", "mine.h5", "-o", "out", status=3).stderr
    assert [row[1] for row in read_rows("out/events.csv")[1:]] == ["done"] * 2 + ["refused"] + ["done"] * 4


def test_hdf5_that_is_written_in_place_holds_the_input_on_any_threads(large_raw):
    h5py = pytest.importorskip("h5py")
    hepreco(*large_raw, "--threads", 1, "-o", "one")
    hepreco(*large_raw, "--threads", 3, "--max-memory", "64M", "-o", "three")
    assert tables("one") == tables("three")
    hepreco("pixel", "one", *large_raw[2:], "--threads", 3, "-o", "again")
    for folder in ("one", "again"):
        with h5py.File(f"{folder}/raw.h5") as file:
            assert file["words/values"].chunks
            feds, ends, words, rows = (
                file[name][:] for name in ("fed", "words/offsets", "words/values", "events/offsets")
            )
        parts = []
        for first, end in itertools.pairwise(rows):
            parts.append(struct.pack("<I", end - first))
            for row in range(first, end):
                fragment = words[ends[row] : ends[row + 1]].tobytes()
                parts += [struct.pack("<II", feds[row], len(fragment)), fragment]
        assert b"".join(parts) == Path("raw/raw.bin").read_bytes()


def test_csv_of_many_blocks_is_read_alike_on_any_threads(simulated):
    header, *rows = read_rows(simulated["ecal"] / "digis.csv")
    rows = [header] + [[str(event), *row[1:]] for event in range(150_000 // len(rows)) for row in rows]
    bad = rows[100_000][0]
    Path("digis.csv").write_bytes(with_value(rows, 100_001, "s3", "nan"))
    for threads in (1, 3):
        done = hepreco("ecal", "digis.csv", "--stop-after", "digis", "--threads", threads, "-o", threads, status=3)
        assert "line 100001" in done.stderr
        assert Path(f"{threads}/digis.csv").read_bytes() == joined(row for row in rows if row[0] != bad)


def test_a_row_that_starts_like_a_comment_is_not_dropped(simulated):
    rows = read_rows(simulated["pixel"] / "hits.csv")
    Path("bad.csv").write_bytes(with_value(rows, 30, rows[0][0], "#N/A"))
    assert "line 30" in hepreco("pixel", "bad.csv", status=2).stderr
