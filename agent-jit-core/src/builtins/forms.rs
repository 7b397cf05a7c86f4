//! The builtins that decide when their arguments run. The checker lowers each to a core form.

use super::{Arity, Body, Builtin, ITEMS, Parameter, ROWS, any, number, text};
use crate::check::{Bound, Checker, Typed, control, per_item, steps};

pub(super) const fn form(
    names: &'static [&'static str],
    parameters: &'static [Parameter],
    doc: &'static str,
    lower: fn(&mut Checker<'_>, Bound<'_>) -> Typed,
) -> Builtin {
    Builtin { names, parameters, doc, body: Body::Form(lower) }
}

const FIELDS: Parameter = any(&["field"]).arity(Arity::Fields);

pub(super) const PER_ITEM: &[Builtin] = &[
    form(
        &["map"],
        &[ROWS, any(&["expr", "tool"]), number(&["concurrency"]).keyword()],
        "`expr` for each item, in order. `concurrency` caps the items in progress, and lets their effects overlap.",
        per_item::map,
    ),
    form(
        &["filter"],
        &[ROWS, any(&["test", "pred"]).optional(), FIELDS],
        "The items that pass `test` and whose named fields equal the values given.",
        per_item::filter,
    ),
    form(
        &["select"],
        &[ROWS, any(&["test", "pred"])],
        "`filter` with a test that must be a boolean.",
        per_item::select,
    ),
    form(
        &["compute"],
        &[ROWS, FIELDS],
        "Each row with fields added or replaced. A later field can use an earlier one.",
        per_item::compute,
    ),
    form(
        &["flatten"],
        &[ROWS],
        "The items of the inner lists, one level deep. Other items are kept.",
        per_item::flatten,
    ),
    form(
        &["reduce"],
        &[any(&["step", "function"]), ITEMS, any(&["start", "initial"])],
        "The last result of `lambda total, x:` over the items in turn, with `total` first being `start`.",
        steps::reduce,
    ),
];

pub(super) const CONTROL: &[Builtin] = &[
    form(
        &["try"],
        &[any(&["expr"]), any(&["default"]).optional()],
        "`{ok, value, error}`; or with `default`, the value or else the default. Catches tool and data errors only.",
        control::attempt,
    ),
    form(
        &["paginate"],
        &[any(&["call"]), number(&["max_pages"]).keyword(), any(&["while"]).keyword()],
        "The list of pages from calling a tool again and again, with `_` as the previous page and `_n` as the page number, from 1. At most 20 by default.",
        steps::paginate,
    ),
    form(
        &["tool"],
        &[text(&["name"]), FIELDS],
        "Calls the tool with exactly this literal name.",
        control::tool_by_name,
    ),
    form(&["result"], &[text(&["run"])], "The whole value of an earlier run.", control::recall),
];
