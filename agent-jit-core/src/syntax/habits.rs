//! Syntax from Python and JavaScript that the language lacks, and what to write instead.

pub(super) fn rewrite_for_token(token: &str) -> Option<&'static str> {
    Some(match token {
        "?" => "there is no `a ? b : c`; write b if a else c",
        "=>" => "there is no `x => y`; write lambda x: y, or an expression over _",
        "&&" => "write `and` for `&&`",
        "||" | "??" => "write `or`, as in a or b",
        "!" => "write `not` for `!`",
        "===" => "write `==` for `===`",
        "!==" => "write `!=` for `!==`",
        "?." => "there is no `?.`; write x.field if x else None",
        "@" | "@=" => "there is no `@` operator; write sum(x * y for x, y in zip(a, b))",
        "\r" => "a carriage return alone does not end a line; save the program with LF or CRLF",
        "`" => "there are no backtick strings; write f\"{x}\"",
        "“" | "”" | "‘" | "’" => "write straight quotes",
        _ => return None,
    })
}

/// For a statement that starts with `word` and goes on as no expression can.
pub(super) fn rewrite_for_statement(word: &str) -> Option<&'static str> {
    Some(match word {
        "class" => CLASS,
        "function" => "write def name(parameters): with an indented block",
        "const" | "let" | "var" => "leave out the keyword: name = value",
        "throw" => "write raise ValueError(\"why\")",
        "try" | "catch" => "write try: and except Exception as e:, each with an indented block",
        _ => return None,
    })
}

pub(super) const CLASS: &str = "there are no classes; keep data in dicts and behaviour in \
    functions, and for an exception write raise ValueError(\"why\")";
