//! Matching a call's arguments to a builtin's parameters.

use smallvec::SmallVec;

use super::{Checker, Typed, habits};
use crate::builtins::{Arity, Body, Builtin, Function, Parameter, Role, Types, type_test};
use crate::diagnostic::Code;
use crate::ir::Node;
use crate::ops::Op;
use crate::syntax::Span;
use crate::syntax::ast::{Argument, Element, Entry, Expr, ExprKind, Label, SuffixKind};
use crate::types::{Kinds, Type};
use crate::value::Value;
use crate::wording::did_you_mean;

/// A builtin's arguments, each with the index of its parameter, in source order.
pub(crate) struct Bound<'e> {
    pub(super) builtin: &'static Builtin,
    arguments: SmallVec<[(usize, &'e Argument); 4]>,
    pub(super) span: Span,
    /// An argument was left out with an error, so the rest may look wrong when they are not.
    is_partial: bool,
}

impl<'e> Bound<'e> {
    pub(super) fn name(&self) -> &'static str {
        self.builtin.name()
    }

    pub(super) fn all(&self, parameter: usize) -> impl Iterator<Item = &'e Argument> + '_ {
        self.arguments
            .iter()
            .filter(move |(index, _)| *index == parameter)
            .map(|(_, argument)| *argument)
    }

    pub(super) fn get(&self, parameter: usize) -> Option<&'e Expr> {
        self.all(parameter).next().map(|argument| &argument.value)
    }

    /// Exchanges what was given for two parameters.
    pub(super) fn swap(&mut self, a: usize, b: usize) {
        self.arguments
            .iter_mut()
            .filter(|(index, _)| [a, b].contains(index))
            .for_each(|(index, _)| *index = a + b - *index);
    }
}

