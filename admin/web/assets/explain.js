// What a status means, in words for the operator. The cards and the history share it.
import { formatBacklogAdvice, formatErrorAdvice } from "./advice.js";
import { dayBefore, minute, second } from "./calendar.js";
import { count, counted, duration } from "./format.js";

export const COUNTERS = [
  { field: "rowsImported", name: "Imported", meaning: "Rows written to ClickHouse" },
  { field: "rowsSkipped", name: "Recovered", meaning: "Stored just before an interruption, and not sent again" },
  { field: "rowsBackfilled", name: "Backfilled", meaning: "Of those two, the rows that a backfill added" },
  { field: "rowsLateSkipped", name: "Arrived late", meaning: "Found below the watermark, whether or not stored since" },
  { field: "tierParseFailed", name: "Unreadable tiers", meaning: "Imported with tier 0, or the largest tier if too big" },
  { field: "bytesOverflowCount", name: "Byte overflows", meaning: "Imported without a byte total: the counter overflowed" },
  { field: "devicesUnresolved", name: "Unknown devices", meaning: "No longer in the source: results imported, not in the fleet" },
];

const PHASES = {
  SETTLING: "Recovering, and checking the row counts",
  SURVEYING: "Scanning the source",
  COPYING: "Copying to ClickHouse",
  FINALISING: "Finalizing activations and fleets",
};

// The label and color of each displayState, which the server derives.
const BADGES = {
  NOT_STARTED: ["Not started", "quiet"],
  STARTING: ["Starting", "busy"],
  QUEUED: ["Queued", "busy"],
  RUNNING: ["Running", "busy"],
  WAITING: ["Waiting", "warn"],
  STOPPING: ["Stopping", "busy"],
  UNRESPONSIVE: ["Unresponsive", "bad"],
  STALE: ["Stale", "bad"],
  INTERRUPTED: ["Interrupted", "warn"],
  FAILED: ["Failed", "bad"],
  UNDOING: ["Undoing", "warn"],
  UNDO_UNFINISHED: ["Undo unfinished", "warn"],
  UNDONE: ["Undone", "quiet"],
  VERIFYING: ["Verifying", "busy"],
  NOT_EXACT: ["Not exact", "bad"],
  ARCHIVE_FAILED: ["Archive failed", "bad"],
  UNVERIFIED: ["Not verified yet", "warn"],
  COMPLETED: ["Completed", "good"],
};

const are = (n) => (n === 1 ? "is" : "are");
const isSilent = (status) => ["UNRESPONSIVE", "STALE"].includes(status.displayState);
const isHeld = (status) => status.state === "RUNNING" && !status.stale;
const takeable = (status) => (status.rowsOwed ?? 0) - (status.rowsOwedWaiting ?? 0);
export const isAlive = (status) => ["STARTING", "QUEUED", "RUNNING", "WAITING", "STOPPING", "UNDOING"].includes(status.displayState);

// The name and colour of a pass's condition.
export function condition(status) {
  if (status.displayState !== "BACKLOG") return BADGES[status.displayState];
  // The backlog of an earlier pass may have been stored since.
  return status.past ? [`Left a backlog of ${count(status.rowsOwed)}`, "quiet"] : [`Backlog of ${count(status.rowsOwed)}`, "warn"];
}

// The sentence that a kind opens with.
export function summary(status) {
  const { rowsStored, rowsOwed, rowsExcepted, watermarkDay } = status;
  if (status.undoUnfinished) return "An undo is unfinished, so the row counts are not final.";
  const excepted = rowsExcepted > 0 ? `; ${count(rowsExcepted)} ${are(rowsExcepted)} excluded` : "";
  if (status.needsAcceptLoss) return `${counted(rowsStored, "row")} should be stored, but ClickHouse holds fewer${excepted}.`;
  const stored = rowsStored > 0 ? `${counted(rowsStored, "row")} ${are(rowsStored)} stored` : "No rows are stored";
  if (!watermarkDay) return `${stored}${rowsStored > 0 ? ", and the first pass is not complete" : " yet"}${excepted}.`;
  const period = `${stored}${rowsStored > 0 ? "," : ""} through ${dayBefore(watermarkDay)} (${status.zone})`;
  if (status.verification.failure) return `${period}, but a verification found that the copy is not exact${excepted}.`;
  let owed = rowsOwed > 0 ? `${count(rowsOwed)} ${are(rowsOwed)} in the backlog` : "there is no backlog";
  if (rowsOwed === null) owed = "the next pass will count the backlog";
  if (status.rowsOwedWaiting > 0) owed += `, ${takeable(status) > 0 ? `${count(status.rowsOwedWaiting)} of them ` : ""}waiting for a later pass`;
  return `${period}, and ${owed}${excepted}.`;
}

