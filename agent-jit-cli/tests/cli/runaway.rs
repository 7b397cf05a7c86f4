//! Programs that would run for ever or fill the machine, under a 2 GiB cap on the process.
#![cfg(target_os = "linux")]

use crate::{Ended, User, feed};

/// A debug build takes minutes to reach the default step limit, so it gets a lower one.
const STEP_LIMIT: &str = if cfg!(debug_assertions) { "--max-steps 3000000" } else { "" };

#[test]
fn each_is_stopped_by_a_limit() {
    let doubled = |first: &str, step: &str, last: &str| {
        format!("x = {first}\n{}return {last}", format!("x = {step}\n").repeat(40))
    };
    for source in [
        "return len(list(range(1000000000000)))".to_owned(),
        "while True:\n    pass\nreturn 0".to_owned(),
        "x = []\nwhile True:\n    x = [x]\nreturn 0".to_owned(),
        "x = {}\nwhile True:\n    x[str(len(x))] = 0\nreturn 0".to_owned(),
        "x = ''\nwhile True:\n    x += 'a' * 1000\nreturn 0".to_owned(),
        "x = 3\nwhile True:\n    x *= x\nreturn 0".to_owned(),
        "def f():\n    yield from f()\nreturn list(f())".to_owned(),
        "x = [1]\nfor _ in range(10 ** 9):\n    x = map(abs, x)\nreturn list(x)".to_owned(),
        "return len('ab' * 1000000000000)".to_owned(),
        "return len([0] * 1000000000000)".to_owned(),
        "return f'{1:>4000000000}'".to_owned(),
        "return json.dumps([[1]], indent=1000000000000)".to_owned(),
        "x = 'a' * 100000\nreturn len(x.replace('a', x))".to_owned(),
        "x = 'a' * 100000\nreturn len(re.sub('a', x, x))".to_owned(),
        "x = 'a' * 100000\nreturn len(x.join(list(x)))".to_owned(),
        "x = range(100000)\nreturn [x] * 100000".to_owned(),
        "x = range(2000)\nreturn len([[a, b, c] for a in x for b in x for c in x])".to_owned(),
        "x = range(2000)\nreturn len([1 for a in x for b in x for c in x if a + b + c < 0])".to_owned(),
        "x = range(2000)\nreturn len([users.list_users() for a in x for b in x for c in x if a + b + c >= 0])".to_owned(),
        "x = range(100000)\nreturn sum(try(sum(try(int(f'x{a + b}'), default=0) for b in x), default=0) for a in x)".to_owned(),
        doubled("'ab'", "x + x", "len(x)"),
        doubled("[1]", "x + x", "len(x)"),
        doubled("[1]", "[x, x]", "x"),
        doubled("[1]", "{'a': x, 'b': x}", "x"),
        doubled("[1]", "[x, x]", "copy.deepcopy(x) == x"),
        doubled("[1]", "[x, x]", "len(str(x))"),
        doubled("[1]", "[x, x]", "len(unique([x, x]))"),
        doubled("[1]", "[x, x]", "len(sorted([x, copy.deepcopy(x)]))"),
        doubled("json.loads('{\"a\": 1}')", "[x, x]", "len((x or json.loads('1')).a)"),
    ] {
        let user = User::new();
        let script = format!("ulimit -v 2097152 && exec \"$0\" run {STEP_LIMIT}");
        let ended = Ended::from(feed(user.command("bash").args(["-c", &script, env!("CARGO_BIN_EXE_agent-jit")]), &source).wait_with_output().unwrap());
        assert!(ended.status == 1 && ended.stderr.contains("limit ("), "{source}\nexit {}: {}", ended.status, ended.stderr);
    }
}
