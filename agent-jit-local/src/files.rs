//! `glob`, `grep` and `read`.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_jit_adapter::{Cancellation, Tool, ToolError};
use globset::{GlobBuilder, GlobMatcher};
use ignore::WalkBuilder;
use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::directory::{Directory, MAX_FILE_BYTES};

/// The most paths or matches in one answer. More is an error, because a cut list would mislead.
const MAX_RESULTS: usize = 1_000_000;
const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// The read-only tools `glob`, `grep` and `read`, which cannot leave `root`.
///
/// # Errors
/// `root` cannot be opened.
pub fn file_tools(root: &Path) -> io::Result<Vec<Tool>> {
    let directory = Arc::new(Directory::open(root)?);
    Ok(vec![
        blocking(
            &directory,
            "glob",
            "List the files whose path matches a pattern, in order of path. Skips .git and linked directories.",
            glob,
        ),
        blocking(
            &directory,
            "grep",
            "Find the lines that match a regular expression. Skips binary files, .git and what git ignores.",
            grep,
        ),
        blocking(
            &directory,
            "read",
            "Read a UTF-8 text file. CRLF becomes LF, and a byte order mark is dropped.",
            read,
        ),
    ])
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

type Work<Input, Output> = fn(&Directory, Input, &Cancellation) -> Result<Output, ToolError>;

/// A tool that works on another thread, and is told when its call has been dropped.
fn blocking<Input, Output>(
    directory: &Arc<Directory>,
    name: &str,
    description: &str,
    work: Work<Input, Output>,
) -> Tool
where
    Input: DeserializeOwned + JsonSchema + Send + 'static,
    Output: Serialize + JsonSchema + Send + 'static,
{
    let directory = directory.clone();
    let call = move |_, input| {
        let directory = directory.clone();
        async move {
            let dropped = Cancellation::default();
            let _guard = CancelOnDrop(dropped.clone());
            tokio::task::spawn_blocking(move || work(&directory, input, &dropped))
                .await
                .map_err(ToolError::failed)?
        }
    };
    Tool::typed(name, description, call).read_only()
}

fn matcher(pattern: &str) -> Result<GlobMatcher, ToolError> {
    Ok(GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .map_err(ToolError::failed)?
        .compile_matcher())
}

/// Visits each file under the walk's start, with its real place. A link counts if it leads to a file inside.
fn for_each_file(
    directory: &Directory,
    walk: &mut WalkBuilder,
    dropped: &Cancellation,
    mut visit: impl FnMut(&Path, &Path) -> Result<usize, ToolError>,
) -> Result<(), ToolError> {
    for entry in walk
        .hidden(false)
        .git_global(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build()
    {
        let entry = entry.map_err(|error| {
            ToolError::failed(error.to_string().replace(&*directory.root().to_string_lossy(), "."))
        })?;
        let real = match entry.file_type() {
            Some(kind) if kind.is_file() => Some(entry.path().to_owned()),
            Some(kind) if kind.is_symlink() => {
                directory.locate(entry.path()).ok().flatten().filter(|real| real.is_file())
            }
            _ => None,
        };
        if real.map_or(Ok(0), |real| visit(entry.path(), &real))? > MAX_RESULTS {
            return Err(ToolError::failed(format!(
                "there are more than {MAX_RESULTS} results; narrow the search"
            )));
        }
        if dropped.is_cancelled() {
            return Err(ToolError::interrupted("cancelled"));
        }
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
struct GlobArguments {
    /// Such as `src/**/*.{ts,js}`. `*` stays within one directory, and `**` crosses any number.
    pattern: String,
}

#[derive(Serialize, JsonSchema)]
struct Paths {
    paths: Vec<String>,
}

fn glob(
    directory: &Directory,
    GlobArguments { pattern }: GlobArguments,
    dropped: &Cancellation,
) -> Result<Paths, ToolError> {
    // Only the directory before the first wildcard needs walking.
    let fixed = pattern.split(WILDCARDS).next().unwrap_or_default();
    let (start, rest) = pattern.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
    if rest.split('/').any(|part| part == "..") {
        return Err(ToolError::failed("a pattern cannot have `..` after a wildcard or at its end"));
    }
    let (matcher, mut paths) = (matcher(rest)?, Vec::new());
    let Some(start) = directory.locate(Path::new(start))? else { return Ok(Paths { paths }) };
    let depth = (!rest.contains("**")).then(|| rest.split('/').count());
    for_each_file(
        directory,
        WalkBuilder::new(&start).standard_filters(false).max_depth(depth),
        dropped,
        |path, _| {
            paths.extend(
                path.strip_prefix(&start)
                    .is_ok_and(|relative| matcher.is_match(relative))
                    .then(|| directory.shown(path)),
            );
            Ok(paths.len())
        },
    )?;
    Ok(Paths { paths })
}

#[derive(Deserialize, JsonSchema)]
struct GrepArguments {
    /// Start it with `(?i)` to ignore case.
    pattern: String,
    /// A file or directory; by default the working directory.
    path: Option<PathBuf>,
    /// A glob for the files' names, such as `*.rs`, or with a slash for their paths.
    include: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    matches: Vec<Match>,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    /// From 1.
    line: usize,
    text: String,
}

fn grep(
    directory: &Directory,
    GrepArguments { pattern, path, include }: GrepArguments,
    dropped: &Cancellation,
) -> Result<Matches, ToolError> {
    let regex = Regex::new(&pattern).map_err(ToolError::failed)?;
    let include = include
        .map(|include| matcher(&format!("**/{}", include.trim_start_matches("./"))))
        .transpose()?;
    let mut matches = Vec::new();
    for_each_file(
        directory,
        &mut WalkBuilder::new(directory.require(&path.unwrap_or_default())?),
        dropped,
        |path, real| {
            let path = directory.shown(path);
            if include.as_ref().is_none_or(|include| include.is_match(&path)) {
                let found = |line, text| matches.push(Match { path: path.clone(), line, text });
                directory
                    .open_file(real)
                    .and_then(|file| search(file, &regex, found))
                    .map_err(|error| cannot_read(&path, &error))?;
            }
            Ok(matches.len())
        },
    )?;
    Ok(Matches { matches })
}

fn search(file: impl Read, regex: &Regex, mut found: impl FnMut(usize, String)) -> io::Result<()> {
    let (mut text, mut start) = (crate::utf8(file), Vec::new());
    (&mut text).take(64 << 10).read_to_end(&mut start)?;
    if start.contains(&0) {
        return Ok(());
    }
    let (mut reader, mut buffer, mut count) =
        (BufReader::with_capacity(64 << 10, start.chain(text)), Vec::new(), 0);
    for number in 1.. {
        buffer.clear();
        if count > MAX_RESULTS
            || (&mut reader).take(MAX_FILE_BYTES).read_until(b'\n', &mut buffer)? == 0
        {
            break;
        }
        let line = buffer.strip_suffix(b"\r\n").or(buffer.strip_suffix(b"\n")).unwrap_or(&buffer);
        if regex.is_match(line) {
            count += 1;
            found(number, String::from_utf8_lossy(line).into_owned());
        }
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
struct ReadArguments {
    file_path: PathBuf,
    /// The first line to give, from 1.
    offset: Option<std::num::NonZeroUsize>,
    /// The most lines to give; by default all.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Contents {
    path: String,
    content: String,
    total_lines: usize,
}

fn read(
    directory: &Directory,
    ReadArguments { file_path, offset, limit }: ReadArguments,
    _: &Cancellation,
) -> Result<Contents, ToolError> {
    let (real, path) = (directory.require(&file_path)?, file_path.to_string_lossy().into_owned());
    let text = directory.read_text(&real).map_err(|error| cannot_read(&path, &error))?;
    let text = text.replace("\r\n", "\n");
    let content = text
        .split_inclusive('\n')
        .skip(offset.map_or(0, |first| first.get() - 1))
        .take(limit.unwrap_or(usize::MAX))
        .collect();
    Ok(Contents { path, content, total_lines: text.lines().count() })
}

fn cannot_read(path: &str, error: &io::Error) -> ToolError {
    ToolError::failed(format!("cannot read {path:?}: {error}"))
}
