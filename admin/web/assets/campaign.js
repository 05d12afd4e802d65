// One campaign: its runs, the days without one, and its fleet.
import { get, getAll } from "./api.js";
import { dayNumber, dayOf, minute } from "./calendar.js";
import { findChartedSlice, subtractRanges } from "./chart-data.js";
import { byId, setText } from "./dom.js";
import { count, counted, NONE } from "./format.js";
import { live, statusOf } from "./live.js";
import { chartRuns } from "./runs.js";
import { PagedTable, Table } from "./table.js";

export const nameOf = (campaign) => campaign.displayName;

const gapTable = new Table(byId("gaps"), {
  name: "days without results",
  columns: [
    { title: "From", cell: (gap) => dayOf(gap.first) },
    { title: "Through", cell: (gap) => dayOf(gap.last) },
    { title: "Days", cell: (gap) => count(gap.last - gap.first + 1), style: "number" },
  ],
});

const runTable = new Table(byId("runs"), {
  name: "activations",
  columns: [
    { title: "Day", cell: (run) => run.day },
    { title: "First test", cell: (run) => minute(run.startedAt) },
    { title: "Devices", cell: (run) => (run.deviceCount === null ? "not counted" : count(run.deviceCount)), style: "number" },
  ],
});

const fleetList = new PagedTable(byId("fleet"), {
  name: "fleet",
  pageSize: 500,
  whenEmpty: () => "Devices join the fleet when a pass completes.",
  columns: [
    { title: "Serial", cell: (device) => device.serial },
    { title: "Model", cell: (device) => [device.manufacturer, device.model].filter(Boolean).join(" ") || NONE },
    { title: "CPE id", cell: (device) => device.cpeId, style: "number" },
  ],
});

let shown = {};

// Reads a campaign, unless it is shown already and nothing has been imported since.
export async function showCampaign(id) {
  const version = JSON.stringify(live.answer.imports.map((status) => [status.passId, status.state, status.rowsStored, status.rowsOwed, status.rowsExcepted]));
  if (id === shown.id && (shown.loading || version === shown.version)) return;
  const isOther = id !== shown.id;
  const mine = (shown = { id, loading: Boolean(id) });
  byId("campaign").hidden = !id;
  if (!id) return;
  if (isOther) {
    setText(byId("campaign-title"), `Campaign ${id}`);
    byId("campaign-body").hidden = true;
  }
  const path = `/campaigns/${id}`;
  const [campaign, runs, backlog, error] = await Promise.all([
    get(path), getAll(`${path}/runs`), get(`${path}/backlog`),
    fleetList.load({ path: `${path}/devices`, ...(isOther && { offset: 0, page: null }) }),
  ]).catch((failure) => [null, null, null, failure]);
  if (shown !== mine) return;
  shown = { id, version: error || fleetList.error.textContent ? null : version };
  setText(byId("campaign-error"), error ? `Could not load the campaign: ${error.message}` : "");
  byId("campaign").classList.toggle("old", Boolean(error));
  if (!error) draw(campaign, runs, backlog.items);
}

// The last day whose whole window lies below the watermark.
function lastClosedDay(campaign) {
  const { watermarkDay } = statusOf(campaign.kind);
  return watermarkDay ? dayNumber(watermarkDay) - (campaign.windowTime === "00:00:00" ? 1 : 2) : -Infinity;
}

function findGaps(days, lastDay) {
  return days.map((day, i) => ({ first: day + 1, last: (days[i + 1] ?? lastDay + 1) - 1 })).filter((gap) => gap.last >= gap.first);
}

function draw(campaign, runs, backlogDays) {
  const days = runs.map((run) => dayNumber(run.day));
  const lastDay = Math.max(days.at(-1), lastClosedDay(campaign));
  const { start, end } = findChartedSlice(days);
  const backlogRanges = backlogDays.map(({ firstDay, lastDay: last }) => ({ first: dayNumber(firstDay), last: dayNumber(last) }));
  // A day with an activation has results, and the time before the campaign's first real day is no gap.
  const backlog = subtractRanges(backlogRanges, days.map((day) => ({ first: day, last: day })));
  const gaps = subtractRanges(findGaps(days.slice(start), lastDay), backlog);
  const outliers = runs.toSpliced(start, end - start);
  byId("campaign-body").hidden = false;
  setText(byId("campaign-title"), `${nameOf(campaign)}: devices per ${campaign.kind.toLowerCase()} activation`);
  setText(byId("runs-summary"), runs.length > 0 ? describeRuns(runs.slice(start, end), outliers, statusOf(campaign.kind).zone) : "No activations yet.");
  setText(byId("runs-gaps"), runs.length > 0 ? describeGaps(gaps, lastDay) : "");
  setText(byId("runs-backlog"), describeBacklog(backlog));
  gapTable.show(gaps.toReversed(), "There are none.");
  runTable.show(runs.toReversed(), "There are none.");
  chartRuns(runs.map((run, i) => ({ day: days[i], devices: run.deviceCount })).slice(start, end), gaps, backlog, lastDay);
}

const countDays = (ranges) => ranges.reduce((sum, { first, last }) => sum + last - first + 1, 0);
const formatExamples = (texts) => texts.slice(0, 3).join(", ") + (texts.length > 3 ? ", …" : "");

function describeRuns(runs, outliers, zone) {
  const open = runs.filter((run) => run.deviceCount === null).length;
  return [
    `${counted(runs.length, "activation")}, ${runs[0].day} through ${runs.at(-1).day} (${zone}).`,
    open > 0 && `${count(open)} not counted yet (gray).`,
    outliers.length > 0 && `${count(outliers.length)} more, far from these, not charted: ${formatExamples(outliers.map((run) => run.day))}.`,
  ].filter(Boolean).join(" ");
}

function describeGaps(gaps, lastDay) {
  if (gaps.length === 0) return `No day is without results through ${dayOf(lastDay)}.`;
  const stopped = gaps.at(-1).last === lastDay ? ` The last results are from ${dayOf(gaps.at(-1).first - 1)}.` : "";
  return `${counted(countDays(gaps), "day")} without results in ${counted(gaps.length, "gap")}, marked under the axis.${stopped}`;
}

function describeBacklog(backlog) {
  if (backlog.length === 0) return "";
  const ranges = backlog.map(({ first, last }) => (first === last ? dayOf(first) : `${dayOf(first)} through ${dayOf(last)}`));
  return `${counted(countDays(backlog), "day")} with only backlog rows, not imported yet (blue marks): ${formatExamples(ranges)}.`;
}
