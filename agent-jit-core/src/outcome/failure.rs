//! The report of a run that did not succeed. It stays short however long the loop.

use indexmap::IndexMap;

use super::{Effect, Outcome};
use crate::error::{ErrorKind, RunError};
use crate::observer::CallState;
use crate::wording::{first_lines, listing, start_of};

impl Outcome {
    pub(super) fn failure_report(&self, error: &RunError) -> String {
        let verb = match error.kind() {
            ErrorKind::Waiting => "is waiting",
            _ => "failed",
        };
        let mut lines = vec![format!("Run {} {verb}: {error}", self.run)];
        let printed = self.output_as_json(self.remarks.budget / 2);
        lines.extend(printed.map(|text| format!("printed: {text}")));
        self.add_effects(&mut lines);
        if !self.remarks.not_started.is_empty() {
            // An earlier attempt may have made the effects on those lines.
            let when = if self.remarks.not_reached.is_empty() { "" } else { " in this attempt" };
            lines.push(format!("not started{when}: {}", listing(&self.remarks.not_started)));
        }
        lines.extend(self.notes());
        match error.kind() {
            // Its message says what to do.
            ErrorKind::Conflict => {}
            _ if !self.remarks.has_attempted_effect => lines.push("No effect was made.".to_owned()),
            ErrorKind::Waiting => {}
            _ if !self.remarks.is_resumable => {}
            // The advice on those comes below.
            _ if !self.remarks.unknown.is_empty() => {}
            ErrorKind::Denied => lines.push(format!(
                "If the user wants to go on, send the program with resume: \"{}\", and finished effects are not repeated.",
                self.run
            )),
            _ => {
                lines.push(format!(
                    "Send the whole fixed program with resume: \"{}\", and finished effects are not repeated.",
                    self.run
                ));
                self.add_ways_past_old_answers(error, &mut lines);
            }
        }
        if let Some(advice) = unknown_advice(&self.run, self.remarks.unknown.clone()) {
            lines.push(advice);
        }
        lines.join("\n")
    }

    /// Resuming alone fails the same way for ever if an answer that it reuses is what is wrong.
    fn add_ways_past_old_answers(&self, error: &RunError, lines: &mut Vec<String>) {
        let states = || self.effects.iter().map(|effect| effect.state);
        let mut after_failure = states().skip_while(|state| *state != CallState::Failed);
        let is_own_error = error.kind() == ErrorKind::Data;
        if self.counts.replayed_failures > 0
            || (is_own_error && after_failure.any(|state| state == CallState::Done))
        {
            lines.push("A caught failure is reused, not tried again. To try that call again, take it out of its `try`.".to_owned());
        }
        if !is_own_error || states().next_back() != Some(CallState::Replayed) {
            return;
        }
        let replayed = states().filter(|state| *state == CallState::Replayed).count();
        if self.counts.replayed > replayed + self.counts.replayed_failures {
            lines.push("It went on from its old reads. If the data has been mended since, add decide: [\"new_data\"].".to_owned());
        }
        if let Some((number, call)) = &self.remarks.last_replayed
            && self.remarks.faulty.is_empty()
        {
            lines.push(format!(
                "The program got the old result of {call}. If that call is safe to make again, as a check is, add decide: [\"again:{number}\"]."
            ));
        }
    }

    fn add_effects(&self, lines: &mut Vec<String>) {
        const GROUPS_SHOWN: usize = 12;
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for effect in &self.effects {
            groups.entry((effect.line, &effect.tool, effect.state)).or_default().push(effect);
        }
        // Those that went wrong are never the ones left out.
        let mut by_urgency: Vec<_> = (0..groups.len()).collect();
        by_urgency.sort_by_key(|index| {
            std::cmp::Reverse(groups.get_index(*index).map(|((.., state), _)| *state))
        });
        by_urgency.truncate(GROUPS_SHOWN);

        let mut left_out = IndexMap::<_, usize>::new();
        for (index, ((line, tool, state), effects)) in groups.iter().enumerate() {
            if by_urgency.contains(&index) {
                lines.push(format!("{}: line {line} {tool}{}", state.as_str(), summarize(effects)));
            } else {
                *left_out.entry(*state).or_default() += effects.len();
            }
        }
        lines.extend(
            left_out
                .iter()
                .map(|(state, count)| format!("{}: {count} more on other lines", state.as_str())),
        );
    }
}

/// How to declare these effects, each with its number, made or not made.
pub(crate) fn unknown_advice(run: &str, mut effects: Vec<(usize, String)>) -> Option<String> {
    effects.sort_unstable();
    let (number, call) = effects.first()?;
    let how = format!(
        "Find out with a read in a new run, and then send resume: \"{run}\" with decide: [\"made:{number}\"] or [\"not_made:{number}\"]"
    );
    if effects.len() == 1 {
        return Some(format!("{call} may have happened. {how}."));
    }
    let calls = effects.iter().map(|(number, call)| format!("{number}: {call}"));
    Some(format!(
        "These may have happened:{}\n{how}, with such a word for each. One with no number is for all the rest.",
        first_lines(calls)
    ))
}

/// A few effects by their arguments; many by their items, with the arguments at either end.
fn summarize(effects: &[&Effect]) -> String {
    let arguments = |effect: &Effect| start_of(&effect.arguments, 120);
    let (first, last) = match effects {
        [only] => return format!("({})", arguments(only)),
        [first, _, _, .., last] => (first, last),
        few => {
            return format!(
                " x{}: {}",
                few.len(),
                few.iter().map(|effect| arguments(effect)).collect::<Vec<_>>().join(", ")
            );
        }
    };
    let items: Vec<_> = effects.iter().filter_map(|effect| effect.item).collect();
    let ranges = items.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        single => single.iter().map(usize::to_string).collect(),
    });
    let items =
        if items.is_empty() { String::new() } else { format!(", items {}", listing(ranges)) };
    format!(" x{}{items}: from {} to {}", effects.len(), arguments(first), arguments(last))
}
