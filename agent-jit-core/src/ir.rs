//! The core form: a program with every name resolved and every addition to Python spelled out.
//!
//! `lower` builds it, `check` infers its types, and `compile` turns it into instructions. Unless a
//! variant says otherwise it means what Python means, with its parts evaluated in Python's order.

use std::sync::Arc;

use num_bigint::BigInt;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::library::Methods;
use crate::operator::{Binary, Comparison, Conversion, Nulls, Unary};
use crate::schemas::CompiledTool;
use crate::source::Span;
use crate::value::{Builtin, Class};

/// A whole program.
#[derive(Debug, Default)]
pub(crate) struct Module {
    /// The first is the program's own body, which has no parameters.
    pub(crate) functions: Vec<Function>,
    pub(crate) variables: Vec<Variable>,
    /// Each tool that the program can call, once.
    pub(crate) tools: Vec<Arc<CompiledTool>>,
    /// How many [`DecisionId`]s there are.
    pub(crate) decisions: u32,
}

/// An index into [`Module::functions`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(pub(crate) u32);

/// An index into [`Module::variables`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VariableId(pub(crate) u32);

/// A place where the meaning depends on types. The checker gives each one a [`Decision`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DecisionId(pub(crate) u32);

/// What the types say about a field that the program names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Decision {
    /// The type does not say whether there is such a field.
    #[default]
    Untyped,
    /// The type declares the field.
    Required,
    /// The type declares the field and lets it be absent.
    Optional,
    /// The type has no such field, so a bare name means the variable.
    Absent,
}

#[derive(Debug)]
pub(crate) struct Variable {
    /// Empty for one that lowering made up.
    pub(crate) name: SmolStr,
    /// A comprehension's variables belong to the function that it stands in.
    pub(crate) owner: FunctionId,
    /// An inner function uses it.
    pub(crate) is_captured: bool,
}

/// A `def`, a lambda, a generator expression or the program's body.
#[derive(Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: SmolStr,
    pub(crate) span: Span,
    /// In source order.
    pub(crate) parameters: Vec<Parameter>,
    /// The variables of outer functions that it, or a function inside it, uses.
    pub(crate) captures: Vec<VariableId>,
    /// Reaching its end returns `None`.
    pub(crate) body: Vec<Statement>,
    pub(crate) is_generator: bool,
    /// It is an `async def`, so a call of it runs when that is awaited.
    pub(crate) is_coroutine: bool,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) variable: VariableId,
    pub(crate) kind: ParameterKind,
    pub(crate) has_default: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParameterKind {
    PositionalOnly,
    Ordinary,
    /// `*args`
    Rest,
    KeywordOnly,
    /// `**kwargs`
    Keywords,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub(crate) span: Span,
    pub(crate) kind: StatementKind,
}

