//! The deepest and the longest programs. They run on a stack of 2 MiB, the default for a Rust thread.

use agent_jit_core::{Code, Limits, MAX_NESTING};

use crate::harness::{Verdict, check, run, tools};

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

/// `program(depth)` must run at each depth tried until it is refused for being too deep.
fn deepen(name: &str, program: impl Fn(usize) -> String) {
    let tools = tools();
    let is_refused = |depth: &usize| match run(&tools, &program(*depth)) {
        Verdict::Value(_) => false,
        Verdict::Rejected(rejection)
            if rejection.diagnostics().iter().all(|found| found.code == Code::Limit) =>
        {
            true
        }
        other => panic!("{name} at depth {depth}: {other:?}"),
    };
    let depths: Vec<_> = (1..=MAX_NESTING + 2).collect();
    // The search ends by trying both the deepest that is accepted and the one after it.
    let deepest = depths.partition_point(|depth| !is_refused(depth));
    assert!((MAX_NESTING / 4..depths.len()).contains(&deepest), "{name} nests {deepest} deep");
    assert!(is_refused(&400), "{name}");
}

#[test]
fn every_expression_runs_at_its_deepest() {
    let wrappers = [
        "(@)",
        "[@]",
        "{'a': @}",
        "{**{'a': @}}",
        "[*[@]]",
        "-@",
        "not @",
        "1 ** @",
        "1 if 0 else @",
        "(1 + @)",
        "(1 and @)",
        "(0 < 1 < int(@))",
        "[1, 1][@]",
        "len([1, 1][:@])",
        "abs(@)",
        "try(@, default=0)",
        "issues.get(id=@).id",
        "[@ for x in [1]]",
        "[x for x in [@]]",
        "[1 for x in [1] if @]",
        "{1: @ for x in [1]}",
        "map([1], @)",
        "map([1], lambda x: @)",
        "filter([1], @)",
        "compute([{}], a=@)[0].a",
        "max([1], key=lambda x: @)",
        "{}.get(1, @)",
        "(lambda: @)()",
        "next(@ for x in [1])",
        "(y := @)",
    ];
    on_a_small_stack(move || {
        for wrapper in wrappers {
            let (open, close) = wrapper.split_once('@').unwrap();
            for core in ["1", "issues.get(1).id"] {
                deepen(wrapper, |depth| {
                    format!("return {}{core}{}", open.repeat(depth), close.repeat(depth))
                });
            }
        }
        deepen("targets", |depth| {
            let (open, close) = ("(".repeat(depth), ",)".repeat(depth));
            format!("{open}x{close} = {open}1{close}\nreturn x")
        });
    });
}

#[test]
fn every_block_runs_at_its_deepest() {
    on_a_small_stack(|| {
        for header in ["if raw():", "for x in [1]:", "def f():"] {
            deepen(header, |depth| {
                let headers: String =
                    (0..depth).map(|level| format!("{:level$}{header}\n", "")).collect();
                format!("{headers}{:depth$}issues.close(1)\nreturn 1", "")
            });
        }
    });
}

/// Work that is quadratic in these takes minutes, so the suite shows it without timing anything.
#[test]
fn the_longest_run_of_one_construct_is_handled() {
    let runs = [
        ("x = 1\nreturn x", " * x", "", "1"),
        ("x = 1\nreturn x", " <= x", "", "true"),
        ("x = 0\nreturn x", " or x", "", "0"),
        ("return 'A'", ".lower()", "", r#""a""#),
        ("x = 1\n", "if x:\n a@ = 1\n", "return x", "1"),
        ("return [", "{'a@': 1},", "][7].a7", "1"),
        ("return ([]", " + [{'a@': 1}]", ")[7].a7", "1"),
        ("return concat(", "[{'a@': 1}],", ")[7].a7", "1"),
        ("return {", "'a@': @,", "}.a7", "7"),
        ("return f'", "{1}", "'[0]", r#""1""#),
        ("return open_ended(", "a@=1,", ")", "error: no recorded response"),
        ("if 0: x = 0\n", "elif not 1: x = @\n", "else: x = 1\nreturn x", "1"),
        ("x = {}\nif not raw():\n", " x = {**x, 'a@': 1}\n", "return x", "{}"),
        ("x = [{}]\nif not raw():\n", " x = compute(x, a@=1)\n", "return x", "[{}]"),
        ("x = {}\nif not raw():\n", " x['a@'] = x.pop(raw())\n", "return x", "{}"),
        ("x = []\n", "x = [x]\n", "return len(x)", "1"),
        ("def f(x): return x\n", "f(f(@))\n", "return f(1)", "1"),
        ("return [1 ", "for x in [1] ", "]", "rejected: limit@1"),
        ("return ", "(", "", "rejected: limit@1"),
        ("return ", "f\"{", "", "rejected: syntax@1"),
    ];
    let program = |(start, unit, end, expected): (&str, &str, &str, &'static str)| {
        let mut source = start.to_owned();
        for index in 0.. {
            if source.len() + 64 > Limits::default().source_bytes {
                break;
            }
            source += &unit.replace('@', &index.to_string());
        }
        (source + end, expected)
    };
    on_a_small_stack(move || check(&tools(), runs.map(program)));
}

/// Following every call of these would take exponential time, and a deep stack.
#[test]
fn a_long_chain_of_functions_is_checked() {
    let chain = |last: &str| {
        let links: String =
            (0..500).map(|n| format!("def f{}(x): return f{n}(x) + f{n}([x])\n", n + 1)).collect();
        format!("def f0(x): return {last}\n{links}return 1 if raw() else f500(1)")
    };
    let cases = [(chain("x"), "1"), (chain("issues.get(idd=x)"), "rejected: unknown_argument@1")];
    on_a_small_stack(move || check(&tools(), cases));
}

#[test]
fn a_longer_source_is_refused() {
    let source = format!("return 1{}", " ".repeat(Limits::default().source_bytes));
    check(&tools(), [(source, "rejected: limit@1")]);
}
