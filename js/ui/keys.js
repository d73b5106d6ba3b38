/** JupyterLab takes the arrows, Enter and more from any focused element that lacks a certain mark. */

const MARK = "data-lm-suppress-shortcuts";

/**
 * Keep the keys that are pressed within `root`, but for the one that saves the notebook.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function keepKeys(root, signal) {
  /** @param {KeyboardEvent} event */
  const mark = ({ target, key, ctrlKey, metaKey }) => {
    const saves = (ctrlKey || metaKey) && key === "s";
    if (target instanceof Element && root.contains(target)) target.toggleAttribute(MARK, !saves);
  };
  // On the window, to come before the host.
  window.addEventListener("keydown", mark, { capture: true, signal });
}
