//! The parts of `os` and `os.path` that only work on text. Paths are POSIX paths.

use super::pathlib::path_text;
use crate::library::{Constant, Module};
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Value};

const CONSTANTS: &[(&str, Constant)] = &[("sep", Constant::Text("/"))];

pub(super) static MODULE: Module = Module {
    functions: &[Builtin::native("fspath", &["path"], |heap, arguments| {
        let path = path_text(heap, arguments.get(0))?;
        heap.new_text(path)
    })],
    constants: &[("sep", Constant::Text("/")), ("linesep", Constant::Text("\n"))],
    ..Module::named("os")
};

pub(super) static PATH: Module =
    Module { functions: FUNCTIONS, constants: CONSTANTS, ..Module::named("os.path") };

pub(super) static POSIX_PATH: Module =
    Module { functions: FUNCTIONS, constants: CONSTANTS, ..Module::named("posixpath") };

static FUNCTIONS: &[Builtin] = &[
    Builtin::native("basename", &["p"], |heap, arguments| {
        let path = path_text(heap, arguments.get(0))?;
        heap.new_str(split(heap, &path)?.1)
    }),
    Builtin::native("dirname", &["p"], |heap, arguments| {
        let path = path_text(heap, arguments.get(0))?;
        heap.new_str(split(heap, &path)?.0)
    }),
    Builtin::native("split", &["p"], |heap, arguments| {
        let path = path_text(heap, arguments.get(0))?;
        new_pair(heap, split(heap, &path)?)
    }),
    Builtin::native("splitext", &["p"], |heap, arguments| {
        let path = path_text(heap, arguments.get(0))?;
        let name = split(heap, &path)?.1.trim_start_matches('.');
        let extension = name.rfind('.').map_or(0, |dot| name.len() - dot);
        new_pair(heap, path.split_at(path.len() - extension))
    }),
    Builtin::native("isabs", &["s"], |heap, arguments| {
        Ok(path_text(heap, arguments.get(0))?.starts_with('/').into())
    }),
    Builtin::native("join", &["a", "*p"], join),
    Builtin::native("normpath", &["path"], normalize),
    Builtin::native("_relative_path", &["path", "start"], relative),
    Builtin::python(
        "relpath",
        &["path", "start?"],
        "def relpath(path, start='.'):
    if not path:
        raise ValueError('no path specified')
    return _relative_path(posixpath.normpath(path), posixpath.normpath(start))",
    ),
    Builtin::python(
        "commonprefix",
        &["m"],
        "def commonprefix(m):
    if not m:
        return ''
    m = [os.fspath(x) if isinstance(x, pathlib.PurePath) else x for x in m]
    first = min(m)
    last = max(m)
    length = 0
    while length < len(first) and first[length] == last[length]:
        length += 1
    return first[:length]",
    ),
    Builtin::python(
        "commonpath",
        &["paths"],
        "def commonpath(paths):
    paths = [os.fspath(path) for path in paths]
    roots = {'/' if path.startswith('/') else '' for path in paths}
    if len(roots) != 1:
        raise ValueError('commonpath needs paths that are all absolute or all relative')
    parts = [[part for part in path.split('/') if part not in ('', '.')] for path in paths]
    return roots.pop() + '/'.join(posixpath.commonprefix(parts))",
    ),
];

fn new_pair(heap: &mut Heap, (first, second): (&str, &str)) -> Fallible<Value> {
    let pair = vec![heap.new_str(first)?, heap.new_str(second)?];
    heap.new_tuple(pair)
}

fn split<'p>(heap: &Heap, path: &'p str) -> Fallible<(&'p str, &'p str)> {
    heap.scan(path.len())?;
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    match folder.trim_end_matches('/') {
        "" => Ok((folder, name)),
        trimmed => Ok((trimmed, name)),
    }
}

fn join(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut path = String::new();
    for part in std::iter::once(&arguments.get(0)).chain(arguments.rest) {
        let part = path_text(heap, *part)?;
        if part.starts_with('/') {
            path.clear();
        } else if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        ops::append(heap, &mut path, &part)?;
    }
    heap.new_string(path)
}

fn parts_of<'p>(heap: &Heap, path: &'p str) -> Fallible<Vec<&'p str>> {
    heap.check_room_for_items(path.len() / 2)?;
    Ok(path.split('/').filter(|part| !matches!(*part, "" | ".")).collect())
}

fn new_path(heap: &mut Heap, root: &str, parts: &[&str]) -> Fallible<Value> {
    if root.is_empty() && parts.is_empty() {
        return heap.new_str(".");
    }
    heap.new_string(root.to_owned() + &parts.join("/"))
}

fn normalize(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let path = path_text(heap, arguments.get(0))?;
    // POSIX gives exactly two leading slashes a meaning of their own.
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut kept = Vec::new();
    for part in parts_of(heap, &path)? {
        let can_climb = kept.last().map_or(!root.is_empty(), |last| *last != "..");
        if part == ".." && can_climb {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    new_path(heap, root, &kept)
}

/// Both paths are normalized.
fn relative(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let path = heap.text(arguments.get(0))?;
    let start = heap.text(arguments.get(1))?;
    let target = parts_of(heap, &path)?;
    let origin = parts_of(heap, &start)?;
    let climbs = target.first() == Some(&"..") || origin.first() == Some(&"..");
    if path.starts_with('/') != start.starts_with('/') || climbs {
        return Err(Fault::unsupported(
            "there is no current directory; give relpath two absolute paths",
        ));
    }
    let shared = target.iter().zip(&origin).take_while(|(a, b)| a == b).count();
    let mut parts = vec![".."; origin.len() - shared];
    parts.extend(target.iter().skip(shared));
    new_path(heap, "", &parts)
}
