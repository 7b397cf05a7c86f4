//! A syntax tree to core forms, with every name resolved and every type checked.
//!
//! Whatever has an error gets the type `any`, so that nothing else is blamed for it.

mod access;
mod builtin_call;
mod callee;
mod collections;
pub(crate) mod control;
mod habits;
mod names;
mod operators;
pub(crate) mod per_item;
mod scope;
mod statements;
pub(crate) mod steps;
mod tool_call;

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Catalog};
pub(crate) use builtin_call::Bound;
use scope::Scope;

use crate::diagnostic::{Code, MAX_DIAGNOSTICS, Problem};
use crate::ir::{Form, Node, Position};
use crate::schemas::{CompiledTool, SchemaCache};
use crate::syntax::ast::{Expr, ExprKind, Statement};
use crate::syntax::{Source, Span};
use crate::types::{Kinds, Type};
use crate::value::{Text, Value};

/// One level of nesting in the source can be a few levels of tree. These bound the recursion of the
/// checker and of the evaluator.
const MAX_SYNTAX_DEPTH: usize = 2 * crate::MAX_NESTING + 8;
const MAX_NODE_DEPTH: u16 = 256;
/// Each `**` and computed field copies a row's type, so a long chain of them is quadratic.
const MAX_FIELDS_COPIED: usize = 250_000;

/// What a program is checked against.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'c> {
    pub(crate) catalog: &'c dyn Catalog,
    pub(crate) context: &'c CallContext,
    pub(crate) schemas: &'c SchemaCache,
}

/// A program without errors.
#[derive(Debug, Clone)]
pub(crate) struct Checked {
    pub(crate) root: Node,
    /// The size of the program's own frame.
    pub(crate) cells: u32,
    pub(crate) tools: Vec<Arc<CompiledTool>>,
}

/// `problems` are the parser's; the checker adds its own.
pub(crate) fn check(
    environment: Environment<'_>,
    source: &Source,
    statements: &[Statement],
    problems: Vec<Problem>,
) -> Result<Checked, Vec<Problem>> {
    let mut checker = Checker {
        environment,
        source,
        problems,
        scope: Scope::new(),
        tools: Vec::new(),
        position: Position::default(),
        depth: 0,
        fields_copied: 0,
        in_cursor: false,
    };
    let root = checker.program(statements);
    if !checker.problems.is_empty() {
        return Err(checker.problems);
    }
    Ok(Checked { root, cells: checker.scope.frame().stage.cells, tools: checker.tools })
}

pub(crate) struct Checker<'c> {
    environment: Environment<'c>,
    source: &'c Source,
    problems: Vec<Problem>,
    scope: Scope,
    tools: Vec<Arc<CompiledTool>>,
    position: Position,
    depth: usize,
    fields_copied: usize,
    /// Inside an argument of the call that `paginate` repeats.
    in_cursor: bool,
}

/// A checked expression.
#[derive(Debug, Clone)]
pub(crate) struct Typed {
    node: Node,
    ty: Type,
    /// If it is null, that is a literal or a field declared to be missing at times, not an accident.
    null_is_declared: bool,
    /// Python would have a set here, which changes what some operators mean.
    is_set: bool,
}

impl Typed {
    fn new(node: Node, ty: Type) -> Self {
        Self { node, ty, null_is_declared: false, is_set: false }
    }

    fn constant(value: Value, span: Span) -> Self {
        Self {
            ty: Type::from(&value),
            node: Node::constant(value, span),
            null_is_declared: true,
            is_set: false,
        }
    }

    fn text(text: &str, span: Span) -> Self {
        Self::constant(Text::literal(text).into(), span)
    }

    /// Stands in for something that has an error.
    fn unknown(span: Span) -> Self {
        Self::new(Node::constant(Value::Null, span), Type::Any)
    }

    fn span(&self) -> Span {
        self.node.span
    }

    fn at(mut self, span: Span) -> Self {
        self.node.span = span;
        self
    }

    fn after(self, setup: Vec<Node>) -> Self {
        if setup.is_empty() { self } else { Self { node: Node::after(setup, self.node), ..self } }
    }
}

