//! `int | None`, which `isinstance` takes in place of a tuple.

use crate::value::{Class, Fallible, Heap, Native, Value, class};

static UNION: Class = Class::new("UnionType");

/// Two classes or more, each once.
#[derive(Debug)]
pub(crate) struct Union(pub(crate) Vec<&'static Class>);

impl Native for Union {
    fn class(&self) -> &'static Class {
        &UNION
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        let name = |class: &&Class| if **class == class::NONE_TYPE { "None" } else { class.name };
        Ok(self.0.iter().map(name).collect::<Vec<_>>().join(" | "))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        let Some(Self(others)) = heap.native(other)? else { return Ok(None) };
        Ok(Some(others.len() == self.0.len() && others.iter().all(|other| self.0.contains(other))))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self.0.len())))
    }
}

/// `a | b`, if both stand for classes.
pub(super) fn join(heap: &mut Heap, a: Value, b: Value) -> Fallible<Option<Value>> {
    if a.is_none() && b.is_none() {
        return Ok(None);
    }
    let mut classes = Vec::new();
    for operand in [a, b] {
        let members = match (operand, heap.native(operand)?) {
            (Value::None, _) => vec![&class::NONE_TYPE],
            (Value::Class(class), _) => vec![class],
            (_, Some(Union(members))) => members.clone(),
            _ => return Ok(None),
        };
        for member in members {
            if !classes.contains(&member) {
                classes.push(member);
            }
        }
    }
    match *classes {
        [only] => Ok(Some(Value::Class(only))),
        _ => heap.new_native(Union(classes)).map(Some),
    }
}
