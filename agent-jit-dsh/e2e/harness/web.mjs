// DSH's web profile, driven through the HTTP and WebSocket API that its browser client uses.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";

/** Only bounds how long a broken test hangs. */
const PATIENCE_MS = 60_000;

export class Web {
  /** What the process has printed. */
  output = "";
  #frames = [];
  #changes = new EventEmitter();
  #child;
  #exit;
  #hasExited = false;

  constructor(dsh, args, options) {
    this.dsh = dsh;
    this.#child = spawn(process.execPath, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    this.#exit = once(this.#child, "exit").then(([code]) => {
      this.#hasExited = true;
      this.#changes.emit("change");
      return code;
    });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.on("data", (text) => {
        this.output += text;
        this.#changes.emit("change");
      });
    }
  }

  async connect() {
    this.url = await this.#until("its address", () => this.output.match(/(http:\/\/127\.0\.0\.1:\d+)\D/)?.[1]);
    const socket = new WebSocket(`${this.url.replace("http", "ws")}/api/events.mux`);
    socket.addEventListener("message", ({ data }) => {
      this.#frames.push(JSON.parse(data));
      this.#changes.emit("change");
    });
    socket.addEventListener("open", () => this.#changes.emit("change"));
    await this.#until("the event stream", () => socket.readyState === WebSocket.OPEN);
    return this;
  }

  /** Ends the process, and gives its exit code. */
  stop(signal = "SIGTERM") {
    this.#child.kill(signal);
    const stuck = setTimeout(() => this.#child.kill("SIGKILL"), PATIENCE_MS);
    return this.#exit.finally(() => clearTimeout(stuck));
  }

  /** A new session, or with `id` one that exists. `options` are for a new one. */
  async session(id, options) {
    return new Session(
      this,
      id ?? (await this.rpc("session.create", { cwd: this.dsh.workspace, ...options })).sessionId,
    );
  }

  async rpc(method, payload) {
    const { result } = await this.#post(method, {
      type: "client-request",
      rpcId: crypto.randomUUID(),
      method,
      payload,
    });
    assert.ok(result.ok, `${method}: ${JSON.stringify(result.error)}`);
    return result.value;
  }

  async respond(rpcId, result) {
    const receipt = await this.#post("respond", { type: "client-response", rpcId, result });
    assert.ok(receipt.accepted, JSON.stringify(receipt));
  }

  /** Waits for the oldest frame whose payload passes `test`, and removes it. */
  take(what, test) {
    return this.#until(what, () => {
      const at = this.#frames.findIndex((frame) => test(frame.payload));
      return at >= 0 && this.#frames.splice(at, 1)[0];
    });
  }

  /** Waits until the process has printed `text`. */
  printed(text) {
    return this.#until(`"${text}"`, () => this.output.includes(text));
  }

  async #post(path, body) {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${this.url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    return response.json();
  }

  async #until(what, find) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (;;) {
      const found = find();
      if (found) return found;
      assert.ok(!this.#hasExited && !signal.aborted, `DSH did not give ${what}. It printed:\n${this.output}`);
      await once(this.#changes, "change", { signal }).catch(() => {});
    }
  }
}

class Session {
  #web;

  constructor(web, id) {
    this.#web = web;
    this.id = id;
  }

  /** Runs a turn to its end, and gives the model's transcript of it. */
  async turn(steps) {
    return (await this.start(steps)).finished();
  }

  /** Starts a turn. `ended` waits for the reason that it ends with; `finished` requires that it completes. */
  async start(steps) {
    const { model } = this.#web.dsh;
    const text = model.task(steps);
    await this.#rpc("session.prompt", { mode: "queue", content: [{ type: "text", text }] });
    const ended = async () => (await this.event("turn/end")).data.reason;
    const finished = async () => {
      assert.deepEqual(await ended(), { kind: "completed" });
      return model.transcript(text);
    };
    return { ended, finished };
  }

  cancel() {
    return this.#rpc("session.cancel");
  }

  /** The stored events, or those of one type. */
  async history(type) {
    const { events } = await this.#rpc("session.history", { maxMessages: 1000 });
    return events.map(({ event }) => event).filter((event) => !type || event.type === type);
  }

  /** How the browser is told to show each call and result. */
  async views() {
    const { events } = await this.#rpc("session.history", { maxMessages: 1000 });
    return events.flatMap(({ view }) => view?.view ?? []);
  }

  /** Waits for a live event. */
  async event(type) {
    return (await this.#take(type, (payload) => payload.event?.type === type)).payload.event;
  }

  /** Waits for a question to the user. */
  async question() {
    const { rpcId, payload } = await this.#take("a question", ({ type }) => type === "question/requested");
    const [question] = payload.questions;
    const answer = (fields) => this.#respond(rpcId, { answer: { answers: [{ id: question.id, ...fields }] } });
    return {
      ...question,
      choose: (label) => answer({ selected: [label] }),
      write: (custom) => answer({ selected: [], custom }),
      dismiss: () =>
        this.#web.respond(rpcId, { ok: false, error: { code: "cancelled", message: "dismissed", details: {} } }),
    };
  }

  /** Waits for a request to approve a call. */
  async approval() {
    const { rpcId, payload } = await this.#take("an approval", ({ type }) => type === "approval/requested");
    const decide = (outcome) => this.#respond(rpcId, { approvalId: payload.approvalId, outcome });
    return { ...payload, allow: () => decide("allowed-once"), deny: () => decide("rejected") };
  }

  #rpc(method, payload) {
    return this.#web.rpc(method, { sessionId: this.id, ...payload });
  }

  #respond(rpcId, value) {
    return this.#web.respond(rpcId, { ok: true, value: { sessionId: this.id, ...value } });
  }

  #take(what, test) {
    return this.#web.take(what, (payload) => payload.sessionId === this.id && test(payload));
  }
}
