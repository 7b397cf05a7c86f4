//! The parts of `pathlib` that only work on text. Paths are POSIX paths.

use std::cmp::Ordering;

use super::fnmatch;
use crate::library::{ClassEntry, Module};
use crate::operator::Binary;
use crate::ops;
use crate::value::{Arguments, Builtin, Class, Fallible, Heap, Native, Text, Value, raise};

static PURE: Class = Class::new("PurePosixPath");
static CONCRETE: Class = Class::new("PosixPath").extends(&PURE);

static NEW_PURE: Builtin = Builtin::native("PurePosixPath", &["*parts"], |heap, arguments| {
    let path = Path::empty(&PURE).joined(heap, arguments.rest)?;
    heap.new_native(path)
});
static NEW_CONCRETE: Builtin = Builtin::native("Path", &["*parts"], |heap, arguments| {
    let path = Path::empty(&CONCRETE).joined(heap, arguments.rest)?;
    heap.new_native(path)
});

pub(super) static MODULE: Module = Module {
    classes: &[
        ClassEntry {
            constructor: Some(&NEW_PURE),
            methods: METHODS,
            attributes: &[
                "anchor", "drive", "name", "parent", "parents", "parts", "root", "stem", "suffix",
                "suffixes",
            ],
            ..ClassEntry::of(&PURE)
        },
        ClassEntry { name: "PurePath", ..ClassEntry::of(&PURE) },
        ClassEntry { name: "Path", constructor: Some(&NEW_CONCRETE), ..ClassEntry::of(&CONCRETE) },
        ClassEntry::of(&CONCRETE),
    ],
    ..Module::named("pathlib")
};

const METHODS: &[Builtin] = &[
    Builtin::native("as_posix", &["self"], |heap, arguments| {
        let path = Path::receiver(heap, arguments)?;
        heap.new_string(path.text())
    }),
    Builtin::native("is_absolute", &["self"], |heap, arguments| {
        Ok(Value::Bool(!Path::receiver(heap, arguments)?.root.is_empty()))
    }),
    Builtin::native("joinpath", &["self", "*parts"], |heap, arguments| {
        let path = Path::receiver(heap, arguments)?.joined(heap, arguments.rest)?;
        heap.new_native(path)
    }),
    Builtin::native("with_name", &["self", "name"], |heap, arguments| {
        let name = heap.text(arguments.get(1))?;
        Path::receiver(heap, arguments)?.with_name(heap, &name)
    }),
    Builtin::native("with_stem", &["self", "stem"], |heap, arguments| {
        let path = Path::receiver(heap, arguments)?;
        let name = format!("{}{}", heap.str(arguments.get(1))?, path.stem_and_suffix().1);
        path.with_name(heap, &name)
    }),
    Builtin::native("with_suffix", &["self", "suffix"], with_suffix),
    Builtin::native("relative_to", &["self", "other", "*parts"], relative_to),
    Builtin::native("is_relative_to", &["self", "other", "*parts"], |heap, arguments| {
        let path = Path::receiver(heap, arguments)?;
        Ok(Value::Bool(path.relative_to(&other_path(heap, arguments)?).is_some()))
    }),
    Builtin::native("match", &["self", "path_pattern"], matches),
];

#[derive(Debug, Clone)]
struct Path {
    class: &'static Class,
    /// Empty, `/` or `//`.
    root: &'static str,
    /// The names, with one slash between them. None is empty or `.`.
    tail: String,
}

/// The text of a string or of a path.
pub(super) fn path_text(heap: &mut Heap, value: Value) -> Fallible<Text> {
    let Some(text) = heap.native::<Path>(value)?.map(Path::text) else { return heap.text(value) };
    let text = heap.new_string(text)?;
    heap.text(text)
}

impl Path {
    fn empty(class: &'static Class) -> Self {
        Self { class, root: "", tail: String::new() }
    }

    fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Self> {
        let value = arguments.get(0);
        let path = heap.native::<Self>(value)?.ok_or_else(|| heap.mismatch(value, "a path"))?;
        heap.scan(path.tail.len())?;
        Ok(path.clone())
    }

    fn joined(mut self, heap: &mut Heap, parts: &[Value]) -> Fallible<Self> {
        for part in parts {
            let part = path_text(heap, *part)?;
            heap.step(1 + part.len() / 4)?;
            let slashes = part.len() - part.trim_start_matches('/').len();
            if slashes > 0 {
                // POSIX gives exactly two leading slashes a meaning of their own.
                self.root = if slashes == 2 { "//" } else { "/" };
                self.tail.clear();
            }
            for name in part.split('/').filter(|name| !matches!(*name, "" | ".")) {
                if !self.tail.is_empty() {
                    self.tail.push('/');
                }
                ops::append(heap, &mut self.tail, name)?;
            }
        }
        Ok(self)
    }

    fn text(&self) -> String {
        if self.root.is_empty() && self.tail.is_empty() {
            return ".".to_owned();
        }
        format!("{}{}", self.root, self.tail)
    }

