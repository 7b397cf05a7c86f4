//! Telling the observer and the history of each call.

use std::time::Duration;

use foldhash::HashMap;
use serde_json::Value as Json;

use super::Run;
use super::calls::Prepared;
use crate::budget::cut_to;
use crate::journal::{CallEntry, Record};
use crate::observer::{CallEvent, CallPhase, CallState};
use crate::schemas::CompiledTool;
use crate::wording::clip;

const READS_LOGGED: usize = 1000;
const READ_ARGUMENT_BYTES: usize = 1000;
const EFFECT_ARGUMENT_BYTES: usize = 64 << 10;

/// For a store that keeps a history.
#[derive(Default)]
pub(super) struct CallLog {
    /// The calls in progress by their ids, each with when it started.
    open: HashMap<usize, (CallEntry, Duration)>,
    reads: usize,
}

impl CallLog {
    fn open(&mut self, id: usize, tool: &str, arguments: &Json, effect: bool, now: Duration) {
        self.reads += usize::from(!effect);
        let max_bytes = if effect {
            EFFECT_ARGUMENT_BYTES
        } else if self.reads <= READS_LOGGED {
            READ_ARGUMENT_BYTES
        } else {
            return;
        };
        let entry = CallEntry {
            id,
            tool: tool.to_owned(),
            arguments: cut_to(arguments, max_bytes),
            effect,
            state: CallState::Unknown,
            milliseconds: None,
            error: None,
        };
        self.open.insert(id, (entry, now));
    }
}

impl Run<'_> {
    pub(super) fn announce(&mut self, id: usize, call: &Prepared<'_>) {
        let Prepared { tool, arguments, is_effect, .. } = call;
        self.tell_observer(id, tool, CallPhase::Started { arguments, is_effect: *is_effect });
        if let Some(log) = &mut self.call_log {
            log.open(id, tool.name(), arguments, *is_effect, self.setting.clock.elapsed());
        }
    }

    pub(super) fn announce_end(
        &mut self,
        id: usize,
        tool: &CompiledTool,
        state: CallState,
        error: Option<&str>,
    ) {
        self.tell_observer(id, tool, CallPhase::Ended { state, error });
        if let Some((entry, started)) = self.call_log.as_mut().and_then(|log| log.open.remove(&id))
        {
            let taken = self.setting.clock.elapsed().saturating_sub(started);
            self.writer.push(Record::Call(CallEntry {
                state,
                milliseconds: Some(taken.as_micros() as f64 / 1000.0),
                error: error.map(|error| clip(error, 1500).into_owned()),
                ..entry
            }));
        }
    }

    fn tell_observer(&self, id: usize, tool: &CompiledTool, phase: CallPhase<'_>) {
        if let Some(observer) = self.setting.observer {
            let caller = self.setting.context.caller();
            observer.on_call(&CallEvent { caller, run: &self.id, id, tool: tool.name(), phase });
        }
    }
}
