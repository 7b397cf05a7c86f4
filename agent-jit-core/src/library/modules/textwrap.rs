//! `textwrap`. The `textwrap` crate breaks lines at other places than Python does.

use crate::library::Module;
use crate::value::Builtin;

pub(super) static MODULE: Module = Module {
    functions: &[
Builtin::python("dedent", &["text"], r"def dedent(text):
    lines = [line if line.strip(' \t') else '' for line in text.split('\n')]
    indents = [line[:len(line) - len(line.lstrip(' \t'))] for line in lines if line]
    margin = len(posixpath.commonprefix(indents))
    return '\n'.join([line[margin:] for line in lines])"),
Builtin::python("indent", &["text", "prefix", "predicate?"], "def indent(text, prefix, predicate=None):
    is_indented = predicate or str.strip
    return ''.join([prefix + line if is_indented(line) else line for line in text.splitlines(True)])"),
Builtin::python("fill", &["text", "width?", "**options"], r"def fill(text, width=70, **options):
    return '\n'.join(textwrap.wrap(text, width, **options))"),
Builtin::python("shorten", &["text", "width", "**options"], "def shorten(text, width, **options):
    return textwrap.fill(' '.join(text.split()), width, max_lines=1, **options)"),
Builtin::python("wrap", &["text", "width?", "*", "initial_indent?", "subsequent_indent?", "break_long_words?", "break_on_hyphens?", "max_lines?", "placeholder?"], "def wrap(text, width=70, *, initial_indent='', subsequent_indent='', break_long_words=True,
         break_on_hyphens=True, max_lines=None, placeholder=' [...]'):
    if width <= 0:
        raise ValueError('the width must be above 0')
    if max_lines is not None:
        last_indent = subsequent_indent if max_lines > 1 else initial_indent
        if len(last_indent + placeholder.lstrip()) > width:
            raise ValueError('placeholder too large for max width')
    chunks = _wrap_chunks(text, break_on_hyphens)[::-1]
    lines = []
    while chunks:
        margin = subsequent_indent if lines else initial_indent
        room = width - len(margin)
        if lines and not chunks[-1].strip():
            chunks.pop()
        taken = _wrap_line(chunks, room, break_long_words, break_on_hyphens)
        if not taken:
            continue
        line = ''.join(taken)
        is_all = len(chunks) <= 1 and not ''.join(chunks).strip() and len(line) <= room
        if max_lines is None or len(lines) + 1 < max_lines or is_all:
            lines.append(margin + line)
            continue
        while taken and (not taken[-1].strip() or len(line + placeholder) > room):
            line = line[:len(line) - len(taken.pop())]
        if taken:
            return lines + [margin + line + placeholder]
        if lines and len(lines[-1].rstrip() + placeholder) <= width:
            return lines[:-1] + [lines[-1].rstrip() + placeholder]
        return lines + [margin + placeholder.lstrip()]
    return lines"),
Builtin::python("_wrap_chunks", &["text", "breaks_on_hyphens"], r"def _wrap_chunks(text, breaks_on_hyphens):
    letter = r'[^\W\d]'
    hyphen = f'(?:(?<={letter}{letter}-)|(?<={letter}-{letter}-))(?={letter}-?{letter})'
    dash = r'(?<=[\w!\x22\x27&.,?])(--+)(?=\w)'
    chunks = []
    for word in re.split('( +)', re.sub(r'[\n-\r]', ' ', text.expandtabs())):
        if breaks_on_hyphens and '-' in word:
            for part in re.split(dash, word):
                chunks.extend(re.split(hyphen, part))
        else:
            chunks.append(word)
    return [chunk for chunk in chunks if chunk]"),
Builtin::python("_wrap_line", &["chunks", "room", "breaks_long_words", "breaks_on_hyphens"], "def _wrap_line(chunks, room, breaks_long_words, breaks_on_hyphens):
    taken = []
    left = room
    while chunks and len(chunks[-1]) <= left:
        left -= len(chunks[-1])
        taken.append(chunks.pop())
    if chunks and len(chunks[-1]) > room:
        word = chunks[-1]
        if breaks_long_words:
            end = left if room > 0 else 1
            hyphen = word.rfind('-', 0, end)
            if breaks_on_hyphens and len(word) > end and word[:max(hyphen, 0)].strip('-'):
                end = hyphen + 1
            taken.append(word[:end])
            chunks[-1] = word[end:]
        elif not taken:
            taken.append(chunks.pop())
    if taken and not taken[-1].strip():
        taken.pop()
    return taken"),
    ],
    ..Module::named("textwrap")
};
