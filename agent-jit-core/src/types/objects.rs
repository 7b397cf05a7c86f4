//! A type's objects, taken as one.

use super::{Kinds, ObjectType, Rest, Type};

impl ObjectType {
    /// The type of fields that are not declared, if reading one is allowed.
    pub(crate) fn other_fields(&self) -> Option<Type> {
        match &self.rest {
            Rest::Closed => None,
            Rest::Unlisted if !self.fields.is_empty() => None,
            Rest::Unlisted | Rest::Unstated => Some(Type::Any),
            Rest::Open { value } => Some(value.clone()),
        }
    }
}

impl Type {
    /// The objects among this type's values, as one.
    pub(crate) fn as_object(&self) -> ObjectType {
        let objects = self.alternatives().into_iter().filter(|choice| choice.may_be(Kinds::OBJECT));
        match Self::join_all(objects) {
            Self::Object(object) => ObjectType::clone(&object),
            _ => ObjectType { rest: Rest::Unstated, ..ObjectType::default() },
        }
    }

    /// An input schema's type as one parameter list. It takes undeclared names only if the schema
    /// says that it does, or declares nothing at all.
    pub(crate) fn as_parameters(&self) -> ObjectType {
        let objects: Vec<_> =
            (self.alternatives().iter())
                .filter_map(|choice| {
                    if let Self::Object(object) = choice { Some(object.clone()) } else { None }
                })
                .collect();
        let mut parameters = self.as_object();
        for (name, field) in &mut parameters.fields {
            // An alternative that is silent on a name accepts anything for it.
            if objects.iter().any(|object| {
                !object.fields.contains_key(name) && !matches!(object.rest, Rest::Closed)
            }) {
                field.ty = Self::Any;
            }
        }
        if !parameters.fields.is_empty()
            && !objects.iter().any(|object| matches!(object.rest, Rest::Open { .. }))
        {
            parameters.rest = Rest::Closed;
        }
        parameters
    }
}
