//! Names from Python and JavaScript that the language lacks, and what to write instead.

pub(super) const REFLECTION: &str =
    "objects cannot be inspected or changed by reflection; use dicts";

const FILES: &str = "files are reached only through tools";
const OUTSIDE: &str = "the outside is reached only through tools";

/// Whether `name` is one of Python's special attributes, such as `__dict__`.
pub(super) fn is_special(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}

/// For a name that is used as a value.
pub(super) fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "_" => {
            "it is the item only inside map, filter, compute or key=; \
             write key=_.field, xs.field, or f(x) for x in xs"
        }
        "undefined" | "nil" | "none" | "NULL" => "write None",
        "__file__" => FILES,
        _ => return None,
    })
}

/// For a builtin, a module or a module's member, by its dotted name.
pub(super) fn for_global(path: &str) -> Option<&'static str> {
    let (package, member) = path.split_once('.').unwrap_or(("", path));
    Some(match (package, member) {
        ("", "open") | ("glob" | "shutil" | "tempfile", _) | ("io", "open") => FILES,
        ("pathlib", _) if member.contains('.') => FILES,
        ("sys", "stdin" | "argv" | "stdin.read") => OUTSIDE,
        ("os", "environ" | "getenv") => OUTSIDE,
        ("os", _) => FILES,
        ("", "input")
        | ("subprocess" | "sqlite3", _)
        | ("requests" | "httpx" | "aiohttp" | "socket" | "smtplib", _) => OUTSIDE,
        ("urllib", _) if member.starts_with("request") => OUTSIDE,
        ("", "eval" | "exec" | "compile" | "__import__") | ("importlib", _) => {
            "code cannot be made at run time; for data write json.loads or ast.literal_eval"
        }
        ("", "getattr") => "write x[name] or x.get(name, default)",
        ("", "hasattr") => "write name in x, or isinstance(x, dict)",
        ("", "setattr") => "write x[name] = value",
        ("", "delattr") => "write del x[name]",
        ("", "vars" | "dir") => "data is plain dicts; write x.keys() or x.items()",
        ("", "globals" | "locals") => {
            "to choose by name write a dict: {\"a\": tool_a, \"b\": tool_b}[name](...)"
        }
        ("inspect", _) => REFLECTION,
        ("", "hash") => {
            "use the value itself as a key, or hashlib.sha256(text.encode()).hexdigest()"
        }
        ("", "id") => "compare objects with `is`, or key them by a field",
        ("", "super" | "property" | "staticmethod" | "classmethod")
        | ("dataclasses" | "enum" | "abc" | "pydantic", _) => {
            "classes cannot be defined; use dicts and functions"
        }
        ("", "exit" | "quit") => "to stop early write return",
        ("random" | "secrets" | "uuid", _) => {
            "a program has no randomness; take the first items, or derive an id with hashlib"
        }
        ("concurrent" | "threading" | "multiprocessing", _) | ("Promise", _) => {
            "independent reads overlap by themselves; write a plain loop or [f(x) for x in xs]"
        }
        ("asyncio", _) => "independent reads overlap by themselves; write the plain calls",
        ("pandas" | "numpy" | "pd" | "np", _) => "use lists of dicts, with Counter and statistics",
        ("dateutil", _) => "write datetime.fromisoformat(text) or datetime.strptime(text, format)",
        ("pytz", _) => "write ZoneInfo(name)",
        ("logging" | "warnings", _) | ("console", "log") => "write print(...)",
        ("traceback", _) => "write str(error)",
        ("contextlib", _) => "only `with suppress(...):` is supported; write try and finally",
        ("", "count") => "write len(xs), or Counter(xs)",
        ("", "avg" | "average") => "write statistics.mean(xs)",
        ("Math", _) => "write math, in lower case",
        ("JSON", _) => "write json.loads(text) or json.dumps(value)",
        _ => return None,
    })
}

pub(crate) fn for_method(name: &str) -> Option<&'static str> {
    Some(match name {
        "push" => "write .append(x)",
        "json" => "write json.loads(text), unless the tool already gives the value",
        "map" | "filter" | "forEach" | "flatMap" => "write a comprehension",
        "includes" | "contains" | "has" | "has_key" => "write x in xs",
        "toLowerCase" => "write .lower()",
        "toUpperCase" => "write .upper()",
        "trim" => "write .strip()",
        "absolute" | "chmod" | "exists" | "expanduser" | "glob" | "is_dir" | "is_file"
        | "is_symlink" | "iterdir" | "mkdir" | "open" | "read_bytes" | "read_text" | "rename"
        | "resolve" | "rglob" | "rmdir" | "stat" | "touch" | "unlink" | "write_bytes"
        | "write_text" => FILES,
        "debug" | "info" | "warning" | "error" | "exception" => "to log, write print(...)",
        "send" | "throw" => "a generator only gives items; pass what it needs as an argument",
        _ => return None,
    })
}

/// For a keyword that the builtin `callee` does not take.
pub(crate) fn for_keyword(callee: &str, keyword: &str) -> Option<&'static str> {
    Some(match (callee, keyword) {
        ("sum" | "any" | "all", "key") => "pass (x.field for x in xs)",
        (_, "on_error" | "ignore_errors" | "continue_on_error") => {
            "to go on after a failure wrap the call: \
             map(xs, try(tool(...))) gives {ok, value, error} for each"
        }
        (_, "parallel" | "max_concurrency") => {
            "reads overlap by themselves; concurrency=N on map sets how many"
        }
        _ => return None,
    })
}
