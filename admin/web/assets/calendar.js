// Days and times as the source has them. A day comes from the API as YYYY-MM-DD, and is never
// worked out from an instant.
import { NONE } from "./format.js";

const DAY_MS = 86_400_000;

export const dayNumber = (day) => Date.parse(day) / DAY_MS;
export const dayOf = (number) => new Date(number * DAY_MS).toISOString().slice(0, 10);
export const dayBefore = (day) => dayOf(dayNumber(day) - 1);

// Swedish writes times as ISO 8601 does.
const formatIn = (timeZone) => new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
let format = formatIn("UTC");
let suffix = " UTC";

export function useZone(zone) {
  try {
    [format, suffix] = [formatIn(zone), ""];
  } catch {
    // The zone is newer than the browser, so times stay in UTC and say so.
  }
}

const spell = (from, to) => (time) => (time ? format.format(new Date(time)).slice(from, to) + suffix : NONE);
export const second = spell(0, 19);
export const minute = spell(0, 16);
export const clock = spell(11, 19);
