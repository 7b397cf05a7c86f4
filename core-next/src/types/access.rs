//! The types of a value's parts.

use smol_str::SmolStr;

use super::{Field, Kinds, ObjectType, Rest, Type};

/// What reading a field gives.
pub(crate) enum Lookup {
    /// A schema or the program names it. Where it is absent it reads as null, and the type says so.
    Declared(Type),
    /// Only the data can tell whether it is there.
    Dynamic(Type),
    Missing,
}

impl ObjectType {
    fn lookup(&self, name: &str) -> Lookup {
        match self.fields.get(name) {
            Some(Field { ty: Type::Never, optional: true, .. }) => Lookup::Missing,
            Some(Field { ty, optional: true, .. }) => Lookup::Declared(ty.clone().or_null()),
            Some(field) => Lookup::Declared(field.ty.clone()),
            None => self.other_fields().map_or(Lookup::Missing, Lookup::Dynamic),
        }
    }

    /// The type of fields that are not declared, if reading one is allowed.
    pub(crate) fn other_fields(&self) -> Option<Type> {
        self.rest.readable(!self.fields.is_empty())
    }

    /// Adds the fields of `later`, which win where both have one.
    pub(crate) fn overwrite(&mut self, later: &Self) {
        if let Some(other) = later.other_fields() {
            self.fields.values_mut().for_each(|field| field.ty = field.ty.join(&other));
        }
        let (had_others, rest) = (self.other_fields(), self.joined_rest(later));
        for (name, new) in &later.fields {
            let field = match (new.optional, self.fields.get(name)) {
                (false, _) => new.clone(),
                (true, Some(old)) => Field {
                    ty: old.ty.join(&new.ty),
                    may_be_stray_null: old.may_be_stray_null || new.may_be_stray_null,
                    ..old.clone()
                },
                (true, None) => Field {
                    ty: had_others.as_ref().map_or(new.ty.clone(), |other| other.join(&new.ty)),
                    ..new.clone()
                },
            };
            self.fields.insert(name.clone(), field);
        }
        self.rest = rest;
        self.from_schema |= later.from_schema;
    }

    /// Whether a schema fixes its fields, so that it is one thing and not a collection.
    pub(crate) fn is_record(&self) -> bool {
        self.from_schema && self.other_fields().is_none()
    }

    pub(crate) fn all_optional(mut self) -> Self {
        self.fields.values_mut().for_each(|field| field.optional = true);
        self
    }
}

impl Type {
    /// A field of an object, or with `through_lists` of each item of a list.
    fn find_field(&self, name: &str, through_lists: u8) -> Lookup {
        if let Self::Object(object) = self {
            return object.lookup(name);
        }
        let (mut ty, mut declared, mut dynamic, mut lacking) = (Self::Never, false, false, false);
        for choice in self.alternatives() {
            let found = match &choice {
                Self::Any | Self::Never => Lookup::Dynamic(choice.clone()),
                Self::Object(object) => object.lookup(name),
                Self::List(_) | Self::Tuple(_) if through_lists > 0 => {
                    match choice.item().find_field(name, through_lists - 1) {
                        Lookup::Declared(item) => Lookup::Declared(Self::list(item)),
                        Lookup::Dynamic(item) => Lookup::Dynamic(Self::list(item)),
                        Lookup::Missing => Lookup::Missing,
                    }
                }
                _ => continue,
            };
            match found {
                Lookup::Declared(part) => (ty, declared) = (ty.join(&part), true),
                Lookup::Dynamic(part) => (ty, dynamic) = (ty.join(&part), true),
                Lookup::Missing => lacking = true,
            }
        }
        match (declared, dynamic) {
            (true, _) => Lookup::Declared(if lacking || dynamic { ty.or_null() } else { ty }),
            (false, true) => Lookup::Dynamic(ty),
            (false, false) => Lookup::Missing,
        }
    }

    /// What `.name` gives. On a list it gives that field of each item.
    pub(crate) fn field(&self, name: &str) -> Lookup {
        self.find_field(name, 8)
    }

