//! Who is calling, and how they stop the work.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use event_listener::Event;

/// The caller on whose behalf tools are listed and called. Clones share one cancellation.
///
/// The default is an anonymous caller. A host that serves several users or agents must name each
/// one, because callers with the same name can resume and read each other's runs.
#[derive(Clone, Default)]
pub struct CallContext {
    caller: Option<Arc<str>>,
    cancellation: Cancellation,
    host_data: Option<Arc<dyn Any + Send + Sync>>,
    call: Option<CallOrigin>,
}

/// Which call of which run a tool is answering.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallOrigin {
    /// The run's id.
    pub run: Arc<str>,
    /// The call's number in this attempt at the run, from 0 in starting order. Observers get the same.
    pub call: usize,
    /// For an effect, a key that is the same in every attempt to make it and differs from every other
    /// effect's. A tool can use it to drop a duplicate.
    pub idempotency_key: Option<Arc<str>>,
}

impl CallContext {
    /// A context for the named caller, with a cancellation of its own.
    pub fn new(caller: impl Into<Arc<str>>) -> Self {
        Self { caller: Some(caller.into()), ..Self::default() }
    }

    /// Uses a cancellation that the host already holds.
    #[must_use]
    pub fn with_cancellation(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = cancellation;
        self
    }

    /// Attaches data that only the host understands, such as a session handle.
    /// It reaches every nested call unchanged.
    #[must_use]
    pub fn with_host_data(mut self, data: impl Any + Send + Sync) -> Self {
        self.host_data = Some(Arc::new(data));
        self
    }

    /// Says which call of which run this context is for.
    #[must_use]
    pub fn with_origin(mut self, origin: CallOrigin) -> Self {
        self.call = Some(origin);
        self
    }

    /// The run and the call, if a program made the call.
    pub fn origin(&self) -> Option<&CallOrigin> {
        self.call.as_ref()
    }

    /// The caller's name; empty for the anonymous caller.
    pub fn caller(&self) -> &str {
        self.caller.as_deref().unwrap_or_default()
    }

    /// The signal that stops this caller's work.
    pub fn cancellation(&self) -> &Cancellation {
        &self.cancellation
    }

    /// The data given to [`with_host_data`](Self::with_host_data), if it is a `T`.
    pub fn host_data<T: Any>(&self) -> Option<&T> {
        self.host_data.as_deref()?.downcast_ref()
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext").field("caller", &self.caller()).finish_non_exhaustive()
    }
}

/// A one-way signal that works on any executor. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Cancellation(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    fired: AtomicBool,
    listeners: Event,
}

impl Cancellation {
    /// Fires the signal. Firing again does nothing.
    pub fn cancel(&self) {
        self.0.fired.store(true, Ordering::SeqCst);
        self.0.listeners.notify(usize::MAX);
    }

    /// Whether the signal has fired.
    pub fn is_cancelled(&self) -> bool {
        self.0.fired.load(Ordering::SeqCst)
    }

    /// Completes once the signal has fired.
    pub async fn cancelled(&self) {
        // Listening first closes the gap between the test and the wait.
        let listener = self.0.listeners.listen();
        if !self.is_cancelled() {
            listener.await;
        }
    }
}
