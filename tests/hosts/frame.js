// Show a cell of Notebook 6 as Colab does: in a frame of its own, which shares no code, style or global with another.
async (index) => {
  const cell = Jupyter.notebook.get_cell(index);
  const manager = Jupyter.WidgetManager._managers[0];
  const [widget, picture] = cell.output_area.outputs.map((output) => output.data);
  const frame = Object.assign(document.createElement("iframe"), { name: `cell-${index}`, height: 800 });
  frame.style.width = "100%";
  // The view in the page itself goes. The picture stays, to take the kernel's updates.
  const model = await manager.get_model(widget["application/vnd.jupyter.widget-view+json"].model_id);
  for (const view of Object.values(model.views)) (await view).remove();
  cell.output_area.element.hide();
  cell.element[0].append(frame);

  async function inFrame(manager, id, picture) {
    // Only copies cross the frame's edge, and none of Jupyter's own objects.
    async function getModel(reference) {
      const model = await manager.get_model(reference.replace("anywidget:", ""));
      const copying = new Map();
      return {
        get: (name) => structuredClone(model.get(name)),
        send: (content, _, buffers) => model.send(content, {}, parent.structuredClone(buffers)),
        on(event, listener) {
          const onMessage = (content, buffers) => listener(...structuredClone([content, buffers]));
          copying.set(listener, event === "msg:custom" ? onMessage : () => listener());
          model.on(event, copying.get(listener));
        },
        off: (event, listener) => model.off(event, copying.get(listener)),
      };
    }
    async function getWidget(reference) {
      const model = await getModel(reference);
      const source = new Blob([model.get("_esm")], { type: "text/javascript" });
      const { render } = (await import(URL.createObjectURL(source))).default;
      document.head.append(Object.assign(document.createElement("style"), { textContent: model.get("_css") }));
      return { render: (view) => render({ ...view, model, host: { getModel, getWidget } }) };
    }
    document.body.innerHTML = `<div></div>${picture}`;
    await (await getWidget(id)).render({ el: document.body.firstChild, signal: new AbortController().signal });
  }
  await frame.contentWindow.eval(`(${inFrame})`)(manager, model.model_id, picture["text/html"]);
};
