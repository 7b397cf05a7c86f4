//! Matching a call's arguments to the parameters of one of our additions.

use smallvec::SmallVec;

use super::Addition;
use crate::diagnostic::Code;
use crate::lower::calls::is_positional;
use crate::lower::{Lowerer, habits};
use crate::source::Span;
use crate::syntax::ast::{Argument, Expr, Label};
use crate::wording::did_you_mean;

pub(super) struct Parameter {
    /// The first is the one that messages use.
    names: &'static [&'static str],
    arity: Arity,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arity {
    Required,
    Optional,
    Keyword,
    RequiredKeyword,
    /// This many positional arguments, or more.
    AtLeast(usize),
    /// Every argument that no other parameter takes.
    Fields,
}

pub(super) const fn parameter(names: &'static [&'static str], arity: Arity) -> Parameter {
    Parameter { names, arity }
}

impl Parameter {
    fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }
}

/// A call's arguments in source order, each with the index of its parameter.
pub(super) struct Bound<'e> {
    pub(super) addition: &'static Addition,
    arguments: SmallVec<[(usize, &'e Argument); 4]>,
    pub(super) span: Span,
}

impl<'e> Bound<'e> {
    pub(super) fn name(&self) -> &'static str {
        self.addition.name
    }

    pub(super) fn all(&self, parameter: usize) -> impl Iterator<Item = &'e Argument> + '_ {
        let own = self.arguments.iter().filter(move |(index, _)| *index == parameter);
        own.map(|(_, argument)| *argument)
    }

    pub(super) fn get(&self, parameter: usize) -> Option<&'e Expr> {
        self.all(parameter).next().map(|argument| &argument.value)
    }
}

impl Addition {
    /// Such as `take(xs, count)`.
    fn usage(&self) -> String {
        let show = |parameter: &Parameter| {
            let mark = match parameter.arity {
                Arity::Required => "",
                Arity::Optional => "?",
                Arity::Keyword => "=?",
                Arity::RequiredKeyword => "=",
                Arity::AtLeast(_) => "...",
                Arity::Fields => "=...",
            };
            format!("{}{mark}", parameter.name())
        };
        let parameters: Vec<_> = self.parameters.iter().map(show).collect();
        format!("{}({})", self.name, parameters.join(", "))
    }

    fn position_of(&self, is_wanted: impl Fn(&Parameter) -> bool) -> Option<usize> {
        self.parameters.iter().position(is_wanted)
    }

    fn repeated(&self) -> Option<usize> {
        self.position_of(|parameter| matches!(parameter.arity, Arity::AtLeast(_)))
    }

    /// The parameter of the `nth` positional argument.
    fn by_position(&self, nth: usize) -> Option<usize> {
        let arity = self.parameters.get(nth).map(|parameter| parameter.arity);
        if matches!(arity, Some(Arity::Required | Arity::Optional)) {
            Some(nth)
        } else {
            self.repeated()
        }
    }
}

impl Lowerer<'_> {
    /// Nothing if there is a fault, which is reported.
    pub(super) fn bind_arguments<'e>(
        &mut self,
        addition: &'static Addition,
        arguments: &'e [Argument],
        span: Span,
    ) -> Option<Bound<'e>> {
        let problems_before = self.problems.len();
        let fields = addition.position_of(|parameter| parameter.arity == Arity::Fields);
        let positional_count = arguments.iter().filter(|given| is_positional(given)).count();
        let mut bound = Bound { addition, arguments: SmallVec::new(), span };
        let mut nth = 0;
        for argument in arguments {
            let index = match &argument.label {
                Label::Positional => {
                    nth += 1;
                    addition.by_position(nth - 1).or(fields)
                }
                Label::Spread => addition.repeated(),
                Label::SpreadKeywords => fields,
                Label::Keyword(name) => {
                    // Beside fields, a parameter answers only to its second name, so few are taken.
                    let skipped = usize::from(fields.is_some());
                    let named = addition.position_of(|parameter| {
                        parameter.names.iter().skip(skipped).any(|known| *known == name.text)
                    });
                    let has_value = |index| {
                        index < positional_count && addition.by_position(index) == Some(index)
                    };
                    match named {
                        Some(index) if has_value(index) && fields.is_some() => fields,
                        Some(index) if has_value(index) || bound.get(index).is_some() => {
                            self.given_twice(&name.text, name.span);
                            continue;
                        }
                        _ => named.or(fields),
                    }
                }
            };
            match index {
                Some(index) => bound.arguments.push((index, argument)),
                None => self.surplus_argument(addition, argument),
            }
        }
        if self.problems.len() == problems_before {
            self.require_arguments(&bound);
        }
        (self.problems.len() == problems_before).then_some(bound)
    }

    fn require_arguments(&mut self, bound: &Bound<'_>) {
        for (index, parameter) in bound.addition.parameters.iter().enumerate() {
            let has_spread = || bound.all(index).any(|given| matches!(given.label, Label::Spread));
            let lack = match parameter.arity {
                Arity::Required | Arity::RequiredKeyword if bound.get(index).is_none() => {
                    format!("`{}`", parameter.name())
                }
                Arity::AtLeast(least) if bound.all(index).count() < least && !has_spread() => {
                    format!("at least {least} {}", parameter.name())
                }
                _ => continue,
            };
            let message = format!("{} needs {lack}", bound.addition.usage());
            self.report(Code::MissingArgument, bound.span, message);
            return;
        }
    }

    #[cold]
    pub(super) fn surplus_argument(&mut self, addition: &Addition, argument: &Argument) {
        let usage = addition.usage();
        let Label::Keyword(name) = &argument.label else {
            let message = format!("{usage} does not take this argument");
            self.report(Code::UnknownArgument, argument.value.span, message);
            return;
        };
        let known = addition.parameters.iter().flat_map(|parameter| parameter.names);
        let advice = match habits::for_keyword(addition.name, &name.text) {
            Some(rewrite) => format!("; {rewrite}"),
            None => did_you_mean(&name.text, known),
        };
        let message = format!("{usage} has no argument `{}`{advice}", name.text);
        self.report(Code::UnknownArgument, name.span, message);
    }
}
