import { byId } from "./dom.js";

const dialog = byId("confirm");
byId("confirm-no").addEventListener("click", () => dialog.close());

function question(action, status) {
  const pass = `${status.backfill ? "backfill" : "pass"} ${status.passId}`;
  if (status.unfinished && status.backfill === (action === "backfill")) {
    return ["Resume", `This resumes ${pass}, which imports results before ${status.cutoffDay}.`];
  }
  const replaces = status.unfinished ? ` It replaces the interrupted ${pass}, which has stored no row.` : "";
  if (action === "start") return ["Start", `This imports everything from the watermark up to the start of yesterday.${replaces}`];
  return ["Backfill", `This imports the backlog: missing rows below the watermark. They are numbered after the stored rows.${replaces}`];
}

// Calls proceed with the parameters of the call, unless the operator backs out.
export function confirmPass(action, status, proceed) {
  const [verb, text] = question(action, status);
  byId("confirm-title").textContent = `${verb} the ${status.kind.toLowerCase()} import?`;
  byId("confirm-text").textContent = `${text} Only an administrator can remove imported rows.`;
  byId("confirm-yes").textContent = verb;
  byId("before-label").textContent = `Only results before this day in ${status.zone} (optional)`;
  if (verb === "Resume") byId("before-label").textContent = `Or replace it by a pass for results before this day in ${status.zone}`;
  byId("before-field").hidden = action !== "start" || status.cutoffFixed;
  byId("loss-field").hidden = !status.needsAcceptLoss;
  byId("views-field").hidden = !status.needsAcceptViewsChange;
  dialog.querySelector("form").reset();
  dialog.onsubmit = () => {
    const before = byId("before").value;
    // The server refuses the call unless the import is still as this dialog described it.
    proceed({
      kind: status.kind, expectedRevision: status.revision, ...(before && { before }),
      acceptLoss: byId("accept-loss").checked, acceptViewsChange: byId("accept-views-change").checked,
    });
  };
  dialog.showModal();
}
