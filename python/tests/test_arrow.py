"""Tables to and from other libraries, through Arrow's C data interface and DLPack."""

import gc
import weakref

import awkward as ak
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import hepreco
from hepreco._inputs import plain_table
from hepreco.device import DeviceArray, from_dlpack
from support import assert_same


@pytest.mark.parametrize("convert", [pa.table, hepreco.Table.to_arrow])
def test_no_column_is_copied_either_way(run, convert):
    tracks = run("pixel")[1]["tracks"]
    arrow = convert(tracks)
    arrow.validate(full=True)
    assert arrow["pt"].chunk(0).buffers()[1].address == tracks["pt"].ctypes.data
    assert arrow["hits"].chunk(0).values.buffers()[1].address == tracks["hits"].values.ctypes.data
    back = plain_table(arrow, "tracks")
    assert np.shares_memory(back["pt"], tracks["pt"]) and np.shares_memory(back["hits"].values, tracks["hits"].values)


def test_the_memory_lasts_as_long_as_any_column():
    x = np.arange(5.0)
    alive = weakref.ref(x)
    table = hepreco.Table({"x": x, "y": x[::-1]}, [0, 2, 5], [7, 9]).to_arrow()
    assert table["event"].to_pylist() == [7, 7, 9, 9, 9] and table["y"].to_pylist() == [4, 3, 2, 1, 0]
    column = table["x"]
    del x, table
    gc.collect()
    assert alive() is not None and column.to_pylist() == [0, 1, 2, 3, 4]
    del column
    gc.collect()
    assert alive() is None
    with pytest.raises(KeyError):  # the table is released while this is on its way
        hepreco.Table({"x": np.ones(1)}, [0, 1]).to_arrow()["y"]


def test_others_take_the_tracks(run):
    tracks = run("pixel")[1]["tracks"]
    hits = [row.tolist() for row in tracks["hits"]]
    assert pl.DataFrame(tracks)["hits"].to_list() == hits
    assert pl.DataFrame(tracks.to_arrow())["quality"].to_list() == [
        tracks.labels["quality"][code] for code in tracks["quality"]
    ]
    assert ak.from_arrow(pa.table(tracks)).hits.tolist() == hits
    assert duckdb.sql("select max(pt), count(distinct event) from tracks").fetchone() == (tracks["pt"].max(), 3)


@pytest.mark.parametrize(
    "convert",
    [
        pa.table,
        pl.DataFrame,
        lambda hits: duckdb.from_arrow(pa.table(hits)),
        lambda hits: pa.Table.from_batches(pa.table(hits).to_batches(max_chunksize=777)),
        lambda hits: pl.DataFrame(hits).group_by("event", maintain_order=True).agg(pl.all()),
        lambda hits: pa.table(hits).append_column("when", pa.array(np.zeros(hits.n_rows, "M8[s]"))),
    ],
)
def test_others_give_the_hits(run, chain, convert):
    data, results = run("pixel")
    assert_same(chain.run(hits=convert(data["hits"]))["tracks"], results["tracks"])


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_labels_count_by_name(run, chain, kind):
    tracks = run("pixel")[1]["tracks"]
    frame = pl.DataFrame(tracks.to_arrow()).with_columns(pl.col("quality").cast(pl.String).cast(kind))
    assert_same(chain.run(tracks=frame)["vertices"], chain.run(tracks=tracks)["vertices"])


def test_a_null_refuses_its_event(run, chain):
    frame = pl.DataFrame(run("pixel")[0]["hits"])
    frame[3, "layer"] = None
    with pytest.raises(hepreco.RefusedError) as caught:
        chain.run(hits=frame)
    assert list(caught.value.refusals) == [0]


class Tensor:
    """Speaks nothing but DLPack, and says that it is in that memory."""

    def __init__(self, array, memory):
        self.array, self.memory = array, memory

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.memory, 0


def test_dlpack_on_the_host(run, chain):
    data, results = run("pixel")
    assert_same(chain.run(hits={k: Tensor(v, 1) for k, v in data["hits"].items()})["tracks"], results["tracks"])


def test_a_device_array_survives_dlpack():
    array = np.arange(10, dtype=np.int32)
    alive = weakref.ref(array)
    first = from_dlpack(Tensor(array[2:], 2), "x")
    second = from_dlpack(Tensor(first, 2), "x")
    assert isinstance(second, DeviceArray)
    assert (second.address, second.dtype, second.shape) == (array.ctypes.data + 8, np.int32, (8,))
    del array, first
    assert alive() is not None
    del second
    assert alive() is None
