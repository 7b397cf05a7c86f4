//! Method calls, and the methods through which types follow the contents of containers.

use super::calls::Arguments;
use super::dicts::DictClass;
use super::findings::Fault;
use super::mismatches::for_text;
use super::record::Record;
use super::shape::{DictId, Flags, Part, SequenceId, Shape};
use super::{Checker, Place};
use crate::diagnostic::Code;
use crate::ir::MethodCall;
use crate::library;
use crate::lower::habits::for_method;
use crate::value::{Behavior, Class, class};
use crate::wording::did_you_mean;

impl<'m> Checker<'m> {
    /// Visits each known alternative of `shape` but `None`, with its class if that is known.
    pub(super) fn each_receiver(
        &mut self,
        shape: &Shape<'m>,
        mut visit: impl FnMut(&mut Self, &Shape<'m>, Option<&'static Class>),
    ) {
        let scalars = [
            (Flags::STR, &class::STR),
            (Flags::INT, &class::INT),
            (Flags::FLOAT, &class::FLOAT),
            (Flags::BOOL, &class::BOOL),
            (Flags::BYTES, &class::BYTES),
        ];
        for (flags, class) in scalars {
            if shape.flags.meets(flags) {
                visit(self, &shape.flags.only(flags).into(), Some(class));
            }
        }
        for part in shape.parts() {
            let class = match part {
                Part::Text(_) | Part::Member(_) => Some(&class::STR),
                Part::Integer(_) => Some(&class::INT),
                Part::Sequence(id) => self.heap.class_of(id).class(),
                Part::Dict(id) => Some(self.heap.dict_class(id).class()),
                _ => part.instance_of(),
            };
            visit(self, &part.into(), class);
        }
    }

    pub(super) fn method_call(&mut self, call: &'m MethodCall, place: Place) -> Shape<'m> {
        let holder = self.expression(&call.receiver);
        let arguments = self.arguments(&call.arguments);
        let name = call.name.text.as_str();
        let mut result = Shape::never();
        let mut is_found = !holder.is_known() && !holder.is_any();

        self.each_receiver(&holder, |this, receiver, class| {
            let method = call.methods.and_then(|all| all.of(class?));
            if let (None, Some(class)) = (method, class) {
                if library::class_function(class, name).is_some() {
                    is_found = true;
                    result.join(&this.unmodelled(&arguments));
                }
                // `x.name(...)` also calls a field.
                let field = this.heap.lookup(receiver, name).shape;
                let may_be_unknown = field.is_any() && this.heap.has_callable_fields;
                if may_be_unknown || field.parts().any(Part::is_callable) {
                    is_found = true;
                    result.join(&this.apply(&field, &arguments, place));
                }
                return;
            }
            is_found |= call.methods.is_some() || receiver.sequences().next().is_none();
            result.join(&match receiver.single() {
                Some(Part::Sequence(id)) => this.sequence_method(id, name, &arguments, place),
                Some(Part::Dict(id)) => this.dict_method(id, name, &arguments, place),
                _ => this.object_method(class, name, &arguments, place),
            });
        });
        if holder.is_any() {
            let all = call.methods.map_or(&[][..], |methods| methods.all());
            is_found |= call.methods.is_some() || self.heap.has_callable_fields;
            is_found = is_found || library::is_class_function(name);
            if all.is_empty() || all.iter().any(|(_, m)| m.behavior == Behavior::ChangesFirst) {
                self.heap.change_unknown(&holder, &Shape::never());
            }
            result.join(&self.unmodelled(&arguments));
            result.add_flags(holder.flags.only(Flags::UNKNOWN));
        }

        if is_found { result } else { self.missing_method(call, &holder) }
    }

    #[cold]
    fn missing_method(&mut self, call: &'m MethodCall, holder: &Shape<'m>) -> Shape<'m> {
        let name = call.name.text.as_str();
        // A method that we lack must not pass for a failure that the program handles.
        let is_object = holder.parts().any(|part| part.instance_of().is_some());
        let (fault, code) = match call.methods {
            Some(_) if is_object => (Fault::Slip, Code::TypeMismatch),
            Some(_) => (Fault::Operation, Code::TypeMismatch),
            None => (Fault::Slip, Code::Unsupported),
        };
        self.report(fault, code, call.name.span, |this| {
            let mut names = Vec::new();
            this.each_receiver(holder, |_, _, class| {
                let entries = class.into_iter().flat_map(library::entries);
                names.extend(entries.flat_map(|entry| entry.methods).map(|method| method.name));
            });
            names.sort_unstable();
            names.dedup();
            let advice = match for_method(name) {
                Some(rewrite) => format!("; {rewrite}"),
                None if name == "join" => "; write separator.join(items)".to_owned(),
                None if holder.is(Flags::STR) && matches!(name, "get" | "items" | "keys") => {
                    format!("; {}", for_text(holder))
                }
                None => did_you_mean(name, names),
            };
            if holder.is_any() {
                return format!("there is no method `{name}`{advice}");
            }
            format!("{} has no method `{name}`{advice}", this.heap.describe_kind(holder))
        })
    }

