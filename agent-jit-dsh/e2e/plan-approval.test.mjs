// Nothing of a plan runs until a person approves it.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Dsh } from "./harness/dsh.mjs";
import { call } from "./harness/model.mjs";
import { domain, plan, runId, scriptAgents } from "./harness/plan.mjs";

let dsh, web;
before(async () => {
  dsh = await Dsh.install("web", ["jimu"]);
  web = await dsh.web();
});
after(() => dsh?.close());

/** Runs a turn of one step, and gives its reply once `answer` has dealt with its question. */
async function ask(session, step, answer) {
  const turn = await session.start([step]);
  await answer(await session.question());
  return (await turn.finished()).replies[0];
}

test("the review panel shows all that would run, and Reject runs none of it", async () => {
  const agents = scriptAgents(dsh);
  const check = {
    text: "It is there",
    tool: "bash",
    arguments: { command: "touch checked", description: "Look" },
    expect: { exitCode: 0 },
  };
  let shown;
  const reply = await ask(
    await web.session(),
    plan(["first", domain("second", { acceptance: [check] })]),
    (question) => {
      shown = question;
      return question.choose("Reject");
    },
  );
  assert.deepEqual(shown.intent, { kind: "plan-review", approve: "Approve" });
  assert.deepEqual(
    shown.options.map(({ label }) => label),
    ["Approve", "Reject"],
  );
  const { digest, status } = JSON.parse(await dsh.jimu("status", runId(reply), "--json"));
  const detail = shown.detail.replaceAll("\\", "");
  for (const text of [
    "Write the files",
    "Create first.txt.",
    "first.txt says that all is good",
    "touch checked",
    "exitCode",
    digest,
  ]) {
    assert.ok(detail.includes(text), `${text} is not in:\n${detail}`);
  }
  assert.match(reply, /The user rejected the plan/);
  assert.equal(status, "rejected");
  assert.deepEqual(agents(), []);
  assert.equal(dsh.read("checked"), undefined);
});

test("written feedback is a rejection, and the revised plan needs its own approval", async () => {
  const agents = scriptAgents(dsh);
  const session = await web.session();
  const rejected = await ask(session, plan(["draft", "extra"]), (question) =>
    question.write("Approve, but drop the extra"),
  );
  assert.match(rejected, /Approve, but drop the extra.*The user rejected the plan/s);
  assert.deepEqual(agents(), []);

  assert.match(await ask(session, plan(["draft"]), (question) => question.choose("Approve")), /^Run \S+: passed/);
  assert.deepEqual(
    agents().map(({ name }) => name),
    ["work draft", "audit draft"],
  );
});

test("a dismissed plan does not run, and domain_resume asks again", async () => {
  const agents = scriptAgents(dsh);
  const session = await web.session();
  assert.match(await ask(session, plan(["later"]), (question) => question.dismiss()), /^Run \S+: awaiting approval/);
  assert.deepEqual(agents(), []);
  assert.match(await ask(session, call("domain_resume"), (question) => question.choose("Approve")), /^Run \S+: passed/);
});

test("an invalid plan goes back to the model, and the user is not asked", async () => {
  const { replies } = await (await web.session()).turn([plan([domain("first", { needs: ["absent"] })])]);
  assert.match(replies[0], /^Error: .*absent/s);
});
