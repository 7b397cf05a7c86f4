//! Decisions that an earlier attempt has acted on.
//!
//! A caller that gets no reply sends the same request again. Its decisions were about the run as it stood
//! before, so they must not cover the effects that the lost attempt went on to make.

use super::Record;
use crate::decisions::Decisions;

/// Takes such decisions out. The run then stops and asks if they are needed again.
pub(super) fn drop_spent(decisions: &mut Decisions, records: &[Record]) {
    let mut attempt = 0;
    let mut is_change_meant = false;
    let mut is_change_spent = false;
    let mut is_not_made_spent = false;
    for (position, record) in records.iter().enumerate() {
        match record {
            Record::Attempt(start) => {
                attempt = position;
                if start.source.is_some() {
                    is_change_meant = false;
                    is_change_spent = false;
                }
            }
            Record::LeftOut { .. } => is_change_meant = true,
            Record::Failed { intent } if *intent < attempt => is_not_made_spent = true,
            Record::Intent { taken_from: None, .. } => is_change_spent |= is_change_meant,
            Record::Ended { conflict, .. } => {
                is_not_made_spent = false;
                if *conflict {
                    is_change_spent = false;
                }
            }
            _ => {}
        }
    }
    if is_change_spent && decisions.changed {
        decisions.changed = false;
        decisions.keep_reads();
    }
    // A word with a number cannot be taken for another effect.
    if is_not_made_spent {
        decisions.outcomes.retain(|outcome| *outcome != (None, false));
    }
}
