//! What a run keeps and copies.

use std::sync::{Arc, Mutex, Weak};

use agent_jit_adapter::{CallContext, Registry, Tool, ToolContract};
use agent_jit_core::{Engine, ErrorKind, Limits};
use serde_json::{Value as Json, json};

use crate::bench::{Bench, assert_fails, brief};

fn host(answer: impl Fn() -> Arc<Json> + Send + Sync + 'static) -> Registry {
    let contract = ToolContract::new("page", "", json!({"type": "object"}));
    let tool = Tool::new(contract, move |_, _| std::future::ready(Ok(answer())));
    Registry::with_tools([tool.read_only()]).unwrap()
}

async fn value(host: &Registry, source: &str) -> Arc<Json> {
    Engine::new().execute(host, &CallContext::default(), source).await.unwrap().result.unwrap()
}

#[tokio::test]
async fn a_result_is_not_copied_and_changing_it_leaves_the_tools_own_alone() {
    let original = json!({"rows": [{"id": 1, "tags": ["a"]}]});
    let shared = Arc::new(original.clone());
    let host = host({
        let shared = shared.clone();
        move || shared.clone()
    });
    assert!(Arc::ptr_eq(&value(&host, "return page()").await, &shared));
    let source = "p = page()\nrow = p['rows'][0]\ncopy = {**row, 'id': 2}\ncopy['tags'].append('b')\nrow['n'] = 1\nreturn [p, copy]";
    let changed =
        json!([{"rows": [{"id": 1, "tags": ["a", "b"], "n": 1}]}, {"id": 2, "tags": ["a", "b"]}]);
    assert_eq!((&*value(&host, source).await, &*shared), (&changed, &original));
}

#[tokio::test]
async fn results_that_the_program_has_dropped_are_freed_as_it_goes() {
    let state = Arc::new(Mutex::new((Vec::<Weak<Json>>::new(), 0)));
    let host = host({
        let state = state.clone();
        move || {
            let page = Arc::new(json!({"text": "x".repeat(1 << 20)}));
            let (given, most_alive) = &mut *state.lock().unwrap();
            given.push(Arc::downgrade(&page));
            *most_alive =
                given.iter().filter(|page| page.strong_count() > 0).count().max(*most_alive);
            page
        }
    });
    assert_eq!(
        *value(&host, "return sum(len(page()['text']) for n in range(200))").await,
        200 << 20
    );
    assert!(state.lock().unwrap().1 <= 20, "{}", state.lock().unwrap().1);
}

#[tokio::test(start_paused = true)]
async fn garbage_and_cycles_do_not_count_against_the_memory_limit() {
    let source = "for n in range(20000):\n    a = [str(n) * 20]\n    a.append(a)\nreturn len(a)";
    let bench = Bench::with(Limits { memory_bytes: 100_000, ..Limits::default() });
    assert_eq!(brief(&bench.run(source).await), "2");
}

