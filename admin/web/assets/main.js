import { forgetToken, hasToken, keepToken } from "./api.js";
import { second, useZone } from "./calendar.js";
import { campaignList, refreshCampaigns } from "./campaigns.js";
import { byId, setText } from "./dom.js";
import { exceptionList } from "./exceptions.js";
import { KindPanel } from "./kind.js";
import { follow, live } from "./live.js";
import { passList } from "./passes.js";
import "./repeated-input.js";
import { drawThrottle } from "./throttle.js";

// The lists change little within a phase, and each reading costs the control database.
const LISTS_EVERY_MS = 5000;

const panels = new Map();
let zone;
let listed = { at: 0 };

function draw() {
  if (live.failure?.status === 401 || !(live.answer || live.old)) return;
  showSignIn(false);
  drawAlarms();
  if (!live.answer) return;
  const { enabled, imports } = live.answer;
  if (zone !== imports[0].zone) {
    zone = imports[0].zone;
    useZone(zone);
    setText(byId("zone"), `Days and times are the source's, in ${zone}.`);
  }
  byId("switched-off").hidden = enabled;
  for (const status of imports) {
    if (!panels.has(status.kind)) panels.set(status.kind, new KindPanel(status.kind, byId("kinds")));
    panels.get(status.kind).draw(status);
  }
  drawThrottle();
  for (const list of [passList, exceptionList, campaignList]) list.draw();
  if (!live.old && !document.hidden) refreshLists(imports);
}

function drawAlarms() {
  const since = live.answer ? ` since ${second(live.heardAt)}` : "";
  const cause = live.failure?.message ?? "the server is slow to answer";
  byId("dashboard").classList.toggle("old", live.old);
  document.title = live.old ? "Not up to date · fccimport" : "fccimport";
  setText(byId("connection"), live.old ? `Not up to date${since}: ${cause}. Trying again.` : "");
  setText(byId("databases"), live.databases && !live.old ? `A database cannot be used: ${live.databases}` : "");
}

function refreshLists(imports) {
  const milestone = JSON.stringify(imports.map((status) => [status.passId, status.state, status.phase, status.rowsStored > 0]));
  if (milestone === listed.milestone && Date.now() - listed.at < LISTS_EVERY_MS) return;
  listed = { milestone, at: Date.now() };
  passList.load();
  exceptionList.load();
  refreshCampaigns();
}

function showSignIn(shown) {
  byId("sign-in").hidden = !shown;
  byId("dashboard").hidden = byId("sign-out").hidden = shown;
}

function askForToken(reason) {
  forgetToken();
  showSignIn(true);
  setText(byId("sign-in-error"), reason);
  byId("token").focus();
}

async function open() {
  byId("sign-in").hidden = true;
  await follow(draw);
  askForToken("The server does not accept this token.");
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  event.target.reset();
  open();
});

byId("sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload();
});

if (hasToken()) open();
else askForToken("");
