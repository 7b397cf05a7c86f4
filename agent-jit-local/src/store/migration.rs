//! Moving the files of format 1 into the database.
//!
//! They are `runs/<caller hash>-<run>.journal`, `.unsettled` and `.value`. A file is deleted only after
//! its copy is on disk, and copying it twice does no harm, so a crash at any point loses nothing.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use agent_jit_core::journal::{Record, StoreError};
use agent_jit_sql::{Bundled, lock};
use agent_jit_store::{Database, OldContents, OldFile, RunKey};
use serde::Deserialize;
use serde_json::Value as Json;

/// Each transaction takes a sync, and keeps its journals open.
const FILES_PER_TRANSACTION: usize = 64;
const PATIENCE_MS: u32 = 120_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Journal,
    Value,
}

/// A journal or a value in the directory.
struct Entry {
    path: PathBuf,
    key: RunKey,
    kind: Kind,
    /// When it or its `.unsettled` file was last written, in milliseconds since 1970.
    time: u64,
}

/// An entry that is being moved.
struct Moving<'e> {
    entry: &'e Entry,
    /// The journal, locked so that no process of the old release takes it up meanwhile.
    locked: Option<File>,
    condition: Condition,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Condition {
    Sound,
    /// A process of the old release is writing it, so it is copied as it stands and left in place.
    InUse,
    /// It cannot be read now, so it is left for the next time.
    Unreadable,
    /// It is set aside under another name.
    Damaged,
}

pub(super) fn migrate(state: &Path, database: &mut Database) -> Result<(), StoreError> {
    let directory = state.join("runs");
    let mut in_use = HashSet::new();
    if !list(&directory)?.is_empty() {
        // Otherwise another process's lock for moving a journal would look like a live run's.
        let _alone = lock(&Bundled(state.to_owned()), "migration", PATIENCE_MS)
            .map_err(|error| failed(&directory, error))?
            .ok_or_else(|| failed(&directory, "another process is still migrating it"))?;
        for entries in list(&directory)?.chunks(FILES_PER_TRANSACTION) {
            let mut files: Vec<_> = entries.iter().map(Moving::begin).collect();
            database.import(files.iter_mut().filter_map(Moving::read))?;
            for file in files {
                match file.condition {
                    Condition::InUse => {
                        in_use.insert(file.entry.key.clone());
                    }
                    Condition::Unreadable => {}
                    // A file that cannot be removed is only copied again.
                    Condition::Sound | Condition::Damaged => drop(file.remove()),
                }
            }
        }
        // This leaves a directory that is not empty.
        let _ = fs::remove_dir(&directory);
    }
    database.set_old_owners(in_use);
    Ok(())
}

fn failed(path: &Path, cause: impl Display) -> StoreError {
    StoreError::Failed(format!("{}: {cause}", path.display()))
}

/// The journals and values in the directory, the oldest first.
fn list(directory: &Path) -> Result<Vec<Entry>, StoreError> {
    let files = match fs::read_dir(directory) {
        Ok(files) => files,
        // If `state` is at fault, opening the database says so.
        Err(_) if !directory.is_dir() => return Ok(Vec::new()),
        Err(error) => return Err(failed(directory, error)),
    };
    let mut entries = Vec::new();
    for file in files {
        entries.extend(Entry::at(file.map_err(|error| failed(directory, error))?.path()));
    }
    entries.sort_by_key(|entry| entry.time);
    Ok(entries)
}

fn modified(path: &Path) -> Option<u64> {
    let time = fs::metadata(path).ok()?.modified().ok()?;
    time.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}

impl Entry {
    fn at(path: PathBuf) -> Option<Self> {
        let kind = match path.extension()?.to_str()? {
            "journal" => Kind::Journal,
            "value" => Kind::Value,
            _ => return None,
        };
        let (hash, run) = path.file_stem()?.to_str()?.split_once('-')?;
        if hash.len() != 32 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let key = RunKey { caller_hash: hash.to_owned(), run: run.to_owned() };
        let time = modified(&path).max(modified(&path.with_extension("unsettled")));
        Some(Self { path, key, kind, time: time.unwrap_or_default() })
    }

    /// Where it is kept if it cannot be read.
    fn damaged_path(&self) -> PathBuf {
        self.path.with_added_extension("damaged")
    }
}

