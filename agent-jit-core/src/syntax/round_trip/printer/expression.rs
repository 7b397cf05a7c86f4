//! Expressions and parameters.

use super::{Printer, joined, optional};
use crate::operator::{Binary, Conversion, Unary};
use crate::syntax::ast::{
    Argument, Bounds, Comprehension, Element, Entry, Expr, ExprKind, Label, Output, Parameter,
    ParameterKind, Piece, Suffix, SuffixKind,
};

/// Python's precedence, written apart from the parser's table so that each checks the other.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    AlwaysBracketed,
    Loosest,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Power,
    Await,
    Number,
    Postfix,
    Atom,
}

fn level(kind: &ExprKind) -> Level {
    match kind {
        ExprKind::Assign(..) | ExprKind::Yield(_) | ExprKind::YieldFrom(_) => {
            Level::AlwaysBracketed
        }
        ExprKind::Lambda(_) | ExprKind::Conditional { .. } => Level::Loosest,
        ExprKind::Or(_) => Level::Or,
        ExprKind::And(_) => Level::And,
        ExprKind::Unary(Unary::Not, _) => Level::Not,
        ExprKind::Compare(..) => Level::Comparison,
        ExprKind::Binary(_, rest) => match rest[0].0 {
            Binary::BitOr => Level::BitOr,
            Binary::BitXor => Level::BitXor,
            Binary::BitAnd => Level::BitAnd,
            Binary::ShiftLeft | Binary::ShiftRight => Level::Shift,
            Binary::Add | Binary::Subtract => Level::Sum,
            Binary::Power => Level::Power,
            _ => Level::Product,
        },
        ExprKind::Unary(..) => Level::Sign,
        ExprKind::Await(_) => Level::Await,
        // A dot straight after digits would be read as part of the number.
        ExprKind::Int(_) | ExprKind::Big(_) | ExprKind::Float(_) => Level::Number,
        ExprKind::Postfix(..) => Level::Postfix,
        _ => Level::Atom,
    }
}

impl Printer {
    pub(super) fn value(self, expr: &Expr) -> String {
        self.above(Level::AlwaysBracketed, expr)
    }

    /// What a target's last suffix follows.
    pub(super) fn base(self, expr: &Expr) -> String {
        self.above(Level::Number, expr)
    }

    /// In brackets, unless it binds more tightly than `floor`.
    fn above(self, floor: Level, expr: &Expr) -> String {
        let text = self.enter(expr.span).operation(&expr.kind);
        if level(&expr.kind) > floor { text } else { format!("({text})") }
    }

    fn operation(self, kind: &ExprKind) -> String {
        let tighter = |expr: &Expr| self.above(level(kind), expr);
        match kind {
            ExprKind::Assign(name, value) => {
                format!("{} := {}", self.name(name), self.value(value))
            }
            ExprKind::Yield(item) => {
                format!("yield{}", optional(" ", item.as_deref(), |item| self.value(item)))
            }
            ExprKind::YieldFrom(items) => format!("yield from {}", self.value(items)),
            ExprKind::Lambda(lambda) => {
                let parameters = self.parameters(&lambda.parameters);
                format!("lambda {parameters}: {}", self.value(&lambda.body))
            }
            ExprKind::Conditional { test, then, otherwise } => {
                format!("{} if {} else {}", tighter(then), tighter(test), self.value(otherwise))
            }
            ExprKind::Or(operands) => joined(operands, " or ", tighter),
            ExprKind::And(operands) => joined(operands, " and ", tighter),
            ExprKind::Unary(Unary::Not, operand) => {
                format!("not {}", self.above(Level::And, operand))
            }
            ExprKind::Unary(sign, operand) => {
                sign.symbol().to_owned() + &self.above(Level::Product, operand)
            }
            ExprKind::Compare(first, rest) => {
                let rest = joined(rest, "", |(comparison, right)| {
                    format!(" {} {}", comparison.symbol(), tighter(right))
                });
                tighter(first) + &rest
            }
            ExprKind::Binary(first, rest) => {
                let rest = joined(rest, "", |(operator, right)| match operator {
                    Binary::Power => format!(" ** {}", self.above(Level::Product, right)),
                    _ => format!(" {} {}", operator.symbol(), tighter(right)),
                });
                tighter(first) + &rest
            }
            ExprKind::Await(operand) => format!("await {}", tighter(operand)),
            ExprKind::Postfix(base, suffixes) => {
                tighter(base) + &joined(suffixes, "", |suffix| self.suffix(suffix))
            }
            other => self.atom(other),
        }
    }

