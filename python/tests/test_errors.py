import numpy as np
import pytest

import hepreco
from support import assert_same


@pytest.mark.parametrize(
    ("column", "spoil", "error", "words"),
    [
        ("x", lambda v: v[:-1], hepreco.InputError, "rows"),
        ("hit", lambda v: np.append(v, 0), hepreco.InputError, "rows"),
        ("event", lambda v: v[1:], hepreco.InputError, "rows"),
        ("y", lambda v: v.astype(str), TypeError, "must hold numbers"),
        ("y", lambda v: v.astype(object), TypeError, "must hold numbers"),
        ("y", lambda v: v.astype(complex), TypeError, "complex128"),
        ("y", lambda v: v.astype("f2"), TypeError, "float16"),
        ("y", lambda v: v > 0, TypeError, "bool"),
        ("size_y", lambda v: v.astype(str), TypeError, "must hold numbers"),
        ("z", lambda v: v[:, None], TypeError, "one dimension"),
        ("z", lambda v: 1.5, TypeError, "one dimension"),
        ("z", lambda v: np.ma.masked_less(v, 0), hepreco.InputError, "missing values"),
        ("z", lambda v: hepreco.Lists(v, np.arange(len(v) + 1)), TypeError, "must hold"),
        ("layer", lambda v: v + 0.5, hepreco.InputError, "whole number"),
        ("event", lambda v: v + 0.5, TypeError, "whole numbers"),
        ("event", lambda v: np.arange(len(v)) % 2, hepreco.InputError, "sort by"),
    ],
)
def test_a_bad_column_is_named(chain, hits, column, spoil, error, words):
    columns = {name: hits[name].to_numpy() for name in hits}
    columns[column] = spoil(columns[column])
    with pytest.raises(error, match=rf"^hits.*\b{column}\b") as raised:
        chain.run(hits=columns)
    assert words in str(raised.value)


def test_the_librarys_message_names_the_bad_row(chain, hits):
    good = chain.run(hits=hits)["tracks"]
    spoilt = hits.assign(x=hits.x.mask(hits.index == 41))
    for rows, error in ((spoilt[spoilt.event == 0], hepreco.InputError), (spoilt, hepreco.RefusedError)):
        with pytest.raises(error, match="hits, row 41: .*x") as raised:
            chain.run(hits=rows)
        assert (raised.value.table, raised.value.row) == ("hits", 41)
    assert np.diff(raised.value.results["tracks"].offsets).tolist() == [0, *np.diff(good.offsets)[1:]]
    assert_same(chain.run(hits=hits)["tracks"], good)


def test_missing_and_repeated_columns(chain, hits):
    with pytest.raises(hepreco.InputError, match="the column 'z' is missing"):
        chain.run(hits=hits.drop(columns="z"))
    with pytest.raises(hepreco.InputError, match="two columns are called 'z'"):
        chain.run(hits=hits.assign(Z=0))
    with pytest.raises(TypeError, match="hits: a ndarray has no named columns"):
        chain.run(hits=hits.to_numpy())


def test_offsets_cannot_point_past_their_values(chain, hits):
    event = hits[hits.event == 0]
    with pytest.raises(hepreco.InputError, match="'hits' has 3 values, but its offsets end at 4"):
        chain.run("fits", hits=event, tuples={"hits": hepreco.Lists([0, 1, 2], [0, 4])})
    with pytest.raises(hepreco.InputError, match="rows, but the events"):
        chain.run(hits=hepreco.Table(dict(event), [0, len(event) + 1]))
    with pytest.raises(hepreco.InputError, match="1 event numbers for 2 events"):
        chain.run(hits=hepreco.Table(dict(event), [0, 1, len(event)], [5]))


def test_inputs_with_different_events_are_refused(chain, hits):
    tuples = chain.run("tuples", hits=hits)["tuples"]
    with pytest.raises(hepreco.InputError, match="event 3 is not among the events of the hits"):
        chain.run(hits=hits, tuples={**tuples, "event": tuples["event"] + 1})
    with pytest.raises(hepreco.InputError, match="3 events, but the tuples 1"):
        chain.run(hits=hits, tuples={"hits": tuples["hits"]})
    with pytest.raises(hepreco.InputError, match="'quality' has 'good'"):
        chain.run(hits=hits, tuples={**tuples, "quality": ["good"] * tuples.n_rows})


def test_unknown_names(chain, hits):
    with pytest.raises(hepreco.UsageError, match="pixel, its, ecal"):
        hepreco.Chain("strip")
    with pytest.raises(hepreco.UsageError, match="did you mean 'threads'"):
        chain.set(thread=2)
    with pytest.raises(hepreco.UsageError, match="unknown stage 'hit'"):
        chain.run(hit=hits)
    with pytest.raises(hepreco.UsageError, match="unknown stage 'track'"):
        chain.run("track", hits=hits)
    with pytest.raises(hepreco.UsageError, match="unknown conditions 'hits'"):
        chain.set_conditions(hits=hits)


def test_a_failed_run_leaves_no_input_behind(chain, hits):
    with pytest.raises(hepreco.UsageError, match="unknown stage 'modules'"):
        chain.run(hits=hits, modules=hits)
    with pytest.raises(hepreco.UsageError, match="cannot be made from these inputs"):
        chain.run()


def test_a_refusal_brings_the_other_events(chain, hits):
    few = hits[(hits.event == 1) | (hits.layer == 0)].assign(event=lambda frame: frame.event + 10)
    chain.set(max_work=2000)
    with pytest.raises(hepreco.RefusedError, match="event 11 was refused") as raised:
        chain.run(hits=few)
    assert list(raised.value.refusals) == [11]
    assert "max_work" in raised.value.refusals[11]
    assert raised.value.results["tracks"].events.tolist() == [10, 11, 12]


def test_a_refused_event_stays_refused(chain, hits):
    with pytest.raises(hepreco.RefusedError) as first:
        chain.run("tuples", hits=hits.assign(x=hits.x.mask(hits.index == 41)))
    with pytest.raises(hepreco.RefusedError, match="event 0 was refused by an earlier run") as second:
        chain.run(hits=hits, tuples=first.value.results["tuples"])
    assert second.value.results["tracks"].refusals == first.value.refusals
    assert not second.value.partial


def test_a_partly_refused_event_is_marked(sample):
    its = sample("its")
    with pytest.raises(hepreco.RefusedError, match="partly") as raised:
        its.chain(max_candidates=1).run(clusters=its.simulated("clusters"))
    assert raised.value.partial == set(raised.value.results["refused"]["event"]) == raised.value.refusals.keys()


def test_a_closed_chain_says_so(chain, hits):
    with chain:
        chain.run(hits=hits)
    with pytest.raises(hepreco.UsageError, match="closed"):
        chain.run(hits=hits)
