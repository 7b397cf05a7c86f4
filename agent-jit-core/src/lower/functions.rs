//! The program's body, `def` and `lambda`.

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use smol_str::SmolStr;

use super::awaited::Awaited;
use super::scope::Holds;
use super::statements::Position;
use super::{Lowerer, build};
use crate::diagnostic::Code;
use crate::ir::{
    Expr, ExprKind, Function, FunctionId, Parameter, ParameterKind, Statement, VariableId,
};
use crate::source::Span;
use crate::syntax::ast;

/// A function whose body is being lowered.
pub(super) struct OpenFunction {
    pub(super) id: FunctionId,
    pub(super) captures: IndexSet<VariableId, FixedState>,
    pub(super) is_generator: bool,
    /// The index in its body of the statement that is being lowered, or that holds it.
    pub(super) statement: usize,
    /// How many loops are around that place, their tests and `else` blocks included.
    pub(super) loops: usize,
    /// Whether `break` has a loop to leave there.
    pub(super) may_break: bool,
    /// How many `try` blocks are around that place.
    pub(super) tries: usize,
    /// How many of the `try` statements around that place have a `finally`.
    pub(super) cleanups: usize,
    /// How many comprehensions are around that place.
    pub(super) comprehensions: usize,
    /// Nothing in a program that awaits nothing.
    pub(super) awaited: Option<Box<Awaited>>,
}

impl OpenFunction {
    pub(super) fn program() -> Self {
        Self::new(FunctionId(0))
    }

    fn new(id: FunctionId) -> Self {
        Self {
            id,
            captures: IndexSet::default(),
            is_generator: false,
            statement: 0,
            loops: 0,
            may_break: false,
            tries: 0,
            cleanups: 0,
            comprehensions: 0,
            awaited: None,
        }
    }
}

/// The parts of a function that are lowered inside it.
pub(super) struct Contents {
    pub(super) parameters: Vec<Parameter>,
    pub(super) body: Vec<Statement>,
}