    fn parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        std::iter::once(self.root).chain(self.tail.split('/')).filter(|part| !part.is_empty())
    }

    fn name(&self) -> &str {
        self.tail.rsplit('/').next().unwrap_or_default()
    }

    fn stem_and_suffix(&self) -> (&str, &str) {
        let name = self.name();
        let dot = name.rfind('.').filter(|dot| *dot > 0 && dot + 1 < name.len());
        name.split_at(dot.unwrap_or(name.len()))
    }

    fn suffixes(&self, heap: &mut Heap) -> Fallible<Value> {
        let name = self.name();
        let mut suffixes = Vec::new();
        if !name.ends_with('.') {
            for suffix in name.trim_start_matches('.').split('.').skip(1) {
                suffixes.push(heap.new_string(format!(".{suffix}"))?);
            }
        }
        heap.new_list(suffixes)
    }

    fn parent(&self) -> Self {
        let tail = self.tail.rsplit_once('/').map_or("", |(folder, _)| folder);
        Self { tail: tail.to_owned(), ..*self }
    }

    fn parents(&self, heap: &mut Heap) -> Fallible<Value> {
        let mut parents = Vec::new();
        let mut path = self.clone();
        while !path.tail.is_empty() {
            heap.scan(path.tail.len())?;
            path = path.parent();
            parents.push(heap.new_native(path.clone())?);
        }
        heap.new_tuple(parents)
    }

    fn with_name(&self, heap: &mut Heap, name: &str) -> Fallible<Value> {
        if self.tail.is_empty() {
            raise!(VALUE_ERROR, "{} has an empty name", self.repr(heap)?);
        }
        if matches!(name, "" | ".") || name.contains('/') {
            raise!(VALUE_ERROR, "Invalid name '{name}'");
        }
        let folder = self.tail.strip_suffix(self.name()).unwrap_or_default();
        heap.scan(name.len())?;
        heap.new_native(Self { tail: format!("{folder}{name}"), ..*self })
    }

    fn relative_to(&self, other: &Self) -> Option<Self> {
        if self.root != other.root {
            return None;
        }
        let mut tail = self.tail.strip_prefix(&other.tail)?;
        if !other.tail.is_empty() && !tail.is_empty() {
            tail = tail.strip_prefix('/')?;
        }
        Some(Self { class: self.class, root: "", tail: tail.to_owned() })
    }
}

impl Native for Path {
    fn class(&self) -> &'static Class {
        self.class
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        let text = heap.new_string(self.text())?;
        Ok(format!("{}({})", self.class.name, ops::repr(heap, text)?))
    }

    fn str(&self, _heap: &mut Heap) -> Fallible<String> {
        Ok(self.text())
    }

    fn json_text(&self) -> Option<String> {
        Some(self.text())
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(self.compare(heap, other)?.map(Ordering::is_eq))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        heap.scan(self.tail.len())?;
        Ok(Some(heap.hash_of((self.root, &self.tail))))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        heap.scan(self.tail.len())?;
        Ok(heap.native::<Self>(other)?.map(|other| self.parts().cmp(other.parts())))
    }

    fn binary(
        &self,
        heap: &mut Heap,
        operator: Binary,
        left: Value,
        right: Value,
    ) -> Fallible<Option<Value>> {
        for operand in [left, right] {
            if !matches!(operand, Value::Str(_)) && heap.native::<Self>(operand)?.is_none() {
                return Ok(None);
            }
        }
        if operator != Binary::Divide {
            return Ok(None);
        }
        let path = Self::empty(self.class).joined(heap, &[left, right])?;
        heap.new_native(path).map(Some)
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        heap.scan(self.tail.len())?;
        Ok(Some(match name {
            "anchor" | "root" => heap.new_str(self.root)?,
            "drive" => heap.new_str("")?,
            "name" => heap.new_str(self.name())?,
            "parent" => heap.new_native(self.parent())?,
            "parents" => self.parents(heap)?,
            "parts" => {
                let parts = self.parts().map(|part| heap.new_str(part)).collect::<Fallible<_>>()?;
                heap.new_tuple(parts)?
            }
            "stem" => heap.new_str(self.stem_and_suffix().0)?,
            "suffix" => heap.new_str(self.stem_and_suffix().1)?,
            "suffixes" => self.suffixes(heap)?,
            _ => return Ok(None),
        }))
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.tail.capacity()
    }
}

/// The path that a method's arguments spell together.
fn other_path(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Path> {
    Path::empty(&PURE).joined(heap, &[arguments.get(1)])?.joined(heap, arguments.rest)
}

fn with_suffix(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let path = Path::receiver(heap, arguments)?;
    let suffix = heap.str(arguments.get(1))?;
    if suffix.contains('/') || suffix == "." || !(suffix.is_empty() || suffix.starts_with('.')) {
        raise!(VALUE_ERROR, "Invalid suffix '{suffix}'");
    }
    let name = format!("{}{suffix}", path.stem_and_suffix().0);
    path.with_name(heap, &name)
}

fn relative_to(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let path = Path::receiver(heap, arguments)?;
    let other = other_path(heap, arguments)?;
    match path.relative_to(&other) {
        Some(relative) => heap.new_native(relative),
        None => {
            raise!(VALUE_ERROR, "'{}' is not in the subpath of '{}'", path.text(), other.text())
        }
    }
}

/// A relative pattern is matched from the right, one name at a time.
fn matches(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let path = Path::receiver(heap, arguments)?;
    let pattern = other_path(heap, arguments)?;
    let count = pattern.parts().count();
    if count == 0 {
        raise!(VALUE_ERROR, "empty pattern");
    }
    let fits = if pattern.root.is_empty() {
        count <= path.parts().count()
    } else {
        count == path.parts().count() && pattern.root == path.root
    };
    if !fits {
        return Ok(Value::Bool(false));
    }
    for (name, wanted) in path.parts().rev().zip(pattern.parts().rev()) {
        if !fnmatch::is_match(heap, name, wanted)? {
            return Ok(Value::Bool(false));
        }
    }
    Ok(Value::Bool(true))
}
