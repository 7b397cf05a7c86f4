//! The threads on which the file tools work, and a bound on the memory that they hold together.
//!
//! An engine can count a result only once it has it, and each of its runs may have many calls in flight.

use std::sync::mpsc;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use agent_jit_adapter::{Cancellation, ToolError};
use tokio::sync::{Semaphore, oneshot};

/// The bytes that the large calls of the whole process may hold at once.
pub(crate) const BUDGET_BYTES: u64 = 256 << 20;
/// A call may hold this much without taking it from the budget, so that small calls do not wait.
pub(crate) const SMALL_BYTES: u64 = 4 << 20;
const MAX_THREADS: usize = 16;
/// How long a result that nobody has fetched counts. A run that stands still must not hold up the others.
const HANDOVER_TIME: Duration = Duration::from_secs(2);

static THREADS: Semaphore = Semaphore::const_new(MAX_THREADS);
static FREE_BYTES: Mutex<u64> = Mutex::new(BUDGET_BYTES);
static FREED: Condvar = Condvar::new();
/// Held by the one call that is waiting for bytes, so that smaller ones cannot keep overtaking it.
static NEXT_IN_LINE: Mutex<()> = Mutex::new(());

/// A tool's call, as its thread sees it.
pub(crate) struct Call {
    dropped: Cancellation,
    reserved: u64,
}

impl Call {
    /// Fails if nobody waits for the result any more.
    pub(crate) fn check(&self) -> Result<(), ToolError> {
        if self.dropped.is_cancelled() {
            return Err(ToolError::interrupted("cancelled"));
        }
        Ok(())
    }

    /// Waits until the call may hold `bytes`. Only its first large request counts, because calls that
    /// wait while they hold part of the budget could wait for each other.
    pub(crate) fn reserve(&mut self, bytes: u64) -> Result<(), ToolError> {
        if bytes <= SMALL_BYTES || self.reserved > 0 {
            return Ok(());
        }
        let bytes = bytes.min(BUDGET_BYTES);
        let _turn = NEXT_IN_LINE.lock().unwrap_or_else(PoisonError::into_inner);
        let mut free = FREE_BYTES.lock().unwrap_or_else(PoisonError::into_inner);
        while *free < bytes {
            self.check()?;
            free = FREED.wait(free).unwrap_or_else(PoisonError::into_inner);
        }
        *free -= bytes;
        self.reserved = bytes;
        self.check()
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if self.reserved > 0 {
            *FREE_BYTES.lock().unwrap_or_else(PoisonError::into_inner) += self.reserved;
            FREED.notify_all();
        }
    }
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Does `work` on another thread.
pub(crate) async fn on_thread<T: Send + 'static>(
    work: impl FnOnce(&mut Call) -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    let mut call = Call { dropped: Cancellation::default(), reserved: 0 };
    let _guard = CancelOnDrop(call.dropped.clone());
    let (sender, result) = oneshot::channel();
    let (_still_waiting, handover) = mpsc::channel::<()>();
    // In a task of its own, so that a turn is never given to a future that is not being polled.
    tokio::spawn(async move {
        let thread = THREADS.acquire().await;
        tokio::task::spawn_blocking(move || {
            let _thread = thread;
            let _ = sender.send(call.check().and_then(|()| work(&mut call)));
            if call.reserved > 0 {
                let _ = handover.recv_timeout(HANDOVER_TIME);
            }
        });
    });
    result.await.map_err(|_| ToolError::failed("the tool's thread has stopped"))?
}
