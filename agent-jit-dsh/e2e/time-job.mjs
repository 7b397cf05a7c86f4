// Prints the median seconds that a job saved by `benches/wide.sh` takes in a headless DSH.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { configure, Dsh, fixture } from "./harness/dsh.mjs";
import { program } from "./harness/model.mjs";
import { laps, median } from "./harness/timing.mjs";

const [directory, expected, effects] = process.argv.slice(2);
const steps = Array(4).fill(program(readFileSync(join(directory, "program.py"), "utf8")));
const readOnlyTools = ["rows", "text", "tool_3", "tool_7"];

const dsh = await Dsh.install("headless", ["agent-jit"]);
try {
  const { replies, stderr } = await dsh.headless(steps, {
    patch: [
      fixture("stopwatch"),
      fixture("recorded"),
      configure("agent-jit-dsl", { readOnlyTools, limits: { effects: +effects } }),
    ],
    env: { RECORDED_TOOLS: join(directory, "tools.json") },
  });
  assert.deepEqual(replies, Array(steps.length).fill(expected));
  console.log(median(laps(stderr).slice(1)) / 1000);
} finally {
  await dsh.close();
}
