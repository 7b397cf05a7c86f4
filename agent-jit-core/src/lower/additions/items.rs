//! Per-item arguments: `_`, lambdas, functions, strings and bare field names.

use smol_str::SmolStr;

use crate::diagnostic::Code;
use crate::ir::{
    Clause, DecisionId, Expr, ExprKind, FieldOrVariable, Name, Target, TargetKind, VariableId,
};
use crate::library::rows;
use crate::lower::calls::is_positional;
use crate::lower::scope::{BindingId, Holds};
use crate::lower::{Lowerer, build, visit};
use crate::operator::Nulls;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Label, Suffix, SuffixKind};
use crate::syntax::parse_fragment;

/// The name that the item has when a function is applied to it. No program can write it.
const UNNAMED_ITEM: &str = "<item>";

/// Each is looked for among the others and then in the rows, so only this many are checked.
const MAX_EXPECTED_FIELDS: usize = 64;

/// A bare name in a key or test is far likelier a field, except for these builtins.
const BUILTINS_OF_AN_ITEM: [&str; 14] = [
    "abs", "all", "any", "bool", "float", "int", "len", "list", "max", "min", "sorted", "str",
    "sum", "tuple",
];

/// The loop of a row builtin, while its per-item arguments are lowered.
pub(in crate::lower) struct Item {
    pub(super) row: VariableId,
    /// How the argument being lowered reads a bare name.
    style: Style,
    /// Names with this binding or a later one are bound inside the argument.
    first_inner_binding: BindingId,
    /// Whether the argument being lowered has `_` in it.
    uses_underscore: bool,
    pub(super) clauses: Vec<Clause>,
    pub(super) variables: Vec<VariableId>,
    /// The fields that some row must have.
    pub(super) expected: Vec<(Name, DecisionId)>,
    /// The fields that `compute` has added to the row so far.
    pub(super) computed: Vec<SmolStr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// A bare name is a variable.
    Body,
    /// A bare name is a variable, or else a field.
    Key,
    /// A test, or a field of `compute`. A bare name is a field, or else a variable.
    Test,
}

