// Draws the data of `hepreco report` with Chart.js. Text reaches the page only as text nodes or on a canvas.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const runs = report.runs;
const colours = ["#1f62b0", "#d9620f"];
const grey = "#566070";
const symbols = { pt: "pT", phi: "φ", eta: "η", q_over_pt: "q/pT", cot_theta: "cot θ", snp: "sin φ", tgl: "tan λ" };
const named = (key) => symbols[key] ?? key.replaceAll("_", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const short = (value) => String(Number(value.toPrecision(4)));
const legendOf = (run) => (run.label.length > 32 ? `…${run.label.slice(-31)}` : run.label);

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function addSection(title, about) {
  const section = add(document.querySelector("main"), "section");
  section.id = title.toLowerCase().split(/\W/)[0];
  add(section, "h2", title);
  add(document.querySelector("nav"), "a", title).href = `#${section.id}`;
  if (about) add(section, "p", about);
  return section;
}

function addChart(grid, caption, config, aspectRatio = 1.35) {
  const figure = add(grid, "figure");
  add(figure, "figcaption", caption);
  const canvas = add(add(figure, "div"), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", caption);
  new Chart(canvas, { type: "scatter", ...config, options: { aspectRatio, ...config.options } });
}

const axis = (text, more = {}) => ({ title: { display: true, text, padding: 0 }, ...more });
const decades = { type: "logarithmic", ticks: { autoSkip: false, maxRotation: 0, callback: labelDecade } };

// Every power of ten, and 2 and 5 times it on a short axis.
function labelDecade(value) {
  const digit = Number(value.toExponential(1).split("e")[0]);
  return digit === 1 || (this.max / this.min < 200 && [2, 5].includes(digit)) ? short(value) : null;
}

Chart.defaults.animation = false;
Chart.defaults.color = grey;
Chart.defaults.borderColor = "#eaedf1";
Object.assign(Chart.defaults.plugins.legend.labels, {
  boxWidth: 10,
  boxHeight: 10,
  filter: (item) => Boolean(item.text),
  sort: (a, b) => a.datasetIndex - b.datasetIndex,
});

Chart.register({
  id: "errorBars",
  beforeDatasetDraw(chart, { index, meta: { xScale, yScale } }) {
    const { ctx } = chart, { data, borderColor } = chart.data.datasets[index];
    if (data[0]?.below === undefined) return;
    const x = (value) => xScale.getPixelForValue(Math.min(Math.max(value, xScale.min), xScale.max));
    const y = (value) => yScale.getPixelForValue(Math.min(Math.max(value, yScale.min), yScale.max));
    ctx.save();
    ctx.strokeStyle = borderColor;
    ctx.beginPath();
    for (const point of data) {
      ctx.moveTo(x(point.from), y(point.y));
      ctx.lineTo(x(point.to), y(point.y));
      ctx.moveTo(x(point.x), y(point.y - point.below));
      ctx.lineTo(x(point.x), y(point.y + point.above));
    }
    ctx.stroke();
    ctx.restore();
  },
});

const markers = (label, data, colour, more = {}) => ({
  label, data, borderColor: colour, backgroundColor: colour, pointRadius: 2, yAxisID: "y", ...more,
});
const curve = (label, data, colour, more = {}) =>
  markers(label, data, colour, { showLine: true, pointRadius: 0, pointHitRadius: 0, borderWidth: 1, ...more });

// The second run over the first, bin by bin, with their errors taken as independent.
function ratioOf(first, second) {
  return second.flatMap((b) => {
    const a = first.find((point) => point.from === b.from);
    if (!a?.y) return [];
    const y = b.y / a.y, error = (ofB, ofA) => Math.hypot(ofB, y * ofA) / Math.abs(a.y);
    return [{ ...b, x: (a.x + b.x) / 2, y, below: error(b.below, a.above), above: error(b.above, a.below) }];
  });
}

// A relative residual is fitted / true − 1.
function describe({ kind, of, unit, against }) {
  const inUnit = unit ? ` (${unit})` : "", x = named(against.replace(/^true | \(.*| of the .*/g, ""));
  if (unit === "relative" && of.endsWith("_response")) {
    const part = capital(of.split("_")[0]);
    return kind === "bias" ? [`${part}: response against ${x}`, "median of fitted / true"]
      : [`${part}: resolution against ${x}`, `σ(${x}) / ${x} (%)`];
  }
  if (unit === "relative")
    return kind === "bias" ? [`Bias of ${named(of)} against ${x}`, "median of fitted / true − 1 (%)"]
      : [`Resolution of ${named(of)} against ${x}`, `σ(${named(of)}) / ${named(of)} (%)`];
  return {
    rate: [`${capital(named(of))} against ${x}`, named(of) + inUnit],
    resolution: [`Resolution of ${named(of)} against ${x}`, `half the 68% width${inUnit}`],
    bias: [`Bias of ${named(of)} against ${x}`, `median of fitted − true${inUnit}`],
    pulls: [`Pulls of ${named(of)}`, "density"],
    distribution: [`${capital(of)}: ${x}`, `${of} in an event`],
  }[kind];
}

function pointsOf(plot) {
  if (plot?.unit !== "relative") return plot?.points ?? [];
  if (plot.kind === "bias" && plot.of.endsWith("_response")) return plot.points.map((point) => ({ ...point, y: 1 + point.y }));
  return plot.points.map((point) => ({ ...point, y: 100 * point.y, below: 100 * point.below, above: 100 * point.above }));
}

function drawPlot(grid, name) {
  const series = runs.map((run) => pointsOf(run.plots[name])), all = series.flat();
  const plot = runs.find((run) => run.plots[name]).plots[name], [caption, yLabel] = describe(plot);
  const min = Math.min(...all.map((point) => point.from)), max = Math.max(...all.map((point) => point.to));
  const lowest = Math.min(...all.map((point) => point.y - point.below));
  const highest = Math.max(...all.map((point) => point.y + point.above));
  const datasets = runs.map((run, i) => markers(legendOf(run), series[i], colours[i], { order: -i, pointRadius: runs.length + 1 - 1.3 * i }));
  const yRange = plot.kind === "distribution" && plot.logarithmic ? decades
    : { suggestedMin: plot.kind === "bias" || plot.kind === "rate" ? lowest : 0, suggestedMax: highest };
  const scales = { x: axis(named(plot.against), { min, max, ticks: { includeBounds: false }, ...(plot.logarithmic && decades) }) };
  if (plot.kind === "pulls") {
    const normal = Array.from({ length: 81 }, (_, i) => min + ((max - min) * i) / 80)
      .map((x) => ({ x, y: Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI) }));
    datasets.push(curve("unit normal", normal, grey));
  }
  const hasRatio = series.length === 2 && series.every((points) => points.length) && plot.kind !== "bias";
  if (hasRatio) {
    const ratio = ratioOf(...series), errors = ratio.map((point) => point.above).sort((a, b) => a - b);
    const room = Math.max(errors[errors.length >> 1] ?? 0, 0.01);
    datasets.push(markers("", ratio, colours[1], { yAxisID: "ratio" }),
      curve("", [{ x: min, y: 1 }, { x: max, y: 1 }], colours[0], { yAxisID: "ratio" }));
    scales.ratio = axis("ratio", {
      axis: "y", position: "left", stack: "y", stackWeight: 1, offset: true, suggestedMin: Math.max(1 - room, 0),
      suggestedMax: 1 + room, ticks: { maxTicksLimit: 3 },
    });
  }
  scales.y = axis(yLabel, { stack: "y", stackWeight: 2.5, offset: true, ...yRange });
  const label = ({ raw }) => `${short(raw.from)} to ${short(raw.to)}: ${short(raw.y)} −${short(raw.below)} +${short(raw.above)} (${raw.n} entries)`;
  const tooltip = { filter: ({ raw }) => raw.n, callbacks: { label } };
  addChart(grid, caption, { data: { datasets }, options: { scales, plugins: { tooltip } } }, (hasRatio ? 1.2 : 1.45) * (grid.classList.contains("small") ? 0.8 : 1));
}

// A section of the plots whose names fit the patterns, in their order. No plot is drawn twice.
const undrawn = new Set(runs.flatMap((run) => Object.keys(run.plots)));
function drawPlots(title, about, patterns, size = "") {
  const names = patterns.flatMap((pattern) => [...undrawn].filter((name) => pattern.test(name) && undrawn.delete(name)));
  if (!names.length) return;
  const grid = add(addSection(title, about), "div", "", `plots ${size}`);
  names.forEach((name) => drawPlot(grid, name));
}

function addRow(table, name, cells, className = "") {
  const row = add(table, "tr");
  add(row, "th", name);
  return cells.map((text) => add(row, "td", text, className));
}

function drawRuns() {
  const section = addSection("Runs"), table = add(section, "table");
  addRow(table, "", runs.map((run) => run.label)).forEach((cell, i) => (cell.style.color = colours[i]));
  const facts = {
    path: (run) => run.path !== run.label && run.path,
    events: (run) => run.events + (run.record?.refused ? ` (${run.record.refused} refused)` : ""),
    input: ({ record }) => (record?.seed === undefined ? record?.inputs?.join?.(" ") : `simulated, seed ${record.seed}`),
    detector: ({ record }) => record && `${record.detector}, preset ${record.preset}`,
    options: ({ record }) => Object.entries(record?.options ?? {}).map((pair) => pair.join("=")).join(" "),
    "ran on": ({ record }) => record?.backend && `${record.backend}, threads: ${record.threads}`,
  };
  for (const [name, fact] of Object.entries(facts))
    if (runs.some(fact)) addRow(table, name, runs.map((run) => fact(run) || "–"));
}

function scoreText(score) {
  if (score?.value == null) return "–";
  return score.unit === "%" ? `${(100 * score.value).toFixed(2)}%` : `${Number(score.value.toPrecision(score.unit ? 3 : 4))} ${score.unit}`;
}

function drawScores() {
  const section = addSection("Scores"), all = runs.find((run) => run.scores.length)?.scores ?? [];
  for (const run of runs) for (const note of run.notes) add(section, "p", `${run.label}: ${note}`, "note");
  const columns = add(section, "div", "", "scores");
  for (const cuts of new Set(all.map((score) => score.cuts))) {
    const group = add(columns, "div");
    if (cuts) add(group, "p", `${cuts}.`, "cuts");
    const table = add(group, "table");
    if (runs.length > 1) addRow(table, "", runs.map(legendOf), "number").forEach((cell, i) => (cell.style.color = colours[i]));
    for (const { key, meaning } of all.filter((score) => score.cuts === cuts)) {
      const own = runs.map((run) => run.scores.find((score) => score.key === key));
      const cells = addRow(table, key, own.map(scoreText), "number");
      const counts = own.flatMap((score) => (score?.of ? `${score.count} of ${score.of}` : score?.entries ? `from ${score.entries}` : []));
      add(cells[0].parentNode, "td", counts.length ? `${meaning} (${counts.join("; ")})` : meaning, "meaning");
    }
  }
}

// Runs on the same hits share a picture, in which the tracks that only one of them has stand out.
function drawEvent(grid, group) {
  const { event, hits } = group[0].display;
  const part = Object.entries(group[0].display).filter(([key, value]) => key !== "event" && !Array.isArray(value));
  const places = new Map(hits.map(([number, x, y, z]) => [number, { x, y, z }]));
  const keys = group.map((run) => new Set(run.display.tracks.map((track) => String(track.hits))));
  const isShared = (track) => keys.every((set) => set.has(String(track.hits)));
  const colourOf = (run) => colours[runs.indexOf(run)];
  const kinds = group.length === 1
    ? [["tracks below 2 GeV", group[0].display.tracks.filter((track) => !(track.pt >= 2)), `${colourOf(group[0])}44`],
       ["above", group[0].display.tracks.filter((track) => track.pt >= 2), "#b0261f"]]
    : [["tracks of both", group[0].display.tracks.filter(isShared), "#3f8f6b55"],
       ...group.map((run) => [`only ${legendOf(run)}`, run.display.tracks.filter((track) => !isShared(track)), `${colourOf(run)}99`])];
  const reach = (coordinate) => 1.03 * [...places.values()].reduce((most, at) => Math.max(most, Math.abs(coordinate(at))), 1);
  const radius = (at) => Math.hypot(at.x, at.y), r = reach(radius), z = reach((at) => at.z);
  const views = [
    ["x-y", (at) => ({ x: at.x, y: at.y }), ["x (cm)", r * 1.12], ["y (cm)", r]],
    ["r-z", (at, last = at) => ({ x: at.z, y: last.y < 0 ? -radius(at) : radius(at) }), ["z (cm)", z], ["r (cm), with the sign of y", r]],
  ];
  for (const [name, project, ...axes] of views) {
    const path = (track) => {
      const own = track.hits.flatMap((hit) => places.get(hit) ?? []);
      return [...own.map((at) => project(at, own.at(-1))), { x: NaN, y: NaN }];
    };
    const datasets = kinds.map(([label, tracks, colour], i) => curve(`${label} (${tracks.length})`, tracks.flatMap(path), colour, { order: -i - 1 }));
    datasets.push(markers(`hits (${hits.length})`, [...places.values()].map((at) => project(at)), "#8892a0", { pointRadius: 0.7, borderWidth: 0 }));
    if (name === "r-z")
      datasets.push(markers("vertices", group.flatMap((run) => run.display.vertices.map((x) => ({ x, y: 0 }))), "#000", { order: -9 }));
    const [x, y] = axes.map(([label, most]) => axis(label, { min: -most, max: most, ticks: { includeBounds: false } }));
    const whose = runs.length > group.length ? ` of ${group[0].label}` : "";
    addChart(grid, `Event ${event}${part.map(([key, value]) => `, ${key} ${value}`).join("")}${whose}, in ${name}`,
      { data: { datasets }, options: { scales: { x, y }, events: ["click"], plugins: { tooltip: { enabled: false } } } }, 1.08);
  }
}

function drawEvents() {
  const drawn = runs.filter((run) => run.display);
  if (!drawn.length) return;
  const grid = add(addSection("Event", "A track is drawn from hit to hit. A click on the legend hides a part."), "div", "", "plots large");
  const haveSameHits = new Set(drawn.map((run) => String(run.display.hits))).size === 1;
  for (const group of haveSameHits ? [drawn] : drawn.map((run) => [run])) drawEvent(grid, group);
}

function drawTimes() {
  const times = runs.map(({ record }) => record?.stage_seconds ?? {});
  const stages = [...new Set(times.flatMap(Object.keys))];
  if (!stages.length) return;
  const grid = add(addSection("Time", "Summed over threads or streams, without the files, and with no warm-up."), "div", "", "plots large");
  const milliseconds = runs.map((run, i) => stages.map((stage) => (1e3 * times[i][stage]) / run.events));
  const bars = (caption, x, datasets) => addChart(grid, caption, {
    type: "bar", data: { labels: stages, datasets },
    options: { indexAxis: "y", scales: { x, y: { ticks: { autoSkip: false } } } },
  }, 1.7);
  bars("Time by stage", axis("ms for an event"), runs.map((run, i) => markers(legendOf(run), milliseconds[i], colours[i])));
  if (runs.length === 2 && times.every((own) => Object.keys(own).length))
    bars("Ratio of the times", axis("ratio", { ...decades, suggestedMin: 0.5, suggestedMax: 2 }), [markers(`${legendOf(runs[1])} / ${legendOf(runs[0])}`,
      stages.map((_, s) => milliseconds[1][s] / milliseconds[0][s]), colours[1], { base: 1 })]);
}

document.title = `hepreco ${report.chain}: ${runs.map((run) => run.label).join(" and ")}`;
document.querySelector("h1").textContent = document.title;
const ratioNote = runs.length === 2 ? ` The ratio is ${runs[1].label} over ${runs[0].label}.` : "";
const widths = "A resolution here is half the width that holds 68%, around the median. Bins with fewer than 10 entries are left out.";
drawScores();
drawRuns();
drawPlots("Tracks", `Bars are 68% intervals. The scores' cut on pT is lifted in the plots against pT.${ratioNote}`,
  [/^rate\/efficiency/, /^rate\/fake/, /^rate\/duplicate/]);
drawPlots("Vertices", "", [/^rate\/vertex/, /^rate\/spurious/, /^resolution\/vertex/, /^bias\/vertex/]);
drawPlots("Response", widths, [/^bias\/\w+_response/, /^resolution\/\w+_response/], "small");
drawPlots("Resolutions", widths, [/^(resolution|bias)\/pt\//, /^(resolution|bias)\/(tip|zip|y|z)\//, /^(resolution|bias)\//]);
drawPlots("Pulls", "The outermost bins also hold all that lies beyond them.", [/^pulls\//]);
drawEvents();
globalThis.drawOwnEvent?.();
drawPlots("Distributions", "The outermost bins also hold all that lies beyond them.", [/^distribution\//]);
drawTimes();
add(document.querySelector("main"), "p", `Made by hepreco ${report.hepreco}, with Chart.js ${Chart.version}.`).id = "end";
