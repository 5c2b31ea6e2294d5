"""Plots of scores and of events, with matplotlib and mplhep.

Each function draws on `ax`, or on a new figure in mplhep's style, and returns the axes. In place of one `Scores`, a
dict of them by label lays several runs over each other. `against` is "eta", or "size" for the quantity that the
objects are cut on: pT, a pulse's amplitude or a collision's particles. "pt" means the same.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ._library import need
from .errors import UsageError
from .results import Scores
from .table import Array, Table
from .tracks import rows_of_hits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Runs: TypeAlias = Scores | Mapping[str, Scores]
Bins: TypeAlias = int | Sequence[float] | Array | None
Point: TypeAlias = tuple[float, float, float]  # a value, and its errors down and up

ONE_SIGMA = 0.6827
FEWEST_RESIDUALS = 10  # for a bin's resolution
STYLE = {"font.size": 17, "axes.labelsize": 19, "xtick.labelsize": 16, "ytick.labelsize": 16, "legend.fontsize": 15}
FONTS = {"mathtext.cal": "sans"}  # mplhep leaves it a font that few machines have
PT = r"$p_\mathrm{T}$"
SYMBOLS = {"tip": "$d_{xy}$", "zip": "$d_z$", "phi": r"$\phi$", "cot_theta": r"$\cot\theta$", "q_over_pt": f"$q/${PT}"}
SYMBOLS |= {"vertex_z": "vertex $z$", "y": "$y$", "z": "$z$", "snp": r"$\sin\phi$", "tgl": r"$\tan\lambda$", "pt": PT}
SYMBOLS |= {"response": "$A$", "amplitude": "$A$", "time": "$t$"}
SHOWN_UNITS = {"cm": (1e4, " (μm)"), "relative": (100, " (%)"), "rad": (1e3, " (mrad)"), "": (1, "")}


class Samples(NamedTuple):
    value: Array
    error: Array
    size: Array
    eta: Array
    is_scored: Array
    unit: str


def _runs(runs: Runs) -> dict[str, Scores]:
    return {"": runs} if isinstance(runs, Scores) else dict(runs)


def _keys(runs: Runs) -> tuple[str, ...]:
    return next(iter(_runs(runs).values())).samples.labels.get("key", ())


def _parts(runs: Runs, key: str) -> dict[str, str]:
    """A calorimeter's "response" is kept as "barrel_response" and "endcap_response". Returns those by their part."""
    parts = {part: f"{part}_{key}" for part in ("barrel", "endcap") if f"{part}_{key}" in _keys(runs)}
    return parts or {"": key}


def _unit(runs: Runs, key: str) -> str:
    return _samples(next(iter(_runs(runs).values())), next(iter(_parts(runs, key).values()))).unit


def _samples(scores: Scores, key: str) -> Samples:
    table = scores.samples
    if key not in _keys(scores):
        raise UsageError(f"these scores have no '{key}', only {', '.join(_keys(scores))}")
    rows = (table["key"] == _keys(scores).index(key)) & ~np.isnan(table["value"])
    unit = table.labels["unit"][table["unit"][table["key"] == _keys(scores).index(key)][0]]
    value, error, size, eta = (table[name][rows].astype(float) for name in ("value", "error", "size", "eta"))
    return Samples(value, error, size, eta, table["is_below_cut"][rows] == 0, unit)


@contextmanager
def _style() -> Iterator[Any]:
    pyplot = need("matplotlib.pyplot", "plotting")
    pyplot.draw_if_interactive()  # starts a notebook's backend, whose settings the style's end would otherwise undo
    with pyplot.style.context([need("mplhep", "plotting").style.CMS, STYLE, FONTS]):
        yield pyplot


@contextmanager
def _drawing(ax: Axes | None, size: tuple[float, float] = (7, 5.5)) -> Iterator[Axes]:
    """A caller's axes keep the caller's style."""
    if ax is not None:
        yield ax
        return
    with _style() as pyplot:
        yield pyplot.subplots(figsize=size, layout="constrained")[1]


def _size_label(key: str, is_calorimeter: bool) -> str:
    if "vert" in key:
        return "Tracks of the vertex" if "spurious" in key else "Particles of the collision"
    if is_calorimeter:
        return "True amplitude (counts)"
    return f"{'Fitted' if key.endswith('_rate') else 'True'} {PT} (GeV)"


