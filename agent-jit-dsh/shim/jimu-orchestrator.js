// The `jimu-orchestrator` plugin: the tools that propose, run and resume a plan.

import { mount } from "./mount.js";

/** @import { Context } from "./dsh.js" */

export const name = "jimu-orchestrator";
export const inject = ["tools"];

const output = {
  schema: {},
  /** @type {(input: unknown, value: {text: string}) => object[]} */
  render: (_, value) => [{ type: "text", text: value.text }],
  // A session with an event type of our own could not be opened again, so events ride in the result.
  /** @type {(input: unknown, value: {meta: object}) => object} */
  presentationMeta: (_, value) => value.meta,
};

/**
 * It must be `async`: DSH takes a plain function for a constructor, and would start a turn before the tools exist.
 * @param {Context} context
 * @param {unknown} config
 */
export async function apply(context, config) {
  const directory = () => {
    const state = context.get("jimuState");
    if (!state) throw new Error("The plugin jimu-domain, which keeps the runs, is not mounted.");
    return state.directory();
  };
  await mount(context, config, { name, directory, output });
}
