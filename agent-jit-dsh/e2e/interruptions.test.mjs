// Programs that are denied, are cancelled or fail, and going on from there.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { call, program } from "./harness/model.mjs";
import { append, runId } from "./harness/programs.mjs";

let dsh, web;
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit"]);
  web = await dsh.web({ patch: [fixture("probes")] });
});
after(() => dsh?.close());

test("a nested call waits for approval, and a denial stops the program despite try", async () => {
  const session = await web.session();
  const source = `answer = try(guarded(), "caught")\n${append("approved.txt")}\nreturn answer`;

  const denied = await session.start([program(source)]);
  const approval = await session.approval();
  assert.equal(approval.toolName, "guarded");
  await approval.deny();
  assert.match((await denied.finished()).replies[0], /failed: line 1.*rejected/);
  assert.equal(dsh.read("approved.txt"), undefined);

  const allowed = await session.start([program(source)]);
  await (await session.approval()).allow();
  assert.deepEqual((await allowed.finished()).replies, ['"let through"']);
  assert.equal(dsh.read("approved.txt"), "once\n");
});

test("cancelling the turn aborts the call in flight and starts no other", async () => {
  const session = await web.session();
  const turn = await session.start([program(`${append("before.txt")}\nhang()\n${append("after.txt")}\nreturn 1`)]);
  await web.printed("hanging");
  await session.cancel();
  assert.equal((await turn.ended()).kind, "aborted");

  const { replies, last } = await session.turn([program("return aborts()")]);
  assert.deepEqual(replies, ["1"]);
  assert.deepEqual([dsh.read("before.txt"), dsh.read("after.txt")], ["once\n", undefined]);
  assert.match(last.texts("tool")[0], /done: line 1 bash/, "the model learns what had been done");
});

test("resuming a failed run does not repeat its effects", async () => {
  dsh.write("present.txt", "here\n");
  const source = (file) => `${append("resumed.txt")}\nreturn read(file_path="${file}").lines[0].text`;
  const session = await web.session();
  const failed = await session.turn([program(source("absent.txt"))]);
  assert.match(failed.replies[0], /failed: line 2.*done: line 1 bash/s);

  const resume = runId(failed.replies[0]);
  const { replies } = await session.turn([program(source("present.txt")), program(source("present.txt"), { resume })]);
  assert.match(replies[0], /resume.*fresh/s, "without `resume` it stops short of the repeat");
  assert.match(replies[1], /"here"/);
  assert.equal(dsh.read("resumed.txt"), "once\n");
});

test("a run belongs to its agent, and not to another session or a sub-agent", async () => {
  const source = (end) =>
    `secret = bash(command="echo private-$((6 * 7))", description="Tell").stdout.text\nreturn ${end}`;
  const owner = await web.session();
  const resume = runId((await owner.turn([program(source('read(file_path="absent.txt")'))])).replies[0]);
  const attempts = [program(source("secret"), { resume }), program(`return result("${resume}")`)];

  const assertRefused = ({ replies }) => {
    assert.equal(replies.length, attempts.length);
    for (const reply of replies) assert.match(reply, /^Error: /);
    assert.doesNotMatch(replies.join(), /private-42/);
  };
  const assertOthersRefused = async () => {
    assertRefused(await (await web.session()).turn(attempts));
    const prompt = dsh.model.task(attempts);
    await owner.turn([call("subagent", { description: "Try the run", prompt, run_in_background: false })]);
    assertRefused(dsh.model.transcript(prompt));
  };
  await assertOthersRefused();
  for (const reply of (await owner.turn(attempts)).replies) assert.match(reply, /private-42/);
  await assertOthersRefused();
});

test("the time that a person takes counts towards no limit of their session's program", async () => {
  const limits = { callSeconds: 2, runSeconds: 3 };
  await web.stop();
  web = await dsh.web({ patch: [fixture("probes"), configure("agent-jit-dsl", { limits })] });
  const session = await web.session();
  const ask = 'ask_user_question(questions=[{"id": "q", "question": "Go on?"}]).answers[0].custom';
  const turn = await session.start([program(`return [guarded(), ${ask}]`), program("return hang()")]);

  const approval = await session.approval();
  const other = await (await web.session()).turn([program("return hang()")]);
  assert.match(other.replies[0], /call time limit/, "another session's time goes on");
  await sleep(1500);
  await approval.allow();
  const question = await session.question();
  await sleep(3500);
  await question.write("yes");

  const { replies } = await turn.finished();
  assert.equal(replies[0], '["let through","yes"]');
  assert.match(replies[1], /call time limit/);
});
