//! The builtins and the standard library, found by name.
//!
//! Each module is a table. A name that starts with `_` is private: only lowering and the builtins
//! that are written in Python can use it.

mod builtins;
mod dates;
mod formats;
mod modules;
mod recall;
pub(crate) mod rows;

use std::sync::LazyLock;

use foldhash::HashMap;
pub(crate) use modules::{
    check_pattern, json_error_attribute, tuple_type_attribute, url_attribute,
};

use crate::value::{Arguments, Body, Builtin, Class, Fallible, Heap, Value};

/// A module such as `json`, or a part of the one named `builtins`, whose members need no import.
pub(crate) struct Module {
    /// Dotted, as in `os.path`.
    pub(crate) name: &'static str,
    pub(crate) functions: &'static [Builtin],
    pub(crate) classes: &'static [ClassEntry],
    pub(crate) constants: &'static [(&'static str, Constant)],
}

/// A class, with all that a program can do with it. It may be listed more than once.
pub(crate) struct ClassEntry {
    /// What its module calls it. Empty if programs cannot name it.
    pub(crate) name: &'static str,
    pub(crate) class: &'static Class,
    pub(crate) constructor: Option<&'static Builtin>,
    /// Each takes the receiver first. Subclasses have them too.
    pub(crate) methods: &'static [Builtin],
    /// Class methods, such as `dict.fromkeys`. They take no receiver.
    pub(crate) functions: &'static [Builtin],
    /// Such as `timezone.utc`.
    pub(crate) constants: &'static [(&'static str, Constant)],
    /// The names that its objects' [`Native::attribute`](crate::value::Native::attribute) answers.
    pub(crate) attributes: &'static [&'static str],
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Constant {
    Int(i64),
    Float(f64),
    Text(&'static str),
    /// What this builtin gives when it is called with no arguments.
    Computed(&'static Builtin),
}

/// What a dotted name means.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Member {
    Module,
    Function(&'static Builtin),
    Class(&'static Class),
    Constant(Constant),
}

/// Every class's method with one name.
#[derive(Debug, Default)]
pub(crate) struct Methods(Vec<(&'static Class, &'static Builtin)>);

impl Module {
    /// For `..Module::named("json")`.
    pub(crate) const fn named(name: &'static str) -> Self {
        Self { name, functions: &[], classes: &[], constants: &[] }
    }
}

impl ClassEntry {
    /// For `..ClassEntry::of(&DATE)`.
    pub(crate) const fn of(class: &'static Class) -> Self {
        Self {
            name: class.name,
            class,
            constructor: None,
            methods: &[],
            functions: &[],
            constants: &[],
            attributes: &[],
        }
    }
}

impl Methods {
    /// The method that an object of this class has.
    #[inline]
    pub(crate) fn of(&self, class: &'static Class) -> Option<&'static Builtin> {
        let mut class = class;
        loop {
            if let Some((_, method)) = self.0.iter().find(|(owner, _)| *owner == class) {
                return Some(method);
            }
            class = class.base()?;
        }
    }

    pub(crate) fn all(&self) -> &[(&'static Class, &'static Builtin)] {
        &self.0
    }
}

const BUILTINS_NAME: &str = "builtins";

#[derive(Default)]
struct Index {
    members: HashMap<String, Member>,
    methods: HashMap<&'static str, Methods>,
    classes: Vec<&'static ClassEntry>,
    /// By the class's address.
    constructors: HashMap<usize, &'static Builtin>,
    /// By the builtin's address.
    paths: HashMap<usize, String>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for module in builtins::ALL.iter().chain(modules::ALL) {
        index.add_module(module);
    }
    index
});

fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

impl Index {
    fn add_module(&mut self, module: &'static Module) {
        let mut prefix = String::new();
        if module.name != BUILTINS_NAME {
            for part in module.name.split('.') {
                prefix.push_str(part);
                self.members.insert(prefix.clone(), Member::Module);
                prefix.push('.');
            }
        }
        self.add_members(&prefix, module.functions, module.constants);
        for entry in module.classes {
            self.add_class(&prefix, entry);
        }
    }

    fn add_class(&mut self, prefix: &str, entry: &'static ClassEntry) {
        self.classes.push(entry);
        for method in entry.methods {
            self.methods.entry(method.name).or_default().0.push((entry.class, method));
        }
        if let Some(constructor) = entry.constructor {
            self.constructors.insert(address(entry.class), constructor);
        }
        if !entry.name.is_empty() {
            let path = format!("{prefix}{}", entry.name);
            // What it inherits comes first, for its own methods to replace.
            let related = self.classes.iter().filter(|base| entry.class.is_subclass_of(base.class));
            for methods in related.map(|base| base.methods).collect::<Vec<_>>() {
                self.add_members(&format!("{path}."), methods, &[]);
            }
            self.add_members(&format!("{path}."), entry.functions, entry.constants);
            if let Some(constructor) = entry.constructor {
                self.paths.entry(address(constructor)).or_insert(path.clone());
            }
            self.members.insert(path, Member::Class(entry.class));
        }
    }

    fn add_members(
        &mut self,
        prefix: &str,
        functions: &'static [Builtin],
        constants: &'static [(&'static str, Constant)],
    ) {
        for function in functions {
            // Private names are the same from every module.
            let prefix = if function.name.starts_with('_') { "" } else { prefix };
            let path = format!("{prefix}{}", function.name);
            self.paths.entry(address(function)).or_insert(path.clone());
            self.members.insert(path, Member::Function(function));
        }
        for (name, constant) in constants {
            self.members.insert(format!("{prefix}{name}"), Member::Constant(*constant));
        }
    }
}

/// What a name such as `len`, `os.path`, `str.lower` or `datetime.date.today` means.
pub(crate) fn find(path: &str) -> Option<Member> {
    INDEX.members.get(path).copied()
}

/// Every name that [`find`] knows, in no order.
pub(crate) fn paths() -> impl Iterator<Item = &'static str> {
    INDEX.members.keys().map(String::as_str)
}

