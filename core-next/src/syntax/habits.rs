//! Syntax from Python and JavaScript that the language lacks, and what to write instead.

pub(super) const MUTATION: &str = "values cannot be changed; build a new one, as in row = {**row, \"field\": value}, {k: v for ...} or count_by(xs, key)";

pub(super) fn rewrite_for_token(token: &str) -> Option<&'static str> {
    Some(match token {
        "?" => "there is no `a ? b : c`; write b if a else c",
        "=>" => "there is no `x => y`; write lambda x: y, or an expression over _",
        "|" | "|=" => {
            "there is no `|`; write {**a, **b}, set(a + b) or `a or b`, or nest the calls, as in take(sort(xs), 3)"
        }
        "&&" => "write `and` for `&&`",
        "||" | "??" => "write `or`, as in a or b",
        "!" => "write `not` for `!`",
        "===" => "write `==` for `===`",
        "!==" => "write `!=` for `!==`",
        "?." => "there is no `?.`; write x.field if x else None",
        ":=" => {
            "there is no `:=`; bind the name on a line of its own, or add it to each row with compute"
        }
        "\r" => "a carriage return alone does not end a line; save the program with LF or CRLF",
        "`" => "there are no backtick strings; write f\"{x}\"",
        "“" | "”" | "‘" | "’" => "write straight quotes",
        _ => return None,
    })
}

/// For a statement that starts with `word` and goes on as no expression can.
pub(super) fn rewrite_for_statement(word: &str) -> Option<&'static str> {
    Some(match word {
        "while" => {
            "there is no `while`; write for x in xs:, or paginate(tool(cursor=_.next_cursor)) to follow pages"
        }
        "def" | "async" | "function" | "class" => {
            "functions cannot be defined; write the steps at the top level, and the expression where it is used"
        }
        "try" | "except" | "finally" => {
            "there is no try block; write r = try(expr), which gives {ok, value, error}, or try(expr, default=x)"
        }
        "raise" | "assert" => "errors cannot be raised; write if bad: return {\"error\": \"why\"}",
        "with" => "there is no `with`; files are reached only through tools",
        "del" | "global" | "nonlocal" => MUTATION,
        "const" | "let" | "var" => "leave out the keyword: name = value",
        "await" => AWAIT,
        _ => return None,
    })
}

pub(super) const AWAIT: &str = "leave out `await`; independent calls overlap by themselves";

pub(super) const STARRED_TARGET: &str =
    "there is no `*rest`; write first = xs[0] and rest = xs[1:]";
