// Adding and removing the bundles.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Dsh, fixture } from "./harness/dsh.mjs";
import { program } from "./harness/model.mjs";
import { plan, scriptAgents } from "./harness/plan.mjs";

const IDS = ["agent-jit-dsl", "jimu-domain", "jimu-orchestrator"];
const TOOLS = ["jit_execute_program", "jit_describe_tools", "domain_plan", "domain_resume"];
const ourIds = async (dsh) => (await dsh.pluginIds()).filter((id) => /jit|jimu/.test(id)).sort();
const ourTools = (request) => TOOLS.filter((name) => name in request.tools);

async function install(t, profile, bundles) {
  const dsh = await Dsh.install(profile, bundles);
  t.after(() => dsh.close());
  return dsh;
}

test("the Agent JIT bundle works alone", async (t) => {
  const dsh = await install(t, "headless", ["agent-jit"]);
  assert.deepEqual(await ourIds(dsh), ["agent-jit-dsl"]);
  dsh.write("a.txt", "one\ntwo\n");
  const { requests, replies, stdout, stderr } = await dsh.headless([
    program('return read(file_path="a.txt").totalLines'),
  ]);
  assert.deepEqual(ourTools(requests[0]), ["jit_execute_program", "jit_describe_tools"]);
  assert.deepEqual({ replies, stdout, stderr }, { replies: ["2"], stdout: "Finished.\n", stderr: "" });
});

test("the Jimu bundle works alone", async (t) => {
  const dsh = await install(t, "headless", ["jimu"]);
  assert.deepEqual(await ourIds(dsh), ["jimu-domain", "jimu-orchestrator"]);
  scriptAgents(dsh);
  const { requests, replies, stderr } = await dsh.headless([plan(["notes"])], { patch: [fixture("auto-approver")] });
  assert.deepEqual(ourTools(requests[0]), ["domain_plan", "domain_resume"]);
  assert.match(replies[0], /^Run \S+: passed/);
  assert.equal(dsh.read("notes.txt"), "good\n");
  assert.equal(stderr, "");
});

test("a session that used both bundles opens and goes on after they are removed", async (t) => {
  const dsh = await install(t, "web", ["agent-jit", "jimu"]);
  assert.deepEqual(await ourIds(dsh), IDS);
  scriptAgents(dsh);
  const web = await dsh.web();
  const session = await web.session();
  const turn = await session.start([plan(["notes"]), program('return read(file_path="notes.txt").lines[0].text')]);
  await (await session.question()).choose("Approve");
  const before = await turn.finished();
  assert.deepEqual(ourTools(before.last), TOOLS);
  assert.equal(before.replies[1], '"good"');
  const results = await session.history("tool/result");
  assert.equal(await web.stop(), 0);

  await dsh.plugin("remove", ...dsh.packages());
  assert.deepEqual(await ourIds(dsh), []);
  const reopened = await (await dsh.web()).session(session.id);
  assert.deepEqual(await reopened.history("tool/result"), results);
  const { last } = await reopened.turn([]);
  assert.deepEqual(ourTools(last), []);
  assert.deepEqual(last.texts("tool"), before.replies);
});
