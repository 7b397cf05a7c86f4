//! The library's names, as programs see them.

use smol_str::{SmolStr, format_smolstr};

use super::build;
use crate::ir::{Constant, Expr, ExprKind};
use crate::library::{self, Member};
use crate::source::Span;
use crate::syntax::ast::{Suffix, SuffixKind};

/// A module or a member, and the suffixes that follow its dotted name.
pub(super) struct Global<'s> {
    pub(super) path: SmolStr,
    /// Nothing if the last part of the path names no member of the part before.
    pub(super) member: Option<Member>,
    pub(super) span: Span,
    pub(super) rest: &'s [Suffix],
}

/// What a dotted name means. Private builtins are left out.
pub(super) fn find(path: &str) -> Option<Member> {
    if path.starts_with('_') { None } else { library::find(path) }
}

/// The dotted name that `name` stands for in a program that neither binds nor imports it. Models
/// often use these members without importing them.
pub(super) fn implicit_import(name: &str) -> Option<SmolStr> {
    let module = match name {
        "Counter" | "OrderedDict" | "defaultdict" | "deque" | "namedtuple" => "collections",
        "date" | "timedelta" | "timezone" => "datetime",
        "Decimal" | "ROUND_DOWN" | "ROUND_HALF_EVEN" | "ROUND_HALF_UP" | "ROUND_UP" => "decimal",
        "SequenceMatcher" | "get_close_matches" => "difflib",
        "cmp_to_key" | "lru_cache" | "partial" | "reduce" | "wraps" => "functools",
        "StringIO" => "io",
        "chain" | "combinations" | "groupby" | "islice" | "zip_longest" => "itertools",
        "ceil" | "floor" | "sqrt" => "math",
        "attrgetter" | "itemgetter" => "operator",
        "Path" | "PurePath" | "PurePosixPath" => "pathlib",
        "mean" | "median" | "stdev" => "statistics",
        "sleep" => "time",
        "urlencode" | "urljoin" | "urlparse" => "urllib.parse",
        "ZoneInfo" => "zoneinfo",
        _ => return None,
    };
    Some(format_smolstr!("{module}.{name}"))
}

/// Follows fields from `member`, which `path` names, for as long as they name members in turn.
pub(super) fn resolve<'s>(
    path: SmolStr,
    member: Member,
    span: Span,
    suffixes: &'s [Suffix],
) -> Global<'s> {
    let mut global = Global { path, member: Some(member), span, rest: suffixes };
    while let Some(Member::Module | Member::Class(_)) = global.member
        && let [Suffix { kind: SuffixKind::Field(field), span }, rest @ ..] = global.rest
        && field != "__name__"
    {
        let mut path = format_smolstr!("{}.{field}", global.path);
        // Models forget whether they imported the module or the class.
        if global.path == "datetime" && find(&path).is_none() {
            let on_class = format_smolstr!("datetime.{path}");
            if find(&on_class).is_some() {
                path = on_class;
            }
        }
        global = Global { member: find(&path), path, span: global.span.to(*span), rest };
    }
    if global.path == "datetime" && !global.rest.is_empty() {
        global.member = find("datetime.datetime");
    }
    global
}

/// Nothing for a module, which is not a value.
pub(super) fn value(member: Member, span: Span) -> Option<Expr> {
    let constant = match member {
        Member::Module => return None,
        Member::Function(builtin) => return Some(Expr::new(span, ExprKind::Builtin(builtin))),
        Member::Class(class) => return Some(Expr::new(span, ExprKind::Class(class))),
        Member::Constant(library::Constant::Computed(builtin)) => {
            return Some(build::call_builtin(span, builtin, []));
        }
        Member::Constant(library::Constant::Int(integer)) => Constant::Int(integer),
        Member::Constant(library::Constant::Float(float)) => Constant::Float(float),
        Member::Constant(library::Constant::Text(text)) => {
            Constant::Text(SmolStr::new_static(text))
        }
    };
    Some(build::constant(span, constant))
}

pub(super) fn is_value(path: &str) -> bool {
    !matches!(find(path), None | Some(Member::Module))
}

pub(super) fn is_callable(member: Option<Member>) -> bool {
    matches!(member, Some(Member::Function(_) | Member::Class(_)))
}

/// The dotted name of the builtin or class that `callee` is, or else nothing.
pub(super) fn path_of(callee: &Expr) -> &'static str {
    match callee.kind {
        ExprKind::Builtin(builtin) => library::path_of(builtin),
        ExprKind::Class(class) => library::constructor(class).map_or(class.name, library::path_of),
        _ => "",
    }
}

/// Whether a call of `callee` is sure not to give a function.
pub(super) fn gives_data(callee: &Expr) -> bool {
    matches!(callee.kind, ExprKind::Builtin(builtin) if library::rows::gives_list(builtin))
        || matches!(
            path_of(callee),
            "dict"
                | "float"
                | "int"
                | "len"
                | "list"
                | "round"
                | "set"
                | "sorted"
                | "str"
                | "sum"
                | "tuple"
                | "json.loads"
                | "parse_csv"
                | "result"
        )
}

/// Whether a dotted name is of a module that only annotations need.
pub(super) fn is_for_annotations(path: &str) -> bool {
    let package = path.split('.').next().unwrap_or_default();
    matches!(package, "typing" | "typing_extensions" | "__future__")
}

/// The members of a module or class, sorted. Those of the empty path need no import.
pub(super) fn members(path: &str) -> Vec<&'static str> {
    let member = |full: &'static str| {
        let (parent, name) = full.rsplit_once('.').unwrap_or(("", full));
        (parent == path && !name.starts_with('_')).then_some(name)
    };
    let mut names: Vec<_> = library::paths().filter_map(member).collect();
    names.sort_unstable();
    names
}

/// The first module, by name, that has such a member.
pub(super) fn module_with(name: &str) -> Option<&'static str> {
    let owner = |full: &'static str| {
        let module = full.strip_suffix(name)?.strip_suffix('.')?;
        matches!(find(module), Some(Member::Module)).then_some(module)
    };
    library::paths().filter_map(owner).min()
}
