import { svg } from "./dom.js";
import { roughly } from "./format.js";

const MARGIN = { left: 42, right: 2, top: 12, bottom: 20 };
const LABEL_SPACING = 150;
const LABEL_HALF_WIDTH = 32;

// Rounds up to a number whose half is whole and round too.
function roundTop(highest) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return [2, 3, 4, 6, 8, 10].map((step) => step * magnitude).find((top) => top >= highest && top % 2 === 0);
}

// Clears a chart, draws a time axis and a value axis from zero, and returns their scales.
// A time label names one whole unit, such as a run's day, and stands under its middle.
export function drawAxes(chart, { from, to, unit, highest, peak, timeLabel }) {
  const { width, height } = chart.getBoundingClientRect();
  // A clipped value must still stand above the others.
  const top = roundTop(peak > highest ? highest * 1.25 : highest);
  const plotWidth = Math.max(width - MARGIN.left - MARGIN.right, 1);
  const x = (time) => MARGIN.left + ((time - from) / (to - from)) * plotWidth;
  const y = (value) => MARGIN.top + (1 - Math.min(value, top) / top) * (height - MARGIN.top - MARGIN.bottom);

  chart.replaceChildren();
  for (const value of [0, top / 2, top]) {
    chart.append(svg("line", { class: "grid", x1: x(from), x2: x(to), y1: y(value), y2: y(value) }));
    if (value === 0 || highest > 0) chart.append(svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, roughly(value)));
  }
  if (peak > top) chart.append(svg("text", { class: "peak", x: x(to), y: MARGIN.top - 3, "text-anchor": "end" }, `Clipped: the peak is ${roughly(peak)}`));
  const lastUnit = Math.round((to - from) / unit) - 1;
  const steps = Math.min(Math.max(Math.floor(plotWidth / LABEL_SPACING), 1), lastUnit);
  for (let step = 0; step <= steps; step++) {
    const time = from + unit * Math.round((lastUnit * step) / Math.max(steps, 1));
    const middle = Math.min(Math.max(x(time + unit / 2), x(from) + LABEL_HALF_WIDTH), x(to) - LABEL_HALF_WIDTH);
    chart.append(svg("text", { x: middle, y: height - 2, "text-anchor": "middle" }, timeLabel(time)));
  }
  return { x, y };
}