impl Lowerer<'_> {
    /// Runs `lower` with `row` as the current item, and gives what it left there.
    pub(super) fn with_item<T>(
        &mut self,
        row: VariableId,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> (T, Item) {
        let new_item = |first_inner_binding| Item {
            row,
            style: Style::Body,
            first_inner_binding,
            uses_underscore: false,
            clauses: Vec::with_capacity(4),
            variables: Vec::with_capacity(4),
            expected: Vec::new(),
            computed: Vec::new(),
        };
        self.items.push(new_item(self.scopes.next_id()));
        self.function.comprehensions += 1;
        let lowered = lower(self);
        self.function.comprehensions -= 1;
        (lowered, self.items.pop().unwrap_or_else(|| new_item(BindingId::default())))
    }

    pub(super) fn current_row(&self, span: Span) -> Expr {
        self.items
            .last()
            .map_or_else(|| build::invalid(span), |item| build::variable(span, item.row))
    }

    pub(super) fn add_clause(&mut self, clause: Clause) {
        if let Some(item) = self.items.last_mut() {
            item.clauses.push(clause);
        }
    }

    /// A variable that is new for each run of the current loop.
    pub(super) fn loop_variable(&mut self, name: SmolStr) -> VariableId {
        let variable = self.new_variable(name);
        if let Some(item) = self.items.last_mut() {
            item.variables.push(variable);
        }
        variable
    }

    /// The value of a per-item argument for the current item.
    pub(super) fn per_item(&mut self, argument: &ast::Expr, style: Style) -> Expr {
        let Some(row) = self.items.last().map(|item| item.row) else {
            return build::invalid(argument.span);
        };
        let outer_scope = self.scopes.open();
        let nulls = if style == Style::Body { self.nulls } else { Nulls::PassOn };
        let value = self.with_nulls(nulls, |this| match &argument.kind {
            ast::ExprKind::Lambda(lambda) if can_inline(lambda) => this.inline_lambda(lambda, row),
            ast::ExprKind::Text(text) if style == Style::Test => {
                this.quoted(text, argument.span, row)
            }
            _ if this.is_function_of_item(argument, style) => this.apply_to_item(argument, row),
            _ => this.over_underscore(argument, style, row),
        });
        self.scopes.close(outer_scope);
        value
    }

    fn inline_lambda(&mut self, lambda: &ast::Lambda, row: VariableId) -> Expr {
        let span = lambda.body.span;
        if let [only] = lambda.parameters.as_slice() {
            self.bind(&only.name.text, row, Holds::Unknown);
        } else {
            let mut parts = Vec::with_capacity(lambda.parameters.len());
            for ast::Parameter { name, .. } in &lambda.parameters {
                let variable = self.loop_variable(name.text.clone());
                self.bind(&name.text, variable, Holds::Unknown);
                parts.push(build::target(name.span, variable));
            }
            let target = Target { span, kind: TargetKind::Unpack { parts, starred: None } };
            self.add_clause(Clause::Let { target, value: build::variable(span, row) });
        }
        self.declare_walruses(&lambda.body);
        self.expression(&lambda.body)
    }

    /// A test or computed field that is written in a string.
    fn quoted(&mut self, text: &str, span: Span, row: VariableId) -> Expr {
        match parse_fragment(text, span.start as usize + 1, self.depth / 3) {
            Ok(parsed) => self.over_underscore(&parsed, Style::Test, row),
            Err(mut problem) => {
                if problem.code == Code::Syntax {
                    problem.message +=
                        " (this string is read as an expression; constant text is \"'text'\")";
                }
                self.report(problem.code, span, problem.message)
            }
        }
    }

    fn apply_to_item(&mut self, function: &ast::Expr, row: VariableId) -> Expr {
        let span = function.span;
        let name = SmolStr::new_static(UNNAMED_ITEM);
        self.bind(&name, row, Holds::Unknown);
        let value = ast::Expr::new(span, ast::ExprKind::Name(name));
        let kind = SuffixKind::Call(vec![Argument { label: Label::Positional, value }]);
        let (base, mut suffixes) = match &function.kind {
            ast::ExprKind::Postfix(base, suffixes) => (base.clone(), suffixes.clone()),
            _ => (Box::new(function.clone()), Vec::new()),
        };
        suffixes.push(Suffix { span, kind });
        self.expression(&ast::Expr::new(span, ast::ExprKind::Postfix(base, suffixes)))
    }

    fn over_underscore(&mut self, argument: &ast::Expr, style: Style, row: VariableId) -> Expr {
        let uses_underscore = mentions_item(argument);
        if uses_underscore && self.is_underscore_taken() {
            let message = "`_` is a variable here, which hides the item; \
                           rename the variable, or write lambda x: ...";
            self.report(Code::AmbiguousName, argument.span, message);
        }
        self.bind_ours("_", row);
        self.set_style(style, uses_underscore);
        let value = self.expression(argument);
        self.set_style(Style::Body, false);
        value
    }

    fn set_style(&mut self, style: Style, uses_underscore: bool) {
        if let Some(item) = self.items.last_mut() {
            item.style = style;
            item.uses_underscore = uses_underscore;
        }
    }

    pub(super) fn bind_ours(&mut self, name: &'static str, variable: VariableId) -> BindingId {
        let id = self.bind(&SmolStr::new_static(name), variable, Holds::Unknown);
        if let Some(binding) = self.scopes.get_mut(id) {
            binding.is_ours = true;
        }
        id
    }

    /// Whether the program has a variable of its own named `_` here.
    pub(in crate::lower) fn is_underscore_taken(&self) -> bool {
        self.scopes.binding("_").is_some_and(|binding| !binding.is_ours) && !self.is_free("_")
    }

    /// Whether `argument` is a function to call with the item, as in `key=len`.
    fn is_function_of_item(&mut self, argument: &ast::Expr, style: Style) -> bool {
        match visit::as_name(argument) {
            Some(name) if style != Style::Body && self.is_free(name) => {
                BUILTINS_OF_AN_ITEM.contains(&name)
            }
            _ => self.holds(argument) == Holds::Function,
        }
    }

    /// The key of the current item.
    pub(super) fn key(&mut self, key: &ast::Expr) -> Expr {
        let span = key.span;
        if let Some(path) = key.as_text() {
            return self.row_path(path, span);
        }
        // A key that is the same for every item is a field's name or a function.
        let is_constant =
            self.holds(key) != Holds::Function && !mentions_item(key) && !self.has_bare_field(key);
        if !is_constant {
            return self.per_item(key, Style::Key);
        }
        let value = self.expression(key);
        if matches!(value.kind, ExprKind::Constant(_)) && value.as_text().is_none() {
            let message = "a key is a field's name, or an expression over `_` such as _[0]";
            return self.report(Code::InvalidArgument, span, message);
        }
        let held = self.temporary();
        let function = self.temporary();
        let arguments = [build::walrus(held, value), build::none(span)];
        let is_function =
            build::walrus(function, build::call_builtin(span, &rows::FUNCTION_OR, arguments));
        let result = build::call(span, build::variable(span, function), [self.current_row(span)]);
        let arguments = [self.current_row(span), build::variable(span, held)];
        let field = build::call_builtin(span, &rows::FIELD, arguments);
        build::conditional(span, is_function, result, field)
    }

    /// The current row's field with exactly this name, or else the end of the dotted path.
    fn row_path(&mut self, path: &SmolStr, span: Span) -> Expr {
        let name = Name { span, text: path.clone() };
        self.expect_field(self.items.len().saturating_sub(1), &name);
        let row = self.current_row(span);
        if path.contains('.') {
            return build::call_builtin(span, &rows::FIELD, [row, build::text(span, path.clone())]);
        }
        Expr::new(span, ExprKind::RowField { row: Box::new(row), name })
    }

    /// Requires some row of the `level`th loop to have the field.
    pub(super) fn expect_field(&mut self, level: usize, name: &Name) {
        let is_new = self.items.get(level).is_some_and(|item| {
            item.expected.len() < MAX_EXPECTED_FIELDS
                && !item.computed.contains(&name.text)
                && item.expected.iter().all(|(known, _)| known.text != name.text)
        });
        if is_new {
            let decision = self.new_decision();
            if let Some(item) = self.items.get_mut(level) {
                item.expected.push((name.clone(), decision));
            }
        }
    }

    /// How many fields the innermost loop expects.
    pub(in crate::lower) fn count_expected_fields(&self) -> usize {
        self.items.last().map_or(0, |item| item.expected.len())
    }

    pub(in crate::lower) fn forget_expected_fields(&mut self, kept: usize) {
        if let Some(item) = self.items.last_mut() {
            item.expected.truncate(kept);
        }
    }

    /// Whether a name that is not bound would be a field here.
    pub(in crate::lower) fn takes_bare_fields(&self) -> bool {
        self.items.iter().any(|item| item.style != Style::Body)
    }

    /// Runs `lower` where no bare name is a field.
    pub(in crate::lower) fn without_bare_fields(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        let items = std::mem::take(&mut self.items);
        let lowered = lower(self);
        self.items = items;
        lowered
    }

    /// A name that is not bound, as a field of the nearest item that takes bare names.
    pub(in crate::lower) fn bare_field(&mut self, name: &SmolStr, span: Span) -> Option<Expr> {
        let level = self.items.iter().rposition(|item| item.style != Style::Body)?;
        let row = self.items.get(level)?.row;
        self.capture(row);
        let name = Name { span, text: name.clone() };
        self.expect_field(level, &name);
        Some(Expr::new(
            span,
            ExprKind::RowField { row: Box::new(build::variable(span, row)), name },
        ))
    }

    /// A variable from outside a test, which may also be a field of the item.
    pub(in crate::lower) fn field_or_variable(
        &mut self,
        name: &SmolStr,
        span: Span,
        binding: BindingId,
        variable: VariableId,
    ) -> Option<Expr> {
        if self.scopes.get(binding).is_some_and(|binding| binding.is_ours) {
            return None;
        }
        let is_around =
            |item: &&Item| item.style == Style::Test && binding < item.first_inner_binding;
        let item = self.items.iter().rfind(is_around)?;
        let mixes_styles = item.uses_underscore;
        let row = item.row;
        self.capture(row);
        let choice = FieldOrVariable {
            row: build::variable(span, row),
            name: Name { span, text: name.clone() },
            variable,
            prefers_variable: false,
            mixes_styles,
            decision: self.new_decision(),
        };
        Some(Expr::new(span, ExprKind::FieldOrVariable(Box::new(choice))))
    }

    /// Finds the errors in the arguments of a call that itself has one. Any of them may have been
    /// meant per item.
    #[cold]
    pub(in crate::lower) fn faulty_call<'e>(
        &mut self,
        arguments: impl IntoIterator<Item = &'e Argument>,
        span: Span,
    ) -> Expr {
        let row = self.temporary();
        let (parts, _) = self.with_item(row, |this| {
            let outer_scope = this.scopes.open();
            this.bind_ours("_", row);
            this.set_style(Style::Key, false);
            let parts = arguments.into_iter().map(|given| this.expression(&given.value)).collect();
            this.scopes.close(outer_scope);
            parts
        });
        let setup = vec![build::assign(row, build::invalid(span))];
        build::block(setup, Expr::new(span, ExprKind::Invalid(parts)))
    }

    /// Whether `expr` has a name that can only be a field: not bound, not called and not a builtin.
    pub(super) fn has_bare_field(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ast::ExprKind::Name(name) => {
                self.is_free(name) && !crate::lower::names::is_constant(name)
            }
            ast::ExprKind::Lambda(_) | ast::ExprKind::Comprehension(_) => false,
            ast::ExprKind::Postfix(base, suffixes) if self.is_global_root(base, suffixes) => {
                let mut found = false;
                for suffix in suffixes {
                    let visit = &mut |part: &ast::Expr| found |= self.has_bare_field(part);
                    visit::suffix_expressions(&suffix.kind, visit);
                }
                found
            }
            _ => visit::any_child(expr, &mut |child| self.has_bare_field(child)),
        }
    }

    /// Whether `map` or `filter` has Python's order, with the function first.
    pub(in crate::lower) fn is_lazy(&self, name: &str, arguments: &[Argument]) -> bool {
        let is_plain = |given: &Argument| matches!(given.label, Label::Positional | Label::Spread);
        if !arguments.iter().all(is_plain) {
            return false;
        }
        let [first, second] = arguments else {
            return arguments.len() > 2 || !arguments.iter().all(is_positional);
        };
        if !is_positional(first) || !is_positional(second) {
            return true;
        }
        let second = &second.value;
        if self.is_function_first(&first.value) {
            // An iterator that outlived a per-item argument would see a later item as `_`.
            return self.items.is_empty();
        }
        let is_per_item = self.holds(&first.value) == Holds::Data
            || (mentions_item(second) && !self.is_underscore_taken())
            || matches!(second.kind, ast::ExprKind::Compare(..) | ast::ExprKind::Unary(..))
            || self.holds(second) == Holds::Function
            || (name == "filter" && second.as_text().is_some())
            || (name == "filter" && self.items.is_empty() && self.is_bare_test(second));
        !is_per_item
    }

    /// Whether `test` starts with a name that can only be a field.
    fn is_bare_test(&self, test: &ast::Expr) -> bool {
        match &test.kind {
            ast::ExprKind::Name(_) => self.has_bare_field(test),
            ast::ExprKind::Postfix(base, suffixes) if self.is_global_root(base, suffixes) => {
                matches!(visit::as_name(base), Some("any" | "all" | "isinstance" | "len" | "bool"))
            }
            ast::ExprKind::Postfix(base, _) => self.is_bare_test(base),
            ast::ExprKind::Compare(..) | ast::ExprKind::Unary(..) => true,
            ast::ExprKind::And(operands) | ast::ExprKind::Or(operands) => {
                operands.iter().any(|operand| self.is_bare_test(operand))
            }
            _ => false,
        }
    }

    pub(super) fn is_function_first(&self, first: &ast::Expr) -> bool {
        matches!(first.kind, ast::ExprKind::None) || self.holds(first) == Holds::Function
    }

    /// Whether a call of `sorted`, `min` or `max` has a key or a keyword that Python's lacks.
    pub(super) fn has_our_key(&self, name: &str, arguments: &[Argument]) -> bool {
        arguments.iter().enumerate().any(|(position, Argument { label, value })| match label {
            Label::Positional => name == "sorted" && position > 0,
            Label::Keyword(keyword) if keyword.text == "key" => match self.holds(value) {
                Holds::Function => false,
                _ if matches!(value.kind, ast::ExprKind::None) => false,
                _ if mentions_item(value) => !self.is_underscore_taken(),
                Holds::Data => true,
                Holds::Unknown => self.is_bare_test(value),
            },
            Label::Keyword(keyword) => {
                matches!(keyword.text.as_str(), "by" | "desc" | "descending" | "source" | "xs")
            }
            Label::Spread | Label::SpreadKeywords => false,
        })
    }
}

