/**
 * Returns text as nodes, with a code element for each part between backticks, as the server quotes a command.
 * @param {string} text
 * @returns {(string | HTMLElement)[]}
 */
export function createTextNodes(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 0 ? part : Object.assign(document.createElement("code"), { textContent: part })));
}

/** @type {WeakMap<Element, string>} */
const renderedText = new WeakMap();

/**
 * Replaces the content of element with createTextNodes(text). Unchanged text is kept, so that it stays selected.
 * @param {Element} element
 * @param {string} text
 * @returns {void}
 */
export function setCodeText(element, text) {
  if (renderedText.get(element) === text) return;
  renderedText.set(element, text);
  element.replaceChildren(...createTextNodes(text).filter(Boolean));
}
