//! A run's progress on the terminal.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agent_jit_adapter::printable;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// A run that ends, or comes to a question, sooner than this shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// Clones share one line on standard error. If that is no terminal, nothing is shown.
#[derive(Clone, Default)]
pub(crate) struct Spinner {
    counts: Arc<Counts>,
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

#[derive(Default)]
struct Counts {
    started: AtomicU64,
    ended: AtomicU64,
}

impl Spinner {
    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn show_soon(&self) {
        let Ok(style) = ProgressStyle::with_template("{spinner} {counts} {wide_msg}") else {
            return;
        };
        if !io::stderr().is_terminal() {
            return;
        }
        let counts = self.counts.clone();
        let style = style.with_key(
            "counts",
            move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                let ended = counts.ended.load(Ordering::Relaxed);
                let in_flight = counts.started.load(Ordering::Relaxed).saturating_sub(ended);
                let _ = write!(
                    out,
                    "{}s: {ended} calls ended, {in_flight} in flight",
                    state.elapsed().as_secs()
                );
            },
        );
        let bar =
            ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden()).with_style(style);
        *self.bar() = Some(bar.clone());
        let spinner = self.clone();
        std::thread::spawn(move || {
            std::thread::sleep(QUIET_TIME);
            // The lock keeps `hide` from coming between the test and the first drawing.
            let _shown = spinner.bar();
            if !bar.is_finished() {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        });
    }

    pub(crate) fn hide(&self) {
        if let Some(bar) = self.bar().take() {
            bar.finish_and_clear();
        }
    }

    pub(crate) fn call_started(&self, tool: &str) {
        self.counts.started.fetch_add(1, Ordering::Relaxed);
        if let Some(bar) = &*self.bar() {
            bar.set_message(format!("(last: {})", printable(tool).replace('\n', " ")));
        }
    }

    pub(crate) fn call_ended(&self) {
        self.counts.ended.fetch_add(1, Ordering::Relaxed);
    }
}
