// The list of campaigns. The search, the page and the chosen campaign are kept in the address.
import { nameOf, showCampaign } from "./campaign.js";
import { byId, html } from "./dom.js";
import { sentenceCase } from "./format.js";
import { live } from "./live.js";
import { PagedTable } from "./table.js";

const TYPING_PAUSE_MS = 200;

function address() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const digits = (name) => /^\d+$/.exec(parts.get(name))?.[0] ?? "";
  return { q: parts.get("q") ?? "", offset: Number(digits("offset")), campaign: digits("campaign") };
}

const addressWith = (changes) => `#${new URLSearchParams(Object.entries({ ...address(), ...changes }).filter(([, value]) => value))}`;
const chosenId = () => address().campaign || String(campaignList.page?.items[0]?.id ?? "");

const link = (campaign) => html("a", {
  id: `campaign-${campaign.id}`, href: addressWith({ campaign: campaign.id }), "aria-current": String(campaign.id) === chosenId(),
}, nameOf(campaign));

export const campaignList = new PagedTable(byId("campaigns"), {
  name: "campaigns",
  path: "/campaigns",
  whenEmpty: () => (address().q ? "No campaign matches all these words." : "A campaign appears here with its first imported result."),
  turnTo: (offset) => location.replace(addressWith({ offset })),
  columns: [
    { title: "Name", cell: link, style: "prose" },
    { title: "Kind", cell: (campaign) => sentenceCase(campaign.kind) },
    { title: "Domain", cell: (campaign) => campaign.domainId || "Super domain" },
    { title: "Window begins", cell: (campaign) => campaign.windowTime },
    { title: "Legacy group", cell: (campaign) => campaign.legacyUgId, style: "number" },
    { title: "Id", cell: (campaign) => campaign.id, style: "number" },
  ],
});

export async function refreshCampaigns() {
  const { q, offset } = address();
  if (document.activeElement !== byId("search")) byId("search").value = q;
  await campaignList.load({ query: { q }, offset });
  await showCampaign(chosenId());
}

let typing;
byId("search").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => location.replace(addressWith({ q: target.value.trim(), offset: 0, campaign: "" })), TYPING_PAUSE_MS);
});

let lastChosen = address().campaign;
addEventListener("hashchange", async () => {
  const { campaign } = address();
  const isNewChoice = campaign && campaign !== lastChosen;
  lastChosen = campaign;
  if (live.answer) await refreshCampaigns();
  if (isNewChoice) byId("campaign").scrollIntoView({ block: "nearest" });
});
