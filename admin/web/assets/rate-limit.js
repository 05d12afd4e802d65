import { counted } from "./format.js";

/** @import { ImportStatus, Throttle } from "./types.js" */

/**
 * @param {number} rowsPerSecond 0 for no limit.
 * @returns {string}
 */
function formatLimit(rowsPerSecond) {
  return rowsPerSecond === 0 ? "is not limited" : `is limited to ${counted(rowsPerSecond, "row")} a second`;
}

/**
 * Describes the limit in force: the operator's, or else that of each importing process, or else the server's.
 * @param {Throttle} throttle
 * @param {ImportStatus[]} imports
 * @returns {string}
 */
export function formatThrottle({ paused, maxRowsPerSecond, configuredMaxRowsPerSecond }, imports) {
  if (paused) return "Paused: the source's results are not read until you press Unpause. Rows that were read are still copied.";
  if (maxRowsPerSecond !== null) return `Reading the source ${formatLimit(maxRowsPerSecond)}.`;
  const sentences = imports.flatMap(({ kind, configuredMaxRowsPerSecond: holderRate }) => (
    holderRate === null ? [] : [`Reading the source for ${kind.toLowerCase()} ${formatLimit(holderRate)}, by the importing process's setting.`]
  ));
  return sentences.join(" ") || `Reading the source ${formatLimit(configuredMaxRowsPerSecond)}, by this server's setting.`;
}
