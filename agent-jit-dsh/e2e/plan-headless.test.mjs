// Plans where nobody can be asked, and the options of the Jimu plugins.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { call, inCode, say } from "./harness/model.mjs";
import { plan, runId, scriptAgents, writing } from "./harness/plan.mjs";

let dsh;
before(async () => (dsh = await Dsh.install("headless", ["jimu"])));
after(() => dsh?.close());

test("the plan waits, and its session can be opened on the web to approve it", async (t) => {
  const own = await Dsh.install("headless", ["jimu"]);
  t.after(() => own.close());
  const agents = scriptAgents(own);
  const { replies } = await own.headless([plan(["notes"]), call("domain_resume")]);
  assert.equal(replies.length, 2);
  for (const reply of replies) assert.match(reply, /^Run \S+: awaiting approval.*dsh web.*approvedDigests/s);
  assert.deepEqual(agents(), []);

  own.profile = "web";
  await own.add(["jimu"]);
  const web = await own.web();
  const session = await web.session((await web.rpc("session.list", {})).items[0].sessionId);
  const turn = await session.start([call("domain_resume")]);
  await (await session.question()).choose("Approve");
  assert.match((await turn.finished()).replies[0], new RegExp(`^Run ${runId(replies[0])}: passed`));
});

test("approvedDigests approves that plan and no other", async () => {
  scriptAgents(dsh);
  const [digest] = (await dsh.headless([plan(["listed"])])).replies[0].match(/[0-9a-f]{64}/);
  const patch = [configure("jimu-orchestrator", { approvedDigests: [digest] })];
  const { replies } = await dsh.headless([plan(["listed"]), plan(["unlisted"])], { patch });
  assert.match(replies[0], /^Run \S+: passed/);
  assert.match(replies[1], /^Run \S+: awaiting approval/);
  assert.deepEqual([dsh.read("listed.txt"), dsh.read("unlisted.txt")], ["good\n", undefined]);
});

test("retries and stateDirectory can be set", async () => {
  scriptAgents(dsh, { work: (id, prompt) => writing(id, prompt.includes("It says otherwise") ? "good" : "bad") });
  const stateDirectory = join(dsh.home, "elsewhere");
  const patch = [
    fixture("auto-approver"),
    configure("jimu-orchestrator", { retries: 1 }),
    configure("jimu-domain", { stateDirectory }),
  ];
  const { replies } = await dsh.headless([plan(["retried"])], { patch });
  assert.match(replies[0], /^Run \S+: passed.*Attempt 2: passed/s);
  assert.ok(existsSync(stateDirectory));
});

test("in code mode a worker has run_code, and its auditor cannot call it", async () => {
  const agents = scriptAgents(dsh, {
    work: (id) => [inCode(writing(id, "good")[0]), say("Written.")],
    audit: (id) => [
      inCode(call("read", { file_path: `${id}.txt` })),
      ({ reply }) => call("structured_output", { criteria: [{ id: 1, verdict: "pass", rationale: reply }] }),
    ],
  });
  const options = { patch: [fixture("auto-approver")], env: { DSH_TOOLS_MODE: "code" } };
  const { replies } = await dsh.headless([inCode(plan(["coded"]))], options);
  assert.match(replies[0], /Run \S+: passed/);
  const [worker, auditor] = agents();
  assert.deepEqual([Object.keys(worker.tools), dsh.read("coded.txt")], [["run_code"], "good\n"]);
  assert.ok("read" in auditor.tools && !("run_code" in auditor.tools));
  assert.match(dsh.model.transcript(auditor.marker).replies[0], /unknown tool/);
});

for (const [fault, row, named] of [
  ["a bad option of jimu-orchestrator", configure("jimu-orchestrator", { retrys: 1 }), /retrys/],
  ["a bad option of jimu-domain", configure("jimu-domain", { stateDirectory: "relative" }), /stateDirectory/],
  ["jimu-domain disabled", { id: "jimu-domain", disabled: true }, /jimu-domain/],
]) {
  test(`with ${fault} DSH boots, no plan runs, and the reply names the fault`, async () => {
    const agents = scriptAgents(dsh);
    const { replies } = await dsh.headless([plan(["never"])], { patch: [fixture("auto-approver"), row] });
    assert.match(replies[0], /^Error: /);
    assert.match(replies[0], named);
    assert.deepEqual(agents(), []);
  });
}
