//! What the round trip does not reach: other spellings of a tree, errors, and sheer size.

use super::ast::StatementKind;
use super::parse_program;
use super::round_trip::shape;
use crate::diagnostic::Code;
use crate::limits::MAX_NESTING;
use crate::source::Source;

fn tree(text: &str) -> String {
    let (statements, problems) = parse_program(&Source::new(text));
    assert_eq!(problems, [], "in {text}");
    shape(&statements)
}

#[test]
fn other_spellings_give_the_same_tree() {
    let pairs = [
        ("a, *b = 1, 2,", "[a, *b] = (1, 2)"),
        ("x: dict[str, int] = 1", "x = 1"),
        ("del (a, [b]), c,", "del a, b, c"),
        ("for a, in *b, c: d; e;", "for [a] in (*b, c):\n d\n e"),
        (
            "async def f(a: int = 1, *b: *T) -> 'x': yield a, b",
            "async def f(a=1, *b): (yield (a, b))",
        ),
        ("[a async for a in b]", "[a for a in b]"),
        ("f(a for a in b)", "f((a for a in b))"),
        ("a[b, c]", "a[(b, c)]"),
        ("with (a) as b, c: d", "with (a as b, c): d"),
        ("from a import (b, c,)", "from a import b, c"),
        ("match a, b:\n case c, *_: d", "match (a, b):\n case [c, *_]: d"),
        ("return(value=3)", "return 3"),
        ("0xFF + 0o17 + 0b1_1 + 1_0", "255 + 15 + 3 + 10"),
        ("0x1_0000_0000_0000_0000", "18446744073709551616"),
        ("1. if.5else 1E3", "1.0 if 0.5 else 1000.0"),
        (r#"'\101\1\x41\u0041\U00000041\d' u"a""#, r#"'A\x01AAA\\da'"#),
        (r"'\ud83d\ude00'", "'😀'"),
        (r"b'\777\u' Rb'\n'", r"b'\xff\\u\\n'"),
        ("f'{a = }{b=:>3}'", "f'a = {a!r}b={b:>3}'"),
        (r#"'{' f"{f"{a["b"]}"}" rf'\{c, d}'"#, r#"f'{{{f"{a['b']}"}\\{(c, d)}'"#),
        ("del(key=from)", "(del)(key=(from))"),
        ("f(yield > 3, class)", "f(((yield > 3)), (class))"),
        ("try(a, default=1)", "(try)(a, default=1)"),
        ("\u{feff}```python\r\n  a = \\\r\n   1\r\n```", "a = 1"),
    ];
    for (given, plain) in pairs {
        assert_eq!(tree(given), tree(plain), "{given}");
    }
}

#[test]
fn each_fault_gets_one_error_that_names_it() {
    let faults = [
        ("@dataclass\nclass A:\n  x: int", "no classes"),
        ("f() = 1", "expected a name, a field"),
        ("*a, *b = c", "only one target"),
        ("a, b += 1", "only a plain `=`"),
        ("def f(a=1, b): pass", "`b` needs a default"),
        ("def f(a, a): pass", "`a` is named twice"),
        ("def f(**a, b): pass", "found `b`"),
        ("try:\n  a", "no `except`"),
        ("try: a\nexcept: b\nexcept E: c", "catches everything"),
        ("try: a\nexcept* E: c", "exception groups"),
        ("finally: a", "no `try`"),
        ("match a:\n  case OPEN: b\n  case 2: c", "matches anything"),
        ("match a:\n  b = 1", "only `case`s"),
        ("if a = 1:\n  b", "write `==`"),
        ("if a: b\nelse if c: d", "write `elif`"),
        ("a[1:2, 3]", "one dimension"),
        ("a @ b", "no `@` operator"),
        ("2j", "no complex numbers"),
        ("10px", "not a number"),
        (r"'\x4'", "does not spell"),
        (r"'\ud83d'", "surrogate"),
        (r"'\N{BULLET}'", "character itself"),
        ("b'é'", "only ASCII"),
        ("b'a' 'b'", "cannot be joined"),
        ("f'{a'", "needs an expression and a `}`"),
        ("const a = 1", "leave out the keyword"),
        ("function f(a) {\n  return a\n}", "write def"),
        ("try {\n  a\n} catch (e) {\n}", "write try:"),
    ];
    for (text, words) in faults {
        let (_, problems) = parse_program(&Source::new(text));
        let is_named = matches!(&*problems, [only] if only.message.contains(words));
        assert!(is_named, "{text}: {problems:?}");
    }
}

#[test]
fn a_broken_statement_binds_what_it_meant_to() {
    let statements = [
        ("class A(B): pass", "A"),
        ("def f(a b): pass", "f"),
        ("for a, b in c d: pass", "a b"),
        ("a: list[int] = 1 +", "a list"),
        ("(a, b) = 1 +", "a b"),
        ("f(a := 1, +)", "a"),
    ];
    for (text, names) in statements {
        let (parsed, _) = parse_program(&Source::new(text));
        let StatementKind::Broken { binds, .. } = &parsed[0].kind else { panic!("{text} parses") };
        assert_eq!(binds.join(" "), names, "{text}");
    }
}

#[test]
fn the_deepest_nesting_fits_a_small_stack() {
    let nests = [
        ("", "(", ")", ""),
        ("", "{1: ", "}", ""),
        ("", "f(a=", ")", ""),
        ("", "a[:", "]", ""),
        ("", "-", "", ""),
        ("", "1 or 1 and 1 < 1 | 1 ^ 1 & 1 << 1 + 1 * (", ")", ""),
        ("", "lambda a=", ": 1", ""),
        ("", "(yield ", ")", ""),
        ("", "[1 for a[", "] in b]", ""),
        ("", "[1 for a in ", "]", ""),
        ("", "if a: ", "", ""),
        ("", "def f(): ", "", ""),
        ("match a:\n case ", "{1: [A(", ")]}", ": b"),
    ];
    let parse_all = move || {
        for (start, open, close, end) in nests {
            let depth = MAX_NESTING * 20;
            let text = format!("{start}{}1{}{end}", open.repeat(depth), close.repeat(depth));
            let (_, problems) = parse_program(&Source::new(&text));
            assert_eq!(problems[0].code, Code::Limit, "{open}");
        }
    };
    // Half of a thread's usual stack.
    std::thread::Builder::new().stack_size(1 << 20).spawn(parse_all).unwrap().join().unwrap();
}
