//! Names from Python and JavaScript that the language lacks, and what to write instead.

use crate::types::{Kinds, Type};

pub(super) const FUNCTION_AS_VALUE: &str =
    "functions are not values; call it, or give a lambda directly to map, filter or key=";
pub(super) const ACCUMULATE: &str = "build the result in one expression: [f(x) for x in xs if test], sum(...), {k: v for ...} or reduce(lambda total, x: ..., xs, start)";

pub(super) const MATCH_IS_TEXT: &str =
    "re.search gives the matched text; for a group write re.findall(pattern, text)[0]";

pub(super) fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "_" => {
            "it is the item only inside map, filter, compute or key=; write key=_.field, xs.field, or f(x) for x in xs"
        }
        "re" => "the flags are re.I, re.M, re.S and re.X",
        "undefined" | "nil" | "none" | "NULL" => "write None",
        _ => return None,
    })
}

pub(super) fn for_function(name: &str) -> Option<&'static str> {
    let (module, last) = name.rsplit_once('.').unwrap_or(("", name));
    Some(match (module, last) {
        ("" | "collections", "Counter") => {
            "write count_by(xs, key), which gives [{key, count}], most first"
        }
        ("" | "collections", "defaultdict") | ("" | "itertools", "groupby") => {
            "write group_by(xs, key), which gives [{key, items}]"
        }
        ("", "print") | ("console", "log") => "only the returned value is shown; return it",
        ("", "type") => "write isinstance(x, dict)",
        ("", "pow") => "write x ** y",
        ("", "repr" | "format") => "write an f-string, as in f\"{x!r}\" or f\"{x:.2f}\"",
        ("", "hasattr" | "getattr") => {
            "test for a field with \"name\" in x, or read it with x.get(\"name\")"
        }
        ("", "open" | "eval" | "exec" | "input") | ("os" | "subprocess" | "requests", _) => {
            "the outside is reached only through tools"
        }
        ("", "count") => "write len(xs), or count_by(xs, key)",
        ("" | "statistics", "mean" | "avg" | "average") => "write sum(xs) / len(xs)",
        ("" | "asyncio" | "Promise", "gather") | ("Promise", "all") => {
            "independent calls overlap by themselves; write [a(), b()]"
        }
        ("math" | "Math", _) => {
            "write x ** 0.5 for a root, x // 1 to round down, -(-x // 1) to round up"
        }
        ("datetime" | "date" | "time" | "datetime.datetime", _)
        | ("", "timedelta" | "datetime") => {
            "times are ISO text: now(), today(), add_days(t, n), days_between(a, b), hours_between(a, b)"
        }
        ("JSON", _) => "write json.loads(text) or json.dumps(value)",
        ("re", "compile" | "finditer") => {
            "pass the pattern each time, as in re.findall(pattern, text)"
        }
        ("shlex", _) => "write shell_quote(text)",
        ("csv", _) => "write parse_csv(text)",
        _ => return None,
    })
}

pub(super) fn for_method(name: &str) -> Option<&'static str> {
    Some(match name {
        "append" | "extend" | "push" | "insert" | "add" => {
            "lists cannot be changed; write [f(x) for x in xs if test], or xs = xs + [x] outside a loop"
        }
        "update" | "setdefault" => {
            "objects cannot be changed; write {**a, **b}, or group_by(xs, key)"
        }
        "pop" | "remove" | "clear" => {
            "values cannot be changed; write xs[-1], xs[:-1] or a comprehension with a test"
        }
        "sort" | "reverse" => "write xs = sorted(xs, key=...) or reversed(xs)",
        "group" | "groups" | "groupdict" => MATCH_IS_TEXT,
        "most_common" => "write count_by(xs, key)[:n]",
        "format" => "write an f-string",
        "center" => "write a format spec, as in f\"{x:^10}\"",
        "copy" => "values never change, so use the value itself",
        "json" => "write json.loads(text)",
        "map" | "filter" | "forEach" | "flatMap" => {
            "write a comprehension, or map(xs, expr) and filter(xs, test)"
        }
        "includes" | "contains" => "write x in xs",
        "union" | "intersection" | "difference" | "issubset" => {
            "write set(a + b), set(a) & set(b), set(a) - set(b) or set(a) <= set(b)"
        }
        "isoformat" | "strftime" | "date" => "times are ISO text already; slice them, as in t[:10]",
        "toLowerCase" | "casefold" => "write .lower()",
        "trim" => "write .strip()",
        _ => return None,
    })
}

pub(super) fn for_keyword(name: &str) -> Option<&'static str> {
    Some(match name {
        "on_error" | "ignore_errors" | "continue_on_error" => {
            "to go on after a failure wrap the call: map(xs, try(tool(...))) gives {ok, value, error} for each"
        }
        "parallel" | "max_concurrency" => {
            "reads overlap by themselves; concurrency=N on map sets how many"
        }
        _ => return None,
    })
}

/// How to get one of the `wanted` kinds from `value`, as the end of a message.
pub(super) fn conversion(value: &str, ty: &Type, wanted: Kinds) -> String {
    if ty.is_match() && wanted.meets(Kinds::CONTAINER) {
        format!("; {MATCH_IS_TEXT}")
    } else if ty.is(Kinds::TEXT) && wanted.meets(Kinds::CONTAINER) {
        format!("; write json.loads({value}), {value}.splitlines() or list({value})")
    } else if ty.is(Kinds::LIST) && ty.item().may_be(wanted) && !wanted.meets(Kinds::OBJECT) {
        format!("; take one item with {value}[0], or all with ... for x in {value}")
    } else if ty.is(Kinds::LIST) && wanted == Kinds::OBJECT {
        format!("; to look up pairs or groups by key write dict({value})")
    } else if ty.is(Kinds::NUMBER) && wanted.meets(Kinds::TEXT) && !wanted.meets(Kinds::LIST) {
        format!("; write str({value})")
    } else if ty.is(Kinds::TEXT) && wanted.meets(Kinds::NUMBER) && !matches!(ty, Type::Literal(_)) {
        format!("; write int({value}) or float({value})")
    } else {
        String::new()
    }
}
