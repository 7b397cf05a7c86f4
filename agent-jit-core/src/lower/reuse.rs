//! Works out `xs.field` once for a loop that changes nothing.
//!
//! In `[x for x in a if x in b.id]`, each `b.id` is a new list of every row's field, which makes
//! the loop quadratic. Here the list is kept for as long as `b` is the same object. It is still
//! made where the program first asks for it, so an error comes when it would have.

use smol_str::SmolStr;

use super::early_stop::walk::Part;
use super::{build, globals};
use crate::ir::{
    Argument, Clause, Constant, Expr, ExprKind, FunctionId, Module, Statement, StatementKind,
    Target, TargetKind, Variable, VariableId,
};
use crate::library::{self, Methods};
use crate::operator::{Binary, Comparison};
use crate::value::Behavior;

/// It runs after the checker, which should see each field as the program wrote it.
pub(crate) fn reuse_fields(module: &mut Module) {
    let Module { functions, variables, decisions, .. } = module;
    if *decisions == 0 || !functions.iter_mut().any(|f| has_candidate(Part::Block(&mut f.body))) {
        return;
    }
    let mut program_changes = false;
    for (id, function) in (0..).map(FunctionId).zip(functions.iter_mut()) {
        let changes = Changes::of(Part::Block(&mut function.body));
        // Any loop may run a function, if only by reading a generator.
        if changes.by_reference || (changes.directly && id != FunctionId(0)) {
            return;
        }
        program_changes |= changes.directly;
    }
    for (owner, function) in (0..).map(FunctionId).zip(functions) {
        let mut pass = Pass { variables, owner, setup: Vec::new() };
        if program_changes {
            pass.find_comprehensions(Part::Block(&mut function.body));
        } else {
            pass.rewrite(Part::Block(&mut function.body), None);
            function.body.splice(..0, pass.setup);
        }
    }
}

/// Visits the operands of `expr` that it only looks into, so that sharing them cannot be seen.
fn inspected_operands(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    match &mut expr.kind {
        ExprKind::Compare { rest, .. } => {
            for (comparison, operand) in rest {
                if matches!(comparison, Comparison::In | Comparison::NotIn) {
                    visit_container(operand, visit);
                }
            }
        }
        ExprKind::Index { base, .. } | ExprKind::Slice { base, .. } => visit(base),
        ExprKind::Method(call) if matches!(call.name.text.as_str(), "count" | "find" | "index") => {
            visit(&mut call.receiver);
        }
        ExprKind::Call { callee, arguments } => {
            if let [Argument::Positional(only)] = arguments.as_mut_slice()
                && field_root(only).is_some()
                && globals::path_of(callee) == "len"
            {
                visit(only);
            }
        }
        _ => {}
    }
}

/// In a row builtin, the right side of `in` is `[] if (held := container) is None else held`.
fn visit_container(operand: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    if let ExprKind::Conditional { test, .. } = &mut operand.kind
        && let ExprKind::Compare { first, .. } = &mut test.kind
        && let ExprKind::Assign { value, .. } = &mut first.kind
    {
        return visit(value);
    }
    visit(operand);
}

/// The variable that `expr` starts from, if it is a run of fields such as `b.owner.id`.
fn field_root(expr: &Expr) -> Option<VariableId> {
    let ExprKind::Attribute { base, .. } = &expr.kind else { return None };
    match &base.kind {
        ExprKind::Variable(variable) => Some(*variable),
        ExprKind::FieldOrVariable(choice) => Some(choice.variable),
        _ => field_root(base),
    }
}

fn has_candidate(mut part: Part<'_>) -> bool {
    let mut found = false;
    if let Part::Expr(expr) = &mut part {
        inspected_operands(expr, &mut |operand| found |= field_root(operand).is_some());
    }
    part.children(&mut |child| found = found || has_candidate(child));
    found
}

/// How a piece of a program may change a list or a dict.
#[derive(Default)]
struct Changes {
    directly: bool,
    /// It names a function such as `xs.append`, which could be called from anywhere.
    by_reference: bool,
}

impl Changes {
    fn of(part: Part<'_>) -> Self {
        let mut changes = Self::default();
        changes.add(part);
        changes
    }

