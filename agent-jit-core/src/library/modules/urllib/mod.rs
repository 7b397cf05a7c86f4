//! `urllib.parse`. The `url` crate normalizes what it reads, and Python does not.

mod parts;
mod quoting;

use crate::library::{ClassEntry, Module};
use crate::value::{Builtin, class};

pub(crate) use parts::attribute as url_attribute;

const URL: &[&str] = &["url", "scheme?", "allow_fragments?"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("quote", &["string", "safe?", "encoding?"], quoting::quote),
        Builtin::native("quote_plus", &["string", "safe?", "encoding?"], quoting::quote_plus),
        Builtin::native("unquote", &["string", "encoding?"], quoting::unquote),
        Builtin::native("urlparse", URL, |heap, arguments| parts::parse(heap, arguments, true)),
        Builtin::native("urlsplit", URL, |heap, arguments| parts::parse(heap, arguments, false)),
        Builtin::native("_is_hierarchical", &["scheme"], parts::is_hierarchical),
        Builtin::python(
            "unquote_plus",
            &["string", "encoding?"],
            "def unquote_plus(string, encoding='utf-8'):
    return urllib.parse.unquote(string.replace('+', ' '), encoding)",
        ),
        Builtin::python(
            "urlencode",
            &["query", "doseq?", "safe?", "*", "quote_via?"],
            "def urlencode(query, doseq=False, safe='', *, quote_via=urllib.parse.quote_plus):
    def quoted(value):
        return quote_via(value if isinstance(value, (str, bytes)) else str(value), safe)
    if isinstance(query, dict):
        query = query.items()
    elif len(query) and not isinstance(query[0], tuple):
        raise TypeError('urlencode needs a dict or a list of tuples')
    fields = []
    for name, value in query:
        is_many = doseq and isinstance(value, (list, tuple, set, frozenset, dict, range))
        for one in value if is_many else [value]:
            fields.append(quoted(name) + '=' + quoted(one))
    return '&'.join(fields)",
        ),
        Builtin::python(
            "parse_qsl",
            &["qs", "keep_blank_values?", "strict_parsing?", "*", "separator?"],
            "def parse_qsl(qs, keep_blank_values=False, strict_parsing=False, *, separator='&'):
    pairs = []
    for field in qs.split(separator) if qs else ():
        name, equals, value = field.partition('=')
        if strict_parsing and not equals:
            raise ValueError(f'bad query field: {field!r}')
        if value or field and keep_blank_values:
            pairs.append((urllib.parse.unquote_plus(name), urllib.parse.unquote_plus(value)))
    return pairs",
        ),
        Builtin::python(
            "parse_qs",
            &["qs", "keep_blank_values?", "strict_parsing?", "*", "separator?"],
            "def parse_qs(qs, keep_blank_values=False, strict_parsing=False, *, separator='&'):
    fields = {}
    pairs = urllib.parse.parse_qsl(qs, keep_blank_values, strict_parsing, separator=separator)
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return fields",
        ),
        Builtin::python(
            "urlunsplit",
            &["components"],
            "def urlunsplit(components):
    scheme, netloc, path, query, fragment = [part or '' for part in components]
    if netloc or scheme and _is_hierarchical(scheme) and not path.startswith('//'):
        slash = '/' if path and not path.startswith('/') else ''
        path = '//' + netloc + slash + path
    before = scheme and scheme + ':'
    return before + path + (query and '?' + query) + (fragment and '#' + fragment)",
        ),
        Builtin::python(
            "urlunparse",
            &["components"],
            "def urlunparse(components):
    scheme, netloc, path, params, query, fragment = components
    if params:
        path = path + ';' + params
    return urllib.parse.urlunsplit((scheme, netloc, path, query, fragment))",
        ),
        Builtin::python(
            "urldefrag",
            &["url"],
            "def urldefrag(url):
    fragment = ''
    if '#' in url:
        parts = urllib.parse.urlparse(url)
        fragment = parts.fragment
        url = urllib.parse.urlunparse(parts._replace(fragment=''))
    return _named_tuple(('DefragResult', 'url', 'fragment'), (), (url, fragment), {})",
        ),
        Builtin::python(
            "urljoin",
            &["base", "url"],
            "def urljoin(base, url):
    if not base or not url:
        return base or url
    old = urllib.parse.urlparse(base)
    new = urllib.parse.urlparse(url, old.scheme)
    if new.scheme != old.scheme or not _is_hierarchical(new.scheme):
        return url
    if new.netloc:
        return new.geturl()
    if not new.path and not new.params:
        return old._replace(query=new.query or old.query, fragment=new.fragment).geturl()
    steps = new.path.split('/')
    if not new.path.startswith('/'):
        folders = old.path.split('/')
        steps = (folders[:-1] if folders[-1] else folders) + steps
        steps[1:-1] = [step for step in steps[1:-1] if step]
    kept = []
    for step in steps:
        if step == '..':
            del kept[-1:]
        elif step != '.':
            kept.append(step)
    if steps[-1] in ('.', '..'):
        kept.append('')
    return new._replace(netloc=old.netloc, path='/'.join(kept) or '/').geturl()",
        ),
    ],
    classes: &[ClassEntry {
        name: "",
        methods: &[Builtin::python(
            "geturl",
            &["self"],
            "def geturl(self):
    if len(self._asdict()) == 6:
        return urllib.parse.urlunparse(self)
    return urllib.parse.urlunsplit(self)",
        )],
        attributes: &["hostname", "port", "username", "password"],
        ..ClassEntry::of(&class::TUPLE)
    }],
    ..Module::named("urllib.parse")
};