def _edges(x: Array, bins: Bins, is_log: bool) -> Array:
    if bins is not None and not isinstance(bins, int):
        return np.asarray(bins, float)
    n = bins or int(np.clip(np.sqrt(len(x)) / 3, 4, 16))
    low, high = np.quantile(x, [0.001, 0.999]) if len(x) else (1, 2)
    if is_log and (x == np.round(x)).all():  # counts, so no bin may fall between two
        return np.unique(np.round(np.geomspace(low, high + 1, n + 1))) - 0.5
    return np.geomspace(low, high * 1.001, n + 1) if is_log else np.linspace(low, high + 1e-3, n + 1)


def _profile(
    runs: Runs, key: str, against: str, bins: Bins, ax: Axes, summarise: Callable[[Array], Point | None], scale: float
) -> None:
    """What is below the scores' cut on the size counts only in the plot against the size."""
    if against not in ("size", "pt", "eta"):
        raise UsageError(f"a plot is against 'pt', 'size' or 'eta', not '{against}'")
    is_size, points = against != "eta", {}
    for (run, scores), (part, own_key) in product(_runs(runs).items(), _parts(runs, key).items()):
        samples, label = _samples(scores, own_key), ", ".join(filter(None, [run, part]))
        x = samples.size if is_size else np.where(samples.is_scored, samples.eta, np.nan)
        rows = np.isfinite(x) & ((x > 0) | (not is_size))
        points[label] = x[rows], samples.value[rows]
    everywhere, all_values = np.concatenate(list(points.values()), axis=1)
    if is_size and key == "efficiency" and all_values.any():  # leave out the long stretch below the turn-on
        everywhere = everywhere[everywhere > everywhere[all_values > 0].min() / 2]
    edges = _edges(everywhere, bins, is_size)
    is_log = is_size and edges[0] > 0
    middles = np.sqrt(edges[:-1] * edges[1:]) if is_log else (edges[:-1] + edges[1:]) / 2
    for (label, (x, values)), marker in zip(points.items(), "osD^v" * len(points), strict=False):
        place = np.digitize(x, edges) - 1
        found = [summarise(values[place == i]) if (place == i).any() else None for i in range(len(middles))]
        y, down, up = scale * np.array([point or (np.nan, 0, 0) for point in found]).T
        widths = [middles - edges[:-1], edges[1:] - middles]
        ax.errorbar(middles, y, [down, up], widths, fmt=marker, markersize=5, linewidth=1.2, label=label)
    if is_log:
        ticker = need("matplotlib.ticker", "plotting")
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if edges[-1] < 300 * edges[0] else (1,)))
        ax.xaxis.set(major_formatter=ticker.FormatStrFormatter("%g"), minor_formatter=ticker.NullFormatter())
    ax.set_xlim(edges[0], edges[-1])
    ax.set_xlabel(_size_label(key, "" not in _parts(runs, "amplitude")) if is_size else r"$\eta$")
    if "" not in points:
        ax.legend()


def binomial_interval(k: int, n: int) -> tuple[float, float]:
    """Wilson's interval of 68% for k of n, which stays within 0 and 1, and is not empty at either."""
    middle, half = (k + 0.5) / (n + 1), np.sqrt(k * (n - k) / n + 0.25) / (n + 1)
    return middle - half, middle + half


def _share(values: Array) -> Point:
    k, n = int(np.count_nonzero(values)), len(values)
    low, high = binomial_interval(k, n)
    return k / n, max(k / n - low, 0), max(high - k / n, 0)


def _quantile(values: Array, share: float) -> Point | None:
    """Its errors follow from the binomial one of the share, whatever the distribution."""
    if len(values) < FEWEST_RESIDUALS:
        return None
    error = np.sqrt(share * (1 - share) / len(values))
    low, middle, high = np.quantile(values, [share - error, share, share + error])
    return middle, middle - low, high - middle


def rate(scores: Runs, key: str, against: str = "pt", bins: Bins = None, ax: Axes | None = None) -> Axes:
    """Any rate, such as "vertex_efficiency", with binomial errors."""
    with _drawing(ax) as ax:
        _profile(scores, key, against, bins, ax, _share, 1)
        top = 1.05 if "efficiency" in key else min(1.2 * ax.get_ylim()[1], 1.05)
        ax.set_ylim(-0.03 * top, top)  # so that a rate of 0 shows
        ax.set_ylabel(key.replace("_", " ").capitalize())
        return ax


def efficiency(scores: Runs, against: str = "pt", bins: Bins = None, ax: Axes | None = None) -> Axes:
    """The share of the findable particles that have a track."""
    return rate(scores, "efficiency", against, bins, ax)


