//! The values that a schema is sure to accept, in a form that is checked in the same pass as their size.
//!
//! An outline may leave valid values out, but never lets an invalid one in. Whatever it leaves out goes
//! to the validator, which alone refuses values and says why.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde_json::{Map, Number, Value as Json};

use crate::json::{Expectation, is_same_name};
use crate::types::Kinds;

/// Keywords that constrain nothing. Formats are not validated.
const ANNOTATIONS: [&str; 11] = [
    "title",
    "description",
    "default",
    "examples",
    "format",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$comment",
    "$defs",
    "definitions",
];

/// References are copied in, so these bound a schema that repeats or contains itself.
const MAX_PARTS: usize = 2_000;
const MAX_DEPTH: usize = 16;
const ENUM_MEMBERS_PER_PART: usize = 8;

#[derive(Debug)]
pub(crate) struct Outline {
    kinds: Kinds,
    numbers: Numbers,
    texts: Option<HashSet<String>>,
    items: Option<Box<Self>>,
    fields: Option<Box<Fields>>,
}

#[derive(Debug, Clone, Copy)]
struct Numbers {
    are_whole: bool,
    bounds: Option<(f64, f64)>,
}

#[derive(Debug)]
struct Fields {
    /// With whether each is required.
    named: IndexMap<String, (Outline, bool), RandomState>,
    required: usize,
    others: Outline,
}

static ANYTHING: Outline = Outline::of(Kinds::ANY);

impl Outline {
    /// `schema` must be one that the validator accepted.
    pub(super) fn new(schema: &Json) -> Self {
        Reader { root: schema, parts: 0 }.read(schema, 0)
    }

    const fn of(kinds: Kinds) -> Self {
        let numbers = Numbers { are_whole: false, bounds: None };
        Self { kinds, numbers, texts: None, items: None, fields: None }
    }

    /// Each kind of value follows the first of the two that has it, so that no check ever backtracks.
    fn or(self, other: Self) -> Self {
        let has = |kind| self.kinds.meets(kind);
        Self {
            numbers: if has(Kinds::NUMBER) { self.numbers } else { other.numbers },
            texts: if has(Kinds::TEXT) { self.texts } else { other.texts },
            items: if has(Kinds::LIST) { self.items } else { other.items },
            fields: if has(Kinds::OBJECT) { self.fields } else { other.fields },
            kinds: self.kinds | other.kinds,
        }
    }
}

impl Numbers {
    #[inline]
    fn include(self, number: &Number) -> bool {
        // Past this, comparing as floats could round.
        const EXACT: f64 = (1_u64 << 53) as f64;
        let is_within = |(least, most)| {
            number.as_f64().is_some_and(|n| n.abs() < EXACT && (least..=most).contains(&n))
        };
        !(self.are_whole && number.is_f64()) && self.bounds.is_none_or(is_within)
    }
}

impl Expectation for &Outline {
    #[inline(always)]
    fn allows(self, json: &Json) -> bool {
        match json {
            Json::Null => self.kinds.meets(Kinds::NULL),
            Json::Bool(_) => self.kinds.meets(Kinds::BOOL),
            Json::Number(number) => self.kinds.meets(Kinds::NUMBER) && self.numbers.include(number),
            Json::String(text) => {
                self.kinds.meets(Kinds::TEXT)
                    && self.texts.as_ref().is_none_or(|texts| texts.contains(text))
            }
            Json::Array(_) => self.kinds.meets(Kinds::LIST),
            Json::Object(_) => self.kinds.meets(Kinds::OBJECT),
        }
    }

    fn item(self) -> Self {
        self.items.as_deref().unwrap_or(&ANYTHING)
    }

    #[inline]
    fn field(self, position: usize, name: &str) -> (Self, bool) {
        let Some(fields) = &self.fields else { return (&ANYTHING, false) };
        // Tools mostly write their fields in the schema's order.
        let in_place =
            fields.named.get_index(position).filter(|(known, _)| is_same_name(known, name));
        let found = in_place.map(|(_, field)| field).or_else(|| fields.named.get(name));
        found.map_or((&fields.others, false), |(outline, is_required)| (outline, *is_required))
    }

    fn required_fields(self) -> usize {
        self.fields.as_ref().map_or(0, |fields| fields.required)
    }
}

struct Reader<'s> {
    root: &'s Json,
    parts: usize,
}

