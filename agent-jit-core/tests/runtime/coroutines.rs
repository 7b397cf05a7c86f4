//! A coroutine's calls are made when it is awaited.

use agent_jit_core::Limits;

use crate::bench::check;

#[tokio::test(start_paused = true)]
async fn writes_wait_for_their_await() {
    check(Limits::default(), &[
        ("async def w(x):\n  return await put(id=x)\nts = [w(i) for i in range(2)]\nawait put(id='backup')\nreturn await asyncio.gather(*ts)", "[0,1]", "backup@0 0@10 1@20 end@30"),
        ("ts = [put(id=i) for i in range(2)]\nawait put(id='backup')\nreturn await asyncio.gather(*ts)", "[0,1]", "backup@0 0@10 1@20 end@30"),
        ("ts = []\nfor i in range(2):\n  ts.append(put(id=i))\nif await read(id=False):\n  await asyncio.gather(*ts)\nreturn 0", "0", "false@0 end@10"),
        ("t = put(id=1)\nreturn await asyncio.gather(t, put(id=2))", "[1,2]", "1@0 2@10 end@20"),
        ("async def main():\n  await put(id=1)\nmain()\nreturn 0", "0", "1@0 end@10"),
        // No read passes a coroutine that may be awaited and may write.
        ("async def w():\n  await put(id=2)\nt = w()\nif await read(id=1):\n  await t\nreturn count(id=3)", "1", "1@0 2@10 3@20 end@30"),
        ("ts = [put(id=2)]\nif await read(id=1):\n  await asyncio.gather(*ts)\nreturn count(id=3)", "1", "1@0 2@10 3@20 end@30"),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn reads_in_coroutines_overlap() {
    const ONE: &str = "async def one(x):\n  n = await read(id=x)\n  if n:\n    return await read(id=n * 10)\nts = [one(x) for x in [1, 2]]\n";
    for ending in [
        "return await asyncio.gather(*ts)",
        "return await asyncio.gather(*ts, return_exceptions=True)",
        "return [await t for t in asyncio.as_completed(ts)]",
        "ts = [asyncio.create_task(t) for t in ts]\nreturn [await t for t in ts]",
        "async def main():\n  return await asyncio.gather(*ts)\nreturn asyncio.run(main())",
        "async def safe(t):\n  try:\n    return await t\n  except Exception:\n    return 0\nreturn await asyncio.gather(*map(safe, ts))",
    ] {
        let source = format!("{ONE}{ending}");
        check(Limits::default(), &[(&source, "[10,20]", "1@0 2@0 10@10 20@10 end@20")]).await;
    }
    let stored = "ts = [read(id=x) for x in [1, 2]]\nreturn await asyncio.gather(*ts)";
    check(Limits::default(), &[(stored, "[1,2]", "1@0 2@0 end@10")]).await;
}
