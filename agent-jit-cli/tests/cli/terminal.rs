//! The command on a pseudo-terminal.
#![cfg(unix)]

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use crate::User;

pub(crate) struct Terminal {
    device: File,
    child: Child,
    screen: Vec<u8>,
}

impl Terminal {
    /// Starts the command, with `keys` pressed beforehand.
    pub(crate) fn start(user: &User, arguments: &[&str], keys: &str) -> Self {
        let mut device = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        pty::grantpt(&device).unwrap();
        pty::unlockpt(&device).unwrap();
        let name = pty::ptsname(&device, Vec::new()).unwrap();
        let open = || {
            rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
        };
        let mut command = user.command(env!("CARGO_BIN_EXE_agent-jit"));
        command.args(arguments).stdin(open().unwrap()).stderr(open().unwrap());
        device.write_all(keys.as_bytes()).unwrap();
        Self { device, child: command.spawn().unwrap(), screen: Vec::new() }
    }

    /// All that was shown, once the command has asked `count` times.
    pub(crate) fn after_question(&mut self, count: usize) -> String {
        loop {
            let screen = String::from_utf8_lossy(&self.screen).into_owned();
            if screen.matches("each one whole: ").count() == count {
                return screen;
            }
            let mut bytes = [0; 4096];
            match self.device.read(&mut bytes) {
                Ok(read @ 1..) => self.screen.extend(&bytes[..read]),
                _ => panic!("it ended with no question:\n{screen}"),
            }
        }
    }

    pub(crate) fn press(&mut self, keys: &str) {
        self.device.write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn exit_status(mut self) -> i32 {
        let mut display = self.device.try_clone().unwrap();
        // The command would block on a full screen.
        std::thread::spawn(move || std::io::copy(&mut display, &mut std::io::sink()));
        self.child.wait().unwrap().code().unwrap()
    }
}
