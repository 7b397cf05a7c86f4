// With `confirm`, the user sees a program's writes and is asked once.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { configure, Dsh } from "./harness/dsh.mjs";
import { program } from "./harness/model.mjs";
import { append, runId } from "./harness/programs.mjs";

let dsh, web;
const patch = (confirm) => [configure("agent-jit-dsl", { confirm })];
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit"]);
  web = await dsh.web({ patch: patch(true) });
});
after(() => dsh?.close());

const writing = (folder) => `
for line in read(file_path="names.txt").lines:
    write(file_path=f"${folder}/{line.text}.txt", content="Hi " + line.text)
return "written"`;
const written = (folder) => ["ada", "bob", "eve"].map((name) => dsh.read(`${folder}/${name}.txt`));

test("one question shows every write, and only an approval makes them", async () => {
  dsh.write("names.txt", "ada\nbob\neve\n");
  const session = await web.session();
  assert.deepEqual((await session.turn([program('return read(file_path="names.txt").totalLines')])).replies, ["3"]);

  const rejected = await session.start([program(writing("letters"))]);
  const question = await session.question();
  assert.deepEqual(question.intent, { kind: "plan-review", approve: "Approve" });
  assert.match(question.detail, /letters\/ada.txt.*Hi ada.*letters\/bob.txt.*letters\/eve.txt/s);
  await question.choose("Reject");
  assert.match((await rejected.finished()).replies[0], /^Error: .*did not approve/s);
  assert.deepEqual(written("letters"), [undefined, undefined, undefined]);

  const approved = await session.start([program(writing("letters"))]);
  await (await session.question()).choose("Approve");
  assert.deepEqual((await approved.finished()).replies, ['"written"']);
  assert.deepEqual(written("letters"), ["Hi ada", "Hi bob", "Hi eve"]);
});

test("a run whose question was closed waits, and asks again after a restart", async () => {
  let session = await web.session();
  const closed = await session.start([program(writing("later"))]);
  await (await session.question()).dismiss();
  const resume = runId((await closed.finished()).replies[0]);
  assert.deepEqual(written("later"), [undefined, undefined, undefined]);

  await web.stop();
  web = await dsh.web({ patch: patch(["wr*"]) });
  session = await web.session(session.id);
  const resumed = await session.start([program(undefined, { resume })]);
  await (await session.question()).choose("Approve");
  assert.match((await resumed.finished()).replies[0], /"written"/);
  assert.deepEqual(written("later"), ["Hi ada", "Hi bob", "Hi eve"]);

  await session.turn([program(`${append("unasked.txt")}\nreturn 1`)]);
  assert.equal(dsh.read("unasked.txt"), "once\n", "a tool that is not listed is not asked about");
});

test("where nobody can be asked, the reply says so and nothing is written", async (t) => {
  const own = await Dsh.install("headless", ["agent-jit"]);
  t.after(() => own.close());
  const { replies } = await own.headless([program(`${append("alone.txt")}\nreturn 1`)], { patch: patch(true) });
  assert.match(replies[0], /nobody.*`dsh web`/is);
  assert.doesNotMatch(replies[0], /did not approve/);
  assert.equal(own.read("alone.txt"), undefined);
});
