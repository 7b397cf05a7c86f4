// Later versions of DSH are reported to have renamed the dispatch events. One with the old name would then lock its session.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Dsh, fixture } from "./harness/dsh.mjs";
import { program } from "./harness/model.mjs";

test("where DSH does not write tool/code-dispatch itself, programs run and write none", async (t) => {
  const dsh = await Dsh.install("web", ["agent-jit"]);
  t.after(() => dsh.close());
  const renamed = new URL("fixtures/renamed-dispatch.mjs", import.meta.url);
  const session = await (await dsh.web({ patch: [fixture("probes")], nodeFlags: [`--import=${renamed}`] })).session();
  assert.deepEqual((await session.turn([program("return numbers(count=2).items")])).replies, ["[0,1]"]);
  assert.deepEqual(
    (await session.history()).filter(({ type }) => type.includes("dispatch")),
    [],
  );
});
