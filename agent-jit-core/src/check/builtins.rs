//! The builtins through which types follow their arguments.

use super::calls::Arguments;
use super::dicts::DictClass;
use super::findings::Fault;
use super::record::Record;
use super::sequences::SequenceClass;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place, results};
use crate::diagnostic::Code;
use crate::library;
use crate::operator::Binary;
use crate::value::{Behavior, Builtin, Class, class};
use crate::wording::attempt_is_true;

impl<'m> Checker<'m> {
    pub(super) fn construct(
        &mut self,
        class: &'static Class,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        match library::constructor(class) {
            Some(constructor) => self.call_builtin(constructor, arguments, place),
            None => self.unmodelled(arguments),
        }
    }

    pub(super) fn call_builtin(
        &mut self,
        builtin: &'static Builtin,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        let path = library::path_of(builtin);
        if let Some(result) = self.modelled(builtin, path, arguments, place) {
            return result;
        }
        if path.starts_with("re.") && path != "re.escape" {
            self.check_pattern(builtin, arguments, place);
        }
        if builtin.behavior == Behavior::ChangesFirst {
            self.heap.change_unknown(&arguments.at(0), &Shape::never());
            arguments.all().for_each(|argument| self.heap.open(argument));
        }
        match results::of_function(path) {
            Some(gives) => self.give(gives, arguments, place),
            None => self.unmodelled(arguments),
        }
    }

    /// Reports a constant pattern that cannot be compiled.
    fn check_pattern(&mut self, builtin: &Builtin, arguments: &Arguments<'m>, place: Place) {
        let position = builtin.named_parameters().position(|(name, _)| name == "flags");
        let flags = position.and_then(|position| arguments.get(position, "flags"));
        let flags = flags.map_or(Some(Part::Integer(0)), |flags| flags.single());
        if let Some(Part::Text(pattern)) = arguments.at(0).single()
            && let Some(Part::Integer(flags)) = flags
            && arguments.is_exact()
            && let Err(why) = library::check_pattern(pattern, flags)
        {
            let span = arguments.span(0, place.span);
            self.report(Fault::Operation, Code::InvalidArgument, span, |_| why);
        }
    }

    fn modelled(
        &mut self,
        builtin: &'static Builtin,
        path: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        if let Some(dict) = self.dict_builtin(path, arguments, place) {
            return Some(dict);
        }
        // The models find what they follow by its position.
        let has_first = !arguments.positional.is_empty() || arguments.keywords.is_empty();
        if !arguments.spreads.is_empty() || !(has_first || builtin.required == 0) {
            return None;
        }
        match path.split_once('.') {
            None => (self.sequence_builtin(path, arguments, place))
                .or_else(|| self.scalar_builtin(path, arguments, place))
                .or_else(|| self.row_builtin(path, arguments, place)),
            Some(("itertools", name)) => self.itertools(name, arguments, place),
            Some(("heapq" | "bisect", name)) => self.ordered_list_builtin(name, arguments, place),
            Some(_) => self.module_builtin(builtin, path, arguments, place),
        }
    }

    /// The items of the argument at `position`.
    pub(super) fn items_at(&mut self, arguments: &Arguments<'m>, position: usize) -> Shape<'m> {
        let source = arguments.get(position, "iterable").unwrap_or_default();
        if let Some(given) = arguments.positional.get(position) {
            self.require_iterable(&source, given.span, "this");
        }
        self.heap.iterate(&source)
    }

    /// What `key=` gives for `items`.
    pub(super) fn apply_key(
        &mut self,
        arguments: &Arguments<'m>,
        items: Shape<'m>,
        place: Place,
    ) -> Shape<'m> {
        self.apply_or_keep(arguments.keyword("key"), items, place)
    }

    /// `function(item)`, or the item if the function is absent or `None`.
    fn apply_or_keep(
        &mut self,
        function: Option<Shape<'m>>,
        item: Shape<'m>,
        place: Place,
    ) -> Shape<'m> {
        let Some(function) = function else { return item };
        if let Some(Part::Text(name)) = function.single() {
            return self.mismatch(place.span, |_| {
                format!("this key must be a function; write key=lambda x: x[{name:?}]")
            });
        }
        let result = self.apply_to(&function, [item.clone()], place);
        if function.has(Flags::NONE) { result.or(item) } else { result }
    }

    fn dict_builtin(
        &mut self,
        path: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let (class, record) = match path {
            "dict" => (DictClass::Plain, self.dict_arguments(arguments, 0)),
            "collections.OrderedDict" => (DictClass::Ordered, self.dict_arguments(arguments, 0)),
            "collections.Counter" => (DictClass::Counter, self.counts(arguments)),
            "collections.defaultdict" => {
                let mut record = self.dict_arguments(arguments, 1);
                record.values.join(&self.apply_to(&arguments.at(0), [], place));
                (DictClass::Default, record)
            }
            "dict.fromkeys" => {
                let value = arguments.get(1, "value").unwrap_or(Flags::NONE.into());
                let mut record = Record::default();
                record.include(&self.items_at(arguments, 0), &value);
                (DictClass::Plain, record)
            }
            _ => return None,
        };
        Some(self.new_dict(place.site, class, record))
    }

    fn sequence_builtin(
        &mut self,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let (class, items) = match name {
            "list" => (SequenceClass::List, self.items_at(arguments, 0)),
            "tuple" => (SequenceClass::Tuple, self.items_at(arguments, 0)),
            "set" => (SequenceClass::Set, self.items_at(arguments, 0)),
            "iter" if arguments.positional.len() != 1 => return None,
            "iter" | "reversed" | "frozenset" => {
                (SequenceClass::Other, self.items_at(arguments, 0))
            }
            "range" => (SequenceClass::Other, Flags::INT.into()),
            "sorted" => {
                let items = self.items_at(arguments, 0);
                self.apply_key(arguments, items.clone(), place);
                (SequenceClass::List, items)
            }
            "enumerate" => {
                let pair = [Flags::INT.into(), self.items_at(arguments, 0)];
                (SequenceClass::Other, self.heap.tuple(place.site.inner(), &pair))
            }
            "zip" => (SequenceClass::Other, self.zipped(arguments, &Shape::never(), place)),
            "map" if arguments.rest.is_none() => {
                let items = self.each_source(arguments, 1);
                (SequenceClass::Other, self.apply_later(&arguments.at(0), items, place))
            }
            "filter" => {
                let items = self.items_at(arguments, 1);
                self.apply_later(&arguments.at(0), vec![items.clone()], place);
                (SequenceClass::Other, items)
            }
            _ => return None,
        };
        Some(self.heap.sequence(place.site, class, &items))
    }

    /// Calls a function on behalf of a lazy iterator.
    fn apply_later(
        &mut self,
        function: &Shape<'m>,
        values: Vec<Shape<'m>>,
        place: Place,
    ) -> Shape<'m> {
        let was_deferred = std::mem::replace(&mut self.guards.is_deferred, true);
        let result = self.apply_to(function, values, place);
        self.guards.is_deferred = was_deferred;
        result
    }

    /// The items of each positional argument from `start` on.
    fn each_source(&mut self, arguments: &Arguments<'m>, start: usize) -> Vec<Shape<'m>> {
        (start..arguments.positional.len()).map(|at| self.items_at(arguments, at)).collect()
    }

    /// A tuple with an item of each argument, or else `filler`.
    fn zipped(&mut self, arguments: &Arguments<'m>, filler: &Shape<'m>, place: Place) -> Shape<'m> {
        if arguments.rest.is_some() || arguments.keyword("repeat").is_some() {
            let items = self.heap.iterate(&arguments.from(0)).or(filler.clone());
            return self.heap.sequence(place.site.inner(), SequenceClass::Tuple, &items);
        }
        let mut items = self.each_source(arguments, 0);
        for item in &mut items {
            item.join(filler);
        }
        self.heap.tuple(place.site.inner(), &items)
    }

    fn scalar_builtin(
        &mut self,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let first = arguments.at(0);
        let span = arguments.span(0, place.span);
        Some(match name {
            "len" => {
                self.require_iterable(&first, span, "len");
                Flags::INT.into()
            }
            "bool" => {
                self.require_testable(&first, span);
                Flags::BOOL.into()
            }
            "any" | "all" => {
                let items = self.items_at(arguments, 0);
                if self.heap.is_dict_of(&items, DictClass::Attempt) {
                    self.mismatch(span, |_| attempt_is_true("x"));
                }
                Flags::BOOL.into()
            }
            "abs" | "round" => {
                self.require_number(&first, span, name);
                if first.is(Flags::NUMERIC) { Flags::NUMBER.into() } else { Shape::any() }
            }
            "min" | "max" => {
                let mut items = arguments.from(0);
                if arguments.rest.is_some() {
                    items.join(&self.heap.iterate(&items.clone()));
                } else if arguments.positional.len() == 1 {
                    items = self.items_at(arguments, 0);
                }
                self.apply_key(arguments, items.clone(), place);
                items.or(arguments.keyword("default").unwrap_or_default())
            }
            "next" => self.heap.iterate(&first).or(arguments.get(1, "default").unwrap_or_default()),
            // A coroutine has the type of its result.
            "_async" | "_await" | "_task" => first,
            "_coroutine" => self.apply_later(&first, Vec::new(), place),
            "type" => self.classes_of(&first),
            "sum" => self.sum(arguments, place),
            "isinstance" => self.is_instance(&first, &arguments.at(1)),
            _ => return None,
        })
    }

    fn sum(&mut self, arguments: &Arguments<'m>, place: Place) -> Shape<'m> {
        let items = self.items_at(arguments, 0);
        let Some(start) = arguments.get(1, "start") else {
            if items.is_known() && items.dicts().next().is_some() && !items.has(Flags::NUMERIC) {
                let span = arguments.span(0, place.span);
                return self.mismatch(span, |_| {
                    "sum needs numbers, not dicts; write sum(x[\"field\"] for x in xs)".to_owned()
                });
            }
            self.require_number(&items, arguments.span(0, place.span), "each item of sum");
            return self.combine(Binary::Add, &Flags::INT.into(), &items, place).or(Flags::INT);
        };
        if start.is(Flags::STR) {
            return self.mismatch(arguments.span(1, place.span), |_| {
                "this is the number to start from; to total a field write sum(xs.field)".to_owned()
            });
        }
        self.combine(Binary::Add, &start, &items, place).or(start)
    }

    fn classes_of(&mut self, value: &Shape<'m>) -> Shape<'m> {
        let mut classes = Shape::from(value.flags.only(Flags::ANY));
        if value.has(Flags::NONE) {
            classes.add(Part::Class(&class::NONE_TYPE));
        }
        self.each_receiver(value, |_, _, class| {
            classes.join(&class.map_or(Shape::any(), |class| Part::Class(class).into()));
        });
        classes
    }

    fn is_instance(&mut self, value: &Shape<'m>, named: &Shape<'m>) -> Shape<'m> {
        let listed = match named.single() {
            Some(Part::Sequence(id)) => self.heap.positions(id),
            _ => Some(vec![named.clone()]),
        };
        let class = |shape: Shape<'m>| match shape.single() {
            Some(Part::Class(class)) => Some(class),
            _ => None,
        };
        let classes = listed.and_then(|all| all.into_iter().map(class).collect::<Option<Vec<_>>>());
        let Some(classes) = classes else { return Flags::BOOL.into() };
        let can_be_true = !self.instances(value, &classes, true).is_never();
        let can_be_false = !self.instances(value, &classes, false).is_never();
        Shape::outcome(can_be_true, can_be_false)
    }

    fn itertools(
        &mut self,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let inner = place.site.inner();
        let item = match name {
            "chain" => self.heap.iterate(&arguments.from(0)),
            "chain.from_iterable" => {
                let sources = self.items_at(arguments, 0);
                self.heap.iterate(&sources)
            }
            "islice" | "cycle" | "compress" => self.items_at(arguments, 0),
            "repeat" => arguments.at(0),
            "takewhile" | "dropwhile" | "filterfalse" => {
                let items = self.items_at(arguments, 1);
                self.apply_later(&arguments.at(0), vec![items.clone()], place);
                items
            }
            "product" => self.zipped(arguments, &Shape::never(), place),
            "zip_longest" => {
                let filler = arguments.keyword("fillvalue").unwrap_or(Flags::NONE.into());
                self.zipped(arguments, &filler, place)
            }
            "combinations"
            | "combinations_with_replacement"
            | "permutations"
            | "pairwise"
            | "batched" => {
                let items = self.items_at(arguments, 0);
                self.heap.sequence(inner, SequenceClass::Tuple, &items)
            }
            "groupby" => {
                let items = self.items_at(arguments, 0);
                let key = self.apply_or_keep(arguments.get(1, "key"), items.clone(), place);
                let group = self.heap.iterator(inner.inner(), &items);
                self.heap.tuple(inner, &[key, group])
            }
            _ => return None,
        };
        Some(self.heap.iterator(place.site, &item))
    }

    /// The functions of `heapq` and `bisect`.
    fn ordered_list_builtin(
        &mut self,
        name: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let list = arguments.at(0);
        Some(match name {
            "heappush" | "heapify" | "insort" | "insort_left" | "insort_right" => {
                self.add_items(&list, &arguments.at(1));
                let items = self.heap.iterate(&list);
                self.apply_key(arguments, items, place);
                Flags::NONE.into()
            }
            "heappop" | "heappushpop" | "heapreplace" => {
                self.add_items(&list, &arguments.at(1));
                self.heap.iterate(&list)
            }
            "nlargest" | "nsmallest" => {
                let items = self.items_at(arguments, 1);
                self.apply_or_keep(arguments.get(2, "key"), items.clone(), place);
                self.heap.list(place.site, &items)
            }
            "merge" => {
                let items = self.heap.iterate(&arguments.from(0));
                self.apply_key(arguments, items.clone(), place);
                self.heap.iterator(place.site, &items)
            }
            _ => return None,
        })
    }

    fn module_builtin(
        &mut self,
        builtin: &'static Builtin,
        path: &str,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Option<Shape<'m>> {
        let first = arguments.at(0);
        Some(match path {
            "collections.deque" => {
                let items = self.items_at(arguments, 0);
                self.heap.sequence(place.site, SequenceClass::Deque, &items)
            }
            // Counting a copy's changes for the original too loses little.
            "copy.copy" | "copy.deepcopy" => first,
            "functools.cache" | "functools.lru_cache" if first.parts().any(Part::is_callable) => {
                first
            }
            "functools.lru_cache" if !first.is_any() => Part::Builtin(builtin).into(),
            "functools.reduce" => self.reduce(arguments, place),
            "operator.itemgetter" => match (first.single(), arguments.positional.len()) {
                (Some(Part::Text(name)), 1) => Part::Getter(name).into(),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn reduce(&mut self, arguments: &Arguments<'m>, place: Place) -> Shape<'m> {
        let items = self.items_at(arguments, 1);
        let start = (arguments.get(2, "initial"))
            .or_else(|| arguments.keywords.first().map(|(_, shape)| shape.clone()))
            .unwrap_or_else(|| items.clone());
        // A node holds the totals, so that each pass starts from those of the one before.
        let totals = self.heap.iterator(place.site, &start);
        let total = self.heap.iterate(&totals);
        let next = self.apply_to(&arguments.at(0), [total.clone(), items], place);
        self.heap.iterator(place.site, &next);
        total.or(next)
    }
}
