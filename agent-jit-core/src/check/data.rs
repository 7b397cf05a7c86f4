//! Between shapes and schemas: what a tool gives, what a tool takes, and how a message shows it.

use super::heap::{Heap, Site};
use super::record::Presence;
use super::sequences::SequenceClass;
use super::shape::{DictId, Flags, Part, SequenceId, Shape};
use crate::types::{Field, Kinds, ObjectType, Rest, Scalar, Type};

/// How many types one question may visit. When they are used up, the answer rejects nothing.
const MAX_VISITS: u32 = 400;
/// How deep one question may go.
const MAX_DEPTH: u8 = 24;
/// How many levels of a shape a message shows.
const SHOWN_DEPTH: u8 = 3;

impl<'m> Heap<'m> {
    /// The shape of a tool's data. All data of one schema shares its nodes.
    pub(super) fn data(&mut self, ty: &'m Type) -> Shape<'m> {
        self.data_within(ty, MAX_DEPTH, &mut { MAX_VISITS })
    }

    fn data_within(&mut self, ty: &'m Type, depth: u8, visits: &mut u32) -> Shape<'m> {
        if depth == 0 || *visits == 0 {
            return Shape::any();
        }
        *visits -= 1;
        let flags = match ty {
            Type::Any => return Shape::any(),
            Type::Never => return Shape::never(),
            Type::Null => Flags::NONE,
            Type::Bool => Flags::BOOL,
            Type::Int => Flags::INT,
            Type::Num => Flags::NUMBER,
            Type::Str => Flags::STR,
            Type::Literal(scalar) => match scalar {
                Scalar::Text(text) => return Shape::from(Part::Member(text)).or(Flags::DATA),
                Scalar::Bool(_) => Flags::BOOL,
                Scalar::Number(_) => Flags::NUMBER,
            },
            Type::List(item) => return self.data_list(item),
            Type::Tuple(items) => {
                let shapes: Vec<_> =
                    items.iter().map(|item| self.data_within(item, depth - 1, visits)).collect();
                return self.fixed(Site::new(&**items, 0), SequenceClass::List, &shapes);
            }
            Type::Object(object) => return self.data_dict(object),
            Type::Union(choices) => {
                let each = choices.iter().map(|choice| self.data_within(choice, depth - 1, visits));
                return each.collect();
            }
            Type::Recursive(name) => {
                let body = self.module.tools.iter().find_map(|tool| tool.result.definition(name));
                return body.map_or(Shape::any(), |body| self.data_within(body, depth - 1, visits));
            }
        };
        (flags | Flags::DATA).into()
    }

    fn data_list(&mut self, item: &'m Type) -> Shape<'m> {
        let known = self.sequences.len();
        let id = self.sequence_at(Site::new(item, 0), SequenceClass::List, None);
        if let Some(new) = self.sequences.get_mut(known) {
            new.unread_items = Some(item);
        }
        Shape::from(Part::Sequence(id)).or(Flags::DATA)
    }

    fn data_dict(&mut self, object: &'m ObjectType) -> Shape<'m> {
        let id = self.dict_at(Site::new(object, 0));
        if let Some(dict) = self.dict(id) {
            dict.schema = Some(object);
        }
        Shape::from(Part::Dict(id)).or(Flags::DATA)
    }

    /// Whether some value of `shape` would do for `wanted`. `None` counts only where it is taken.
    pub(super) fn fits(&mut self, shape: &Shape<'m>, wanted: &Type) -> bool {
        Fitting { heap: self, visits: MAX_VISITS, depth: 0 }.fits(shape, wanted)
    }

    /// The shape for a message, such as `list<{id: int}>`.
    pub(super) fn describe(&mut self, shape: &Shape<'m>) -> String {
        // Schemas have no names for the classes that JSON lacks.
        let mut names = Vec::new();
        let json = shape.filtered(Flags::BYTES, |part| {
            let name = match part {
                Part::Instance(class) => class.name,
                Part::Sequence(id) if self.class_of(id) != SequenceClass::List => {
                    self.class_of(id).class().map_or("an iterable", |class| class.name)
                }
                _ if part.is_callable() => "a function",
                _ => return true,
            };
            names.push(name.to_owned());
            false
        });
        names.dedup();
        if shape.has(Flags::BYTES) {
            names.push("bytes".to_owned());
        }
        if names.is_empty() || !json.is_never() {
            names.push(self.shown_type(&json, SHOWN_DEPTH, &mut { MAX_VISITS }).to_string());
        }
        names.join(" | ")
    }

    /// As [`Self::describe`], with constants shown by their kind.
    pub(super) fn describe_kind(&mut self, shape: &Shape<'m>) -> String {
        self.describe(&shape.clone().or(shape.scalars()))
    }

    fn shown_type(&mut self, shape: &Shape<'m>, depth: u8, visits: &mut u32) -> Type {
        if shape.is_any() || *visits == 0 {
            return Type::Any;
        }
        *visits -= 1;
        let mut choices = Vec::new();
        for part in shape.parts() {
            choices.push(match part {
                Part::Text(text) | Part::Member(text) => Type::Literal(Scalar::Text(text.into())),
                Part::Integer(integer) => Type::Literal(Scalar::Number(integer.into())),
                Part::Sequence(id) if depth > 0 => {
                    let items = self.items(id);
                    Type::list(self.shown_type(&items, depth - 1, visits))
                }
                Part::Dict(id) if depth > 0 => self.shown_dict(id, depth - 1, visits),
                _ => Type::Any,
            });
        }
        let scalars = [
            (Flags::STR | Flags::BYTES, Type::Str),
            (Flags::INT, Type::Int),
            (Flags::FLOAT, Type::Num),
            (Flags::BOOL, Type::Bool),
            (Flags::NONE, Type::Null),
        ];
        for (flags, ty) in scalars {
            if shape.flags.meets(flags) {
                choices.push(ty);
            }
        }
        Type::union(choices)
    }

    fn shown_dict(&mut self, id: DictId, depth: u8, visits: &mut u32) -> Type {
        let record = self.contents(id);
        let mut object = ObjectType::default();
        for (name, field) in &record.fields {
            let ty = self.shown_type(&field.shape, depth, visits);
            let is_sure = field.presence == Presence::Always;
            let field = if is_sure { Field::required(ty) } else { Field::optional(ty) };
            object.fields.insert((*name).into(), field);
        }
        if !record.keys.is_never() {
            let value = self.shown_type(&record.values, depth, visits);
            object.rest = Rest::Open { value };
        }
        Type::object(object)
    }
}

struct Fitting<'h, 'm> {
    heap: &'h mut Heap<'m>,
    visits: u32,
    depth: u8,
}

impl<'m> Fitting<'_, 'm> {
    fn fits(&mut self, shape: &Shape<'m>, wanted: &Type) -> bool {
        if !shape.is_known() || self.visits == 0 || self.depth >= MAX_DEPTH {
            return true;
        }
        self.visits -= 1;
        self.depth += 1;
        let fits = match wanted {
            Type::Union(_) | Type::Recursive(_) => {
                wanted.alternatives().iter().any(|choice| self.fits(shape, choice))
            }
            Type::Any => true,
            Type::Never => false,
            _ => {
                wanted.may_be(kinds_of(shape.flags))
                    || shape.parts().any(|part| self.part_fits(part, wanted))
            }
        };
        self.depth -= 1;
        fits
    }

    fn part_fits(&mut self, part: Part<'m>, wanted: &Type) -> bool {
        match (part, wanted) {
            (Part::Text(text) | Part::Member(text), Type::Literal(member)) => {
                member.as_text() == Some(text)
            }
            (Part::Text(_) | Part::Member(_), _) => wanted.may_be(Kinds::TEXT),
            (Part::Integer(integer), Type::Literal(member)) => {
                *member == Scalar::Number(integer.into())
            }
            (Part::Integer(_), _) => wanted.may_be(Kinds::NUMBER),
            (Part::Sequence(id), Type::List(item)) => {
                let items = self.heap.items(id);
                self.fits(&items, item) && self.positions_fit(id, std::iter::repeat(&**item))
            }
            (Part::Sequence(id), Type::Tuple(items)) => self.positions_fit(id, items.iter()),
            (Part::Dict(id), Type::Object(object)) => self.dict_fits(id, object),
            // A date or a decimal is sent as text.
            (Part::Instance(_), _) => wanted.may_be(Kinds::TEXT),
            _ => false,
        }
    }

    fn positions_fit<'t>(
        &mut self,
        id: SequenceId,
        wanted: impl Iterator<Item = &'t Type>,
    ) -> bool {
        let positions = self.heap.positions(id).unwrap_or_default();
        positions.iter().zip(wanted).all(|(item, wanted)| self.fits(item, wanted))
    }

    fn dict_fits(&mut self, id: DictId, wanted: &ObjectType) -> bool {
        let record = self.heap.contents(id);
        // Keys that are not strings become strings in JSON.
        let is_complete = !record.keys.is_never()
            || (wanted.fields.iter())
                .all(|(name, field)| field.optional || record.fields.contains_key(name.as_str()));
        let mut sure_fields = (record.fields.iter())
            .filter(|(_, field)| field.presence == Presence::Always && !field.may_be_removed);
        is_complete
            && sure_fields.all(|(name, field)| match (wanted.fields.get(*name), &wanted.rest) {
                (Some(Field { ty, .. }), _) | (None, Rest::Open { value: ty }) => {
                    self.fits(&field.shape, ty)
                }
                (None, rest) => !matches!(rest, Rest::Closed),
            })
    }
}

/// The kinds of JSON that these scalars become.
fn kinds_of(flags: Flags) -> Kinds {
    let pairs = [
        (Flags::NONE, Kinds::NULL),
        (Flags::BOOL, Kinds::BOOL),
        (Flags::NUMBER, Kinds::NUMBER),
        (Flags::STR | Flags::BYTES, Kinds::TEXT),
    ];
    let mut kinds = Kinds::NONE;
    for (flag, kind) in pairs {
        if flags.meets(flag) {
            kinds = kinds | kind;
        }
    }
    kinds
}
