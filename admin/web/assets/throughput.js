import { drawAxes } from "./axes.js";
import { clock } from "./calendar.js";
import { findAxisMaximum } from "./chart-data.js";
import { svg } from "./dom.js";
import { count } from "./format.js";

const SHORTEST_MS = 30_000;
const LONGEST_MS = 30 * 60_000;
// Nothing is known of a longer time between two samples, so nothing is drawn over it.
const UNKNOWN_AFTER_MS = 5000;

// The rates that a kind has reported while the page was open.
export class ThroughputChart {
  samples = [];

  constructor(chart) {
    this.chart = chart;
    new ResizeObserver(() => this.draw()).observe(chart);
  }

  // Returns whether there is anything to see.
  add(time, rate) {
    if (time !== this.samples.at(-1)?.time) {
      const recent = [...this.samples.filter((sample) => sample.time > time - LONGEST_MS), { time, rate }];
      const firstBusy = recent.findIndex((sample) => sample.rate > 0);
      this.samples = recent.slice(firstBusy < 0 ? -1 : Math.max(firstBusy - 1, 0));
      this.draw();
    }
    return this.samples.some((sample) => sample.rate > 0);
  }

  draw() {
    const { chart, samples } = this;
    if (samples.length === 0) return;
    const [first, last] = [samples[0], samples.at(-1)];
    const rates = samples.map((sample) => sample.rate);
    const highest = Math.max(...rates);
    const to = Math.max(last.time, first.time + SHORTEST_MS);
    const { x, y } = drawAxes(chart, { from: first.time, to, unit: 1000, highest: findAxisMaximum(rates), peak: highest, timeLabel: clock });
    const step = ({ time, rate }, i) => `${i > 0 && time - samples[i - 1].time < UNKNOWN_AFTER_MS ? "L" : "M"}${x(time)},${y(rate)}h0`;
    chart.append(svg("path", { class: "line", d: samples.map(step).join("") }));
    chart.ariaLabel = `Now ${count(last.rate)} rows a second, at most ${count(highest)}`;
  }
}