    pub(super) fn sequence_method(
        &mut self,
        id: SequenceId,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        let class = self.heap.class_of(id);
        let added = match name {
            "append" | "appendleft" | "add" => arguments.at(0),
            "insert" => arguments.at(1),
            "extend" | "extendleft" | "update" | "symmetric_difference_update" => {
                self.heap.iterate(&arguments.from(0))
            }
            "remove"
            | "discard"
            | "clear"
            | "reverse"
            | "rotate"
            | "difference_update"
            | "intersection_update" => Shape::never(),
            "sort" => {
                let items = self.heap.items(id);
                self.apply_key(arguments, items, place);
                Shape::never()
            }
            "pop" | "popleft" => {
                self.heap.add_items(id, &Shape::never());
                return self.heap.items(id);
            }
            "copy" | "union" | "intersection" | "difference" | "symmetric_difference" => {
                let items = self.heap.items(id).or(self.heap.iterate(&arguments.from(0)));
                return self.heap.sequence(place.site, class, &items);
            }
            "index" | "count" | "find" => return Flags::INT.into(),
            "issubset" | "issuperset" | "isdisjoint" => return Flags::BOOL.into(),
            _ => return self.unmodelled_method(Part::Sequence(id), name, arguments),
        };
        self.heap.add_items(id, &added);
        Flags::NONE.into()
    }

    pub(super) fn dict_method(
        &mut self,
        id: DictId,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        let dict = Shape::from(Part::Dict(id));
        let class = self.heap.dict_class(id);
        let key = arguments.at(0);
        let default = arguments.get(1, "default").unwrap_or(Flags::NONE.into());
        match name {
            "get" => {
                self.probe(&dict, &key);
                self.value_under(&dict, &key).or(default)
            }
            "pop" => {
                self.heap.remove_field(id, &key);
                if arguments.positional.len() == 1 {
                    return self.index(&dict, &key, place.span, arguments.span(0, place.span));
                }
                self.probe(&dict, &key);
                self.value_under(&dict, &key).or(default)
            }
            "setdefault" => {
                self.store_in(id, &key, &default);
                self.value_under(&dict, &key)
            }
            "update" | "subtract" => {
                let record = match class {
                    DictClass::Counter => self.counts(arguments),
                    _ => self.dict_arguments(arguments, 0),
                };
                self.update_dict(id, record);
                Flags::NONE.into()
            }
            "keys" | "elements" => {
                let keys = self.heap.keys(id).without(Flags::FIELD_NAME);
                self.heap.iterator(place.site, &keys)
            }
            "values" => {
                let values = self.heap.values(&dict);
                self.heap.iterator(place.site, &values)
            }
            "items" | "most_common" | "popitem" => {
                let entry =
                    [self.heap.keys(id).without(Flags::FIELD_NAME), self.heap.values(&dict)];
                let pair = self.heap.tuple(place.site.inner(), &entry);
                match name {
                    "items" => self.heap.iterator(place.site, &pair),
                    "most_common" => self.heap.list(place.site, &pair),
                    _ => {
                        self.heap.remove_field(id, &Shape::any());
                        pair
                    }
                }
            }
            "copy" => {
                let record = self.copy_contents(&dict);
                self.new_dict(place.site, class.of_copy(), record)
            }
            "clear" => {
                self.heap.remove_field(id, &Shape::any());
                Flags::NONE.into()
            }
            "move_to_end" => Flags::NONE.into(),
            _ => self.unmodelled_method(Part::Dict(id), name, arguments),
        }
    }

    /// The value under `key`, if there is one.
    fn value_under(&mut self, dict: &Shape<'m>, key: &Shape<'m>) -> Shape<'m> {
        if !key.is_spelled_out() {
            return self.heap.values(dict);
        }
        key.texts().map(|name| self.heap.lookup(dict, name).shape).collect()
    }

    /// What `dict(source, **fields)` holds, where `source` is at `position`.
    pub(super) fn dict_arguments(
        &mut self,
        arguments: &Arguments<'m>,
        position: usize,
    ) -> Record<'m> {
        let mut record = Record::default();
        if arguments.positional.len() > position || arguments.rest.is_some() {
            record = self.entries(&arguments.at(position));
        }
        for spread in &arguments.spreads {
            record.overwrite(self.copy_contents(spread));
        }
        for (name, shape) in &arguments.keywords {
            record.set(&name.text, shape.clone());
        }
        record
    }

    /// What `Counter(source)` holds.
    pub(super) fn counts(&mut self, arguments: &Arguments<'m>) -> Record<'m> {
        let source = arguments.at(0);
        let values = self.heap.values(&source).or(Flags::NUMBER);
        let mut keys = self.heap.iterate(&source);
        if !arguments.keywords.is_empty() || !arguments.spreads.is_empty() {
            keys.add_flags(Flags::STR);
        }
        Record::mapping(keys, values)
    }

    fn unmodelled_method(
        &mut self,
        receiver: Part<'m>,
        name: &str,
        arguments: &Arguments<'m>,
    ) -> Shape<'m> {
        let receiver = Shape::from(receiver);
        let all = library::methods(name).map_or(&[][..], |methods| methods.all());
        if all.iter().any(|(_, method)| method.behavior == Behavior::ChangesFirst) {
            self.heap.open(&receiver);
            arguments.all().for_each(|argument| self.heap.open(argument));
        }
        self.heap.escape(&receiver);
        self.unmodelled(arguments)
    }
}