#[derive(Debug)]
pub(crate) enum StatementKind {
    Expr(Expr),
    /// `a = b = value`. A `def` is an assignment too.
    Assign {
        targets: SmallVec<[Target; 1]>,
        value: Expr,
    },
    /// `target += value`. The target is a variable, an item or a slice.
    Update {
        target: Box<Target>,
        operator: Binary,
        value: Expr,
    },
    Delete(Target),
    /// Each arm is a test and its body.
    If {
        arms: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    While {
        test: Expr,
        body: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For {
        target: Target,
        source: Expr,
        body: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Break,
    Continue,
    Return(Expr),
    /// With nothing, it raises the exception being handled again. An `assert` is an `if` and this.
    Raise(Option<Expr>),
    Try(Box<Try>),
}

#[derive(Debug)]
pub(crate) struct Try {
    pub(crate) body: Vec<Statement>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) otherwise: Vec<Statement>,
    pub(crate) finally: Vec<Statement>,
}

/// `except classes as variable:`
#[derive(Debug)]
pub(crate) struct Handler {
    pub(crate) classes: Option<Expr>,
    pub(crate) variable: Option<VariableId>,
    pub(crate) body: Vec<Statement>,
}

/// What can be assigned or deleted.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) span: Span,
    pub(crate) kind: TargetKind,
}

#[derive(Debug)]
pub(crate) enum TargetKind {
    Variable(VariableId),
    /// `base[index]`. `base.name = value` is this with a text constant.
    Item {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    Slice {
        base: Box<Expr>,
        bounds: Box<Bounds>,
    },
    /// `a, *b, c`, where `starred` is the position of `b`.
    Unpack {
        parts: Vec<Target>,
        starred: Option<usize>,
    },
}

#[derive(Debug)]
pub(crate) struct Bounds {
    pub(crate) start: Option<Expr>,
    pub(crate) stop: Option<Expr>,
    pub(crate) step: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) span: Span,
    pub(crate) kind: ExprKind,
}

/// Runs of operators are flat, so that a tree's depth is the program's nesting and not its length.
#[derive(Debug)]
pub(crate) enum ExprKind {
    Constant(Constant),
    Variable(VariableId),
    /// A builtin function as a value: `len`, `json.loads`, `str.lower`.
    Builtin(&'static Builtin),
    /// A type as a value: `int`, `ValueError`, `datetime`.
    Class(&'static Class),
    /// A closure, with the defaults of the parameters that have one, in order.
    Function {
        function: FunctionId,
        defaults: Vec<Expr>,
    },
    List(Vec<Element>),
    Tuple(Vec<Element>),
    Set(Vec<Element>),
    Dict(Vec<Entry>),
    /// An f-string.
    Template(Vec<Piece>),
    /// Applied left to right.
    Binary {
        first: Box<Expr>,
        rest: Vec<(Binary, Expr)>,
        nulls: Nulls,
    },
    Unary {
        operator: Unary,
        operand: Box<Expr>,
        nulls: Nulls,
    },
    /// With [`Nulls::PassOn`] an ordering that meets `None` gives `None`, and no boolean equals a
    /// number.
    Compare {
        first: Box<Expr>,
        rest: Vec<(Comparison, Expr)>,
        nulls: Nulls,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `variable := value`
    Assign {
        variable: VariableId,
        value: Box<Expr>,
    },
    /// `base.name` with no call: a dict's field, that field of each item of a list, an attribute
    /// such as `day.year`, or a bound method. An absent [`Decision::Optional`] field is `None`.
    Attribute {
        base: Box<Expr>,
        name: Name,
        decision: DecisionId,
    },
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    Slice {
        base: Box<Expr>,
        bounds: Box<Bounds>,
    },
    /// A field that a row builtin names by keyword or by string. It is `None` on a row without it.
    RowField {
        row: Box<Expr>,
        name: Name,
    },
    /// The list that a row builtin is given.
    Rows(Box<Rows>),
    /// A bare name in a row builtin that is a variable too.
    FieldOrVariable(Box<FieldOrVariable>),
    Call {
        callee: Box<Expr>,
        arguments: Vec<Argument>,
    },
    Method(Box<MethodCall>),
    Tool(Box<ToolCall>),
    /// A `None` that the source spells as a tool's argument, or as a branch of one. It alone may
    /// leave out an optional argument of an effect.
    SpelledNone,
    Collect(Box<Collect>),
    /// Statements that lowering needs before a value. No jump leaves them.
    Block {
        statements: Vec<Statement>,
        value: Box<Expr>,
    },
    /// Our `try(body)`, which gives `{ok, value, error}`, or `try(body, default)`.
    Attempt {
        body: Box<Expr>,
        default: Option<Box<Expr>>,
    },
    /// It gives `None`. `yield from` is a loop around this.
    Yield(Box<Expr>),
    /// Something that has an error. The parts are still checked, and its type is `any`.
    Invalid(Vec<Expr>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Constant {
    None,
    Bool(bool),
    Int(i64),
    /// Only for integers outside `i64`.
    Big(Box<BigInt>),
    Float(f64),
    Text(SmolStr),
    Bytes(Box<[u8]>),
}

#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub(crate) span: Span,
    pub(crate) text: SmolStr,
}

#[derive(Debug)]
pub(crate) enum Element {
    One(Expr),
    Spread(Expr),
}

#[derive(Debug)]
pub(crate) enum Entry {
    Pair(Expr, Expr),
    Spread(Expr),
}

#[derive(Debug)]
pub(crate) enum Piece {
    Text(SmolStr),
    /// `spec` gives the text after the colon.
    Field {
        value: Expr,
        conversion: Option<Conversion>,
        spec: Option<Box<Expr>>,
    },
}

#[derive(Debug)]
pub(crate) enum Argument {
    Positional(Expr),
    /// `*items`
    Spread(Expr),
    Keyword(Name, Expr),
    /// `**fields`
    SpreadKeywords(Expr),
}

/// `receiver.name(arguments)`. If the receiver has no such method, it calls the attribute.
#[derive(Debug)]
pub(crate) struct MethodCall {
    pub(crate) receiver: Expr,
    pub(crate) name: Name,
    /// Every class's method of this name. Nothing if no class has one.
    pub(crate) methods: Option<&'static Methods>,
    pub(crate) arguments: Vec<Argument>,
}

#[derive(Debug)]
pub(crate) struct ToolCall {
    /// An index into [`Module::tools`].
    pub(crate) tool: usize,
    pub(crate) arguments: Vec<ToolArgument>,
    /// An argument was dropped with an error, so no other can be called missing.
    pub(crate) is_incomplete: bool,
    /// If there are any, the program reads nothing else of the result.
    pub(crate) kept_fields: Vec<SmolStr>,
}

#[derive(Debug)]
pub(crate) enum ToolArgument {
    Named(Name, Expr),
    /// `**fields`
    Spread(Expr),
}

/// A call of `library::rows::ROWS` with `source`, `builtin` and the name of each expected field
/// that is [`Decision::Untyped`]. It gives the items as a list, and refuses a string or a dict.
#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) source: Expr,
    /// The row builtin's name, for messages.
    pub(crate) builtin: &'static str,
    /// Fields or dotted paths that some row must have, unless the rows' type declares them. Each is
    /// also read elsewhere, and a field that the type lacks is reported there.
    pub(crate) expected: Vec<(Name, DecisionId)>,
}

/// A declared field is read as by [`ExprKind::RowField`], and an absent one gives the variable.
/// On untyped rows it is the variable, and a row that has such a field is an error, unless the
/// variable holds a list or a dict, where the field wins.
#[derive(Debug)]
pub(crate) struct FieldOrVariable {
    pub(crate) row: Expr,
    pub(crate) name: Name,
    pub(crate) variable: VariableId,
    /// The variable wins over a declared field, as it does in a key.
    pub(crate) prefers_variable: bool,
    /// The same argument also uses `_`, so a declared field is ambiguous.
    pub(crate) mixes_styles: bool,
    pub(crate) decision: DecisionId,
}

/// A comprehension that runs at once. Row builtins and streams that stop early are these too.
#[derive(Debug)]
pub(crate) struct Collect {
    /// The first is a [`Clause::For`].
    pub(crate) clauses: Vec<Clause>,
    pub(crate) output: Output,
    /// The variables that the clauses bind. They are new each time that the whole runs.
    pub(crate) variables: Vec<VariableId>,
    /// Early stop: the loop ends once the list has this many items, and reads may be started for
    /// items that turn out not to be needed. It is evaluated after the first clause's source, and
    /// must give an integer that is not negative.
    pub(crate) enough: Option<Expr>,
    /// `concurrency=` of `map`.
    pub(crate) concurrency: Option<u32>,
}

#[derive(Debug)]
pub(crate) enum Clause {
    For {
        target: Target,
        source: Expr,
    },
    If(Expr),
    Let {
        target: Target,
        value: Expr,
    },
    /// A [`Clause::Let`] between two fused loops, where `rows.source` is one row. Unless the loop
    /// stops early, all those rows are checked after it, as by [`ExprKind::Rows`].
    Row {
        target: Target,
        rows: Box<Rows>,
    },
}

#[derive(Debug)]
pub(crate) enum Output {
    List(Expr),
    Set(Expr),
    Dict { key: Expr, value: Expr },
}

impl Module {
    pub(crate) fn function(&self, id: FunctionId) -> Option<&Function> {
        self.functions.get(id.0 as usize)
    }

    pub(crate) fn variable(&self, id: VariableId) -> Option<&Variable> {
        self.variables.get(id.0 as usize)
    }
}

impl Expr {
    pub(crate) fn new(span: Span, kind: ExprKind) -> Self {
        Self { span, kind }
    }

    pub(crate) fn as_text(&self) -> Option<&SmolStr> {
        match &self.kind {
            ExprKind::Constant(Constant::Text(text)) => Some(text),
            _ => None,
        }
    }
}
