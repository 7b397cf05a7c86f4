//! Journals and final values in a state directory.

mod journal_file;
mod prune;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use agent_jit_core::journal::{
    FORMAT_VERSION, Journal, JournalStore, Record, Snapshot, StoreError,
};
use journal_file::JournalFile;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

const JOURNAL: &str = "journal";
const VALUE: &str = "value";
const UNSETTLED: &str = "unsettled";

/// A [`JournalStore`] in a directory, which several processes may share. It survives `kill -9`.
///
/// Its files are readable only by their owner. Past its bounds it removes the oldest, those of
/// unsettled runs last, and never a journal that is being written.
#[derive(Debug, Clone)]
pub struct FileStore {
    directory: PathBuf,
    max_files: usize,
    max_bytes: u64,
    writes: Arc<AtomicUsize>,
}

#[derive(Serialize, Deserialize)]
struct SavedValue {
    version: u32,
    value: Arc<Json>,
}

impl FileStore {
    /// A store in `state/runs`, which is made when first needed. It keeps about 1,000 files and 256 MiB.
    pub fn new(state: &Path) -> Self {
        Self {
            directory: state.join("runs"),
            max_files: 1_000,
            max_bytes: 256 << 20,
            writes: Arc::default(),
        }
    }

    /// Replaces the bounds.
    #[must_use]
    pub fn with_bounds(self, max_files: usize, max_bytes: u64) -> Self {
        Self { max_files: max_files.max(1), max_bytes, ..self }
    }

    /// A run id comes from the model, so one that could name another file names no run.
    fn path(&self, caller: &str, run: &str, extension: &str) -> Result<PathBuf, StoreError> {
        let is_plain = (1..=100).contains(&run.len())
            && run.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        is_plain
            .then(|| self.directory.join(format!("{}{run}.{extension}", prefix(caller))))
            .ok_or(StoreError::NotFound)
    }

    fn make_directory(&self) -> Result<(), StoreError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.directory).map_err(failed(&self.directory))
    }

    /// Makes the names of new files outlast a power cut.
    fn sync_directory(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.directory)?.sync_all() } else { Ok(()) }
    }
}

fn prefix(caller: &str) -> String {
    Sha256::digest(caller)
        .iter()
        .take(16)
        .map(|byte| format!("{byte:02x}"))
        .chain(["-".to_owned()])
        .collect()
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true);
    options
}

fn failed<Error: std::fmt::Display>(path: &Path) -> impl Fn(Error) -> StoreError {
    move |error| StoreError::Failed(format!("{}: {error}", path.display()))
}

fn missing_or_failed(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |error| {
        if error.kind() == io::ErrorKind::NotFound {
            StoreError::NotFound
        } else {
            failed(path)(error)
        }
    }
}

fn require_known_version(path: &Path, version: u32) -> Result<(), StoreError> {
    if version == FORMAT_VERSION {
        return Ok(());
    }
    Err(failed(path)(format!(
        "it has format version {version}, and this release reads only {FORMAT_VERSION}"
    )))
}

impl JournalStore for FileStore {
    fn create(&self, caller: &str, run: &str) -> Result<Box<dyn Journal>, StoreError> {
        self.make_directory()?;
        let (_, journal) = JournalFile::open(
            self,
            self.path(caller, run, JOURNAL)?,
            private_file().create_new(true),
        )?;
        Ok(Box::new(journal))
    }

    fn reopen(
        &self,
        caller: &str,
        run: &str,
    ) -> Result<(Vec<Record>, Box<dyn Journal>), StoreError> {
        let (records, journal) =
            JournalFile::open(self, self.path(caller, run, JOURNAL)?, &private_file())?;
        Ok((records, Box::new(journal)))
    }

    fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        journal_file::read(&self.path(caller, run, JOURNAL)?)
    }

    fn unsettled(&self, caller: &str) -> Result<Vec<String>, StoreError> {
        let entries = match fs::read_dir(&self.directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries
                .and_then(Iterator::collect::<io::Result<Vec<_>>>)
                .map_err(failed(&self.directory))?,
        };
        let prefix = prefix(caller);
        let run_of = |entry: &fs::DirEntry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_prefix(&prefix)?
                    .strip_suffix(UNSETTLED)?
                    .strip_suffix('.')?
                    .to_owned(),
            )
        };
        let mut runs: Vec<_> = entries
            .iter()
            .filter_map(|entry| {
                Some((run_of(entry)?, entry.metadata().and_then(|about| about.modified()).ok()))
            })
            .collect();
        runs.sort_by_key(|(_, marked)| *marked);
        Ok(runs.into_iter().map(|(run, _)| run).collect())
    }

    fn set_unsettled(&self, caller: &str, run: &str, is_unsettled: bool) -> Result<(), StoreError> {
        let path = self.path(caller, run, UNSETTLED)?;
        let result = if is_unsettled {
            private_file().create(true).open(&path).and_then(|_| self.sync_directory())
        } else {
            fs::remove_file(&path)
        };
        result.or_else(|error| {
            if !is_unsettled && error.kind() == io::ErrorKind::NotFound {
                Ok(())
            } else {
                Err(failed(&path)(error))
            }
        })
    }

    fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        _: usize,
    ) -> Result<(), StoreError> {
        let path = self.path(caller, run, VALUE)?;
        self.make_directory()?;
        let write = || {
            let mut file = BufWriter::with_capacity(
                64 << 10,
                tempfile::NamedTempFile::new_in(&self.directory)?,
            );
            serde_json::to_writer(
                &mut file,
                &SavedValue { version: FORMAT_VERSION, value: value.clone() },
            )?;
            file.flush()?;
            file.into_inner()?.persist(&path)?.metadata()
        };
        self.prune(&path, write().map_err(failed::<io::Error>(&path))?.len());
        Ok(())
    }

    fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        let path = self.path(caller, run, VALUE)?;
        let saved: SavedValue =
            serde_json::from_slice(&fs::read(&path).map_err(missing_or_failed(&path))?)
                .map_err(failed(&path))?;
        require_known_version(&path, saved.version).map(|()| saved.value)
    }
}
