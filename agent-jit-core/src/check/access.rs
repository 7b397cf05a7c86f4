//! Reading fields, attributes, items and slices.

use super::dicts::{DictClass, Lookup};
use super::findings::Fault;
use super::mismatches::for_text;
use super::record::Record;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place};
use crate::diagnostic::Code;
use crate::ir::{Bounds, Decision, DecisionId, Expr, Name};
use crate::library;
use crate::source::Span;
use crate::types::Kinds;
use crate::value::Class;
use crate::wording::{alternatives, did_you_mean, nearest};

/// `xs.field` is followed through this many lists, and is `any` below them.
const MAX_LIST_DEPTH: u8 = 4;
/// How many lists one `xs.field` may visit.
const MAX_LISTS: u32 = 64;

impl<'m> Checker<'m> {
    pub(super) fn attribute(
        &mut self,
        base: &'m Expr,
        name: &'m Name,
        decision: DecisionId,
        place: Place,
    ) -> Shape<'m> {
        let holder = self.expression(base);
        let mut found = self.field_of_each(&holder, &name.text, place, MAX_LIST_DEPTH, &mut 0);
        if !holder.is_never() {
            let declared = if found.is_declared { Decision::Required } else { Decision::Untyped };
            self.decide(
                decision,
                if found.may_be_absent() { Decision::Optional } else { declared },
            );
        }
        if !found.is_declared
            && let Some(member) = self.member(&holder, &name.text)
        {
            found.is_dynamic = true;
            found.shape.join(&member);
        }
        if found.is_found() {
            return found.shape;
        }
        self.missing_field(&holder, &name.text, name.span, found.is_data)
    }

    /// The field of a dict, or of each item of a list.
    fn field_of_each(
        &mut self,
        holder: &Shape<'m>,
        name: &str,
        place: Place,
        depth: u8,
        lists: &mut u32,
    ) -> Lookup<'m> {
        let mut found = self.heap.lookup(holder, name);
        found.is_dynamic |= !holder.is_known() && !holder.is_any();
        if found.may_be_absent() || holder.has(Flags::NONE) {
            found.shape.add_flags(Flags::NONE);
        }
        for id in holder.sequences() {
            *lists += 1;
            let items = self.heap.items(id);
            if depth == 0 || *lists > MAX_LISTS {
                self.heap.escape(&items);
                found.is_dynamic = true;
                found.shape.add_flags(Flags::ANY);
                continue;
            }
            let inner = Place { site: place.site.inner(), ..place };
            let mut each = self.field_of_each(&items, name, inner, depth - 1, lists);
            if items.parts().any(|part| matches!(part, Part::Instance(_))) {
                each.is_dynamic = true;
                each.shape.add_flags(Flags::ANY);
            }
            found.shape.join(&self.heap.list(place.site, &each.shape));
            found.is_declared |= each.is_declared;
            found.is_optional |= each.is_optional;
            found.is_dynamic |= each.is_dynamic;
            found.is_lacking |= each.is_lacking;
            found.is_data |= each.is_data;
        }
        found
    }

    /// An attribute or a bound method, if some value of `holder` has one with this name.
    fn member(&mut self, holder: &Shape<'m>, name: &'m str) -> Option<Shape<'m>> {
        let methods = library::methods(name);
        let mut member = Shape::never();
        self.each_receiver(holder, |_, receiver, class| {
            let is_method = methods.is_some_and(|all| class.is_none_or(|c| all.of(c).is_some()));
            let has_attribute = |class| attributes(class).any(|attribute| attribute == name);
            match receiver.single() {
                Some(Part::Sequence(id)) if is_method => member.add(Part::SequenceMethod(id, name)),
                Some(Part::Dict(id)) if is_method => member.add(Part::DictMethod(id, name)),
                _ if is_method || class.is_none_or(has_attribute) => member.add_flags(Flags::ANY),
                _ => false,
            };
        });
        (!member.is_never()).then_some(member)
    }

    /// Reports that no value of `holder` has the field.
    #[cold]
    pub(super) fn missing_field(
        &mut self,
        holder: &Shape<'m>,
        name: &str,
        span: Span,
        is_data: bool,
    ) -> Shape<'m> {
        if !holder.is_known() {
            return Shape::never();
        }
        let mut rows = holder.clone();
        for _ in 0..MAX_LIST_DEPTH {
            if rows.dicts().next().is_none() && rows.sequences().next().is_some() {
                rows = self.heap.iterate(&rows);
            }
        }
        let fields = self.heap.field_names(&rows);
        let class = holder.parts().find_map(Part::instance_of);
        let is_slip = class.is_some()
            || is_data && (self.guards.has_called_tool || !nearest(name, &fields).is_empty());
        let fault = if is_slip {
            Fault::Slip
        } else if fields.is_empty() {
            Fault::Operation
        } else {
            Fault::Key
        };
        self.report(fault, Code::UnknownField, span, |this| {
            if matches!(name, "length" | "size") && holder.dicts().next().is_none() {
                return format!("no field `{name}`; write len(x)");
            }
            if !fields.is_empty() {
                return format!("no field `{name}`{}", alternatives(name, "fields", &fields));
            }
            if let Some(class) = class {
                let guess = did_you_mean(name, attributes(class));
                return format!("{} has no attribute `{name}`{guess}", class.name);
            }
            if holder.is(Flags::STR) {
                return format!("no field `{name}` on a string; {}", for_text(holder));
            }
            format!("no field `{name}` on {}", this.heap.describe_kind(holder))
        })
    }

    /// `holder[key]`
    pub(super) fn index(
        &mut self,
        holder: &Shape<'m>,
        key: &Shape<'m>,
        holder_span: Span,
        key_span: Span,
    ) -> Shape<'m> {
        let mut value = Shape::from(holder.flags.only(Flags::UNKNOWN));
        let mut applies = !holder.is_known() || !key.is_known();
        if !key.is(Flags::STR) {
            applies |= self.index_by_position(holder, key, &mut value);
        }
        if holder.parts().any(|part| part.is_callable() || part.instance_of().is_some()) {
            applies = true;
            value.add_flags(Flags::ANY);
        }

        let mut is_data = false;
        if key.is_spelled_out() {
            for name in key.texts() {
                let found = self.heap.lookup(holder, name);
                applies |= found.is_found();
                is_data |= found.is_data;
                value.join(&found.shape);
            }
        } else {
            for id in holder.dicts() {
                let record = self.heap.contents(id);
                let has_only_names = record.is_data && record.keys.is_never();
                applies |= !(has_only_names && key.is(Flags::NUMERIC));
                value.join(&record.all_values());
            }
        }
        for id in holder.dicts() {
            if self.heap.dict_class(id) == DictClass::Default {
                self.heap.fill(id, Record::mapping(key.clone(), Shape::never()));
            }
        }

        match key.texts().next() {
            _ if applies => value,
            Some(name) if holder.dicts().next().is_some() => {
                self.missing_field(holder, name, key_span, is_data)
            }
            _ => self.mismatch(holder_span, |this| this.cannot_index(holder, key, holder_span)),
        }
    }

    /// Adds the items that a position gives to `value`, and says whether `holder` has positions.
    fn index_by_position(
        &mut self,
        holder: &Shape<'m>,
        key: &Shape<'m>,
        value: &mut Shape<'m>,
    ) -> bool {
        let text = Shape::from(holder.scalars().only(Flags::STR | Flags::BYTES));
        value.join(&self.heap.iterate(&text));
        for id in holder.sequences() {
            value.join(&match key.single() {
                Some(Part::Integer(position)) => self.heap.item_at(id, position),
                _ => self.heap.items(id),
            });
        }
        !text.is_never() || holder.sequences().next().is_some()
    }

    fn cannot_index(&mut self, holder: &Shape<'m>, key: &Shape<'m>, span: Span) -> String {
        let shown = self.heap.describe_kind(holder);
        let value = self.quote(span);
        if holder.dicts().next().is_some() {
            let advice = self.conversion(value, holder, Kinds::LIST);
            format!("a position needs a list, not {shown}{advice}")
        } else if !key.is(Flags::STR) {
            format!("[...] needs a list, a string or a dict, not {shown}")
        } else if holder.is(Flags::STR) {
            format!("a key needs a dict, not a string; {}", for_text(holder))
        } else if holder.sequences().next().is_some() {
            format!("a key needs a dict, not {shown}; take one item with {value}[0], or loop")
        } else {
            format!("a key needs a dict, not {shown}")
        }
    }

    pub(super) fn slice(&mut self, base: &'m Expr, bounds: &'m Bounds, place: Place) -> Shape<'m> {
        let holder = self.expression(base);
        self.bounds(bounds);
        let mut sliced = Shape::from(holder.scalars().only(Flags::STR | Flags::BYTES));
        sliced.add_flags(holder.flags.only(Flags::UNKNOWN));
        for id in holder.sequences() {
            let items = self.heap.items(id);
            sliced.join(&self.heap.sequence(place.site, self.heap.class_of(id), &items));
        }
        if holder.parts().any(|part| part.instance_of().is_some()) {
            sliced.add_flags(Flags::ANY);
        }
        if sliced.is_never() && holder.is_known() {
            return self.wrong_kind(&holder, base.span, "a slice", Kinds::LIST);
        }
        sliced
    }
}

fn attributes(class: &'static Class) -> impl Iterator<Item = &'static str> {
    library::entries(class).flat_map(|entry| {
        let class_methods = entry.functions.iter().map(|function| function.name);
        let constants = entry.constants.iter().map(|(name, _)| *name);
        entry.attributes.iter().copied().chain(class_methods).chain(constants)
    })
}
