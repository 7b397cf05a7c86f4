//! The values that satisfy two schemas at once, as for `allOf`.

use super::relate::Effort;
use super::{Field, ObjectType, Rest, Type};

/// Where the exact answer is out of reach, either side will do: both admit every value of the intersection.
pub(super) fn intersect(a: &Type, b: &Type, effort: &mut Effort) -> Type {
    use Type as T;
    effort.spend(T::Any, |effort| match (a, b) {
        (T::Any, only) | (only, T::Any) => only.clone(),
        (T::Never, _) | (_, T::Never) => T::Never,
        _ if a.covers(b) => b.clone(),
        _ if b.covers(a) => a.clone(),
        (T::Recursive(_), T::Object(object)) | (T::Object(object), T::Recursive(_))
            if says_nothing(object) =>
        {
            if matches!(a, T::Recursive(_)) {
                a.clone()
            } else {
                b.clone()
            }
        }
        // A definition still being read has fields that are not known yet.
        (T::Recursive(name), _) | (_, T::Recursive(name))
            if name.upgrade().is_none_or(|known| known.body.get().is_none()) =>
        {
            T::Any
        }
        (T::Union(_) | T::Recursive(_), _) => T::union(
            a.alternatives().iter().map(|choice| intersect(choice, b, effort)).collect::<Vec<_>>(),
        ),
        (_, T::Union(_) | T::Recursive(_)) => T::union(
            b.alternatives().iter().map(|choice| intersect(a, choice, effort)).collect::<Vec<_>>(),
        ),
        (T::List(a), T::List(b)) => T::list(intersect(a, b, effort)),
        (tuple @ T::Tuple(_), T::List(_) | T::Tuple(_)) | (T::List(_), tuple @ T::Tuple(_)) => {
            tuple.clone()
        }
        (T::Object(a), T::Object(b)) => T::object(intersect_objects(a, b, effort)),
        _ => T::Never,
    })
}

fn says_nothing(object: &ObjectType) -> bool {
    object.fields.is_empty() && matches!(object.rest, Rest::Unstated)
}

fn intersect_objects(a: &ObjectType, b: &ObjectType, effort: &mut Effort) -> ObjectType {
    let mut fields = a.fields.clone();
    for (name, theirs) in &b.fields {
        let field = fields.get(name).map_or(theirs.clone(), |ours| Field {
            ty: intersect(&ours.ty, &theirs.ty, effort),
            optional: ours.optional && theirs.optional,
            note: ours.note.clone().or(theirs.note.clone()),
        });
        fields.insert(name.clone(), field);
    }
    let firmness = |rest: &&Rest| match rest {
        Rest::Unstated => 0,
        Rest::Unlisted => 1,
        Rest::Open { .. } => 2,
        Rest::Closed => 3,
    };
    ObjectType { fields, rest: std::cmp::max_by_key(&a.rest, &b.rest, firmness).clone() }
}
