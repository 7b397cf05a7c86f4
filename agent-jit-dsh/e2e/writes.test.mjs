// No write is made twice or from outdated data, whatever happens to DSH in between.
import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { program } from "./harness/model.mjs";
import { append, runId } from "./harness/programs.mjs";

let dsh, web;
const start = async (config = {}) => {
  web = await dsh.web({ patch: [fixture("probes"), configure("agent-jit-dsl", config)] });
};
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit"]);
  await start();
});
after(() => dsh?.close());

/** The reply to one call, in a turn of its own. */
const reply = async (session, ...call) => (await session.turn([program(...call)])).replies[0];

test("the guard, resume and result() outlast a restart, and stay the session's own", async () => {
  const source = `${append("restart.txt")}\nreturn read(file_path="later.txt").lines[0].text`;
  let session = await web.session();
  const resume = runId(await reply(session, source));
  const [long] = (await reply(session, "return list(range(100000))")).match(/\br[0-9a-f]{12}\b/);

  await web.stop();
  await start();
  dsh.write("later.txt", "here\n");
  assert.match(await reply(await web.session(), undefined, { resume }), /no record/);
  session = await web.session(session.id);
  assert.equal(runId(await reply(session, source)), resume);
  assert.match(await reply(session, undefined, { resume }), /"here"/);
  assert.equal(dsh.read("restart.txt"), "once\n");
  assert.equal(await reply(session, `return result("${long}")[-1]`), "99999");
  assert.equal(statSync(join(dsh.home, "agent-jit/runs.sqlite")).mode & 0o777, 0o600);

  await reply(session, source);
  assert.equal(dsh.read("restart.txt"), "once\nonce\n", "a run that was answered guards no longer");
});

test("after kill -9 the effects so far are guarded, and the one in flight is unknown", async () => {
  const source = `${append("killed.txt")}\nhang()\n${append("rest.txt")}\nreturn "ended"`;
  let session = await web.session();
  await session.turn([program("return 1")]);
  await session.start([program(source)]);
  await web.printed("hanging");
  await web.stop("SIGKILL");

  await start();
  session = await web.session(session.id);
  const resume = runId(await reply(session, source));
  const [, made] = (await reply(session, undefined, { resume })).match(/hang.*may have happened.*"(made:\d+)"/s);
  assert.equal(dsh.read("rest.txt"), undefined);
  assert.match(await reply(session, undefined, { resume, decide: [made] }), /"ended"/);
  assert.deepEqual([dsh.read("killed.txt"), dsh.read("rest.txt")], ["once\n", "once\n"]);
  assert.doesNotMatch(web.output, /hanging/);
});

test("a resume does not undo an edit that was made since its read", async () => {
  dsh.write("notes.txt", "first\n");
  const source = (divisor) => `
text = read(file_path="notes.txt").lines[0].text
${append("stale.txt")}
share = 1 // (len(text) - ${divisor})
write(file_path="notes.txt", content=text.upper())
return "written"`;
  const session = await web.session();
  const resume = runId(await reply(session, source("len(text)")));

  dsh.write("notes.txt", "edited\n");
  assert.match(await reply(session, source(0), { resume }), /^Error: .*new_data/s);
  assert.equal(dsh.read("notes.txt"), "edited\n");
  assert.match(await reply(session, source(0), { resume, decide: ["new_data"] }), /"written"/);
  assert.deepEqual([dsh.read("notes.txt"), dsh.read("stale.txt")], ["EDITED", "once\n"]);
});

test("a resume that changes a finished effect stops until the change is declared", async () => {
  const source = (word, end) => `bash(command="echo ${word} >> greeting.txt", description="Greet")\nreturn ${end}`;
  const session = await web.session();
  const resume = runId(await reply(session, source("Hi", 'read(file_path="absent.txt")')));

  assert.match(await reply(session, source("Hello", "1"), { resume }), /^Error: .*echo Hi.*echo Hello.*"changed"/s);
  assert.equal(dsh.read("greeting.txt"), "Hi\n");
  assert.doesNotMatch(await reply(session, source("Hello", "1"), { resume, decide: ["changed"] }), /^Error/);
  assert.equal(dsh.read("greeting.txt"), "Hi\nHello\n");
});

test("a reply that DSH throws away leaves its run guarded", async () => {
  const source = `${append("thrown.txt")}\nreturn "hold this " + "reply"`;
  const session = await web.session();
  const turn = await session.start([program(source)]);
  await web.printed("holding");
  await session.cancel();
  assert.equal((await turn.ended()).kind, "aborted");

  const { replies, last } = await session.turn([program(source)]);
  assert.match(last.texts("tool")[0], /tool call aborted/);
  assert.match(replies[0], /^Error: .*resume: "/s);
  assert.equal(dsh.read("thrown.txt"), "once\n");
});

test("with a store that cannot be opened, programs read but make no effect", async () => {
  dsh.write("occupied", "a file, not a directory\n");
  await web.stop();
  await start({ stateDirectory: join(dsh.workspace, "occupied/state") });
  const session = await web.session();
  assert.match(await reply(session, 'return read(file_path="occupied").totalLines'), /^1\b/);
  assert.match(await reply(session, `${append("unrecorded.txt")}\nreturn 1`), /^Error: .*ENOTDIR.*occupied/s);
  assert.equal(dsh.read("unrecorded.txt"), undefined);
});

test("stateDirectory moves the store", async () => {
  await web.stop();
  await start({ stateDirectory: join(dsh.workspace, "moved") });
  assert.equal(await reply(await web.session(), "return 1"), "1");
  assert.ok(existsSync(join(dsh.workspace, "moved/runs.sqlite")));
});
