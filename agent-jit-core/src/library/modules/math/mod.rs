//! `math`.

pub(super) mod floats;
mod integers;

use std::f64::consts;

use floats::{apply, logarithm, real};

use super::decimal::Rounding;
use crate::library::{Constant, Module};
use crate::value::{Builtin, Value};

const X: &[&str] = &["x"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("floor", X, |heap, x| integers::round(heap, x, Rounding::Floor)),
        Builtin::native("ceil", X, |heap, x| integers::round(heap, x, Rounding::Ceiling)),
        Builtin::native("trunc", X, |heap, x| integers::round(heap, x, Rounding::Down)),
        Builtin::native("gcd", &["*integers"], integers::gcd),
        Builtin::native("lcm", &["*integers"], integers::lcm),
        Builtin::native("comb", &["n", "k"], integers::combinations),
        Builtin::native("perm", &["n", "k?"], integers::permutations),
        Builtin::native("factorial", &["n"], integers::permutations),
        Builtin::native("isqrt", &["n"], integers::sqrt),
        Builtin::native("prod", &["iterable", "*", "start?"], integers::product),
        Builtin::native("fsum", &["iterable"], |heap, arguments| {
            let terms = floats::reals(heap, arguments.get(0))?;
            floats::sum(heap, terms).map(Value::Float)
        }),
        Builtin::native("isclose", &["a", "b", "*", "rel_tol?", "abs_tol?"], floats::is_close),
        Builtin::native("isnan", X, |heap, x| Ok(real(heap, x.get(0))?.is_nan().into())),
        Builtin::native("isinf", X, |heap, x| Ok(real(heap, x.get(0))?.is_infinite().into())),
        Builtin::native("isfinite", X, |heap, x| Ok(real(heap, x.get(0))?.is_finite().into())),
        Builtin::native("fabs", X, |heap, x| apply(heap, x, f64::abs)),
        Builtin::native("sqrt", X, |heap, x| apply(heap, x, f64::sqrt)),
        Builtin::native("exp", X, |heap, x| apply(heap, x, f64::exp)),
        Builtin::native("exp2", X, |heap, x| apply(heap, x, f64::exp2)),
        Builtin::native("expm1", X, |heap, x| apply(heap, x, f64::exp_m1)),
        Builtin::native("log", &["x", "base?"], floats::log),
        Builtin::native("log2", X, |heap, x| {
            logarithm(heap, x.get(0), f64::log2).map(Value::Float)
        }),
        Builtin::native("log10", X, |heap, x| {
            logarithm(heap, x.get(0), f64::log10).map(Value::Float)
        }),
        Builtin::native("log1p", X, floats::log_of_one_plus),
        Builtin::native("pow", &["x", "y"], floats::power),
        Builtin::native("sin", X, |heap, x| apply(heap, x, f64::sin)),
        Builtin::native("cos", X, |heap, x| apply(heap, x, f64::cos)),
        Builtin::native("tan", X, |heap, x| apply(heap, x, f64::tan)),
        Builtin::native("asin", X, |heap, x| apply(heap, x, f64::asin)),
        Builtin::native("acos", X, |heap, x| apply(heap, x, f64::acos)),
        Builtin::native("atan", X, |heap, x| apply(heap, x, f64::atan)),
        Builtin::native("sinh", X, |heap, x| apply(heap, x, f64::sinh)),
        Builtin::native("cosh", X, |heap, x| apply(heap, x, f64::cosh)),
        Builtin::native("tanh", X, |heap, x| apply(heap, x, f64::tanh)),
        Builtin::native("atan2", &["y", "x"], |heap, pair| {
            floats::apply_two(heap, pair, f64::atan2)
        }),
        Builtin::native("fmod", &["x", "y"], |heap, pair| {
            floats::apply_two(heap, pair, |x, y| x % y)
        }),
        Builtin::native("copysign", &["x", "y"], |heap, pair| {
            floats::apply_two(heap, pair, f64::copysign)
        }),
        Builtin::native("degrees", X, |heap, x| {
            Ok(Value::Float(real(heap, x.get(0))? * (180.0 / consts::PI)))
        }),
        Builtin::native("radians", X, |heap, x| {
            Ok(Value::Float(real(heap, x.get(0))? * (consts::PI / 180.0)))
        }),
        Builtin::native("modf", X, floats::fraction_and_whole),
        Builtin::native("hypot", &["*coordinates"], floats::hypot),
        Builtin::native("dist", &["p", "q"], floats::distance),
    ],
    constants: &[
        ("pi", Constant::Float(consts::PI)),
        ("e", Constant::Float(consts::E)),
        ("tau", Constant::Float(consts::TAU)),
        ("inf", Constant::Float(f64::INFINITY)),
        ("nan", Constant::Float(f64::NAN)),
    ],
    ..Module::named("math")
};
