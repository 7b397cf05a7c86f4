//! Values of the wrong kind, and what to write instead.

use super::Checker;
use super::shape::{Flags, Shape};
use crate::source::Span;
use crate::types::{Kinds, Type};

/// For a string that the program takes for a dict.
pub(super) fn for_text(text: &Shape<'_>) -> &'static str {
    if text.flags.meets(Flags::FIELD_NAME) {
        "a loop over a dict visits its keys, so loop over the list inside it"
    } else {
        "if it holds JSON, parse it with json.loads"
    }
}

impl<'m> Checker<'m> {
    pub(super) fn require_iterable(&mut self, shape: &Shape<'m>, span: Span, needer: &str) {
        if shape.is(Flags::NUMERIC) {
            self.wrong_kind(shape, span, needer, Kinds::LIST);
        }
    }

    pub(super) fn require_number(&mut self, shape: &Shape<'m>, span: Span, needer: &str) {
        let is_object = shape.parts().any(|part| part.instance_of().is_some());
        if shape.is_known() && !shape.has(Flags::NUMERIC) && !is_object {
            self.wrong_kind(shape, span, needer, Kinds::NUMBER);
        }
    }

    pub(super) fn require_dict(&mut self, shape: &Shape<'m>, span: Span, needer: &str) {
        if shape.is_known() && shape.dicts().next().is_none() {
            self.wrong_kind(shape, span, needer, Kinds::OBJECT);
        }
    }

    /// Reports that `needer` was given a value that has none of the `wanted` kinds.
    #[cold]
    pub(super) fn wrong_kind(
        &mut self,
        shape: &Shape<'m>,
        span: Span,
        needer: &str,
        wanted: Kinds,
    ) -> Shape<'m> {
        self.mismatch(span, |this| {
            let advice = this.conversion(this.quote(span), shape, wanted);
            format!("{needer} needs {wanted}, not {}{advice}", this.heap.describe_kind(shape))
        })
    }

    /// How to get one of the `wanted` kinds from `value`, as the end of a message.
    pub(super) fn conversion(&mut self, value: &str, shape: &Shape<'m>, wanted: Kinds) -> String {
        if shape.is(Flags::STR) && wanted.meets(Kinds::CONTAINER) {
            return format!("; write json.loads({value}), {value}.splitlines() or list({value})");
        }
        if shape.is(Flags::STR) && wanted.meets(Kinds::NUMBER) && !shape.is_spelled_out() {
            return format!("; write int({value}) or float({value})");
        }
        if shape.is(Flags::NUMBER) && wanted.meets(Kinds::TEXT) && !wanted.meets(Kinds::LIST) {
            return format!("; write str({value})");
        }
        if shape.sequences().next().is_some() && !wanted.meets(Kinds::CONTAINER) {
            let items = self.heap.iterate(shape);
            let scalar = if wanted.meets(Kinds::TEXT) { Type::Str } else { Type::Num };
            if self.heap.fits(&items, &scalar) {
                return format!(
                    "; take one item with {value}[0], or all with ... for x in {value}"
                );
            }
        }
        if wanted == Kinds::LIST && shape.dicts().next().is_some() {
            for name in self.heap.field_names(shape) {
                if self.heap.lookup(shape, name).shape.sequences().next().is_some() {
                    return format!("; write {value}[\"{name}\"]");
                }
            }
        }
        String::new()
    }
}
