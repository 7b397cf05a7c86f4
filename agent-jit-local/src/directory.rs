//! A directory that paths cannot leave, by `..`, by being absolute or through a symbolic link.

use std::io;
use std::path::{Path, PathBuf};

use agent_jit_adapter::ToolError;
use cap_std::fs::Dir;

/// The largest file that is read.
pub(crate) const MAX_FILE_BYTES: u64 = 256 << 20;

pub(crate) struct Directory {
    root: PathBuf,
    /// Files are opened through this, so a link swapped in after a check still cannot lead outside.
    handle: Dir,
}

impl Directory {
    pub(crate) fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        Ok(Self { handle: Dir::open_ambient_dir(&root, cap_std::ambient_authority())?, root })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The real place of `path`, or nothing if it does not exist. Anything outside gets one answer,
    /// whether it exists or not.
    pub(crate) fn locate(&self, path: &Path) -> Result<Option<PathBuf>, ToolError> {
        let full: PathBuf = self.root.join(path).components().collect();
        match full
            .ancestors()
            .enumerate()
            .find_map(|(missing, ancestor)| Some((missing, ancestor.canonicalize().ok()?)))
        {
            Some((missing, real)) if real.starts_with(&self.root) => {
                Ok((missing == 0).then_some(real))
            }
            _ => Err(ToolError::failed(format!("{path:?} is outside the working directory"))),
        }
    }

    pub(crate) fn require(&self, path: &Path) -> Result<PathBuf, ToolError> {
        self.locate(path)?.ok_or_else(|| ToolError::failed(format!("{path:?} does not exist")))
    }

    /// A path inside the directory as tools show it: relative, with forward slashes.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).components();
        parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// Opens a regular file at a real place inside the directory.
    pub(crate) fn open_file(&self, real: &Path) -> io::Result<cap_std::fs::File> {
        let relative =
            Path::new(".").join(real.strip_prefix(&self.root).map_err(io::Error::other)?);
        // Opening a pipe or a device could wait for ever.
        match self.handle.metadata(&relative)? {
            metadata if metadata.is_dir() => Err(io::Error::other("it is a directory")),
            metadata if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => self.handle.open(relative),
        }
    }
}
