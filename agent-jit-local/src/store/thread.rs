//! The one thread that has the database.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use agent_jit_core::journal::StoreError;
use agent_jit_sql::Bundled;
use agent_jit_store::{Bounds, Database, Job, Worker};

use super::migration::migrate;

/// Starts the thread for the first job, and waits for its last when it is dropped.
pub(super) struct StoreThread {
    directory: PathBuf,
    bounds: Bounds,
    started: OnceLock<io::Result<Started>>,
}

struct Started {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

impl StoreThread {
    pub(super) fn new(directory: PathBuf, bounds: Bounds) -> Self {
        Self { directory, bounds, started: OnceLock::new() }
    }

    fn start(&self) -> io::Result<Started> {
        let (jobs, queue) = mpsc::channel();
        let directory = self.directory.clone();
        let bounds = self.bounds;
        let thread = thread::Builder::new()
            .name("agent-jit-store".to_owned())
            .spawn(move || work(&directory, bounds, queue))?;
        Ok(Started { jobs, thread })
    }
}

fn work(directory: &Path, bounds: Bounds, queue: Receiver<Job>) {
    let binding = Bundled(directory.to_owned());
    let mut database = Database::new(binding, &directory.to_string_lossy(), bounds);
    for job in queue {
        // A process of the old release may still be adding files, so one migration at the start is not enough.
        let migrated = if job.is_lookup() { migrate(directory, &mut database) } else { Ok(()) };
        job.run(migrated.map(|()| &mut database));
    }
}

impl Worker for StoreThread {
    fn submit(&self, job: Job) {
        match self.started.get_or_init(|| self.start()) {
            // If the thread has died, dropping the job tells its caller.
            Ok(started) => drop(started.jobs.send(job)),
            Err(error) => {
                job.run(Err(StoreError::Failed(format!(
                    "the store's thread cannot start: {error}"
                ))));
            }
        }
    }
}

impl Drop for StoreThread {
    fn drop(&mut self) {
        let Some(Ok(Started { jobs, thread })) = self.started.take() else { return };
        drop(jobs);
        // Answering a job can drop the task that waited for it, and with that the store, on this very thread.
        if thread.thread().id() != thread::current().id() {
            let _ = thread.join();
        }
    }
}
