// The `agent-jit-dsl` plugin.

import { isAbsolute } from "node:path";

import { toJson } from "./instance.js";
import { mount } from "./mount.js";
import { notice } from "./nested.js";

/** @import { Agent, Block, Context } from "./dsh.js" */
/** @import { Instance } from "./instance.js" */

export const name = "agent-jit-dsl";
export const inject = ["tools", "systemPrompt"];

const output = {
  schema: {},
  /** @type {(input: unknown, value: unknown) => object[]} */
  render: (_, value) => [{ type: "text", text: typeof value === "string" ? value : toJson(value) }],
};

/** Of DSH's cards only the terminal keeps a call's line breaks; the generic one shows the arguments as JSON. */
const programCard = {
  /** @param {{source?: unknown} | null} input */
  presentCall: (input) =>
    typeof input?.source === "string"
      ? { card: "terminal", title: input.source, description: "Agent JIT program" }
      : undefined,
  /** @type {(input: unknown, result: {content: Block[]}) => object} */
  presentResult: (_, { content }) => ({ card: "terminal", output: content.map((block) => block.text).join("\n") }),
};

/**
 * It must be `async`: DSH takes a plain function for a constructor, and would start a turn before the tools exist.
 * @param {Context} context
 * @param {unknown} config
 */
export async function apply(context, config) {
  await mount(context, config, {
    name,
    directory: () => stateDirectory(context, config),
    output,
    presenters: { jit_execute_program: programCard },
    extend({ systemPrompt, hasReminder }, instance) {
      if (systemPrompt) context.systemPrompt.section({ name, order: 350, text: systemPrompt });
      if (hasReminder) remind(context, instance);
    },
  });
}

/**
 * @param {Context} context
 * @param {unknown} config
 * @returns {string}
 */
function stateDirectory(context, config) {
  const directory = Object(config).stateDirectory ?? context.get("dshHomePath")?.("agent-jit");
  if (typeof directory !== "string" || !isAbsolute(directory)) {
    throw new Error("`stateDirectory` must be an absolute path");
  }
  return directory;
}

/**
 * Delivers the bridge's routing reminder, at most once to an agent for each message from the user.
 * @param {Context} context
 * @param {() => Instance} instance
 */
function remind(context, instance) {
  /** @type {WeakSet<Agent>} */
  const reminded = new WeakSet();
  context.on("agent/pre-step", ({ agent, messages }, next) => {
    if (messages.some((message) => message.source.kind === "user")) reminded.delete(agent);
    return next();
  });
  context.on("tools/post-execute", async ({ agent, parent, name: tool }, result, next) => {
    const decision = await next();
    if (!agent || parent !== undefined || result.isError || decision.kind === "block" || reminded.has(agent))
      return decision;
    if (!context.tools.get("jit_execute_program", agent)) return decision;
    const text = instance().enter((bridge) => bridge.reminder(tool, toJson(result.value)));
    if (!text) return decision;
    reminded.add(agent);
    const reminder = notice(name, "A program could take it from here", [{ type: "text", text }]);
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), reminder] };
  });
}
