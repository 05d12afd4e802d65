// The parts of the API's responses that the type-checked modules read. openapi.yaml describes each field.

/**
 * @typedef {object} Task
 * @property {"RUNNING" | "SUCCEEDED" | "FAILED" | "ABORTED"} outcome
 * @property {string} startedAt
 * @property {string | null} finishedAt
 * @property {string | null} detail
 * @property {string | null} fromDay
 * @property {string | null} beforeDay
 * @property {number | string | null} legacyUgId
 * @property {number[]} passIds
 * @property {boolean} withoutSource
 */

/** @typedef {{running: Task | null, last: Task | null, failure: Task | null}} TaskSummary */

/**
 * @typedef {object} ImportStatus
 * @property {string} kind
 * @property {string} displayState
 * @property {TaskSummary} verification
 * @property {TaskSummary} archive
 * @property {string | null} errorCode
 * @property {string | null} errorFix
 * @property {number | null} rowsOwed
 * @property {number | null} rowsOwedWaiting
 * @property {number} backlogRowsUnstorable
 * @property {number | null} configuredMaxRowsPerSecond
 */

/** @typedef {{paused: boolean, maxRowsPerSecond: number | null, configuredMaxRowsPerSecond: number}} Throttle */

/** @typedef {{first: number, last: number}} DayRange An inclusive range of day numbers. */

export {};
