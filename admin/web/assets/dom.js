// Text from the server reaches the page only through these, and so only as text.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Unchanged text is left alone, so that it stays selected and is not read aloud again.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A button that is really disabled would drop the keyboard's focus.
export const setUsable = (button, usable) => button.setAttribute("aria-disabled", !usable);

export function onPress(button, act) {
  button.addEventListener("click", () => button.getAttribute("aria-disabled") === "true" || act());
  return button;
}
