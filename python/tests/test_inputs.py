import awkward as ak
import numpy as np
import pandas as pd
import pytest

import hepreco
from support import assert_same


def arrays(frame):
    return {name: frame[name].to_numpy() for name in frame}


def offsets_of(frame):
    return np.searchsorted(frame.event, np.arange(frame.event.max() + 2))


def jagged(frame):
    return {name: ak.unflatten(values, np.diff(offsets_of(frame))) for name, values in arrays(frame).items()}


FORMS = {
    "dict": arrays,
    "lists": lambda frame: frame.to_dict("list"),
    "structured": lambda frame: frame.to_records(index=False),
    "table": lambda frame: hepreco.Table(arrays(frame.drop(columns="event")), offsets_of(frame)),
    "single precision": lambda frame: frame.astype({"x": "f4", "y": "f4", "z": "f4", "layer": "u1"}),
    "whole floats": lambda frame: frame.astype(float),
    "nullable": lambda frame: frame.astype({"layer": "Int32", "event": "Int64"}),
    "big-endian": lambda frame: {name: v.astype(v.dtype.newbyteorder(">")) for name, v in arrays(frame).items()},
    "reversed": lambda frame: {name: v[::-1].copy()[::-1] for name, v in arrays(frame).items()},
    "capitals": lambda frame: frame.rename(columns=str.upper),
    "event_id": lambda frame: frame.rename(columns={"event": "event_id"}),
    "EventNumber": lambda frame: frame.rename(columns={"event": "EventNumber"}).assign(run="B", mc_event=frame.hit),
    "index": lambda frame: frame.set_index("event"),
    "multi-index": lambda frame: frame.rename(columns={"event": "evt"}).set_index(["evt", "hit"]),
    "entries": lambda frame: ak.to_dataframe(ak.zip(jagged(frame)))[frame.columns.drop("event")],
    "other columns": lambda frame: frame.assign(note="text", when=pd.Timestamp(0)),
    "awkward rows": lambda frame: ak.Array(arrays(frame)),
    "awkward events": lambda frame: ak.zip(jagged(frame)),
    "awkward branches": lambda frame: ak.Array({**jagged(frame), "event": frame.event.unique()}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input_gives_the_same_tracks(chain, hits, form):
    assert_same(chain.run(hits=FORMS[form](hits))["tracks"], chain.run(hits=hits)["tracks"])


def events_of(frame):
    return [rows.drop(columns="event").reset_index(drop=True) for _, rows in frame.groupby("event")]


UNCLEAR = {
    "'mc_event' changes": lambda frame: frame.rename(columns={"event": "mc_event"}),
    "'run' changes": lambda frame: frame.assign(run=frame.event.astype(str), event=1),
    "'event' changes": lambda frame: hepreco.Table(arrays(frame), [0, len(frame)]),
    "'event_id' changes": lambda frame: ak.zip(arrays(frame.rename(columns={"event": "event_id"})))[None],
    "level 0 of the index": lambda frame: pd.concat(events_of(frame), keys=range(3)),
    "index has repeats": lambda frame: pd.concat(events_of(frame)),
}


@pytest.mark.parametrize("cause", UNCLEAR)
def test_events_are_never_merged(chain, hits, cause):
    with pytest.raises(hepreco.InputError, match=cause):
        chain.run(hits=UNCLEAR[cause](hits))


def test_an_index_of_columns_is_one_event(chain, hits):
    one = events_of(hits)[0]
    assert_same(chain.run(hits=one.set_index(["layer", "hit"]))["tracks"], chain.run(hits=one)["tracks"])


def test_a_broadcast_column_is_its_one_value(chain, hits):
    broadcast = {**arrays(hits), "size_y": np.broadcast_to(np.int32(-1), len(hits))}
    assert_same(chain.run(hits=broadcast)["tracks"], chain.run(hits=hits.assign(size_y=-1))["tracks"])


@pytest.mark.parametrize("form", [hepreco.Table.to_pandas, hepreco.Table.to_awkward, dict, ak.Array])
def test_lists_and_labels_come_back_in(chain, hits, form):
    tuples = chain.run("tuples", hits=hits)["tuples"]
    assert_same(chain.run(hits=hits, tuples=form(tuples))["tracks"], chain.run(hits=hits)["tracks"])


def test_events_keep_their_numbers_and_order(chain, hits):
    numbers = np.array([2**40, 7, 300])
    tracks = chain.run(hits=hits.assign(event=numbers[hits.event]))["tracks"]
    assert tracks.events.tolist() == pd.unique(tracks["event"]).tolist() == numbers.tolist()


def test_an_input_may_have_no_rows_for_an_event(chain, hits):
    tuples = chain.run("tuples", hits=hits)["tuples"].to_pandas()
    whole = np.diff(chain.run(hits=hits)["tracks"].offsets)
    tracks = chain.run(tuples=tuples[tuples.event != 1], hits=hits)["tracks"]
    assert np.diff(tracks.offsets).tolist() == [whole[0], 0, whole[2]]
    assert chain.run(hits=hits, tuples=tuples[:0])["tracks"].offsets.tolist() == [0, 0, 0, 0]


def test_no_hits_give_no_tracks(chain, hits):
    for empty, n_events in ((hits[:0], 0), (hits[:0].drop(columns="event"), 1)):
        tracks = chain.run(hits=empty)["tracks"]
        assert (tracks.n_events, len(tracks.to_pandas()), len(tracks.to_awkward())) == (n_events, 0, n_events)


def test_pandas_takes_a_result(chain, hits):
    tracks = chain.run(hits=hits)["tracks"]
    for frame in (pd.DataFrame(tracks), tracks.to_pandas()):
        assert frame.groupby("event").size().tolist() == np.diff(tracks.offsets).tolist()
        assert frame["hits"].map(len).tolist() == tracks["n_hits"].tolist()
    assert (frame.quality >= "loose").all()
    assert np.shares_memory(frame.pt.to_numpy(), tracks["pt"])


def test_awkward_takes_a_result(chain, hits):
    tracks = chain.run(hits=hits)["tracks"]
    assert ak.num(ak.Array(tracks).hits).tolist() == tracks["n_hits"].tolist()
    events = tracks.to_awkward()
    assert ak.num(events).tolist() == np.diff(tracks.offsets).tolist()
    assert events[-1, -1].hits.tolist() == tracks["hits"][-1].tolist()
    assert np.shares_memory(ak.flatten(events.pt).to_numpy(), tracks["pt"])
