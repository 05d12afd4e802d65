// Selects what a chart shows, so that a few outliers do not compress the other values.

/** @import { DayRange } from "./types.js" */

const MAX_OUTLIER_SHARE = 0.05;
const MIN_OUTLIER_GAP_DAYS = 365;
const VALUE_OUTLIER_FACTOR = 5;

/**
 * Counts the first few days if the gap after them is longer than the span of all other days.
 * @param {number[]} days In ascending or descending order.
 * @returns {number}
 */
function countLeadingOutliers(days) {
  const maxCount = Math.min(Math.max(Math.floor(days.length * MAX_OUTLIER_SHARE), 3), Math.floor(days.length / 2));
  for (let index = maxCount; index > 0; index--) {
    const gap = Math.abs(days[index] - days[index - 1]);
    if (gap > Math.max(Math.abs(days[days.length - 1] - days[index]), MIN_OUTLIER_GAP_DAYS)) return index;
  }
  return 0;
}

/**
 * Returns the slice of days without the outliers at either end.
 * @param {number[]} days In ascending order.
 * @returns {{start: number, end: number}}
 */
export function findChartedSlice(days) {
  const start = countLeadingOutliers(days);
  return { start, end: days.length - countLeadingOutliers(days.slice(start).toReversed()) };
}

/**
 * Returns the highest value that is not far above almost all the positive values.
 * @param {number[]} values
 * @returns {number}
 */
export function findAxisMaximum(values) {
  const sorted = values.filter((value) => value > 0).toSorted((a, b) => a - b);
  const outlierCount = sorted.length < 4 ? 0 : Math.ceil(sorted.length * MAX_OUTLIER_SHARE);
  const limit = sorted[sorted.length - 1 - outlierCount] * VALUE_OUTLIER_FACTOR;
  return sorted.findLast((value) => value <= limit) ?? 0;
}

/**
 * Returns the parts of ranges that are not in removedRanges.
 * @param {DayRange[]} ranges
 * @param {DayRange[]} removedRanges
 * @returns {DayRange[]}
 */
export function subtractRanges(ranges, removedRanges) {
  return removedRanges.reduce((remaining, removed) => remaining.flatMap(({ first, last }) => [
    { first, last: Math.min(last, removed.first - 1) },
    { first: Math.max(first, removed.last + 1), last },
  ]).filter(({ first, last }) => first <= last), ranges);
}
