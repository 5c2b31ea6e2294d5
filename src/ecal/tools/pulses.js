// The report's section of pulses, which src/tools/report/page.js calls with its helpers ready.
function drawOwnEvent() {
  const first = runs.find((run) => run.pulses?.length)?.pulses;
  if (!first) return;
  const about = `Crystals of event ${first[0].event} near five amplitudes, and the one with the worst chi2. ` +
    "A fit (solid) is the sum of the in-time pulse (dashed) and the out-of-time pulses (dotted).";
  const grid = add(addSection("Pulses", about), "div", "", "plots");
  const timed = (values) => values.map((y, sample) => ({ x: 25 * sample, y }));
  for (const { id, samples, amplitude, chi2 } of first) {
    const datasets = [markers("samples", timed(samples), "#000", { pointRadius: 3 })];
    runs.forEach((run, i) => {
      const pulse = run.pulses?.find((other) => other.id === id), others = pulse?.out_of_time;
      if (!pulse) return;
      if (String(pulse.samples) !== String(samples)) datasets.push(markers("", timed(pulse.samples), colours[i]));
      datasets.push(curve(others ? "" : `${legendOf(run)}, in time`, timed(pulse.in_time), colours[i], { borderDash: [6, 4] }));
      if (others)
        datasets.push(curve("", timed(others), colours[i], { borderDash: [1, 3], borderWidth: 2 }),
          curve(legendOf(run), timed(others.map((y, sample) => y + pulse.in_time[sample])), colours[i], { borderWidth: 3 - 1.5 * i, order: -i }));
    });
    addChart(grid, `${id}: ${short(amplitude ?? NaN)} counts, chi2 ${short(chi2 ?? NaN)}`,
      { data: { datasets }, options: { scales: { x: axis("time (ns)", { max: 225, ticks: { stepSize: 25 } }), y: axis("counts above the pedestal") } } });
  }
}
