//! Finding a tool by its name, and naming a call's arguments.

use std::sync::Arc;

use agent_jit_adapter::{ToolContract, canonical_name};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::functions::Contents;
use super::{Lowerer, additions, build, globals, habits};
use crate::diagnostic::Code;
use crate::ir::{Constant, Expr, ExprKind, Name, ParameterKind, ToolArgument, ToolCall};
use crate::library;
use crate::schemas::CompiledTool;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Entry, Label};
use crate::types::{Scalar, Type};
use crate::wording::{did_you_mean, listing, summary};

/// The name of the tool that gives signatures.
pub const DESCRIBE_TOOL: &str = "jit_describe_tools";
/// The name of the tool that runs a program.
pub const EXECUTE_TOOL: &str = "jit_execute_program";

/// Whether this is one of our own two tools, which a program cannot call.
pub(crate) fn is_meta_tool(name: &str) -> bool {
    name.starts_with("jit")
        && [DESCRIBE_TOOL, EXECUTE_TOOL].contains(&canonical_name(name).as_str())
}

/// What a name that some tool answers to stands for.
pub(super) enum Tool {
    Found(Arc<CompiledTool>),
    /// It cannot be called, which has been reported.
    Faulty,
}

/// An argument's name, or none for `**fields`, and its value.
pub(super) type Given<T> = (Option<Name>, T);

/// The parameter that a positional argument stands for.
fn only_required(tool: &CompiledTool) -> Option<&SmolStr> {
    let mut required = tool.parameters.fields.iter().filter(|(_, field)| !field.optional);
    let (name, _) = required.next()?;
    required.next().is_none().then_some(name)
}

