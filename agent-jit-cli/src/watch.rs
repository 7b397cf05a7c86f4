//! Watching a run: its calls for `--json`, and progress on a terminal.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use agent_jit_adapter::printable;
use agent_jit_core::{CallState, Observer};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use serde::Serialize;
use serde_json::Value as Json;

/// A run that ends sooner than this shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);

#[derive(Serialize)]
pub(crate) struct Call {
    tool: String,
    arguments: Json,
    state: &'static str,
}

pub(crate) struct Watch {
    calls: Option<Mutex<Vec<Call>>>,
    /// Its length counts the calls started, and its position those ended.
    progress: Option<ProgressBar>,
}

impl Watch {
    pub(crate) fn new(keeps_calls: bool) -> Self {
        let line = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let (seconds, ended, started) =
                (state.elapsed().as_secs(), state.pos(), state.len().unwrap_or(0));
            let _ = write!(
                out,
                "{seconds}s: {ended} calls ended, {} in flight",
                started.saturating_sub(ended)
            );
        };
        let style = ProgressStyle::with_template("{spinner} {counts} {wide_msg}")
            .ok()
            .map(|style| style.with_key("counts", line));
        let progress =
            style.map(|style| ProgressBar::new(0).with_style(style)).filter(|bar| !bar.is_hidden());
        if let Some(bar) = &progress {
            bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
            let bar = bar.downgrade();
            std::thread::spawn(move || {
                std::thread::sleep(QUIET_TIME);
                if let Some(bar) = bar.upgrade().filter(|bar| !bar.is_finished()) {
                    bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
                    bar.enable_steady_tick(Duration::from_millis(100));
                }
            });
        }
        Self { calls: keeps_calls.then(Mutex::default), progress }
    }

    pub(crate) fn finish(self) -> Vec<Call> {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
        self.calls
            .map(|calls| calls.into_inner().unwrap_or_else(PoisonError::into_inner))
            .unwrap_or_default()
    }

    fn with_calls(&self, change: impl FnOnce(&mut Vec<Call>)) {
        if let Some(calls) = &self.calls {
            change(&mut calls.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }
}

impl Observer for Watch {
    fn call_started(&self, _: usize, tool: &str, arguments: &Json, _: bool) {
        self.with_calls(|calls| {
            calls.push(Call {
                tool: tool.to_owned(),
                arguments: arguments.clone(),
                state: CallState::Unknown.as_str(),
            })
        });
        if let Some(bar) = &self.progress {
            bar.inc_length(1);
            bar.set_message(format!("(last: {})", printable(tool).replace('\n', " ")));
        }
    }

    fn call_ended(&self, id: usize, state: CallState) {
        self.with_calls(|calls| {
            calls.get_mut(id).into_iter().for_each(|call| call.state = state.as_str())
        });
        self.progress.iter().for_each(|bar| bar.inc(1));
    }
}
