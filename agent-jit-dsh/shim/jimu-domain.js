// The `jimu-domain` plugin: where plans and their events are kept.

import { isAbsolute } from "node:path";

/** @import { Context } from "./dsh.js" */

export const name = "jimu-domain";

/**
 * A bad configuration is reported by each call that needs the store, so that DSH still boots.
 * @param {Context} context
 * @param {unknown} config
 */
export function apply(context, config) {
  const { stateDirectory = context.get("dshHomePath")?.("jimu"), ...others } = Object(config);
  const [unknown] = Object.keys(others);
  const isUsable = typeof stateDirectory === "string" && isAbsolute(stateDirectory);
  const cause =
    unknown === undefined
      ? !isUsable && "`stateDirectory` must be an absolute path"
      : `\`${unknown}\` is not an option; the only one is \`stateDirectory\``;
  const fault = cause && `The plugin ${name} is off until the user fixes its configuration: ${cause}`;
  if (fault) console.warn(fault);
  context.provide("jimuState", {
    directory() {
      if (fault) throw new Error(fault);
      return stateDirectory;
    },
  });
}