impl Lowerer<'_> {
    /// The tool with exactly this name, or else those that differ only in `.`, `-` and `_`.
    fn tools_called(&self, name: &str) -> SmallVec<[Arc<ToolContract>; 1]> {
        let Some(environment) = self.environment else { return SmallVec::new() };
        let mut tools: SmallVec<_> = match environment.catalog.tool(environment.context, name) {
            Some(exact) => [exact].into(),
            None => {
                environment.catalog.tools_spelled(environment.context, &canonical_name(name)).into()
            }
        };
        tools.retain(|tool| !is_meta_tool(&tool.name));
        tools
    }

    pub(super) fn has_tool(&self, name: &str) -> bool {
        !self.tools_called(name).is_empty()
    }

    /// Nothing if no tool answers to this name.
    pub(super) fn find_tool(&mut self, name: &str, span: Span) -> Option<Tool> {
        let mut tools = self.tools_called(name);
        if tools.len() > 1 {
            let mut choices: Vec<_> =
                tools.iter().map(|tool| format!("tool({:?}, ...)", tool.name)).collect();
            choices.sort();
            let message =
                format!("`{name}` could be several tools; write one of {}", listing(choices));
            self.report(Code::AmbiguousName, span, message);
            return Some(Tool::Faulty);
        }
        match self.environment?.schemas.compile(tools.pop()?) {
            Ok(tool) => Some(Tool::Found(tool)),
            Err(why) => {
                self.report(Code::BrokenSchema, span, format!("`{name}` cannot be called: {why}"));
                Some(Tool::Faulty)
            }
        }
    }

    pub(super) fn require_tool(&mut self, name: &str, span: Span) -> Tool {
        self.find_tool(name, span).unwrap_or_else(|| {
            self.unknown_tool(name, span);
            Tool::Faulty
        })
    }

    pub(super) fn literally_named_tool(&mut self, name: &ast::Expr) -> Tool {
        if let Some(text) = name.as_text() {
            return self.require_tool(text, name.span);
        }
        let message = "the tool's name must be a string literal, so that the call can be checked; \
                       to choose among tools write {\"a\": tool_a, \"b\": tool_b}[name](...)";
        self.report(Code::InvalidArgument, name.span, message);
        Tool::Faulty
    }

    /// Why the host lacks a tool by this name, if it knows.
    pub(super) fn outage(&self, name: &str) -> Option<String> {
        let environment = self.environment?;
        let outages = environment.catalog.outages(environment.context);
        let outage = outages.into_iter().find(|outage| outage.covers(name))?;
        Some(summary(&outage.reason, 900))
    }

    /// Each tool's name as a program would write it.
    pub(super) fn tool_names(&self) -> Vec<String> {
        let Some(environment) = self.environment else { return Vec::new() };
        let tools = environment.catalog.tools(environment.context);
        let callable = tools.iter().filter(|tool| !is_meta_tool(&tool.name));
        callable.map(|tool| tool.name.replace('-', "_")).collect()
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
        if let Some(rewrite) = habits::for_global(name) {
            self.report(Code::Unsupported, span, format!("there is no `{name}`; {rewrite}"));
            return;
        }
        let advice = if is_meta_tool(name) {
            "; it cannot be called from a program".to_owned()
        } else if let Some(module) = globals::module_with(name) {
            format!("; write {module}.{name}")
        } else if library::methods(name).is_some() {
            format!("; it is a method: x.{name}(...)")
        } else {
            let tools = self.tool_names();
            let mut known: Vec<_> = tools.iter().map(String::as_str).collect();
            known.extend(self.scopes.names().filter(|own| *own != name));
            for builtin in additions::names().chain(globals::members("")) {
                if !known.contains(&builtin) {
                    known.push(builtin);
                }
            }
            match did_you_mean(name, known) {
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

    pub(super) fn tool_call<'e>(
        &mut self,
        tool: &Tool,
        arguments: impl Iterator<Item = &'e Argument>,
        span: Span,
    ) -> Expr {
        let Tool::Found(tool) = tool else { return self.faulty_call(arguments, span) };
        let problems_before = self.problems.len();
        let named = self.name_arguments(tool, arguments);
        let is_incomplete = self.problems.len() > problems_before;
        let mut given = Vec::with_capacity(named.len());
        for (name, value) in named {
            let value = self.tool_argument(tool, name.as_ref(), value);
            given.push((name, value));
        }
        self.finish_call(tool, given, is_incomplete, span)
    }

    /// Gives a positional argument its name, and opens up a `**{...}` whose keys are literals.
    pub(super) fn name_arguments<'e>(
        &mut self,
        tool: &CompiledTool,
        arguments: impl Iterator<Item = &'e Argument>,
    ) -> SmallVec<[Given<&'e ast::Expr>; 4]> {
        let literal_pair = |entry: &'e Entry| match entry {
            Entry::Pair(key, value) => {
                Some((Some(Name { span: key.span, text: key.as_text()?.clone() }), value))
            }
            Entry::Spread(_) => None,
        };
        let mut named = SmallVec::new();
        let mut positionals = 0;
        let mut has_complained = false;
        for Argument { label, value } in arguments {
            match (label, &value.kind) {
                (Label::Keyword(name), _) => named.push((Some(build::name(name)), value)),
                (Label::SpreadKeywords, ast::ExprKind::Dict(entries))
                    if entries.iter().all(|entry| literal_pair(entry).is_some()) =>
                {
                    named.extend(entries.iter().filter_map(literal_pair));
                }
                (Label::SpreadKeywords, _) => named.push((None, value)),
                (Label::Positional | Label::Spread, _) => {
                    positionals += 1;
                    let is_first = positionals == 1 && matches!(label, Label::Positional);
                    if let Some(name) = only_required(tool).filter(|_| is_first) {
                        named.push((Some(Name { span: value.span, text: name.clone() }), value));
                    } else if !has_complained {
                        has_complained = true;
                        self.unnamed_argument(tool, value.span);
                    }
                }
            }
        }
        named
    }

    #[cold]
    fn unnamed_argument(&mut self, tool: &CompiledTool, span: Span) {
        let usage = listing(tool.parameters.fields.keys().map(|name| format!("{name}=")));
        let message = format!("name this argument of {}: {usage}", tool.name());
        self.report(Code::UnknownArgument, span, message);
    }

    pub(super) fn tool_argument(
        &mut self,
        tool: &CompiledTool,
        name: Option<&Name>,
        given: &ast::Expr,
    ) -> Expr {
        let Some(name) = name else { return self.expression(given) };
        let mut value = self.consumed(given);
        mark_spelled_none(&mut value);
        if let Some(text) = value.as_text()
            && let Some(meant) = converted_literal(text, tool, &name.text)
        {
            value.kind = ExprKind::Constant(meant);
        }
        value
    }

    pub(super) fn finish_call(
        &mut self,
        tool: &Arc<CompiledTool>,
        given: Vec<Given<Expr>>,
        is_incomplete: bool,
        span: Span,
    ) -> Expr {
        let tools = &mut self.module.tools;
        let tool =
            tools.iter().position(|known| known.name() == tool.name()).unwrap_or_else(|| {
                tools.push(tool.clone());
                tools.len() - 1
            });
        let argument = |(name, value)| match name {
            Some(name) => ToolArgument::Named(name, value),
            None => ToolArgument::Spread(value),
        };
        let arguments = given.into_iter().map(argument).collect();
        Expr::new(
            span,
            ExprKind::Tool(Box::new(ToolCall {
                tool,
                arguments,
                is_incomplete,
                kept_fields: Vec::new(),
            })),
        )
    }

    /// A tool as a value: a function that passes its arguments on.
    pub(super) fn tool_function(&mut self, tool: &Tool, span: Span) -> Expr {
        let Tool::Found(tool) = tool else { return build::invalid(span) };
        self.closure(SmolStr::new(tool.name()), span, &[], |this| {
            let mut parameters = Vec::new();
            let mut given = Vec::new();
            if let Some(name) = only_required(tool) {
                let parameter = this.hidden_parameter(name.clone(), ParameterKind::Ordinary);
                let value = build::variable(span, parameter.variable);
                given.push((Some(Name { span, text: name.clone() }), value));
                parameters.push(parameter);
            }
            let keywords = this.hidden_parameter(SmolStr::default(), ParameterKind::Keywords);
            given.push((None, build::variable(span, keywords.variable)));
            parameters.push(keywords);
            let call = this.finish_call(tool, given, false, span);
            Contents { parameters, body: vec![build::return_value(call)] }
        })
    }
}

