//! Calls of functions, builtins and methods.

use foldhash::HashSet;
use smol_str::{SmolStr, SmolStrBuilder};

use super::comprehensions::{as_generator, collected};
use super::signatures::{self, Signature};
use super::{Lowerer, build, globals};
use crate::diagnostic::Code;
use crate::ir::{Argument, Element, Expr, ExprKind, MethodCall, Name, Output};
use crate::library;
use crate::operator::Nulls;
use crate::source::Span;
use crate::syntax::ast::{self, Label, Suffix, SuffixKind};

/// `name(arguments)`, where the name may have dots.
pub(super) struct NamedCall<'e> {
    pub(super) name: SmolStr,
    pub(super) name_span: Span,
    /// Whether a field comes between the first name and the arguments.
    pub(super) is_dotted: bool,
    pub(super) arguments: &'e [ast::Argument],
    pub(super) span: Span,
    pub(super) rest: &'e [Suffix],
}

/// The keywords of one call. Most calls have at most one, which needs no table.
#[derive(Default)]
pub(super) struct Keywords<'e> {
    first: Option<&'e str>,
    others: HashSet<&'e str>,
}

impl<'e> Keywords<'e> {
    /// Says whether the keyword is new.
    pub(super) fn insert(&mut self, keyword: &'e str) -> bool {
        let Some(first) = self.first else {
            self.first = Some(keyword);
            return true;
        };
        keyword != first && self.others.insert(keyword)
    }

    fn is_empty(&self) -> bool {
        self.first.is_none()
    }
}

pub(super) fn is_positional(argument: &ast::Argument) -> bool {
    matches!(argument.label, Label::Positional)
}

pub(super) fn leading_fields(suffixes: &[Suffix]) -> &[Suffix] {
    let is_field = |suffix: &&Suffix| matches!(suffix.kind, SuffixKind::Field(_));
    suffixes.split_at(suffixes.iter().take_while(is_field).count()).0
}

pub(super) fn dotted(root: &SmolStr, fields: &[Suffix]) -> SmolStr {
    if fields.is_empty() {
        return root.clone();
    }
    let mut name = SmolStrBuilder::new();
    name.push_str(root);
    for suffix in fields {
        if let SuffixKind::Field(field) = &suffix.kind {
            name.push('.');
            name.push_str(field);
        }
    }
    name.finish()
}

impl<'e> NamedCall<'e> {
    /// The call that `suffixes` start with, after the name `root` at `start`.
    pub(super) fn find(root: &SmolStr, start: Span, suffixes: &'e [Suffix]) -> Option<Self> {
        let fields = leading_fields(suffixes);
        let [Suffix { kind: SuffixKind::Call(arguments), span }, rest @ ..] =
            suffixes.get(fields.len()..)?
        else {
            return None;
        };
        Some(Self {
            name: dotted(root, fields),
            name_span: fields.last().map_or(start, |last| start.to(last.span)),
            is_dotted: !fields.is_empty(),
            arguments,
            span: start.to(*span),
            rest,
        })
    }

    /// The call that is all of `expr`.
    pub(super) fn whole(expr: &'e ast::Expr) -> Option<Self> {
        let ast::ExprKind::Postfix(base, suffixes) = &expr.kind else { return None };
        let ast::ExprKind::Name(root) = &base.kind else { return None };
        Self::find(root, base.span, suffixes).filter(|call| call.rest.is_empty())
    }

    pub(super) fn has_positional(&self) -> bool {
        self.arguments.iter().any(|given| matches!(given.label, Label::Positional | Label::Spread))
    }

    pub(super) fn has_keyword(&self) -> bool {
        self.arguments
            .iter()
            .any(|given| matches!(given.label, Label::Keyword(_) | Label::SpreadKeywords))
    }
}

