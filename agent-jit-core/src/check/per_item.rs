//! Loops over a list, and the per-item arguments that form their bodies.

use smol_str::SmolStr;

use super::scope::{BareNames, State};
use super::{Bound, Checker, Typed};
use crate::builtins;
use crate::diagnostic::Code;
use crate::ir::{Each, Form, Node};
use crate::ops::Op;
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Name, Suffix, SuffixKind};
use crate::syntax::{Span, parse_fragment};
use crate::types::{Field, Kinds, Lookup, Type};
use crate::value::{Keys, Text, Value};

/// Each field sees a row type of its own, so checking takes time in their number squared.
const MAX_COMPUTED_FIELDS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Body,
    Key,
    /// A test, or a field of `compute`.
    Predicate,
}

impl Checker<'_> {
    /// A loop over `source` whose body `lower` makes, inside the loop's frame.
    pub(super) fn each(
        &mut self,
        source: Typed,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Typed,
    ) -> Typed {
        let position = self.next_position();
        self.scope.enter_loop(source.ty.item(), span);
        let (level, body) = (self.scope.level(), lower(self));
        let stage = self.scope.leave_loop();
        let each = Each {
            level,
            stages: vec![stage],
            position,
            concurrency: None,
            is_statement: false,
            enough: None,
        };
        Typed::new(
            Node::new(Form::Each(Box::new(each)), vec![source.node, body.node], span),
            Type::list(body.ty),
        )
    }

    /// What `for` visits: a list, or an object's keys.
    pub(super) fn iterable(&mut self, source: Typed, needer: &str) -> Typed {
        let source = self.require(source, Kinds::CONTAINER, needer);
        if source.ty.is(Kinds::LIST) {
            return source;
        }
        let span = source.span();
        Typed::new(Node::apply(Op::Items, vec![source.node], span), source.ty.relisted())
    }

    /// The innermost loop's item.
    pub(super) fn item(&mut self, span: Span) -> Typed {
        self.scope.frame().item.clone().at(span)
    }

    /// `kept` for the items that pass `test`.
    pub(super) fn only_if(&mut self, test: Node, kept: Typed) -> Typed {
        self.scope.frame().stage.filters = true;
        let span = test.span;
        Typed {
            node: Node::new(Form::If, vec![test, kept.node, Node::leaf(Form::Skip, span)], span),
            ..kept
        }
    }

    /// Checks a per-item argument inside the loop's frame.
    pub(super) fn per_item(&mut self, argument: &Expr, style: Style) -> Typed {
        let rewritten = match (&argument.kind, style) {
            (ExprKind::Text(text), Style::Predicate) => {
                match parse_fragment(text, argument.span.start as usize + 1, self.depth / 2) {
                    Ok(parsed) => Some(parsed),
                    Err(mut problem) => {
                        problem.message += if problem.code == Code::Syntax {
                            " (this string is read as an expression; constant text is \"'text'\")"
                        } else {
                            ""
                        };
                        problem.span = argument.span;
                        self.problems.push(problem);
                        return Typed::unknown(argument.span);
                    }
                }
            }
            (_, Style::Body | Style::Key) => self.function_applied_to_item(argument),
            _ => None,
        };
        let argument = rewritten.as_ref().unwrap_or(argument);
        let (mark, item, mut setup) = (self.scope.mark(), self.item(argument.span), Vec::new());
        let (body, bare_names) = match (&argument.kind, style) {
            (ExprKind::Lambda(target, body), _) => {
                self.bind(&mut setup, target, item);
                (&**body, BareNames::Variables)
            }
            _ => {
                self.scope.bind("_".into(), State::Bound(item));
                let bare_names = match style {
                    Style::Body => BareNames::Variables,
                    Style::Key => BareNames::VariablesThenFields,
                    Style::Predicate => BareNames::Fields,
                };
                (argument, bare_names)
            }
        };
        (self.scope.frame().bare_names, self.scope.frame().mentions_item) = (bare_names, false);
        let problems_before = self.problems.len();
        let typed = self.expression(body).after(setup);
        if let (Some(ExprKind::Name(word)), Some(problem)) =
            (rewritten.as_ref().map(|parsed| &parsed.kind), self.problems.get_mut(problems_before))
        {
            problem.message += &format!("; constant text is \"'{word}'\"");
        }
        self.scope.forget_since(mark);
        let frame = self.scope.frame();
        frame.bare_names = BareNames::Variables;
        // One who writes `_.a` for one field most likely means the variable by a bare `b`.
        let (contested, mixes_styles) = (std::mem::take(&mut frame.contested), frame.mentions_item);
        for (name, span) in contested.into_iter().filter(|_| mixes_styles) {
            self.report(Code::AmbiguousName, span, format!("`{name}` is both a variable and a field of the item; rename the variable, or write _.{name}"));
        }
        typed
    }

    /// Reads `key=len`, `key=str.lower` and `key=counts.get` as a call with the item.
    fn function_applied_to_item(&mut self, function: &Expr) -> Option<Expr> {
        let span = function.span;
        let item = Expr { span, kind: ExprKind::Name("_".into()) };
        let call = |base: &Expr, before: &[Suffix], arguments| {
            let suffixes = before
                .iter()
                .cloned()
                .chain([Suffix { span, kind: SuffixKind::Call(arguments) }])
                .collect();
            Some(Expr { span, kind: ExprKind::Postfix(Box::new(base.clone()), suffixes) })
        };
        let with_item = || vec![Argument { label: Label::Positional, value: item.clone() }];
        let (base, suffixes) = if let ExprKind::Postfix(base, suffixes) = &function.kind {
            (&**base, suffixes.as_slice())
        } else {
            (function, &[][..])
        };
        let ExprKind::Name(root) = &base.kind else { return None };
        match suffixes {
            _ if root == "_" => None,
            [] if !self.is_value(root)
                && !self.scope.frame().item.ty.declares(root)
                && builtins::find_function(root).is_some() =>
            {
                call(base, &[], with_item())
            }
            [Suffix { kind: SuffixKind::Field(name), .. }] => {
                match (root.as_str(), self.is_value(root)) {
                    ("str", false) => call(&item, suffixes, Vec::new()),
                    ("json", false) => call(base, suffixes, with_item()),
                    (_, true) if name == "get" => call(base, suffixes, with_item()),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The list of each item's key. `source` must be cheap to use twice.
    pub(super) fn keys(&mut self, source: Typed, key: &Expr) -> Typed {
        let (source, span) = (self.iterable(source, "key="), key.span);
        self.each(source, span, |this| {
            let (problems_before, value) = (this.problems.len(), this.per_item(key, Style::Key));
            if value.node.facts.uses_level(this.scope.level())
                || matches!(key.kind, ExprKind::Lambda(..))
                || this.problems.len() > problems_before
            {
                return value;
            }
            // A key that is the same for every item can only be a field's name.
            let item = this.item(span);
            let ty = match &value.ty {
                Type::Literal(Value::Text(path)) => {
                    this.soft_field(item.ty.key_path(path), path, span)
                }
                _ if value.ty.may_be(Kinds::TEXT) => Type::Any,
                _ => {
                    return this.report(
                        Code::InvalidArgument,
                        span,
                        "a key is a field's name, or an expression over `_` such as _[0]",
                    );
                }
            };
            let node = match value.node.form {
                Form::Const(Value::Text(name)) if !name.contains('.') => {
                    Node::apply(Op::RowField(name), vec![item.node], span)
                }
                _ => Node::apply(Op::KeyPath, vec![item.node, value.node], span),
            };
            Typed::new(node, ty)
        })
    }

    /// The type of a field that reads as null on rows that lack it.
    fn soft_field(&mut self, lookup: Lookup, name: &str, span: Span) -> Type {
        match lookup {
            Lookup::Declared(ty) => ty,
            Lookup::Dynamic(ty) => {
                self.scope.frame().stage.expected_fields.push((Text::literal(name), span));
                ty
            }
            Lookup::Missing => {
                let item = self.item(span).ty;
                self.missing_field(&item, name, span).ty
            }
        }
    }

    /// The `field=value` arguments, each name once.
    fn field_arguments<'e>(
        &mut self,
        bound: &Bound<'e>,
        parameter: usize,
    ) -> Vec<(&'e Name, &'e Expr)> {
        let mut fields = indexmap::IndexMap::<&SmolStr, _, foldhash::fast::RandomState>::default();
        for argument in bound.all(parameter) {
            match &argument.label {
                Label::Keyword(name)
                    if fields.insert(&name.text, (name, &argument.value)).is_some() =>
                {
                    self.report(
                        Code::DuplicateArgument,
                        name.span,
                        format!("`{}` is given twice", name.text),
                    );
                }
                Label::Keyword(_) => {}
                _ => self.surplus_argument(bound.builtin, argument),
            }
        }
        fields.into_values().collect()
    }

    /// A positive integer that the program spells out.
    pub(super) fn literal_count(&mut self, argument: &Expr, name: &str) -> Option<usize> {
        let (problems_before, count) = (self.problems.len(), self.expression(argument));
        let count = if let Form::Const(Value::Int(count @ 1..)) = count.node.form {
            usize::try_from(count).ok()
        } else {
            None
        };
        if count.is_none() && self.problems.len() == problems_before {
            self.report(
                Code::InvalidArgument,
                argument.span,
                format!("{name} must be a literal integer of at least 1"),
            );
        }
        count
    }
}

impl Typed {
    /// The settings of the loop that [`Checker::each`] made.
    pub(super) fn with_loop(mut self, change: impl FnOnce(&mut Each)) -> Self {
        if let Form::Each(each) = &mut self.node.form {
            change(each);
        }
        self
    }
}

/// Accepts Python's order, with the function first.
fn put_list_first(checker: &mut Checker<'_>, bound: &mut Bound<'_>) {
    let is_function = bound.get(1).and(bound.get(0)).is_some_and(|first| match &first.kind {
        ExprKind::Lambda(..) | ExprKind::Null => true,
        _ => checker.function_applied_to_item(first).is_some(),
    });
    if is_function {
        bound.swap(0, 1);
    }
}

pub(crate) fn map(checker: &mut Checker<'_>, mut bound: Bound<'_>) -> Typed {
    put_list_first(checker, &mut bound);
    let source = checker.argument(&bound, 0);
    let concurrency = bound.get(2).and_then(|count| checker.literal_count(count, "concurrency"));
    let Some(body) = bound.get(1) else { return source };
    if let Some(name) = body.as_text().filter(|name| source.ty.item().declares(name)) {
        return checker.report(
            Code::InvalidArgument,
            body.span,
            format!("this gives the same text for every item; write _.{name}"),
        );
    }
    checker
        .each(source, bound.span, |this| this.per_item(body, Style::Body))
        .with_loop(|each| each.concurrency = concurrency)
}

pub(crate) fn filter(checker: &mut Checker<'_>, mut bound: Bound<'_>) -> Typed {
    put_list_first(checker, &mut bound);
    let (mut source, mut setup, span) = (checker.argument(&bound, 0), Vec::new(), bound.span);
    let mut fields: Vec<_> = checker
        .field_arguments(&bound, 2)
        .into_iter()
        .map(|(name, value)| (name, checker.expression(value)))
        .collect();
    // They were checked outside the loop, where `_` is an outer item, so they run there too.
    if fields.iter().any(|(_, wanted)| !wanted.node.is_trivial()) {
        if source.node.facts.calls() && fields.iter().any(|(_, wanted)| wanted.node.facts.calls())
            || source.node.facts.effects
        {
            source = checker.bind_temporary(&mut setup, source);
        }
        fields = fields
            .into_iter()
            .map(|(name, wanted)| (name, checker.bind_temporary(&mut setup, wanted)))
            .collect();
    }
    let filtered = checker.each(source, span, |this| {
        let item = this.item(span);
        let equalities = (!fields.is_empty() || bound.get(1).is_none()).then(|| {
            let keys = Keys::literal(fields.iter().map(|(name, _)| name.text.as_str()));
            let mut operands = vec![item.node.clone()];
            for (name, wanted) in fields {
                let lookup = item.ty.own_field(&name.text);
                if !matches!((&lookup, &wanted.ty), (Lookup::Dynamic(_), Type::Null)) {
                    let field = this.soft_field(lookup, &name.text, name.span);
                    this.require_comparable(&field, &wanted.ty, wanted.span());
                }
                operands.push(wanted.node);
            }
            Node::apply(Op::Matches(keys), operands, span)
        });
        let test = bound.get(1).map(|test| match &test.kind {
            ExprKind::Null => this.require_testable(item.clone()).node,
            _ => {
                let applied =
                    this.function_applied_to_item(test).filter(|_| !item.ty.may_be(Kinds::OBJECT));
                let test = this.per_item(applied.as_ref().unwrap_or(test), Style::Predicate);
                this.require_testable(test).node
            }
        });
        let test = equalities
            .into_iter()
            .chain(test)
            .reduce(|a, b| Node::new(Form::And, vec![a, b], span));
        this.only_if(test.unwrap_or_else(|| item.node.clone()), item)
    });
    filtered.after(setup)
}

pub(crate) fn select(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let source = checker.argument(&bound, 0);
    let Some(test) = bound.get(1) else { return source };
    checker.each(source, bound.span, |this| {
        let (item, Typed { node, ty, .. }) = (this.item(test.span), this.per_item(test, Style::Predicate));
        if !ty.may_be(Kinds::BOOL) {
            let message = format!("select keeps the rows that pass a test, but this is {}; for a field of each row write xs.field", ty.widened());
            return this.report(Code::TypeMismatch, test.span, message);
        }
        let is_test = ty.is(Kinds::BOOL) || matches!(node.form, Form::And | Form::Or);
        this.only_if(if is_test { node } else { Node::apply(Op::RequireBool, vec![node], test.span) }, item)
    })
}

pub(crate) fn compute(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let (mut source, span) = (checker.argument(&bound, 0), bound.span);
    if !source.ty.item().may_be(Kinds::OBJECT) {
        source = checker.report(
            Code::TypeMismatch,
            source.span(),
            format!(
                "compute adds fields to objects, not {}; write map(xs, {{\"field\": ...}})",
                source.ty.item().widened()
            ),
        );
    }
    let fields = checker.field_arguments(&bound, 1);
    if bound.get(1).is_none() {
        checker.report(Code::MissingArgument, span, "compute needs at least one field=expression");
    } else if fields.len() > MAX_COMPUTED_FIELDS {
        return checker.report(
            Code::Limit,
            span,
            format!("the limit of {MAX_COMPUTED_FIELDS} fields in one compute was reached"),
        );
    }
    checker.each(source, span, |this| {
        let row = this.item(span);
        let (mut ty, mut operands, mut setup) = (row.ty.as_object(), vec![row.node], Vec::new());
        for (done, (name, value)) in fields.iter().enumerate() {
            if !this.may_copy_fields(ty.fields.len(), span) {
                return Typed::unknown(span);
            }
            let value = this.per_item(value, Style::Predicate);
            let value =
                if fields.len() > 1 { this.bind_temporary(&mut setup, value) } else { value };
            ty.fields
                .insert(name.text.clone(), Field { ty: value.ty.widened(), ..value.as_field() });
            operands.push(value.node);
            let keys =
                Keys::literal(fields.iter().take(done + 1).map(|(name, _)| name.text.as_str()));
            this.scope.frame().item = Typed::new(
                Node::apply(Op::Extend(keys), operands.clone(), span),
                Type::object(ty.clone()),
            );
        }
        this.item(span).after(setup)
    })
}

pub(crate) fn flatten(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let source = checker.argument(&bound, 0);
    checker.each(source, bound.span, |this| {
        this.scope.frame().stage.flattens = true;
        let item = this.item(bound.span);
        let parts = item
            .ty
            .alternatives()
            .into_iter()
            .map(|choice| if choice.is(Kinds::LIST) { choice.item() } else { choice });
        Typed::new(item.node, Type::join_all(parts))
    })
}
