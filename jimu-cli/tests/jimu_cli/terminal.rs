//! A real pseudo-terminal, as the command's standard input and error.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::sync::{Arc, Mutex};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::user::{Ended, Running, wait_until};

const QUESTION: &str = "what should change: ";

pub(crate) struct Asked {
    pub(crate) running: Running,
    /// All that was shown, up to and including the question.
    pub(crate) screen: String,
    keyboard: File,
}

impl Asked {
    /// Starts `command`, and waits for its question.
    pub(crate) fn by(command: Command) -> Self {
        Self::after_typing("", command)
    }

    /// The same, with `keys` pressed before it starts.
    pub(crate) fn after_typing(keys: &str, mut command: Command) -> Self {
        let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        fcntl_setfd(&keyboard, FdFlags::CLOEXEC).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device =
            rustix::fs::open(std::ffi::OsStr::from_bytes(name.as_bytes()), flags, Mode::empty());
        let device = File::from(device.unwrap());
        keyboard.write_all(keys.as_bytes()).unwrap();
        command.stdin(device.try_clone().unwrap());
        let mut running = Running::start_with_stderr(command, Some(device));

        // The screen is read to the end, or the command would block on a full one.
        let shown = Arc::new(Mutex::new(Vec::new()));
        let (mut display, written) = (keyboard.try_clone().unwrap(), shown.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = display.read(&mut bytes) {
                written.lock().unwrap().extend(&bytes[..count]);
            }
        });
        let screen = || String::from_utf8_lossy(&shown.lock().unwrap()).replace("\r\n", "\n");
        wait_until("the question", || screen().ends_with(QUESTION) || running.has_ended());
        assert!(screen().ends_with(QUESTION), "{}", screen());
        Self { running, screen: screen(), keyboard }
    }

    pub(crate) fn answer(mut self, keys: &str) -> Ended {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self.running.end()
    }
}
