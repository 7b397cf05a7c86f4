//! `decimal`.
//!
//! The crates for decimals lack Python's signed zeros and its rules for a result's exponent, which
//! decide the text that a program returns.

mod arithmetic;
mod context;
mod methods;
mod native;
mod number;
mod rounding;
mod text;

pub(super) use context::Context;
pub(super) use number::Decimal;
pub(super) use rounding::Rounding;

use crate::library::{ClassEntry, Constant, Module};
use crate::value::{Builtin, Class, Fault, class};

static DECIMAL: Class = Class::new("Decimal");
static DECIMAL_EXCEPTION: Class = Class::new("DecimalException").extends(&class::ARITHMETIC_ERROR);
static INVALID_OPERATION: Class = Class::new("InvalidOperation").extends(&DECIMAL_EXCEPTION);
static CONVERSION_SYNTAX: Class = Class::new("ConversionSyntax").extends(&INVALID_OPERATION);
static OVERFLOW: Class = Class::new("Overflow").extends(&DECIMAL_EXCEPTION);
static DIVISION_BY_ZERO: Class = Class::new("DivisionByZero")
    .extends(&DECIMAL_EXCEPTION)
    .also_extends(&class::ZERO_DIVISION_ERROR);

pub(super) static MODULE: Module = Module {
    functions: &[Builtin::native("getcontext", &[], context::get).sleeps()],
    classes: &[
        methods::ENTRY,
        context::ENTRY,
        ClassEntry::of(&DECIMAL_EXCEPTION),
        ClassEntry::of(&INVALID_OPERATION),
        ClassEntry::of(&CONVERSION_SYNTAX),
        ClassEntry::of(&OVERFLOW),
        ClassEntry::of(&DIVISION_BY_ZERO),
    ],
    constants: &[
        ("ROUND_05UP", Constant::Text("ROUND_05UP")),
        ("ROUND_CEILING", Constant::Text("ROUND_CEILING")),
        ("ROUND_DOWN", Constant::Text("ROUND_DOWN")),
        ("ROUND_FLOOR", Constant::Text("ROUND_FLOOR")),
        ("ROUND_HALF_DOWN", Constant::Text("ROUND_HALF_DOWN")),
        ("ROUND_HALF_EVEN", Constant::Text("ROUND_HALF_EVEN")),
        ("ROUND_HALF_UP", Constant::Text("ROUND_HALF_UP")),
        ("ROUND_UP", Constant::Text("ROUND_UP")),
    ],
    ..Module::named("decimal")
};

fn invalid(message: impl Into<String>) -> Fault {
    Fault::new(&INVALID_OPERATION, message)
}
