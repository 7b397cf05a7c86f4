//! Reading a program's text.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use agent_jit_core::Limits;
use agent_jit_local::utf8;

use crate::arguments::Input;

pub(crate) struct SourceFile {
    pub(crate) name: String,
    pub(crate) text: String,
}

pub(crate) fn read_source(input: &Input) -> Result<SourceFile, String> {
    if input.file.is_none() && io::stdin().is_terminal() {
        return Err(
            "no program was given; name a file, pipe one in, or write - to type one".to_owned()
        );
    }
    let file = input.file.as_deref().filter(|file| *file != Path::new("-"));
    let name = file.map_or("<stdin>".to_owned(), |file| file.display().to_string());
    let read = || {
        let reader: Box<dyn Read> =
            if let Some(file) = file { Box::new(File::open(file)?) } else { Box::new(io::stdin()) };
        let (limit, mut bytes) = (Limits::default().source_bytes, Vec::new());
        if utf8(reader).take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
            // The compiler refuses it by its length alone, so where it was cut does not matter.
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
        io::read_to_string(bytes.as_slice())
    };
    let text = read().map_err(|error| format!("cannot read the program {name}: {error}"))?;
    Ok(SourceFile { name, text })
}

/// For a resumed run, which has a program of its own: nothing, if there is no file and none is piped in.
pub(crate) fn read_optional_source(input: &Input) -> Result<Option<SourceFile>, String> {
    if input.file.is_some() {
        return read_source(input).map(Some);
    }
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let piped = read_source(input)?;
    Ok(if piped.text.trim().is_empty() { None } else { Some(piped) })
}
