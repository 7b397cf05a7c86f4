//! `html.escape`

use crate::library::Module;
use crate::value::Builtin;

pub(super) static MODULE: Module = Module {
    functions: &[Builtin::python(
        "escape",
        &["s", "quote?"],
        r"def escape(s, quote=True):
    s = s.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;')
    return s.replace('\x22', '&quot;').replace('\x27', '&#x27;') if quote else s",
    )],
    ..Module::named("html")
};
