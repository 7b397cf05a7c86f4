// One instance of the WebAssembly module: its calls, its jobs, and its turns on the event loop.

import { instantiate } from "./bridge.js";

/** @import { Bridge } from "./bridge.js" */
/** @import { Execution } from "./dsh.js" */
/** @import { Outcome, Request, Work } from "./protocol.js" */

/**
 * A call from DSH that is under way.
 * @typedef {object} Call
 * @property {Execution} execution
 * @property {string} caller
 * @property {(outcome: Outcome) => void} reply
 * @property {Set<Promise<unknown>>} jobs Those that DSH has not finished.
 * @property {Promise<unknown>} [aborted] The end of those that the bridge gave up.
 */

/**
 * What an instance needs of DSH.
 * @typedef {object} Services
 * @property {(request: Request, execution: Execution | undefined) => unknown} answer
 * @property {(work: Work, execution: Execution, signal: AbortSignal) => Promise<unknown>} perform
 * @property {(execution: Execution | undefined) => number} elapsedMs
 * @property {(execution: Execution, action: () => void) => void} whenDelivered
 *   Does `action` if DSH passes the call's result on as a success.
 * @property {() => void} release Frees what a trapped or unloaded instance can no longer free.
 */

/** How long the bridge may keep the event loop before others get a turn. */
const SLICE_MS = 8;

/**
 * JSON that Rust can read. Text that was cut inside a character is not Unicode, so it is mended.
 * @param {unknown} value
 */
export function toJson(value) {
  const json = JSON.stringify(value ?? null);
  if (!/\\ud[89a-f]/.test(json)) return json;
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
}

/**
 * JavaScript's numbers are not Rust's: DSH refuses -0, and an id above 2^53 would reach a tool as another id.
 * @param {string} json
 * @returns {Request}
 */
function toRequest(json) {
  if (!/-0\b|\d{16}/.test(json)) return JSON.parse(json);
  let rounded;
  /** @type {(key: string, value: unknown, literal?: {source?: string}) => unknown} */
  const revive = (_, value, { source = "" } = {}) => {
    if (/^-?\d{16,}$/.test(source) && String(value) !== source) rounded = source;
    return value === 0 ? 0 : value;
  };
  const request = JSON.parse(json, revive);
  if (rounded === undefined || request.work?.kind !== "tool") return request;
  throw Object.assign(new Error(`DSH would round the integer ${rounded}, so the call was not made`), {
    reached: "tool",
  });
}

/** @param {unknown} error */
function toFault(error) {
  const { message = error, errcode, code, reached } = Object(error);
  return toJson({ Err: { message: String(message), code: errcode ?? code, reached } });
}

export class Instance {
  /** @type {Bridge | undefined} */
  #bridge;
  #services;
  /** @type {Map<number, Call>} */
  #calls = new Map();
  /** @type {Map<number, () => void>} How to abort each job under way. */
  #jobs = new Map();
  #lastCall = 0;
  #isPollDue = false;
  /** @type {number | undefined} */
  #sliceEnd;

