//! What a journal is made of.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::approval::Preview;
use crate::observer::CallState;

/// The version of [`Record`]'s JSON form. A store that outlives the process must keep it with each journal.
/// Every record of version 1 is also one of this version.
pub const FORMAT_VERSION: u32 = 2;

/// One entry of a journal. Records refer to each other by position, from 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    /// The run was started, or resumed.
    Attempt(Attempt),
    /// A read that came before an effect.
    Read {
        /// The tool's name.
        tool: String,
        /// What it was given.
        arguments: Json,
        /// What it answered.
        result: Arc<Json>,
    },
    /// Such a read whose result there was no room for, so resuming makes it anew.
    ReadWithoutResult {
        /// The tool's name.
        tool: String,
        /// What it was given.
        arguments: Json,
    },
    /// What the clock read before an effect.
    Time {
        /// ISO 8601 text.
        time: String,
    },
    /// The program slept before an effect.
    Slept,
    /// An effect is about to start. With no later record about it, its outcome is unknown.
    Intent {
        /// The tool's name.
        tool: String,
        /// What it is given.
        arguments: Json,
        /// Where another run made it, if this run only takes it over.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        taken_from: Option<Place>,
        /// It is made while an exception is being handled, so it may undo an earlier effect.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_handler: bool,
        /// It tells this effect's idempotency key from those of the run's others with the same arguments.
        #[serde(default, skip_serializing_if = "is_zero")]
        occurrence: usize,
    },
    /// An effect succeeded.
    Done {
        /// The position of its intent.
        intent: usize,
        /// What the tool answered.
        result: Arc<Json>,
    },
    /// An effect succeeded, but its result nested too deeply to keep or never came.
    DoneWithoutResult {
        /// The position of its intent.
        intent: usize,
    },
    /// An effect failed or was denied, so resuming makes it anew unless the failure was caught.
    Failed {
        /// The position of its intent.
        intent: usize,
    },
    /// The caller wants an effect made again, so its result is no longer reused.
    Again {
        /// The position of its intent.
        intent: usize,
    },
    /// A call failed inside a `try`, and the program went on to an effect. Resuming gives the same
    /// failure, so that the program takes the same path.
    Caught {
        /// The tool's name.
        tool: String,
        /// What it was given.
        arguments: Json,
        /// The tool's own words.
        message: String,
        /// Whether the call was an effect.
        effect: bool,
    },
    /// This attempt used an earlier attempt's read, time, sleep, caught failure or effect.
    Reused {
        /// The position of that record; for an effect, of its intent.
        record: usize,
    },
    /// The caller means the program to leave out these effects.
    LeftOut {
        /// The positions of their intents.
        intents: Vec<usize>,
    },
    /// The caller was told that resuming with this program reuses results after its new effects.
    OrderShown {
        /// The program's digest.
        source: String,
    },
    /// The run waits for approval, until a later `intent` or `refused`.
    Question(Box<Question>),
    /// The approval was refused.
    Refused,
    /// A call has ended. It is only for the history.
    Call(CallEntry),
    /// The attempt has ended.
    Ended {
        /// Milliseconds since 1970.
        time: u64,
        /// Why it did not succeed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
        /// It stopped to have the caller decide something.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        conflict: bool,
    },
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// How an attempt began. Version 1 has none of these fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// Milliseconds since 1970.
    pub time: u64,
    /// The program, unless it is that of the attempt before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// It may repeat other runs' effects.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fresh: bool,
    /// The reads of earlier attempts no longer count.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new_data: bool,
    /// What the host gave to [`Engine::with_setup`](crate::Engine::with_setup).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<Arc<Json>>,
}

/// A record of some run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The run's id.
    pub run: String,
    /// The record's position.
    pub record: usize,
}

/// A preview that was put up for approval, with all that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// What is to be approved.
    pub preview: Preview,
    /// It took the place of another preview, and no person has been shown it.
    pub unseen: bool,
    /// The digests of reads and of what they gave then, where that is not what the journal has.
    pub readings: Vec<(String, String)>,
    /// The rehearsal's volatile reads, each as its digest and its result.
    pub volatile: Vec<(String, Arc<Json>)>,
    /// What the rehearsal's clock read, in ISO 8601.
    pub times: Vec<String>,
    /// The program's time at the question, if it had looked at the clock. Its clock goes on from there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
}

/// A call, as the history shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CallEntry {
    /// Its number in the attempt, in starting order.
    pub id: usize,
    /// The tool's name.
    pub tool: String,
    /// What it was given. A read's are cut past 1,000 bytes, and an effect's past 64 KiB.
    pub arguments: Json,
    /// Whether it is an effect.
    pub effect: bool,
    /// What became of it.
    pub state: CallState,
    /// How long it took, in milliseconds. A call that outlived its process has none.
    pub milliseconds: Option<f64>,
    /// The tool's own words, if it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A part of a record that a program or a tool wrote.
#[derive(Debug)]
pub enum Content<'r> {
    /// Source text or a message.
    Text(&'r mut String),
    /// Arguments.
    Json(&'r mut Json),
    /// A result.
    Shared(&'r mut Arc<Json>),
}

impl Record {
    /// Every part that a program or a tool wrote, for a store that measures or masks them.
    pub fn contents(&mut self) -> Vec<Content<'_>> {
        match self {
            Self::Attempt(attempt) => attempt.source.iter_mut().map(Content::Text).collect(),
            Self::Read { arguments, result, .. } => {
                vec![Content::Json(arguments), Content::Shared(result)]
            }
            Self::ReadWithoutResult { arguments, .. } | Self::Intent { arguments, .. } => {
                vec![Content::Json(arguments)]
            }
            Self::Done { result, .. } => vec![Content::Shared(result)],
            Self::Caught { arguments, message, .. } => {
                vec![Content::Json(arguments), Content::Text(message)]
            }
            Self::Question(question) => {
                let mut contents = Vec::new();
                for effect in &mut question.preview.effects {
                    contents.push(Content::Json(&mut effect.arguments));
                }
                for (_, result) in &mut question.volatile {
                    contents.push(Content::Shared(result));
                }
                contents
            }
            Self::Call(call) => {
                let mut contents = vec![Content::Json(&mut call.arguments)];
                contents.extend(call.error.as_mut().map(Content::Text));
                contents
            }
            Self::Ended { error, .. } => error.iter_mut().map(Content::Text).collect(),
            Self::Time { .. }
            | Self::Slept
            | Self::DoneWithoutResult { .. }
            | Self::Failed { .. }
            | Self::Again { .. }
            | Self::Reused { .. }
            | Self::LeftOut { .. }
            | Self::OrderShown { .. }
            | Self::Refused => Vec::new(),
        }
    }

    /// Whether it only serves to bring a resumed run to a later effect.
    pub(super) fn is_for_replay(&self) -> bool {
        matches!(
            self,
            Self::Read { .. }
                | Self::ReadWithoutResult { .. }
                | Self::Time { .. }
                | Self::Slept
                | Self::Caught { .. }
                | Self::Reused { .. }
        )
    }

    /// Drops a read's result to make room, and tells whether this was one. The run can still be resumed.
    pub fn forget_result(&mut self) -> bool {
        let Self::Read { tool, arguments, .. } = self else { return false };
        *self = Self::ReadWithoutResult { tool: std::mem::take(tool), arguments: arguments.take() };
        true
    }
}
