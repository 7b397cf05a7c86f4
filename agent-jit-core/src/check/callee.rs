//! What a dotted name at the start of an expression is: a variable, a builtin or a tool.

use std::sync::Arc;

use agent_jit_adapter::{ToolContract, canonical_name};
use smol_str::{SmolStr, SmolStrBuilder};

use super::per_item::Style;
use super::scope::{BareNames, State, Variable};
use super::{Checker, Typed, habits};
use crate::builtins::{self, Builtin};
use crate::diagnostic::Code;
use crate::meta::is_meta_tool;
use crate::schemas::CompiledTool;
use crate::syntax::Span;
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Suffix, SuffixKind};
use crate::types::Type;
use crate::value::Value;
use crate::wording::{did_you_mean, listing, summary};

/// `name(arguments)`, where the name may have dots.
pub(super) struct NamedCall<'e> {
    pub(super) name: SmolStr,
    pub(super) name_span: Span,
    pub(super) arguments: &'e [Argument],
    pub(super) span: Span,
    pub(super) rest: &'e [Suffix],
}

fn field_name(suffix: &Suffix) -> Option<&SmolStr> {
    if let SuffixKind::Field(name) = &suffix.kind { Some(name) } else { None }
}

fn dotted(root: &str, fields: &[Suffix]) -> SmolStr {
    let mut name = SmolStrBuilder::new();
    name.push_str(root);
    for field in fields.iter().filter_map(field_name) {
        name.push('.');
        name.push_str(field);
    }
    name.finish()
}

impl<'e> NamedCall<'e> {
    pub(super) fn find(base: &Expr, suffixes: &'e [Suffix]) -> Option<Self> {
        let ExprKind::Name(root) = &base.kind else { return None };
        let (fields, rest) = suffixes
            .split_at(suffixes.iter().take_while(|suffix| field_name(suffix).is_some()).count());
        let [Suffix { kind: SuffixKind::Call(arguments), span }, rest @ ..] = rest else {
            return None;
        };
        let name_span = fields.last().map_or(base.span, |last| base.span.to(last.span));
        Some(Self {
            name: dotted(root, fields),
            name_span,
            arguments,
            span: base.span.to(*span),
            rest,
        })
    }

    fn has_positional(&self) -> bool {
        self.arguments.iter().any(|argument| matches!(argument.label, Label::Positional))
    }
}

