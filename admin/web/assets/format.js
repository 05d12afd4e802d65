export const NONE = "–";

export const count = new Intl.NumberFormat("en-US").format;
export const roughly = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 2 }).format;
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const sentenceCase = (word) => word[0] + word.slice(1).toLowerCase();

export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min ${Math.floor(seconds % 60)} s` : `${Math.round(seconds)} s`;
}
