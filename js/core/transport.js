/** Messages to and from the kernel: requests with replies, settings, and the stream of states and frames. */

import { pause } from "./coalesce.js";
import { pack, unpack } from "./packets.js";
import { listen, onAbort } from "./store.js";

/** Settings are sent at most this often (ms), however fast a slider moves. */
const GATHER = 40;
/** A kernel that takes longer than this (ms) to answer a ping is busy. */
const PATIENCE = 700;
/** After this long (ms) with no news of a run that is not at rest, the view asks for some. */
const SILENCE = 1000;
/** Where no thread is heard, a view with nothing going on asks for news this often (ms). */
const IDLE_POLL = 300;
const NO_KERNEL = "This needs the kernel, which is not running.";

export class Transport {
  #model;
  #store;
  #signal;
  /** Every view of a widget hears every reply, so requests are numbered with the view's own name. */
  #name = Math.random().toString(36).slice(2);
  #count = 0;
  /** @type {Map<string, {resolve: (value: any) => void, reject: (error: Error) => void}>} */
  #open = new Map();
  /** @type {Map<string, {value: any, drag?: number, release: () => void}>} */
  #unsent = new Map();
  #flushed = -Infinity;
  #pinged = -Infinity;
  #unanswered = 0;
  #updated = performance.now();
  /** The id of the latest request for a reply from a thread. */
  #echo = "";
  #hearsThreads = true;