def fake_rate(scores: Runs, against: str = "pt", bins: Bins = None, ax: Axes | None = None) -> Axes:
    """The share of the tracks that match no particle."""
    return rate(scores, "fake_rate", against, bins, ax)


def duplicate_rate(scores: Runs, against: str = "pt", bins: Bins = None, ax: Axes | None = None) -> Axes:
    """The share of the tracks whose particle an earlier one has matched."""
    return rate(scores, "duplicate_rate", against, bins, ax)


def resolution(scores: Runs, key: str = "pt", against: str = "pt", bins: Bins = None, ax: Axes | None = None) -> Axes:
    """The distance from the truth within which 68% lie, of "pt", "tip", "zip", "response", "time" or the like."""
    unit = _unit(scores, key)
    scale, shown = SHOWN_UNITS.get(unit, (1, f" ({unit})"))
    symbol = SYMBOLS.get(key, key)
    with _drawing(ax) as ax:
        _profile(scores, key, against, bins, ax, lambda values: _quantile(np.abs(values), ONE_SIGMA), scale)
        ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
        ax.set_ylabel(rf"$\sigma$({symbol})" + (f" / {symbol}" if unit == "relative" else "") + shown)
        return ax


def vertex_resolution(scores: Runs, bins: Bins = None, ax: Axes | None = None) -> Axes:
    """The resolution in z of the vertices, against the particles of their collisions."""
    return resolution(scores, "vertex_z", "size", bins, ax)


def response(scores: Runs, key: str = "response", bins: Bins = None, ax: Axes | None = None) -> Axes:
    """The median of the fitted over the true value: of a calorimeter's amplitude, or with the key "pt" of that."""
    if _unit(scores, key) != "relative":
        raise UsageError(f"'{key}' is not measured relative to its truth, so it has no response")
    with _drawing(ax) as ax:
        _profile(scores, key, "size", bins, ax, lambda values: _quantile(1 + values, 0.5), 1)
        ax.axhline(1, color="grey", linewidth=0.8)
        ax.ticklabel_format(axis="y", useOffset=False)
        ax.set_ylabel(f"Fitted / true {SYMBOLS.get(key, key)}")
        return ax


def _pulls(scores: Scores, key: str) -> Array:
    samples = _samples(scores, key)
    rows = samples.is_scored & (samples.error > 0) & np.isfinite(samples.error)
    return np.asarray(samples.value[rows] / samples.error[rows])


def pull(scores: Runs, key: str, bins: Bins = None, ax: Axes | None = None) -> Axes:
    """(fitted - true) / error, with the unit Gaussian that it should follow. The width is that of the central 68%."""
    edges = np.linspace(-5, 5, (bins or 40) + 1) if bins is None or isinstance(bins, int) else np.asarray(bins, float)
    with _drawing(ax) as ax:
        for label, run in _runs(scores).items():
            if not len(pulls := _pulls(run, key)):
                raise UsageError(f"'{key}' has no errors, so it has no pulls")
            low, median, high = np.quantile(pulls, [(1 - ONE_SIGMA) / 2, 0.5, (1 + ONE_SIGMA) / 2])
            counts, norm = np.histogram(pulls, edges)[0], len(pulls) * np.diff(edges)
            about = f"{label + ': ' if label else ''}median {round(median, 2) + 0.0:.2f}, width {(high - low) / 2:.2f}"
            need("mplhep", "plotting").histplot(counts / norm, edges, yerr=np.sqrt(counts) / norm, label=about, ax=ax)
        x = np.linspace(edges[0], edges[-1], 200)
        ax.plot(x, np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi), "--", color="grey", linewidth=1, label="unit Gaussian")
        ax.set(xlim=edges[[0, -1]], ylim=(0, 1.35 * ax.get_ylim()[1]), ylabel="Density")
        ax.set_xlabel(f"Pull of {SYMBOLS.get(key, key.replace('_', ' '))}")
        ax.legend(loc="upper left")
        return ax