impl<'s> Reader<'s> {
    fn read(&mut self, schema: &'s Json, depth: usize) -> Outline {
        self.parts += 1;
        let outline = match schema {
            Json::Bool(true) => Some(Outline::of(Kinds::ANY)),
            Json::Object(keywords) if depth < MAX_DEPTH && self.parts <= MAX_PARTS => {
                self.read_keywords(keywords, depth)
            }
            _ => None,
        };
        outline.unwrap_or(Outline::of(Kinds::NONE))
    }

    /// Nothing if there is a keyword that an outline cannot vouch for.
    fn read_keywords(&mut self, keywords: &'s Map<String, Json>, depth: usize) -> Option<Outline> {
        let constrains =
            |name: &str| !(ANNOTATIONS.contains(&name) || (depth == 0 && name == "$schema"));
        let constraints: Vec<_> = keywords.iter().filter(|(name, _)| constrains(name)).collect();
        let (mut outline, mut excluded) = (Outline::of(Kinds::ANY), Kinds::NONE);
        for (keyword, value) in &constraints {
            match keyword.as_str() {
                "$ref" if constraints.len() == 1 => {
                    return Some(self.read(self.definition(value)?, depth + 1));
                }
                "anyOf" if constraints.len() == 1 => {
                    return value
                        .as_array()?
                        .iter()
                        .map(|one| self.read(one, depth + 1))
                        .reduce(Outline::or);
                }
                "type" => (outline.kinds, outline.numbers.are_whole) = read_type(value),
                "enum" => {
                    let members = value.as_array()?;
                    self.parts += members.len() / ENUM_MEMBERS_PER_PART;
                    outline.texts =
                        Some(members.iter().filter_map(Json::as_str).map(Into::into).collect());
                    let null =
                        if members.contains(&Json::Null) { Kinds::NULL } else { Kinds::NONE };
                    excluded = Kinds::ANY.without(Kinds::TEXT | null);
                }
                "minimum" => {
                    outline.numbers.bounds.get_or_insert((f64::MIN, f64::MAX)).0 = value.as_f64()?
                }
                "maximum" => {
                    outline.numbers.bounds.get_or_insert((f64::MIN, f64::MAX)).1 = value.as_f64()?
                }
                "items" => outline.items = Some(Box::new(self.read(value, depth + 1))),
                "properties" | "required" | "additionalProperties" if outline.fields.is_some() => {}
                "properties" | "required" | "additionalProperties" => {
                    outline.fields = Some(Box::new(self.read_fields(keywords, depth + 1)?));
                }
                _ => return None,
            }
        }
        Some(Outline { kinds: outline.kinds.without(excluded), ..outline })
    }

    fn read_fields(&mut self, keywords: &'s Map<String, Json>, depth: usize) -> Option<Fields> {
        let others = keywords.get("additionalProperties").unwrap_or(&Json::Bool(true));
        let mut named = IndexMap::default();
        for (name, schema) in
            keywords.get("properties").and_then(Json::as_object).into_iter().flatten()
        {
            named.insert(name.clone(), (self.read(schema, depth), false));
        }
        for name in keywords.get("required").and_then(Json::as_array).into_iter().flatten() {
            named
                .entry(name.as_str()?.to_owned())
                .or_insert_with(|| (self.read(others, depth), true))
                .1 = true;
        }
        let required = named.values().filter(|(_, is_required)| *is_required).count();
        Some(Fields { named, required, others: self.read(others, depth) })
    }

    /// Only a plainly named definition at the top, which no `$id` or escape can give another meaning.
    fn definition(&self, reference: &Json) -> Option<&'s Json> {
        let (section, name) = reference.as_str()?.strip_prefix("#/")?.split_once('/')?;
        let is_plain =
            matches!(section, "$defs" | "definitions") && !name.contains(['/', '~', '%']);
        self.root.get(section)?.get(name).filter(|_| is_plain)
    }
}

/// The kinds that `type` names, and whether its numbers are integers.
fn read_type(names: &Json) -> (Kinds, bool) {
    let names = names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice);
    let kinds = names.iter().map(|name| match name.as_str() {
        Some("null") => Kinds::NULL,
        Some("boolean") => Kinds::BOOL,
        Some("integer" | "number") => Kinds::NUMBER,
        Some("string") => Kinds::TEXT,
        Some("array") => Kinds::LIST,
        Some("object") => Kinds::OBJECT,
        _ => Kinds::NONE,
    });
    (kinds.fold(Kinds::NONE, Kinds::or), !names.iter().any(|name| name == "number"))
}

#[cfg(test)]
mod tests;
