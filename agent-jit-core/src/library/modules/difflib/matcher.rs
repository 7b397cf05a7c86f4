//! `difflib.SequenceMatcher`

use super::blocks::{Block, Finder, Sequences, Token};
use crate::library::ClassEntry;
use crate::library::modules::support::int_or;
use crate::ops;
use crate::value::{Arguments, Builtin, Class, DictKind, Fallible, Fault, Heap, Id, Native, Value};

static MATCHER: Class = Class::new("SequenceMatcher");

pub(super) const CLASS: ClassEntry = ClassEntry {
    constructor: Some(&NEW),
    methods: METHODS,
    attributes: &["a", "b"],
    ..ClassEntry::of(&MATCHER)
};

static NEW: Builtin = Builtin::python(
    "SequenceMatcher",
    &["isjunk?", "a?", "b?", "autojunk?"],
    "def SequenceMatcher(isjunk=None, a='', b='', autojunk=True):
    matcher = _new_matcher(isjunk, a, bool(autojunk))
    matcher.set_seq2(b)
    return matcher",
);

pub(super) const NEW_WITHOUT_B: Builtin =
    Builtin::native("_new_matcher", &["isjunk", "a", "autojunk"], |heap, arguments| {
        let nothing = heap.new_str("")?;
        heap.new_native(Matcher {
            junk_test: arguments.get(0),
            a: arguments.get(1),
            b: nothing,
            junk: nothing,
            skips_common: heap.is_truthy(arguments.get(2))?,
        })
    });

pub(super) const JUNK_TEST: Builtin =
    Builtin::native("_junk_test", &["matcher"], |heap, arguments| {
        Ok(Matcher::receiver(heap, arguments)?.junk_test)
    });

pub(super) const SET_B: Builtin =
    Builtin::native("_set_second", &["matcher", "b", "junk"], |heap, arguments| {
        let matcher = heap.native_mut::<Matcher>(arguments.get(0))?;
        matcher.b = arguments.get(1);
        matcher.junk = arguments.get(2);
        Ok(Value::None)
    })
    .changes_first();

const METHODS: &[Builtin] = &[
    Builtin::native("set_seq1", &["self", "a"], |heap, arguments| {
        heap.native_mut::<Matcher>(arguments.get(0))?.a = arguments.get(1);
        Ok(Value::None)
    })
    .changes_first(),
    Builtin::python(
        "set_seq2",
        &["self", "b"],
        "def set_seq2(self, b):
    is_junk = _junk_test(self)
    items = iter(b)
    _set_second(self, b, [x for x in dict.fromkeys(items) if is_junk(x)] if is_junk else '')",
    )
    .changes_first(),
    Builtin::python(
        "set_seqs",
        &["self", "a", "b"],
        "def set_seqs(self, a, b):
    self.set_seq1(a)
    self.set_seq2(b)",
    )
    .changes_first(),
    Builtin::native("ratio", &["self"], |heap, arguments| {
        let matcher = Matcher::receiver(heap, arguments)?;
        let shared = matcher.blocks(heap)?.iter().map(|block| block.size).sum();
        matcher.ratio(heap, shared)
    }),
    Builtin::native("quick_ratio", &["self"], |heap, arguments| {
        let matcher = Matcher::receiver(heap, arguments)?;
        let shared = matcher.sequences(heap)?.count_shared();
        matcher.ratio(heap, shared)
    }),
    Builtin::native("real_quick_ratio", &["self"], |heap, arguments| {
        let matcher = Matcher::receiver(heap, arguments)?;
        let shared = ops::length(heap, matcher.a)?.min(ops::length(heap, matcher.b)?);
        matcher.ratio(heap, shared)
    }),
    Builtin::native("find_longest_match", &["self", "alo?", "ahi?", "blo?", "bhi?"], longest_match),
    Builtin::native("get_matching_blocks", &["self"], |heap, arguments| {
        let blocks = Matcher::receiver(heap, arguments)?.blocks(heap)?;
        let matches = blocks.into_iter().map(|block| new_match(heap, block));
        let matches = matches.collect::<Fallible<_>>()?;
        heap.new_list(matches)
    }),
    Builtin::python(
        "get_opcodes",
        &["self"],
        "def get_opcodes(self):
    edits = []
    a_end = b_end = 0
    for a, b, size in self.get_matching_blocks():
        if a > a_end or b > b_end:
            kind = 'insert' if a == a_end else 'delete' if b == b_end else 'replace'
            edits.append((kind, a_end, a, b_end, b))
        a_end = a + size
        b_end = b + size
        if size:
            edits.append(('equal', a, a_end, b, b_end))
    return edits",
    ),
];

