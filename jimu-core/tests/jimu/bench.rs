//! Jimu with a person and agents who follow a script and note down what they are asked.
//!
//! Unscripted, the person approves, a worker answers `<domain><attempt>` and the auditor passes all.
//! Each takes one [`STEP`]. The tools `echo` and `look` answer with their `result` argument.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use agent_jit_adapter::{
    CallContext, Registry, Tool, ToolContract, ToolError, VirtualClock, async_trait,
};
use jimu_core::store::{EventStore, MemoryStore, Ownership, RunEntry, StoreError};
use jimu_core::*;
use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep};

pub(crate) const STEP: Duration = Duration::from_secs(1);
pub(crate) const RUN: &str = "r";

#[derive(Debug, Clone)]
pub(crate) enum Act {
    Say(Json),
    Fail,
    Panic,
    Hang,
}

pub(crate) fn verdicts(verdicts: &[&str]) -> Act {
    let entry = |(verdict, id)| json!({"id": id, "verdict": verdict, "rationale": format!("saw {verdict}")});
    Act::Say(json!({"criteria": verdicts.iter().zip(1..).map(entry).collect::<Vec<_>>()}))
}

#[derive(Debug, Clone)]
pub(crate) enum Seen {
    Asked(Proposal),
    Answered(Proposal, Decision),
    /// With the log as it was stored at that moment.
    Briefed(Brief, Vec<Recorded>),
    Replied(Brief, Json),
}

#[derive(Default)]
pub(crate) struct Script {
    pub(crate) decisions: VecDeque<Decision>,
    /// By `work <domain>` or `audit <domain>`.
    pub(crate) acts: HashMap<String, VecDeque<Act>>,
    pub(crate) seen: Vec<Seen>,
    pub(crate) checks: usize,
    pub(crate) at_work: usize,
    pub(crate) most_at_work: usize,
    /// How many more appends succeed.
    pub(crate) appends_left: Option<usize>,
    /// Whether the append that fails is stored all the same, as when a process dies just after it.
    pub(crate) dies_after_writing: bool,
    pub(crate) is_unreadable: bool,
}

#[derive(Clone)]
struct World(Arc<Mutex<Script>>, Arc<dyn EventStore>);

struct AtWork<'w>(&'w World);

impl Drop for AtWork<'_> {
    fn drop(&mut self) {
        self.0.script().at_work -= 1;
    }
}

fn job_name(brief: &Brief) -> String {
    format!(
        "{} {}",
        if brief.role == Role::Worker { "work" } else { "audit" },
        brief.attempt.domain
    )
}

impl World {
    fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap()
    }

    async fn act(&self, brief: &Brief, usual: Act) -> Result<Json, String> {
        let act = {
            let mut script = self.script();
            script.seen.push(Seen::Briefed(brief.clone(), self.1.events(&brief.run, 0).unwrap()));
            script.at_work += 1;
            script.most_at_work = script.most_at_work.max(script.at_work);
            script.acts.get_mut(&job_name(brief)).and_then(VecDeque::pop_front)
        };
        let _at_work = AtWork(self);
        sleep(STEP).await;
        match act.unwrap_or(usual) {
            Act::Say(answer) => {
                self.script().seen.push(Seen::Replied(brief.clone(), answer.clone()));
                Ok(answer)
            }
            Act::Fail => Err("it broke".to_owned()),
            Act::Panic => std::panic::resume_unwind(Box::new(())),
            Act::Hang => std::future::pending().await,
        }
    }
}

#[async_trait]
impl Confirmer for World {
    async fn confirm(&self, _: &CallContext, proposal: &Proposal) -> Decision {
        self.script().seen.push(Seen::Asked(proposal.clone()));
        let decision = self.script().decisions.pop_front().unwrap_or(Decision::Approve);
        sleep(STEP).await;
        self.script().seen.push(Seen::Answered(proposal.clone(), decision.clone()));
        decision
    }
}

#[async_trait]
impl SubAgent for World {
    async fn work(&self, _: &CallContext, brief: &Brief) -> Result<Json, String> {
        self.act(
            brief,
            Act::Say(json!(format!("<{}{}>", brief.attempt.domain, brief.attempt.number))),
        )
        .await
    }
}

#[async_trait]
impl Auditor for World {
    async fn audit(&self, _: &CallContext, brief: &Brief) -> Result<Json, String> {
        let count = (1..).take_while(|id| brief.text.contains(&format!("\n{id}. "))).count();
        self.act(brief, verdicts(&vec!["pass"; count])).await
    }
}

impl EventStore for World {
    fn append(&self, run: &str, caller: &str, events: &[Recorded]) -> Result<(), StoreError> {
        let mut script = self.script();
        if script.appends_left == Some(0) {
            if script.dies_after_writing {
                self.1.append(run, caller, events)?;
            }
            return Err(StoreError::Failed("no writing".into()));
        }
        script.appends_left = script.appends_left.map(|left| left - 1);
        self.1.append(run, caller, events)
    }

    fn events(&self, run: &str, from: u64) -> Result<Vec<Recorded>, StoreError> {
        if self.script().is_unreadable {
            return Err(StoreError::Failed("no reading".into()));
        }
        self.1.events(run, from)
    }

    fn caller(&self, run: &str) -> Result<Option<String>, StoreError> {
        self.1.caller(run)
    }

    fn runs(&self, caller: Option<&str>) -> Result<Vec<RunEntry>, StoreError> {
        self.1.runs(caller)
    }

    fn own(&self, run: &str) -> Result<Ownership, StoreError> {
        self.1.own(run)
    }

    fn is_owned(&self, run: &str) -> Result<bool, StoreError> {
        self.1.is_owned(run)
    }
}