    fn atom(self, kind: &ExprKind) -> String {
        let element = |element: &Element| match element {
            Element::One(item) => self.value(item) + ",",
            Element::Spread(items) => format!("*{},", self.above(Level::Comparison, items)),
        };
        let entry = |entry: &Entry| match entry {
            Entry::Pair(key, value) => format!("{}: {}", self.value(key), self.value(value)),
            Entry::Spread(fields) => format!("**{}", self.above(Level::Comparison, fields)),
        };
        match kind {
            ExprKind::None => "None".to_owned(),
            ExprKind::Bool(true) => "True".to_owned(),
            ExprKind::Bool(false) => "False".to_owned(),
            ExprKind::Ellipsis => "...".to_owned(),
            ExprKind::Int(integer) => integer.to_string(),
            ExprKind::Big(integer) => integer.to_string(),
            ExprKind::Float(float) => format!("{float:?}").replace("inf", "1e999"),
            ExprKind::Text(text) => serde_json::to_string(text.as_str()).unwrap(),
            ExprKind::Bytes(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
            ExprKind::Name(name) => name.to_string(),
            ExprKind::Template(pieces) => format!("f'{}'", self.template(pieces)),
            ExprKind::List(elements) => format!("[{}]", joined(elements, "\n", element)),
            ExprKind::Tuple(elements) => format!("({})", joined(elements, " ", element)),
            ExprKind::Set(elements) => format!("{{{}}}", joined(elements, " ", element)),
            ExprKind::Dict(entries) => format!("{{{}}}", joined(entries, ", ", entry)),
            ExprKind::Comprehension(comprehension) => self.comprehension(comprehension),
            other => panic!("{other:?} is not an atom"),
        }
    }

    fn comprehension(self, comprehension: &Comprehension) -> String {
        let operand = |expr: &Expr| self.above(Level::Loosest, expr);
        let clauses = joined(&comprehension.clauses, "", |clause| {
            let tests = joined(&clause.conditions, "", |test| format!(" if {}", operand(test)));
            format!(" for {} in {}{tests}", self.target(&clause.target), operand(&clause.source))
        });
        match &comprehension.output {
            Output::List(item) => format!("[{}{clauses}]", self.value(item)),
            Output::Generator(item) => format!("({}{clauses})", self.value(item)),
            Output::Set(item) => format!("{{{}{clauses}}}", self.value(item)),
            Output::Dict { key, value } => {
                format!("{{{}: {}{clauses}}}", self.value(key), self.value(value))
            }
        }
    }

    fn template(self, pieces: &[Piece]) -> String {
        joined(pieces, "", |piece| match piece {
            Piece::Text(text) => {
                let escaped = text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n");
                escaped.replace('\r', "\\r").replace('{', "{{").replace('}', "}}")
            }
            Piece::Field { value, conversion, spec } => {
                let value = self.above(Level::Loosest, value).replace('\n', " ");
                let conversion = match conversion {
                    None => "",
                    Some(Conversion::Str) => "!s",
                    Some(Conversion::Repr) => "!r",
                    Some(Conversion::Ascii) => "!a",
                };
                let colon = if spec.is_empty() { "" } else { ":" };
                format!("{{ {value}{conversion}{colon}{}}}", self.template(spec))
            }
        })
    }

    fn suffix(self, suffix: &Suffix) -> String {
        let inner = self.enter(suffix.span);
        let argument = |Argument { label, value }: &Argument| {
            let label = match label {
                Label::Positional => String::new(),
                Label::Spread => "*".to_owned(),
                Label::Keyword(name) => inner.name(name) + "=",
                Label::SpreadKeywords => "**".to_owned(),
            };
            label + &inner.value(value)
        };
        match &suffix.kind {
            SuffixKind::Field(name) => format!(".{name}"),
            SuffixKind::Index(index) => format!("[{}]", inner.value(index)),
            SuffixKind::Slice(bounds) => inner.bounds(bounds),
            SuffixKind::Call(arguments) => format!("({})", joined(arguments, ", ", argument)),
        }
    }

    pub(super) fn bounds(self, Bounds { start, stop, step }: &Bounds) -> String {
        let bound = |bound: &&Option<Expr>| optional("", bound.as_ref(), |at| self.value(at));
        format!("[{}]", joined(&[start, stop, step], ":", bound))
    }

    pub(super) fn parameters(self, parameters: &[Parameter]) -> String {
        let mut parts = Vec::new();
        let mut has_star = false;
        for (position, Parameter { name, kind, default }) in parameters.iter().enumerate() {
            let prefix = match kind {
                ParameterKind::Rest => "*",
                ParameterKind::KeywordOnly if !has_star => "*, ",
                ParameterKind::Keywords => "**",
                _ => "",
            };
            has_star |= !prefix.is_empty();
            let default = optional("=", default.as_ref(), |default| self.value(default));
            parts.push(format!("{prefix}{}{default}", self.name(name)));
            let next_kind = parameters.get(position + 1).map(|next| next.kind);
            if *kind == ParameterKind::PositionalOnly && next_kind != Some(*kind) {
                parts.push("/".to_owned());
            }
        }
        parts.join(", ")
    }
}