  /**
   * @param {WebAssembly.Module} module
   * @param {string} plugin
   * @param {string} config
   * @param {Services} services
   */
  constructor(module, plugin, config, services) {
    this.#services = services;
    const { Bridge } = instantiate(module, {
      request: (json) => this.#request(json),
      unixMs: () => Date.now(),
      elapsedMs: (call) => services.elapsedMs(this.#calls.get(call)?.execution),
    });
    this.#bridge = new Bridge(plugin, config);
  }

  get hasTrapped() {
    return this.#bridge === undefined;
  }

  /**
   * Calls the bridge. After a trap its memory cannot be trusted, so all that it was doing fails.
   * @template T
   * @param {(bridge: Bridge) => T} action
   * @returns {T | undefined}
   */
  enter(action) {
    try {
      return this.#bridge && action(this.#bridge);
    } catch (error) {
      this.#bridge = undefined;
      const Err = `The plugin crashed (${error}) and was restarted. Calls that had begun may have taken effect: check before repeating any.`;
      for (const abort of this.#jobs.values()) abort();
      for (const call of this.#calls.values()) call.reply({ Err });
      this.#services.release();
      return undefined;
    }
  }

  /**
   * Runs one of the bridge's tools. It returns only once all that it started in DSH has ended.
   * @param {string} tool
   * @param {unknown} input
   * @param {Execution} execution
   * @param {AbortSignal} signal
   */
  async invoke(tool, input, execution, signal) {
    const number = ++this.#lastCall;
    const { promise, resolve } = /** @type {PromiseWithResolvers<Outcome>} */ (Promise.withResolvers());
    // A session keeps its id when DSH restarts, and a sub-agent has a session of its own.
    const caller = execution.agent?.session.id ?? `call ${execution.callId}`;
    /** @type {Call} */
    const call = { execution, caller, reply: resolve, jobs: new Set() };
    const cancel = () => this.#tell((bridge) => bridge.cancel(number));
    this.#calls.set(number, call);
    this.#tell((bridge) => bridge.invoke(number, caller, tool, toJson(input)));
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    const outcome = await promise;
    signal.removeEventListener("abort", cancel);
    await Promise.all(call.jobs);
    this.#calls.delete(number);
    if ("Err" in outcome) throw new Error(outcome.Err);
    return outcome.Ok;
  }

  /** @param {(bridge: Bridge) => void} news */
  #tell(news) {
    this.enter(news);
    this.#schedulePoll();
  }

  #schedulePoll() {
    if (this.#isPollDue) return;
    this.#isPollDue = true;
    if (this.#sliceEnd === undefined) {
      this.#sliceEnd = performance.now() + SLICE_MS;
      setImmediate(() => (this.#sliceEnd = undefined));
    }
    const schedule = performance.now() < this.#sliceEnd ? queueMicrotask : setImmediate;
    schedule(() => {
      this.#isPollDue = false;
      if (this.enter((bridge) => bridge.poll())) this.#schedulePoll();
    });
  }

  /** @param {string} json */
  #request(json) {
    try {
      return toJson({ Ok: this.#answer(toRequest(json)) ?? null });
    } catch (error) {
      return toFault(error);
    }
  }

  /** @param {Request} request */
  #answer(request) {
    const call = "call" in request ? this.#calls.get(request.call) : undefined;
    switch (request.op) {
      case "reply":
        return call?.reply(request.result);
      case "watchDelivery":
        if (!call) throw new Error("the call has ended");
        return this.#services.whenDelivered(call.execution, () =>
          this.#tell((bridge) => bridge.delivered(call.caller, request.run)),
        );
      case "start":
        return this.#start(request.job, request.work);
      case "abort":
        return this.#jobs.get(request.job)?.();
      default:
        return this.#services.answer(request, call?.execution);
    }
  }

  /**
   * The bridge is on the stack here and DSH's listeners may call it, so work starts and stops a moment later.
   * @param {number} job
   * @param {Work} work
   */
  #start(job, work) {
    /** @param {string} result */
    const settle = (result) => {
      if (this.#jobs.delete(job)) this.#tell((bridge) => bridge.settle(job, result));
    };
    if (work.kind === "sleep") {
      const timer = setTimeout(settle, work.ms, toJson({ Ok: null }));
      this.#jobs.set(job, () => this.#jobs.delete(job) && clearTimeout(timer));
      return;
    }
    const call = this.#calls.get(work.call);
    if (!call) throw new Error("the call has ended");
    const controller = new AbortController();
    // Work that was given up may still be going, and an exclusive tool must not start beside it.
    const ended = Promise.resolve(call.aborted)
      .then(() => this.#services.perform(work, call.execution, controller.signal))
      .then((value) => toJson({ Ok: value ?? null }))
      .catch(toFault)
      .then((result) => {
        call.jobs.delete(ended);
        settle(result);
      });
    call.jobs.add(ended);
    this.#jobs.set(job, () => {
      this.#jobs.delete(job);
      call.aborted = Promise.all([call.aborted, ended]).then(() => {});
      queueMicrotask(() => controller.abort());
    });
  }
}
