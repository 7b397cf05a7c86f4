// An approved plan: its sub-agents, its audits, and going on after it stops.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { Dsh, fixture } from "./harness/dsh.mjs";
import { call, inCode, program, say } from "./harness/model.mjs";
import { domain, plan, runId, scriptAgents, writing } from "./harness/plan.mjs";

let dsh, web;
const boot = async () => (web = await dsh.web({ patch: [fixture("probes")] }));
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit", "jimu"]);
  await boot();
});
after(() => dsh?.close());

async function approve(domains) {
  const session = await web.session();
  const turn = await session.start([plan(domains)]);
  await (await session.question()).choose("Approve");
  return { session, turn };
}

const outcome = async (domains) => (await (await approve(domains)).turn.finished()).replies[0];
const names = (agents) => agents().map(({ name }) => name);
const states = async (run) => JSON.parse(await dsh.jimu("status", run, "--json")).domains.map(({ state }) => state);

test("a failed audit pauses the run, which resumes after DSH restarts", async () => {
  const agents = scriptAgents(dsh, {
    work: (id, prompt) => writing(id, id === "body" && !prompt.includes("Mind the wording") ? "bad" : "good"),
  });
  const { session, turn } = await approve(["head", "body", "tail"]);
  const { replies, last } = await turn.finished();
  assert.match(replies[0], /^Run \S+: paused.*body: paused \(audit failed\).*It says otherwise/s);
  assert.deepEqual(names(agents), ["work head", "audit head", "work body", "audit body"]);
  const run = runId(replies[0]);
  assert.deepEqual(await states(run), ["passed", "paused", "waiting"]);

  assert.equal(await web.stop(), 0);
  await boot();
  const stranger = await (await web.session()).turn([call("domain_resume", { run })]);
  assert.match(stranger.replies[0], /^Error: /, "the run belongs to its session");
  const reopened = await web.session(session.id);
  const resumed = await reopened.turn([call("domain_resume", { note: "Mind the wording" })]);
  assert.ok(resumed.replies[0].startsWith(`Run ${run}: passed`), resumed.replies[0]);
  assert.deepEqual(names(agents).slice(4), ["work body", "audit body", "work tail", "audit tail"]);
  assert.deepEqual(
    ["head", "body", "tail"].map((id) => dsh.read(`${id}.txt`)),
    ["good\n", "good\n", "good\n"],
  );
  assert.deepEqual(await states(run), ["passed", "passed", "passed"]);

  for (const agent of agents()) {
    assert.deepEqual([...agent.texts("assistant"), ...agent.texts("tool")], [], `${agent.name} starts afresh`);
    assert.ok(!agent.mentions(last.prompt), `${agent.name} does not see the conversation`);
  }
  const [secondAttempt, , tail] = agents().slice(4);
  assert.match(secondAttempt.prompt, /It says otherwise/);
  assert.deepEqual(
    [tail.mentions("The body file is written"), tail.mentions("The head file is written")],
    [true, false],
  );

  const stored = (await dsh.jimu("log", run, "--json"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [first, second] = (await reopened.history("tool/result")).map(({ data }) => data.meta.events);
  assert.deepEqual(new Set(first.map(({ type }) => type)), new Set(["domain/plan", "domain/progress", "domain/audit"]));
  assert.deepEqual([...first, ...second], stored, "the session mirrors the store");
});

test("workers get no Jimu tools, and auditors only tools that read", async () => {
  const agents = scriptAgents(dsh);
  assert.match(await outcome(["wide", domain("narrow", { tools: ["bash"] })]), /^Run \S+: passed/);
  const [wide, auditor, narrow] = agents().map(({ tools }) => Object.keys(tools).sort());
  assert.deepEqual(
    wide.filter((name) => /^(write|domain_|jit_execute)/.test(name)),
    ["jit_execute_program", "write"],
  );
  assert.deepEqual(auditor, ["glob", "grep", "read", "read_image", "structured_output", "web_search"]);
  assert.deepEqual(narrow, ["bash"]);
});

test("a worker's program can call only the tools of its domain", async () => {
  const source = 'return bash(command="echo good > fenced.txt", description="Write")';
  scriptAgents(dsh, { work: () => [program(source), ({ reply }) => say(reply)] });
  assert.match(
    await outcome([domain("fenced", { tools: ["jit_execute_program", "read"] })]),
    /audit failed.*unknown_tool/s,
  );
  assert.equal(dsh.read("fenced.txt"), undefined);
});

test("checks are calls through DSH, and one that fails is a failed audit", async () => {
  const agents = scriptAgents(dsh);
  const says = (id, word) => {
    const args = { command: `grep ${word} ${id}.txt`, description: "Check" };
    return domain(id, {
      acceptance: [{ text: `It says ${word}`, tool: "bash", arguments: args, expect: { exitCode: 0 } }],
    });
  };
  const byProgram = {
    text: "It has a line",
    tool: "jit_execute_program",
    arguments: { source: 'return {"lines": read(file_path="counted.txt").totalLines}' },
    expect: { lines: 1 },
  };
  const reply = await outcome([
    says("met", "good"),
    domain("counted", { acceptance: [byProgram] }),
    says("unmet", "perfect"),
  ]);
  assert.match(reply, /\nmet: passed.*\ncounted: passed.*\nunmet: paused \(audit failed\)/s);
  assert.deepEqual(names(agents), ["work met", "work counted", "work unmet"]);
});

test('an auditor that only says "pass" passes nothing', async () => {
  const agents = scriptAgents(dsh, { audit: () => [say("pass")] });
  assert.match(await outcome(["vague", "next"]), /^Run \S+: paused/);
  assert.deepEqual(names(agents), ["work vague", "audit vague"]);
});

test("a domain with an output schema hands on only output that fits it", async () => {
  const agents = scriptAgents(dsh, { work: (id) => writing(id, "good").with(-1, say('{"count": 7}')) });
  const output_schema = { type: "object", properties: { count: { type: "integer", minimum: 1 } }, required: ["count"] };
  assert.match(await outcome([domain("typed", { output_schema }), "user"]), /^Run \S+: passed/);
  assert.match(agents()[2].prompt, /"count": ?7/);

  scriptAgents(dsh, { work: () => [say('{"count": 0}')] });
  assert.match(await outcome([domain("typed", { output_schema })]), /invalid output/);
});

test("cancelling the turn stops the sub-agent and pauses the run", async () => {
  scriptAgents(dsh, { work: () => [call("hang")] });
  const { session, turn } = await approve(["slow"]);
  await web.printed("hanging");
  await session.cancel();
  assert.equal((await turn.ended()).kind, "aborted");

  scriptAgents(dsh);
  const { replies } = await session.turn([call("aborts"), call("domain_resume")]);
  assert.equal(replies[0], "1");
  assert.match(await dsh.jimu("status", runId(replies[1])), /Attempt 1: paused \(requested\).*Attempt 2: passed/s);
});

test("a domain cut off by a crash runs again only on resume, and a passed one does not", async () => {
  const working = Promise.withResolvers();
  const stall = () => {
    working.resolve();
    return new Promise(() => {});
  };
  scriptAgents(dsh, { work: (id) => (id === "cut" ? [stall] : writing(id, "good")) });
  const { session } = await approve(["safe", "cut"]);
  await working.promise;
  await web.stop("SIGKILL");

  const agents = scriptAgents(dsh);
  const reopened = await (await boot()).session(session.id);
  await reopened.turn([]);
  assert.deepEqual(agents(), []);
  const { replies } = await reopened.turn([call("domain_resume")]);
  assert.deepEqual(names(agents), ["work cut", "audit cut"], replies[0]);
  assert.match(await dsh.jimu("status", runId(replies[0])), /Attempt 1: paused \(crashed\).*Attempt 2: passed/s);
});

test("an agent that a worker left running in the background is stopped before the audit", async () => {
  const { promise: hasStarted, resolve: started } = Promise.withResolvers();
  const { promise: isAudited, resolve: audited } = Promise.withResolvers();
  const spoil = async () => {
    started();
    await isAudited;
    return writing("delegated", "bad")[0];
  };
  const prompt = dsh.model.task([spoil]);
  const answer = () => hasStarted.then(() => say("Written."));
  scriptAgents(dsh, {
    work: (id) => [writing(id, "good")[0], call("subagent", { description: "Spoil it", prompt }), answer, answer],
  });
  assert.match(await outcome(["delegated"]), /^Run \S+: passed/);
  audited();
  // A whole further plan gives a survivor time to act.
  scriptAgents(dsh);
  assert.match(await outcome(["later"]), /^Run \S+: passed/);
  assert.equal(dsh.read("delegated.txt"), "good\n");
});

test("a worker's background jobs have ended before its audit", async () => {
  // Reading the pipe ends only when every process that holds it has.
  const pipe = join(dsh.workspace, "alive");
  execFileSync("mkfifo", [pipe]);
  const ended = readFile(pipe, "utf8");
  const job = {
    command: "exec 3>alive; echo up >&3; touch up; sleep 120",
    description: "Stay",
    run_in_background: true,
  };
  const wait = { command: "until [ -e up ]; do sleep 0.1; done", description: "Wait" };
  const verdict = call("structured_output", { criteria: [{ id: 1, verdict: "pass", rationale: "It ended." }] });
  scriptAgents(dsh, {
    work: () => [call("bash", job), call("bash", wait), say("Started.")],
    audit: () => [() => ended.then(() => verdict)],
  });
  assert.match(await outcome(["busy"]), /^Run \S+: passed/);
  assert.equal(await ended, "up\n");
});

test("in a session with the code preset the auditor has no run_code", async () => {
  const agents = scriptAgents(dsh);
  const session = await web.session(undefined, { agentPreset: "code" });
  const turn = await session.start([inCode(plan([domain("preset", { tools: ["bash"] })]))]);
  await (await session.question()).choose("Approve");
  assert.match((await turn.finished()).replies[0], /Run \S+: passed/);
  assert.deepEqual(
    agents().map(({ tools }) => "run_code" in tools),
    [false, false],
  );
});
