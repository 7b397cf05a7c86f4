// Calls from one tool to another, through DSH's whole pipeline.

import { randomUUID } from "node:crypto";

import { toolsOf } from "./catalog.js";

/** @import { Block, Context, Execution, Result } from "./dsh.js" */
/** @import { ToolWork } from "./protocol.js" */

/** Every effect is shown in the session, and this many reads of each program. */
const READS_SHOWN = 200;
const CHARACTERS_SHOWN = 2000;

/**
 * A message for the model that DSH labels as a plugin's.
 * @param {string} plugin
 * @param {string} summary
 * @param {Block[]} content
 */
export function notice(plugin, summary, content) {
  return { id: randomUUID(), role: "user", content, source: { kind: "plugin", plugin, form: "notice", summary } };
}

/**
 * Whether this DSH writes `tool/code-dispatch` events itself. Later versions renamed them, and a session
 * with an event that DSH does not know cannot be opened again, so there none is written.
 * @param {object} tools
 */
function storesDispatchEvents(tools) {
  return String(Object.getPrototypeOf(tools)?.shapeDispatchLog).includes("tools/code-dispatch-log");
}

/** @param {Result} result */
function preview({ content }) {
  const text = content.map((block) => block.text ?? `[${block.type}]`).join("\n");
  const isCut = text.length > CHARACTERS_SHOWN;
  return [{ type: "text", text: isCut ? `${text.slice(0, CHARACTERS_SHOWN).toWellFormed()}…` : text }];
}

export class NestedCalls {
  #tools;
  #plugin;
  #canShow;
  /** @type {WeakMap<Execution, {calls: number, reads: number}>} */
  #counts = new WeakMap();
  /** @type {Map<unknown, Map<string, "gate" | "tool" | "review">>} By the outer call's token, then by call id. */
  #progress = new Map();

  /**
   * @param {Context} context
   * @param {string} plugin
   */
  constructor(context, plugin) {
    this.#tools = toolsOf(context);
    this.#plugin = plugin;
    this.#canShow = storesDispatchEvents(this.#tools);
    // DSH reports a refusal, a tool's own error and a result that a hook withheld all alike.
    context.on("tools/execute", async ({ parent, callId }, next) => {
      const progress = this.#progress.get(parent);
      if (!progress?.has(callId)) return next();
      progress.set(callId, "tool");
      const result = await next();
      if (!result.isError) progress.set(callId, "review");
      return result;
    });
  }

  /**
   * @param {ToolWork} work
   * @param {Execution} outer
   * @param {AbortSignal} signal
   */
  async call({ name, arguments: input, isEffect }, outer, signal) {
    const counts = this.#counts.get(outer) ?? { calls: 0, reads: 0 };
    this.#counts.set(outer, counts);
    const { agent, rootCallId, token } = outer;
    const callId = `${outer.callId}:dsl:${++counts.calls}`;
    const session = this.#canShow && (isEffect || counts.reads++ < READS_SHOWN) ? agent?.session : undefined;
    const event = { rootCallId, parentCallId: outer.callId, subCallId: callId, name, arguments: input };

    session?.append("tool/code-dispatch-start", event);
    const { result, reached } = await this.#execute({
      callId,
      rootCallId,
      parent: token,
      agent,
      signal,
      name,
      arguments: input,
    });
    session?.append("tool/code-dispatch", { ...event, isError: result.isError, content: preview(result) });

    // A program cannot look at an image, so the model does.
    const hasImage = !result.isError && result.content.some((block) => block.type === "image");
    if (hasImage) outer.deferContext(notice(this.#plugin, `image from ${name}`, result.content));
    for (const message of result.additionalContexts ?? []) outer.deferContext(message);
    if (result.concludesTurn) outer.concludeTurn();
    if (!result.isError) return result.value;
    throw Object.assign(new Error(result.error?.message), { code: result.error?.info?.code, reached });
  }

  /** @param {{callId: string, parent: unknown} & Record<string, unknown>} input */
  async #execute(input) {
    const progress = this.#progress.get(input.parent) ?? new Map();
    this.#progress.set(input.parent, progress.set(input.callId, "gate"));
    try {
      const result = await this.#tools.execute(input);
      return { result, reached: progress.get(input.callId) };
    } finally {
      progress.delete(input.callId);
      if (progress.size === 0) this.#progress.delete(input.parent);
    }
  }
}
