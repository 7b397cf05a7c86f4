//! Finds the names that a scope binds. As in Python, each is local from the scope's start.

use smol_str::SmolStr;

use super::scope::{Binding, Holds};
use super::{Lowerer, visit};
use crate::diagnostic::Code;
use crate::ir::VariableId;
use crate::syntax::ast::{
    Expr, ExprKind, Name, Pattern, PatternKind, Statement, StatementKind, Target, TargetKind,
};

impl Lowerer<'_> {
    /// For the body of the current function, whose scope is the innermost.
    pub(super) fn declare_body(&mut self, body: &[Statement]) {
        for (index, statement) in body.iter().enumerate() {
            self.function.statement = index;
            self.declare_statement(statement);
        }
        self.function.statement = 0;
    }

    /// Makes each name that a function declares `global` a variable of the program.
    pub(super) fn declare_globals(&mut self, statements: &[Statement]) {
        for statement in statements {
            match &statement.kind {
                StatementKind::Global(names) => {
                    for name in names {
                        self.declare_variable(&name.text, Holds::Unknown);
                    }
                }
                StatementKind::Def(def) => self.declare_globals(&def.body),
                _ => visit::blocks(statement, &mut |block| self.declare_globals(block)),
            }
        }
    }

    fn declare_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Assign { targets, value } => {
                for target in targets {
                    match &target.kind {
                        TargetKind::Name(name) => {
                            self.declare_variable(name, holds_by_spelling(name, value));
                        }
                        _ => self.declare_target(target, Holds::Unknown),
                    }
                }
            }
            StatementKind::Declare(target) => self.declare_target(target, Holds::Data),
            StatementKind::Update { target, .. } => self.declare_target(target, Holds::Data),
            StatementKind::Delete(targets) => {
                for target in targets {
                    self.declare_target(target, Holds::Data);
                }
            }
            StatementKind::For(each) => self.declare_target(&each.target, Holds::Unknown),
            StatementKind::Try(attempt) => {
                for name in attempt.handlers.iter().filter_map(|handler| handler.name.as_ref()) {
                    self.declare_variable(&name.text, Holds::Data);
                }
            }
            StatementKind::With { items, .. } => {
                for target in items.iter().filter_map(|item| item.target.as_ref()) {
                    self.declare_target(target, Holds::Unknown);
                }
            }
            StatementKind::Match { cases, .. } => {
                for case in cases {
                    self.declare_pattern(&case.pattern);
                }
            }
            StatementKind::Def(def) => {
                self.declare_variable(&def.name.text, Holds::Function);
            }
            StatementKind::Global(names) => self.declare_outer(names, Reach::Program),
            StatementKind::Nonlocal(names) => self.declare_outer(names, Reach::Nearest),
            StatementKind::Import(aliases) => self.declare_modules(aliases),
            StatementKind::ImportFrom { module, names } => self.declare_members(module, names),
            StatementKind::Broken { binds, .. } => {
                for name in binds {
                    if let Some(binding) = self.declare_variable(name, Holds::Unknown) {
                        binding.is_broken = true;
                    }
                }
            }
            _ => {}
        }
        if self.has_walrus {
            visit::own_expressions(statement, &mut |expr| self.declare_walruses(expr));
        }
        visit::blocks(statement, &mut |block| {
            for inner in block {
                self.declare_statement(inner);
            }
        });
    }

    pub(super) fn declare_variable(
        &mut self,
        name: &SmolStr,
        holds: Holds,
    ) -> Option<&mut Binding> {
        let id = self.scopes.declare(name);
        if self.scopes.get(id)?.variable.is_none() {
            let variable = self.new_variable(name.clone());
            let binding = self.scopes.get_mut(id)?;
            binding.variable = Some(variable);
            binding.first_statement = self.function.statement;
        }
        let binding = self.scopes.get_mut(id)?;
        binding.ever = Some(holds.join(binding.ever));
        Some(binding)
    }

    fn declare_target(&mut self, target: &Target, holds: Holds) {
        visit::target_names(target, &mut |name| {
            self.declare_variable(name, holds);
        });
    }

    /// Declares a name that can be assigned before the text that assigns it is reached.
    pub(super) fn declare_assigned(&mut self, name: &SmolStr) -> Option<VariableId> {
        let binding = self.declare_variable(name, Holds::Unknown)?;
        binding.so_far = Some(Holds::Unknown);
        binding.variable
    }

    /// Declares the names that `:=` binds in `expr`, apart from those of its lambdas.
    pub(super) fn declare_walruses(&mut self, expr: &Expr) {
        match &expr.kind {
            _ if !self.has_walrus => return,
            ExprKind::Lambda(lambda) => {
                for default in lambda.parameters.iter().filter_map(|p| p.default.as_ref()) {
                    self.declare_walruses(default);
                }
                return;
            }
            ExprKind::Assign(name, _) => {
                self.declare_assigned(&name.text);
            }
            _ => {}
        }
        visit::children(expr, &mut |child| self.declare_walruses(child));
    }

    fn declare_pattern(&mut self, pattern: &Pattern) {
        let mut captured = None;
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Value(_) => {}
            PatternKind::Capture(name) => captured = Some(name),
            PatternKind::As(inner, name) => {
                self.declare_pattern(inner);
                captured = Some(name);
            }
            PatternKind::Or(parts) | PatternKind::Sequence { parts, .. } => {
                for part in parts {
                    self.declare_pattern(part);
                }
            }
            PatternKind::Mapping { entries, rest } => {
                for (_, part) in entries {
                    self.declare_pattern(part);
                }
                captured = rest.as_ref();
            }
            PatternKind::Class { positional, keywords, .. } => {
                for part in positional.iter().chain(keywords.iter().map(|(_, part)| part)) {
                    self.declare_pattern(part);
                }
            }
        }
        if let Some(name) = captured {
            self.declare_variable(&name.text, Holds::Unknown);
        }
    }

    fn declare_outer(&mut self, names: &[Name], reach: Reach) {
        if self.outer_functions.is_empty() {
            return;
        }
        for name in names {
            let outer = match reach {
                Reach::Program => self.scopes.find_outermost(&name.text),
                Reach::Nearest => self.scopes.find(&name.text),
            };
            let Some(outer) = outer else {
                let message = format!("no function around this one has a variable `{}`", name.text);
                self.report(Code::UnknownName, name.span, message);
                self.declare_assigned(&name.text);
                continue;
            };
            let own = self.scopes.declare(&name.text);
            if own != outer
                && let Some(binding) = self.scopes.get_mut(own)
            {
                binding.redirect = Some(outer);
            }
            // From here on, any call may assign it.
            self.declare_assigned(&name.text);
        }
    }
}

/// Which outer variable a declaration means.
#[derive(Clone, Copy)]
enum Reach {
    Program,
    Nearest,
}

/// What `name = value` gives the name.
fn holds_by_spelling(name: &str, value: &Expr) -> Holds {
    match &value.kind {
        ExprKind::Await(inner) => holds_by_spelling(name, inner),
        // As in `sum = sum(xs)` and `users = users.list()`.
        ExprKind::Postfix(base, _) if visit::as_name(base) == Some(name) => Holds::Data,
        _ => holds_of_form(value),
    }
}

/// What an expression gives, if its outermost form tells.
pub(super) fn holds_of_form(value: &Expr) -> Holds {
    match &value.kind {
        ExprKind::Lambda(_) => Holds::Function,
        // `None` often stands where a function may.
        ExprKind::None
        | ExprKind::Name(_)
        | ExprKind::Postfix(..)
        | ExprKind::And(_)
        | ExprKind::Or(_)
        | ExprKind::Conditional { .. }
        | ExprKind::Assign(..)
        | ExprKind::Await(_)
        | ExprKind::Broken => Holds::Unknown,
        _ => Holds::Data,
    }
}
