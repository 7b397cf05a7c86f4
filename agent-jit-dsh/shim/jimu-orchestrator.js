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
 * @param {Context} context
 * @param {unknown} config
 */
export function apply(context, config) {
  return mount(context, config, { name, output });
}