    fn add(&mut self, part: Part<'_>) {
        match &part {
            Part::Block(block) => self.directly |= block.iter().any(may_update_in_place),
            Part::Target(target) => {
                self.directly |=
                    matches!(target.kind, TargetKind::Item { .. } | TargetKind::Slice { .. });
            }
            Part::Expr(expr) => match &expr.kind {
                ExprKind::Method(call) => self.directly |= changes_receiver(call.methods),
                ExprKind::Attribute { name, .. } => {
                    self.by_reference |= changes_receiver(library::methods(&name.text));
                }
                ExprKind::Builtin(builtin) => {
                    self.by_reference |= builtin.behavior == Behavior::ChangesFirst;
                }
                _ => {}
            },
        }
        part.children(&mut |child| self.add(child));
    }
}

fn changes_receiver(methods: Option<&Methods>) -> bool {
    let methods = methods.map_or(&[][..], Methods::all);
    methods.iter().any(|(_, method)| method.behavior == Behavior::ChangesFirst)
}

/// `xs += ys` changes a list, but `n += 1` cannot.
fn may_update_in_place(statement: &Statement) -> bool {
    let StatementKind::Update { operator, value, .. } = &statement.kind else { return false };
    let adds_number = *operator == Binary::Add
        && matches!(value.kind, ExprKind::Constant(Constant::Int(_) | Constant::Float(_)));
    !adds_number
}

struct Pass<'a> {
    variables: &'a mut Vec<Variable>,
    owner: FunctionId,
    /// What must run before the code that is being rewritten.
    setup: Vec<Statement>,
}

impl Pass<'_> {
    fn find_comprehensions(&mut self, mut part: Part<'_>) {
        if let Part::Expr(expr) = &mut part
            && matches!(expr.kind, ExprKind::Collect(_))
            && !Changes::of(Part::Expr(expr)).directly
        {
            self.rewrite(Part::Expr(expr), None);
            let comprehension = std::mem::replace(*expr, build::none(expr.span));
            **expr = build::block(std::mem::take(&mut self.setup), comprehension);
            return;
        }
        part.children(&mut |child| self.find_comprehensions(child));
    }

    /// `item` is the variable of the innermost comprehension. Its fields are new each time.
    fn rewrite(&mut self, part: Part<'_>, mut item: Option<VariableId>) {
        let Part::Expr(expr) = part else {
            return part.children(&mut |child| self.rewrite(child, item));
        };
        if let ExprKind::Collect(collect) = &expr.kind {
            for clause in &collect.clauses {
                if let Clause::For { target: Target { kind, .. }, .. } = clause
                    && let TargetKind::Variable(variable) = kind
                {
                    item = Some(*variable);
                }
            }
        }
        Part::Expr(expr).children(&mut |child| self.rewrite(child, item));
        inspected_operands(expr, &mut |operand| {
            if field_root(operand).is_some_and(|root| Some(root) != item) {
                self.keep(operand);
            }
        });
    }

    /// Makes `base.name` give its last value again while `base` is the same object.
    fn keep(&mut self, field: &mut Expr) {
        let span = field.span;
        let ExprKind::Attribute { base, .. } = &mut field.kind else { return };
        self.keep(base);
        let current = self.temporary();
        let previous = self.temporary();
        let value = self.temporary();
        // No base can be this new list.
        self.setup.push(build::assign(previous, build::list(span, [])));
        self.setup.push(build::assign(value, build::none(span)));

        let read = |variable| build::variable(span, variable);
        let base = std::mem::replace(&mut **base, read(current));
        let original = std::mem::replace(field, build::none(span));
        let is_other = build::compare(read(current), Comparison::IsNot, read(previous));
        let refresh = vec![build::assign(value, original), build::assign(previous, read(current))];
        let statements =
            vec![build::assign(current, base), build::if_else(is_other, refresh, Vec::new())];
        *field = build::block(statements, read(value));
    }

    fn temporary(&mut self) -> VariableId {
        let name = SmolStr::default();
        self.variables.push(Variable { name, owner: self.owner, is_captured: false });
        VariableId(self.variables.len() as u32 - 1)
    }
}