  /**
   * @param {import("./store.js").Model} model
   * @param {import("./store.js").Store} store
   * @param {AbortSignal} signal
   */
  constructor(model, store, signal) {
    this.#model = model;
    this.#store = store;
    this.#signal = signal;
    listen(model, "msg:custom", (content, [packet]) => this.#receive(unpack(packet), content?.again), signal);
    store.watch("saved_state", (state) => this.#take({ state }));
    store.watch("saved_frame", (frame) => this.#take({ frame }));
    store.watch("kernel_gone", () => this.#giveUp());
    // Drawn from a notebook that was saved in mid-run, it would otherwise seem to run for ever.
    if (!model.send && ["preparing", "running"].includes(store.get("state")?.status))
      store.put("kernel_gone", true);
  }

  get live() {
    return Boolean(this.#model.send) && !this.#store.get("kernel_gone");
  }

  /**
   * Ask for the present, since messages sent before a view exists are lost, and again whenever news is overdue:
   * a connection may drop, and Colab passes on nothing that a thread sends.
   */
  async keepUp() {
    this.ping();
    // On a timer of its own: only a ping's reply ends the wait for a request that was lost, a greeting too.
    const timer = setInterval(() => this.#open.size && this.ping(), SILENCE / 2);
    onAbort(this.#signal, () => clearInterval(timer));
    let moved = await this.#greet();
    this.#listenForThreads();
    while (!this.#signal.aborted && this.live && this.#hearsThreads) {
      await pause(moved ? GATHER : SILENCE / 4);
      const overdue = !this.#store.get("state").at_rest && performance.now() - this.#updated > SILENCE;
      const wasMoving = moved;
      moved = overdue && !document.hidden && (await this.#greet());
      if (moved && !wasMoving) this.#listenForThreads();
    }
    await this.#poll();
  }

  #listenForThreads() {
    this.request("echo").catch(() => {});
    this.#echo = [...this.#open.keys()].at(-1) ?? "";
  }

  /** Ask for all that threads have sent: often while anything goes on, and seldom otherwise. */
  async #poll() {
    let [asked, active] = [0, 0];
    while (!this.#signal.aborted && this.live) {
      await pause(GATHER);
      const [now, wasAtRest] = [performance.now(), this.#store.get("state").at_rest];
      if (this.#open.size || !wasAtRest) active = now;
      if (document.hidden || (now - active > SILENCE && now - asked < IDLE_POLL)) continue;
      asked = now;
      const caughtUp = this.request("catch_up", { awaited: [...this.#open.keys()] }).catch(() => false);
      const news = await this.#news();
      if (!(wasAtRest && news.state?.at_rest)) this.#take(news);
      if (await caughtUp) active = now;
    }
  }

  /** Whether it brought a new frame. */
  async #greet() {
    const news = await this.#news();
    this.#take(news);
    return Boolean(news.frame);
  }

  #news() {
    return this.request("greet", { frame: this.#store.get("frame")?.serial ?? -1 }).catch(() => ({}));
  }

  /**
   * Call the Python method marked `@request` that has this name.
   * @param {string} name
   * @param {Record<string, any>} [details] its keyword arguments
   * @returns {Promise<any>}
   */
  request(name, details = {}) {
    this.#flush();
    const id = `${this.#name}-${this.#count++}`;
    return new Promise((resolve, reject) => {
      if (!this.live) throw new Error(NO_KERNEL);
      this.#open.set(id, { resolve, reject });
      this.#send({ request: name, id, details });
      setTimeout(() => this.#open.has(id) && this.ping(), PATIENCE / 4);
    });
  }

  /**
   * Show a value at once, and assign it to the Python attribute of that name.
   * @param {string} name
   * @param {any} value
   * @param {number} [drag] the same for all values of one drag
   */
  set(name, value, drag) {
    if (this.live) {
      // Even a timer of no length would wait for the page to be drawn.
      const early = this.#flushed + GATHER - performance.now();
      const flush = () => this.#flush();
      if (!this.#unsent.size) early > 0 ? setTimeout(flush, early) : queueMicrotask(flush);
      this.#unsent.set(name, {
        value,
        drag,
        release: this.#unsent.get(name)?.release ?? this.#store.hold(name),
      });
    }
    this.#store.put(name, value);
  }

  /** Find out whether the kernel answers; "waiting" in the store says so. */
  ping() {
    // One ping a second at most, and fewer into silence, where they pile up. One may be lost, so they go on.
    const now = performance.now();
    if (!this.live || now - this.#pinged < 1000 * 2 ** Math.min(this.#unanswered, 3)) return;
    this.#pinged = now;
    this.#unanswered++;
    this.#send({ request: "ping", id: "ping", details: { awaited: [...this.#open.keys()] } });
    setTimeout(() => this.#store.put("waiting", this.live && this.#unanswered > 0), PATIENCE);
  }

  #flush() {
    const unsent = [...this.#unsent];
    this.#unsent.clear();
    if (unsent.length) this.#flushed = performance.now();
    for (const [name, { value, drag, release }] of unsent) {
      this.request("assign", { name, value, drag }).then(
        (state) => {
          this.#take({ state });
          release();
          this.#store.put("refusal", null);
        },
        ({ message }) => {
          // With no kernel a view keeps its own settings, but shows no parameter that the run never had.
          if (this.live || name in this.#store.get("state").parameters) release();
          if (this.live) this.#store.put("refusal", { name, message });
        },
      );
    }
  }

  /** @param {any} message */
  #send(message) {
    if (this.#signal.aborted || !this.live) return;
    const packet = pack(message);
    try {
      this.#model.send?.({}, undefined, [packet]);
    } catch {
      this.#store.put("kernel_gone", true); // it went before this view could see it go
    }
  }

  /** Nothing more will come: end all waiting, and leave the run at the last map that was sent. */
  #giveUp() {
    const store = this.#store;
    for (const id of [...this.#open.keys()]) this.#settle({ id, error: NO_KERNEL });
    store.put("waiting", false);
    const state = store.get("state");
    if (state.at_rest) return;
    const iteration = store.get("frame")?.iteration ?? 0;
    store.put("state", {
      ...state,
      serial: Infinity,
      status: "stopped",
      at_rest: true,
      stage: null,
      iteration,
    });
  }

  /**
   * @param {any} message
   * @param {boolean} [again] it is a repeat of a thread's reply
   */
  #receive(message, again) {
    // Messages keep their order, so a reply that first comes as a repeat was dropped.
    if (again && message.id === this.#echo && this.#open.has(message.id)) this.#hearsThreads = false;
    if (message.update) {
      this.#updated = performance.now();
      this.#take(message);
      // The receipt goes once the frame is painted, so that the kernel sends no faster than this view draws.
      const { receipt } = message;
      if (receipt) requestAnimationFrame(() => this.#send({ receipt }));
      if (message.unheard) this.ping();
      return;
    }
    this.#unanswered = 0;
    this.#store.put("waiting", false);
    if (message.id !== "ping") this.#settle(message);
    else for (const id of message.reply) this.#settle({ id, error: "The connection to the kernel dropped." });
  }

  /** @param {{id: string, reply?: any, error?: string}} message */
  #settle(message) {
    const open = this.#open.get(message.id);
    this.#open.delete(message.id);
    if ("error" in message) open?.reject(new Error(message.error));
    else open?.resolve(message.reply);
  }

  /**
   * States and frames come as traits, as updates and in replies, in any order: the newest wins.
   * @param {{state?: any, frame?: any}} news
   */
  #take({ state, frame }) {
    const store = this.#store;
    if (state?.serial > (store.get("state")?.serial ?? -1)) {
      for (const [name, value] of Object.entries(state.parameters)) store.hear(name, value);
      store.put("state", state);
    }
    if (frame?.serial > (store.get("frame")?.serial ?? -1)) store.put("frame", frame);
  }
}
