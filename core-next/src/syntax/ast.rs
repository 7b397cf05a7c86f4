//! The syntax tree. Runs of operators, suffixes and `elif`s are flat, so that its depth is the
//! program's nesting and not its length.

use smol_str::SmolStr;

use super::Span;
use crate::ops::{Arithmetic, Comparison};

#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub(crate) span: Span,
    pub(crate) kind: StatementKind,
}

#[derive(Debug, Clone)]
pub(crate) enum StatementKind {
    Assign(Target, Expr),
    Expr(Expr),
    Return(Expr),
    If {
        arms: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    For {
        target: Target,
        source: Expr,
        body: Vec<Statement>,
    },
    Break,
    Continue,
    /// `pass`, or an import.
    Nothing,
    /// Text that did not parse, with what it seems to do, so that no further errors come of it.
    Broken {
        binds: Vec<SmolStr>,
        returns: bool,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub(crate) span: Span,
    pub(crate) text: SmolStr,
}

#[derive(Debug, Clone)]
pub(crate) enum Target {
    Name(Name),
    Tuple(Span, Vec<Target>),
}

#[derive(Debug, Clone)]
pub(crate) struct Expr {
    pub(crate) span: Span,
    pub(crate) kind: ExprKind,
}

#[derive(Debug, Clone)]
pub(crate) enum ExprKind {
    Null,
    Bool(bool),
    Int(u64),
    Float(f64),
    Text(SmolStr),
    Template(Vec<Piece>),
    Name(SmolStr),
    /// A list or a tuple.
    List(Vec<Element>),
    Set(Vec<Element>),
    Object(Vec<Entry>),
    Comprehension(Box<Comprehension>),
    Postfix(Box<Expr>, Vec<Suffix>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Operators of one precedence, applied left to right.
    Arithmetic(Box<Expr>, Vec<(Arithmetic, Expr)>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// `then if test else otherwise`, in that order.
    Conditional(Box<[Expr; 3]>),
    Lambda(Target, Box<Expr>),
    /// Text that did not parse.
    Broken,
}

/// A part of an f-string.
#[derive(Debug, Clone)]
pub(crate) enum Piece {
    Text(String),
    Field { value: Expr, repr: bool, spec: Vec<Piece> },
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
    pub(crate) yields: Yield,
    /// Never empty.
    pub(crate) clauses: Vec<Clause>,
}

#[derive(Debug, Clone)]
pub(crate) enum Yield {
    /// Of a list comprehension or a generator.
    Item(Expr),
    Member(Expr),
    Pair(Expr, Expr),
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
    /// Start, stop and step.
    Slice(Box<[Option<Expr>; 3]>),
    Call(Vec<Argument>),
}

#[derive(Debug, Clone)]
pub(crate) struct Argument {
    pub(crate) label: Label,
    pub(crate) value: Expr,
}

#[derive(Debug, Clone)]
pub(crate) enum Label {
    Positional,
    Keyword(Name),
    /// `**object`
    Spread,
}

impl Expr {
    pub(crate) fn as_text(&self) -> Option<&SmolStr> {
        if let ExprKind::Text(text) = &self.kind { Some(text) } else { None }
    }
}
