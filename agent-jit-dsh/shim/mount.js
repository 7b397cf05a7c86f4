// Loads the bridge and registers its tools with DSH.

import { readFile } from "node:fs/promises";

import { Instance, toJson } from "./instance.js";
import { servicesOf } from "./services.js";

/** @import { Context, Execution } from "./dsh.js" */
/** @import { Manifest } from "./protocol.js" */

/**
 * @typedef {object} Plugin
 * @property {string} name
 * @property {() => string} directory Where it keeps its runs. It throws if there is no such place.
 * @property {object} output How DSH is to show its tools' results.
 * @property {Record<string, object>} [presenters] By a tool's name, how DSH is to show its calls.
 * @property {(manifest: Manifest, instance: () => Instance) => void} [extend] Adds what is not a tool.
 */

/**
 * Never throws, because that would stop DSH from booting. Faults go to the console, because DSH prints nothing of its own log.
 * @param {Context} context
 * @param {unknown} config
 * @param {Plugin} plugin
 */
export async function mount(context, config, plugin) {
  try {
    const module = await WebAssembly.compile(await readFile(new URL("bridge_bg.wasm", import.meta.url)));
    const services = servicesOf(context, plugin.name, plugin.directory);
    const open = () => new Instance(module, plugin.name, toJson(config ?? {}), services);
    let current = open();
    const instance = () => (current = current.hasTrapped ? open() : current);

    /** @type {Manifest} */
    const manifest = JSON.parse(current.enter((bridge) => bridge.manifest()) ?? "");
    if (manifest.fault) console.warn(manifest.fault);
    register(context, manifest, plugin, instance, services.release);
    plugin.extend?.(manifest, instance);
  } catch (error) {
    console.warn(`The plugin ${plugin.name} could not start: ${error}`);
  }
}

/**
 * @param {Context} context
 * @param {Manifest} manifest
 * @param {Plugin} plugin
 * @param {() => Instance} instance
 * @param {() => void} release Is called once the plugin is unloaded and its calls have ended.
 */
function register(context, manifest, { output, presenters }, instance, release) {
  // DSH does not stop the calls of a plugin that it unloads.
  const unloaded = new AbortController();
  /** @type {Set<Promise<unknown>>} */
  const calls = new Set();
  context.effect(() => () => {
    unloaded.abort();
    return Promise.allSettled(calls).then(release);
  });
  for (const { name, description, parameters, isReadOnly } of manifest.tools) {
    /** @type {(input: unknown, execution: Execution) => Promise<unknown>} */
    const execute = (input, execution) => {
      const call = instance().invoke(name, input, execution, AbortSignal.any([execution.signal, unloaded.signal]));
      calls.add(call);
      return call.finally(() => calls.delete(call));
    };
    const isConcurrencySafe = () => isReadOnly;
    context.tools.register({
      name,
      description,
      parameters,
      output,
      execute,
      isConcurrencySafe,
      ...presenters?.[name],
    });
  }
}
