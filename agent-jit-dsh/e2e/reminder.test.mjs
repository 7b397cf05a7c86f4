// The message that suggests a program after a plain call gives a list.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { call, program } from "./harness/model.mjs";

let dsh;
before(async () => {
  dsh = await Dsh.install("web", ["agent-jit"]);
  for (const name of "abc") dsh.write(`${name}.txt`, "one\ntwo\nthree\n");
});
after(() => dsh?.close());

async function session(dsl) {
  return (await dsh.web({ patch: [fixture("probes"), configure("agent-jit-dsl", { dsl })] })).session();
}

/** How many reminders each request of a turn had, since the turn's prompt. */
const reminders = ({ requests }) =>
  requests.map(
    (request) => request.texts("user", request.start).filter((text) => text.includes("jit_execute_program")).length,
  );
const numbers = (count) => call("numbers", { count });

test("it comes once for each user message, and never for short lists, read or nested calls", async () => {
  const chat = await session({});
  const quiet = [numbers(1), call("read", { file_path: "a.txt" }), program("return numbers(count=5).items")];
  assert.deepEqual(reminders(await chat.turn([...quiet, numbers(2), numbers(3)])), [0, 0, 0, 0, 1, 1]);
  assert.deepEqual(reminders(await chat.turn([call("glob", { pattern: "*.txt" })])), [0, 1]);
});

test("its threshold and its exclusions can be set", async () => {
  const chat = await session({ routingReminderMinListLength: 3, routingReminderExclude: ["gl*"] });
  const steps = [numbers(2), call("glob", { pattern: "*.txt" }), call("read", { file_path: "a.txt" })];
  assert.deepEqual(reminders(await chat.turn(steps)), [0, 0, 0, 1]);
});

test("it can be turned off", async () => {
  const chat = await session({ routingReminder: "none" });
  assert.deepEqual(reminders(await chat.turn([numbers(5)])), [0, 0]);
});
