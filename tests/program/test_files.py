"""Tables as people save them are read right, and bad ones are refused with their place."""

import gzip
import os
import random
import re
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
    ("pixel", lambda rows: with_value(rows, 40, "x", "nan"), "line 40"),
    ("pixel", lambda rows: with_value(rows, 40, "x", ""), "line 40"),
    ("pixel", lambda rows: with_value(rows, 41, "y", "1.5.2"), "line 41"),
    ("pixel", lambda rows: with_value(rows, 42, "layer", "77"), "line 42"),
    ("pixel", lambda rows: with_value(rows, 42, "hit", "2.5"), "line 42"),
    ("pixel", lambda rows: joined(rows[:50]) + b"0,49,3", "line 51"),
    ("pixel", lambda rows: gzip.compress(joined(rows))[:-900], "cut off"),
    ("pixel", lambda rows: joined(rows).decode().encode("utf-16"), "UTF-16"),
    ("pixel", lambda rows: joined([*rows, rows[1]]), "together"),
    ("pixel", lambda rows: joined(rows[:3]) + b"1" * (17 << 20), "line 4"),
    ("pixel", lambda rows: b"", "empty"),
    ("pixel", in_millimetres, "cm"),
    ("its", in_millimetres, "cm"),
    ("its", lambda rows: with_value(rows, 30, "var_y", "-1"), "line 30"),
    ("ecal", lambda rows: with_value(rows, 30, "id", "12345"), "line 30: id 12345"),
    ("ecal", lambda rows: with_value(rows, 31, "s4", "20000"), "line 31"),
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
