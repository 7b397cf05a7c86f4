//! What a name means, and binding one.

use agent_jit_adapter::canonical_name;
use smol_str::SmolStr;

use super::scope::{BareNames, State};
use super::{Checker, Typed, habits};
use crate::builtins;
use crate::diagnostic::{Code, Problem};
use crate::ir::Node;
use crate::ops::Op;
use crate::syntax::Span;
use crate::syntax::ast::Target;
use crate::types::{Kinds, Lookup, Type};
use crate::value::Text;
use crate::wording::{alternatives, did_you_mean, variable_and_field};

impl Checker<'_> {
    pub(super) fn name(&mut self, name: &SmolStr, span: Span) -> Typed {
        let variable = self.scope.get(name);
        let level = variable.map_or(0, |variable| variable.level);
        let (bound, why_partial) = match variable.map(|variable| &variable.state) {
            Some(State::Bound(typed)) => (Some(typed.clone().at(span)), None),
            Some(State::Broken) => return Typed::unknown(span),
            Some(State::Partial(why)) => (None, Some(*why)),
            None => (None, None),
        };
        if name == "_" {
            self.scope.frame_at(level).mentions_item = true;
        } else if let Some(field) =
            self.bare_field(name, span, bound.as_ref().map(|typed| (level, &typed.ty)))
        {
            return field;
        }
        match (bound, why_partial) {
            (Some(typed), _) => typed,
            (None, Some(why)) => self.report(Code::UnknownName, span, format!("`{name}` {why}")),
            (None, None) => self.unknown_name(name, span),
        }
    }

    /// Whether `name` is a variable, or a declared field that can be named bare.
    pub(super) fn is_value(&mut self, name: &str) -> bool {
        self.scope.get(name).is_some()
            || self.scope.frames_inside(0).any(|frame| {
                frame.bare_names != BareNames::Variables && frame.item.ty.declares(name)
            })
    }

    /// `name` as a field of an enclosing item, if that is what it means.
    fn bare_field(
        &mut self,
        name: &SmolStr,
        span: Span,
        variable: Option<(u8, &Type)>,
    ) -> Option<Typed> {
        let is_container = variable.is_some_and(|(_, ty)| ty.is(Kinds::CONTAINER));
        let mut untyped = None;
        for frame in self.scope.frames_inside(variable.map_or(0, |(level, _)| level)) {
            if frame.bare_names == BareNames::Variables
                || (frame.bare_names == BareNames::VariablesThenFields && variable.is_some())
            {
                continue;
            }
            match frame.item.ty.own_field(name) {
                Lookup::Declared(_) if variable.is_some() && !is_container => {
                    self.problems.push(Problem::new(
                        Code::AmbiguousName,
                        span,
                        variable_and_field(name),
                    ));
                    return Some(Typed::unknown(span));
                }
                Lookup::Declared(ty) => {
                    if is_container && ty.may_be(Kinds::CONTAINER) {
                        frame.contested.push((name.clone(), span));
                    }
                    return Some(Typed::declared_field(
                        frame.item.node.clone().read_field(Op::RowField(Text::literal(name)), span),
                        ty,
                        &frame.item.ty,
                        name,
                    ));
                }
                Lookup::Dynamic(ty)
                    if frame.bare_names == BareNames::Fields && untyped.is_none() =>
                {
                    untyped = Some((frame, ty))
                }
                _ => {}
            }
        }
        let (frame, ty) = untyped?;
        let name = Text::literal(name);
        if variable.is_some() {
            frame.stage.shadowing_names.extend((!is_container).then_some((name, span)));
            return None;
        }
        frame.stage.expected_fields.push((name.clone(), span));
        Some(Typed::new(frame.item.node.clone().read_field(Op::RowField(name), span), ty))
    }

    #[cold]
    fn unknown_name(&mut self, name: &str, span: Span) -> Typed {
        if self.is_inside_hyphenated_tool(span) {
            return Typed::unknown(span);
        }
        let mut blamed = span;
        let frame = self.scope.frame();
        let (item, takes_fields) = (frame.item.ty.clone(), frame.bare_names == BareNames::Fields);
        let advice = if let Some(advice) = habits::for_name(name) {
            format!("; {advice}")
        } else if let Some(tool) = self.tool_named_at(span) {
            blamed = Span::new(span.start as usize, span.start as usize + tool.len());
            format!("; to call the tool write {tool}(...)")
        } else if builtins::find_function(name).is_some() {
            format!("; {}", habits::FUNCTION_AS_VALUE)
        } else if item.declares(name) {
            format!("; write _.{name} for the item's field, or \"{name}\" for the text")
        } else if takes_fields && item.is(Kinds::OBJECT) {
            let names =
                [item.field_names(), self.scope.names().into_iter().map(SmolStr::new).collect()];
            let (guess, fields) =
                (did_you_mean(name, &names[1]), alternatives(name, "fields", &names[0]));
            let advice =
                if fields.contains("did you mean") || guess.is_empty() { fields } else { guess };
            return self.report(
                Code::UnknownField,
                span,
                format!("`{name}` is neither a field of the item nor a variable{advice}"),
            );
        } else if self
            .source
            .text()
            .get(span.end as usize..)
            .is_some_and(|rest| rest.starts_with(':'))
        {
            format!("; if it is a key, quote it: \"{name}\"")
        } else {
            did_you_mean(name, self.scope.names())
        };
        self.report(Code::UnknownName, blamed, format!("`{name}` is not defined{advice}"))
    }

    /// `send-mail(...)` parses as a subtraction. Its first word has the error for all of it.
    pub(super) fn is_inside_hyphenated_tool(&self, span: Span) -> bool {
        self.problems.last().is_some_and(|last| {
            last.code == Code::UnknownName
                && last.span.start < span.start
                && span.end <= last.span.end
        })
    }

    /// The callable spelling of a tool whose name the source has at `span`, dots and hyphens included.
    fn tool_named_at(&self, span: Span) -> Option<String> {
        let rest = self.source.text().get(span.start as usize..)?;
        let written = rest.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).next()?;
        let tools = self
            .environment
            .catalog
            .tools_spelled(self.environment.context, &canonical_name(written));
        (!tools.is_empty()).then(|| written.replace('-', "_"))
    }

    /// Binds the names in `target`, adding to `setup` whatever must run for that.
    pub(super) fn bind(&mut self, setup: &mut Vec<Node>, target: &Target, value: Typed) {
        let value = self
            .bind_temporary(setup, Typed { null_is_declared: value.null_is_deliberate(), ..value });
        let (span, parts) = match target {
            Target::Name(name) => return self.scope.bind(name.text.clone(), State::Bound(value)),
            Target::Tuple(span, parts) => (*span, parts),
        };
        let fits = value.ty.overlaps(&Type::tuple(vec![Type::Any; parts.len()]));
        if !fits {
            let advice = match &value.ty {
                ty if ty.is_match() => format!("; {}", habits::MATCH_IS_TEXT),
                ty if ty.is(Kinds::OBJECT | Kinds::TEXT) => {
                    "; for pairs loop over x.items()".to_owned()
                }
                _ => String::new(),
            };
            self.report(
                Code::TypeMismatch,
                span,
                format!("cannot unpack {} into {} names{advice}", value.ty.widened(), parts.len()),
            );
        }
        for (index, part) in parts.iter().enumerate() {
            let node =
                Node::apply(Op::Part { index, of: parts.len() }, vec![value.node.clone()], span);
            self.bind(
                setup,
                part,
                Typed::new(node, if fits { value.ty.part_at(index as i64) } else { Type::Any }),
            );
        }
    }
}
