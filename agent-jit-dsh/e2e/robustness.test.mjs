// No program may freeze DSH or take it down.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { call, program } from "./harness/model.mjs";

let dsh, web;
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit"]);
  // Node gives WebAssembly 64 MiB, less than a program is allowed, so that an allocation can fail and trap.
  web = await dsh.web({
    patch: [fixture("probes"), configure("agent-jit-dsl", { limits: { steps: 1e12 } })],
    nodeFlags: ["--wasm-max-mem-pages=1024"],
  });
});
after(() => dsh?.close());

test("the event loop keeps turning while a program computes", async () => {
  const source = `start_counting_loop_turns()\ntotal = sum(sum(x * y % 7 for x in range(1000)) for y in range(2000))\nreturn loop_turns(after=total)`;
  const { replies } = await (await web.session()).turn([program(source)]);
  assert.ok(Number(replies[0]) >= 10, `the loop turned ${replies[0]} times`);
});

test("a program that computes without end leaves other sessions working, and can be cancelled", async () => {
  const session = await web.session();
  const endless = "sum(sum(sum(x * y * z % 7 for x in range(9000)) for y in range(9000)) for z in range(9000))";
  const turn = await session.start([program(`zero = announce(text="computing")\nreturn zero + ${endless}`)]);
  await web.printed("computing");
  assert.deepEqual((await (await web.session()).turn([program("return 1 + 1")])).replies, ["2"]);
  await session.cancel();
  assert.equal((await turn.ended()).kind, "aborted");
});

test("unloading the plugin aborts the program in flight, and DSH goes on without it", async (t) => {
  const own = await Dsh.install("web", ["agent-jit"]);
  t.after(() => own.close());
  const server = await own.web({ patch: [fixture("probes")] });
  const turn = await (await server.session()).start([program("return hang()"), call("aborts")]);
  await server.printed("hanging");
  own.editProfile([{ id: "agent-jit-dsl", disabled: true }]);
  const { replies, last } = await turn.finished();
  assert.match(replies[0], /^Error: .*cancelled/s);
  assert.equal(replies[1], "1");
  assert.equal(last.tools.jit_execute_program, undefined);
});

test("a trap fails its call, and the next program runs", async () => {
  const hungry = 'return len([str(n) + "x" * 1000000 for n in range(150)])';
  const { replies } = await (await web.session()).turn([program(hungry), program("return numbers(count=2).items")]);
  assert.match(replies[0], /^Error: .*crashed/s);
  assert.equal(replies[1], "[0,1]");
});