def _grid(panels: Sequence[Callable[[Axes], object]]) -> Figure:
    if not panels:
        raise UsageError("these scores have nothing of that kind to draw")
    n_columns = 2 if len(panels) == 4 else min(len(panels), 3)
    n_rows = -(-len(panels) // n_columns)
    with _style() as pyplot:
        figure: Figure = pyplot.figure(figsize=(6 * n_columns, 4.6 * n_rows), layout="constrained")
        for place, draw in enumerate(panels, 1):
            draw(figure.add_subplot(n_rows, n_columns, place))
    return figure


def pulls(scores: Runs) -> Figure:
    """The pull of every quantity that has an error."""
    keys = [key for key in _keys(scores) if all(len(_pulls(run, key)) for run in _runs(scores).values())]
    return _grid([partial(pull, scores, key, None) for key in keys])


def summary(scores: Runs) -> Figure:
    """The main rates and resolutions that the scores have."""
    keys = [key.removeprefix("barrel_").removeprefix("endcap_") for key in _keys(scores)]
    rates = [key for key in ("efficiency", "fake_rate", "duplicate_rate") if key in keys]
    panels = [partial(rate, scores, key, against, None) for against in ("pt", "eta") for key in rates]
    panels += [partial(response, scores, "response", None)] * ("response" in keys)
    fitted = [key for key in ("pt", "tip", "zip", "y", "z", "response", "amplitude", "time", "vertex_z") if key in keys]
    panels += [partial(resolution, scores, key, "size", None) for key in fitted]
    panels += [partial(rate, scores, k, "size", None) for k in ("vertex_efficiency", "spurious_vertices") if k in keys]
    return _grid(panels)


def _in_event(table: Table, number: int, rof: int | None) -> Array:
    is_shown = table.event_of_rows == number
    return np.asarray(is_shown & (np.asarray(table["rof"]) == rof) if "rof" in table else is_shown)


def event_display(
    data: Mapping[str, Table], results: Mapping[str, Table], event: int | None = None, rof: int | None = None
) -> Figure:
    """An event's hits, tracks and vertices, along the beam and from the side; by default the first event.

    `data` and `results` are a chain's inputs and results. Of a time frame it shows one read-out frame, by default the
    one with most tracks.
    """
    hits = next((t for t in (*results.values(), *data.values()) if {*"xyz"} <= t.keys() and "vertex" not in t), None)
    if hits is None or "tracks" not in results:
        raise UsageError("an event display needs hits with positions, and tracks")
    tracks = results["tracks"]
    number = int(tracks.event_numbers[0]) if event is None else event
    if number not in tracks.event_numbers:
        raise UsageError(f"the results have no event {number}")
    if rof is None and "rof" in tracks:
        rof = int(np.bincount(np.asarray(tracks["rof"])[tracks.event_of_rows == number], minlength=1).argmax())
    x, y, z = (np.asarray(hits[axis]) for axis in "xyz")
    pt, shown, drawn = np.asarray(tracks["pt"]), _in_event(hits, number, rof), _in_event(tracks, number, rof)
    paths = np.split(rows_of_hits(hits, tracks), tracks["hits"].offsets[1:-1] - tracks["hits"].offsets[0])
    order = sorted(np.flatnonzero(drawn), key=pt.__getitem__)  # the hardest on top
    with _style() as pyplot:
        figure: Figure = pyplot.figure(figsize=(16, 6.2), layout="constrained")
        front, side = figure.subplots(1, 2, width_ratios=[1, 1.6])
        colours = {"cmap": "viridis", "norm": need("matplotlib.colors", "plotting").LogNorm(0.2, 10, clip=True)}
        for ax, across, up in ((front, x, y), (side, z, np.hypot(x, y))):
            ax.scatter(across[shown], up[shown], s=3, color="0.6", linewidths=0, rasterized=True)
            segments = [np.column_stack([across[paths[track]], up[paths[track]]]) for track in order]
            lines = need("matplotlib.collections", "plotting").LineCollection(segments, linewidths=0.8, **colours)
            lines.set_array(pt[order])
            ax.add_collection(lines)
        if (vertices := results.get("vertices")) is not None:
            found = np.asarray(vertices["z"])[_in_event(vertices, number, rof)]
            side.plot(found, np.zeros_like(found), "|", color="crimson", markersize=10, label="vertices")
            side.legend(loc="lower right", frameon=True)
        front.set(xlabel="$x$ (cm)", ylabel="$y$ (cm)", aspect="equal")
        side.set(xlabel="$z$ (cm)", ylabel="$r$ (cm)")
        frame = "" if rof is None else f", read-out frame {rof}"
        side.set_title(f"Event {number}{frame}: {shown.sum()} hits, {drawn.sum()} tracks", loc="right", fontsize=17)
        figure.colorbar(lines, ax=side, label=f"{PT} (GeV)", format="%g", ticks=[0.2, 0.5, 1, 2, 5, 10], pad=0.01)
    return figure
