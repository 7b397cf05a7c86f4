// One user's DSH: a profile with the packed bundles in it, a workspace and a scripted model, all in a scratch directory.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

import { Model } from "./model.mjs";
import { Web } from "./web.mjs";

const target = join(import.meta.dirname, "../../../target");
const launcher = join(target, "tools/dsh/node_modules/@deepseek-ai/dsh/lib/bin.js");
const run = promisify(execFile);

/** A patch row that configures a plugin. */
export const configure = (id, config) => ({ id, config });

/** A patch row that mounts `fixtures/<name>.mjs`. */
export const fixture = (name) => ({
  insert: [{ id: name, name: new URL(`../fixtures/${name}.mjs`, import.meta.url).href }],
});

export class Dsh {
  model = new Model();
  #root = realpathSync(mkdtempSync(join(tmpdir(), "dsh-e2e-")));
  #patches = 0;
  #servers = [];
  home = join(this.#root, "dsh");
  workspace = join(this.#root, "project");

  /** A new user with `bundles` in `profile`. The caller must `close` it. */
  static async install(profile, bundles) {
    const dsh = new Dsh(profile);
    await dsh.model.start();
    try {
      await dsh.add(bundles);
    } catch (error) {
      await dsh.close();
      throw error;
    }
    return dsh;
  }

  constructor(profile) {
    this.profile = profile;
    for (const directory of ["user", "tmp", "project"]) mkdirSync(join(this.#root, directory));
  }

  async close() {
    await Promise.all(this.#servers.map((server) => server.stop()));
    this.model.close();
    rmSync(this.#root, { recursive: true, force: true });
  }

  /** Writes a file of the workspace. */
  write(path, text) {
    mkdirSync(dirname(join(this.workspace, path)), { recursive: true });
    writeFileSync(join(this.workspace, path), text);
  }

  /** A file of the workspace, or nothing if it is not there. */
  read(path) {
    return existsSync(join(this.workspace, path)) ? readFileSync(join(this.workspace, path), "utf8") : undefined;
  }

  /** Adds `bundles`, named as their tarballs are, to the profile. */
  add(bundles) {
    return this.plugin("add", ...bundles.map((bundle) => join(target, `dsh/${bundle}.tgz`)));
  }

  /** Replaces the profile's own patch, which a running DSH watches. */
  editProfile(rows) {
    writeFileSync(join(this.home, "profiles", this.profile, "cordis.patch.yml"), JSON.stringify(rows));
  }

  plugin(...args) {
    return this.#command(["plugin", "--profile", this.profile, ...args]);
  }

  /** The names of the packages that were added to the profile. */
  packages() {
    const manifest = readFileSync(join(this.home, "profiles", this.profile, "package.json"), "utf8");
    return Object.keys(JSON.parse(manifest).dependencies ?? {});
  }

  /** The ids in `--dump-config`. */
  async pluginIds() {
    const { stdout } = await this.#command(["--profile", this.profile, "--dump-config"]);
    return [...stdout.matchAll(/^\s*- id: (\S+)$/gm)].map((match) => match[1]);
  }

  /** Runs one turn of the headless profile, and gives the model's transcript of it. */
  async headless(steps, { patch = [], env } = {}) {
    const task = this.model.task(steps);
    const { stdout, stderr } = await this.#command(["--profile", this.profile, ...this.#patch(patch), task], env);
    return { ...this.model.transcript(task), stdout, stderr };
  }

  /** Starts the web profile. `nodeFlags` go to Node itself. */
  web({ patch = [], nodeFlags = [] } = {}) {
    const listen = ["--no-open", "--host", "127.0.0.1", "--port", "0"];
    const args = [...nodeFlags, launcher, "--profile", this.profile, ...this.#patch(patch), ...listen];
    const server = new Web(this, args, this.#options());
    this.#servers.push(server);
    return server.connect();
  }

  /** Runs the `jimu` command on the plugin's store, and gives its output. */
  async jimu(...args) {
    const binary = process.env.JIMU ?? join(target, "debug/jimu");
    return (await run(binary, [...args, "--state", join(this.home, "jimu")], this.#options())).stdout;
  }

  #patch(rows) {
    const file = join(this.#root, `patch-${++this.#patches}.yml`);
    writeFileSync(file, JSON.stringify(rows));
    return ["--patch", file];
  }

  #command(args, env) {
    return run(process.execPath, [launcher, ...args], { ...this.#options(env), timeout: 150_000 });
  }

  /** Of the real environment only `PATH` gets through, so no key or setting of the person testing does. */
  #options(extra) {
    const env = {
      PATH: [dirname(process.execPath), join(target, "tools/pnpm/node_modules/.bin"), process.env.PATH].join(delimiter),
      HOME: join(this.#root, "user"),
      TMPDIR: join(this.#root, "tmp"),
      NODE_COMPILE_CACHE: join(target, "tools/dsh/compile-cache"),
      NODE_OPTIONS: "--disable-warning=ExperimentalWarning", // Node 22 has one for SQLite.
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
      DSH_HOME: this.home,
      DSH_TELEMETRY_DISABLED: "1",
      DSH_TELEMETRY_OTLP_URL: this.model.url,
      DEEPSEEK_API_KEY: "scripted",
      DEEPSEEK_BASE_URL: this.model.url,
      DEEPSEEK_SEARCH_BASE_URL: this.model.url,
    };
    return { cwd: this.workspace, env: { ...env, ...extra } };
  }
}
