// Routes the bridge's requests to DSH.

import { Catalog } from "./catalog.js";
import { runChild } from "./children.js";
import { Clocks } from "./clocks.js";
import { Databases } from "./databases.js";
import { NestedCalls } from "./nested.js";

/** @import { Context, Execution } from "./dsh.js" */
/** @import { Services } from "./instance.js" */

/** All that they do is wait for a person. */
const QUESTION_TOOLS = ["ask_user_question", "exit_plan_mode"];

/**
 * @param {Context} context
 * @param {string} plugin
 * @param {() => string} directory Where the plugin keeps its runs.
 * @returns {Services}
 */
export function servicesOf(context, plugin, directory) {
  const catalog = new Catalog(context);
  const nested = new NestedCalls(context, plugin);
  const clocks = new Clocks(context);
  const databases = new Databases(directory);
  /** @type {WeakMap<Execution, () => void>} */
  const deliveries = new WeakMap();
  // This is the result after DSH's hooks, and after an abort has replaced it.
  context.on("tools/result", (execution, { isError }) => {
    if (!isError) deliveries.get(execution)?.();
  });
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
      if (work.kind === "subAgent") return runChild(context, work.options, execution, signal);
      if (work.kind === "question") {
        const questions = context.get("userQuestions");
        if (!questions) throw new Error("DSH has no service for questions");
        return questions.ask({ agent, signal, questions: [work.question] });
      }
      if (work.kind !== "tool") throw new Error(`${work.kind} is not work for DSH`);
      const waiting = QUESTION_TOOLS.includes(work.name) ? agent?.session : undefined;
      if (waiting) clocks.stop(waiting);
      return nested.call(work, execution, signal).finally(() => waiting && clocks.resume(waiting));
    },

    elapsedMs: (execution) => clocks.elapsedMs(execution?.agent?.session),

    whenDelivered: (execution, action) => void deliveries.set(execution, action),

    release: () => databases.closeAll(),
  };
}
