//! Reads overlap in ordinary Python, and none is made that running it in order would not make.

use agent_jit_core::Limits;

use crate::bench::{Bench, brief, check};

async fn check_all(cases: &[(&str, &str, &str)]) {
    check(Limits::default(), cases).await;
}

#[tokio::test(start_paused = true)]
async fn loops_that_accumulate() {
    check_all(&[
        ("total = 0\nfor x in [1, 2, 3]:\n  n = read(id=x)\n  if n > 1:\n    total += n\nreturn total", "5", "1@0 2@0 3@0 end@10"),
        ("seen = {}\nfor x in [1, 2]:\n  seen.setdefault(read(id=x) % 2, []).append(x)\nreturn seen[0]", "[2]", "1@0 2@0 end@10"),
        ("text = ''\nfor i, x in enumerate([1, 2]):\n  text += f'{i}={read(id=x)} '\nreturn text", r#""0=1 1=2 ""#, "1@0 2@0 end@10"),
        ("i = 0\nout = []\nwhile i < 2:\n  i += 1\n  out.append(read(id=i))\nreturn out", "[1,2]", "1@0 2@0 end@10"),
        ("return sum(read(id=x) for x in [1, 2])", "3", "1@0 2@0 end@10"),
        ("return sorted([2, 1], key=lambda x: read(id=x))", "[1,2]", "2@0 1@0 end@10"),
        ("return list(map(lambda x: read(id=x), [1, 2]))", "[1,2]", "1@0 2@0 end@10"),
        ("return {x: read(id=x) for x in [1, 2]}[2]", "2", "1@0 2@0 end@10"),
        // Only a key that skipped code may set is in doubt.
        ("seen = set()\nfor x in [1, 2, 1, 3]:\n  if x not in seen and read(id=x):\n    seen.add(x)\nreturn len(seen)", "3", "1@0 2@0 3@0 end@10"),
        ("cache = {}\nfor x in [1, 2, 3]:\n  if x not in cache:\n    try:\n      cache[x] = read(id=x)\n    except Exception:\n      cache[x] = None\nreturn len(cache)", "3", "1@0 2@0 3@0 end@10"),
        // A second loop takes each item of the first as soon as that is known.
        ("kept = []\nfor x in [30, 10]:\n  if read(id=x, ms=x):\n    kept.append(x)\nreturn [read(id=x + 1) for x in kept]", "[31,11]", "30@0 10@0 11@10 31@30 end@40"),
        ("for x in [30, 10]:\n  if not read(id=x, ms=x):\n    continue\n  read(id=x + 1)\nreturn 0", "0", "30@0 10@0 11@10 31@30 end@40"),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn functions_recursion_and_generators() {
    check_all(&[
        ("def twice(x):\n  n = read(id=x)\n  if n is None:\n    return 0\n  return n * 2\nreturn [twice(1), twice(2)]", "[2,4]", "1@0 2@0 end@10"),
        ("def walk(n):\n  return 1 + (sum(walk(n * 2 + i) for i in (0, 1)) if read(id=n) < 4 else 0)\nreturn walk(1)", "7", "1@0 2@10 3@10 4@20 5@20 6@20 7@20 end@30"),
        ("queue = [1]\nwhile queue:\n  n = read(id=queue.pop(0))\n  if n < 4:\n    queue.extend([n * 2, n * 2 + 1])\nreturn n", "7", "1@0 2@10 3@10 4@20 5@20 6@20 7@20 end@30"),
        ("def odd(xs):\n  for x in xs:\n    if read(id=x) % 2:\n      yield x\nreturn [read(id=x * 10) for x in odd([1, 2, 3])]", "[10,30]", "1@0 2@0 3@0 10@10 30@10 end@20"),
        ("import asyncio\nasync def one(x):\n  return await read(id=x)\nreturn await asyncio.gather(*[one(x) for x in [1, 2]])", "[1,2]", "1@0 2@0 end@10"),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn the_next_page_is_read_beside_the_details_of_this_one() {
    const SOURCE: &str = "page = 1\nout = []\nwhile True:\n  n = read(id=page)\n  for i in (1, 2):\n    out.append(read(id=n * 10 + i))\n  if n == 2:\n    break\n  page = n + 1\nreturn out";
    check_all(&[(SOURCE, "[11,12,21,22]", "1@0 11@10 12@10 2@10 21@20 22@20 end@30")]).await;
}

#[tokio::test(start_paused = true)]
async fn a_handler_decides_what_follows_a_read() {
    check_all(&[
        ("out = []\nfor end in ['fail', '']:\n  try:\n    out.append(read(id=end or 'ok', end=end))\n  except Exception as e:\n    out.append(str(e))\nreturn out", r#"["it broke","ok"]"#, "fail@0 ok@0 end@10"),
        ("try:\n  read(id=1, end='fail')\n  read(id=2)\nexcept Exception:\n  pass\nreturn read(id=3)", "3", "1@0 3@0 end@10"),
        ("try:\n  read(id=1)['x']\n  read(id=2)\nexcept TypeError:\n  read(id=3)\nreturn 0", "0", "1@0 3@10 end@20"),
        ("def safe(x):\n  try:\n    return read(id=x, end='fail') + read(id=0)\n  except Exception:\n    return None\nreturn [safe(1), safe(2)]", "[null,null]", "1@0 2@0 end@10"),
        ("try:\n  return [read(id=1, end='fail'), read(id=2)]\nexcept Exception:\n  return 0", "0", "1@0 end@10"),
        // A handler that raises again leaves the failure to cut the run short.
        ("try:\n  return [read(id=1), read(id=2)]\nexcept Exception:\n  raise ValueError()", "[1,2]", "1@0 2@0 end@10"),
        ("try:\n  return [read(id=1), read(id=2)]\nfinally:\n  print('done')", "[1,2]", "1@0 2@0 end@10"),
        // Effects never overlap where a handler would see the first one fail.
        ("try:\n  return [send(id=x, end='fail') for x in [1, 2]]\nexcept Exception:\n  return 0", "0", "1@0 end@10"),
        ("return [try(send(id=x, end='fail')).ok for x in [1, 2]]", "[false,false]", "1@0 2@0 end@10"),
    ])
    .await;
}

/// In each of these the first answer decides, in some roundabout way, that `9` is not read.
#[tokio::test(start_paused = true)]
async fn what_skipped_code_may_change_is_unknown() {
    for source in [
        "for x in [1, 9]:\n  if read(id=x):\n    break",
        "a = [9]\nb = a\nif read(id=1):\n  b.clear()\nfor x in a:\n  read(id=x)",
        "groups = {1: [], 2: []}\ngroups[read(id=1)].append(0)\nif not groups[1]:\n  read(id=9)",
        "rows = [{'n': 9}]\nfor row in rows:\n  if read(id=1):\n    alias = row\n    alias['n'] = 0\nif rows[0]['n']:\n  read(id=9)",
        "a = [9]\nb = a if read(id=1) else []\nb.pop()\nfor x in a:\n  read(id=x)",
        "n = 9\ndef clear():\n  global n\n  n = 0\nif read(id=1):\n  clear()\nif n:\n  read(id=n)",
        "a = [9]\ndef clear(xs):\n  del xs[0]\nif read(id=1):\n  clear(a)\nfor x in a:\n  read(id=x)",
        "a = [9]\nactions = {1: lambda: a.pop()}\nactions[read(id=1)]()\nfor x in a:\n  read(id=x)",
        "a = [9]\npop = a.pop\nif read(id=1):\n  pop()\nfor x in a:\n  read(id=x)",
        "it = iter([9])\nif read(id=1):\n  next(it)\nfor x in it:\n  read(id=x)",
        "a = [9]\ng = (a.pop() for _ in [0])\nif read(id=1):\n  list(g)\nfor x in a:\n  read(id=x)",
        "from collections import defaultdict\nd = defaultdict(int)\nd[read(id=1)]\nif not d:\n  read(id=9)",
        "a = []\nb = a\nb += [read(id=1)] if read(id=1) else []\nif not a:\n  read(id=9)",
        "seen = set()\nfor x in [1, 9]:\n  if x not in seen:\n    seen.add(read(id=x) * 9)",
        "seen = set()\nif read(id=1):\n  seen.add(9)\nif 9 not in seen or not seen:\n  read(id=9)",
        "d = {}\nk = 8\nif read(id=1):\n  k += 1\n  d[k] = 0\nif 9 not in d:\n  read(id=9)",
        "def f():\n  try:\n    return read(id=1, end='fail')\n  except Exception:\n    return 0\nif f() != 0:\n  read(id=9)",
        "a = [9]\nx = try([read(id=1, end='fail'), a.append(9)])\nif len(a) > 1:\n  read(id=9)",
    ] {
        let bench = Bench::new();
        assert_eq!(brief(&bench.run(&format!("{source}\nreturn 0")).await), "0", "{source}");
        assert!(!bench.timeline().contains("9@"), "{source}\n{}", bench.timeline());
    }
}

#[tokio::test(start_paused = true)]
async fn no_read_passes_a_possible_effect_or_sleep() {
    check_all(&[
        (
            "def note():\n  put(id=2)\nif read(id=1):\n  note()\nreturn count(id=3)",
            "1",
            "1@0 2@10 3@20 end@30",
        ),
        ("if read(id=1):\n  time.sleep(0.05)\nreturn read(id=2)", "2", "1@0 2@60 end@70"),
        ("start = time.time()\ntime.sleep(2)\nreturn round(time.time() - start)", "2", "end@2000"),
        // A read that was started for nothing is not taken for one after the effect.
        (
            "found = any(count(id=x) == 0 for x in [1, 2])\nput(id=3)\nreturn count(id=2)",
            "1",
            "1@0 2@0 3@10 2@20 end@30",
        ),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn reads_that_early_stop_leaves_unneeded_give_up_their_places() {
    const SOURCE: &str = "first = next(x for x in [10, 900] if read(id=x, ms=x))\nreturn [read(id=first + 1), read(id=first + 2)]";
    let limits = Limits { in_flight: 2, ..Limits::default() };
    check(limits, &[(SOURCE, "[11,12]", "10@0 900@0 11@10 12@10 end@20")]).await;
}

/// The slow first item keeps the run at its start, so each new look-ahead has further to go.
#[tokio::test(start_paused = true)]
async fn looking_ahead_costs_the_same_for_each_call_however_many_there_are() {
    const FIRST_IS_SLOW: &str = "ms=200000 if x == 0 else 1 + x % 3";
    for body in [
        format!("total += read(id=x, {FIRST_IS_SLOW})"),
        format!("if read(id=x, {FIRST_IS_SLOW}) % 2:\n    out.append(x)"),
        format!("out.append(read(id=read(id=x, {FIRST_IS_SLOW}), ms=1))"),
        format!(
            "try:\n    out.append(read(id=x, {FIRST_IS_SLOW}, end='' if x % 7 else 'fail'))\n  except Exception:\n    total += 1"
        ),
        format!(
            "rows = read(id=[{{'n': x}}], {FIRST_IS_SLOW})\n  out.append(max(rows, key=lambda r: r['n']))\n  total += sum(r['n'] for r in rows if r['n'] > total)"
        ),
        "out.append(read(id=read(id=x, ms=1 + x * 7 % 20), ms=1 + x * 3 % 20))".to_owned(),
    ] {
        const ITEMS: u64 = 3000;
        let source = format!("total = 0\nout = []\nfor x in range({ITEMS}):\n  {body}\nreturn 0");
        let bench = Bench::new();
        let counts = bench.run(&source).await.counts;
        let end: u64 = bench.timeline().rsplit('@').next().unwrap().parse().unwrap();
        println!(
            "{} steps a call, end at {end}: {body}",
            counts.look_ahead_steps / counts.calls as u64
        );
        assert!(
            counts.calls as u64 >= ITEMS && counts.look_ahead_steps < 2000 * counts.calls as u64,
            "{body}"
        );
        // Sixteen places stay busy: all other calls are over before the slow one, or soon after.
        let busy = if body.contains(FIRST_IS_SLOW) { 200_000 } else { ITEMS * 21 / 16 };
        assert!(end < busy + 300, "{body} ended at {end}");
    }
}
