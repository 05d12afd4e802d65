import { formatErrorAdvice } from "./advice.js";
import { send } from "./api.js";
import { setCodeText } from "./code-text.js";
import { draw, live, refresh } from "./live.js";

// Long enough to be read. A cause that lasts has its own place on the page.
const OUTAGE_SHOWN_MS = 5000;
const REFUSAL_SHOWN_MS = 30_000;

// Makes the calls of a group of buttons, and reports on the last one for as long as that is news.
export class Caller {
  pending = "";
  refusal = null;

  constructor(notice) {
    this.notice = notice;
  }

  async call(verb, method, path, query, button) {
    this.pending = `Asking the server to ${verb}…`;
    this.refusal = null;
    draw();
    const error = await send(method, path, query).then(() => null, (failure) => failure);
    await refresh();
    this.pending = "";
    if (error) {
      const until = Date.now() + (error.status < 500 ? REFUSAL_SHOWN_MS : OUTAGE_SHOWN_MS);
      const cause = error.code === "STATE_CHANGED" ? "the import has changed in the meantime" : error.message;
      const advice = error.fix ? `. ${formatErrorAdvice(error.code, error.fix, button)}` : "";
      this.refusal = { text: `Could not ${verb}: ${cause}${advice}`, until, situation: this.situation };
    }
    draw();
    return !error;
  }

  // A refusal ends with the situation in which it was given, which is any text that names that.
  draw(situation) {
    this.situation = situation;
    const { refusal } = this;
    const healthy = !live.old && !live.databases;
    if (refusal && (refusal.situation !== situation || (healthy && Date.now() > refusal.until))) this.refusal = null;
    this.notice.className = this.refusal ? "notice bad" : "notice busy";
    setCodeText(this.notice, this.refusal?.text ?? this.pending);
  }
}
