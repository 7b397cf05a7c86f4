//! The case files under `data/`.

use crate::harness::{cases, check, tools};

macro_rules! case_files {
    ($($name:ident),*) => {
        $(
            #[test]
            fn $name() {
                check(&tools(), cases(include_str!(concat!("data/", stringify!($name), ".txt"))));
            }
        )*
    };
}

case_files!(
    syntax,
    per_item,
    builtins,
    names,
    values,
    python,
    dates_and_numbers,
    checking,
    library
);

#[test]
fn how_a_file_was_saved_changes_neither_verdict_nor_lines() {
    let layouts: [fn(&str) -> String; 5] = [
        |source| source.replace('\n', "\r\n") + "\r\n",
        |source| format!("\u{feff}{source}"),
        |source| format!("    {}", source.replace('\n', "\n    ")),
        |source| format!("\t{}\n\n", source.replace('\n', "\n\t")),
        |source| format!("\u{feff}  {}", source.replace('\n', "\r\n  ")),
    ];
    let syntax = cases(include_str!("data/syntax.txt"));
    for layout in layouts {
        check(&tools(), syntax.iter().map(|(source, expected)| (layout(source), *expected)));
    }
}

#[test]
fn a_markdown_fence_is_dropped_but_counts_as_a_line() {
    let fenced = [
        ("```python\nreturn 1\n```", "1"),
        ("\n  ```\r\n  if 1:\r\n    return '''a\r\n  b'''\r\n  return 0\r\n  ```\r\n", r#""a\nb""#),
        ("```\nx = 1\nreturn y\n```\n", "rejected: unknown_name@3"),
        ("```\nx = 1\nreturn [x][1]\n```\n", "error: line 3"),
    ];
    check(&tools(), fenced.map(|(source, expected)| (source.to_owned(), expected)));
}

#[test]
fn a_carriage_return_alone_is_rejected_and_hides_no_code() {
    let cases = [
        ("x = 1\rreturn x\r", "rejected: unsupported@1"),
        ("return 1 # one\r+ 2", "rejected: unsupported@1"),
        ("return 1\r", "1"),
    ];
    check(&tools(), cases.map(|(source, expected)| (source.to_owned(), expected)));
}
