//! Whether two types share a value, and the one type that covers both.

use super::{Field, ObjectType, Rest, Type};

/// Recursive and heavily shared types could take for ever. When the fuel or the depth runs out, the
/// answer is the one that rejects nothing.
pub(super) struct Effort {
    fuel: u32,
    depth: u8,
}

impl Effort {
    pub(super) fn new() -> Self {
        Self { fuel: 5_000, depth: 0 }
    }

    pub(super) fn spend<T>(&mut self, exhausted: T, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.fuel == 0 || self.depth > super::MAX_DEPTH {
            return exhausted;
        }
        (self.fuel, self.depth) = (self.fuel - 1, self.depth + 1);
        let result = work(self);
        self.depth -= 1;
        result
    }
}

impl Type {
    /// Whether some value has both types. Lists count as disjoint when their items are, although the
    /// empty list has both.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        overlaps(self, other, &mut Effort::new())
    }

    /// One type for the values of all. Objects unite their fields, the partial ones optional.
    pub(crate) fn join_all(types: impl IntoIterator<Item = Self>) -> Self {
        types
            .into_iter()
            .reduce(|all, next| join(&all, &next, &mut Effort::new()))
            .unwrap_or(Self::Never)
    }
}

fn overlaps(a: &Type, b: &Type, effort: &mut Effort) -> bool {
    use Type as T;
    effort.spend(true, |effort| match (a, b) {
        (T::Any | T::Never, _) | (_, T::Any | T::Never) => true,
        _ if a.covers(b) || b.covers(a) => true,
        (T::Union(_) | T::Recursive(_), _) => {
            a.alternatives().iter().any(|choice| overlaps(choice, b, effort))
        }
        (_, T::Union(_) | T::Recursive(_)) => overlaps(b, a, effort),
        (T::Literal(a), T::Literal(b)) => a == b,
        (T::List(a), T::List(b)) => overlaps(a, b, effort),
        (T::Tuple(items), T::List(item)) | (T::List(item), T::Tuple(items)) => {
            items.iter().all(|each| overlaps(each, item, effort))
        }
        (T::Tuple(a), T::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| overlaps(a, b, effort))
        }
        (T::Object(a), T::Object(b)) => {
            allows_required(a, b, effort) && allows_required(b, a, effort)
        }
        _ => false,
    })
}

/// Whether `object` has room for every field that `other` always has.
fn allows_required(object: &ObjectType, other: &ObjectType, effort: &mut Effort) -> bool {
    other.fields.iter().filter(|(_, field)| !field.optional).all(|(name, needed)| {
        match (object.fields.get(name), &object.rest) {
            (Some(Field { ty, .. }), _) | (None, Rest::Open { value: ty }) => {
                overlaps(ty, &needed.ty, effort)
            }
            (None, rest) => !matches!(rest, Rest::Closed),
        }
    })
}

fn join(a: &Type, b: &Type, effort: &mut Effort) -> Type {
    effort.spend(Type::Any, |effort| match (a, b) {
        (Type::Any, _) | (_, Type::Any) => Type::Any,
        (Type::Never, only) | (only, Type::Never) => only.clone(),
        _ if a.covers(b) => a.clone(),
        _ => {
            let (mut scalars, mut list, mut object) = (Vec::new(), None, None);
            for choice in a.alternatives().into_iter().chain(b.alternatives()) {
                match choice {
                    Type::List(_) | Type::Tuple(_) => {
                        list = Some(
                            list.map_or(choice.clone(), |list| join_lists(&list, &choice, effort)),
                        )
                    }
                    Type::Object(next) => {
                        object = Some(match object {
                            Some(Type::Object(known)) => {
                                let joined = join_objects(&known, &next, effort);
                                if joined.fields.len() > super::MAX_FIELDS {
                                    Type::Any
                                } else {
                                    Type::object(joined)
                                }
                            }
                            Some(other) => other,
                            None => Type::Object(next),
                        })
                    }
                    scalar => scalars.push(scalar),
                }
            }
            Type::union(object.into_iter().chain(list).chain(scalars))
        }
    })
}

fn join_lists(a: &Type, b: &Type, effort: &mut Effort) -> Type {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
            Type::tuple(a.iter().zip(b.iter()).map(|(a, b)| join(a, b, effort)).collect())
        }
        _ => {
            let items = [a, b].into_iter().flat_map(|list| match list {
                Type::Tuple(items) => items.as_slice(),
                Type::List(item) => std::slice::from_ref(&**item),
                other => std::slice::from_ref(other),
            });
            Type::list(items.fold(Type::Never, |all, item| join(&all, item, effort)))
        }
    }
}

fn join_objects(a: &ObjectType, b: &ObjectType, effort: &mut Effort) -> ObjectType {
    let mut joined = ObjectType { rest: a.joined_rest(b, effort), ..ObjectType::default() };
    for (own, other) in [(a, b), (b, a)] {
        for (name, field) in &own.fields {
            joined.fields.entry(name.clone()).or_insert_with(|| {
                let theirs = other.fields.get(name).cloned();
                let theirs = theirs.unwrap_or_else(|| {
                    Field::optional(other.other_fields().unwrap_or(Type::Never))
                });
                let ty = join(&field.ty, &theirs.ty, effort);
                Field {
                    ty,
                    optional: field.optional || theirs.optional,
                    note: field.note.clone().or(theirs.note),
                }
            });
        }
    }
    joined
}

impl ObjectType {
    fn joined_rest(&self, other: &Self, effort: &mut Effort) -> Rest {
        match (self.other_fields(), other.other_fields()) {
            (None, None) if matches!((&self.rest, &other.rest), (Rest::Closed, Rest::Closed)) => {
                Rest::Closed
            }
            (None, None) => Rest::Unlisted,
            (a, b) => Rest::Open {
                value: join(&a.unwrap_or(Type::Never), &b.unwrap_or(Type::Never), effort),
            },
        }
    }
}
