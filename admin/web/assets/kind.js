import { clock, minute } from "./calendar.js";
import { Caller } from "./caller.js";
import { createTextNodes, setCodeText } from "./code-text.js";
import { confirmPass } from "./confirm.js";
import { byId, html, onPress, setText, setUsable } from "./dom.js";
import { activity, buttons, condition, COUNTERS, isAlive, pace, progress, rate, summary, trouble } from "./explain.js";
import { count, counted, NONE, sentenceCase } from "./format.js";
import { live, statusOf } from "./live.js";
import { listTaskLines } from "./tasks.js";
import { ThroughputChart } from "./throughput.js";

// The card of one kind. It is built once and updated in place, which keeps the focus.
export class KindPanel {
  constructor(kind, parent) {
    const card = byId("kind-template").content.firstElementChild.cloneNode(true);
    const title = sentenceCase(kind);
    this.parts = Object.fromEntries([...card.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
    this.chart = new ThroughputChart(this.parts.chart);
    this.caller = new Caller(this.parts.reply);
    this.counters = COUNTERS.map((counter) => {
      const [pass, total] = [html("td", { class: "number" }), html("td", { class: "number" })];
      const row = html("tr", {}, html("th", { scope: "row" }, counter.name, html("span", { class: "muted" }, counter.meaning)), pass, total);
      return { ...counter, row, pass, total };
    });

    card.id = kind.toLowerCase();
    card.ariaLabel = this.parts.title.textContent = title;
    this.parts.progress.ariaLabel = `${title} progress`;
    this.parts.counters.append(...this.counters.map(({ row }) => row));
    const post = (action, query) => this.caller.call(action, "POST", `/${action}`, query, this.parts[action].textContent);
    onPress(this.parts.stop, () => post("stop", { kind, expectedPassId: statusOf(kind).passId ?? 0 }));
    for (const action of ["start", "backfill"]) {
      onPress(this.parts[action], () => confirmPass(action, statusOf(kind), (query) => post(action, query)));
    }
    parent.append(card);
  }

  draw(status) {
    const { parts } = this;
    const [name, tone] = live.old ? [`As of ${clock(live.heardAt)}`, "bad"] : condition(status);
    setText(parts.state, name);
    parts.state.className = `badge ${tone}`;
    parts.progress.className = tone;
    setText(parts.summary, summary(status));
    setText(parts.watermark, status.watermarkDay ?? NONE);
    setText(parts.cutoff, status.cutoffDay ?? NONE);
    setText(parts.newest, minute(status.sourceNewestAt));
    this.caller.draw(JSON.stringify([status.passId, status.state, status.stale]));
    this.drawButtons(status);
    this.drawProgress(status);
    this.drawTrouble(status, tone);
    this.drawTasks(status);
    this.drawCounters(status);
  }

  drawButtons(status) {
    for (const [action, { label, usable, next }] of Object.entries(buttons(status, live.answer.enabled))) {
      const button = this.parts[action];
      setText(button, label);
      // A stop must not wait for a start that is slow to be answered.
      setUsable(button, usable && (action === "stop" || !this.caller.pending));
      button.classList.toggle("primary", next && !live.old);
    }
  }

  drawProgress(status) {
    const { parts } = this;
    const part = progress(status);
    const moving = isAlive(status) && !status.waitingFor && !live.old;
    parts.progress.hidden = !part && !moving;
    if (part) parts.progress.value = part.done / part.total;
    else parts.progress.removeAttribute("value");
    setText(parts.activity, activity(status));
    setText(parts.pace, moving ? pace(status) : "");
    if (!live.old) parts.throughput.hidden = !this.chart.add(live.heardAt, rate(status));
  }

  drawTrouble(status, tone) {
    const { parts } = this;
    const { cause, advice } = trouble(status, live.answer.throttle.paused);
    parts.trouble.hidden = !cause && !advice;
    parts.trouble.className = tone === "bad" && cause ? "notice bad" : "notice";
    setCodeText(parts.cause, cause);
    setCodeText(parts.advice, advice);
    parts.warnings.hidden = status.warnings.length === 0;
    setText(parts.warningCount, counted(status.warnings.length, "warning"));
    if (this.drawnWarnings !== status.warnings.join("\n")) {
      this.drawnWarnings = status.warnings.join("\n");
      parts.warningList.replaceChildren(...status.warnings.map((warning) => html("li", {}, ...createTextNodes(warning))));
    }
  }

  drawTasks(status) {
    const lines = listTaskLines(status);
    if (this.drawnTasks === JSON.stringify(lines)) return;
    this.drawnTasks = JSON.stringify(lines);
    this.parts.tasks.replaceChildren(...lines.map(({ text, className }) => html("p", { class: className }, ...createTextNodes(text))));
  }

  // A counter appears once it has counted something.
  drawCounters(status) {
    const ofPass = { ...status, rowsBackfilled: status.backfill ? status.rowsImported + status.rowsSkipped : 0 };
    for (const { field, row, pass, total } of this.counters) {
      row.hidden = ofPass[field] + status.totals[field] === 0;
      setText(pass, count(ofPass[field]));
      setText(total, count(status.totals[field]));
    }
    this.parts.counters.parentElement.hidden = this.counters.every(({ row }) => row.hidden);
  }
}
