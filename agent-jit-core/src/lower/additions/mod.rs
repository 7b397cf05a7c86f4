//! What the language adds to Python. Each addition is lowered to loops and private builtins.

mod arguments;
mod control;
mod items;
mod loops;
mod reduce;
mod rows;

pub(super) use items::Item;
pub(super) use rows::{repeat_count, sort_only_first};

use super::Lowerer;
use crate::ir::Expr;
use crate::source::Span;
use crate::syntax::ast::Argument;
use arguments::{Arity, Bound, Parameter, parameter};

/// A builtin that decides for itself when and how its arguments are evaluated.
pub(super) struct Addition {
    pub(super) name: &'static str,
    parameters: &'static [Parameter],
    lower: fn(&mut Lowerer<'_>, &Bound<'_>) -> Expr,
}

const fn addition(
    name: &'static str,
    parameters: &'static [Parameter],
    lower: fn(&mut Lowerer<'_>, &Bound<'_>) -> Expr,
) -> Addition {
    Addition { name, parameters, lower }
}

const ROWS: Parameter = parameter(&["xs", "source"], Arity::Required);
const FIELDS: Parameter = parameter(&["field"], Arity::Fields);
const KEY: Parameter = parameter(&["key", "by"], Arity::Optional);
const DESCENDING: Parameter = parameter(&["desc", "descending", "reverse"], Arity::Optional);
const MERGE: &[Parameter] =
    &[parameter(&["lists"], Arity::AtLeast(2)), parameter(&["key", "on"], Arity::RequiredKeyword)];
const EXTREME: &[Parameter] = &[
    parameter(&["xs", "source"], Arity::AtLeast(1)),
    parameter(&["key", "by"], Arity::Keyword),
    parameter(&["default"], Arity::Keyword),
];

static ALL: &[Addition] = &[
    addition(
        "map",
        &[
            ROWS,
            parameter(&["expr", "tool"], Arity::Required),
            parameter(&["concurrency"], Arity::Keyword),
        ],
        loops::map,
    ),
    addition(
        "filter",
        &[ROWS, parameter(&["test", "pred"], Arity::Optional), FIELDS],
        loops::filter,
    ),
    addition("select", &[ROWS, parameter(&["test", "pred"], Arity::Required)], loops::select),
    addition("compute", &[ROWS, FIELDS], loops::compute),
    addition("take", &[ROWS, parameter(&["count", "n"], Arity::Required)], rows::take),
    addition("sort", &[ROWS, KEY, DESCENDING], rows::sort),
    addition("concat", &[parameter(&["lists"], Arity::AtLeast(1))], rows::concat),
    addition("collect", &[parameter(&["values"], Arity::AtLeast(1))], rows::collect),
    addition("merge_by_key", MERGE, rows::merge),
    addition("join", MERGE, rows::merge),
    addition("flatten", &[ROWS], rows::flatten),
    addition("chunk", &[ROWS, parameter(&["size"], Arity::Required)], rows::chunk),
    addition("unique", &[ROWS, KEY], rows::unique),
    addition("group_by", &[ROWS, parameter(&["key", "by"], Arity::Required)], rows::group_by),
    addition("count_by", &[ROWS, KEY], rows::count_by),
    addition("sorted", &[ROWS, KEY, DESCENDING], rows::sorted),
    addition("min", EXTREME, rows::extreme),
    addition("max", EXTREME, rows::extreme),
    addition(
        "reduce",
        &[
            parameter(&["step", "function"], Arity::Required),
            ROWS,
            parameter(&["start", "initial"], Arity::Optional),
        ],
        reduce::reduce,
    ),
    addition(
        "try",
        &[parameter(&["expr"], Arity::Required), parameter(&["default"], Arity::Optional)],
        control::attempt,
    ),
    addition(
        "paginate",
        &[
            parameter(&["call"], Arity::Required),
            parameter(&["max_pages"], Arity::Keyword),
            parameter(&["while"], Arity::Keyword),
        ],
        control::paginate,
    ),
    addition("tool", &[parameter(&["name"], Arity::Required), FIELDS], control::tool_by_name),
];

/// These are builtins even if a tool has the name, and whatever their arguments.
const ALWAYS_OURS: [&str; 11] = [
    "map",
    "filter",
    "select",
    "compute",
    "sort",
    "take",
    "concat",
    "collect",
    "merge_by_key",
    "join",
    "try",
];

pub(super) fn find(name: &str) -> Option<&'static Addition> {
    ALL.iter().find(|addition| addition.name == name)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|addition| addition.name)
}

pub(crate) fn beats_tools(name: &str) -> bool {
    ALWAYS_OURS.contains(&name)
}

impl Lowerer<'_> {
    /// Nothing if the call means Python's builtin of the same name.
    pub(super) fn addition_call(
        &mut self,
        addition: &'static Addition,
        arguments: &[Argument],
        span: Span,
    ) -> Option<Expr> {
        let is_pythons = match addition.name {
            "map" | "filter" => self.is_lazy(addition.name, arguments),
            "sorted" | "min" | "max" => !self.has_our_key(addition.name, arguments),
            _ => false,
        };
        if is_pythons {
            return None;
        }
        self.uses_additions |= addition.name != "reduce";
        Some(self.nested_expression(span, 3, |this| {
            match this.bind_arguments(addition, arguments, span) {
                Some(bound) => (addition.lower)(this, &bound),
                None => this.faulty_call(arguments, span),
            }
        }))
    }
}
