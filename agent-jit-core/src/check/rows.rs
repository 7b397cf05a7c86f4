//! What lowering makes of the row builtins.

use super::calls::Arguments;
use super::comparisons::are_unlike;
use super::dicts::{DictClass, Lookup};
use super::findings::Fault;
use super::record::Record;
use super::sequences::SequenceClass;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place};
use crate::diagnostic::Code;
use crate::ir::{Decision, FieldOrVariable, Rows};
use crate::source::Span;
use crate::types::Kinds;
use crate::wording::{alternatives, variable_and_field};

impl<'m> Checker<'m> {
    /// The list that a row builtin is given.
    pub(super) fn rows(&mut self, rows: &'m Rows, place: Place) -> Shape<'m> {
        let source = self.expression(&rows.source);
        let is_listed = |part: Part<'m>| matches!(part, Part::Sequence(_) | Part::Instance(_));
        if source.is_known() && !source.parts().any(is_listed) {
            return self.wrong_kind(&source, rows.source.span, rows.builtin, Kinds::LIST);
        }
        let is_list = matches!(source.single(), Some(Part::Sequence(id)) if self.heap.class_of(id) == SequenceClass::List);
        if is_list && rows.expected.is_empty() {
            return source;
        }
        let items = self.heap.iterate(&source.filtered(Flags::STR | Flags::BYTES, is_listed));
        self.decide_expected(rows, &items);
        if is_list { source } else { self.heap.list(place.site, &items) }
    }

    /// Decides which of the expected fields are left for the run to look for.
    pub(super) fn decide_expected(&mut self, rows: &Rows, row: &Shape<'m>) {
        for (name, id) in &rows.expected {
            let is_declared = self.path(row, &name.text).is_declared;
            self.decide(*id, if is_declared { Decision::Required } else { Decision::Untyped });
        }
    }

    /// The field with exactly this name, or else the end of the dotted path.
    fn path(&mut self, row: &Shape<'m>, path: &str) -> Lookup<'m> {
        let mut found = self.heap.lookup(row, path);
        if !found.is_declared && path.contains('.') {
            let mut nested = Lookup { shape: row.clone(), ..Lookup::default() };
            for name in path.split('.') {
                nested = self.heap.lookup(&nested.shape, name);
            }
            found.shape.join(&nested.shape);
            found.is_declared = nested.is_declared;
            found.is_dynamic |= nested.is_dynamic;
            found.is_optional = true;
        }
        if !found.is_declared || found.may_be_absent() || row.scalars() != Flags::EMPTY {
            found.shape.add_flags(Flags::NONE);
        }
        found
    }

    pub(super) fn row_field(&mut self, row: &Shape<'m>, path: &str, span: Span) -> Shape<'m> {
        let found = self.path(row, path);
        if found.is_found() {
            return found.shape;
        }
        // A string is read as an expression, where a model may have meant constant text.
        let before = Span { start: span.start.saturating_sub(1), end: span.start };
        let call = Span { start: span.start.saturating_sub(2), end: span.end + 1 };
        let is_whole_string = matches!(self.source.snippet(before), "\"" | "'")
            && self.source.snippet(call).starts_with('=')
            && self.source.snippet(call).ends_with(['"', '\'']);
        if is_whole_string && row.dicts().next().is_some() {
            return self.report(Fault::Slip, Code::UnknownField, span, |this| {
                let choices = alternatives(path, "fields", &this.heap.field_names(row));
                format!("no field `{path}`{choices}; constant text is \"'{path}'\"")
            });
        }
        self.missing_field(row, path, span, found.is_data)
    }

    pub(super) fn field_or_variable(&mut self, choice: &'m FieldOrVariable) -> Shape<'m> {
        let row = self.expression(&choice.row);
        let variable = self.read(choice.variable);
        let name = &choice.name;
        let field = self.path(&row, &name.text);
        if row.is_never() {
            return Shape::never();
        }
        if !field.is_found() || (field.is_declared && choice.prefers_variable) {
            self.decide(choice.decision, Decision::Absent);
            return variable;
        }
        if !field.is_declared || row.is_any() {
            self.decide(choice.decision, Decision::Untyped);
            return variable.or(field.shape);
        }
        self.decide(choice.decision, Decision::Required);
        // One who writes `_.a` for one field most likely means the variable by a bare `b`.
        let is_contested = choice.mixes_styles && field.shape.has_containers();
        if is_contested || !(variable.has_containers() || variable.is_any()) {
            self.reject(Code::AmbiguousName, name.span, || variable_and_field(&name.text));
            return Shape::any();
        }
        if variable.is_any() {
            // Only the run can tell whether the variable is a list or a dict.
            self.decide(choice.decision, Decision::Untyped);
        }
        field.shape
    }

    pub(super) fn row_builtin(
        &mut self,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let first = arguments.at(0);
        let span = arguments.span(0, place.span);
        let item = match name {
            "_sort" => {
                let keys = self.heap.iterate(&arguments.at(1));
                self.require_order(&keys, arguments.span(1, span));
                self.heap.iterate(&first)
            }
            "_unique" => self.heap.iterate(&first),
            "_chunk" => {
                self.require_number(&arguments.at(1), arguments.span(1, span), "chunk");
                let items = self.heap.iterate(&first);
                self.heap.list(place.site.inner(), &items)
            }
            "_flatten" => {
                let items = self.heap.iterate(&first);
                let is_list = |part| matches!(part, Part::Sequence(_));
                let inner = self.heap.iterate(&items.filtered(Flags::VALUES, is_list));
                inner.or(items.filtered(Flags::EMPTY, |part| !is_list(part)))
            }
            "_group_by" | "_count_by" => {
                let key = ("key", self.heap.iterate(&arguments.at(1)));
                let items = self.heap.iterate(&first);
                let group = match name {
                    "_group_by" => ("items", self.heap.list(place.site.inner(), &items)),
                    _ => ("count", Flags::INT.into()),
                };
                self.new_dict(place.site, DictClass::Group, Record::of([key, group]))
            }
            "_merge" => self.merged_row(arguments, place),
            _ => return self.helper_builtin(name, arguments, place),
        };
        Some(self.heap.list(place.site, &item))
    }

    /// The private builtins that give no new list.
    fn helper_builtin(
        &mut self,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let first = arguments.at(0);
        let span = arguments.span(0, place.span);
        Some(match name {
            "_field" => {
                let path = arguments.at(1);
                match path.single() {
                    Some(Part::Text(path)) => self.row_field(&first, path, place.span),
                    _ if path.is_never() => Shape::never(),
                    _ => self.unmodelled(arguments),
                }
            }
            "_count" => {
                self.require_number(&first, span, "take");
                Flags::INT.into()
            }
            "_test" => {
                if first.is_known() && !first.has(Flags::BOOL) {
                    self.mismatch(span, |this| {
                        format!(
                            "select keeps the rows that pass a test, but this is {}; \
                             for a field of each row write xs.field",
                            this.heap.describe_kind(&first)
                        )
                    });
                }
                (Flags::BOOL | Flags::NONE).into()
            }
            "_function_or" => {
                let callable = first.filtered(Flags::VALUES.without(Flags::ANY), Part::is_callable);
                if callable == first { first } else { callable.or(arguments.at(1)) }
            }
            "_groups_as_dict" => self.groups_as_dict(first, place),
            "_enter" => first,
            "_name_of" => Flags::STR.into(),
            "_enough" | "_next_cursor" => Shape::any(),
            _ => return None,
        })
    }

    fn require_order(&mut self, keys: &Shape<'m>, span: Span) {
        if keys.is_known()
            && keys.scalars().without(Flags::NONE) == Flags::EMPTY
            && keys.parts().all(|part| matches!(part, Part::Dict(_)))
        {
            self.mismatch(span, |this| {
                let shown = this.heap.describe_kind(keys);
                format!("dicts have no order; name a field, as in key=_.name (these are {shown})")
            });
        }
    }

    fn groups_as_dict(&mut self, value: Shape<'m>, place: Place) -> Shape<'m> {
        let is_list = |part| matches!(part, Part::Sequence(_));
        if value.sequences().next().is_none() {
            return value;
        }
        let groups = self.heap.iterate(&value.filtered(Flags::VALUES, is_list));
        let keys = self.heap.lookup(&groups, "key");
        if groups.is_known() && !keys.is_found() {
            return value;
        }
        let items = self.heap.lookup(&groups, "items").shape;
        let values = items.or(self.heap.lookup(&groups, "count").shape);
        let dict = self.new_dict(
            place.site,
            DictClass::Plain,
            Record::mapping(keys.shape.as_key(), values),
        );
        dict.or(value.filtered(Flags::EMPTY, |part| !(keys.is_declared && is_list(part))))
    }

    fn merged_row(&mut self, arguments: &Arguments<'m>, place: Place) -> Shape<'m> {
        let lists = arguments.positional.iter().skip(1).map(|given| (&given.shape, given.span));
        let mut record = Record::default();
        let mut first_key = None;
        let mut own = None;
        for (list, span) in lists.chain(arguments.rest.iter().map(|rest| (rest, place.span))) {
            let rows = self.heap.iterate(list);
            if let Some(Part::Text(name)) = arguments.at(0).single() {
                let key = self.merge_key(&rows, name, first_key.as_ref(), span);
                first_key.get_or_insert(key);
            }
            let contents = self.copy_contents(&rows);
            record.unite(contents.clone().all_optional());
            own.get_or_insert((rows, contents));
        }
        let Some((rows, mut contents)) = own else { return Shape::any() };
        contents.fill_in(record);
        // A row with no match is given as it is, so changing it may change the original.
        let merged = self.new_dict(place.site, DictClass::Plain, contents);
        merged.or(rows)
    }

    fn merge_key(
        &mut self,
        rows: &Shape<'m>,
        name: &str,
        first: Option<&Shape<'m>>,
        span: Span,
    ) -> Shape<'m> {
        let key = self.path(rows, name);
        if rows.is_known() && !key.is_found() {
            return self.report(Fault::Slip, Code::UnknownField, span, |this| {
                let choices = alternatives(name, "its fields", &this.heap.field_names(rows));
                format!("this list's rows have no field `{name}` to merge by{choices}")
            });
        }
        if let Some(first) = first.filter(|first| are_unlike(first, &key.shape)) {
            self.mismatch(span, |this| {
                let own = this.heap.describe_kind(&key.shape.clone().without(Flags::NONE));
                let first = this.heap.describe_kind(&first.clone().without(Flags::NONE));
                format!(
                    "`{name}` is {own} here and {first} in the first list, so no rows would match"
                )
            });
        }
        key.shape
    }
}