fn mark_spelled_none(argument: &mut Expr) {
    match &mut argument.kind {
        ExprKind::Constant(Constant::None) => argument.kind = ExprKind::SpelledNone,
        ExprKind::Conditional { then, otherwise, .. } => {
            mark_spelled_none(then);
            mark_spelled_none(otherwise);
        }
        ExprKind::Or(operands) => operands.last_mut().into_iter().for_each(mark_spelled_none),
        _ => {}
    }
}

/// What `"5"` or `"true"` spells, where the parameter wants that and refuses the string.
fn converted_literal(text: &SmolStr, tool: &CompiledTool, parameter: &str) -> Option<Constant> {
    let flag = match text.as_str() {
        "true" | "True" | "1" => Some(true),
        "false" | "False" | "0" => Some(false),
        _ => None,
    };
    let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    if flag.is_none() && !is_number {
        return None;
    }
    let wanted = tool.parameter(parameter)?.ty;
    let fits = |scalar| Type::Literal(scalar).overlaps(&wanted);
    if fits(Scalar::Text(text.clone())) {
        return None;
    }
    let number = text
        .parse::<serde_json::Number>()
        .ok()
        .filter(|number| fits(Scalar::Number(number.clone())));
    let number = number.and_then(|number| match (number.as_i64(), number.as_u64()) {
        (Some(integer), _) => Some(Constant::Int(integer)),
        (None, Some(large)) => Some(Constant::Big(Box::new(large.into()))),
        // An integer too large for JSON would be rounded.
        (None, None) => {
            number.as_f64().filter(|_| text.contains(['.', 'e', 'E'])).map(Constant::Float)
        }
    });
    number.or(flag.filter(|flag| fits(Scalar::Bool(*flag))).map(Constant::Bool))
}
