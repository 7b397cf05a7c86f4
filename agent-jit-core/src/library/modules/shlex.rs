//! `shlex`

use std::str::Chars;

use crate::library::Module;
use crate::library::modules::support::{flag_or, push};
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Value, class, raise};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("quote", &["s"], |heap, arguments| {
            if !heap.is_truthy(arguments.get(0))? {
                return quote_for_shell(heap, "");
            }
            let word = heap.text(arguments.get(0))?;
            quote_for_shell(heap, &word)
        }),
        Builtin::native("split", &["s", "comments?"], split),
        Builtin::python(
            "join",
            &["split_command"],
            "def join(split_command):
    return ' '.join([shlex.quote(word) for word in split_command])",
        ),
    ],
    ..Module::named("shlex")
};

/// The text as one word of a POSIX shell command.
pub(in crate::library) fn quote_for_shell(heap: &mut Heap, word: &str) -> Fallible<Value> {
    const QUOTED_QUOTE: &str = r#"'"'"'"#;
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"@%+=:,./-_".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_safe) {
        return heap.new_str(word);
    }
    heap.check_room(word.len() + word.matches('\'').count() * QUOTED_QUOTE.len())?;
    heap.new_string(format!("'{}'", word.replace('\'', QUOTED_QUOTE)))
}

fn split(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(0))?;
    let has_comments = flag_or(heap, arguments.given(1), false)?;
    heap.step(text.len() / 4)?;
    let mut characters = text.chars();
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    loop {
        let next = characters.next();
        let is_comment = has_comments && next == Some('#');
        if is_comment {
            characters.find(|character| *character == '\n');
        }
        match next {
            Some('\\') => word.get_or_insert_default().push(escaped(&mut characters)?),
            Some(quote @ ('\'' | '"')) => {
                read_quoted(&mut characters, quote, word.get_or_insert_default())?;
            }
            Some(character) if !is_comment && !" \t\r\n".contains(character) => {
                word.get_or_insert_default().push(character);
            }
            _ => {
                if let Some(word) = word.take() {
                    let word = heap.new_string(word)?;
                    push(heap, &mut words, word)?;
                }
            }
        }
        if next.is_none() {
            return heap.new_list(words);
        }
    }
}

fn escaped(characters: &mut Chars<'_>) -> Fallible<char> {
    characters.next().ok_or_else(|| Fault::new(&class::VALUE_ERROR, "No escaped character"))
}

fn read_quoted(characters: &mut Chars<'_>, quote: char, word: &mut String) -> Fallible<()> {
    while let Some(character) = characters.next() {
        match character {
            _ if character == quote => return Ok(()),
            '\\' if quote == '"' => match escaped(characters)? {
                special @ ('"' | '\\') => word.push(special),
                other => word.extend(['\\', other]),
            },
            _ => word.push(character),
        }
    }
    raise!(VALUE_ERROR, "No closing quotation")
}
