import { Caller } from "./caller.js";
import { byId, onPress, setText, setUsable } from "./dom.js";
import { live } from "./live.js";
import { formatThrottle } from "./rate-limit.js";

const caller = new Caller(byId("throttle-reply"));
const change = (query, button) => caller.call("change the throttle", "PUT", "/throttle", query, button);

onPress(byId("pause"), () => change({ paused: !live.answer.throttle.paused }, byId("pause").textContent));
byId("throttle-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await change({ maxRowsPerSecond: byId("rate").value }, "Set")) event.target.reset();
});

export function drawThrottle() {
  const { throttle } = live.answer;
  byId("throttle").hidden = false;
  byId("throttle-state").classList.toggle("notice", throttle.paused);
  setText(byId("throttle-state"), formatThrottle(throttle, live.answer.imports));
  setText(byId("pause"), throttle.paused ? "Unpause" : "Pause");
  byId("pause").classList.toggle("primary", throttle.paused);
  setUsable(byId("pause"), !caller.pending);
  caller.draw(JSON.stringify(throttle));
}
