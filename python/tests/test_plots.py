"""The plots show the scores' own figures."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import hepreco
from hepreco import plot

EVERYTHING = [-100, 100]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def heights(ax):
    return [container.lines[0].get_ydata()[0] for container in ax.containers]


def test_one_bin_holds_the_score(run):
    data, results = run("pixel")
    scores = hepreco.score(results, data)
    for key in ("efficiency", "fake_rate", "duplicate_rate"):
        assert heights(getattr(plot, key)(scores, "eta", EVERYTHING)) == [pytest.approx(scores[key])]
    for key, scale in (("pt", 100), ("tip", 1e4), ("zip", 1e4)):
        expected = pytest.approx(scale * scores[f"{key}_resolution"], 0.03)
        assert heights(plot.resolution({"a": scores, "b": scores}, key, "eta", EVERYTHING)) == [expected] * 2


def test_binomial_errors():
    assert plot.binomial_interval(10, 10) == pytest.approx((10 / 11, 1))
    low, high = plot.binomial_interval(9000, 10000)
    assert (high - low) / 2 == pytest.approx(np.sqrt(0.9 * 0.1 / 10000), 0.01)


@pytest.mark.parametrize("name, n_panels", [("pixel", 12), ("its", 12), ("ecal", 4)])
def test_every_chain_has_its_figures(run, name, n_panels):
    data, results = run(name)
    scores = hepreco.score(results, data)
    assert len(plot.summary(scores).axes) == n_panels
    if name == "ecal":
        assert heights(plot.response(scores, bins=[100, 1e5])) == [pytest.approx(1, 0.01)] * 2
        return
    assert len(plot.pulls(scores).axes) >= 5
    front = plot.event_display(data, results, event=1).axes[0]
    assert 0 < len(front.collections[1].get_segments()) <= np.diff(results["tracks"].offsets)[1]
