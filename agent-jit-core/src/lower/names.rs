//! What a name means: a variable, an import, a builtin, one of our additions, a tool or a field.

use smol_str::{SmolStr, format_smolstr};

use super::calls::{NamedCall, dotted};
use super::declare::holds_of_form;
use super::globals::{self, Global};
use super::scope::{BindingId, Holds, Meaning};
use super::{Lowerer, additions, asyncio, build, signatures, visit};
use crate::diagnostic::Code;
use crate::ir::{Constant, Expr, FunctionId, VariableId};
use crate::library::{self, rows};
use crate::source::Span;
use crate::syntax::ast::{self, Suffix, SuffixKind};
use crate::value::class;

/// The value that a run of suffixes starts from, and the suffixes left to apply to it.
type Head<'s> = (Expr, &'s [Suffix]);

fn constant(name: &str) -> Option<Constant> {
    Some(match name {
        "true" => Constant::Bool(true),
        "false" => Constant::Bool(false),
        "null" => Constant::None,
        "__name__" => Constant::Text(SmolStr::new_static("__main__")),
        _ => return None,
    })
}

pub(super) fn is_constant(name: &str) -> bool {
    constant(name).is_some()
}

/// Whether a string, list or dict has such a method.
fn is_method_of_json(name: &str) -> bool {
    let classes = [&class::STR, &class::LIST, &class::DICT];
    library::methods(name).is_some_and(|all| classes.iter().any(|class| all.of(class).is_some()))
}

