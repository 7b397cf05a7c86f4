//! Lists, objects, comprehensions and f-strings.

use foldhash::HashSet;

use super::operators::balanced;
use super::{Checker, Typed};
use crate::builtins::{self, Body, Types};
use crate::diagnostic::Code;
use crate::ir::{Form, Node};
use crate::ops::{Op, Spec};
use crate::syntax::Span;
use crate::syntax::ast::{Clause, Comprehension, Element, Entry, Expr, Piece, Yield};
use crate::types::{Kinds, MAX_FIELDS, ObjectType, Type};
use crate::value::Keys;

impl Typed {
    pub(super) fn list(items: Vec<Self>, span: Span) -> Self {
        const LONGEST_TUPLE: usize = 32;
        let (nodes, types): (Vec<_>, Vec<_>) =
            items.into_iter().map(|item| (item.node, item.ty)).unzip();
        let ty = if (1..=LONGEST_TUPLE).contains(&types.len()) {
            Type::tuple(types)
        } else {
            Type::list(Type::join_all(types))
        };
        Self::new(Node::apply(Op::List, nodes, span), ty)
    }

    /// This value passed to the builtin function with that name.
    pub(super) fn through(self, name: &str) -> Self {
        let Some(Body::Function(function)) =
            builtins::find_function(name).map(|builtin| &builtin.body)
        else {
            return self;
        };
        let (span, ty) = (self.span(), (function.result)(Types(&[self.ty])));
        Self {
            is_set: name == "set",
            ..Self::new(Node::apply(Op::Builtin(function), vec![self.node], span), ty)
        }
    }
}

