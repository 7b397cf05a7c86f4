//! Keeping the state directory within its bounds.

use std::fs::{self, File};
use std::path::Path;
use std::sync::atomic::Ordering;

use super::journal_file::is_running;
use super::{FileStore, JOURNAL, UNSETTLED};

/// How often the directory is listed while it fills from empty.
const LISTINGS: usize = 20;

impl FileStore {
    /// Removes old files after `written`, of that many bytes, was added. It is housekeeping, so a file
    /// that cannot be looked at or removed is left.
    pub(super) fn prune(&self, written: &Path, bytes: u64) {
        // Small files cannot add up to much before their number does, and listing costs more than a small run.
        let is_small = bytes <= self.max_bytes / self.max_files as u64;
        if is_small
            && !self
                .writes
                .fetch_add(1, Ordering::Relaxed)
                .is_multiple_of(self.max_files.div_ceil(LISTINGS))
        {
            return;
        }
        let entries: Vec<_> =
            fs::read_dir(&self.directory).into_iter().flatten().flatten().collect();
        if is_small && entries.len() <= self.max_files {
            return;
        }
        let unsettled: std::collections::HashSet<_> = (entries.iter().map(fs::DirEntry::path))
            .filter(|path| path.extension().is_some_and(|extension| extension == UNSETTLED))
            .map(|path| path.with_extension(JOURNAL))
            .collect();
        let mut files: Vec<_> = (entries.iter())
            .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
            .filter(|(path, _)| {
                !(path.extension().is_some_and(|extension| extension == UNSETTLED)
                    && path.with_extension(JOURNAL).exists())
            })
            .collect();
        files.sort_by_cached_key(|(path, about)| (unsettled.contains(path), about.modified().ok()));

        // Going well under the count spares the next runs this work.
        let (mut count, most) = (entries.len(), self.max_files - self.max_files / 4);
        let mut total: u64 = files.iter().map(|(_, about)| about.len()).sum();
        for (path, about) in files {
            if count <= most && total <= self.max_bytes {
                break;
            }
            let is_in_use = path.file_stem() == written.file_stem()
                || File::open(&path).is_ok_and(|file| is_running(&file));
            if !is_in_use && fs::remove_file(&path).is_ok() {
                count -= 1 + usize::from(
                    unsettled.contains(&path)
                        && fs::remove_file(path.with_extension(UNSETTLED)).is_ok(),
                );
                total -= about.len();
            }
        }
    }
}