/// Whether evaluating `argument` can neither fail nor be seen, so that its turn does not matter.
fn is_inert(argument: &ast::Argument) -> bool {
    match &argument.value.kind {
        ast::ExprKind::Lambda(lambda) => lambda.parameters.iter().all(|p| p.default.is_none()),
        ast::ExprKind::Unary(_, operand) => matches!(operand.kind, ast::ExprKind::Int(_)),
        ast::ExprKind::List(elements) => elements.is_empty(),
        ast::ExprKind::Dict(entries) => entries.is_empty(),
        ast::ExprKind::None
        | ast::ExprKind::Bool(_)
        | ast::ExprKind::Int(_)
        | ast::ExprKind::Float(_)
        | ast::ExprKind::Text(_) => true,
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, callee: Expr, arguments: &[ast::Argument], span: Span) -> Expr {
        let builtin = match callee.kind {
            ExprKind::Builtin(builtin) => Some(builtin),
            ExprKind::Class(class) => library::constructor(class),
            _ => None,
        };
        let Some(builtin) = builtin else { return self.plain_call(callee, None, arguments, span) };
        let name = globals::path_of(&callee);
        if let Some(problem) = Signature::of_function(builtin).problem(name, arguments, span) {
            self.problems.push(problem);
            return self.faulty_call(arguments, span);
        }
        match arguments {
            [first, others @ ..] if is_positional(first) => {
                self.builtin_call(callee, name, &first.value, others, span)
            }
            _ => self.plain_call(callee, None, arguments, span),
        }
    }

    /// `first` is a positional argument before `others`.
    fn plain_call(
        &mut self,
        callee: Expr,
        first: Option<Expr>,
        others: &[ast::Argument],
        span: Span,
    ) -> Expr {
        let mut arguments = self.arguments(first, others);
        self.defer_passed(&callee, &mut arguments);
        Expr::new(span, ExprKind::Call { callee: Box::new(callee), arguments })
    }

    fn builtin_call(
        &mut self,
        callee: Expr,
        name: &str,
        first: &ast::Expr,
        others: &[ast::Argument],
        span: Span,
    ) -> Expr {
        let may_run_early = as_generator(first).is_some() && others.iter().all(is_inert);
        let first = match (name, others) {
            ("any" | "all" | "next", _) => self.searched(name, first, may_run_early),
            ("list" | "set", []) if may_run_early => return self.collection(name, first, span),
            ("tuple" | "sorted", _) if may_run_early => self.consumed(first),
            ("dict", _) => {
                let pairs = self.expression(first);
                self.groups_as_dict(pairs, first.span)
            }
            ("isinstance", [classes]) => {
                let value = self.expression(first);
                let classes = self.without_bare_fields(|this| this.expression(&classes.value));
                return build::call(span, callee, [value, classes]);
            }
            ("round" | "abs", _) if self.nulls == Nulls::PassOn => {
                let value = self.expression(first);
                let mut arguments = self.arguments(None, others);
                return self.unless_none(value, build::none(span), |value| {
                    arguments.insert(0, Argument::Positional(value));
                    Expr::new(span, ExprKind::Call { callee: Box::new(callee), arguments })
                });
            }
            _ => self.expression(first),
        };
        self.plain_call(callee, Some(first), others, span)
    }

    /// `list(generator)` or `set(generator)`, as the comprehension.
    fn collection(&mut self, class: &str, generator: &ast::Expr, span: Span) -> Expr {
        let mut collection = self.consumed(generator);
        if class == "set"
            && let ExprKind::Collect(collect) = &mut collection.kind
            && let Output::List(item) = &mut collect.output
        {
            collect.output = Output::Set(std::mem::replace(item, build::none(span)));
        }
        Expr { span, ..collection }
    }

    /// The argument of `any`, `all` or `next`. A generator expression becomes a loop that stops at
    /// the item that decides.
    fn searched(&mut self, name: &str, items: &ast::Expr, may_run_early: bool) -> Expr {
        let span = items.span;
        let Some(generator) = as_generator(items).filter(|_| may_run_early) else {
            self.may_stop_early = true;
            let value = self.expression(items);
            // Our row builtins give lists, whose first item `next` has always taken.
            let may_be_rows = name == "next"
                && (self.uses_additions || matches!(value.kind, ExprKind::Attribute { .. }));
            return if may_be_rows { build::call_standard(span, "iter", [value]) } else { value };
        };
        let Some(mut collect) =
            self.nested(span, 4, |this| this.collect(generator, span)).flatten()
        else {
            return build::invalid(span);
        };
        if name == "next" {
            collect.enough = Some(build::integer(span, 1));
            return build::call_standard(span, "iter", [collected(span, collect)]);
        }
        self.keep_deciding_item(&mut collect, name == "any");
        collected(span, collect)
    }

    pub(super) fn method_call(
        &mut self,
        receiver: Expr,
        name: Name,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Expr {
        let methods = library::methods(&name.text);
        let is_faulty = match methods {
            _ if self.is_library() || matches!(receiver.kind, ExprKind::Invalid(_)) => false,
            Some(methods) if signatures::some_method_takes(methods, arguments) => false,
            _ if self.has_named_fields() || library::is_class_function(&name.text) => false,
            Some(methods) => {
                let meant = signatures::likeliest_method(methods, arguments);
                let spelling = format!(".{}", name.text);
                self.problems
                    .extend(meant.and_then(|meant| meant.problem(&spelling, arguments, span)));
                true
            }
            None => {
                self.unknown_method(&name);
                true
            }
        };
        if is_faulty {
            return Expr::new(
                span,
                ExprKind::Invalid(vec![receiver, self.faulty_call(arguments, span)]),
            );
        }
        let (receiver, mut arguments) = match (name.text.as_str(), arguments) {
            ("items", []) => (self.groups_as_dict(receiver, span), Vec::new()),
            ("join", [parts]) if is_positional(parts) && receiver.as_text().is_some() => {
                (receiver, vec![Argument::Positional(self.consumed(&parts.value))])
            }
            _ => (receiver, self.arguments(None, arguments)),
        };
        self.defer_added(&receiver, &name.text, &mut arguments);
        Expr::new(
            span,
            ExprKind::Method(Box::new(MethodCall { receiver, name, methods, arguments })),
        )
    }

    /// Whether the program can make objects with attributes of its own, which may be functions.
    pub(super) fn has_named_fields(&self) -> bool {
        ["namedtuple", "SimpleNamespace"].iter().any(|maker| self.source.text().contains(maker))
    }

    fn arguments(&mut self, first: Option<Expr>, given: &[ast::Argument]) -> Vec<Argument> {
        let mut arguments = Vec::with_capacity(given.len() + usize::from(first.is_some()));
        arguments.extend(first.map(Argument::Positional));
        let mut keywords = Keywords::default();
        for ast::Argument { label, value } in given {
            arguments.push(match label {
                Label::Positional => {
                    if !keywords.is_empty() {
                        self.report(
                            Code::Syntax,
                            value.span,
                            "put this before the keyword arguments",
                        );
                    }
                    Argument::Positional(self.expression(value))
                }
                Label::Spread => Argument::Spread(self.consumed(value)),
                Label::Keyword(name) => {
                    if !keywords.insert(&name.text) {
                        self.given_twice(&name.text, name.span);
                    }
                    Argument::Keyword(build::name(name), self.expression(value))
                }
                Label::SpreadKeywords => Argument::SpreadKeywords(self.expression(value)),
            });
        }
        arguments
    }

    /// Positional arguments, as the elements of a list.
    pub(super) fn elements_of<'e>(
        &mut self,
        arguments: impl IntoIterator<Item = &'e ast::Argument>,
    ) -> Vec<Element> {
        let element = |given: &ast::Argument| match given.label {
            Label::Spread => Element::Spread(self.consumed(&given.value)),
            _ => Element::One(self.expression(&given.value)),
        };
        arguments.into_iter().map(element).collect()
    }

    #[cold]
    pub(super) fn given_twice(&mut self, name: &str, span: Span) {
        self.report(Code::DuplicateArgument, span, format!("`{name}` is given twice"));
    }
}
