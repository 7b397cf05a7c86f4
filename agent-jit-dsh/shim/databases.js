// Node's SQLite, for the plugins' stores.

import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";

/** @import { DatabaseSync, StatementSync } from "node:sqlite" */
/** @import { StoreRequest } from "./protocol.js" */

export class Databases {
  #directory;
  /** @type {Map<number, {database: DatabaseSync, statements: Map<string, StatementSync>}>} */
  #open = new Map();
  #lastNumber = 0;

  /** @param {() => string} directory */
  constructor(directory) {
    this.#directory = directory;
  }

  /** @param {StoreRequest} request */
  answer(request) {
    switch (request.op) {
      case "directory":
        return this.#directory();
      case "open": {
        const database = connect(join(this.#directory(), request.file));
        this.#open.set(++this.#lastNumber, { database, statements: new Map() });
        return this.#lastNumber;
      }
      case "query": {
        // Node binds `?1` as a parameter with that name.
        const named = Object.fromEntries(request.parameters.map((value, index) => [`?${index + 1}`, value]));
        const rows = this.#statement(request.database, request.sql).all(named);
        return rows.map((row) => Object.values(row).map(String));
      }
      case "close":
        this.#open.get(request.database)?.database.close();
        return void this.#open.delete(request.database);
    }
  }

  closeAll() {
    for (const database of this.#open.keys()) this.answer({ op: "close", database });
  }

  /**
   * The stores have a fixed set of statements, so each is kept until its database is closed.
   * @param {number} number
   * @param {string} sql
   */
  #statement(number, sql) {
    const open = this.#open.get(number);
    if (!open) throw new Error("the database has been closed");
    const statement = open.statements.get(sql) ?? open.database.prepare(sql);
    open.statements.set(sql, statement);
    return statement;
  }
}

/** @param {string} path */
function connect(path) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Only a new file may be opened here: closing any handle to a file releases the process's locks on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  // Loaded late, because some versions of Node print a warning for it.
  return new (process.getBuiltinModule("node:sqlite").DatabaseSync)(path);
}