#[tokio::test(start_paused = true)]
async fn parsed_json_takes_little_more_than_five_times_its_text() {
    let row = |id| json!({"id": id, "team": format!("team-{id}"), "email": format!("person.{id:06}@example.com"), "tags": ["red", "large", "in stock"]});
    let text = (0..5000).map(row).collect::<Json>().to_string();
    let limits =
        Limits { memory_bytes: text.len() * 11 / 2, source_bytes: 1 << 20, ..Limits::default() };
    let source = format!(
        "rows = json.loads('{text}')\nrows[0]['tags'][0] += '!'\nreturn [len(rows), rows[0]['tags'][0], rows[1]['tags'][0]]"
    );
    assert_eq!(brief(&Bench::with(limits).run(&source).await), r#"[5000,"red!","red"]"#);
}

/// The reply, and the most results of `row` that were alive at once. A tool that holds its results
/// keeps the run from freeing or moving them.
async fn run_on_rows(source: &str, tool_holds_results: bool) -> (String, usize) {
    let state = Arc::new(Mutex::new((Vec::<Weak<Json>>::new(), Vec::new(), 0)));
    let shared = state.clone();
    let row = Tool::new(
        ToolContract::new("row", "", json!({"type": "object"})),
        move |_, arguments| {
            let n = arguments["n"].as_u64().unwrap();
            let mut row = json!({"id": n, "even": n % 2 == 0, "body": format!("a text, {n}"), "owner": {"name": "a"}, "a.b": 1});
            if n != 3 {
                row["rare"] = n.into();
            }
            let (row, (given, held, most)) = (Arc::new(row), &mut *shared.lock().unwrap());
            given.push(Arc::downgrade(&row));
            held.extend(tool_holds_results.then(|| row.clone()));
            *most = given.iter().filter(|row| row.strong_count() > 0).count().max(*most);
            std::future::ready(Ok(row))
        },
    );
    let (host, engine) = (
        Registry::with_tools([row.read_only()]).unwrap(),
        Engine::new().with_run_ids(|| "r".into()),
    );
    let source = format!("rows = [row(n=n) for n in range(6)]\n{source}");
    let outcome = engine.execute(&host, &CallContext::default(), &source).await.unwrap();
    (outcome.reply().unwrap_or_else(|report| report), state.lock().unwrap().2)
}

#[tokio::test]
async fn results_that_are_read_for_a_few_fields_are_freed_at_once() {
    for (source, most_alive, reply_has) in [
        ("return sum(r.id for r in rows if r.even)", 1, "6"),
        ("return [rows.id[-1], len(rows), [r['body'] for r in rows][0]]", 1, "[5,6,\"a text"),
        ("return take(filter(rows, even=true), 2).id + rows[4:].id", 6, "[0,2,4,5]"),
        ("return [r.get('id', 0) for r in select(rows, id > 3)]", 6, "[4,5]"),
        ("kept = rows if len(rows) > 9 else rows[:1]\nreturn kept.id", 6, "[0]"),
        ("for r in rows:\n  if r.id == 2:\n    return r['a.b']\nreturn 0", 1, "1"),
        // A row without the field stays whole, so that the error can list what it has.
        ("return rows.rare", 2, "(fields: id, even, body, owner, a.b)"),
        ("return [r.get('rare') for r in rows]", 2, "[0,1,2,null,4,5]"),
        ("return filter(rows, evn=true).id", 6, "did you mean"),
        ("return rows.owner.name[0]", 6, "a"),
        ("return [rows.id, rows[0]]", 6, "owner"),
        ("return [len(r) + r.id for r in rows]", 6, "[6,7,8,8,10,11]"),
        ("return [r.id for r in rows if r]", 6, "5]"),
        ("return [[r.id for r in rows], [r for r in rows if r.id == 1]]", 6, "owner"),
        ("return [{**r, 'x': r.id} for r in rows][0]", 6, "owner"),
        ("return [k for r in rows for k in r if r.id == 3]", 6, "owner"),
        ("return [r for pair in [[r, r] for r in rows] for r in pair][0]", 6, "owner"),
        ("return reduce(lambda last, r: r, rows, 0)", 6, "owner"),
        ("return [try(r).value for r in rows if r.even][0]", 6, "owner"),
        ("field = 'body'\nreturn [r[field + ''] for r in rows if r.id == 1]", 6, "text, 1"),
        ("body = 1\nreturn select(rows, id == body).id", 6, "both a variable and a field"),
    ] {
        let ((reply, alive), (reply_when_held, _)) =
            (run_on_rows(source, false).await, run_on_rows(source, true).await);
        assert_eq!((&reply, alive), (&reply_when_held, most_alive), "{source}");
        assert!(reply.contains(reply_has), "{source}: {reply}");
    }
}

/// Copying the whole at each step would take hundreds of millions of steps.
#[tokio::test(start_paused = true)]
async fn growing_and_emptying_a_value_is_linear() {
    for body in [
        "t = ''\nfor x in range(30000):\n    t += 'ab'\nreturn len(t) // 2",
        "t = []\nfor x in range(30000):\n    t += [x]\nreturn len(t)",
        "t = list(range(30000))\nn = 0\nwhile t:\n    n = t.pop(0) + 1\nreturn n",
        "t = dict.fromkeys(range(30000))\nwhile t:\n    n = next(iter(t))\n    del t[n]\nreturn n + 1",
        "t = 'é' * 30000\nreturn sum(t[i] == 'é' for i in range(len(t)))",
    ] {
        let bench = Bench::with(Limits { steps: 2_000_000, ..Limits::default() });
        assert_eq!(brief(&bench.run(body).await), "30000", "{body}");
    }
}

/// Copying the result at each step would take hundreds of millions of steps.
#[tokio::test(start_paused = true)]
async fn a_reduce_that_grows_its_result_is_linear() {
    for (step, start) in [
        ("t + [x]", "[]"),
        ("[*t, x]", "[]"),
        ("concat(t, [x])", "[]"),
        ("t + [t[-1] + x] if x else t", "[0]"),
        ("{**t, x: t.get(x - 1, 0) + 1}", "{}"),
        ("{**t, **{str(x): read(id=x)}} if x % 5000 == 0 else {**t, str(x): x}", "{}"),
        ("t + 'x'", "''"),
        ("t + '' + str(x % 10)", "''"),
    ] {
        let bench = Bench::with(Limits { steps: 2_000_000, ..Limits::default() });
        let outcome = bench
            .run(&format!("return len(reduce(lambda t, x: {step}, range(30000), {start}))"))
            .await;
        assert_eq!(brief(&outcome), "30000", "{step}");
    }
}

#[tokio::test(start_paused = true)]
async fn growing_in_place_keeps_to_the_limits() {
    for (step, start, limit) in [
        ("t + [x]", "[]", "memory limit"),
        ("{**t, len(t): x}", "{}", "memory limit"),
        ("t + 'abcdefgh'", "''", "memory limit"),
        ("[*t, [t[-1]]]", "[0]", "memory limit"),
        ("{**t, len(t): [t[x]]}", "{0: 0}", "memory limit"),
    ] {
        let bench = Bench::with(Limits { memory_bytes: 100_000, ..Limits::default() });
        let source = format!(
            "return len(reduce(lambda t, x: reduce(lambda t, x: {step}, range(200), t), range(200), {start}))"
        );
        assert_fails(&bench.run(&source).await, ErrorKind::Limit, limit);
    }
}
