//! `difflib`

mod blocks;
mod matcher;

use crate::library::Module;
use crate::value::Builtin;

pub(super) static MODULE: Module = Module {
    functions: &[
        CLOSE_MATCHES,
        UNIFIED_DIFF,
        matcher::NEW_WITHOUT_B,
        matcher::JUNK_TEST,
        matcher::SET_B,
    ],
    classes: &[matcher::CLASS],
    ..Module::named("difflib")
};

const CLOSE_MATCHES: Builtin = Builtin::python(
    "get_close_matches",
    &["word", "possibilities", "n?", "cutoff?"],
    "def get_close_matches(word, possibilities, n=3, cutoff=0.6):
    if n <= 0 or not 0 <= cutoff <= 1:
        raise ValueError('n must be positive, and cutoff must be from 0 to 1')
    matcher = difflib.SequenceMatcher(None, '', word)
    scored = []
    for candidate in possibilities:
        matcher.set_seq1(candidate)
        if matcher.real_quick_ratio() >= cutoff and (score := matcher.ratio()) >= cutoff:
            scored.append((score, candidate))
    return [candidate for score, candidate in sorted(scored, reverse=True)[:n]]",
);

/// A hunk is a run of changes with at most `2 * n` equal lines between one and the next.
const UNIFIED_DIFF: Builtin = Builtin::python(
    "unified_diff",
    &["a", "b", "fromfile?", "tofile?", "fromfiledate?", "tofiledate?", "n?", "lineterm?"],
    r"def unified_diff(a, b, fromfile='', tofile='', fromfiledate='', tofiledate='', n=3,
                 lineterm='\n'):
    def heading(mark, name, date):
        return mark + name + ('\t' + date if date != '' else '') + lineterm
    def extent(start, end):
        if end - start == 1:
            return str(end)
        return f'{start + 1 if end > start else start},{end - start}'
    hunks = []
    for kind, *change in difflib.SequenceMatcher(None, a, b).get_opcodes():
        if kind == 'equal':
            continue
        if not hunks or change[0] - hunks[-1][-1][1] > 2 * n:
            hunks.append([])
        hunks[-1].append(change)
    if hunks:
        yield heading('--- ', fromfile, fromfiledate)
        yield heading('+++ ', tofile, tofiledate)
    for hunk in hunks:
        before = min(n, hunk[0][0])
        after = min(n, len(a) - hunk[-1][1])
        shown = hunk[0][0] - before
        end = hunk[-1][1] + after
        new = extent(hunk[0][2] - before, hunk[-1][3] + after)
        yield f'@@ -{extent(shown, end)} +{new} @@' + lineterm
        for a_start, a_end, b_start, b_end in hunk:
            yield from [' ' + line for line in a[shown:a_start]]
            yield from ['-' + line for line in a[a_start:a_end]]
            yield from ['+' + line for line in b[b_start:b_end]]
            shown = a_end
        yield from [' ' + line for line in a[shown:end]]",
);
