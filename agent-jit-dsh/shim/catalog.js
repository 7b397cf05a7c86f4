// The calling agent's tools, read live.

/** @import { Agent, Context, Definition, Execution } from "./dsh.js" */

/**
 * DSH's tool service without the proxy that Cordis wraps it in, which slows every call. The proxy only
 * records which plugin owns a registration, so it is not needed to find or call a tool; DSH's `run_code` has none either.
 * @param {Context} context
 * @returns {Context["tools"]}
 */
export function toolsOf({ tools }) {
  return Reflect.get(tools, Symbol.for("cordis.original")) ?? tools;
}

export class Catalog {
  #tools;
  /** @type {WeakMap<Definition, number>} Lets the bridge keep a contract until its definition is replaced. */
  #numbers = new WeakMap();
  #lastNumber = 0;
  /** @type {WeakMap<Agent | Catalog, string[]>} Listing copies every schema, so names are kept until a change. */
  #names = new WeakMap();

  /** @param {Context} context */
  constructor(context) {
    this.#tools = toolsOf(context);
    context.on("tools/change", () => {
      this.#names = new WeakMap();
    });
  }

  /** @param {Execution} execution */
  names({ agent }) {
    const key = agent ?? this;
    const names = this.#names.get(key) ?? this.#tools.schemas(agent).map((tool) => tool.name);
    this.#names.set(key, names);
    return names;
  }

  /**
   * @param {Execution} execution
   * @param {{name: string, known: number | null}} wanted
   */
  definition({ agent }, { name, known }) {
    const definition = this.#tools.get(name, agent);
    if (!definition) return "missing";
    const number = this.#numbers.get(definition) ?? ++this.#lastNumber;
    this.#numbers.set(definition, number);
    const { description, parameters, output } = definition;
    return number === known ? "unchanged" : { found: { number, description, parameters, output: output?.schema } };
  }

  /**
   * @param {Execution} execution
   * @param {{name: string, arguments: unknown}} call
   */
  isParallel({ agent, token }, call) {
    const input = { name: call.name, arguments: call.arguments, agent, parent: token };
    return this.#tools.executionMode(input).kind === "parallel";
  }
}
