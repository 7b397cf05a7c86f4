// A scripted stand-in for the chat endpoint, on loopback.
//
// A script is a marker and a list of steps. The newest user message that contains a marker picks the script, and the
// number of assistant messages after it picks the step, so parents, sub-agents and resumed sessions can share one server.
// A step is `say(...)` or `call(...)`, or a function from the request to one of those or to a promise of one.
import { once } from "node:events";
import { createServer } from "node:http";

export const say = (text) => ({ content: text });
export const call = (name, args = {}) => ({ name, args });
export const program = (source, rest) => call("jit_execute_program", { source, ...rest });
/** The same call as code mode makes it. */
export const inCode = ({ name, args }) =>
  call("run_code", { code: `return await tools.${name}(${JSON.stringify(args)});`, description: name });

export const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");

/** What the model was sent once. */
class Request {
  constructor({ messages, tools = [] }) {
    this.messages = messages;
    this.tools = Object.fromEntries(tools.map((tool) => [tool.function.name, tool.function]));
  }

  /** The text of the messages with this role, from position `from` on. */
  texts(role, from = 0) {
    return this.messages
      .slice(from)
      .filter((message) => message.role === role)
      .map(textOf);
  }

  /** The newest tool result. */
  get reply() {
    return this.texts("tool").at(-1);
  }

  /** Whether `text`, which must need no escaping in JSON, is anywhere in the messages. */
  mentions(text) {
    return JSON.stringify(this.messages).includes(text);
  }
}

export class Model {
  /** Every request that a script answered, with the script's `marker`, the marker's position `start`, and the `step`. */
  requests = [];
  #scripts = new Map();
  #tasks = 0;
  #server = createServer((incoming, response) =>
    this.#answer(incoming, response).catch((error) => {
      // DSH retries a server error, but not this one.
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: error.message } }));
    }),
  );

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  /** `steps` is a list, or a function from the marked message's text to a list. It replaces any script with this marker. */
  script(marker, steps) {
    this.#scripts.set(marker, steps);
  }

  /** Scripts `steps` and a closing answer, and gives the prompt that starts them. */
  task(steps) {
    const prompt = `Do task ${++this.#tasks}.`;
    this.script(prompt, [...steps, say("Finished.")]);
    return prompt;
  }

  /** The requests of one script, and the tool results that the last of them showed to the model. */
  transcript(marker) {
    const requests = this.requests.filter((request) => request.marker === marker);
    const last = requests.at(-1);
    return { requests, last, replies: last?.texts("tool", last.start) ?? [] };
  }

  async #step(request) {
    // DSH asks for a session's title in a request that offers no tools.
    if (Object.keys(request.tools).length === 0) return say("Scripted session");
    const markerIn = (message) =>
      message.role === "user" && [...this.#scripts.keys()].find((marker) => textOf(message).includes(marker));
    const start = request.messages.findLastIndex(markerIn);
    if (start < 0) throw new Error("no user message has the marker of a script");
    const [marker, prompt] = [markerIn(request.messages[start]), textOf(request.messages[start])];
    this.requests.push(
      Object.assign(request, { marker, prompt, start, step: request.texts("assistant", start).length }),
    );
    const script = this.#scripts.get(marker);
    const step = (Array.isArray(script) ? script : script(prompt))[request.step];
    if (!step) throw new Error(`the script "${marker}" has no step ${request.step}`);
    return typeof step === "function" ? step(request) : step;
  }

  async #answer(incoming, response) {
    if (!incoming.url.endsWith("/chat/completions")) throw new Error(`nothing is scripted for ${incoming.url}`);
    const { content, name, args } = await this.#step(new Request(JSON.parse(Buffer.concat(await incoming.toArray()))));
    const id = `call_${crypto.randomUUID()}`;
    const calls = name && [{ index: 0, id, type: "function", function: { name, arguments: JSON.stringify(args) } }];
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", content, tool_calls: calls }, finish_reason: null }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" }],
        usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
      },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join(""),
    );
  }
}
