//! A call's arguments against the tool's input schema.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::{Checker, Typed, habits};
use crate::diagnostic::Code;
use crate::ir::{CallSite, Form, Node, Passing};
use crate::ops::Op;
use crate::schemas::CompiledTool;
use crate::syntax::Span;
use crate::syntax::ast::{Argument, Entry, Expr, ExprKind, Label, Name};
use crate::types::{Field, Kinds, Type};
use crate::value::Value;
use crate::wording::{alternatives, listing, nearest};

/// An argument's name, or none for `**object`, and its value.
pub(super) type Given<T> = (Option<Name>, T);

impl Checker<'_> {
    pub(super) fn tool_call<'e>(
        &mut self,
        tool: Option<Arc<CompiledTool>>,
        arguments: impl Iterator<Item = &'e Argument>,
        span: Span,
    ) -> Typed {
        let Some(tool) = tool else { return self.check_loosely(arguments, span) };
        let problems_before = self.problems.len();
        let named = self.name_arguments(&tool, arguments);
        let all_are_named = self.problems.len() == problems_before;
        let given = named.into_iter().map(|(name, value)| (name, self.expression(value))).collect();
        self.finish_call(tool, given, all_are_named, span)
    }

    /// Gives a positional argument its name, and opens up a `**{...}` whose keys are literals.
    pub(super) fn name_arguments<'e>(
        &mut self,
        tool: &CompiledTool,
        arguments: impl Iterator<Item = &'e Argument>,
    ) -> Vec<Given<&'e Expr>> {
        let mut required = tool
            .parameters
            .fields
            .iter()
            .filter(|(_, field)| !field.optional)
            .map(|(name, _)| name);
        let mut only_required = required.next().filter(|_| required.next().is_none());
        let literal_pair = |entry: &'e Entry| match entry {
            Entry::Pair(key, value) => {
                Some((Some(Name { span: key.span, text: key.as_text()?.clone() }), value))
            }
            Entry::Spread(_) => None,
        };
        let (mut named, mut has_complained) = (Vec::new(), false);
        for Argument { label, value } in arguments {
            match (label, &value.kind) {
                (Label::Keyword(name), _) => named.push((Some(name.clone()), value)),
                (Label::Spread, ExprKind::Object(entries))
                    if entries.iter().all(|entry| literal_pair(entry).is_some()) =>
                {
                    named.extend(entries.iter().filter_map(literal_pair));
                }
                (Label::Spread, _) => named.push((None, value)),
                (Label::Positional, _) => match only_required.take() {
                    Some(name) => {
                        named.push((Some(Name { span: value.span, text: name.clone() }), value))
                    }
                    None if std::mem::replace(&mut has_complained, true) => {}
                    None => {
                        let usage =
                            listing(tool.parameters.fields.keys().map(|name| format!("{name}=")));
                        self.report(
                            Code::UnknownArgument,
                            value.span,
                            format!("name this argument of {}: {usage}", tool.name()),
                        );
                    }
                },
            }
        }
        named
    }

    /// `all_are_named` is false if an argument was dropped with an error, so that none can be called missing.
    pub(super) fn finish_call(
        &mut self,
        tool: Arc<CompiledTool>,
        given: Vec<Given<Typed>>,
        all_are_named: bool,
        span: Span,
    ) -> Typed {
        let problems_before = self.problems.len();
        let mut call = CallCheck {
            tool: &tool,
            named: HashMap::default(),
            may_have_any: !all_are_named,
            constants: serde_json::Map::new(),
            has_variables: false,
        };
        let (arguments, children) = (given.into_iter())
            .map(|(name, value)| match name {
                Some(name) => call.named_argument(self, name, value),
                None => call.spread_argument(self, value),
            })
            .unzip();
        call.require_the_rest(self, span);
        let is_complete =
            !call.has_variables && !call.may_have_any && self.problems.len() == problems_before;
        if is_complete || !call.constants.is_empty() {
            for (argument, why) in tool.faults(&Json::Object(call.constants), is_complete) {
                let named = argument.and_then(|argument| call.named.get(argument.as_str()));
                self.report(
                    Code::InvalidArgument,
                    named.copied().unwrap_or(span),
                    format!("{} refuses {why}", tool.name()),
                );
            }
        }
        let tool_index =
            self.tools.iter().position(|known| known.name() == tool.name()).unwrap_or_else(|| {
                self.tools.push(tool.clone());
                self.tools.len() - 1
            });
        let ty = tool.result.ty.clone();
        let site = CallSite {
            tool,
            tool_index,
            arguments,
            kept_fields: None,
            position: self.next_position(),
        };
        Typed::new(Node::new(Form::Call(Box::new(site)), children, span), ty)
    }
}

struct CallCheck<'t> {
    tool: &'t CompiledTool,
    named: HashMap<SmolStr, Span>,
    may_have_any: bool,
    /// The arguments whose values are known now, for the validator.
    constants: serde_json::Map<String, Json>,
    has_variables: bool,
}

