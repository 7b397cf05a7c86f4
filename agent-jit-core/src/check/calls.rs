//! Calling a value: the arguments, and the dispatch on what is called.

use smallvec::SmallVec;

use super::shape::{Flags, Part, Shape};
use super::{Checker, Place};
use crate::ir::{Argument, Expr, Name};
use crate::source::Span;

/// Callables that call one another are followed this deep.
const MAX_DEPTH: usize = 400;

#[derive(Clone)]
pub(super) struct Given<'m> {
    pub(super) shape: Shape<'m>,
    pub(super) span: Span,
}

#[derive(Clone, Default)]
pub(super) struct Arguments<'m> {
    pub(super) positional: SmallVec<[Given<'m>; 2]>,
    /// The items of `*items`, and every positional argument after it.
    pub(super) rest: Option<Shape<'m>>,
    pub(super) keywords: Vec<(&'m Name, Shape<'m>)>,
    /// Each `**fields`.
    pub(super) spreads: Vec<Shape<'m>>,
    /// The callee is one of several, and these arguments may be meant for another.
    pub(super) is_ambiguous: bool,
}

impl<'m> Arguments<'m> {
    pub(super) fn of(shapes: impl IntoIterator<Item = Shape<'m>>, span: Span) -> Self {
        let positional = shapes.into_iter().map(|shape| Given { shape, span }).collect();
        Self { positional, ..Self::default() }
    }

    /// The argument at a position. It has no values if it was left out.
    pub(super) fn at(&self, position: usize) -> Shape<'m> {
        match self.positional.get(position) {
            Some(given) => given.shape.clone(),
            None => self.rest.clone().unwrap_or_default(),
        }
    }

    pub(super) fn keyword(&self, name: &str) -> Option<Shape<'m>> {
        self.keywords.iter().find(|(known, _)| known.text == name).map(|(_, shape)| shape.clone())
    }

    /// The argument with this position or name, if it was given.
    pub(super) fn get(&self, position: usize, name: &str) -> Option<Shape<'m>> {
        match self.positional.get(position) {
            Some(given) => Some(given.shape.clone()),
            None => self.keyword(name).or_else(|| self.rest.clone()),
        }
    }

    /// The positional arguments from `start` on, as one.
    pub(super) fn from(&self, start: usize) -> Shape<'m> {
        let given = self.positional.iter().skip(start).map(|given| given.shape.clone());
        given.chain(self.rest.clone()).collect()
    }

    pub(super) fn span(&self, position: usize, otherwise: Span) -> Span {
        self.positional.get(position).map_or(otherwise, |given| given.span)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Shape<'m>> {
        let positional = self.positional.iter().map(|given| &given.shape);
        let keywords = self.keywords.iter().map(|(_, shape)| shape);
        positional.chain(&self.rest).chain(keywords).chain(&self.spreads)
    }

    /// Whether the source shows how many there are and what they are called.
    pub(super) fn is_exact(&self) -> bool {
        self.rest.is_none() && self.spreads.is_empty() && !self.is_ambiguous
    }
}

impl<'m> Checker<'m> {
    pub(super) fn arguments(&mut self, written: &'m [Argument]) -> Arguments<'m> {
        let mut arguments = Arguments::default();
        for argument in written {
            match argument {
                Argument::Positional(value) => {
                    let shape = self.expression(value);
                    match &mut arguments.rest {
                        Some(rest) => *rest = shape.or(rest.clone()),
                        None => arguments.positional.push(Given { shape, span: value.span }),
                    }
                }
                Argument::Spread(source) => {
                    let items = self.item_of(source);
                    arguments.rest.get_or_insert_default().join(&items);
                }
                Argument::Keyword(name, value) => {
                    arguments.keywords.push((name, self.expression(value)));
                }
                Argument::SpreadKeywords(source) => {
                    let shape = self.expression(source);
                    self.require_dict(&shape, source.span, "`**`");
                    arguments.spreads.push(shape);
                }
            }
        }
        arguments
    }

    pub(super) fn call(
        &mut self,
        callee: &'m Expr,
        written: &'m [Argument],
        place: Place,
    ) -> Shape<'m> {
        let function = self.expression(callee);
        let mut arguments = self.arguments(written);
        let may_be_callable =
            function.parts().any(|p| p.is_callable() || p.instance_of().is_some());
        if function.is_known() && !may_be_callable {
            return self.mismatch(callee.span, |this| {
                let shown = this.heap.describe_kind(&function);
                format!("`{}` is {shown} here, and cannot be called", this.quote(callee.span))
            });
        }
        arguments.is_ambiguous = function.single().is_none();
        self.apply(&function, &arguments, place)
    }

    /// What calling `function` gives.
    pub(super) fn apply(
        &mut self,
        function: &Shape<'m>,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        if self.depth > MAX_DEPTH {
            self.heap.escape(function);
            return self.apply_unknown(&Shape::any(), arguments);
        }
        self.depth += 8;
        let mut result = Shape::never();
        if function.is_any() || function.parts().any(|part| part.instance_of().is_some()) {
            result = self.apply_unknown(&function.clone().or(Flags::ANY), arguments);
        }
        for part in function.parts() {
            result.join(&match part {
                Part::Function(id) => self.call_function(id, arguments, place),
                Part::Builtin(builtin) => self.call_builtin(builtin, arguments, place),
                Part::Class(class) => self.construct(class, arguments, place),
                Part::SequenceMethod(id, name) => self.sequence_method(id, name, arguments, place),
                Part::DictMethod(id, name) => self.dict_method(id, name, arguments, place),
                Part::Getter(name) => {
                    self.index(&arguments.at(0), &Part::Text(name).into(), place.span, place.span)
                }
                _ => Shape::never(),
            });
        }
        self.depth -= 8;
        result
    }

    /// Calls `function` with these values, on behalf of the builtin at `place`.
    pub(super) fn apply_to(
        &mut self,
        function: &Shape<'m>,
        values: impl IntoIterator<Item = Shape<'m>>,
        place: Place,
    ) -> Shape<'m> {
        let mut arguments = Arguments::of(values, place.span);
        arguments.is_ambiguous = function.single().is_none();
        self.apply(function, &arguments, Place { site: place.site.callback(), ..place })
    }

    fn apply_unknown(&mut self, function: &Shape<'m>, arguments: &Arguments<'m>) -> Shape<'m> {
        self.heap.change_unknown(function, &Shape::never());
        self.unmodelled(arguments)
    }

    /// The result of a builtin that may return its arguments or their parts, or call them.
    pub(super) fn unmodelled(&mut self, arguments: &Arguments<'m>) -> Shape<'m> {
        for argument in arguments.all() {
            self.heap.escape(argument);
        }
        Shape::any()
    }
}