fn can_inline(lambda: &ast::Lambda) -> bool {
    let is_plain = |parameter: &ast::Parameter| {
        parameter.kind == ast::ParameterKind::Ordinary && parameter.default.is_none()
    };
    !lambda.parameters.is_empty() && lambda.parameters.iter().all(is_plain)
}

/// Whether `expr` has a `_` that belongs to no per-item argument inside it.
pub(super) fn mentions_item(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ast::ExprKind::Name(name) => name == "_",
        ast::ExprKind::Postfix(base, suffixes) => {
            match (visit::as_name(base), suffixes.split_first()) {
                (Some(name), Some((Suffix { kind: SuffixKind::Call(arguments), .. }, rest))) => {
                    let mut found = false;
                    for (position, argument) in arguments.iter().enumerate() {
                        found |= !is_per_item(name, position, arguments)
                            && mentions_item(&argument.value);
                    }
                    for suffix in rest {
                        visit::suffix_expressions(&suffix.kind, &mut |part| {
                            found |= mentions_item(part)
                        });
                    }
                    found
                }
                _ => visit::any_child(expr, &mut mentions_item),
            }
        }
        _ => !visit::binds(expr, "_") && visit::any_child(expr, &mut mentions_item),
    }
}

/// Whether an argument of the builtin `name` has a `_` of its own.
fn is_per_item(name: &str, position: usize, arguments: &[Argument]) -> bool {
    let Some(argument) = arguments.get(position) else { return false };
    let keyword = match &argument.label {
        Label::Keyword(keyword) => Some(keyword.text.as_str()),
        _ => None,
    };
    let is_lambda = |given: &Argument| matches!(given.value.kind, ast::ExprKind::Lambda(_));
    match name {
        "paginate" => true,
        "min" | "max" | "merge_by_key" | "join" => matches!(keyword, Some("key" | "by" | "on")),
        "map" | "filter" if arguments.first().is_some_and(is_lambda) => false,
        "filter" => position > 0 && matches!(keyword, None | Some("pred")),
        "map" | "select" | "compute" | "sort" | "sorted" | "unique" | "group_by" | "count_by" => {
            position > 0 && !is_lambda(argument)
        }
        _ => false,
    }
}
