//! Trying a program with a person who approves every preview.

use std::sync::{Arc, Mutex};

use agent_jit_adapter::{CallContext, async_trait};
use agent_jit_core::{
    Approval, Approver, Decisions, Outcome, PlannedEffect, Preview, Program, Verdict,
};

use crate::Tally;
use crate::case::{Call, Case, check_same};
use crate::host::Host;
use crate::trial::{Trial, writes};

/// Each preview, with the number of writes that had been tried before it.
type Questions = Arc<Mutex<Vec<(usize, Preview)>>>;

struct Person {
    verdict: Verdict,
    host: Arc<Host>,
    questions: Questions,
}

#[async_trait]
impl Approver for Person {
    async fn decide(&self, _: &CallContext, preview: &Preview, _: &str) -> Verdict {
        let tried = writes(&self.host.state().calls).len();
        self.questions.lock().unwrap().push((tried, preview.clone()));
        self.verdict.clone()
    }
}

/// Rehearsing changes nothing that the program does, and each write is in the last preview before it.
pub(crate) async fn approved(
    case: &Case,
    program: &Program,
    tally: &mut Tally,
) -> Result<(), String> {
    if !case.source.contains("put(") && !case.source.contains("charge(") {
        return Ok(());
    }
    for verdict in [Verdict::Approve, Verdict::Later] {
        let checked = check(case, program, verdict.clone(), tally).await;
        checked.map_err(|error| format!("{verdict:?}: {error}"))?;
    }
    Ok(())
}

async fn check(
    case: &Case,
    program: &Program,
    verdict: Verdict,
    tally: &mut Tally,
) -> Result<(), String> {
    let mut trial = Trial::new(program, Host::slow(case, 0));
    let questions = Questions::default();
    let person = Person { verdict, host: trial.host.clone(), questions: questions.clone() };
    trial.engine = trial.engine.clone().with_approver(person);
    let expected = writes(&case.calls());

    let outcome = approve_to_the_end(&trial, expected.len()).await?;
    case.check_result(&outcome)?;
    let tried = writes(&trial.host.state().calls);
    check_same("write", &tried, &expected)?;
    tally.add("rehearsal trials");

    let questions = questions.lock().unwrap();
    check_shown(&tried, &questions)?;
    if questions.len() > 1 {
        tally.add("rehearsal trials that asked more than once");
    }
    if let Some((_, first)) = questions.first()
        && first.complete
        && case.is_predictable()
    {
        tally.add("complete previews compared");
        let is_same = first.effects.len() == expected.len()
            && first.effects.iter().zip(&expected).all(|(effect, call)| shows(effect, call));
        // An operation on a write's result may raise, and a handler then skips writes that were shown.
        let mut shown = first.effects.iter();
        let is_cut_short = case.source.contains("except")
            && expected.iter().all(|call| shown.any(|effect| shows(effect, call)));
        if !is_same && !is_cut_short {
            return Err(format!("previewed {:?}\nand not {expected:?}", first.effects));
        }
    }
    Ok(())
}

/// Each question but the last must lead to a write.
async fn approve_to_the_end(trial: &Trial<'_>, writes: usize) -> Result<Outcome, String> {
    let mut decisions = Decisions::default();
    for _ in 0..writes + 2 {
        let outcome = trial.attempt(&decisions).await.unwrap();
        if let Some(violation) = trial.host.state().violation.take() {
            return Err(violation);
        }
        match &outcome.preview {
            Some(preview) => decisions.approval = Approval::Of(preview.id()),
            None => return Ok(outcome),
        }
    }
    Err("it keeps asking".to_owned())
}

fn check_shown(tried: &[Call], questions: &[(usize, Preview)]) -> Result<(), String> {
    let mut approved = [].iter();
    for (index, call) in tried.iter().enumerate() {
        if let Some((_, preview)) = questions.iter().rfind(|(before, _)| *before == index) {
            approved = preview.effects.iter();
        }
        if !approved.any(|effect| shows(effect, call)) {
            return Err(format!("{call:?} was not approved"));
        }
    }
    Ok(())
}

fn shows(effect: &PlannedEffect, call: &Call) -> bool {
    effect.tool == call.tool && (effect.arguments["k"] == call.k || !effect.links.is_empty())
}
