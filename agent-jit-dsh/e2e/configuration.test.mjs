// The options of agent-jit-dsl, each given as a user would, in a patch.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { call, program } from "./harness/model.mjs";

let dsh;
before(async () => {
  dsh = await Dsh.install("headless", ["agent-jit"]);
  dsh.write("a.txt", "one\n");
});
after(() => dsh?.close());

const run = (config, ...steps) =>
  dsh.headless(steps, { patch: [fixture("probes"), configure("agent-jit-dsl", config)] });
const READ = program('return read(file_path="a.txt").totalLines');
const GLOB = program('return len(glob(pattern="a.*").paths)');
const WRITE = program('return bash(command="echo x > written.txt", description="Write").exitCode');
const MANUAL = /Absent: classes/;

test("by default the manual is in the description and not in the system prompt", async () => {
  const { last } = await run({});
  assert.match(last.tools.jit_execute_program.description, MANUAL);
  assert.doesNotMatch(last.texts("system").join(), MANUAL);
});

test("the dsl options move the manual to the system prompt and drop jit_describe_tools", async () => {
  const { last, replies } = await run(
    { dsl: { systemPrompt: true, routingPrompt: "baseline", describeTools: false } },
    READ,
  );
  assert.match(last.texts("system").join(), MANUAL);
  assert.doesNotMatch(last.tools.jit_execute_program.description, MANUAL);
  assert.equal(last.tools.jit_describe_tools, undefined);
  assert.deepEqual(replies, ["1"]);
});

test("hostTools and excludeHostTools bound programs, and not the model", async () => {
  const config = { hostTools: ["read", "glob"], excludeHostTools: ["glob"] };
  const { replies } = await run(
    config,
    READ,
    GLOB,
    WRITE,
    call("jit_describe_tools"),
    call("glob", { pattern: "a.*" }),
  );
  assert.equal(replies[0], "1");
  assert.match(replies[1], /unknown_tool/);
  assert.match(replies[2], /unknown_tool/);
  assert.deepEqual(replies[3].match(/^\w+(?=\()/gm), ["read"]);
  assert.match(replies[4], /a\.txt/);
});

test("with no host tools, experimentMode still gives programs the sample tools", async () => {
  const { replies } = await run(
    { hostTools: [], experimentMode: true },
    READ,
    program("return users.list_users()[1].name"),
  );
  assert.match(replies[0], /unknown_tool/);
  assert.equal(replies[1], '"Sample User 2"');
});

test("a limit stops a program", async () => {
  const { replies } = await run(
    { limits: { calls: 2 } },
    program('return [read(file_path="a.txt", limit=n + 1) for n in range(3)]'),
  );
  assert.match(replies[0], /^Error: .*limit/s);
});

test("DSH's sandbox applies to a program's calls", async () => {
  const write = program('return write(file_path="written.txt", content="x")');
  const { replies } = await dsh.headless([write], { env: { DSH_PERMISSION_MODE: "read-only" } });
  assert.match(replies[0], /^Error: .*read-only/s);
  assert.equal(dsh.read("written.txt"), undefined);
});

test("in DSH's code mode a program runs inside run_code, and cannot call it", async () => {
  const inside = (source) =>
    call("run_code", { code: `return tools.jit_execute_program(${JSON.stringify({ source })})`, description: "Run" });
  const steps = [inside(READ.args.source), inside('return run_code(code="return 1", description="Escape")')];
  const { replies } = await dsh.headless(steps, { env: { DSH_TOOLS_MODE: "code" } });
  assert.equal(replies[0], "1");
  assert.match(replies[1], /unknown_tool/);
});

for (const [fault, config, named] of [
  ["a misspelt key", { excludeHostTool: ["bash"] }, /excludeHostTool\b/],
  ["a value of the wrong type", { hostTools: "read" }, /hostTools/],
  ["an option that is not supported", { dsl: { guidance: "patterns" } }, /guidance/],
]) {
  test(`with ${fault} DSH boots, programs call nothing, and the reply names the fault`, async () => {
    const { replies, stderr } = await run(config, WRITE, READ, call("read", { file_path: "a.txt" }));
    assert.match(stderr, named);
    for (const reply of replies.slice(0, 2)) {
      assert.match(reply, /^Error: /);
      assert.match(reply, named);
    }
    assert.equal(dsh.read("written.txt"), undefined);
    assert.match(replies[2], /one/);
  });
}
