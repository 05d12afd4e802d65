// Devices per run, on an axis of days, so that days without a run show as gaps.
import { drawAxes } from "./axes.js";
import { dayOf } from "./calendar.js";
import { findAxisMaximum } from "./chart-data.js";
import { byId, svg } from "./dom.js";

// Ten years put several days on one pixel, and a single missing day must still be seen.
const GAP_MARK = { minWidth: 2, height: 4 };

const chart = byId("runs-chart");
let shown = { runs: [] };
new ResizeObserver(draw).observe(chart);

export function chartRuns(runs, gaps, backlog, lastDay) {
  shown = { runs, gaps, backlog, lastDay };
  draw();
}

function draw() {
  const { runs, gaps, backlog, lastDay } = shown;
  if (runs.length === 0) return chart.replaceChildren();
  const peak = runs.reduce((most, run) => Math.max(most, run.devices ?? 0), 0);
  const highest = findAxisMaximum(runs.map((run) => run.devices ?? 0));
  // A campaign that ended long ago keeps half the width; the table has its last gap whole.
  const [from, afterRuns] = [runs[0].day, runs.at(-1).day + 1];
  const to = Math.min(lastDay + 1, afterRuns + Math.max(afterRuns - from, 7));
  const { x, y } = drawAxes(chart, { from, to, unit: 1, highest, peak, timeLabel: dayOf });
  const box = (left, width, top, bottom) => `M${left},${top}h${width}V${bottom}H${left}z`;
  const bar = (run) => {
    const width = x(run.day + 1) - x(run.day);
    const inset = width > 5 ? width / 10 : 0;
    return box(x(run.day) + inset, width - 2 * inset, y(run.devices ?? Math.max(highest, 1)), y(0));
  };
  const mark = (gap) => box(x(gap.first), Math.max(x(Math.min(gap.last + 1, to)) - x(gap.first), GAP_MARK.minWidth), y(0) + 2, y(0) + 2 + GAP_MARK.height);
  const isOnAxis = ({ first }) => first >= from && first < to;
  // One path for each sort stays quick with thousands of runs.
  const path = (sort, items, shape) => svg("path", { class: sort, d: items.map(shape).join("") });
  chart.append(
    path("bars", runs.filter((run) => run.devices !== null), bar),
    path("open", runs.filter((run) => run.devices === null), bar),
    path("gaps", gaps.filter(isOnAxis), mark),
    path("backlog", backlog.filter(isOnAxis), mark),
  );
}
