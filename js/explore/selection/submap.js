/** While the selection is embedded alone, its widget stands in this one's place, under a way back. */

import { onAbort } from "../../core/store.js";
import { element, formatted, textButton } from "../../ui/dom.js";

/** @param {import("../../core/app.js").App & {host?: any}} app */
export function submap(app) {
  const { host } = app;
  if (!host || app.signal.aborted) return;
  let shown = new AbortController();
  onAbort(app.signal, () => shown.abort());

  app.watch("submap_shown", async (details) => {
    shown.abort();
    shown = new AbortController();
    const { signal } = shown;
    if (!details) return;
    const widget = await host.getWidget(details.reference).catch(() => null);
    if (signal.aborted) return;

    let words = `${formatted(details.rows)} of ${formatted(app.get("about").rows)} rows, embedded alone.`;
    const { perplexity, global_perplexity } = details.too_large;
    if (perplexity) words += ` They are too few for perplexity ${perplexity}, so it is automatic.`;
    if (global_perplexity)
      words += ` Global perplexity ${global_perplexity} is too wide for them, so it is off.`;
    const back = textButton("← Back", () => {
      shown.abort(); // at once, even if the kernel is busy or gone
      if (app.live) app.order("leave_submap");
    });
    const el = element("div");
    const banner = element("div", { class: "tsne-notice tsne-hint" }, back, element("span", {}, words));
    const box = element("div", { class: "tsne-submap" }, banner, el);
    const hadFocus = app.root.matches(":focus-within");
    app.root.prepend(box);
    if (hadFocus) back.focus({ preventScroll: true });
    onAbort(signal, () => {
      const hasFocus = box.matches(":focus-within");
      box.remove();
      if (hasFocus) app.painter.overlay.focus({ preventScroll: true });
    });
    if (widget) await widget.render({ el, signal });
    else el.append("This map could not be loaded. Reload the page.");
  });
}