impl Lowerer<'_> {
    pub(super) fn program(&mut self, statements: &[ast::Statement]) {
        if self.source.text().contains("global") {
            self.declare_globals(statements);
        }
        let mut body = self.body(statements, Position::Last);
        if !self.gives_something && !self.has_given_up() {
            self.missing_return(statements.last());
        }
        if !self.prelude.is_empty() {
            body.splice(..0, std::mem::take(&mut self.prelude));
        }
        self.set_program(body);
    }

    #[cold]
    fn missing_return(&mut self, last: Option<&ast::Statement>) {
        let Some(last) = last else {
            self.report(Code::MissingReturn, Span::default(), "the program is empty");
            return;
        };
        let example = match &last.kind {
            ast::StatementKind::Assign { targets, .. } => match targets.first().map(|t| &t.kind) {
                Some(ast::TargetKind::Name(name)) => format!(", such as `return {name}`"),
                _ => String::new(),
            },
            ast::StatementKind::Def(def) => format!(", such as `return {}()`", def.name.text),
            _ => String::new(),
        };
        let message = format!("the program gives nothing back; end it with a return{example}");
        self.report(Code::MissingReturn, last.span, message);
    }

    pub(super) fn library_function(&mut self, statements: &[ast::Statement]) {
        let [ast::Statement { span, kind: ast::StatementKind::Def(def) }] = statements else {
            self.report(Code::Syntax, Span::default(), "a library function is one `def`");
            return;
        };
        let closure = self.def(def, *span);
        self.set_program(vec![build::return_value(closure)]);
    }

    fn set_program(&mut self, body: Vec<Statement>) {
        if let Some(program) = self.module.functions.first_mut() {
            program.body = body;
        }
    }

    fn body(&mut self, statements: &[ast::Statement], position: Position) -> Vec<Statement> {
        self.declare_body(statements);
        self.function.awaited = self.has_async.then(|| Box::new(Awaited::in_body(statements)));
        self.statements(statements, position, |this, index| this.function.statement = index)
    }

    /// A closure. `lower` makes its parameters and body, inside the new function and its scope.
    pub(super) fn closure(
        &mut self,
        name: SmolStr,
        span: Span,
        parameters: &[ast::Parameter],
        lower: impl FnOnce(&mut Self) -> Contents,
    ) -> Expr {
        let id = FunctionId(self.module.functions.len() as u32);
        self.module.functions.push(Function::default());
        let defaults = parameters.iter().filter_map(|parameter| parameter.default.as_ref());
        let defaults = defaults.map(|default| self.expression(default)).collect();

        let outer = std::mem::replace(&mut self.function, OpenFunction::new(id));
        self.outer_functions.push(outer);
        let outer_scope = self.scopes.open();
        let Contents { parameters, body } = lower(self);
        self.scopes.close(outer_scope);
        let outer = self.outer_functions.pop().unwrap_or_else(OpenFunction::program);
        let OpenFunction { captures, is_generator, .. } =
            std::mem::replace(&mut self.function, outer);

        if let Some(function) = self.module.functions.get_mut(id.0 as usize) {
            let captures = captures.into_iter().collect();
            let is_coroutine = false;
            *function =
                Function { name, span, parameters, captures, body, is_generator, is_coroutine };
        }
        Expr::new(span, ExprKind::Function { function: id, defaults })
    }

    /// The value that a `def` binds to its name.
    pub(super) fn def(&mut self, def: &ast::Def, span: Span) -> Expr {
        self.nested_expression(span, 1 + def.decorators.len(), |this| {
            let decorators: Vec<_> = def.decorators.iter().map(|d| this.expression(d)).collect();
            let closure = this.closure(def.name.text.clone(), span, &def.parameters, |this| {
                let parameters = this.parameters(&def.parameters);
                Contents { parameters, body: this.body(&def.body, Position::Inner) }
            });
            let closure = if def.is_async { this.asynchronous(closure) } else { closure };
            let decorate = |inner, decorator: Expr| build::call(decorator.span, decorator, [inner]);
            decorators.into_iter().rev().fold(closure, decorate)
        })
    }

    pub(super) fn lambda(&mut self, lambda: &ast::Lambda, span: Span) -> Expr {
        self.closure(SmolStr::new_static("<lambda>"), span, &lambda.parameters, |this| {
            let parameters = this.parameters(&lambda.parameters);
            this.declare_walruses(&lambda.body);
            let value = this.nested_expression(span, 1, |this| this.expression(&lambda.body));
            Contents { parameters, body: vec![build::return_value(value)] }
        })
    }

    fn parameters(&mut self, given: &[ast::Parameter]) -> Vec<Parameter> {
        let mut parameters = Vec::with_capacity(given.len());
        for ast::Parameter { name, kind, default } in given {
            let variable = self.new_variable(name.text.clone());
            self.bind(&name.text, variable, Holds::Unknown);
            let kind = match kind {
                ast::ParameterKind::PositionalOnly => ParameterKind::PositionalOnly,
                ast::ParameterKind::Ordinary => ParameterKind::Ordinary,
                ast::ParameterKind::Rest => ParameterKind::Rest,
                ast::ParameterKind::KeywordOnly => ParameterKind::KeywordOnly,
                ast::ParameterKind::Keywords => ParameterKind::Keywords,
            };
            parameters.push(Parameter { variable, kind, has_default: default.is_some() });
        }
        parameters
    }

    /// A parameter that no name in the program refers to.
    pub(super) fn hidden_parameter(&mut self, name: SmolStr, kind: ParameterKind) -> Parameter {
        Parameter { variable: self.new_variable(name), kind, has_default: false }
    }

    /// Makes the current function a generator, if it can be one.
    pub(super) fn note_yield(&mut self, span: Span) {
        if self.outer_functions.is_empty() || self.function.comprehensions > 0 {
            self.report(Code::Syntax, span, "`yield` belongs directly in a function");
        } else if self.function.cleanups > 0 {
            let message = "a generator that is dropped would skip this `finally`; \
                           collect the items in a list, and return that";
            self.report(Code::Unsupported, span, message);
        } else {
            self.function.is_generator = true;
        }
    }
}
