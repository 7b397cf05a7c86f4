//! A call's arguments against the tool's input schema.

use serde_json::{Map, Value as Json};
use smallvec::SmallVec;

use super::findings::Fault;
use super::record::Presence;
use super::shape::{Part, Shape};
use super::{Checker, Reach};
use crate::diagnostic::Code;
use crate::ir::{Constant, Element, Entry, Expr, ExprKind, Name, ToolArgument, ToolCall};
use crate::lower::habits::for_keyword;
use crate::schemas::CompiledTool;
use crate::source::Span;
use crate::types::{Field, Kinds, Type};
use crate::wording::{alternatives, did_you_mean, nearest};

/// Duplicates are looked for among this many arguments, which keeps a huge call linear.
const MAX_COMPARED: usize = 256;

/// What has been seen of one call.
struct Call<'m> {
    tool: &'m CompiledTool,
    /// The arguments that are sure to be given.
    given: SmallVec<[(&'m str, Span); 4]>,
    /// The arguments that a dict may give.
    possible: Vec<&'m str>,
    may_have_any: bool,
    /// The arguments whose values are known now, for the validator.
    constants: Map<String, Json>,
    /// Every argument is valid so far, and is among the constants.
    is_constant: bool,
}

impl<'m> Checker<'m> {
    pub(super) fn tool_call(&mut self, written: &'m ToolCall, span: Span) -> Shape<'m> {
        let Some(tool) = self.module.tools.get(written.tool) else { return Shape::any() };
        let mut call = Call {
            tool,
            given: SmallVec::new(),
            possible: Vec::new(),
            may_have_any: written.is_incomplete,
            constants: Map::new(),
            is_constant: !written.is_incomplete,
        };
        for argument in &written.arguments {
            match argument {
                ToolArgument::Named(name, value) => self.named_argument(&mut call, name, value),
                ToolArgument::Spread(source) => self.spread_argument(&mut call, source),
            }
        }
        self.require_the_rest(&mut call, span);
        if call.is_constant || !call.constants.is_empty() {
            for (argument, why) in tool.faults(&Json::Object(call.constants), call.is_constant) {
                let named = call.given.iter().find(|(name, _)| Some(*name) == argument.as_deref());
                let span = named.map_or(span, |(_, span)| *span);
                self.report(Fault::Call, Code::InvalidArgument, span, |_| {
                    format!("{} refuses {why}", tool.name())
                });
            }
        }
        self.guards.has_called_tool = true;
        self.heap.data(&tool.result.ty)
    }

    fn named_argument(&mut self, call: &mut Call<'m>, name: &'m Name, value: &'m Expr) {
        let shape = self.expression(value);
        let was_constant = std::mem::take(&mut call.is_constant);
        if !self.note_given(call, &name.text, name.span) {
            return;
        }
        let Some(parameter) = call.tool.parameter(&name.text) else {
            return self.unknown_argument(call.tool, &name.text, name.span);
        };
        let spelled = constant(value);
        if spelled == Some(Json::Null) && !parameter.ty.may_be(Kinds::NULL) {
            call.is_constant = was_constant && parameter.optional;
            if !parameter.optional {
                self.mistyped(call.tool, &name.text, &parameter, &shape, value.span);
            }
        } else if !self.heap.fits(&shape, &parameter.ty) {
            self.mistyped(call.tool, &name.text, &parameter, &shape, value.span);
        } else if let Some(json) = spelled.or_else(|| only_value(&shape)) {
            call.constants.insert(name.text.as_str().to_owned(), json);
            call.is_constant = was_constant;
        }
    }

    /// Says whether the argument is new, and reports it if it is not.
    fn note_given(&mut self, call: &mut Call<'m>, name: &'m str, span: Span) -> bool {
        let is_new = call.given.iter().take(MAX_COMPARED).all(|(known, _)| *known != name);
        if is_new {
            call.given.push((name, span));
        } else {
            self.reject(Code::DuplicateArgument, span, || format!("`{name}` is given twice"));
        }
        is_new
    }

    fn spread_argument(&mut self, call: &mut Call<'m>, source: &'m Expr) {
        let shape = self.expression(source);
        self.require_dict(&shape, source.span, "`**`");
        call.is_constant = false;
        self.check_spread_names(call.tool, &shape, source.span);

        let record = self.copy_contents(&shape);
        call.may_have_any |= record.has_other_names();
        for (name, field) in record.fields {
            call.possible.push(name);
            let span = field.keyword.unwrap_or(source.span);
            let Some(parameter) = call.tool.parameter(name) else { continue };
            if field.may_be_removed || field.presence == Presence::Possible {
                continue;
            }
            let is_sure = field.presence == Presence::Always;
            if is_sure && self.reach == Reach::Live && !self.note_given(call, name, span) {
                continue;
            }
            if !self.heap.fits(&field.shape, &parameter.ty) {
                if field.presence != Presence::Optional {
                    self.mistyped(call.tool, name, &parameter, &field.shape, span);
                }
            } else if is_sure && let Some(json) = only_value(&field.shape) {
                call.constants.insert(name.to_owned(), json);
            }
        }
    }

    /// Reports the keys that the program puts in a dict of arguments, and that no tool takes.
    fn check_spread_names(&mut self, tool: &CompiledTool, source: &Shape<'m>, span: Span) {
        for id in source.dicts() {
            for (name, field) in self.current_contents(id).fields {
                let is_meant = matches!(field.presence, Presence::Always | Presence::Assigned);
                if tool.parameter(name).is_some() {
                    let is_new = self.taken_keys.insert((id, name));
                    self.heap.is_stale |= is_new && !self.findings.is_empty();
                } else if is_meant
                    && !field.may_be_removed
                    && self.reach == Reach::Live
                    && !self.taken_keys.contains(&(id, name))
                    && !self.may_be_for_another_tool(tool, name, field.presence)
                {
                    self.unknown_argument(tool, name, field.keyword.unwrap_or(span));
                }
            }
        }
    }

    /// Code that is given a tool as a value may add an argument only for the tools that take it.
    fn may_be_for_another_tool(&self, tool: &CompiledTool, name: &str, presence: Presence) -> bool {
        let function = self.module.function(self.frame.function);
        let is_tool_value = function.is_some_and(|function| function.name == tool.name());
        let is_conditional = presence == Presence::Assigned || self.frame.has_branched;
        let is_slip = || {
            self.module.tools.iter().all(|other| other.parameter(name).is_none())
                && !nearest(name, tool.parameters.fields.keys()).is_empty()
        };
        is_tool_value && is_conditional && !is_slip()
    }

    #[cold]
    fn unknown_argument(&mut self, tool: &CompiledTool, name: &str, span: Span) {
        self.reject(Code::UnknownArgument, span, || {
            let declared: Vec<_> = tool.parameters.fields.keys().collect();
            let advice = match for_keyword(tool.name(), name) {
                Some(rewrite) => format!("; {rewrite}"),
                None => alternatives(name, "it takes", &declared),
            };
            format!("{} has no argument `{name}`{advice}", tool.name())
        });
    }

    #[cold]
    fn mistyped(
        &mut self,
        tool: &CompiledTool,
        name: &str,
        parameter: &Field,
        given: &Shape<'m>,
        span: Span,
    ) {
        let wanted = &parameter.ty;
        self.report(Fault::Call, Code::TypeMismatch, span, |this| {
            let value = this.quote(span);
            let advice = match given.texts().next() {
                Some(wrong) if wanted.may_be(Kinds::TEXT) => nearest_member(wanted, wrong),
                _ if this.heap.lookup(given, name).is_declared => {
                    format!("; write {name}=..., or pass the whole object with **")
                }
                _ if this.fits_as_item(given, wanted) => format!("; write [{value}]"),
                _ => this.conversion(value, given, wanted.kinds()),
            };
            let shown = this.heap.describe(given);
            format!("`{name}` of {} needs {wanted}, not {shown}{advice}", tool.name())
        });
    }

    fn fits_as_item(&mut self, given: &Shape<'m>, wanted: &Type) -> bool {
        let mut choices = wanted.alternatives().into_iter();
        given.is_known()
            && choices
                .any(|choice| matches!(&choice, Type::List(item) if self.heap.fits(given, item)))
    }

    fn require_the_rest(&mut self, call: &mut Call<'m>, span: Span) {
        if call.may_have_any {
            return;
        }
        let tool = call.tool;
        let names =
            || call.given.iter().map(|(name, _)| *name).chain(call.possible.iter().copied());
        // A misspelt name has its own error, which already names the one that is missing.
        let is_slip_for = |given: &str, name: &str| {
            tool.parameter(given).is_none()
                && (names().count() == 1 || !nearest(given, [name]).is_empty())
        };
        let mut missing = Vec::new();
        for (name, field) in &tool.parameters.fields {
            if !field.optional
                && !names().any(|given| given == name)
                && !names().any(|given| is_slip_for(given, name))
            {
                missing.push(format!("{name}: {}", field.ty));
            }
        }
        if !missing.is_empty() {
            call.is_constant = false;
            self.report(Fault::Call, Code::MissingArgument, span, |_| {
                format!("{} needs {}", tool.name(), missing.join(", "))
            });
        }
    }
}

/// `; did you mean …?` for the strings of an enum that are nearest to `wrong`, or nothing.
fn nearest_member(wanted: &Type, wrong: &str) -> String {
    let choices = wanted.alternatives();
    let members = choices.iter().filter_map(|choice| match choice {
        Type::Literal(member) => member.as_text(),
        _ => None,
    });
    did_you_mean(wrong, members)
}

/// The one value that a shape has, if it is a string or an integer.
fn only_value(shape: &Shape<'_>) -> Option<Json> {
    match shape.single()? {
        Part::Text(text) => Some(text.into()),
        Part::Integer(integer) => Some(integer.into()),
        _ => None,
    }
}

/// The value of a literal, or of lists and dicts of literals.
fn constant(expr: &Expr) -> Option<Json> {
    let item = |element: &Element| match element {
        Element::One(item) => constant(item),
        Element::Spread(_) => None,
    };
    let entry = |entry: &Entry| match entry {
        Entry::Pair(key, value) => Some((key.as_text()?.as_str().to_owned(), constant(value)?)),
        Entry::Spread(_) => None,
    };
    match &expr.kind {
        ExprKind::SpelledNone | ExprKind::Constant(Constant::None) => Some(Json::Null),
        ExprKind::Constant(Constant::Bool(flag)) => Some((*flag).into()),
        ExprKind::Constant(Constant::Int(integer)) => Some((*integer).into()),
        ExprKind::Constant(Constant::Float(float)) if float.is_finite() => Some((*float).into()),
        ExprKind::Constant(Constant::Text(text)) => Some(text.as_str().into()),
        ExprKind::List(elements) | ExprKind::Tuple(elements) => elements.iter().map(item).collect(),
        ExprKind::Dict(entries) => entries.iter().map(entry).collect(),
        _ => None,
    }
}
