//! Time, as the host provides it.

use std::time::Duration;

use futures::future::BoxFuture;

/// The source of dates and timers. Replace it to run on WebAssembly, or on virtual time in tests.
pub trait Clock: Send + Sync {
    /// The wall-clock time since the Unix epoch.
    fn unix_time(&self) -> Duration;

    /// The time since any fixed moment. It must never go backwards.
    fn elapsed(&self) -> Duration;

    /// Completes after `duration`. Dropping the future cancels the timer.
    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()>;
}

/// The operating system's clock. Its timers work on any executor.
#[cfg(not(target_family = "wasm"))]
#[derive(Debug, Clone, Copy)]
pub struct SystemClock(std::time::Instant);

#[cfg(not(target_family = "wasm"))]
impl Default for SystemClock {
    fn default() -> Self {
        Self(std::time::Instant::now())
    }
}

#[cfg(not(target_family = "wasm"))]
impl Clock for SystemClock {
    fn unix_time(&self) -> Duration {
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        // `Duration::MAX` is how a host turns a limit off, and it overflows an `Instant`.
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Box::pin(futures_timer::Delay::new(duration.min(A_YEAR)))
    }
}

/// Tokio's time, which a test can pause. Its date starts at the Unix epoch.
#[cfg(feature = "virtual-clock")]
#[derive(Debug, Clone, Copy)]
pub struct VirtualClock(pub tokio::time::Instant);

#[cfg(feature = "virtual-clock")]
impl Clock for VirtualClock {
    fn unix_time(&self) -> Duration {
        self.0.elapsed()
    }

    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(duration))
    }
}
