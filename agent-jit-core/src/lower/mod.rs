//! A syntax tree to the core form: every name is resolved, and every addition to Python is spelled
//! out. Nothing here needs types.
//!
//! Whatever has an error becomes [`ExprKind::Invalid`], so that nothing else is blamed for it.

mod additions;
mod asyncio;
mod awaited;
mod build;
mod calls;
mod comprehensions;
mod coroutines;
mod declare;
mod early_stop;
mod expressions;
mod functions;
mod globals;
pub(crate) mod habits;
mod imports;
mod names;
mod narrow;
mod patterns;
mod reuse;
mod scope;
mod signatures;
mod statements;
mod tools;
mod unknown;
mod visit;

use agent_jit_adapter::{CallContext, Catalog};
use foldhash::HashMap;
use smol_str::SmolStr;

use crate::diagnostic::{Code, MAX_DIAGNOSTICS, Problem};
use crate::ir::{DecisionId, Expr, ExprKind, Function, Module, Statement, VariableId};
use crate::operator::Nulls;
use crate::schemas::SchemaCache;
use crate::source::{Source, Span};
use crate::syntax::ast;
use additions::Item;
pub(crate) use additions::beats_tools;
use coroutines::AsyncFunction;
use functions::OpenFunction;
pub(crate) use reuse::reuse_fields;
use scope::Scopes;
pub(crate) use tools::is_meta_tool;
pub use tools::{DESCRIBE_TOOL, EXECUTE_TOOL};

/// One level of nesting in the source can be a few levels of the core form. This bounds the
/// recursion of every later stage.
const MAX_DEPTH: usize = 2 * crate::limits::MAX_NESTING + 32;

/// A short program has no more variables than this, with those that lowering makes up.
const USUAL_VARIABLES: usize = 16;

/// What a program is checked against.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'c> {
    pub(crate) catalog: &'c dyn Catalog,
    pub(crate) context: &'c CallContext,
    pub(crate) schemas: &'c SchemaCache,
}

/// `problems` are the parser's; lowering adds its own.
pub(crate) fn lower(
    environment: Environment<'_>,
    source: &Source,
    statements: &[ast::Statement],
    problems: &mut Vec<Problem>,
) -> Module {
    let mut lowerer = Lowerer::new(Some(environment), source, problems);
    lowerer.program(statements);
    let Lowerer { mut module, may_stop_early, .. } = lowerer;
    if may_stop_early && problems.is_empty() {
        early_stop::rewrite(&mut module);
    }
    narrow::narrow(&mut module);
    module
}

/// A builtin that is written in Python, as one `def`. That becomes the second function, and the
/// first returns its closure.
pub(crate) fn lower_library(
    source: &Source,
    statements: &[ast::Statement],
) -> Result<Module, Vec<Problem>> {
    let mut problems = Vec::new();
    let mut lowerer = Lowerer::new(None, source, &mut problems);
    lowerer.library_function(statements);
    let module = lowerer.module;
    if problems.is_empty() { Ok(module) } else { Err(problems) }
}

struct Lowerer<'a> {
    /// Nothing for the library, which sees no tools and none of our additions.
    environment: Option<Environment<'a>>,
    source: &'a Source,
    problems: &'a mut Vec<Problem>,
    module: Module,
    scopes: Scopes,
    /// The function being lowered.
    function: OpenFunction,
    /// The functions around that one, outermost first.
    outer_functions: Vec<OpenFunction>,
    /// The per-item arguments being lowered, outermost first.
    items: Vec<Item>,
    /// Statements that must run before the program's first.
    prelude: Vec<Statement>,
    /// The modules of `from module import *`.
    star_imports: Vec<SmolStr>,
    nulls: Nulls,
    depth: usize,
    /// Whether the source has `:=` anywhere. Most programs are spared the search for its names.
    has_walrus: bool,
    /// Whether the program returns, prints or ends with an expression.
    gives_something: bool,
    uses_additions: bool,
    /// Whether something takes only the first items of a list.
    may_stop_early: bool,
    /// Inside an argument of the call that `paginate` repeats.
    in_cursor: bool,
    /// Whether the source has `async` or `await` anywhere.
    has_async: bool,
    async_functions: HashMap<VariableId, AsyncFunction>,
}

impl<'a> Lowerer<'a> {
    fn new(
        environment: Option<Environment<'a>>,
        source: &'a Source,
        problems: &'a mut Vec<Problem>,
    ) -> Self {
        let module = Module {
            functions: vec![Function::default()],
            variables: Vec::with_capacity(USUAL_VARIABLES),
            ..Module::default()
        };
        Self {
            environment,
            source,
            problems,
            module,
            scopes: Scopes::new(),
            function: OpenFunction::program(),
            outer_functions: Vec::new(),
            items: Vec::new(),
            prelude: Vec::new(),
            star_imports: Vec::new(),
            nulls: Nulls::AsPython,
            depth: 0,
            has_walrus: source.text().contains(":="),
            gives_something: false,
            uses_additions: false,
            may_stop_early: false,
            in_cursor: false,
            has_async: source.text().contains("async") || source.text().contains("await"),
            async_functions: HashMap::default(),
        }
    }

    fn is_library(&self) -> bool {
        self.environment.is_none()
    }

    /// Gives what stands in for the faulty expression.
    #[cold]
    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> Expr {
        self.problems.push(Problem::new(code, span, message));
        build::invalid(span)
    }

    fn has_given_up(&self) -> bool {
        self.problems.len() >= MAX_DIAGNOSTICS
    }

    /// Runs `work`, whose result will stand `levels` deeper in the core form. All recursion passes
    /// through here. Nothing if that is too deep, which is reported.
    fn nested<T>(
        &mut self,
        span: Span,
        levels: usize,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.has_given_up() {
            return None;
        }
        if self.depth + levels > MAX_DEPTH {
            if self.problems.last().is_none_or(|last| last.code != Code::Limit) {
                self.problems.push(Problem::too_deep(span));
            }
            return None;
        }
        self.depth += levels;
        let result = work(self);
        self.depth -= levels;
        Some(result)
    }

    fn nested_expression(
        &mut self,
        span: Span,
        levels: usize,
        work: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        self.nested(span, levels, work).unwrap_or_else(|| build::invalid(span))
    }

    fn with_nulls<T>(&mut self, nulls: Nulls, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.nulls, nulls);
        let result = work(self);
        self.nulls = outer;
        result
    }

    fn new_decision(&mut self) -> DecisionId {
        self.module.decisions += 1;
        DecisionId(self.module.decisions - 1)
    }

    /// Evaluates `value` in `setup`, unless it is a constant, so that it can be used twice.
    fn evaluate_first(&mut self, setup: &mut Vec<Statement>, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Constant(_) | ExprKind::SpelledNone) {
            return value;
        }
        let span = value.span;
        let temporary = self.temporary();
        setup.push(build::assign(temporary, value));
        build::variable(span, temporary)
    }
}
