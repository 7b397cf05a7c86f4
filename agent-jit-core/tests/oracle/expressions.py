"""Templates of expressions, by type. `generator.py` explains the holes.

A set is only ever sorted, counted or searched, so nothing depends on its order. Only variables are
sliced, because a slice of a list of calls stops early, which Python does not.
"""

from scope import Template as T

KEY = "k=<int> % 20"

INT = [
    T("<$int>", 10),
    T("<digit>", 2),
    T(f"get({KEY})", 7),
    T(f"solo({KEY})", 0.3),
    T(f"flaky({KEY})", 4, "risk"),
    T(f"put({KEY})", 0.7, "writes"),
    T(f"charge({KEY})", 1.5, "writes risk"),
    T('<row>["id"]', 2),
    T("(<int> + <int>)", 2),
    T("(<int> - <int> * 2)"),
    T("(<int> // 3 ^ <int> & 6)", 0.5),
    T("(<int> if <bool> else <int>)", 2),
    T("(<int> or <int>)"),
    T("(<int> and <int>)", 0.5),
    T("len(<list>)"),
    T("len(<str>)", 0.5),
    T("len(<set>)", 0.5),
    T("sum(<iterable>)", 1.5),
    T("max(<iterable>, default=<int>)", 0.5),
    T("min(<list>, key=lambda <a>: <int+a>, default=0)", 0.5),
    T("<$dict>.get(<str>, <int>)"),
    T("<$dict>.pop(<str>, 0)", 0.3),
    T("<$dict>.setdefault(<str>, <int>)", 0.3),
    T("counts[<int> % 4]", 0.5),
    T("<$list>.count(<int>)", 0.3),
    T("round(<int> / 4)", 0.3),
    T("<$function>(<int>)", 5),
    T("<$function>(<int>, step=<int>)"),
    T("<$function>(*[<int>], **{'step': <int>})", 0.3),
    T("(lambda <a>: <int+a>)(<int>)", 0.3),
    T("reduce(lambda <a>, <b>: <a> + <int+b>, <list>, 0)", 0.3),
    T("next((<a> for <a> in <iterable> if <bool+a>), -1)", 0.7, "early"),
    T("next(stream, 0)", 0.7, "early top"),
    T("<$list>[<int> % 5]", 1.5, "risk"),
    T("<$list>.pop()", 0.7, "risk"),
    T("<$dict>[<str>]", 1, "risk"),
    T("(<int> // (<$int> % 3))", 1, "risk"),
    T("int(<$str>)", 0.3, "risk"),
]

BOOL = [
    T("<$int> % 2 == 0", 3),
    T("<int> % 3 != 1", 3),
    T(f"get({KEY}) > 9", 3),
    T("<int> < <int>", 2),
    T("3 <= <int> < <int>"),
    T("<int> in <list>"),
    T("<int> % 20 not in <$set>", 2),
    T("<str> in <$dict>"),
    T("len(<$list>) > 3"),
    T("bool(<list>)"),
    T("(not <bool>)"),
    T("(<bool> and <bool>)"),
    T("(<bool> or <bool>)"),
    T("<set> <= <set>", 0.3),
    T("<$list> == <list>", 0.3),
    T("<$list> is <$list>", 0.3),
    T("(<int>, <str>) < (<int>, <str>)", 0.3),
    T("<str>.startswith(('r', 'b'))", 0.5),
    T("any(<bool+a> for <a> in <iterable>)", 1, "early"),
    T("all(<bool+a> for <a> in <iterable>)", 1, "early"),
]

STR = [
    T("<$str>", 5),
    T("<word>", 3),
    T('<row>["name"]', 3),
    T("str(<int> % 5)", 2),
    T('f"{<$int>:03d}|{<$str>!r:>6}|{get(k=<$int> % 20) / 8:.2f}"'),
    T('f"{<$list>[:3]}{<$int> % 4=}"', 0.5),
    T('("%s:%3d" % (<str>, <int>))', 0.5),
    T('"{1}/{0:^5}".format(<str>, <int>)', 0.5),
    T('"-".join(str(<a>) for <a> in <iterable>)', 0.7),
    T('"_".join(<str>.split())', 0.4),
    T("<str>.upper()", 0.4),
    T("<str>.strip().title()", 0.4),
    T('<str>.replace("e", <word>)', 0.4),
    T('<str>.partition(",")[0]', 0.4),
    T("<$str>[::-1]", 0.4),
    T("(<str> + <str>)"),
    T("(<str> or <str>)", 0.5),
    T("json.dumps(<$dict>, sort_keys=True)[:30]", 0.2),
]

LIST = [
    T("<$list>", 8),
    T(f"ls({KEY})", 5),
    T('<row>["tags"]'),
    T("[<int>, <int>]", 2),
    T("[*<$list>[:3], <int>]"),
    T("<$list>[1:4]"),
    T("<$list>[::-2]", 0.3),
    T("(<$list>[:3] + <$list>[-2:])", 0.5),
    T("[<int+a> for <a> in <iterable>]", 4),
    T("[<int+a> for <a> in <iterable> if <bool+a>]", 3),
    T("[<int+b> for <a> in <$list>[:3] for <b> in ls(k=<a> % 20)]"),
    T("[<a> + <b> for <a>, <b> in zip(<iterable>, <iterable>)]", 0.7, "early"),
    T("[<int+a> for <a>, _ in counts.most_common(2)]", 0.3),
    T("list(<iterable>)"),
    T("sorted(<set>)"),
    T("sorted(<iterable>, key=lambda <a>: <int+a>, reverse=<bool>)"),
    T("list(<dict>.values())", 0.7),
    T("groups[<int> % 3]"),
    T("(<list> if <bool> else <list>)"),
    T("(<list> or <list>)", 0.5),
]

ITERABLE = [
    T("<$list>[:5]", 4),
    T("<list>", 8),
    T("range(<int> % 4)", 2),
    T("(<int>, <int>)", 0.5),
    T("(<int+a> for <a> in <iterable> if <bool+a>)"),
    T("map(<$function>, <list>)"),
    T("filter(lambda <a>: <bool+a>, <list>)", 0.5),
    T("reversed(<$list>[:4])", 0.5),
    T("<$generator>(<int>)", 4),
    T("islice(<$generator>(<int>), 2)", 1, "early"),
]

SET = [
    T("<$set>", 4),
    T("{<int>, <int>}"),
    T("set(<iterable>)"),
    T("{<int+a> % 7 for <a> in <iterable>}"),
    T("(<set> | <set>)", 0.5),
    T("(<set> & <set>)", 0.5),
    T("(<set> - <set>)", 0.5),
]

DICT = [
    T("<$dict>", 4),
    T("{<str>: <int>, <str>: <int>}"),
    T("{**<$dict>, <str>: <int>}"),
    T("{<str+a>: <int+a> for <a> in <iterable>}", 2),
    T("{<b>: <int+a> for <b>, <a> in list(<$dict>.items()) if <bool+a>}"),
]

ROW = [T("<$row>", 3), T(f"item({KEY})", 3), T(f"raw({KEY})", 2), T("dict(<$row>)", 0.3)]

# The first of each has no holes for further expressions.
EXPRESSIONS = {
    "int": INT,
    "bool": BOOL,
    "str": STR,
    "list": LIST,
    "iterable": ITERABLE,
    "set": SET,
    "dict": DICT,
    "row": ROW,
}