impl CallCheck<'_> {
    fn named_argument(
        &mut self,
        checker: &mut Checker<'_>,
        name: Name,
        mut value: Typed,
    ) -> (Passing, Node) {
        if let Some(parameter) = self.parameter(checker, &name) {
            convert_literal(&mut value, &parameter.ty);
            let is_left_out = matches!(value.ty, Type::Null) && self.tool.omits_null(&name.text);
            if self.fits(checker, &name.text, &parameter, &value.ty, value.span()) && !is_left_out {
                match constant(&value.node).filter(|_| !matches!(value.ty, Type::Any)) {
                    Some(json) => drop(self.constants.insert(name.text.to_string(), json)),
                    None => self.has_variables = true,
                }
            }
        }
        (Passing::Named { name: name.text, null_is_declared: value.null_is_declared }, value.node)
    }

    fn spread_argument(&mut self, checker: &mut Checker<'_>, value: Typed) -> (Passing, Node) {
        let value = checker.require(value, Kinds::OBJECT, "`**`");
        let (object, span) = (value.ty.as_object(), value.span());
        self.has_variables = true;
        self.may_have_any |= object.other_fields().is_some();
        for (name, field) in &object.fields {
            let name = Name { span, text: name.clone() };
            if field.optional {
                self.may_have_any |= self
                    .tool
                    .parameters
                    .fields
                    .get(&name.text)
                    .is_some_and(|parameter| !parameter.optional);
            } else if let Some(parameter) = self.parameter(checker, &name) {
                self.fits(checker, &name.text, &parameter, &field.ty, span);
            }
        }

        let declared_nulls = object
            .fields
            .iter()
            .filter(|(name, _)| value.ty.declares_null_of(name))
            .map(|(name, _)| name.clone())
            .collect();
        (Passing::Spread { declared_nulls }, value.node)
    }

    /// The parameter with this name, unless there is none or it was already given.
    fn parameter(&mut self, checker: &mut Checker<'_>, name: &Name) -> Option<Field> {
        let (tool, text) = (self.tool.name(), &name.text);
        if self.named.insert(text.clone(), name.span).is_some() {
            checker.report(Code::DuplicateArgument, name.span, format!("`{text}` is given twice"));
            return None;
        }

        let parameter = self.tool.parameter(text);
        if parameter.is_none() && !checker.has_given_up() {
            let declared: Vec<_> = self.tool.parameters.fields.keys().collect();
            let advice = habits::for_keyword(text).map_or_else(
                || alternatives(text, "it takes", &declared),
                |rewrite| format!("; {rewrite}"),
            );
            checker.report(
                Code::UnknownArgument,
                name.span,
                format!("{tool} has no argument `{text}`{advice}"),
            );
        }
        parameter
    }

    fn fits(
        &self,
        checker: &mut Checker<'_>,
        name: &str,
        parameter: &Field,
        given: &Type,
        span: Span,
    ) -> bool {
        let fits =
            given.overlaps(&parameter.ty) || (parameter.optional && matches!(given, Type::Null));
        if !fits {
            let advice = match given {
                Type::Literal(Value::Text(wrong)) if parameter.ty.may_be(Kinds::TEXT) => {
                    parameter.ty.nearest_member(wrong)
                }
                Type::Object(_) if given.declares(name) => {
                    format!("; write {name}=..., or pass the whole object with **")
                }
                _ if parameter.ty.is(Kinds::LIST) && given.overlaps(&parameter.ty.item()) => {
                    format!("; write [{}]", checker.quote(span))
                }
                _ => habits::conversion(checker.quote(span), given, parameter.ty.kinds()),
            };
            checker.report(
                Code::TypeMismatch,
                span,
                format!(
                    "`{name}` of {} needs {}, not {given}{advice}",
                    self.tool.name(),
                    parameter.ty
                ),
            );
        }
        fits
    }

    fn require_the_rest(&self, checker: &mut Checker<'_>, span: Span) {
        let parameters = &self.tool.parameters.fields;
        // A misspelt name has its own error, which already names the one that is missing.
        let is_given = |name: &SmolStr| {
            self.named.contains_key(name)
                || self.named.keys().any(|named| {
                    self.tool.parameter(named).is_none()
                        && (self.named.len() == 1 || !nearest(named, [name]).is_empty())
                })
        };
        let missing = parameters
            .iter()
            .filter(|(name, field)| !field.optional && !self.may_have_any && !is_given(name));
        let missing: Vec<_> =
            missing.map(|(name, field)| format!("{name}: {}", field.ty)).collect();
        if !missing.is_empty() {
            checker.report(
                Code::MissingArgument,
                span,
                format!("{} needs {}", self.tool.name(), missing.join(", ")),
            );
        }
    }
}

/// Turns `"5"` or `"true"` into what it spells, where the parameter wants that and refuses the string.
fn convert_literal(value: &mut Typed, wanted: &Type) {
    let Form::Const(Value::Text(text)) = &value.node.form else { return };
    if value.ty.overlaps(wanted) {
        return;
    }
    let number = text
        .parse::<serde_json::Number>()
        .ok()
        .map(|number| Value::from_json(Arc::new(number.into())));
    let is_exact =
        |number: &Value| !matches!(number, Value::Float(_)) || text.contains(['.', 'e', 'E']);
    let flag = match &**text {
        "true" | "True" | "1" => Some(true),
        "false" | "False" | "0" => Some(false),
        _ => None,
    };
    if let Some(meant) = number
        .filter(is_exact)
        .into_iter()
        .chain(flag.map(Value::Bool))
        .find(|meant| Type::from(meant).overlaps(wanted))
    {
        *value = Typed::constant(meant, value.span());
    }
}

/// The value of a literal, or of lists and objects of literals.
fn constant(node: &Node) -> Option<Json> {
    match &node.form {
        Form::Const(value) => Some(value.copy_as_json()),
        Form::Apply(Op::List) => node.children.iter().map(constant).collect(),
        Form::Apply(Op::Record(keys)) => keys
            .names()
            .zip(&node.children)
            .map(|(name, value)| Some((name, constant(value)?)))
            .collect(),
        _ => None,
    }
}
