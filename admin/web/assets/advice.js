// Advice in terms of the page's buttons. The server's fixes name commands and flags, so they are only the fallback.
import { count, counted } from "./format.js";

/** @import { ImportStatus } from "./types.js" */

const EXCLUDE = "or have an administrator exclude them with an exception";

/** @type {Record<string, (button: string) => string>} */
const ADVICE_BY_CODE = {
  STATE_CHANGED: () => "Nothing was done. Check this card, and press its button again if that is still intended.",
  IMPORT_RUNNING: () => "Wait until it ends, or press Stop.",
  PASS_UNFINISHED: () => "Press Resume to finish it first.",
  BACKFILL_UNFINISHED: () => "Press Resume backfill to finish it first.",
  CUTOFF_FIXED: () => "Press Resume, which keeps the cutoff.",
  UNDO_UNFINISHED: () => "An administrator must run the same undo again.",
  VIEWS_CHANGED: (button) => `Restore the server's earlier views file. If the change is intended, press ${button} and accept it.`,
  ROWS_LOST: (button) => `If ClickHouse has really lost rows, restore a later backup of it, or press ${button} and accept the loss.`,
  ROWS_UNREADABLE: (button) => `Fix these rows in the source or in the views file, ${EXCLUDE}. Then press ${button}.`,
  VALUES_UNSTORABLE: (button) => `Fix these values in the source or in the views file. Then press ${button}.`,
};

/**
 * Returns the advice for an error.
 * @param {string | null | undefined} code
 * @param {string | null | undefined} serverFix
 * @param {string} button The label of the button that retries.
 * @returns {string}
 */
export function formatErrorAdvice(code, serverFix, button) {
  if (code && Object.hasOwn(ADVICE_BY_CODE, code)) return ADVICE_BY_CODE[code](button);
  return serverFix ? `Fix: ${serverFix}. Then press ${button}.` : `Fix the cause, and then press ${button}.`;
}

/**
 * Returns what a backfill would do with the backlog, or "" if there is none.
 * @param {ImportStatus} status
 * @returns {string}
 */
export function formatBacklogAdvice({ rowsOwed, rowsOwedWaiting, backlogRowsUnstorable }) {
  if (!rowsOwed) return "";
  const storableCount = rowsOwed - (rowsOwedWaiting ?? 0) - backlogRowsUnstorable;
  if (backlogRowsUnstorable > 0) {
    const others = storableCount > 0 ? `, which also imports the other ${count(storableCount)}` : "";
    return `${counted(backlogRowsUnstorable, "row")} could not be stored at the last scan, and would fail a backfill; see the warnings. `
      + `Fix such rows in the source, ${EXCLUDE}. Then press Backfill${others}.`;
  }
  if (storableCount > 0) return `Backfill imports ${counted(storableCount, "row")} now.`;
  return "These rows are in a window that is still open. On a later day, press Start to close it, and then Backfill.";
}