    /// A field of this value itself, not of its items.
    pub(crate) fn own_field(&self, name: &str) -> Lookup {
        self.find_field(name, 0)
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        matches!(self.own_field(name), Lookup::Declared(_))
    }

    /// Whether a null read from this declared field is one that a schema or a literal put there.
    pub(crate) fn declares_null_of(&self, name: &str) -> bool {
        let is_sure = |field: &Field| !field.may_be_stray_null && !matches!(field.ty, Self::Any);
        self.alternatives().iter().all(|choice| match choice {
            Self::Object(object) => object.fields.get(name).is_none_or(is_sure),
            other => !matches!(other, Self::Any),
        })
    }

    /// A field of exactly this name, or else the end of the dotted path.
    pub(crate) fn key_path(&self, path: &str) -> Lookup {
        let step = |holder: Lookup, name| match holder {
            Lookup::Declared(ty) | Lookup::Dynamic(ty) => ty.own_field(name),
            Lookup::Missing => Lookup::Missing,
        };
        match (self.own_field(path), path.split('.').fold(Lookup::Declared(self.clone()), step)) {
            (exact @ Lookup::Declared(_), _) | (exact, Lookup::Missing) => exact,
            (_, nested) => nested,
        }
    }

    pub(crate) fn optional_fields(&self) -> Vec<SmolStr> {
        let mut names = Vec::new();
        for choice in self.alternatives() {
            if let Self::Object(object) = choice {
                names.extend(
                    object
                        .fields
                        .iter()
                        .filter(|(_, field)| field.optional)
                        .map(|(name, _)| name.clone()),
                );
            }
        }
        names
    }

    /// The declared fields, for messages. Those of a list are its items'.
    pub(crate) fn field_names(&self) -> Vec<SmolStr> {
        let mut holder = self.clone();
        for _ in 0..8 {
            holder = if holder.is(Kinds::LIST) { holder.item() } else { break };
        }
        let declared = holder.as_object().fields.into_iter();
        declared
            .filter(|(_, field)| !matches!(field.ty, Self::Never))
            .map(|(name, _)| name)
            .collect()
    }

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

    fn joined_parts(&self, part: impl Fn(&Self) -> Self) -> Self {
        Self::join_all(
            self.alternatives()
                .iter()
                .map(|choice| if matches!(choice, Self::Any) { Self::Any } else { part(choice) }),
        )
    }

    /// What a loop over this visits: a list's items, or an object's keys.
    pub(crate) fn item(&self) -> Self {
        if let Self::List(item) = self {
            return Self::clone(item);
        }
        self.joined_parts(|choice| match choice {
            Self::List(item) => Self::clone(item),
            Self::Tuple(items) => Self::join_all(items.iter().cloned()),
            Self::Object(object) => match &object.rest {
                Rest::Open { key, .. } if object.fields.is_empty() => key.clone(),
                Rest::Open { key, .. } => key.join(&Self::Str),
                _ => Self::Str,
            },
            _ => Self::Never,
        })
    }

    /// What an index that is not known until run time gives.
    pub(crate) fn any_part(&self) -> Self {
        self.joined_parts(|choice| match choice {
            Self::Object(object) => {
                let fields = object.fields.values().map(|field| field.ty.clone());
                Self::join_all(fields.chain(object.other_fields()))
            }
            text if text.is(Kinds::TEXT) => Self::Str,
            other => other.item(),
        })
    }

    /// The item at a known position, which counts from the end if negative.
    pub(crate) fn part_at(&self, position: i64) -> Self {
        self.joined_parts(|choice| match choice {
            Self::Tuple(items) => {
                let from_start = if position < 0 {
                    position.saturating_add_unsigned(items.len() as u64)
                } else {
                    position
                };
                usize::try_from(from_start)
                    .ok()
                    .and_then(|index| items.get(index))
                    .cloned()
                    .unwrap_or_default()
            }
            other => other.any_part(),
        })
    }

    /// A list with items like this one's, in any number and order.
    pub(crate) fn relisted(&self) -> Self {
        if matches!(self, Self::List(_)) { self.clone() } else { Self::list(self.item()) }
    }
}
