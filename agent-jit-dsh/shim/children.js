// Sub-agents, for Jimu's workers and auditors.

/** @import { Context, Execution } from "./dsh.js" */
/** @import { ChildOptions } from "./protocol.js" */

/**
 * Runs a sub-agent to its end, and stops all that it left running.
 * @param {Context} context
 * @param {ChildOptions} options
 * @param {Execution} execution
 * @param {AbortSignal} signal
 */
export async function runChild(context, options, { agent: parent }, signal) {
  const subagents = context.get("subagents");
  if (!subagents) throw new Error("DSH has no service for sub-agents");
  const isConfined = options.toolFilter.allow !== undefined;
  // No filter removes `run_code`, whose code can do anything, but an agent that is shown plain tools has none.
  // This event comes before the child's first step.
  const stopListening = context.on("agent/created", ({ agent }) => {
    const isOurs = agent.session.header.parentSession === parent?.session.id;
    if (isConfined && isOurs && hasCodeTool(context, agent)) agent.ctx.tools.presentAs("native");
  });
  const child = await subagents.start("spawn", { ...options, parent, signal }).finally(stopListening);
  try {
    if (isConfined && hasCodeTool(context, child.localAgent)) throw new Error("DSH would not take run_code away");
    return await child.result;
  } finally {
    // The child's own agents and jobs could otherwise change the work after its audit. Disposal ends the jobs.
    try {
      await subagents.drainContinuableDescendants?.([child.localAgent]);
    } finally {
      await child.dispose();
    }
  }
}

/**
 * @param {Context} context
 * @param {Execution["agent"]} agent
 */
function hasCodeTool(context, agent) {
  return context.tools.get("run_code", agent) !== undefined;
}