impl Checker<'_> {
    /// The value that a run of suffixes starts from, and the suffixes left to apply to it.
    pub(super) fn head<'e>(
        &mut self,
        base: &Expr,
        suffixes: &'e [Suffix],
    ) -> (Typed, &'e [Suffix]) {
        let ExprKind::Name(root) = &base.kind else { return (self.expression(base), suffixes) };
        if let Some(found) = self.dotted_variable(root, base.span, suffixes) {
            return found;
        }
        let Some(call) = NamedCall::find(base, suffixes) else {
            let flag = suffixes.split_first().filter(|_| root == "re" && !self.is_value(root));
            return match flag
                .and_then(|(first, rest)| Some((builtins::regex_flag(field_name(first)?)?, rest)))
            {
                Some((flag, rest)) => (Typed::constant(Value::Int(flag), base.span), rest),
                None => (self.name(root, base.span), suffixes),
            };
        };
        let last = call.name.rsplit_once('.').map(|(_, last)| last);
        let is_method = last.is_some_and(|last| builtins::find_method(last).is_some());
        if is_method && self.is_value(root) {
            if self.is_hidden_tool(&call) {
                let message = format!(
                    "`{root}` is a variable here, so this is its method; for the tool write {}(...)",
                    call.name.replace('.', "_")
                );
                self.report(Code::AmbiguousName, call.name_span, message);
                return (self.check_loosely(call.arguments, call.span), call.rest);
            }
            return (self.name(root, base.span), suffixes);
        }
        let typed = if let Some(builtin) = self.builtin_for(&call) {
            self.builtin_call(builtin, None, call.arguments, call.span)
        } else if let Some(tool) = self.find_tool(&call.name, call.name_span) {
            self.tool_call(tool, call.arguments.iter(), call.span)
        } else if matches!(self.scope.get(root), Some(Variable { state: State::Broken, .. })) {
            self.check_loosely(call.arguments, call.span)
        } else if last.is_some()
            && self.outage(&call.name).is_none()
            && self.is_meant_as_method(root, &call, is_method)
        {
            return (self.name(root, base.span), suffixes);
        } else {
            self.unknown_tool(&call.name, call.name_span);
            self.check_loosely(call.arguments, call.span)
        };
        (typed, call.rest)
    }

    /// The longest dotted name here that is a variable's own.
    fn dotted_variable<'e>(
        &mut self,
        root: &str,
        start: Span,
        suffixes: &'e [Suffix],
    ) -> Option<(Typed, &'e [Suffix])> {
        const MAX_DOTS: usize = 16;
        let dots = suffixes
            .iter()
            .take(if self.scope.has_dotted_names { MAX_DOTS } else { 0 })
            .map_while(field_name)
            .count();
        (1..=dots).rev().map(|count| suffixes.split_at(count)).find_map(|(fields, rest)| {
            let is_called = matches!(rest.first(), Some(Suffix { kind: SuffixKind::Call(_), .. }));
            let name = Some(dotted(root, fields))
                .filter(|name| !is_called && self.scope.get(name).is_some())?;
            Some((self.name(&name, start.to(fields.last()?.span)), rest))
        })
    }

    fn builtin_for(&self, call: &NamedCall<'_>) -> Option<&'static Builtin> {
        let is_sure = builtins::beats_tools(&call.name) || call.has_positional();
        builtins::find_function(&call.name)
            .filter(|_| is_sure || self.tools_called(&call.name).is_empty())
    }

    /// Whether a method call has a keyword that the method lacks, while a tool goes by the same spelling.
    fn is_hidden_tool(&self, call: &NamedCall<'_>) -> bool {
        let parameters = call
            .name
            .rsplit('.')
            .next()
            .and_then(builtins::find_method)
            .map_or(&[][..], |method| method.parameters);
        let is_foreign = |argument: &Argument| matches!(&argument.label, Label::Keyword(name) if !parameters.iter().any(|known| known.name() == name.text));
        call.arguments.iter().any(is_foreign) && !self.tools_called(&call.name).is_empty()
    }

    /// For a dotted call that is no tool: whether to blame the method or the receiver, not the tool's name.
    fn is_meant_as_method(&mut self, root: &str, call: &NamedCall<'_>, is_method: bool) -> bool {
        let has_keywords =
            call.arguments.iter().any(|argument| !matches!(argument.label, Label::Positional));
        let is_habit = call.name.rsplit('.').next().and_then(habits::for_method).is_some();
        if self.is_value(root) {
            is_habit || !has_keywords
        } else {
            // In a predicate, `date` or `time` is far likelier a field than Python's module.
            let may_be_field =
                self.scope.frames_inside(0).any(|frame| frame.bare_names == BareNames::Fields);
            is_method
                && !has_keywords
                && (may_be_field || habits::for_function(&call.name).is_none())
        }
    }

    fn tools_called(&self, name: &str) -> Vec<Arc<ToolContract>> {
        let (catalog, context) = (self.environment.catalog, self.environment.context);
        let mut tools = catalog.tool(context, name).map_or_else(
            || catalog.tools_spelled(context, &canonical_name(name)),
            |exact| vec![exact],
        );
        tools.retain(|tool| !is_meta_tool(&tool.name));
        tools
    }

    /// Nothing if no tool goes by this name; `Some(None)` if one does but it cannot be used, which is reported.
    pub(super) fn find_tool(
        &mut self,
        name: &str,
        span: Span,
    ) -> Option<Option<Arc<CompiledTool>>> {
        let mut tools = self.tools_called(name);
        if tools.len() > 1 {
            let mut choices: Vec<_> =
                tools.iter().map(|tool| format!("tool({:?}, ...)", tool.name)).collect();
            choices.sort();
            self.report(
                Code::AmbiguousName,
                span,
                format!("`{name}` could be several tools; write one of {}", listing(choices)),
            );
            return Some(None);
        }
        let compiled = self.environment.schemas.compile(tools.pop()?);
        Some(
            compiled
                .map_err(|why| {
                    self.report(
                        Code::BrokenSchema,
                        span,
                        format!("`{name}` cannot be called: {why}"),
                    )
                })
                .ok(),
        )
    }

    /// Why the host lacks a tool by this name, if it knows.
    fn outage(&self, name: &str) -> Option<String> {
        let outages = self.environment.catalog.outages(self.environment.context);
        outages
            .into_iter()
            .find(|outage| outage.covers(name))
            .map(|outage| summary(&outage.reason, 900))
    }

    #[cold]
    pub(super) fn unknown_tool(&mut self, name: &str, span: Span) {
        if self.is_inside_hyphenated_tool(span) {
            return;
        }
        if let Some(reason) = self.outage(name) {
            self.report(Code::UnknownTool, span, format!("`{name}` cannot be called: {reason}"));
            return;
        }
        if let Some(rewrite) = habits::for_function(name) {
            self.report(Code::Unsupported, span, format!("there is no `{name}`; {rewrite}"));
            return;
        }
        let advice = if is_meta_tool(name) {
            "; it cannot be called from a program".to_owned()
        } else if builtins::find_method(name).is_some() {
            format!("; it is a method: x.{name}(...)")
        } else {
            let tools = self.environment.catalog.tools(self.environment.context);
            let tools: Vec<_> = tools
                .iter()
                .filter(|tool| !is_meta_tool(&tool.name))
                .map(|tool| tool.name.replace('-', "_"))
                .collect();
            let functions = builtins::all()
                .filter(|builtin| !builtin.is_method())
                .flat_map(|builtin| builtin.names.iter().copied());
            match did_you_mean(name, tools.iter().map(String::as_str).chain(functions)) {
                guess if guess.is_empty() && tools.len() <= 12 => {
                    format!("; tools: {}", listing(&tools))
                }
                guess => guess,
            }
        };
        self.report(
            Code::UnknownTool,
            span,
            format!("no tool or builtin is named `{name}`{advice}"),
        );
    }

    pub(super) fn method_call(
        &mut self,
        receiver: Typed,
        name: &str,
        name_span: Span,
        arguments: &[Argument],
        span: Span,
    ) -> Typed {
        if let Some(method) = builtins::find_method(name) {
            return self.builtin_call(method, Some(receiver), arguments, span);
        }
        let methods = builtins::all().filter(|builtin| builtin.is_method()).map(Builtin::name);
        let advice = match (habits::for_method(name), builtins::find_function(name)) {
            (Some(rewrite), _) => format!("; {rewrite}"),
            (None, Some(function)) => format!("; write {}", function.usage()),
            (None, None) => did_you_mean(name, methods),
        };
        self.report(Code::Unsupported, name_span, format!("there is no method `.{name}`{advice}"));
        self.check_loosely(arguments, span)
    }

    /// Finds the errors in the arguments of a call that itself has one. Any of them may have been meant per item.
    pub(super) fn check_loosely<'e>(
        &mut self,
        arguments: impl IntoIterator<Item = &'e Argument>,
        span: Span,
    ) -> Typed {
        self.scope.enter_loop(Type::Any, span);
        for argument in arguments.into_iter().filter(|argument| argument.value.as_text().is_none())
        {
            self.per_item(&argument.value, Style::Predicate);
        }
        self.scope.leave_loop();
        Typed::unknown(span)
    }
}
