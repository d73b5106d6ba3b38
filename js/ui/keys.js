/**
 * Hosts take keys for their own commands, such as deleting the cell. JupyterLab takes them first, from any
 * element that lacks a certain mark, and VS Code takes all that reach the window.
 */

const MARK = "data-lm-suppress-shortcuts";

/**
 * Keep the keys that are pressed within `root`, but for the one that saves the notebook.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function keepKeys(root, signal) {
  /** @param {KeyboardEvent} event */
  const isOurs = ({ key, ctrlKey, metaKey }) => !((ctrlKey || metaKey) && key.toLowerCase() === "s");
  /** @param {KeyboardEvent} event */
  const mark = (event) => {
    const { target } = event;
    if (target instanceof Element && root.contains(target)) target.toggleAttribute(MARK, isOurs(event));
  };
  window.addEventListener("keydown", mark, { capture: true, signal });
  root.addEventListener("keydown", (event) => isOurs(event) && event.stopPropagation());
}
