// Routes the bridge's requests to DSH.

import { Catalog } from "./catalog.js";
import { Databases } from "./databases.js";
import { NestedCalls } from "./nested.js";

/** @import { Context } from "./dsh.js" */
/** @import { Services } from "./instance.js" */

/**
 * @param {Context} context
 * @param {string} plugin
 * @returns {Services}
 */
export function servicesOf(context, plugin) {
  const catalog = new Catalog(context);
  const nested = new NestedCalls(context, plugin);
  const databases = new Databases(context);
  return {
    answer(request, execution) {
      switch (request.op) {
        case "names":
        case "definition":
        case "isParallel":
          if (!execution) throw new Error("the call has ended");
          return catalog[request.op](execution, /** @type {never} */ (request));
        default:
          return databases.answer(/** @type {never} */ (request));
      }
    },

    async perform(work, execution, signal) {
      const { agent } = execution;
      if (work.kind === "tool") return nested.call(work, execution, signal);
      if (work.kind === "question") {
        const questions = context.get("userQuestions");
        if (!questions) throw new Error("DSH has no service for questions");
        return questions.ask({ agent, signal, questions: [work.question] });
      }
      const subagents = context.get("subagents");
      if (work.kind !== "subAgent" || !subagents) throw new Error("DSH has no service for sub-agents");
      const child = await subagents.start("spawn", { ...work.options, parent: agent, signal });
      try {
        return await child.result;
      } finally {
        // The child's own background agents could otherwise change the work after its audit.
        try {
          await subagents.drainContinuableDescendants?.([child.localAgent]);
        } finally {
          await child.dispose();
        }
      }
    },

    release: () => databases.closeAll(),
  };
}
