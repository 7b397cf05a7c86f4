//! The builtins. Each is one entry: its names, parameters, documentation, type rule and evaluation.

mod args;
mod data;
mod forms;
mod lists;
mod methods;
mod numbers;
mod regexes;
mod rows;
mod strings;
mod time;

use std::sync::LazyLock;

pub(crate) use args::{Args, Types};
use foldhash::HashMap;
pub(crate) use numbers::type_test;
pub(crate) use regexes::regex_flag;
pub(crate) use time::timestamp_text;

use crate::check::{Bound, Checker, Typed};
use crate::diagnostic::Code;
use crate::error::{ErrorKind, Fallible, RunError};
use crate::meter::Meter;
use crate::types::{Kinds, Type};
use crate::value::Value;

#[derive(Debug)]
pub(crate) struct Builtin {
    /// The first is the one shown. A method's starts with a dot, and its first parameter is the receiver.
    pub(crate) names: &'static [&'static str],
    pub(crate) parameters: &'static [Parameter],
    pub(crate) doc: &'static str,
    pub(crate) body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    Function(Function),
    /// It controls when or how often its arguments are evaluated, so it lowers to a core form of its own.
    Form(fn(&mut Checker<'_>, Bound<'_>) -> Typed),
}

/// An objection to constant arguments: which one, and why.
pub(crate) type Objection = (usize, Code, String);
type TypeRule = fn(Types<'_>) -> Type;
type Evaluation = fn(&mut Meter, Args<'_>) -> Fallible<Value>;

#[derive(Debug)]
pub(crate) struct Function {
    name: &'static str,
    pub(crate) result: TypeRule,
    pub(crate) objection: fn(Types<'_>) -> Option<Objection>,
    evaluate: Evaluation,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Parameter {
    /// The first is the one shown.
    pub(crate) names: &'static [&'static str],
    pub(crate) kinds: Kinds,
    pub(crate) arity: Arity,
    pub(crate) role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arity {
    Required,
    Optional,
    /// Optional, and only by name.
    Keyword,
    /// Required, and only by name.
    RequiredKeyword,
    /// Every remaining positional argument; at least this many. It must be the last parameter.
    Rest(usize),
    /// Every remaining keyword argument.
    Fields,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    /// A per-item argument over the first parameter. The function gets the list of its results.
    Key,
    /// A field's name, which may also be written `_.name`.
    FieldName,
    /// Several positional arguments stand for a list of them, as in `max(a, b)`.
    ListOrSeveral,
    /// A type's name such as `dict`, or a tuple of them. The function gets the list of the names.
    TypeNames,
    /// Python takes it, and it could change nothing here. It is not evaluated.
    Ignored,
}

impl Parameter {
    const fn new(names: &'static [&'static str], kinds: Kinds) -> Self {
        Self { names, kinds, arity: Arity::Required, role: Role::Value }
    }

    const fn arity(self, arity: Arity) -> Self {
        Self { arity, ..self }
    }

    const fn optional(self) -> Self {
        self.arity(Arity::Optional)
    }

    const fn keyword(self) -> Self {
        self.arity(Arity::Keyword)
    }

    const fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }
}

const fn any(names: &'static [&'static str]) -> Parameter {
    Parameter::new(names, Kinds::ANY)
}

const fn list(names: &'static [&'static str]) -> Parameter {
    Parameter::new(names, Kinds::LIST)
}

const fn text(names: &'static [&'static str]) -> Parameter {
    Parameter::new(names, Kinds::TEXT)
}

const fn number(names: &'static [&'static str]) -> Parameter {
    Parameter::new(names, Kinds::NUMBER)
}

const fn flag(names: &'static [&'static str]) -> Parameter {
    Parameter::new(names, Kinds::BOOL).keyword()
}

/// The list that a builtin works on.
const ROWS: Parameter = list(&["xs", "source"]);
/// The same, where Python would also take an object for its keys.
const ITEMS: Parameter = Parameter::new(&["xs", "source"], Kinds::CONTAINER);
const KEY: Parameter = any(&["key", "by"]).optional().role(Role::Key);

