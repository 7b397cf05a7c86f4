//! The builtins that are written in Python. Each is compiled when a program first needs it.

use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::HashMap;

use super::Machine;
use super::arguments::Given;
use super::frames::Resume;
use crate::compile::{Register, Unit, compile};
use crate::lower::lower_library;
use crate::source::Source;
use crate::syntax::parse_program;
use crate::value::{Body, Builtin, Fallible, Fault, Id, Value};

/// What an instruction calls when it must run some of the program's code.
#[derive(Clone, Copy)]
pub(super) enum Helper {
    /// `in` on a generator.
    Contains,
    /// A key that a `defaultdict` lacks.
    Missing,
    /// `+=` with a generator, which may read the list as it grows.
    Extend,
}

static CONTAINS: Builtin = Builtin::python(
    "contains",
    &["generator", "wanted", "if_found"],
    "
def contains(generator, wanted, if_found):
    for item in generator:
        if item in (wanted,):
            return if_found
    return not if_found
",
);

static MISSING: Builtin = Builtin::python(
    "missing",
    &["mapping", "key", "factory"],
    "
def missing(mapping, key, factory):
    value = factory()
    mapping[key] = value
    return value
",
);

static EXTEND: Builtin = Builtin::python(
    "extend",
    &["items", "generator"],
    "
def extend(items, generator):
    for item in generator:
        items.append(item)
    return items
",
);

static DRAIN: Builtin = Builtin::python(
    "drain",
    &["generator"],
    "
def drain(generator):
    _refill(generator, [item for item in generator])
",
);

/// By the builtin's address. There are few, so each is kept for the life of the process.
static UNITS: LazyLock<Mutex<HashMap<usize, &'static Unit>>> = LazyLock::new(Mutex::default);

fn unit_of(builtin: &'static Builtin) -> Fallible<&'static Unit> {
    let key = std::ptr::from_ref(builtin).addr();
    let mut units = UNITS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(unit) = units.get(&key) {
        return Ok(unit);
    }
    let (Body::Python(text) | Body::Both(_, text)) = builtin.body else {
        return Err(Fault::internal(&format!("{} has no Python body", builtin.name)));
    };
    let source = Source::new(text);
    let (statements, problems) = parse_program(&source);
    let module =
        if problems.is_empty() { lower_library(&source, &statements) } else { Err(problems) };
    let module = module.map_err(|problems| {
        Fault::internal(&format!("{} does not compile: {problems:?}", builtin.name))
    })?;
    let unit = Box::leak(Box::new(compile(&module, &[])));
    units.insert(key, unit);
    Ok(unit)
}

impl Machine<'_> {
    pub(super) fn call_python(
        &mut self,
        builtin: &'static Builtin,
        given: &Given,
        resume: Resume,
    ) -> Fallible<()> {
        let loaded = self.python_builtins.iter().find(|(loaded, _)| *loaded == builtin);
        match loaded.and_then(|(_, closure)| closure.id()) {
            Some(closure) if given.keywords.is_empty() => self.call_closure(closure, given, resume),
            Some(closure) => {
                let given = given.without_aliases(&mut self.heap, builtin)?;
                self.call_closure(closure, &given, resume)
            }
            None => self.start_unit(unit_of(builtin)?, Resume::Load(builtin)),
        }
    }

    pub(super) fn call_helper(
        &mut self,
        to: Register,
        helper: Helper,
        arguments: &[Value],
    ) -> Fallible<()> {
        let builtin = match helper {
            Helper::Contains => &CONTAINS,
            Helper::Missing => &MISSING,
            Helper::Extend => &EXTEND,
        };
        let given = Given { positional: arguments.into(), ..Given::default() };
        self.call_python(builtin, &given, Resume::Store(to))
    }

    /// Runs a generator to its end for an operation that needs all its items, and tries that again.
    pub(super) fn drain(&mut self, generator: Id) -> Fallible<()> {
        let mut given = Given::default();
        given.positional.push(Value::Iterator(generator));
        self.call_python(&DRAIN, &given, Resume::Retry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library;

    #[test]
    fn every_builtin_that_is_written_in_python_compiles() {
        let mut compiled = 0;
        for builtin in library::all_builtins().chain([&CONTAINS, &MISSING, &EXTEND, &DRAIN]) {
            if !matches!(builtin.body, Body::Native(_)) {
                assert!(unit_of(builtin).is_ok(), "{:?}", unit_of(builtin).err());
                compiled += 1;
            }
        }
        assert!(compiled > 3);
    }
}
