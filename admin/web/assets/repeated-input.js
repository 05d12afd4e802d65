// A press changes the page: Pause becomes Unpause, or a dialog opens or closes under the pointer. So the
// second click of a double click, and a held key, would press something that the operator has not read.

/**
 * @param {Event} event
 * @returns {void}
 */
function cancelOnControl(event) {
  if (event.target instanceof Element && event.target.closest("button:not([data-repeatable]), dialog label")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("click", (event) => event.detail > 1 && cancelOnControl(event), { capture: true });
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && cancelOnControl(event), { capture: true });
