//! `glob`, `grep` and `read`.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_jit_adapter::{Tool, ToolContract, ToolError};
use globset::{GlobBuilder, GlobMatcher};
use ignore::WalkBuilder;
use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::directory::{Directory, MAX_FILE_BYTES};
use crate::text::{keep_lines, read_text};
use crate::threads::{BUDGET_BYTES, Call, SMALL_BYTES, on_thread};

/// The most paths or matches in one answer. More is an error, because a cut list would mislead.
const MAX_RESULTS: usize = 1_000_000;
/// About what a match takes as JSON, apart from its text.
const MATCH_BYTES: u64 = 512;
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

type Work<Input, Output> = fn(&Directory, Input, &mut Call) -> Result<Output, ToolError>;

/// A tool's result.
trait Answer: Serialize + JsonSchema + Send + Sized + 'static {
    fn into_json(self) -> Json {
        json!(self)
    }
}

/// A tool that works on another thread, and makes its JSON there too.
fn blocking<Input, Output>(
    directory: &Arc<Directory>,
    name: &str,
    description: &str,
    work: Work<Input, Output>,
) -> Tool
where
    Input: DeserializeOwned + JsonSchema + Send + 'static,
    Output: Answer,
{
    // A typed tool would copy the result on the executor, so only its schemas are used.
    let never = |_, _: Input| std::future::pending::<Result<Output, ToolError>>();
    let contract = ToolContract::clone(Tool::typed(name, description, never).contract());
    let directory = directory.clone();
    let tool = Tool::new(contract, move |_, arguments| {
        let directory = directory.clone();
        on_thread(move |call| {
            let input = serde_json::from_value(arguments)
                .map_err(|error| ToolError::failed(format!("invalid arguments: {error}")))?;
            Ok(Arc::new(work(&directory, input, call)?.into_json()))
        })
    });
    tool.read_only()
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
    call: &mut Call,
    mut visit: impl FnMut(&Path, &Path, &mut Call) -> Result<usize, ToolError>,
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
        if real.map_or(Ok(0), |real| visit(entry.path(), &real, call))? > MAX_RESULTS {
            return Err(ToolError::failed(format!(
                "there are more than {MAX_RESULTS} results; narrow the search"
            )));
        }
        call.check()?;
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

impl Answer for Paths {}

fn glob(
    directory: &Directory,
    GlobArguments { pattern }: GlobArguments,
    call: &mut Call,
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
        call,
        |path, _, _| {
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

impl Answer for Matches {
    fn into_json(self) -> Json {
        // `json!` would copy every line.
        let matches = self.matches.into_iter().map(|Match { path, line, text }| {
            object([("path", path.into()), ("line", line.into()), ("text", text.into())])
        });
        object([("matches", matches.collect())])
    }
}

fn grep(
    directory: &Directory,
    GrepArguments { pattern, path, include }: GrepArguments,
    call: &mut Call,
) -> Result<Matches, ToolError> {
    let regex = Regex::new(&pattern).map_err(ToolError::failed)?;
    let include = include
        .map(|include| matcher(&format!("**/{}", include.trim_start_matches("./"))))
        .transpose()?;
    let mut search = Search { regex, matches: Vec::new(), text_bytes: 0 };
    for_each_file(
        directory,
        &mut WalkBuilder::new(directory.require(&path.unwrap_or_default())?),
        call,
        |path, real, call| {
            let path = directory.shown(path);
            if include.as_ref().is_none_or(|include| include.is_match(&path)) {
                let file = directory.open_file(real).map_err(cannot_read(&path))?;
                search.file(file, &path, call)?;
            }
            Ok(search.matches.len())
        },
    )?;
    Ok(Matches { matches: search.matches })
}

/// A search cannot tell how large it will grow, so once it is not small it takes the whole budget.
struct Search {
    regex: Regex,
    matches: Vec<Match>,
    text_bytes: u64,
}

impl Search {
    fn file(&mut self, file: impl Read, path: &str, call: &mut Call) -> Result<(), ToolError> {
        let mut text = crate::utf8(file);
        let mut start = Vec::new();
        (&mut text).take(64 << 10).read_to_end(&mut start).map_err(cannot_read(path))?;
        if start.contains(&0) {
            return Ok(());
        }
        let mut reader = BufReader::with_capacity(64 << 10, start.chain(text));
        let mut read_line = |buffer: &mut Vec<u8>, limit| {
            (&mut reader).take(limit).read_until(b'\n', buffer).map_err(cannot_read(path))
        };
        let mut buffer = Vec::new();
        for number in 1.. {
            buffer.clear();
            let length = read_line(&mut buffer, SMALL_BYTES)? as u64;
            if length == 0 || self.matches.len() > MAX_RESULTS {
                break;
            }
            if length == SMALL_BYTES && !buffer.ends_with(b"\n") {
                call.reserve(BUDGET_BYTES)?;
                read_line(&mut buffer, MAX_FILE_BYTES - SMALL_BYTES)?;
            }
            let line =
                buffer.strip_suffix(b"\r\n").or(buffer.strip_suffix(b"\n")).unwrap_or(&buffer);
            if self.regex.is_match(line) {
                self.make_room(line.len(), call)?;
                let text = String::from_utf8_lossy(line).into_owned();
                self.matches.push(Match { path: path.to_owned(), line: number, text });
            }
        }
        Ok(())
    }

    fn make_room(&mut self, line_bytes: usize, call: &mut Call) -> Result<(), ToolError> {
        self.text_bytes += line_bytes as u64;
        if self.text_bytes > MAX_FILE_BYTES {
            return Err(ToolError::failed(format!(
                "the matching lines are past the limit of {MAX_FILE_BYTES} bytes; narrow the search"
            )));
        }
        if self.text_bytes + self.matches.len() as u64 * MATCH_BYTES > SMALL_BYTES {
            call.reserve(BUDGET_BYTES)?;
        }
        Ok(())
    }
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

impl Answer for Contents {
    fn into_json(self) -> Json {
        // `json!` would copy the text.
        object([
            ("path", self.path.into()),
            ("content", self.content.into()),
            ("total_lines", self.total_lines.into()),
        ])
    }
}

fn object<const N: usize>(fields: [(&str, Json); N]) -> Json {
    fields.into_iter().collect()
}

fn read(
    directory: &Directory,
    ReadArguments { file_path, offset, limit }: ReadArguments,
    call: &mut Call,
) -> Result<Contents, ToolError> {
    let real = directory.require(&file_path)?;
    let path = file_path.to_string_lossy().into_owned();
    let file = directory.open_file(&real).map_err(cannot_read(&path))?;
    let bytes = file.metadata().map_err(cannot_read(&path))?.len();
    if bytes > MAX_FILE_BYTES {
        let error = io::Error::other(format!("it is past the limit of {MAX_FILE_BYTES} bytes"));
        return Err(cannot_read(&path)(error));
    }
    call.reserve(bytes)?;
    let mut content = read_text(file.take(MAX_FILE_BYTES), bytes).map_err(cannot_read(&path))?;
    let total_lines = content.lines().count();
    keep_lines(&mut content, offset.map_or(0, |first| first.get() - 1), limit);
    Ok(Contents { path, content, total_lines })
}

fn cannot_read(path: &str) -> impl Fn(io::Error) -> ToolError {
    move |error| ToolError::failed(format!("cannot read {path:?}: {error}"))
}
