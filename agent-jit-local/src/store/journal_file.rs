//! A journal as a file: a header line, then one record a line. Its writer holds a lock on it, which
//! the system releases if the process dies.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_jit_core::journal::{FORMAT_VERSION, Journal, Record, Snapshot, StoreError};
use serde::{Deserialize, Serialize};

use super::{FileStore, failed, missing_or_failed, require_known_version};

#[derive(Serialize, Deserialize)]
struct Header {
    agent_jit_journal: u32,
}

pub(super) struct JournalFile {
    store: FileStore,
    path: PathBuf,
    file: File,
    /// The length of its whole lines. Anything after is what a crash or a failed write left.
    length: u64,
    has_stray_tail: bool,
}

impl JournalFile {
    pub(super) fn open(
        store: &FileStore,
        path: PathBuf,
        options: &OpenOptions,
    ) -> Result<(Vec<Record>, Self), StoreError> {
        let mut file = options.open(&path).map_err(missing_or_failed(&path))?;
        lock(&file, &path)?;
        let (records, length) = parse(&mut file, &path)?;
        Ok((records, Self { store: store.clone(), path, file, length, has_stray_tail: true }))
    }
}

/// Another run looking at whether this one is alive holds the lock for an instant, so this tries a few times.
fn lock(file: &File, path: &Path) -> Result<(), StoreError> {
    for _ in 0..5 {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            Err(TryLockError::Error(error)) => return Err(failed(path)(error)),
        }
    }
    Err(StoreError::Busy)
}

pub(super) fn is_running(file: &File) -> bool {
    matches!(
        file.try_lock_shared().and_then(|()| file.unlock().map_err(TryLockError::Error)),
        Err(TryLockError::WouldBlock)
    )
}

pub(super) fn read(path: &Path) -> Result<Snapshot, StoreError> {
    let mut file = File::open(path).map_err(missing_or_failed(path))?;
    let is_running = is_running(&file);
    parse(&mut file, path).map(|(records, _)| Snapshot { records, is_running })
}

/// The records, and the length of the whole lines.
fn parse(file: &mut File, path: &Path) -> Result<(Vec<Record>, u64), StoreError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(failed(path))?;
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').zip(1..);
    let damaged =
        |number: usize| move |error| failed(path)(format!("line {number} is damaged: {error}"));
    if let Some((line, number)) = lines.next() {
        require_known_version(
            path,
            serde_json::from_slice::<Header>(line).map_err(damaged(number))?.agent_jit_journal,
        )?;
    }
    let records = lines
        .map(|(line, number)| serde_json::from_slice(line).map_err(damaged(number)))
        .collect::<Result<_, _>>()?;
    Ok((records, bytes.len() as u64))
}

impl Journal for JournalFile {
    fn append(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        let mut write = || {
            let mut bytes = Vec::new();
            if self.length == 0 {
                serde_json::to_writer(&mut bytes, &Header { agent_jit_journal: FORMAT_VERSION })?;
                bytes.push(b'\n');
            }
            for record in &records {
                serde_json::to_writer(&mut bytes, record)?;
                bytes.push(b'\n');
            }
            if std::mem::replace(&mut self.has_stray_tail, true) {
                self.file.set_len(self.length)?;
            }
            self.file.write_all(&bytes)?;
            // An outcome lost to a power cut only makes its effect unknown; a lost intent would hide it.
            if records.iter().any(|record| matches!(record, Record::Intent { .. })) {
                self.file.sync_data()?;
            }
            (self.length, self.has_stray_tail) = (self.length + bytes.len() as u64, false);
            Ok(())
        };
        write().map_err(failed::<std::io::Error>(&self.path))
    }
}

impl Drop for JournalFile {
    fn drop(&mut self) {
        self.store.prune(&self.path, self.length);
    }
}