const fn function(
    names: &'static [&'static str],
    parameters: &'static [Parameter],
    doc: &'static str,
    result: TypeRule,
    evaluate: Evaluation,
) -> Builtin {
    let name = if let [first, ..] = names { *first } else { "" };
    Builtin {
        names,
        parameters,
        doc,
        body: Body::Function(Function { name, result, objection: |_| None, evaluate }),
    }
}

impl Builtin {
    /// Adds a compile-time check of the arguments.
    const fn objecting(mut self, objection: fn(Types<'_>) -> Option<Objection>) -> Self {
        if let Body::Function(function) = &mut self.body {
            function.objection = objection;
        }
        self
    }

    pub(crate) fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }

    pub(crate) fn is_method(&self) -> bool {
        self.name().starts_with('.')
    }

    /// How a call is written, such as `take(xs, count)`.
    pub(crate) fn usage(&self) -> String {
        let mut parameters: Vec<_> =
            self.parameters.iter().skip(usize::from(self.is_method())).collect();
        parameters.sort_by_key(|parameter| {
            matches!(parameter.arity, Arity::Keyword | Arity::RequiredKeyword)
        });
        let shown =
            parameters.into_iter().map(|parameter| match (parameter.name(), parameter.arity) {
                (name, Arity::Required) => name.to_owned(),
                (name, Arity::Optional) => format!("{name}?"),
                (name, Arity::Keyword) => format!("{name}=?"),
                (name, Arity::RequiredKeyword) => format!("{name}="),
                (name, Arity::Rest(_)) => format!("{name}..."),
                (name, Arity::Fields) => format!("{name}=..."),
            });
        format!("{}({})", self.name(), shown.collect::<Vec<_>>().join(", "))
    }
}

impl Function {
    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn call(&self, meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
        meter.step(2)?;
        (self.evaluate)(meter, args).map_err(|error| match error.kind() {
            ErrorKind::Data => RunError::data(format!("{}: {}", self.name, error.message())),
            _ => error,
        })
    }
}

/// The builtins under the headings of the reference page.
pub(crate) static GROUPS: [(&str, &[Builtin]); 10] = [
    ("Per-item work", forms::PER_ITEM),
    ("Rows", rows::ALL),
    ("Lists", lists::ALL),
    ("Scalars", numbers::ALL),
    ("Text formats", data::ALL),
    ("Regular expressions", regexes::ALL),
    ("Time", time::ALL),
    ("Control", forms::CONTROL),
    ("Methods", methods::ALL),
    ("Methods that cut, pad and classify text", strings::ALL),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Builtin> {
    GROUPS.iter().flat_map(|(_, builtins)| *builtins)
}

type Index = LazyLock<HashMap<&'static str, &'static Builtin>>;

fn index(methods: bool) -> HashMap<&'static str, &'static Builtin> {
    let builtins = all().filter(|builtin| builtin.is_method() == methods);
    builtins
        .flat_map(|builtin| {
            builtin.names.iter().map(move |name| (name.trim_start_matches('.'), builtin))
        })
        .collect()
}

pub(crate) fn find_function(name: &str) -> Option<&'static Builtin> {
    static FUNCTIONS: Index = LazyLock::new(|| index(false));
    FUNCTIONS.get(name).copied()
}

pub(crate) fn find_method(name: &str) -> Option<&'static Builtin> {
    static METHODS: Index = LazyLock::new(|| index(true));
    METHODS.get(name).copied()
}

/// Whether a call by this name is the builtin even where a tool has the name too.
pub(crate) fn beats_tools(name: &str) -> bool {
    matches!(
        name,
        "map"
            | "filter"
            | "select"
            | "compute"
            | "sort"
            | "take"
            | "concat"
            | "collect"
            | "merge_by_key"
            | "join"
    )
}