#[derive(Debug, Clone, Copy)]
struct Matcher {
    junk_test: Value,
    a: Value,
    b: Value,
    /// The items of `b` that the test calls junk.
    junk: Value,
    skips_common: bool,
}

impl Native for Matcher {
    fn class(&self) -> &'static Class {
        &MATCHER
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a SequenceMatcher cannot be shown; call its .ratio()"))
    }

    fn attribute(&self, _heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(match name {
            "a" => Some(self.a),
            "b" => Some(self.b),
            _ => None,
        })
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        for value in [self.junk_test, self.a, self.b, self.junk] {
            visit(value);
        }
    }
}

impl Matcher {
    fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Self> {
        let value = arguments.get(0);
        heap.native(value)?.copied().ok_or_else(|| heap.mismatch(value, "a SequenceMatcher"))
    }

    fn sequences(self, heap: &mut Heap) -> Fallible<Sequences> {
        let known = heap.new_dict(DictKind::Plain, 0)?;
        Ok(Sequences {
            a: tokens(heap, self.a, known)?,
            b: tokens(heap, self.b, known)?,
            junk: tokens(heap, self.junk, known)?.into_iter().collect(),
        })
    }

    fn blocks(self, heap: &mut Heap) -> Fallible<Vec<Block>> {
        Finder::new(&self.sequences(heap)?, self.skips_common).all(heap)
    }

    fn ratio(self, heap: &mut Heap, shared: usize) -> Fallible<Value> {
        let total = ops::length(heap, self.a)? + ops::length(heap, self.b)?;
        Ok(Value::Float(if total == 0 { 1.0 } else { 2.0 * shared as f64 / total as f64 }))
    }
}

/// A character is its own token. `known` is a dict that numbers the other items, past those.
fn tokens(heap: &mut Heap, sequence: Value, known: Id) -> Fallible<Vec<Token>> {
    // The finder keeps a few words for each item.
    let length = ops::length(heap, sequence)?;
    heap.check_room_for_items(length.saturating_mul(4))?;
    match sequence {
        Value::Str(id) => return Ok(heap.str_at(id).chars().map(Token::from).collect()),
        Value::List(_) | Value::Tuple(_) | Value::Bytes(_) | Value::Range(_) => {}
        _ => return Err(Fault::unsupported("difflib compares strings, lists and tuples")),
    }
    let mut tokens = Vec::with_capacity(length);
    for item in heap.items(sequence)? {
        if let Value::Str(id) = item
            && let Ok(character) = heap.str_at(id).parse::<char>()
        {
            tokens.push(character.into());
            continue;
        }
        let number = match heap.dict_get(known, item)? {
            Some(number) => number,
            None => {
                let number = Value::count(heap.dict_len(known)?);
                heap.dict_set(known, item, number)?;
                number
            }
        };
        tokens.push(Token::from(char::MAX) + 1 + heap.int(number)? as Token);
    }
    Ok(tokens)
}

fn new_match(heap: &mut Heap, Block { a, b, size }: Block) -> Fallible<Value> {
    let fields = [("a", Value::count(a)), ("b", Value::count(b)), ("size", Value::count(size))];
    heap.new_named_tuple("Match", &fields)
}

fn longest_match(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let matcher = Matcher::receiver(heap, arguments)?;
    let sequences = matcher.sequences(heap)?;
    let range = |position: usize, length: usize| {
        let start = usize::try_from(int_or(heap, arguments.given(position), 0)?);
        let end = usize::try_from(int_or(heap, arguments.optional(position + 1), length as i64)?);
        match (start, end) {
            (Ok(start), Ok(end)) if start <= length && end <= length => Ok(start..end),
            _ => Err(Fault::unsupported("find_longest_match needs bounds inside the sequences")),
        }
    };
    let in_a = range(1, sequences.a.len())?;
    let in_b = range(3, sequences.b.len())?;
    let block = Finder::new(&sequences, matcher.skips_common).longest(heap, in_a, in_b)?;
    new_match(heap, block)
}
