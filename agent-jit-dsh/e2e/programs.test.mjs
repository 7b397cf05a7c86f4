// What a program can do with DSH's tools, and what the model and the user see of it.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Dsh, fixture } from "./harness/dsh.mjs";
import { call, program } from "./harness/model.mjs";

let dsh, web;
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit"]);
  web = await dsh.web({ patch: [fixture("probes")] });
});
after(() => dsh?.close());

const turn = async (...steps) => (await web.session()).turn(steps);

test("a program over glob, read and bash keeps its intermediate data from the model", async () => {
  for (const lines of [1, 2, 3]) dsh.write(`logs/hidden-name-${lines}.log`, "hidden-line\n".repeat(lines));
  const session = await web.session();
  const { replies } = await session.turn([
    program(`
paths = glob(pattern="logs/*.log").paths
files = map(paths, read(file_path=_))
shout = bash(command="cat " + " ".join(map(paths, shell_quote(_))) + " | tr a-z A-Z", description="Shout")
return {"files": len(files), "lines": sum(files.totalLines), "shouts": shout.stdout.text.count("LINE")}`),
  ]);
  assert.deepEqual(JSON.parse(replies[0]), { files: 3, lines: 6, shouts: 6 });
  const leaks = () =>
    ["hidden-name", "hidden-line", "HIDDEN-LINE"].filter((text) =>
      dsh.model.requests.some((request) => request.mentions(text)),
    );
  assert.deepEqual(leaks(), []);

  const shown = (await session.history("tool/code-dispatch")).map(({ data }) => data.name);
  assert.deepEqual(shown, ["glob", "read", "read", "read", "bash"], "the user sees the nested calls");

  await session.turn([call("bash", { command: "grep . logs/*; cat logs/* | tr a-z A-Z", description: "Show" })]);
  assert.equal(leaks().length, 3, "plain calls do show the same data");
});

test("signatures come from the live catalog, and say which tools only read", async () => {
  const { replies } = await turn(
    call("jit_describe_tools", { tool_names: ["grep"] }),
    call("jit_describe_tools", { tool_names: ["bash"] }),
  );
  assert.match(replies[0], /grep\(pattern: str.*lineNumber: int.*\[read-only\]/s);
  assert.match(replies[1], /bash\(command: str.*exitCode/s);
  assert.doesNotMatch(replies[1], /\[read-only\]/);
});

test("a mistake anywhere in a program stops it before its first call", async () => {
  const { replies } = await turn(program('write(file_path="early.txt", content="x")\nreturn glob(pattern="*").path'));
  assert.match(replies[0], /2:\d+ unknown_field.*did you mean `paths`/);
  assert.equal(dsh.read("early.txt"), undefined);
});

test("a non-zero exit of bash is a value", async () => {
  const { replies } = await turn(program('return bash(command="exit 3", description="Fail").exitCode'));
  assert.deepEqual(replies, ["3"]);
});

test("awkward values cross between Rust and JavaScript", async () => {
  const { replies } = await turn(
    program("return numbers(count=0 * -1.0).items"),
    program("return half_a_character()"),
    program('return {"big": 2 ** 63 + 1, "__proto__": "é😀"}'),
  );
  assert.deepEqual(replies, ["[]", '"a\uFFFD"', '{"big":9223372036854775809,"__proto__":"é😀"}']);
});

test("an integer that JavaScript would round is refused, not passed on", async () => {
  const { replies } = await turn(program("return shared(n=2 ** 53 - 1)"), program("return shared(n=2 ** 53 + 1)"));
  assert.equal(replies[0], "1");
  assert.match(replies[1], /would round the integer 9007199254740993.*failed: line 1/s);
});

test("a program cannot call the meta-tools", async () => {
  const { replies } = await turn(program('return jit_execute_program(source="return 1")'));
  assert.match(replies[0], /unknown_tool/);
});

test("a tool can be called from when it is registered until it is removed", async () => {
  const double = program("return late_double(n=21).doubled");
  const look = [double, call("jit_describe_tools")];
  const { replies } = await turn(...look, call("add_late_tool"), ...look, call("remove_late_tool"), ...look);
  assert.match(replies[0], /unknown_tool/);
  assert.equal(replies[3], "42");
  assert.match(replies[6], /unknown_tool/);
  const isListed = [1, 4, 7].map((at) => replies[at].includes("late_double"));
  assert.deepEqual(isListed, [false, true, false]);
});

test("exclusive calls run alone, and the others overlap", async () => {
  const crowds = (tool, items) => program(`return map(${items}, ${tool}(n=_), concurrency=4)`);
  const { replies } = await turn(
    crowds("exclusive", "range(4)"),
    crowds("shared", "range(4)"),
    crowds("shared_if_even", "[0, 2, 1, 4, 6, 3]"),
  );
  const [exclusive, shared, mixed] = replies.map((reply) => JSON.parse(reply));
  assert.deepEqual(exclusive, [1, 1, 1, 1]);
  assert.ok(Math.max(...shared) > 1, replies[1]);
  assert.deepEqual([mixed[2], mixed[5]], [1, 1], "the mode can depend on the arguments");
});

test("the context that a nested call adds reaches the model, even if the program fails", async () => {
  const { last, replies } = await turn(
    program('return add_context(words=["first", "context"])'),
    program('add_context(words=["second", "context"])\nreturn read(file_path="absent.txt")'),
  );
  assert.match(replies[1], /failed/);
  assert.deepEqual(
    last.texts("user").filter((text) => text.endsWith("-context")),
    ["first-context", "second-context"],
  );
});

test("the user is shown a program as its lines, with its reply", async () => {
  const [session, source] = [await web.session(), 'word = "two"\nreturn [word]'];
  await session.turn([program(source)]);
  assert.deepEqual(await session.views(), [
    { card: "terminal", title: source, description: "Agent JIT program" },
    { card: "terminal", output: '["two"]' },
  ]);
});
