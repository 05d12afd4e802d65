// The lines of a card on the verifications and the archive.
import { minute } from "./calendar.js";

/** @import { ImportStatus, Task, TaskSummary } from "./types.js" */
/** @typedef {{text: string, className: string}} TaskLine */
/** @typedef {{name: string, success: string, failure: string, advice: string, hasVerdict: boolean}} Wording */

/** @type {Wording} */
const VERIFICATION = {
  name: "Verification", success: "passed", failure: "found the copy NOT EXACT",
  advice: "This is shown until a verification of at least these rows passes.", hasVerdict: true,
};

/** @type {Wording} */
const ARCHIVE = {
  name: "Archive update", success: "succeeded", failure: "failed",
  advice: "Do not purge the source until an update succeeds.", hasVerdict: false,
};

/**
 * @param {Task} task
 * @returns {string}
 */
function formatScope({ passIds, legacyUgId, fromDay, beforeDay, withoutSource }) {
  return [
    passIds.length > 0 ? `pass ${passIds.join(", ")}` : "all rows",
    legacyUgId !== null && `of group ${legacyUgId}`,
    fromDay && `from ${fromDay}`,
    beforeDay && `before ${beforeDay}`,
    withoutSource && "without the source",
  ].filter(Boolean).join(" ");
}

/**
 * @param {TaskSummary} summary
 * @param {Wording} wording
 * @returns {TaskLine[]}
 */
function listSummaryLines({ running, last, failure }, wording) {
  const lines = [];
  if (failure) {
    const event = `${wording.name} of ${formatScope(failure)} ${wording.failure}, ${minute(failure.finishedAt)}`;
    lines.push({ text: `${event}: ${failure.detail ?? "no detail"}\n${wording.advice}`, className: "notice bad" });
  }
  if (last?.outcome === "ABORTED") {
    const event = `${wording.name} of ${formatScope(last)} ended without a result, ${minute(last.finishedAt)}`;
    lines.push({ text: `${event}: ${last.detail ?? "no detail"}`, className: "notice" });
  }
  if (last?.outcome === "SUCCEEDED") {
    const verdict = wording.hasVerdict && last.detail ? `: ${last.detail}` : "";
    lines.push({ text: `${wording.name} of ${formatScope(last)} ${wording.success}, ${minute(last.finishedAt)}${verdict}`, className: "muted" });
  }
  if (running) {
    lines.push({ text: `${wording.name} of ${formatScope(running)} is running, since ${minute(running.startedAt)}`, className: "notice busy" });
  }
  return lines;
}

/**
 * @param {ImportStatus} status
 * @returns {TaskLine[]}
 */
export function listTaskLines(status) {
  const lines = listSummaryLines(status.verification, VERIFICATION);
  if (lines.length === 0 && status.displayState !== "NOT_STARTED") lines.push({ text: "No verification is recorded", className: "muted" });
  return [...lines, ...listSummaryLines(status.archive, ARCHIVE)];
}