impl<'e> Moving<'e> {
    fn begin(entry: &'e Entry) -> Self {
        let mut moving = Self { entry, locked: None, condition: Condition::Sound };
        if entry.kind == Kind::Journal {
            let writable = OpenOptions::new().read(true).append(true).open(&entry.path);
            match writable.or_else(|_| File::open(&entry.path)) {
                Ok(file) if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) => {
                    moving.condition = Condition::InUse;
                }
                Ok(file) => moving.locked = Some(file),
                Err(_) => moving.condition = Condition::Unreadable,
            }
        }
        moving
    }

    /// Gives nothing if the old release has pruned the file since it was listed.
    fn read(&mut self) -> Option<OldFile> {
        let Entry { path, key, kind, time } = self.entry;
        let bytes = fs::read(path);
        if bytes.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return None;
        }
        let contents = match kind {
            Kind::Journal => OldContents::Journal {
                records: self.parse(bytes, parse_journal),
                is_unsettled: path.with_extension("unsettled").exists(),
            },
            Kind::Value => OldContents::Value(self.parse(bytes, parse_value)),
        };
        Some(OldFile { key: key.clone(), time: *time, contents })
    }

    /// The error names the file by the place where it will be.
    fn parse<T>(
        &mut self,
        bytes: io::Result<Vec<u8>>,
        parse: fn(&[u8]) -> Result<T, String>,
    ) -> Result<T, String> {
        let (cause, condition) = match bytes.map(|bytes| parse(&bytes)) {
            Ok(Ok(contents)) => return Ok(contents),
            Ok(Err(cause)) => (cause, Condition::Damaged),
            Err(error) => (error.to_string(), Condition::Unreadable),
        };
        if self.condition == Condition::Sound {
            self.condition = condition;
        }
        let path = match self.condition {
            Condition::Damaged => &self.entry.damaged_path(),
            _ => &self.entry.path,
        };
        Err(format!("{}: {cause}", path.display()))
    }

    fn remove(self) -> io::Result<()> {
        let path = &self.entry.path;
        if self.condition == Condition::Damaged {
            fs::rename(path, self.entry.damaged_path())?;
        } else {
            fs::remove_file(path)?;
        }
        // A process of the old release may have opened the journal and be waiting for its lock. This line
        // makes it refuse the journal, where it would record its effects in a file that no longer exists.
        if let Some(mut file) = self.locked.filter(has_no_name) {
            file.write_all(b"moved to runs.sqlite\n")?;
        }
        // It goes last, because a journal without it would be copied again as that of a finished run.
        if self.entry.kind == Kind::Journal {
            fs::remove_file(path.with_extension("unsettled"))?;
        }
        Ok(())
    }
}

#[cfg(unix)]
fn has_no_name(file: &File) -> bool {
    file.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::nlink(&about) == 0)
}

#[cfg(not(unix))]
fn has_no_name(_: &File) -> bool {
    false
}

fn require_version_1(version: u32) -> Result<(), String> {
    if version != 1 {
        return Err(format!("it has format version {version}, and such files can only have 1"));
    }
    Ok(())
}

/// A journal is a header line, and then one record a line.
fn parse_journal(bytes: &[u8]) -> Result<Vec<Record>, String> {
    #[derive(Deserialize)]
    struct Header {
        agent_jit_journal: u32,
    }
    let mut records = Vec::new();
    for (line, number) in bytes.split_inclusive(|byte| *byte == b'\n').zip(1..) {
        // A last line without its end is what a crash left.
        if !line.ends_with(b"\n") {
            break;
        }
        let damaged = |error| format!("line {number} is damaged: {error}");
        if number == 1 {
            let header: Header = serde_json::from_slice(line).map_err(damaged)?;
            require_version_1(header.agent_jit_journal)?;
        } else {
            records.push(serde_json::from_slice(line).map_err(damaged)?);
        }
    }
    Ok(records)
}

fn parse_value(bytes: &[u8]) -> Result<Json, String> {
    #[derive(Deserialize)]
    struct Saved {
        version: u32,
        value: Json,
    }
    let saved: Saved =
        serde_json::from_slice(bytes).map_err(|error| format!("it is damaged: {error}"))?;
    require_version_1(saved.version)?;
    Ok(saved.value)
}