impl Lowerer<'_> {
    pub(super) fn name(&mut self, name: &SmolStr, span: Span) -> Expr {
        self.head(name, span, &[]).0
    }

    pub(super) fn head<'s>(
        &mut self,
        root: &SmolStr,
        start: Span,
        suffixes: &'s [Suffix],
    ) -> Head<'s> {
        match self.meaning(root) {
            Meaning::Variable(binding, variable, holds) => {
                let call = NamedCall::find(root, start, suffixes);
                if let Some(call) = &call
                    && let Some(value) = self.call_despite_variable(call, binding, variable, holds)
                {
                    return (value, call.rest);
                }
                let value = self.read(root, start, binding, variable);
                let may_be_field =
                    holds != Holds::Function && call.is_none_or(|call| call.is_dotted);
                let choice = if may_be_field {
                    self.field_or_variable(root, start, binding, variable)
                } else {
                    None
                };
                (choice.unwrap_or(value), suffixes)
            }
            Meaning::Import(path) => self.imported(root, path, start, suffixes),
            Meaning::Broken => (build::invalid(start), suffixes),
            Meaning::Free => self.free(root, start, suffixes),
        }
    }

    fn read(&mut self, name: &str, span: Span, id: BindingId, variable: VariableId) -> Expr {
        self.capture(variable);
        let mut may_be_unbound = false;
        if let Some(binding) = self.scopes.get_mut(id) {
            binding.reads += 1;
            may_be_unbound = binding.so_far.is_none();
        }
        if may_be_unbound
            && let Some(builtin) =
                globals::find(name).and_then(|member| globals::value(member, span))
        {
            self.start_as(id, variable, builtin);
        }
        build::variable(span, variable)
    }

    fn is_global(&self, variable: VariableId) -> bool {
        self.module.variable(variable).is_some_and(|variable| variable.owner == FunctionId(0))
    }

    /// Until one of the program's own variables is assigned, its name means the builtin.
    fn start_as(&mut self, id: BindingId, variable: VariableId, value: Expr) {
        if self.is_global(variable)
            && let Some(binding) = self.scopes.get_mut(id)
            && !binding.starts_as_global
        {
            binding.starts_as_global = true;
            self.prelude.push(build::assign(variable, value));
        }
    }

    /// A call that starts with a variable's name and yet means a builtin or a tool. Python could
    /// only raise there, as in `all = all(xs)` and then `all(ys)`.
    fn call_despite_variable(
        &mut self,
        call: &NamedCall<'_>,
        binding: BindingId,
        variable: VariableId,
        holds: Holds,
    ) -> Option<Expr> {
        if holds == Holds::Function || self.is_library() {
            return None;
        }
        if call.is_dotted {
            return self.tool_despite_receiver(call, binding, holds);
        }
        let span = call.name_span;
        let builtin =
            globals::find(&call.name).filter(|member| globals::is_callable(Some(*member)));
        if holds == Holds::Data {
            return self.addition_or_tool_call(call).or_else(|| {
                let builtin = globals::value(builtin?, span)?;
                Some(self.call(builtin, call.arguments, call.span))
            });
        }
        if !self.is_global(variable) {
            return None;
        }
        let tool = if builtin.is_some() && call.has_positional() {
            None
        } else {
            self.find_tool(&call.name, span)
        };
        let fallback = match tool {
            Some(tool) => self.tool_function(&tool, span),
            None => globals::value(builtin?, span)?,
        };
        if self.scopes.get(binding).is_some_and(|binding| binding.so_far.is_none()) {
            self.start_as(binding, variable, build::none(span));
        }
        self.capture(variable);
        let arguments = [build::variable(span, variable), fallback];
        let callee = build::call_builtin(span, &rows::FUNCTION_OR, arguments);
        Some(self.call(callee, call.arguments, call.span))
    }

    /// `variable.name(...)` is a method if it can be, and otherwise a tool or a module's member.
    fn tool_despite_receiver(
        &mut self,
        call: &NamedCall<'_>,
        binding: BindingId,
        holds: Holds,
    ) -> Option<Expr> {
        let (receiver, method) = call.name.rsplit_once('.')?;
        let methods = library::methods(method);
        if methods.is_none()
            && let Some(module) = self.scopes.get(binding)?.import.clone()
            && let Some(member) = globals::find(&format_smolstr!("{module}.{method}"))
        {
            let callee = globals::value(member, call.name_span)?;
            return Some(self.call(callee, call.arguments, call.span));
        }
        let fits =
            methods.is_some_and(|methods| signatures::some_method_takes(methods, call.arguments));
        let is_of_set = || methods.is_some_and(|methods| methods.of(&class::SET).is_some());
        if fits && (holds != Holds::Data || is_method_of_json(method) || is_of_set()) {
            return None;
        }
        if is_method_of_json(method) && self.has_tool(&call.name) {
            let message = format!(
                "`{receiver}` is a variable here, so this is its method; \
                 for the tool write {}(...)",
                call.name.replace('.', "_")
            );
            self.report(Code::AmbiguousName, call.name_span, message);
            return Some(self.faulty_call(call.arguments, call.span));
        }
        if let Some(tool) = self.find_tool(&call.name, call.name_span) {
            return Some(self.tool_call(&tool, call.arguments.iter(), call.span));
        }
        // Keywords make a misspelt tool likelier than a misspelt method.
        let is_meant_as_tool = methods.is_none()
            && (call.has_keyword() || self.outage(&call.name).is_some())
            && !self.has_named_fields();
        is_meant_as_tool.then(|| {
            self.unknown_tool(&call.name, call.name_span);
            self.faulty_call(call.arguments, call.span)
        })
    }

    /// Nothing if the call is of neither, or means Python's builtin of the same name.
    fn addition_or_tool_call(&mut self, call: &NamedCall<'_>) -> Option<Expr> {
        if self.is_library() {
            return None;
        }
        let addition = additions::find(&call.name);
        let is_builtin = || addition.is_some() || globals::is_callable(globals::find(&call.name));
        let beats_tools =
            additions::beats_tools(&call.name) || (call.has_positional() && is_builtin());
        if !beats_tools && let Some(tool) = self.find_tool(&call.name, call.name_span) {
            return Some(self.tool_call(&tool, call.arguments.iter(), call.span));
        }
        self.addition_call(addition?, call.arguments, call.span)
    }

    /// A name that the program has not bound.
    fn free<'s>(&mut self, root: &SmolStr, start: Span, suffixes: &'s [Suffix]) -> Head<'s> {
        if let Some(constant) = constant(root) {
            return (build::constant(start, constant), suffixes);
        }
        if let Some(path) = self.star_import(root) {
            return self.imported(root, path, start, suffixes);
        }
        let call = NamedCall::find(root, start, suffixes);
        if let Some(call) = &call
            && let Some(value) = self.addition_or_tool_call(call)
        {
            return (value, call.rest);
        }
        let global = self.implicit_global(root, start, suffixes);
        if self.is_bare_field(global.as_ref(), call.as_ref(), suffixes)
            && root != "_"
            && let Some(field) = self.bare_field(root, start)
        {
            return (field, suffixes);
        }
        let is_local = self.scopes.binding(root).is_some() && !self.outer_functions.is_empty();
        match global {
            Some(global) if call.is_some() || !is_local => self.global(global, root, suffixes),
            _ if root == "asyncio" || root == "typing" => {
                self.imported(root, root.clone(), start, suffixes)
            }
            _ => self.tool_or_unknown(root, start, suffixes),
        }
    }

    /// The builtin, module or member that a free name starts.
    fn implicit_global<'s>(
        &self,
        root: &SmolStr,
        start: Span,
        suffixes: &'s [Suffix],
    ) -> Option<Global<'s>> {
        let found = if self.is_library() { library::find(root) } else { globals::find(root) };
        if let Some(member) = found {
            return Some(globals::resolve(root.clone(), member, start, suffixes));
        }
        let path = globals::implicit_import(root)?;
        let member = globals::find(&path)?;
        Some(globals::resolve(path, member, start, suffixes))
    }

    /// In a row builtin's test, `date` and `type` are fields, but `date.today()` is not.
    fn is_bare_field(
        &self,
        global: Option<&Global<'_>>,
        call: Option<&NamedCall<'_>>,
        suffixes: &[Suffix],
    ) -> bool {
        if !self.takes_bare_fields() {
            return false;
        }
        let last_name = call.and_then(|call| call.name.rsplit('.').next());
        let is_method = last_name.is_some_and(|name| library::methods(name).is_some());
        if call.is_some_and(|call| !call.is_dotted) {
            return false;
        }
        match global {
            Some(global) if global.member.is_some() && global.rest.len() < suffixes.len() => {
                let is_of_date = global.path.starts_with("datetime.date.");
                is_of_date && last_name.is_some_and(is_method_of_json)
            }
            _ => call.is_none() || is_method,
        }
    }

    /// A name that an import gives to `path`.
    fn imported<'s>(
        &mut self,
        root: &SmolStr,
        path: SmolStr,
        start: Span,
        suffixes: &'s [Suffix],
    ) -> Head<'s> {
        let call = NamedCall::find(&path, start, suffixes);
        if let Some(call) = &call
            && let Some(value) = self.special_call(call)
        {
            return (value, call.rest);
        }
        if path.starts_with("asyncio") && dotted(&path, suffixes) == "asyncio.TimeoutError" {
            return (build::standard(start, "TimeoutError"), &[]);
        }
        if globals::is_for_annotations(&path) && call.is_none() {
            let is_flag = dotted(&path, suffixes).ends_with("TYPE_CHECKING");
            return (if is_flag { build::boolean(start, false) } else { build::none(start) }, &[]);
        }
        let global = globals::find(&path)
            .map(|member| globals::resolve(path.clone(), member, start, suffixes));
        if self.is_bare_field(global.as_ref(), call.as_ref(), suffixes)
            && globals::is_callable(globals::find(&path))
            && let Some(field) = self.bare_field(root, start)
        {
            return (field, suffixes);
        }
        let global = global.unwrap_or_else(|| {
            let fields = super::calls::leading_fields(suffixes);
            let span = fields.last().map_or(start, |last| start.to(last.span));
            Global { path: dotted(&path, fields), member: None, span, rest: &[] }
        });
        self.global(global, root, suffixes)
    }

    /// A call of an imported member that lowering spells out.
    fn special_call(&mut self, call: &NamedCall<'_>) -> Option<Expr> {
        match (call.name.split_once('.')?, call.arguments) {
            (("functools", "reduce"), _) if !self.is_library() => {
                self.addition_call(additions::find("reduce")?, call.arguments, call.span)
            }
            (("asyncio", function), _) if asyncio::FUNCTIONS.contains(&function) => {
                Some(self.asyncio_call(function, call.arguments, call.span))
            }
            (("typing", "cast"), [_, value]) => Some(self.expression(&value.value)),
            (("typing", "TypeVar"), _) => Some(build::none(call.span)),
            _ => None,
        }
    }

    /// `root` and `suffixes` are what the program wrote.
    fn global<'s>(
        &mut self,
        global: Global<'s>,
        root: &SmolStr,
        suffixes: &'s [Suffix],
    ) -> Head<'s> {
        if let Some(value) = global.member.and_then(|member| globals::value(member, global.span)) {
            self.gives_something |= matches!(
                global.path.as_str(),
                "print" | "pprint.pprint" | "pprint.pp" | "sys.stdout"
            );
            return (value, global.rest);
        }
        // A server may be named like a module, and a model may import tools from a made-up one.
        let start = Span { end: global.span.start + root.len() as u32, ..global.span };
        let unqualified = global.path.split_once('.').map(|(_, rest)| SmolStr::new(rest));
        let is_made_up = globals::find(global.path.split('.').next().unwrap_or_default()).is_none()
            && super::habits::for_global(&global.path).is_none();
        let name = dotted(root, super::calls::leading_fields(suffixes));
        for name in [Some(name), unqualified.filter(|_| is_made_up)].into_iter().flatten() {
            if let Some(head) = self.tool_head(&name, start, suffixes) {
                return head;
            }
        }
        self.missing_global(&global);
        self.faulty_head(start, suffixes)
    }

    /// The tool `name`, called or as a value, where that name stands for all the leading fields.
    fn tool_head<'s>(
        &mut self,
        name: &SmolStr,
        start: Span,
        suffixes: &'s [Suffix],
    ) -> Option<Head<'s>> {
        let fields = super::calls::leading_fields(suffixes);
        let span = fields.last().map_or(start, |last| start.to(last.span));
        let tool = self.find_tool(name, span)?;
        Some(match NamedCall::find(name, start, suffixes) {
            Some(call) => (self.tool_call(&tool, call.arguments.iter(), call.span), call.rest),
            None => {
                (self.tool_function(&tool, span), suffixes.get(fields.len()..).unwrap_or_default())
            }
        })
    }

    fn tool_or_unknown<'s>(
        &mut self,
        root: &SmolStr,
        start: Span,
        suffixes: &'s [Suffix],
    ) -> Head<'s> {
        let call = NamedCall::find(root, start, suffixes);
        let name = dotted(root, super::calls::leading_fields(suffixes));
        if call.is_none()
            && let Some(head) = self.tool_head(&name, start, suffixes)
        {
            return head;
        }
        if let Some(id) = self.scopes.find(root)
            && let Some(variable) = self.scopes.get(id).and_then(|binding| binding.variable)
            && call.as_ref().is_none_or(|call| !call.has_keyword() || !call.is_dotted)
        {
            self.read_before_assignment(root, start);
            return (self.read(root, start, id, variable), suffixes);
        }
        self.unknown_head(root, start, call.as_ref(), &name);
        self.faulty_head(start, suffixes)
    }

    fn faulty_head<'s>(&mut self, start: Span, suffixes: &'s [Suffix]) -> Head<'s> {
        match NamedCall::find(&SmolStr::default(), start, suffixes) {
            Some(call) => (self.faulty_call(call.arguments, call.span), call.rest),
            None => (build::invalid(start), suffixes),
        }
    }

    /// The dotted name of what a call or a run of fields starts with, if no variable is involved.
    fn full_name(&self, root: &SmolStr, suffixes: &[Suffix]) -> Option<SmolStr> {
        let path = match self.meaning(root) {
            Meaning::Import(path) => path,
            Meaning::Free => {
                let imported = self.star_import(root).or_else(|| globals::implicit_import(root));
                imported.unwrap_or_else(|| root.clone())
            }
            Meaning::Variable(..) | Meaning::Broken => return None,
        };
        Some(dotted(&path, super::calls::leading_fields(suffixes)))
    }

    /// The arguments of `expr`, if it calls the member with this dotted name.
    pub(super) fn arguments_of<'e>(
        &self,
        path: &str,
        expr: &'e ast::Expr,
    ) -> Option<&'e [ast::Argument]> {
        let ast::ExprKind::Postfix(base, suffixes) = &expr.kind else { return None };
        let ast::ExprKind::Name(root) = &base.kind else { return None };
        let call = NamedCall::whole(expr)?;
        (self.full_name(root, suffixes)? == path).then_some(call.arguments)
    }

    /// The name and the arguments of `expr`, if it is a call of an undotted free name.
    pub(super) fn as_free_call<'e>(
        &self,
        expr: &'e ast::Expr,
    ) -> Option<(&'e str, &'e [ast::Argument])> {
        let ast::ExprKind::Postfix(base, suffixes) = &expr.kind else { return None };
        let [Suffix { kind: SuffixKind::Call(arguments), .. }] = suffixes.as_slice() else {
            return None;
        };
        visit::as_name(base)
            .filter(|name| self.is_free(name))
            .map(|name| (name, arguments.as_slice()))
    }

    /// Whether `base` names a builtin, a module or a tool that `suffixes` go on to use.
    pub(super) fn is_global_root(&self, base: &ast::Expr, suffixes: &[Suffix]) -> bool {
        let ast::ExprKind::Name(root) = &base.kind else { return false };
        let Some(name) = self.full_name(root, suffixes) else { return false };
        matches!(suffixes.first(), Some(Suffix { kind: SuffixKind::Call(_), .. }))
            || !self.is_free(root)
            || root == "str"
            || (name.contains('.') && (globals::find(&name).is_some() || self.has_tool(&name)))
    }

    /// Whether `expr` can be called, as far as that is known before it is lowered.
    pub(super) fn holds(&self, expr: &ast::Expr) -> Holds {
        let (base, suffixes) = match &expr.kind {
            ast::ExprKind::Postfix(base, suffixes) => (&**base, suffixes.as_slice()),
            _ => (expr, &[][..]),
        };
        let ast::ExprKind::Name(root) = &base.kind else { return holds_of_form(expr) };
        if root == "_" && !self.is_underscore_taken() {
            return Holds::Data;
        }
        let is_path = super::calls::leading_fields(suffixes).len() == suffixes.len();
        let Some(name) = self.full_name(root, suffixes) else {
            return match (self.scopes.binding(root), suffixes.last().map(|last| &last.kind)) {
                (Some(binding), None) => binding.so_far.or(binding.ever).unwrap_or(Holds::Unknown),
                (_, Some(SuffixKind::Field(method)))
                    if method == "get" || super::habits::is_special(method) =>
                {
                    Holds::Function
                }
                (_, Some(SuffixKind::Slice(_))) => Holds::Data,
                _ => Holds::Unknown,
            };
        };
        if is_path {
            let is_function = globals::is_callable(globals::find(&name))
                || additions::find(&name).is_some()
                || self.has_tool(&name);
            return if is_function { Holds::Function } else { Holds::Unknown };
        }
        match name.as_str() {
            "functools.partial"
            | "functools.cmp_to_key"
            | "operator.itemgetter"
            | "operator.attrgetter"
            | "operator.methodcaller" => Holds::Function,
            "min" | "max" | "next" | "getattr" | "try" | "functools.reduce" => Holds::Unknown,
            _ if NamedCall::whole(expr).is_some() && !name.starts_with("functools.") => Holds::Data,
            _ => Holds::Unknown,
        }
    }
}
