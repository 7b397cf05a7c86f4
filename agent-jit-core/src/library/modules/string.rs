//! `string`

use crate::library::{Constant, Module};
use crate::value::Builtin;

pub(super) static MODULE: Module = Module {
    functions: &[Builtin::python(
        "capwords",
        &["s", "sep?"],
        "def capwords(s, sep=None):
    return (sep or ' ').join([word.capitalize() for word in s.split(sep)])",
    )],
    constants: &[
        ("ascii_lowercase", Constant::Text("abcdefghijklmnopqrstuvwxyz")),
        ("ascii_uppercase", Constant::Text("ABCDEFGHIJKLMNOPQRSTUVWXYZ")),
        ("ascii_letters", Constant::Text("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")),
        ("digits", Constant::Text("0123456789")),
        ("hexdigits", Constant::Text("0123456789abcdefABCDEF")),
        ("octdigits", Constant::Text("01234567")),
        ("punctuation", Constant::Text("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")),
        ("whitespace", Constant::Text(" \t\n\r\x0b\x0c")),
        ("printable", Constant::Computed(&PRINTABLE)),
    ],
    ..Module::named("string")
};

static PRINTABLE: Builtin = Builtin::python(
    "printable",
    &[],
    "def printable():
    return string.digits + string.ascii_letters + string.punctuation + string.whitespace",
);
