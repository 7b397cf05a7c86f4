//! The syntax tree. Runs of operators, suffixes and `elif`s are flat, so that its depth is the
//! program's nesting and not its length. Annotations leave no trace in it.

use num_bigint::BigInt;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::operator::{Binary, Comparison, Conversion, Unary};
use crate::source::Span;

#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub(crate) span: Span,
    pub(crate) kind: StatementKind,
}

#[derive(Debug, Clone)]
pub(crate) enum StatementKind {
    Expr(Expr),
    /// `a = b = value`, or `a: int = value`.
    Assign {
        targets: SmallVec<[Target; 1]>,
        value: Expr,
    },
    /// `a: int`, which makes a name local and gives it no value.
    Declare(Target),
    /// `target += value`. The target is never a [`TargetKind::Unpack`].
    Update {
        target: Box<Target>,
        operator: Binary,
        value: Expr,
    },
    Delete(Vec<Target>),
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
    For(Box<For>),
    /// The parser does not check that `break` and `continue` are in a loop.
    Break,
    Continue,
    Pass,
    Return(Option<Expr>),
    /// `raise exception from cause`
    Raise {
        exception: Option<Expr>,
        cause: Option<Box<Expr>>,
    },
    Assert {
        test: Expr,
        message: Option<Box<Expr>>,
    },
    Try(Box<Try>),
    With {
        items: Vec<WithItem>,
        body: Vec<Statement>,
    },
    Match {
        subject: Expr,
        cases: Vec<Case>,
    },
    Def(Box<Def>),
    Global(Vec<Name>),
    Nonlocal(Vec<Name>),
    /// `import a.b as c, d`
    Import(Vec<Alias>),
    /// `from module import a as b, c`. A relative module keeps its dots, and `*` is a name.
    ImportFrom {
        module: Name,
        names: Vec<Alias>,
    },
    /// Text that has an error, with what it seems to do, so that no further errors come of it.
    /// A `class` is one of these.
    Broken {
        binds: Vec<SmolStr>,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct For {
    pub(crate) target: Target,
    pub(crate) source: Expr,
    pub(crate) body: Vec<Statement>,
    pub(crate) otherwise: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub(crate) struct Try {
    pub(crate) body: Vec<Statement>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) otherwise: Vec<Statement>,
    pub(crate) finally: Vec<Statement>,
}

/// `except classes as name:`
#[derive(Debug, Clone)]
pub(crate) struct Handler {
    pub(crate) classes: Option<Expr>,
    pub(crate) name: Option<Name>,
    pub(crate) body: Vec<Statement>,
}

/// `manager as target`
#[derive(Debug, Clone)]
pub(crate) struct WithItem {
    pub(crate) manager: Expr,
    pub(crate) target: Option<Target>,
}

#[derive(Debug, Clone)]
pub(crate) struct Def {
    /// In source order, so the last is applied first.
    pub(crate) decorators: Vec<Expr>,
    pub(crate) is_async: bool,
    pub(crate) name: Name,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) body: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub(crate) struct Lambda {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) body: Expr,
}

/// The parser has checked that parameters are in a legal order and have different names.
#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    pub(crate) name: Name,
    pub(crate) kind: ParameterKind,
    pub(crate) default: Option<Expr>,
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

/// `name as rename` in an import. A module's name may have dots.
#[derive(Debug, Clone)]
pub(crate) struct Alias {
    pub(crate) name: Name,
    pub(crate) rename: Option<Name>,
}

/// `case pattern if guard:`
#[derive(Debug, Clone)]
pub(crate) struct Case {
    pub(crate) pattern: Pattern,
    pub(crate) guard: Option<Expr>,
    pub(crate) body: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    pub(crate) span: Span,
    pub(crate) kind: PatternKind,
}

#[derive(Debug, Clone)]
pub(crate) enum PatternKind {
    /// `_`
    Wildcard,
    Capture(Name),
    /// A literal or a dotted name. `None`, `True` and `False` match by `is`, the rest by `==`.
    Value(Expr),
    Or(Vec<Pattern>),
    As(Box<Pattern>, Name),
    /// `[a, *b, c]`, where `starred` is the position of `b`: a capture or a wildcard.
    Sequence {
        parts: Vec<Pattern>,
        starred: Option<usize>,
    },
    /// `{key: pattern, **rest}`
    Mapping {
        entries: Vec<(Expr, Pattern)>,
        rest: Option<Name>,
    },
    /// `class(positional, keyword=pattern)`
    Class {
        class: Expr,
        positional: Vec<Pattern>,
        keywords: Vec<(Name, Pattern)>,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub(crate) span: Span,
    pub(crate) text: SmolStr,
}

/// What can be assigned or deleted.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub(crate) span: Span,
    pub(crate) kind: TargetKind,
}

#[derive(Debug, Clone)]
pub(crate) enum TargetKind {
    Name(SmolStr),
    /// `base.name`
    Field {
        base: Box<Expr>,
        name: Name,
    },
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

#[derive(Debug, Clone)]
pub(crate) struct Bounds {
    pub(crate) start: Option<Expr>,
    pub(crate) stop: Option<Expr>,
    pub(crate) step: Option<Expr>,
}

#[derive(Debug, Clone)]
pub(crate) struct Expr {
    pub(crate) span: Span,
    pub(crate) kind: ExprKind,
}

#[derive(Debug, Clone)]
pub(crate) enum ExprKind {
    None,
    Bool(bool),
    /// Never negative: a sign is a [`ExprKind::Unary`].
    Int(i64),
    /// Only for integers above `i64::MAX`.
    Big(Box<BigInt>),
    Float(f64),
    Text(SmolStr),
    Bytes(Box<[u8]>),
    /// `...`
    Ellipsis,
    /// An f-string.
    Template(Vec<Piece>),
    /// `true`, `false` and `null` are names here, because a program may bind them.
    Name(SmolStr),
    List(Vec<Element>),
    Tuple(Vec<Element>),
    Set(Vec<Element>),
    Dict(Vec<Entry>),
    Comprehension(Box<Comprehension>),
    /// Our `try(...)` is a call of the name `try`.
    Postfix(Box<Expr>, Vec<Suffix>),
    Unary(Unary, Box<Expr>),
    /// Operators of one precedence, applied left to right. `**` has one operand on its right.
    Binary(Box<Expr>, Vec<(Binary, Expr)>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Lambda(Box<Lambda>),
    /// `name := value`
    Assign(Box<Name>, Box<Expr>),
    Await(Box<Expr>),
    Yield(Option<Box<Expr>>),
    YieldFrom(Box<Expr>),
    /// Text that has an error, which has been reported.
    Broken,
}

/// A part of an f-string. `{x=}` is already the text `x=` and a field with its conversion.
#[derive(Debug, Clone)]
pub(crate) enum Piece {
    Text(String),
    /// `spec` is what follows the colon.
    Field {
        value: Expr,
        conversion: Option<Conversion>,
        spec: Vec<Piece>,
    },
}

#[derive(Debug, Clone)]
pub(crate) enum Element {
    One(Expr),
    Spread(Expr),
}

#[derive(Debug, Clone)]
pub(crate) enum Entry {
    Pair(Expr, Expr),
    Spread(Expr),
}

#[derive(Debug, Clone)]
pub(crate) struct Comprehension {
    pub(crate) output: Output,
    /// Never empty.
    pub(crate) clauses: Vec<Clause>,
}

#[derive(Debug, Clone)]
pub(crate) enum Output {
    List(Expr),
    Generator(Expr),
    Set(Expr),
    Dict { key: Expr, value: Expr },
}

/// `for target in source if condition ...`
#[derive(Debug, Clone)]
pub(crate) struct Clause {
    pub(crate) target: Target,
    pub(crate) source: Expr,
    pub(crate) conditions: Vec<Expr>,
}

#[derive(Debug, Clone)]
pub(crate) struct Suffix {
    pub(crate) span: Span,
    pub(crate) kind: SuffixKind,
}

#[derive(Debug, Clone)]
pub(crate) enum SuffixKind {
    Field(SmolStr),
    Index(Expr),
    Slice(Box<Bounds>),
    Call(Vec<Argument>),
}

/// Arguments stay in source order. The parser does not check their order, or for a keyword that
/// is given twice, because the row builtins have rules of their own.
#[derive(Debug, Clone)]
pub(crate) struct Argument {
    pub(crate) label: Label,
    pub(crate) value: Expr,
}

#[derive(Debug, Clone)]
pub(crate) enum Label {
    Positional,
    /// `*items`
    Spread,
    Keyword(Name),
    /// `**fields`
    SpreadKeywords,
}

impl Expr {
    pub(crate) fn new(span: Span, kind: ExprKind) -> Self {
        Self { span, kind }
    }

    pub(crate) fn as_text(&self) -> Option<&SmolStr> {
        match &self.kind {
            ExprKind::Text(text) => Some(text),
            _ => None,
        }
    }
}
