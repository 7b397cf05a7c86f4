//! Watching a run's calls, for `--json` and for the spinner.

use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_jit_core::{CallState, Observer};
use serde::Serialize;
use serde_json::Value as Json;

use crate::spinner::Spinner;

#[derive(Serialize)]
pub(crate) struct Call {
    tool: String,
    pub(crate) arguments: Json,
    state: CallState,
}

pub(crate) struct Watch {
    keeps_calls: bool,
    calls: Mutex<Vec<Call>>,
    pub(crate) spinner: Spinner,
}

impl Watch {
    pub(crate) fn new(keeps_calls: bool) -> Self {
        let spinner = Spinner::default();
        spinner.show_soon();
        Self { keeps_calls, calls: Mutex::default(), spinner }
    }

    pub(crate) fn finish(self) -> Vec<Call> {
        self.spinner.hide();
        std::mem::take(&mut self.calls())
    }

    fn calls(&self) -> MutexGuard<'_, Vec<Call>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Watch {
    fn call_started(&self, _: usize, tool: &str, arguments: &Json, _: bool) {
        if self.keeps_calls {
            let call = Call {
                tool: tool.to_owned(),
                arguments: arguments.clone(),
                state: CallState::Unknown,
            };
            self.calls().push(call);
        }
        self.spinner.call_started(tool);
    }

    fn call_ended(&self, id: usize, state: CallState) {
        if let Some(call) = self.calls().get_mut(id) {
            call.state = state;
        }
        self.spinner.call_ended();
    }
}
