// A plan whose every domain writes one file, and the sub-agents that work on it and audit it.
import { call, say } from "./model.mjs";

const WORKER = "You are doing one domain of a larger task";
const AUDITOR = "You are auditing";

export const domain = (id, rest) => ({
  id,
  title: `Write ${id}`,
  scope: `Create ${id}.txt.`,
  acceptance: [`${id}.txt says that all is good`],
  ...rest,
});

/** A call of `domain_plan`. Each of `domains` is a domain or only its id. */
export const plan = (domains) =>
  call("domain_plan", {
    goal: "Write the files",
    domains: domains.map((each) => (typeof each === "string" ? domain(each) : each)),
  });

export const runId = (reply) => reply.match(/^Run (\S+):/)[1];

/** The steps of a worker that puts `word` in its file. */
export const writing = (id, word) => [
  call("bash", { command: `echo ${word} > ${id}.txt`, description: `Write ${id}.txt` }),
  say(`The ${id} file is written.`),
];

const auditing = (id) => [
  call("read", { file_path: `${id}.txt` }),
  ({ reply }) => {
    const [verdict, rationale] = /\bgood\b/.test(reply) ? ["pass", "It says so."] : ["fail", "It says otherwise."];
    return call("structured_output", { criteria: [{ id: 1, verdict, rationale }] });
  },
];

/**
 * Scripts the sub-agents: `work` and `audit` map a domain's id and the prompt to steps.
 * Gives a function that lists the first request of each sub-agent started since, named as in "work notes".
 */
export function scriptAgents({ model }, { work = (id) => writing(id, "good"), audit = auditing } = {}) {
  const idIn = (prompt) => prompt.match(/# This domain: Write (\w+)/)[1];
  model.script(WORKER, (prompt) => work(idIn(prompt), prompt));
  model.script(AUDITOR, (prompt) => audit(idIn(prompt), prompt));
  const [from, roles] = [model.requests.length, { [WORKER]: "work", [AUDITOR]: "audit" }];
  return () =>
    model.requests
      .slice(from)
      .filter(({ marker, step }) => marker in roles && step === 0)
      .map((request) => Object.assign(request, { name: `${roles[request.marker]} ${idIn(request.prompt)}` }));
}
