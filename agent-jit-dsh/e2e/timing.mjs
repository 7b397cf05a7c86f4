// Times the same programs through jit_execute_program and through DSH's run_code. Run it with `run.sh --timing`.
// The model calls the two in turn, in one headless DSH. Both write every nested call to the session.
import assert from "node:assert/strict";
import { cpus } from "node:os";

import { Dsh, fixture } from "./harness/dsh.mjs";
import { call, program } from "./harness/model.mjs";
import { laps, median } from "./harness/timing.mjs";

const ROUNDS = 15;

const noops = (count) => ({
  name: `${count.toLocaleString("en")} no-op calls`,
  source: `return sum([noop(n=n) for n in range(${count})])`,
  code: `let sum = 0; for (let n = 0; n < ${count}; n++) sum += await tools.noop({ n }); return sum`,
  value: (count * (count - 1)) / 2,
});
const reads = {
  name: "3 reads",
  source: 'return sum([read(file_path=name).totalLines for name in ["a", "b", "c"]])',
  code: `const files = await Promise.all(['a', 'b', 'c'].map((name) => tools.read({ file_path: name })))
return files.reduce((sum, file) => sum + file.totalLines, 0)`,
  value: 6,
};

const cell = (times) =>
  `${median(times).toFixed(1)} (${Math.min(...times).toFixed(1)}-${Math.max(...times).toFixed(1)})`;

async function row(dsh, { name, source, code, value }) {
  const pair = [program(source), call("run_code", { code, description: name })];
  const steps = Array(1 + ROUNDS)
    .fill(pair)
    .flat();
  const { replies, stderr } = await dsh.headless(steps, {
    patch: [fixture("stopwatch")],
    env: { DSH_TOOLS_MODE: "both" },
  });
  assert.deepEqual(
    replies,
    steps.map(() => String(value)),
  );
  const [ourFirst, theirFirst, ...times] = laps(stderr);
  const [ours, theirs] = [0, 1].map((side) => times.filter((_, at) => at % 2 === side));
  const first = `${ourFirst.toFixed(1)} / ${theirFirst.toFixed(1)}`;
  return `| ${name} | ${cell(ours)} | ${cell(theirs)} | ${(median(ours) / median(theirs)).toFixed(2)} | ${first} |`;
}

const dsh = await Dsh.install("headless", ["agent-jit"]);
try {
  for (const name of "abc") dsh.write(name, "one\ntwo\n");
  console.log(
    `Milliseconds: median (range) of ${ROUNDS} runs after the first. Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}.\n`,
  );
  console.log("| Program | Agent JIT | run_code | Ratio | First run of each |\n|---|---|---|---|---|");
  for (const job of [noops(3), reads, noops(1000)]) console.log(await row(dsh, job));
} finally {
  await dsh.close();
}
