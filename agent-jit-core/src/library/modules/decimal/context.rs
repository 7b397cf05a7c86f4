//! The precision and rounding of a run's arithmetic, which `getcontext()` lets a program set.

use std::time::Duration;

use super::Rounding;
use crate::library::ClassEntry;
use crate::value::{Arguments, Class, Fallible, Fault, Heap, Native, Need, Value, raise};

/// The largest exponent of a result's first digit.
pub(super) const MAX_EXPONENT: i64 = 999_999;
const MAX_PRECISION: i64 = 1000;

static CONTEXT: Class = Class::new("Context");

pub(super) const ENTRY: ClassEntry =
    ClassEntry { name: "", attributes: &["prec", "rounding"], ..ClassEntry::of(&CONTEXT) };

#[derive(Debug, Clone, Copy)]
pub(crate) struct Context {
    pub(super) precision: i64,
    pub(super) rounding: Rounding,
}

#[derive(Default)]
struct Setting {
    context: Context,
    /// Whether the program has called `getcontext`, and so may change it anywhere.
    is_exposed: bool,
}

/// What `getcontext` gives.
#[derive(Debug)]
struct Handle;

impl Default for Context {
    fn default() -> Self {
        Self { precision: 28, rounding: Rounding::HalfEven }
    }
}

impl Context {
    /// It pays for the digits of one result.
    pub(crate) fn current(heap: &mut Heap) -> Fallible<Self> {
        let context = setting(heap)?.context;
        heap.step(context.precision as usize / 4)?;
        Ok(context)
    }

    /// The smallest exponent of a result's last digit.
    pub(super) fn min_exponent(self) -> i64 {
        -MAX_EXPONENT - self.precision + 1
    }

    /// For a step on the way to a result.
    pub(super) fn with_spare_digits(self, digits: i64) -> Self {
        Self { precision: self.precision + digits, rounding: Rounding::HalfEven }
    }
}

fn setting(heap: &mut Heap) -> Fallible<&mut Setting> {
    let is_looking_ahead = heap.is_scratch();
    let setting = heap.cache::<Setting>()?;
    // A look-ahead can neither undo a change to it nor know of one in code that it skipped.
    if is_looking_ahead && setting.is_exposed {
        return Err(Fault::Unknown);
    }
    Ok(setting)
}

/// It counts as a sleep, which no look-ahead passes.
pub(super) fn get(heap: &mut Heap, _: Arguments<'_>) -> Fallible<Value> {
    if heap.is_scratch() {
        return Err(Fault::Needs(Need::Sleep(Duration::ZERO)));
    }
    setting(heap)?.is_exposed = true;
    heap.new_native(Handle)
}

impl Native for Handle {
    fn class(&self) -> &'static Class {
        &CONTEXT
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a decimal context has no text; show its prec and rounding"))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(Some(heap.native::<Self>(other)?.is_some()))
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        let context = Context::current(heap)?;
        match name {
            "prec" => Ok(Some(Value::Int(context.precision))),
            "rounding" => heap.new_str(context.rounding.name()).map(Some),
            _ => Ok(None),
        }
    }

    fn set_item(&self, heap: &mut Heap, name: Value, value: Value) -> Fallible<()> {
        let mut context = Context::current(heap)?;
        match heap.str(name)? {
            "prec" => context.precision = heap.int(value)?,
            "rounding" => context.rounding = Rounding::of(heap, value)?,
            _ => return Err(Fault::unsupported("only a context's prec and rounding can be set")),
        }
        if context.precision < 1 {
            raise!(VALUE_ERROR, "prec must be at least 1");
        }
        if context.precision > MAX_PRECISION {
            return Err(Fault::unsupported(format!("prec can be at most {MAX_PRECISION}")));
        }
        setting(heap)?.context = context;
        Ok(())
    }
}
