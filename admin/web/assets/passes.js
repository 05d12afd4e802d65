import { dayBefore, minute } from "./calendar.js";
import { createTextNodes } from "./code-text.js";
import { byId, html } from "./dom.js";
import { condition } from "./explain.js";
import { count, counted, duration, NONE, sentenceCase } from "./format.js";
import { statusOf } from "./live.js";
import { PagedTable } from "./table.js";

// A kind's current pass is shown from the status, which is newer, so it agrees with its card.
// During an undo the status may name a pass that stays.
function latest(pass) {
  const status = statusOf(pass.kind);
  if (status?.passId !== pass.id || status.undoUnfinished || pass.undoneAt) return { ...pass, past: true };
  // A verification or the archive concerns the kind, not its last pass.
  const isOfKind = status.state === "COMPLETED" && !["COMPLETED", "BACKLOG"].includes(status.displayState);
  return isOfKind ? pass : { ...pass, ...status, lastError: status.errorMessage };
}

function outcome(pass) {
  const [name, tone] = condition(pass);
  return html("span", { class: `badge ${tone}` }, name);
}

function covers({ fromDay, cutoffDay }) {
  if (!cutoffDay || fromDay === cutoffDay) return "no new day";
  return fromDay ? `${fromDay} through ${dayBefore(cutoffDay)}` : `before ${cutoffDay}`;
}

function notes({ id, lastError, warnings, undoneAt, undoneBy, undoReason }) {
  const undone = undoneAt && `Undone by ${undoneBy} on ${minute(undoneAt)}: ${undoReason}`;
  const all = [undone, lastError, ...warnings].filter(Boolean);
  if (all.length === 0) return NONE;
  const title = (undone && "Reason") || (lastError && "Error") || counted(warnings.length, "warning");
  return html("details", {}, html("summary", { id: `notes-${id}` }, title), html("ul", {}, ...all.map((note) => html("li", {}, ...createTextNodes(note)))));
}

const columns = [
  { title: "Pass", cell: (pass) => pass.id },
  { title: "Kind", cell: (pass) => sentenceCase(pass.kind) + (pass.backfill ? " backfill" : "") },
  { title: "Outcome", cell: outcome },
  { title: "Covers", cell: covers },
  { title: "Started", cell: (pass) => minute(pass.startedAt) },
  { title: "Duration", cell: (pass) => (pass.workedSeconds === null ? NONE : duration(pass.workedSeconds)), style: "number" },
  { title: "Attempts", cell: (pass) => pass.attempts, style: "number" },
  { title: "Rows", cell: (pass) => count(pass.rowsImported + pass.rowsSkipped), style: "number" },
  { title: "Notes", cell: notes, style: "prose" },
];

export const passList = new PagedTable(byId("passes"), {
  name: "passes",
  path: "/passes",
  whenEmpty: () => "No pass has been started.",
  columns: columns.map((column) => ({ ...column, cell: (pass) => column.cell(latest(pass)) })),
});