/// The name by which [`find`] gives this builtin, or gives the class that it constructs.
pub(crate) fn path_of(builtin: &'static Builtin) -> &'static str {
    INDEX.paths.get(&address(builtin)).map_or(builtin.name, String::as_str)
}

/// Every function, constructor and method.
#[cfg(test)]
pub(crate) fn all_builtins() -> impl Iterator<Item = &'static Builtin> {
    let functions = builtins::ALL.iter().chain(modules::ALL).flat_map(|module| module.functions);
    let of_classes = INDEX
        .classes
        .iter()
        .flat_map(|entry| entry.methods.iter().chain(entry.functions).chain(entry.constructor));
    functions.chain(of_classes)
}

/// The methods with this name, if any class has one.
pub(crate) fn methods(name: &str) -> Option<&'static Methods> {
    INDEX.methods.get(name)
}

/// What calling this class runs. An exception class has none of its own.
pub(crate) fn constructor(class: &'static Class) -> Option<&'static Builtin> {
    INDEX.constructors.get(&address(class)).copied()
}

/// The class with this `__name__`.
pub(crate) fn class_named(name: &str) -> Option<&'static Class> {
    INDEX.classes.iter().map(|entry| entry.class).find(|class| class.name == name)
}

/// The entries of this class and of those that it extends.
pub(crate) fn entries(class: &'static Class) -> impl Iterator<Item = &'static ClassEntry> {
    INDEX.classes.iter().copied().filter(move |entry| class.is_subclass_of(entry.class))
}

/// `receiver.name` if it is a method, a class method or a constant of its class.
pub(crate) fn bind_method(heap: &mut Heap, receiver: Value, name: &str) -> Fallible<Option<Value>> {
    let class = heap.class_of(receiver);
    if let Some(method) = methods(name).and_then(|methods| methods.of(class)) {
        return heap.new_method(receiver, method).map(Some);
    }
    let constants = entries(class).flat_map(|entry| entry.constants);
    if let Some((_, Constant::Computed(builtin))) = constants.filter(|(own, _)| *own == name).last()
        && let Body::Native(compute) = builtin.body
    {
        return compute(heap, Arguments::default()).map(Some);
    }
    Ok(class_function(class, name).map(Value::Builtin))
}

/// Whether any class has a class method with this name.
pub(crate) fn is_class_function(name: &str) -> bool {
    let mut functions = INDEX.classes.iter().flat_map(|entry| entry.functions);
    // A named tuple's type is made while the program runs, so the index does not have it.
    name == "_make" || functions.any(|function| function.name == name)
}

/// A class method, which an object of the class has too, as in `start.fromtimestamp(t)`.
pub(crate) fn class_function(class: &'static Class, name: &str) -> Option<&'static Builtin> {
    entries(class).flat_map(|entry| entry.functions).filter(|function| function.name == name).last()
}
