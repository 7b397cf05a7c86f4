//! Imports. They run nothing: each gives a name to a module or a member, which is looked up where
//! it is used. So a module that we lack is an error only if the program uses it.

use smol_str::{SmolStr, format_smolstr};

use super::scope::Holds;
use super::{Lowerer, build, globals};
use crate::ir::Statement;
use crate::syntax::ast::{Alias, Name};

/// The name that `import module as rename` binds, and the module that it stands for.
fn module_binding(alias: &Alias) -> (SmolStr, SmolStr) {
    if let Some(rename) = &alias.rename {
        return (rename.text.clone(), alias.name.text.clone());
    }
    let package = SmolStr::new(alias.name.text.split('.').next().unwrap_or_default());
    (package.clone(), package)
}

/// The name that `from module import member as rename` binds, and the member's dotted name.
fn member_binding<'a>(module: &Name, alias: &'a Alias) -> (&'a SmolStr, SmolStr) {
    let name = alias.rename.as_ref().unwrap_or(&alias.name);
    (&name.text, format_smolstr!("{}.{}", module.text, alias.name.text))
}

impl Lowerer<'_> {
    pub(super) fn declare_modules(&mut self, aliases: &[Alias]) {
        for (name, path) in aliases.iter().map(module_binding) {
            let id = self.scopes.declare(&name);
            if let Some(binding) = self.scopes.get_mut(id) {
                binding.import.get_or_insert(path);
            }
        }
    }

    pub(super) fn declare_members(&mut self, module: &Name, aliases: &[Alias]) {
        for alias in aliases {
            if alias.name.text == "*" {
                self.star_imports.push(module.text.clone());
                continue;
            }
            let (name, path) = member_binding(module, alias);
            let id = self.scopes.declare(name);
            let Some(binding) = self.scopes.get_mut(id) else { continue };
            let first = binding.import.get_or_insert_with(|| path.clone());
            // Which of two members the name holds may be known only at run time.
            if *first != path && [&*first, &path].iter().all(|path| globals::is_value(path)) {
                self.declare_variable(name, Holds::Unknown);
            }
        }
    }

    pub(super) fn import_modules(&mut self, aliases: &[Alias]) {
        for (name, path) in aliases.iter().map(module_binding) {
            self.set_import(&name, path);
        }
    }

    pub(super) fn import_members(
        &mut self,
        out: &mut Vec<Statement>,
        module: &Name,
        aliases: &[Alias],
    ) {
        for alias in aliases.iter().filter(|alias| alias.name.text != "*") {
            let (name, path) = member_binding(module, alias);
            let is_variable = self.scopes.binding(name).is_some_and(|b| b.variable.is_some());
            if is_variable
                && globals::is_value(&path)
                && let Some(variable) = self.assigned(name, Holds::Unknown)
            {
                out.push(build::assign(variable, build::standard(alias.name.span, &path)));
            }
            self.set_import(name, path);
        }
    }

    fn set_import(&mut self, name: &str, path: SmolStr) {
        if let Some(binding) = self.scopes.find(name).and_then(|id| self.scopes.get_mut(id)) {
            binding.import = Some(path);
        }
    }

    /// The dotted name of the member that `from module import *` gives this name to.
    pub(super) fn star_import(&self, name: &str) -> Option<SmolStr> {
        self.star_imports.iter().rev().find_map(|module| {
            let path = format_smolstr!("{module}.{name}");
            (globals::find(&path).is_some()
                || globals::is_for_annotations(&path) && name.starts_with(char::is_uppercase))
            .then_some(path)
        })
    }
}
