//! Messages for names that mean nothing.

use agent_jit_adapter::canonical_name;

use super::calls::NamedCall;
use super::globals::{self, Global};
use super::{Lowerer, additions, habits};
use crate::diagnostic::Code;
use crate::ir::Name;
use crate::library::{self, Member};
use crate::source::Span;
use crate::wording::{alternatives, did_you_mean, nearest};

impl Lowerer<'_> {
    /// For a variable that surely has no value yet. A handler may be there to find that out.
    #[cold]
    pub(super) fn read_before_assignment(&mut self, name: &str, span: Span) {
        if self.function.tries > 0 {
            return;
        }
        let has_outer = self.scopes.find(name) != self.scopes.find_outermost(name);
        let advice = if has_outer {
            format!("; to change the outer variable, first write nonlocal {name}")
        } else {
            String::new()
        };
        self.report(Code::UnknownName, span, format!("`{name}` has no value yet{advice}"));
    }

    /// `name` is `root` with the fields that follow it.
    #[cold]
    pub(super) fn unknown_head(
        &mut self,
        root: &str,
        start: Span,
        call: Option<&NamedCall<'_>>,
        name: &str,
    ) {
        let Some(call) = call else {
            return self.unknown_name(root, start, name);
        };
        // A method of a misspelt variable, unless a tool is the nearer guess.
        let method = name.rsplit('.').next().and_then(library::methods);
        let is_method = call.is_dotted
            && method.is_some()
            && !call.has_keyword()
            && habits::for_global(name).is_none()
            && self.outage(name).is_none()
            && nearest(name, self.tool_names()).is_empty();
        if is_method {
            self.unknown_name(root, start, name);
        } else {
            self.unknown_tool(name, call.name_span);
        }
    }

    fn unknown_name(&mut self, root: &str, span: Span, name: &str) {
        if self.is_inside_hyphenated_tool(span) {
            return;
        }
        let mut blamed = span;
        let after = self.source.text().get(span.end as usize..).unwrap_or_default();
        let guess = did_you_mean(root, self.scopes.names().filter(|own| *own != root));
        let advice = if let Some(advice) = habits::for_name(root) {
            format!("; {advice}")
        } else if let Some(tool) = self.tool_named_at(span) {
            blamed = Span::new(span.start as usize, span.start as usize + tool.len());
            format!("; to call the tool write {tool}(...)")
        } else if !guess.is_empty() {
            guess
        } else if additions::find(root).is_some() {
            format!("; as a function write lambda xs: {root}(xs, ...)")
        } else if after.starts_with(':') && self.is_in_braces(span) {
            format!("; if it is a key, quote it: \"{root}\"")
        } else if !self.items.is_empty() {
            format!("; for the item's field write _.{root}")
        } else if let Some(rewrite) = habits::for_global(name).filter(|_| name != root) {
            format!("; {rewrite}")
        } else if let Some(module) = globals::module_with(root) {
            format!("; write {module}.{root}")
        } else {
            did_you_mean(name, self.tool_names())
        };
        self.report(Code::UnknownName, blamed, format!("`{root}` is not defined{advice}"));
    }

    /// Whether `span` comes where a dict's key would.
    fn is_in_braces(&self, span: Span) -> bool {
        let before = self.source.text().get(..span.start as usize).unwrap_or_default();
        before.trim_end().ends_with(['{', ','])
    }

    /// `send-mail(...)` parses as a subtraction. Its first word has the error for all of it.
    pub(super) fn is_inside_hyphenated_tool(&self, span: Span) -> bool {
        self.problems.last().is_some_and(|last| {
            last.code == Code::UnknownName
                && last.span.start < span.start
                && span.end <= last.span.end
        })
    }

    /// The callable spelling of a tool whose name the source has at `span`, hyphens included.
    fn tool_named_at(&self, span: Span) -> Option<String> {
        let rest = self.source.text().get(span.start as usize..)?;
        let written = rest.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).next()?;
        self.has_tool(&canonical_name(written)).then(|| written.replace('-', "_"))
    }

    /// For a module that is used as a value, or a module or member that we lack.
    #[cold]
    pub(super) fn missing_global(&mut self, global: &Global<'_>) {
        let Global { path, span, .. } = global;
        if let Some(Member::Module) = global.member {
            let message = format!("`{path}` is a module, not a value; name one of its members");
            self.report(Code::Unsupported, *span, message);
            return;
        }
        let (owner, member) = path.rsplit_once('.').unwrap_or(("", path));
        let members = globals::members(owner);
        let package = path.split('.').next().unwrap_or_default();
        let tools = self.tool_names();
        let is_server = tools.iter().any(|tool| {
            tool.strip_prefix(package).is_some_and(|rest| rest.starts_with(['.', '_']))
        });
        if self.outage(path).is_some() || (is_server && nearest(member, &members).is_empty()) {
            return self.unknown_tool(path, *span);
        }
        let advice = match (habits::for_global(path), did_you_mean(member, &members)) {
            (Some(rewrite), _) => format!("; {rewrite}"),
            _ if members.is_empty() || owner.is_empty() => {
                let is_module = |name: &&str| matches!(globals::find(name), Some(Member::Module));
                let modules: Vec<_> = globals::members("").into_iter().filter(is_module).collect();
                format!("; the modules are {}", modules.join(", "))
            }
            (None, guess) if !guess.is_empty() => guess,
            (None, _) => alternatives(member, "it has", &members),
        };
        self.report(Code::Unsupported, *span, format!("there is no `{path}`{advice}"));
    }

    #[cold]
    pub(super) fn unknown_method(&mut self, name: &Name) {
        let text = name.text.as_str();
        let advice = if let Some(rewrite) = habits::for_method(text) {
            format!("; {rewrite}")
        } else if habits::is_special(text) {
            format!("; {}", habits::REFLECTION)
        } else if additions::find(text).is_some() || globals::is_callable(globals::find(text)) {
            format!("; write {text}(...)")
        } else {
            let mut methods: Vec<_> = library::paths()
                .filter_map(|path| path.rsplit('.').next())
                .filter(|method| library::methods(method).is_some())
                .collect();
            methods.sort_unstable();
            methods.dedup();
            did_you_mean(text, methods)
        };
        self.report(Code::Unsupported, name.span, format!("there is no method `.{text}`{advice}"));
    }
}
