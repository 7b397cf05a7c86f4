//! What a command-line program needs of its own process.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use agent_jit_adapter::{Cancellation, printable};
use etcetera::BaseStrategy;

/// From now on, Ctrl-C or a request to terminate fires `cancellation` and does not end the process.
///
/// # Errors
/// The signal handlers cannot be installed.
pub fn cancel_on_interrupt(cancellation: Cancellation) -> io::Result<()> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        cancellation.cancel();
    });
    Ok(())
}

/// Writes a line to standard output, with nothing in it that a terminal would act on.
///
/// # Errors
/// It cannot be written, other than because the reader has all that it wanted, as with `| head`.
pub fn print_line(text: &str) -> Result<(), String> {
    deliver_line(text).map(drop)
}

/// Does as [`print_line`], and tells whether all of the line was written.
///
/// # Errors
/// As for [`print_line`].
pub fn deliver_line(text: &str) -> Result<bool, String> {
    let mut stdout = io::stdout().lock();
    match writeln!(stdout, "{}", printable(text)).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(format!("cannot write the output: {error}")),
    }
}

/// Writes such a line to standard error, from which there is nowhere left to report a failure.
pub fn print_aside(text: &str) {
    let _ = writeln!(io::stderr().lock(), "{}", printable(text));
}

/// The folder for `program` in the user's state directory, such as `~/.local/state/program`.
///
/// # Errors
/// The user has no home directory.
pub fn state_directory(program: &str) -> Result<PathBuf, String> {
    let directories = etcetera::choose_base_strategy()
        .map_err(|error| format!("{error}; name a directory with --state"))?;
    Ok(directories.state_dir().unwrap_or_else(|| directories.data_dir()).join(program))
}

/// Reads an option's value as a time in seconds.
///
/// # Errors
/// It is not a number above zero.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}