pub(crate) struct Bench {
    pub(crate) jimu: Jimu,
    pub(crate) host: Registry,
    world: World,
}

/// A domain with one sentence to judge, and then any fields of `more`.
pub(crate) fn domain(id: &str, more: Json) -> Json {
    let mut domain =
        json!({"id": id, "title": "Title", "scope": format!("Do {id}."), "acceptance": ["Done."]});
    domain.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    domain
}

pub(crate) fn plan_of(domains: impl IntoIterator<Item = Json>) -> Json {
    json!({"goal": "The goal", "domains": domains.into_iter().collect::<Vec<_>>()})
}

/// One domain for each letter, each needing the one before.
pub(crate) fn chain(ids: &str) -> Json {
    plan_of(ids.chars().map(|id| domain(&id.to_string(), json!({}))))
}

pub(crate) fn check(result: Json, expect: Json) -> Json {
    json!({"text": "It holds.", "tool": "echo", "arguments": {"result": result}, "expect": expect})
}

pub(crate) fn from(domain: &str) -> Resume {
    Resume { from: Some(domain.into()), ..Resume::default() }
}

/// Waits until the middle of the step with this number, from 0.
pub(crate) async fn amid(step: u32) {
    sleep(STEP * step + STEP / 2).await;
}

/// Drops `work` in the middle of a step, as the death of its process would.
pub(crate) async fn crash_amid(step: u32, work: impl Future) {
    assert!(tokio::time::timeout(STEP * step + STEP / 2, work).await.is_err(), "it ended first");
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self::on(MemoryStore::default())
    }

    pub(crate) fn on(store: impl EventStore + 'static) -> Self {
        let world = World(Arc::default(), Arc::new(store));
        let tool = |name| {
            let schema = json!({"type": "object", "properties": {"result": {}}, "additionalProperties": false});
            let script = world.0.clone();
            Tool::new(ToolContract::new(name, "", schema), move |_, arguments| {
                script.lock().unwrap().checks += 1;
                async move {
                    match arguments["result"].as_str() {
                        Some("error") => Err(ToolError::failed("it broke")),
                        Some("panic") => std::panic::resume_unwind(Box::new(())),
                        _ => Ok(Arc::new(arguments["result"].clone())),
                    }
                }
            })
        };
        let host = Registry::with_tools([tool("echo"), tool("look").read_only()]).unwrap();
        let shared = Arc::new(world.clone());
        let agents =
            Agents { confirmer: shared.clone(), sub_agent: shared.clone(), auditor: shared };
        let runs = Runs::on_clock(world.clone(), Arc::new(VirtualClock(Instant::now())));
        Self { jimu: Jimu::new(runs, agents), host, world }.retrying(0)
    }

    pub(crate) fn retrying(self, retries: u32) -> Self {
        Self { jimu: self.jimu.with_settings(Settings { retries, domain_time: STEP * 5 }), ..self }
    }

    pub(crate) fn script(&self) -> MutexGuard<'_, Script> {
        self.world.script()
    }

    pub(crate) fn will(&self, job: &str, acts: impl IntoIterator<Item = Act>) {
        self.script().acts.entry(job.to_owned()).or_default().extend(acts);
    }

    pub(crate) fn runs(&self) -> &Runs {
        self.jimu.runs()
    }

    pub(crate) async fn try_plan(&self, plan: Json) -> Result<Outcome, Error> {
        self.jimu
            .plan(&self.host, &CallContext::default(), RUN, Plan::from_json(plan)?, Json::Null)
            .await
    }

    pub(crate) async fn plan(&self, plan: Json) -> Run {
        self.try_plan(plan).await.unwrap().run
    }

    pub(crate) async fn resume_loaded(&self, run: Run, resume: Resume) -> Result<Status, Error> {
        Ok(self.jimu.resume(&self.host, &CallContext::default(), run, resume).await?.run.status())
    }

    pub(crate) async fn resume_with(&self, resume: Resume) -> Result<Status, Error> {
        self.resume_loaded(self.runs().load(RUN)?, resume).await
    }

    pub(crate) async fn resume(&self) -> Result<Status, Error> {
        self.resume_with(Resume::default()).await
    }

    pub(crate) fn briefs(&self) -> Vec<Brief> {
        let brief = |seen: &Seen| {
            if let Seen::Briefed(brief, _) = seen { Some(brief.clone()) } else { None }
        };
        self.script().seen.iter().filter_map(brief).collect()
    }

    /// The last brief for a job such as `work a`.
    pub(crate) fn brief(&self, job: &str) -> Brief {
        self.briefs().into_iter().rfind(|brief| job_name(brief) == job).unwrap()
    }

    pub(crate) fn proposals(&self) -> Vec<Proposal> {
        let asked = |seen: &Seen| {
            if let Seen::Asked(proposal) = seen { Some(proposal.clone()) } else { None }
        };
        self.script().seen.iter().filter_map(asked).collect()
    }

    /// Every agent that was started: a domain's id for its worker, and `?` after it for its auditor.
    pub(crate) fn jobs(&self) -> String {
        let name = |brief: Brief| {
            brief.attempt.domain + if brief.role == Role::Auditor { "?" } else { "" }
        };
        self.briefs().into_iter().map(name).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn log(&self) -> Vec<Recorded> {
        self.world.1.events(RUN, 0).unwrap()
    }

    pub(crate) fn last_event(&self) -> String {
        self.log().last().unwrap().event.to_string()
    }
}

/// The verdicts of the last audit of a domain.
pub(crate) fn found(run: &Run, domain: &str) -> Vec<Verdict> {
    let audit = run.domain(domain).attempts.last().unwrap().audit.as_ref().unwrap();
    audit.criteria.iter().map(|finding| finding.verdict).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "{part:?} in:\n{text}"));
}
