//! `result(run)`, which the machine answers.

use super::Module;
use crate::value::{Builtin, Fault, Need, Value};

pub(super) static MODULE: Module = Module {
    functions: &[Builtin::native("result", &["run"], |heap, arguments| match arguments.get(0) {
        Value::Str(run) => Err(Fault::Needs(Need::EarlierResult(run))),
        other => Err(heap.mismatch(other, "a run's id")),
    })],
    ..Module::named("builtins")
};
