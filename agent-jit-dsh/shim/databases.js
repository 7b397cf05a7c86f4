// Node's SQLite, for Jimu's store.

import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

/** @import { DatabaseSync } from "node:sqlite" */
/** @import { Context } from "./dsh.js" */
/** @import { StoreRequest } from "./protocol.js" */

export class Databases {
  #context;
  /** @type {Map<number, DatabaseSync>} */
  #open = new Map();
  #lastNumber = 0;

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
  }

  /** @param {StoreRequest} request */
  answer(request) {
    switch (request.op) {
      case "directory":
        return this.#directory();
      case "open":
        this.#open.set(++this.#lastNumber, connect(join(this.#directory(), request.file)));
        return this.#lastNumber;
      case "query": {
        // Node binds `?1` as a parameter with that name.
        const named = Object.fromEntries(request.parameters.map((value, index) => [`?${index + 1}`, value]));
        const rows = this.#open.get(request.database)?.prepare(request.sql).all(named);
        return rows?.map((row) => Object.values(row).map(String));
      }
      case "close":
        this.#open.get(request.database)?.close();
        return void this.#open.delete(request.database);
    }
  }

  closeAll() {
    for (const database of this.#open.keys()) this.answer({ op: "close", database });
  }

  #directory() {
    const state = this.#context.get("jimuState");
    if (!state) throw new Error("The plugin jimu-domain, which keeps the runs, is not mounted.");
    return state.directory();
  }
}

/** @param {string} path */
function connect(path) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const isNew = !existsSync(path);
  // Loaded late, because some versions of Node print a warning for it.
  const database = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(path);
  if (isNew) chmodSync(path, 0o600);
  return database;
}
