"""Templates of statements and of functions. `generator.py` explains the holes."""

from expressions import KEY
from scope import Template as T

SIMPLE = [
    T("<=int> = <int>", 5),
    T("<=int> += <int>", 4),
    T("<=int> = <=int> = <int>", 0.3),
    T("<=int>, <=int> = <int>, <$int>", 0.7),
    T("<=int>, *<=list> = [<int>, *<$list>[:4]]", 0.3),
    T("<=int>, <=int> = <list>", 0.3, "risk"),
    T("<=str> = <str>\n<=str> = <$str>[:12]", 1.5),
    T("<=list> = <list>", 3),
    T("<=list> += [<int>]"),
    T("<=dict> = <dict>"),
    T("<=set> = <set>", 0.5),
    T("<=set> |= {<int>}", 0.3),
    T("<=row> = <row>"),
    T("<$list>.append(<int>)", 5),
    T("<$list>.extend(<$list>[:2])", 0.5),
    T(f"<$list>.extend(ls({KEY}))"),
    T("<$list>.insert(<int> % 3, <int>)", 0.5),
    T("<$list>.sort(reverse=<bool>)", 0.5),
    T("<$list>[1:2] = [<int>, <int>]", 0.4),
    T("del <$list>[:<int> % 3]", 0.4),
    T("<$list>[<int> % 3] += <int>", 1, "risk"),
    T("<$list>.remove(<int>)", 0.3, "risk"),
    T("<$dict>[<str>] = <int>", 2),
    T("<$dict>.update(<dict>)", 0.4),
    T("del <$dict>[<str>]", 0.3, "risk"),
    T("<$set>.add(<int> % 20)", 2),
    T("<$set>.discard(<int>)", 0.4),
    T('<$row>["id"] = <int>', 0.7),
    T('<$row>["tags"].append(<int>)', 0.7),
    T('<$row>["tags"] = <$list>', 0.3),
    T("counts[<int> % 4] += <int>"),
    T("counts.update(<a> % 4 for <a> in <iterable>)", 0.4),
    T("groups[<int> % 3].append(<int>)"),
    T("log.append((<int>, <str>))"),
    T("log.append(<list>)", 0.7),
    T("print(<int>, <str>)", 1.5),
    T("<$function>(<int>)"),
    T(f"put({KEY})", 4, "writes"),
    T(f"charge({KEY})", 3, "writes risk"),
    T("assert <bool>, <str>", 0.7, "risk"),
    T("if <bool>:\n    raise ValueError(<int>)", 2, "risk"),
    T("if <bool>:\n    break", 3, "loop"),
    T("if <bool>:\n    continue", 3, "loop"),
    T("if <bool>:\n    return <int>", 3, "function"),
    T("if <bool> and <bool>:\n    return [log, <int>]", 0.5, "top exits"),
    T("yield <int>", 12, "generator"),
    T("yield from <iterable>", 2, "generator"),
    T(
        "try:\n    <=int> = flaky(k=<$int> % 20)\n"
        "except Exception as error:\n    log.append(str(error))"
    ),
]

COMPOUND = [
    T("if <bool>:\n    <block>", 4),
    T("if <bool>:\n    <block>\nelse:\n    <block>", 3),
    T("if <bool>:\n    <block>\nelif <bool>:\n    <block>\nelse:\n    <block>"),
    T("if (<a> := <int>) > 6:\n    <block+a>"),
    T("for <a> in <iterable>:\n    <loop+a>", 7),
    T("for <a> in <iterable>:\n    <b> = get(k=<a> % 20)\n    <loop+a+b>", 3),
    T("for <a> in <iterable>:\n    <loop+a>\nelse:\n    <block>"),
    T("for <a>, <b> in enumerate(<iterable>, 1):\n    <loop+a+b>"),
    T("for <b>, <a> in list(<dict>.items()):\n    log.append(<b>)\n    <loop+a>"),
    T("<a> = 0\nwhile <a> < 4 and <bool+a>:\n    <a> += 1\n    <loop+a>\nelse:\n    <block>"),
    T(
        "<a> = 0\nwhile <a> is not None:\n    <c> = page(k=<digit>, cursor=<a>)\n"
        '    <a> = <c>["next"]\n    for <b> in <c>["rows"]:\n        <loop+b>',
        1.5,
    ),
    T(
        "<c> = [<int> % 20]\n<b> = set()\nwhile <c> and len(<b>) < 5:\n    <a> = <c>.pop(0)\n"
        "    if <a> in <b>:\n        continue\n    <b>.add(<a>)\n    <c>.extend(ls(k=<a>))\n"
        "    <loop+a>"
    ),
    T(
        "match <list>:\n    case []:\n        <block>\n"
        "    case [<a>, *_] if <bool+a>:\n        <block+a>\n"
        "    case [_, 1 | 2 | 3] | [_]:\n        <block>",
        0.5,
    ),
    T(
        "<c> = []\nfor <a> in <iterable>:\n    <c>.append(lambda <b>=<a>: <b> + <int+a>)\n"
        "log.append([call() for call in <c>])",
        0.4,
    ),
    T("try:\n    <risky>\nexcept Exception:\n    <block>", 4, "try"),
    T(
        "try:\n    <risky>\nexcept (LookupError, ValueError):\n    <block>\n"
        "except Exception:\n    <block>\nelse:\n    <block>",
        2,
        "try",
    ),
    T(
        "try:\n    <risky>\nexcept Exception:\n    <block>\nfinally:\n    <block>",
        2,
        "try finally",
    ),
    T("try:\n    <block>\nfinally:\n    <block>", 1, "try finally"),
    T("try:\n    <risky>\nexcept ValueError:\n    <block>\n    raise", 1, "try risk"),
]

# Each binds <name> to a function of `n` and an optional `step`.
FUNCTIONS = [
    T("def <name>(n, step=1):\n    own = [n]\n    <body>\n    return <result>", 4),
    T(
        "def <name>(n, step=2):\n    own = ls(k=n % 20)\n    if not 0 < step < 3:\n"
        "        return len(own)\n    <body>\n"
        "    return n + sum(<name>(child, step - 1) for child in own[:3])"
    ),
    T(
        "def make_<name>(own):\n    total = 0\n    def add(n, step=1):\n        nonlocal total\n"
        "        <body>\n        total += <result>\n        return total\n    return add\n"
        "<name> = make_<name>(<$list>)",
        2,
    ),
    T(
        "def <name>(n, step=1, own=[], memo={}):\n    if n not in memo:\n        <body>\n"
        "        memo[n] = <result>\n    return memo.get(n, 0)"
    ),
]

GENERATORS = [
    T("def <name>(n, step=1):\n    own = [n]\n    <body>\n    yield <result>", 2),
    T(
        "def <name>(n, step=0):\n    while True:\n        found = page(k=n % 20, cursor=step)\n"
        '        yield from found["rows"]\n        if found["next"] is None:\n            return\n'
        '        step = found["next"]'
    ),
]