impl Checker<'_> {
    #[cold]
    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> Typed {
        self.problems.push(Problem::new(code, span, message));
        Typed::unknown(span)
    }

    fn has_given_up(&self) -> bool {
        self.problems.len() >= MAX_DIAGNOSTICS
    }

    fn too_deep(&mut self, span: Span) -> Typed {
        if self.problems.last().is_none_or(|last| last.code != Code::Limit) {
            self.problems.push(Problem::too_deep(span));
        }
        Typed::unknown(span)
    }

    /// Counts the work of copying an object's type, and reports going over the limit once.
    fn may_copy_fields(&mut self, count: usize, span: Span) -> bool {
        let was_within = self.fields_copied <= MAX_FIELDS_COPIED;
        self.fields_copied += count;
        let is_within = self.fields_copied <= MAX_FIELDS_COPIED;
        if was_within && !is_within {
            self.report(Code::Limit, span, format!("the limit of {MAX_FIELDS_COPIED} copied fields was reached; extend objects in fewer steps"));
        }
        is_within
    }

    fn next_position(&mut self) -> Position {
        self.position.order += 1;
        self.position
    }

    /// A short piece of the source, to name in a rewrite.
    fn quote(&self, span: Span) -> &str {
        Some(self.source.snippet(span))
            .filter(|text| text.len() <= 40 && !text.contains('\n'))
            .unwrap_or("x")
    }

    /// Runs `work` one level deeper. All recursion over expressions passes through here.
    fn nested(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Typed) -> Typed {
        if self.has_given_up() {
            return Typed::unknown(span);
        }
        if self.depth > MAX_SYNTAX_DEPTH || usize::from(self.scope.level()) > crate::MAX_NESTING {
            return self.too_deep(span);
        }
        self.depth += 1;
        let typed = work(self);
        self.depth -= 1;
        if typed.node.facts.depth > MAX_NODE_DEPTH { self.too_deep(span) } else { typed }
    }

    fn expression(&mut self, expr: &Expr) -> Typed {
        let span = expr.span;
        self.nested(span, |this| match &expr.kind {
            ExprKind::Null => Typed::constant(Value::Null, span),
            ExprKind::Bool(flag) => Typed::constant(Value::Bool(*flag), span),
            ExprKind::Int(integer) => Typed::constant(Value::from_u64(*integer), span),
            ExprKind::Float(float) => Typed::constant(Value::Float(*float), span),
            ExprKind::Text(text) => Typed::constant(Text::Free(text.clone()).into(), span),
            ExprKind::Template(pieces) => this.template(pieces, span),
            ExprKind::Name(name) => this.name(name, span),
            ExprKind::List(elements) => this.list(elements, span),
            ExprKind::Set(elements) => this.set(elements, span),
            ExprKind::Object(entries) => this.object(entries, span),
            ExprKind::Comprehension(comprehension) => this.comprehension(comprehension, span),
            ExprKind::Postfix(base, suffixes) => this.postfix(base, suffixes),
            ExprKind::Negate(operand) => this.negate(operand, span),
            ExprKind::Not(operand) => this.not(operand, span),
            ExprKind::Arithmetic(first, rest) => this.arithmetic(first, rest),
            ExprKind::Compare(first, rest) => this.compare(first, rest),
            ExprKind::And(operands) => this.logic(&Form::And, operands),
            ExprKind::Or(operands) => this.logic(&Form::Or, operands),
            ExprKind::Conditional(parts) => this.conditional(parts, span),
            ExprKind::Lambda(..) => this.report(Code::Unsupported, span, habits::FUNCTION_AS_VALUE),
            ExprKind::Broken => Typed::unknown(span),
        })
    }

    /// Reports a value that can never have one of these kinds. `needer` is what needs it.
    fn require(&mut self, typed: Typed, kinds: Kinds, needer: &str) -> Typed {
        // Python would count or visit a result's field names, where the model means the list inside.
        let wants_rows = kinds.meets(Kinds::LIST)
            && kinds != Kinds::ANY
            && !matches!(needer, "[...]" | "dict" | ".keys" | ".values" | ".items");
        let inner_list = (wants_rows && typed.ty.is(Kinds::OBJECT))
            .then(|| typed.ty.as_object())
            .and_then(|object| {
                let (name, _) = object.fields.iter().find(|(_, field)| field.ty.is(Kinds::LIST))?;
                object.is_record().then(|| name.clone())
            });
        if typed.ty.may_be(kinds) && inner_list.is_none() {
            return typed;
        }
        let value = self.quote(typed.span());
        let (kinds, advice) = match inner_list {
            Some(field) => (
                Kinds::LIST,
                format!("; write {value}.{field}, or {value}.keys() for its field names"),
            ),
            None => (kinds, habits::conversion(value, &typed.ty, kinds)),
        };
        self.report(
            Code::TypeMismatch,
            typed.span(),
            format!("{needer} needs {kinds}, not {}{advice}", typed.ty.widened()),
        )
    }

    /// Makes `typed` cheap to use twice, by binding it in `setup` if it is not already.
    fn bind_temporary(&mut self, setup: &mut Vec<Node>, typed: Typed) -> Typed {
        if typed.node.is_trivial() {
            return typed;
        }
        let (slot, span) = (self.scope.new_slot(), typed.span());
        setup.push(Node::set(slot, typed.node));
        Typed { node: Node::leaf(Form::Var(slot), span), ..typed }
    }

    /// Keeps a long run of operators from becoming a deep tree.
    fn keep_shallow(&mut self, setup: &mut Vec<Node>, typed: Typed) -> Typed {
        if typed.node.facts.depth > 24 { self.bind_temporary(setup, typed) } else { typed }
    }
}