// The kind's buttons. One is usable unless the server would refuse it, and the next one moves the kind on.
export function buttons(status, enabled) {
  const free = enabled && !isHeld(status) && !status.undoUnfinished;
  const resumes = status.unfinished ? (status.backfill ? "backfill" : "start") : null;
  const canBackfill = status.watermarkDay !== null;
  const next = resumes ?? (canBackfill && (status.needsAcceptLoss || takeable(status) > 0) ? "backfill" : "start");
  const begin = (action, label, possible) => {
    const usable = free && possible && (!status.cutoffFixed || resumes === action);
    return { label, usable, next: usable && next === action };
  };
  return {
    start: begin("start", resumes === "start" && !isAlive(status) ? "Resume" : "Start", true),
    backfill: begin("backfill", resumes === "backfill" && !isAlive(status) ? "Resume backfill" : "Backfill", canBackfill),
    stop: { label: "Stop", usable: isAlive(status) || status.stale, next: false },
  };
}

// Why the kind does not move, and what to do about it. Both are empty if all is well.
export function trouble(status, isPaused) {
  // The button that will move the kind on once nobody holds it.
  const press = Object.values(buttons({ ...status, state: "IDLE" }, true)).find((button) => button.next)?.label;
  const cause = status.errorMessage ?? "";
  switch (status.displayState) {
    case "UNDOING":
      return { cause, advice: "Nothing can start until the undo has finished." };
    case "UNDO_UNFINISHED":
      return { cause, advice: "Nothing can start until an administrator runs the same undo again." };
    case "UNRESPONSIVE":
    case "STALE": {
      const minutes = Math.max(Math.ceil((Date.parse(status.claimExpiresAt) - Date.now()) / 60_000), 1);
      const later = `Unless it recovers, ${press} will work from ${second(status.claimExpiresAt)}, within ${minutes} min.`;
      return {
        cause: `The importing process has sent no heartbeat since ${second(status.silentSince)}.`,
        advice: status.stale ? `${press} takes over from it.` : later,
      };
    }
    case "WAITING":
      if (isPaused && status.phase !== "COPYING") return { cause: "Reading the source is paused.", advice: "Press Unpause, under Throttle." };
      return { cause: status.waitingFor, advice: status.lastProgressAt ? `No progress since ${second(status.lastProgressAt)}.` : "" };
    case "FAILED":
      return { cause, advice: formatErrorAdvice(status.errorCode, status.errorFix, press) };
    case "INTERRUPTED":
      return { cause, advice: `It does not resume automatically. ${cause ? "Once the cause is fixed, press" : "Press"} ${press}.` };
  }
  if (isAlive(status)) return { cause: "", advice: "" };
  if (status.needsAcceptViewsChange) {
    return { cause: "The views file has changed since the stored rows were read.", advice: formatErrorAdvice("VIEWS_CHANGED", null, press) };
  }
  return { cause, advice: formatBacklogAdvice(status) };
}

// How far the pass has come in its phase, or nothing if that cannot be counted.
export function progress(status) {
  if (status.undoUnfinished) return null;
  if (status.state === "RUNNING" && status.phaseRowsTotal > 0) return { done: status.phaseRows ?? 0, total: status.phaseRowsTotal };
  if (status.unfinished && status.totalRowEstimate > 0 && status.phase !== "SURVEYING") {
    return { done: status.rowsImported + status.rowsSkipped, total: status.totalRowEstimate };
  }
  return null;
}

export function activity(status) {
  if (status.passId === null || status.undoUnfinished) return "";
  const pass = `${status.backfill ? "Backfill" : "Pass"} ${status.passId}`;
  const part = progress(status);
  const amount = part ? ` · ${count(part.done)} of ${counted(Math.max(part.total, part.done), "row")}` : "";
  if (status.state === "COMPLETED") {
    const rows = status.rowsImported + status.rowsSkipped;
    return `${pass} completed ${minute(status.finishedAt)}, and added ${rows > 0 ? counted(rows, "row") : "nothing"}`;
  }
  if (status.state !== "RUNNING") return `${pass} ${condition(status)[0].toLowerCase()} ${minute(status.finishedAt ?? status.heartbeatAt)}${amount}`;
  if (isSilent(status)) return `${pass} · No heartbeat${amount}`;
  if (status.displayState === "STOPPING") return `${pass} · Stopping after this batch${amount}`;
  return `${pass} · ${status.displayState === "QUEUED" ? "Waiting for the other kind" : (PHASES[status.phase] ?? "Starting")}${amount}`;
}

// A rate is shown only while rows move.
export const rate = (status) => (isAlive(status) && !status.waitingFor ? (status.rowsPerSecond ?? 0) : 0);

export function pace(status) {
  if (rate(status) === 0) return "";
  return `${count(rate(status))} rows/s${status.etaSeconds > 0 ? ` · ${duration(status.etaSeconds)} left` : ""}`;
}