impl Checker<'_> {
    pub(super) fn builtin_call(
        &mut self,
        builtin: &'static Builtin,
        receiver: Option<Typed>,
        arguments: &[Argument],
        span: Span,
    ) -> Typed {
        if let Some(entries) = (builtin.name() == "dict").then(|| as_entries(arguments)).flatten() {
            return self.object(&entries, span);
        }
        let Some(bound) = self.bind_arguments(builtin, arguments, span) else {
            return self.check_loosely(arguments, span);
        };
        match &builtin.body {
            Body::Function(function) => self.function_call(function, receiver, &bound),
            Body::Form(lower) => lower(self, bound),
        }
    }

    /// The argument for a parameter, checked to be of its kinds.
    pub(super) fn argument(&mut self, bound: &Bound<'_>, parameter: usize) -> Typed {
        let Some((value, declared)) =
            bound.get(parameter).zip(bound.builtin.parameters.get(parameter))
        else {
            return Typed::unknown(bound.span);
        };
        let value = self.expression(value);
        self.require(value, declared.kinds, bound.name())
    }

    /// Nothing if a required argument is missing. Other faults are reported and the argument left out.
    fn bind_arguments<'e>(
        &mut self,
        builtin: &'static Builtin,
        arguments: &'e [Argument],
        span: Span,
    ) -> Option<Bound<'e>> {
        let parameters =
            || builtin.parameters.iter().enumerate().skip(usize::from(builtin.is_method()));
        let fields = parameters()
            .find(|(_, parameter)| parameter.arity == Arity::Fields)
            .map(|(index, _)| index);
        let takes_position = |(_, parameter): &(usize, &Parameter)| {
            matches!(parameter.arity, Arity::Required | Arity::Optional | Arity::Rest(_))
        };
        let positional = |nth: usize| {
            let takes_many = |(_, parameter): &(usize, &Parameter)| {
                matches!(parameter.arity, Arity::Rest(_)) || parameter.role == Role::ListOrSeveral
            };
            parameters()
                .filter(takes_position)
                .nth(nth)
                .or_else(|| parameters().find(takes_many))
                .map(|(index, _)| index)
        };
        let by_position =
            arguments.iter().filter(|argument| matches!(argument.label, Label::Positional)).count();
        let is_given_by_position = |index| {
            (0..by_position.min(builtin.parameters.len())).any(|nth| positional(nth) == Some(index))
        };

        let mut bound = Bound { builtin, arguments: SmallVec::new(), span, is_partial: false };
        let (mut nth, problems_before) = (0.., self.problems.len());
        for argument in arguments {
            let index = match &argument.label {
                Label::Positional => nth.next().and_then(positional).or(fields),
                Label::Spread => fields,
                Label::Keyword(name) => {
                    // Beside free field names only `source` and `pred` name a parameter, so that few are taken.
                    let answers = |(_, parameter): &(usize, &Parameter)| {
                        parameter
                            .names
                            .iter()
                            .skip(usize::from(fields.is_some()))
                            .any(|known| *known == name.text)
                    };
                    match parameters().find(answers).map(|(index, _)| index) {
                        Some(index) if is_given_by_position(index) && fields.is_some() => fields,
                        Some(index)
                            if is_given_by_position(index) || bound.get(index).is_some() =>
                        {
                            self.report(
                                Code::DuplicateArgument,
                                name.span,
                                format!("`{}` is given twice", name.text),
                            );
                            continue;
                        }
                        found => found.or(fields),
                    }
                }
            };
            match index {
                Some(index) => bound.arguments.push((index, argument)),
                None => self.surplus_argument(builtin, argument),
            }
        }
        bound.is_partial = self.problems.len() > problems_before;
        let is_short = |(index, parameter): &(usize, &Parameter)| match parameter.arity {
            Arity::Required | Arity::RequiredKeyword => bound.get(*index).is_none(),
            Arity::Rest(least) => bound.all(*index).count() < least,
            _ => false,
        };
        let Some((_, missing)) = parameters().find(is_short) else { return Some(bound) };
        if !bound.is_partial {
            let what = if let Arity::Rest(least) = missing.arity {
                format!("at least {least} {}", missing.name())
            } else {
                format!("`{}`", missing.name())
            };
            self.report(Code::MissingArgument, span, format!("{} needs {what}", builtin.usage()));
        }
        None
    }

    #[cold]
    pub(super) fn surplus_argument(&mut self, builtin: &Builtin, argument: &Argument) {
        let usage = builtin.usage();
        let (span, message) = match &argument.label {
            Label::Keyword(name)
                if matches!(builtin.name(), "sum" | "any" | "all") && name.text == "key" =>
            {
                (
                    name.span,
                    format!("{usage} has no `key`; write {}(x.field for x in xs)", builtin.name()),
                )
            }
            Label::Keyword(name) => {
                let guess = || {
                    did_you_mean(
                        &name.text,
                        builtin.parameters.iter().flat_map(|parameter| parameter.names),
                    )
                };
                let advice = habits::for_keyword(&name.text)
                    .map_or_else(guess, |rewrite| format!("; {rewrite}"));
                (name.span, format!("{usage} has no argument `{}`{advice}", name.text))
            }
            _ if matches!(builtin.name(), "any" | "all") => (
                argument.value.span,
                format!("{usage} takes one list; write {}(test for x in xs)", builtin.name()),
            ),
            _ => (argument.value.span, format!("{usage} does not take this argument")),
        };
        self.report(Code::UnknownArgument, span, message);
    }

    fn function_call(
        &mut self,
        function: &'static Function,
        receiver: Option<Typed>,
        bound: &Bound<'_>,
    ) -> Typed {
        let parameters = bound.builtin.parameters;
        let problems_before = self.problems.len();
        let mut values: SmallVec<[(usize, Typed); 3]> =
            receiver.into_iter().map(|receiver| (0, receiver)).collect();
        let mut key = None;
        for (index, Argument { value, .. }) in &bound.arguments {
            match parameters.get(*index).map(|parameter| parameter.role) {
                Some(Role::Key) => {
                    key = Some((*index, value)).filter(|_| !matches!(value.kind, ExprKind::Null))
                }
                Some(Role::FieldName) => values
                    .push((*index, field_of_item(value).unwrap_or_else(|| self.expression(value)))),
                Some(Role::TypeNames) => values.push((*index, self.type_names(value))),
                Some(Role::Ignored) => {}
                _ => values.push((*index, self.expression(value))),
            }
        }
        let mut setup = Vec::new();
        let has_effects = values.iter().any(|(_, value)| value.node.facts.effects);
        if has_effects && (key.is_some() || !values.is_sorted_by_key(|(index, _)| *index)) {
            values = values
                .into_iter()
                .map(|(index, value)| (index, self.bind_temporary(&mut setup, value)))
                .collect();
        }
        values.sort_by_key(|(index, _)| *index);
        if parameters.first().is_some_and(|first| first.role == Role::ListOrSeveral) {
            self.gather_candidates(&mut values, bound);
        }

        let (mut nodes, mut types) =
            (Vec::with_capacity(parameters.len()), SmallVec::<[Type; 3]>::new());
        let mut values = values.into_iter().peekable();
        for (index, parameter) in parameters.iter().enumerate() {
            let given_before = nodes.len();
            while let Some((_, value)) = values.next_if(|(own, _)| *own == index) {
                let is_optional = matches!(parameter.arity, Arity::Optional | Arity::Keyword);
                let mut value = self.require(
                    value,
                    if is_optional { parameter.kinds | Kinds::NULL } else { parameter.kinds },
                    bound.name(),
                );
                if let Some((key_index, key)) = key.filter(|_| index == 0) {
                    value = self.bind_temporary(&mut setup, value);
                    let keys = self.keys(value.clone(), key);
                    values = [(key_index, keys)]
                        .into_iter()
                        .chain(values)
                        .collect::<SmallVec<_>>()
                        .into_iter()
                        .peekable();
                }
                nodes.push(value.node);
                types.push(value.ty);
            }
            if nodes.len() == given_before && values.peek().is_some() {
                nodes.push(Node::constant(Value::Null, bound.span));
                types.push(Type::Null);
            }
        }
        if let Some((index, code, message)) = (self.problems.len() == problems_before
            && !bound.is_partial)
            .then(|| (function.objection)(Types(&types)))
            .flatten()
        {
            return self.report(
                code,
                nodes.get(index).map_or(bound.span, |node| node.span),
                message,
            );
        }
        let typed = Typed::new(
            Node::apply(Op::Builtin(function), nodes, bound.span),
            (function.result)(Types(&types)),
        );
        let null_is_declared = bound.name() == ".get"
            && matches!(&*types, [object, Type::Literal(Value::Text(name)), ..] if object.declares(name) && object.declares_null_of(name));
        if bound.name() == "merge_by_key"
            && !self.may_copy_fields(typed.ty.item().as_object().fields.len(), bound.span)
        {
            return Typed::unknown(bound.span);
        }
        Typed { null_is_declared, is_set: matches!(bound.name(), "set" | ".keys"), ..typed }
            .after(setup)
    }

    fn type_names(&mut self, types: &Expr) -> Typed {
        let name = |expr: &Expr| match &expr.kind {
            ExprKind::Name(name) if type_test(name).is_some() => Some(Typed::text(name, expr.span)),
            _ => None,
        };
        let names = match &types.kind {
            ExprKind::List(elements) => elements
                .iter()
                .map(|element| if let Element::One(item) = element { name(item) } else { None })
                .collect(),
            _ => name(types).map(|only| vec![only]),
        };
        match names {
            Some(names) => Typed::list(names, types.span),
            None => self.report(
                Code::InvalidArgument,
                types.span,
                "write dict, list, str, int, float or bool; for null write x is None",
            ),
        }
    }

    /// Turns `max(a, b)` into `max([a, b])`.
    fn gather_candidates(&mut self, values: &mut SmallVec<[(usize, Typed); 3]>, bound: &Bound<'_>) {
        let count = values.iter().take_while(|(index, _)| *index == 0).count();
        if count < 2 {
            return;
        }
        let candidates: Vec<_> = values.drain(..count).map(|(_, value)| value).collect();
        let gathered = match candidates.as_slice() {
            [first, second] if first.ty.is(Kinds::LIST) && !second.ty.may_be(Kinds::LIST) => {
                let name = bound.name();
                self.report(
                    Code::TypeMismatch,
                    second.span(),
                    format!(
                        "write {name}(xs, key=...) for the item, or {name}(xs.field) for the value"
                    ),
                )
            }
            _ => Typed::list(candidates, bound.span),
        };
        values.insert(0, (0, gathered));
    }
}

/// The name in `_.name`.
fn field_of_item(expr: &Expr) -> Option<Typed> {
    let ExprKind::Postfix(base, suffixes) = &expr.kind else { return None };
    match (&base.kind, suffixes.as_slice()) {
        (ExprKind::Name(item), [only]) if item == "_" => {
            if let SuffixKind::Field(name) = &only.kind {
                Some(Typed::text(name, expr.span))
            } else {
                None
            }
        }
        _ => None,
    }
}

/// The arguments of `dict(row, a=1, **more)` as the entries of an object, unless all are positional.
fn as_entries(arguments: &[Argument]) -> Option<Vec<Entry>> {
    let entry = |Argument { label, value }: &Argument| match label {
        Label::Keyword(name) => Entry::Pair(
            Expr { span: name.span, kind: ExprKind::Text(name.text.clone()) },
            value.clone(),
        ),
        Label::Positional | Label::Spread => Entry::Spread(value.clone()),
    };
    arguments
        .iter()
        .any(|argument| !matches!(argument.label, Label::Positional))
        .then(|| arguments.iter().map(entry).collect())
}
