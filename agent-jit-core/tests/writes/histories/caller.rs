//! A model with a job to do. It knows what replies say, and what it can see in the world.

use agent_jit_core::ExecuteRequest;
use serde_json::json;

use super::advice::{Advice, Stop};
use super::draft::Draft;
use super::host::{Host, Reply};
use super::plan::{Rewrite, Step, Turn};
use super::tally::Exchange;
use super::world::EDIT;

/// It gives up after this many undisturbed requests in a row that make no write.
const PATIENCE: usize = 8;

pub(super) struct Caller {
    host: Host,
    draft: Draft,
    resume: Option<String>,
    decide: Vec<String>,
    /// The run and the preview that the person has approved since the last reply.
    approved: Option<(String, String)>,
    transcript: Vec<String>,
}

impl Caller {
    pub(super) fn new(host: Host, steps: &[Step]) -> Self {
        let draft = Draft::new(steps);
        Self {
            host,
            draft,
            resume: None,
            decide: Vec::new(),
            approved: None,
            transcript: Vec::new(),
        }
    }

    /// Sends requests until one succeeds. An error has the transcript.
    pub(super) async fn work(mut self, turns: &[Turn]) -> Result<Vec<Exchange>, String> {
        let result = self.send_until_done(turns).await;
        result.map_err(|cause| format!("{}\n\n{cause}", self.transcript.join("\n")))
    }

    async fn send_until_done(&mut self, turns: &[Turn]) -> Result<Vec<Exchange>, String> {
        let calm = Turn::default();
        let mut exchanges = Vec::new();
        let mut reply = None;
        let mut fruitless = 0;
        while fruitless < PATIENCE {
            let turn = turns.get(exchanges.len()).unwrap_or(&calm);
            // With no reply, all that it can do is send the same again.
            let has_improvised = match &reply {
                Some(reply) => self.react(reply, turn)?,
                None => false,
            };
            let made_before = self.made();
            reply = self.send(turn).await;
            if let Some(violation) = self.host.world.lock().violations.pop() {
                return Err(violation);
            }
            let has_written = self.made() > made_before;
            let is_calm = !has_improvised && turn.mishap.is_none() && turn.interlude.is_none();
            let failure = reply.as_ref().filter(|reply| reply.preview.is_none());
            let failure = failure.and_then(|reply| reply.text.as_ref().err());
            let stop = failure.map(|report| Advice(report).stop());
            exchanges.push(Exchange { stop, is_calm, has_written });
            if reply.as_ref().is_some_and(|reply| reply.text.is_ok()) {
                return match self.draft.writes().count() - self.made() {
                    0 => Ok(exchanges),
                    missing => Err(format!("it succeeded, but {missing} writes were never made")),
                };
            }
            fruitless = if has_written || !is_calm { 0 } else { fruitless + 1 };
        }
        Err("the caller gave up".to_owned())
    }

    /// How many of the job's writes have happened.
    fn made(&self) -> usize {
        let world = self.host.world.lock();
        self.draft.writes().filter(|to| world.made.contains_key(*to)).count()
    }

    async fn send(&mut self, turn: &Turn) -> Option<Reply> {
        let source = self.draft.source();
        let arguments = json!({"source": source, "resume": self.resume, "decide": self.decide});
        let request = match &self.approved {
            None => serde_json::from_value(arguments).unwrap(),
            approved => ExecuteRequest { approved: approved.clone(), ..ExecuteRequest::default() },
        };
        let reply = self.host.send(&request, turn).await;
        let (Ok(text) | Err(text)) =
            reply.as_ref().map_or(Err("(no reply)".to_owned()), |reply| reply.text.clone());
        let Turn { mishap, interlude, .. } = turn;
        self.transcript.push(format!("\n> {interlude:?} {request:?} {mishap:?}\n{text}"));
        reply
    }

    /// Makes the next request, and tells whether that departs from the advice.
    fn react(&mut self, reply: &Reply, turn: &Turn) -> Result<bool, String> {
        if let Some(preview) = &reply.preview {
            self.host.world.lock().approve(preview);
            self.approved = Some((preview.run.clone(), preview.id()));
            return Ok(false);
        }
        let advice = Advice(reply.text.as_ref().unwrap_err());
        if advice.stop() == Stop::Busy {
            return Ok(false);
        }
        self.approved = None;
        self.resume = advice.run();
        self.decide = self.answer_stop(&advice, turn).ok_or("the advice has no such choice")?;
        for (number, to) in advice.unknown_writes() {
            let was_made = self.host.world.lock().made.contains_key(&to);
            self.decide.push(format!("{}:{number}", if was_made { "made" } else { "not_made" }));
        }
        Ok(advice.stop() == Stop::Failure && self.improvise(turn))
    }

    /// Changes the program if the stop calls for that, and gives the words for `decide`.
    fn answer_stop(&mut self, advice: &Advice<'_>, turn: &Turn) -> Option<Vec<String>> {
        let world = &mut *self.host.world.lock();
        match advice.stop() {
            Stop::Failure | Stop::Busy | Stop::Unknown | Stop::Guard => Some(Vec::new()),
            Stop::Order => advice.decide("reordered"),
            Stop::Unmatched if self.draft.restore_wordings(world) => Some(Vec::new()),
            Stop::Unmatched => {
                self.draft.rewrite(Rewrite::LeaveOutFinished, world);
                advice.decide("changed")
            }
            Stop::NoResult => {
                self.draft.look_up_ids(world);
                Some(Vec::new())
            }
            Stop::Forgotten => {
                self.draft.rewrite(Rewrite::LeaveOutFinished, world);
                Some(Vec::new())
            }
            Stop::Stale if turn.prefers_old_data || !advice.0.contains(EDIT) => {
                world.is_old_data_chosen = true;
                advice.decide("old_data")
            }
            Stop::Stale => {
                if advice.0.contains("does not do their work again") {
                    self.draft.rewrite(Rewrite::LeaveOutFinished, world);
                }
                advice.decide("new_data")
            }
        }
    }

    /// Rewrites the program or forgets `resume`, and tells whether it did.
    fn improvise(&mut self, turn: &Turn) -> bool {
        let world = self.host.world.lock();
        let forgets_resume = turn.forgets_resume && self.resume.is_some();
        if forgets_resume {
            self.resume = None;
            self.decide.clear();
        }
        let Some(rewrite) = turn.rewrite else { return forgets_resume };
        let mut draft = self.draft.clone();
        draft.rewrite(rewrite, &world);
        if !draft.is_recognizable(&world, self.resume.as_deref()) {
            return forgets_resume;
        }
        self.draft = draft;
        true
    }
}
