//! A call's arguments against the parameters of a builtin.

use super::calls::is_positional;
use super::habits;
use crate::diagnostic::{Code, Problem};
use crate::library::Methods;
use crate::source::Span;
use crate::syntax::ast::{Argument, Label, Name};
use crate::value::Builtin;
use crate::wording::did_you_mean;

/// A builtin as a call sees it.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    builtin: &'static Builtin,
    /// How many parameters the call does not write: 1 for a method's receiver.
    implied: usize,
}

enum Fault<'a> {
    Surplus(Span),
    UnknownKeyword(&'a Name),
    Twice(&'a Name),
    Missing(&'static str),
}

pub(super) fn some_method_takes(methods: &Methods, arguments: &[Argument]) -> bool {
    methods.all().iter().any(|(_, method)| Signature::of_method(method).fault(arguments).is_none())
}

/// The method to name in an error: the fullest that needs just the positional arguments given.
pub(super) fn likeliest_method(methods: &Methods, arguments: &[Argument]) -> Option<Signature> {
    let given = 1 + arguments.iter().filter(|given| is_positional(given)).count();
    let fit = |method: &&Builtin| (method.required == given).then_some(method.parameters.len());
    methods.all().iter().rev().map(|(_, method)| *method).max_by_key(fit).map(Signature::of_method)
}

impl Signature {
    pub(super) fn of_function(builtin: &'static Builtin) -> Self {
        Self { builtin, implied: 0 }
    }

    pub(super) fn of_method(builtin: &'static Builtin) -> Self {
        Self { builtin, implied: 1 }
    }

    /// What is sure to be wrong with a call that the program spells with `name`.
    pub(super) fn problem(self, name: &str, arguments: &[Argument], span: Span) -> Option<Problem> {
        let fault = self.fault(arguments)?;
        let written = self.builtin.parameters.get(self.implied..).unwrap_or_default();
        let usage = format!("{name}({})", written.join(", "));
        Some(match fault {
            Fault::Surplus(span) => Problem::new(
                Code::UnknownArgument,
                span,
                format!("{usage} does not take this argument"),
            ),
            Fault::UnknownKeyword(keyword) => {
                let known = self.builtin.named_parameters().map(|(name, _)| name);
                let advice = match habits::for_keyword(name, &keyword.text) {
                    Some(rewrite) => format!("; {rewrite}"),
                    None => did_you_mean(&keyword.text, known),
                };
                let message = format!("{usage} has no argument `{}`{advice}", keyword.text);
                Problem::new(Code::UnknownArgument, keyword.span, message)
            }
            Fault::Twice(keyword) => Problem::new(
                Code::DuplicateArgument,
                keyword.span,
                format!("`{}` is given twice", keyword.text),
            ),
            Fault::Missing(parameter) => {
                Problem::new(Code::MissingArgument, span, format!("{usage} needs `{parameter}`"))
            }
        })
    }

    fn fault(self, arguments: &[Argument]) -> Option<Fault<'_>> {
        let builtin = self.builtin;
        let mut positionals = arguments.iter().filter(|given| is_positional(given));
        let count = positionals.clone().count();
        if !builtin.takes_rest
            && let Some(surplus) = positionals.nth(builtin.positional.saturating_sub(self.implied))
        {
            return Some(Fault::Surplus(surplus.value.span));
        }
        let filled = (count + self.implied).min(builtin.positional);
        if count == arguments.len() && filled >= builtin.required {
            return None;
        }
        let keywords = arguments.iter().filter_map(|given| match &given.label {
            Label::Keyword(name) => Some(name),
            _ => None,
        });
        for keyword in keywords.clone() {
            match builtin.position_of(&keyword.text) {
                _ if builtin.takes_any_keyword() => {}
                Some(position) if position < filled => return Some(Fault::Twice(keyword)),
                Some(_) => {}
                None => return Some(Fault::UnknownKeyword(keyword)),
            }
        }
        let is_spread =
            |given: &Argument| matches!(given.label, Label::Spread | Label::SpreadKeywords);
        if arguments.iter().any(is_spread) {
            return None;
        }
        let mut unfilled = builtin.named_parameters().skip(filled);
        let is_given = |name| {
            let mut keywords = keywords.clone().map(|keyword| keyword.text.as_str());
            keywords.any(|keyword| builtin.aliased_by(keyword).unwrap_or(keyword) == name)
        };
        let (missing, _) = unfilled.find(|(name, is_required)| *is_required && !is_given(*name))?;
        Some(Fault::Missing(missing))
    }
}
