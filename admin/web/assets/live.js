// What the server last said, and whether that can still be believed. Every part of the page
// draws itself from this one record.
import { get, probeDatabases } from "./api.js";

const STATUS_EVERY_MS = 1000;
const PROBE_EVERY_MS = 2000;
const DRAW_EVERY_MS = 500;
const OLD_AFTER_MS = 4000;

export const live = {
  answer: null, // the last status
  heardAt: 0, // when it came, or when the page began to ask
  failure: null, // of the last request for it
  databases: "", // why a database cannot be used
  get old() {
    return this.failure !== null || Date.now() - this.heardAt > OLD_AFTER_MS;
  },
};

export const statusOf = (kind) => live.answer?.imports.find((status) => status.kind === kind);

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
export let draw = () => {};
let requests = 0;
let newestAnswered = 0;

export async function refresh() {
  const request = ++requests;
  const outcome = await get("/status").then(
    (answer) => ({ answer, heardAt: Date.now(), failure: null }),
    (failure) => ({ failure }),
  );
  // A poll can be overtaken by the reading that follows a button.
  if (request < newestAnswered) return;
  newestAnswered = request;
  Object.assign(live, outcome);
  draw();
}

async function probe() {
  // Any other failure is the server's own, which the status shows.
  live.databases = await probeDatabases().then(() => "", (error) => (error.status === 503 ? error.message : ""));
}

// Polls until the token is refused. Drawing has its own timer, because a request that hangs reports nothing.
export async function follow(drawPage) {
  draw = drawPage;
  Object.assign(live, { heardAt: Date.now(), failure: null });
  const timer = setInterval(draw, DRAW_EVERY_MS);
  let following = true;
  (async () => {
    for (; following; await sleep(PROBE_EVERY_MS)) await probe();
  })();
  for (await refresh(); live.failure?.status !== 401; await refresh()) await sleep(STATUS_EVERY_MS);
  following = false;
  clearInterval(timer);
}