impl Checker<'_> {
    pub(super) fn list(&mut self, elements: &[Element], span: Span) -> Typed {
        let plain = elements
            .iter()
            .map(|element| if let Element::One(item) = element { Some(item) } else { None });
        if let Some(items) = plain.collect::<Option<Vec<_>>>() {
            return Typed::list(
                items.into_iter().map(|item| self.expression(item)).collect(),
                span,
            );
        }
        let parts = elements.iter().map(|element| {
            let (Element::One(value) | Element::Spread(value)) = element;
            let value = self.expression(value);
            let part = if matches!(element, Element::One(_)) {
                Typed::list(vec![value], span)
            } else {
                self.iterable(value, "`*`")
            };
            (part.node, part.ty.item())
        });
        let (nodes, types): (_, Vec<_>) = parts.unzip();
        Typed::new(Node::apply(Op::Concatenate, nodes, span), Type::list(Type::join_all(types)))
    }

    pub(super) fn set(&mut self, elements: &[Element], span: Span) -> Typed {
        self.list(elements, span).through("set")
    }

    pub(super) fn object(&mut self, entries: &[Entry], span: Span) -> Typed {
        let runs = entries.chunk_by(|a, b| matches!((a, b), (Entry::Pair(..), Entry::Pair(..))));
        let mut parts: Vec<_> = runs
            .map(|run| match run {
                [Entry::Spread(value)] => {
                    let value = self.expression(value);
                    (self.require(value, Kinds::OBJECT, "`**`"), true)
                }
                pairs => (self.pairs(pairs, span), false),
            })
            .collect();
        if let [] | [(_, false)] = parts.as_slice() {
            return parts.pop().map_or_else(|| self.pairs(&[], span), |(only, _)| only);
        }
        let mut ty = ObjectType::default();
        for (part, _) in &parts {
            let part = part.ty.as_object();
            // A part with open keys may replace any field so far.
            let touched = part.fields.len() + part.other_fields().map_or(0, |_| ty.fields.len());
            if !self.may_copy_fields(touched, span) {
                return Typed::unknown(span);
            }
            ty.overwrite(&part);
        }
        let mut nodes: Vec<_> = parts.into_iter().map(|(part, _)| part.node).collect();
        let op = match nodes
            .pop_if(|last| entries.len() > 1 && matches!(last.form, Form::Apply(Op::Record(_))))
        {
            // `{**row, "a": 1}` shares the row.
            Some(Node { form: Form::Apply(Op::Record(keys)), children, .. })
                if nodes.len() == 1 =>
            {
                nodes.extend(children);
                Op::Extend(keys)
            }
            last => {
                nodes.extend(last);
                Op::Merge
            }
        };
        Typed::new(Node::apply(op, nodes, span), Type::object(ty))
    }

    fn pairs(&mut self, entries: &[Entry], span: Span) -> Typed {
        let pairs: Vec<_> = entries
            .iter()
            .filter_map(
                |entry| if let Entry::Pair(key, value) = entry { Some((key, value)) } else { None },
            )
            .collect();
        if let Some(names) = pairs.iter().map(|(key, _)| key.as_text()).collect::<Option<Vec<_>>>()
            && names.len() <= MAX_FIELDS
            && names.iter().collect::<HashSet<_>>().len() == names.len()
        {
            let (fields, nodes): (Vec<_>, _) = pairs
                .iter()
                .map(|(_, value)| self.expression(value))
                .map(|value| (value.as_field(), value.node))
                .unzip();
            let fields = names.iter().map(|name| (*name).clone()).zip(fields).collect();
            let keys = Keys::literal(names.iter().map(|name| name.as_str()));
            return Typed::new(
                Node::apply(Op::Record(keys), nodes, span),
                Type::object(ObjectType { fields, ..ObjectType::default() }),
            );
        }
        let (mut nodes, mut key_type, mut value_type) = (Vec::new(), Type::Never, Type::Never);
        for (key, value) in pairs {
            let (key, value) = (self.key(key), self.expression(value));
            (key_type, value_type) = (key_type.join(&key.ty.widened()), value_type.join(&value.ty));
            nodes.extend([key.node, value.node]);
        }
        Typed::new(Node::apply(Op::Pairs, nodes, span), Type::map(key_type, value_type))
    }

    fn key(&mut self, key: &Expr) -> Typed {
        let key = self.expression(key);
        self.require(key, Kinds::ANY.without(Kinds::OBJECT), "a key")
    }

    pub(super) fn comprehension(
        &mut self,
        Comprehension { yields, clauses }: &Comprehension,
        span: Span,
    ) -> Typed {
        let items = self.clauses(clauses, yields, span);
        match yields {
            Yield::Item(_) => items,
            Yield::Member(_) => items.through("set"),
            Yield::Pair(..) => items.through("dict"),
        }
    }

    /// The list that the remaining clauses give, or with none left, one item of it.
    fn clauses(&mut self, clauses: &[Clause], yields: &Yield, span: Span) -> Typed {
        let Some((clause, inner)) = clauses.split_first() else {
            return match yields {
                Yield::Item(item) | Yield::Member(item) => self.expression(item),
                Yield::Pair(key, value) => {
                    Typed::list(vec![self.key(key), self.expression(value)], span)
                }
            };
        };
        let source = self.expression(&clause.source);
        let source = self.iterable(source, "`for`");
        self.each(source, span, |this| {
            let (mark, item, mut setup) = (this.scope.mark(), this.item(span), Vec::new());
            this.bind(&mut setup, &clause.target, item);
            let tests: Vec<_> =
                clause.conditions.iter().map(|test| this.condition(test).node).collect();
            let mut body = this.nested(span, |this| this.clauses(inner, yields, span));
            this.scope.forget_since(mark);
            if !inner.is_empty() {
                this.scope.frame().stage.flattens = true;
                body.ty = body.ty.item();
            }
            if tests.is_empty() { body } else { this.only_if(balanced(&Form::And, tests), body) }
                .after(setup)
        })
    }

    pub(super) fn template(&mut self, pieces: &[Piece], span: Span) -> Typed {
        let parts = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Typed::text(text, span).node,
            Piece::Field { value, repr, spec } => self.template_field(value, *repr, spec),
        });
        Typed::new(Node::apply(Op::Template, parts.collect(), span), Type::Str)
    }

    fn template_field(&mut self, value: &Expr, repr: bool, spec: &[Piece]) -> Node {
        let (span, Typed { mut node, .. }) = (value.span, self.expression(value));
        if repr {
            node = Node::apply(Op::Repr, vec![node], span);
        }
        let spec = match spec {
            [] => return node,
            [Piece::Text(text)] => match Spec::parse(text) {
                Ok(_) => Typed::text(text, span),
                Err(error) => self.report(Code::InvalidArgument, span, error.message()),
            },
            pieces => self.template(pieces, span),
        };
        Node::apply(Op::Format, vec![node, spec.node], span)
    }
}
