//! Turning the arguments into a program's text, its tools and its place for journals.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use agent_jit_adapter::{CallContext, Registry, recorded_tools};
use agent_jit_core::{Limits, sample_tools};
use agent_jit_local::{FileStore, bash_tool, file_tools};
use etcetera::BaseStrategy;

use crate::arguments::{Common, Input};

pub(crate) struct SourceFile {
    pub(crate) name: String,
    pub(crate) text: String,
}

pub(crate) fn read_source(input: &Input) -> Result<SourceFile, String> {
    if input.file.is_none() && io::stdin().is_terminal() {
        return Err("no program was given; name a file, pipe one in, or write - to type one".to_owned());
    }
    let file = input.file.as_deref().filter(|file| *file != Path::new("-"));
    let name = file.map_or("<stdin>".to_owned(), |file| file.display().to_string());
    let read = || {
        let reader: Box<dyn Read> =
            if let Some(file) = file { Box::new(File::open(file)?) } else { Box::new(io::stdin()) };
        let (limit, mut bytes) = (Limits::default().source_bytes, Vec::new());
        if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
            // The compiler refuses it by its length alone, so where it was cut does not matter.
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
        io::read_to_string(bytes.as_slice())
    };
    let text = read().map_err(|error| format!("cannot read the program {name}: {error}"))?;
    Ok(SourceFile { name, text })
}

fn working_directory() -> Result<PathBuf, String> {
    std::env::current_dir()
        .and_then(fs::canonicalize)
        .map_err(|error| format!("cannot find the working directory: {error}"))
}

/// Runs belong to the directory that they were started in.
pub(crate) fn context() -> Result<CallContext, String> {
    Ok(CallContext::new(format!("{:?}", working_directory()?)))
}

pub(crate) fn tools(common: &Common) -> Result<Registry, String> {
    let directory = working_directory()?;
    let mut tools = match &common.tools {
        Some(file) => {
            let text = fs::read_to_string(file)
                .map_err(|error| format!("cannot read the tools file {}: {error}", file.display()))?;
            recorded_tools(&text)
                .map_err(|error| format!("{} is not a recorded-tools file: {error}", file.display()))?
        }
        None => {
            let files = file_tools(&directory)
                .map_err(|error| format!("cannot open the working directory: {error}"))?;
            files.into_iter().chain(sample_tools()).collect()
        }
    };
    tools.extend(common.allow_bash.then(|| bash_tool(&directory)));
    Registry::with_tools(tools).map_err(|error| error.to_string())
}

pub(crate) fn store(common: &Common) -> Result<FileStore, String> {
    let default = || {
        let directories = etcetera::choose_base_strategy()
            .map_err(|error| format!("{error}; say where to keep journals with --state"))?;
        Ok::<_, String>(directories.state_dir().unwrap_or_else(|| directories.data_dir()).join("agent-jit"))
    };
    Ok(FileStore::new(&common.state.clone().map_or_else(default, Ok)?))
}
