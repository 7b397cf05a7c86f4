//! JSON Schema to types. Bounds and patterns are left to the validator; nothing is ever fetched.

use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use jsonschema::Draft;
use serde_json::{Map, Value as Json};

use super::intersect::intersect;
use super::relate::Effort;
use super::{Definition, Field, Kinds, MAX_DEPTH, ObjectType, Rest, Scalar, Type};
use crate::wording::{preview, summary};

/// A schema that has `properties` but no `type` constrains objects and accepts everything else. That
/// matters when checking what is sent; elsewhere it is read as its author meant it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    CheckArguments,
    CheckResult,
    DescribeArguments,
    DescribeResult,
}

impl Purpose {
    fn is_check(self) -> bool {
        matches!(self, Self::CheckArguments | Self::CheckResult)
    }
}

/// A schema's type, with the recursive definitions that it refers to.
#[derive(Debug, Default)]
pub(crate) struct SchemaType {
    pub(crate) ty: Type,
    definitions: Vec<Arc<Definition>>,
}

impl SchemaType {
    /// The type that a [`Type::Recursive`] of this schema stands for.
    pub(crate) fn definition(&self, name: &Weak<Definition>) -> Option<&Type> {
        self.definitions.iter().find(|known| Arc::as_ptr(known) == name.as_ptr())?.body.get()
    }

    /// Reads a schema in the draft that it names, or else in the newest.
    pub(crate) fn new(schema: &Json, purpose: Purpose) -> Self {
        Self::in_draft(schema, Draft::default().detect(schema), purpose)
    }

    /// For checking, the draft must be the validator's, or the type may refuse what is valid.
    pub(crate) fn in_draft(schema: &Json, draft: Draft, purpose: Purpose) -> Self {
        let mut reader = Reader {
            root: schema,
            purpose,
            draft,
            refs_are_plain: !children(schema).any(has_own_id),
            references: HashMap::default(),
            definitions: Vec::new(),
            depth: 0,
        };
        let is_arguments = matches!(purpose, Purpose::CheckArguments | Purpose::DescribeArguments);
        let ty = reader.follow("#", if is_arguments { Kinds::OBJECT } else { Kinds::ANY });
        Self { ty, definitions: reader.definitions }
    }
}

fn children(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten().chain(json.as_object().into_iter().flat_map(Map::values))
}

fn has_own_id(json: &Json) -> bool {
    json.get("$id").and_then(Json::as_str).is_some_and(|id| !id.starts_with('#'))
        || children(json).any(has_own_id)
}

enum Reference {
    BeingRead(Arc<Definition>),
    Read(Type),
}

struct Reader<'s> {
    root: &'s Json,
    purpose: Purpose,
    draft: Draft,
    /// No inner `$id` changes what `#` means.
    refs_are_plain: bool,
    references: HashMap<(&'s str, Kinds), Reference>,
    definitions: Vec<Arc<Definition>>,
    depth: u8,
}

impl<'s> Reader<'s> {
    /// `known` is what the schemas around this one have settled about the same value.
    fn read(&mut self, schema: &'s Json, known: Kinds) -> Type {
        match schema {
            Json::Bool(false) => Type::Never,
            Json::Object(keywords) if self.depth < MAX_DEPTH => {
                self.depth += 1;
                let ty = self.read_keywords(keywords, known);
                self.depth -= 1;
                ty
            }
            _ => Type::Any,
        }
    }

    fn read_keywords(&mut self, keywords: &'s Map<String, Json>, known: Kinds) -> Type {
        let reference = keywords.get("$ref").and_then(Json::as_str).filter(|_| self.refs_are_plain);
        let refs_hide_siblings = self.draft < Draft::Draft201909;
        if refs_hide_siblings && keywords.contains_key("$ref") {
            return reference.map_or(Type::Any, |target| self.follow(target, known));
        }
        let list = |keyword| keywords.get(keyword).and_then(Json::as_array);
        let own = self.read_own_type(keywords, known);
        let known = if matches!(own, Type::Any) { known } else { own.kinds() };

        let mut parts = Vec::from_iter(reference.map(|target| self.follow(target, known)));
        parts.extend(list("allOf").into_iter().flatten().map(|part| self.read(part, known)));
        for choices in [list("anyOf"), list("oneOf")].into_iter().flatten() {
            parts.push(Type::union(
                choices.iter().map(|choice| self.read(choice, known)).collect::<Vec<_>>(),
            ));
        }
        parts.extend(list("enum").map(|members| Type::union(members.iter().map(member))));
        // Draft 4 has no `const`, but a signature still shows what the author meant by it.
        if self.draft > Draft::Draft4 || !self.purpose.is_check() {
            parts.extend(keywords.get("const").map(member));
        }
        parts.iter().fold(own, |all, part| intersect(&all, part, &mut Effort::new()))
    }

    fn read_own_type(&mut self, keywords: &'s Map<String, Json>, known: Kinds) -> Type {
        let has_any = |names: &[&str]| names.iter().any(|name| keywords.contains_key(*name));
        let implies = |kind: Kinds| {
            known.without(Kinds::NULL) == kind
                || (known.meets(kind) && self.purpose != Purpose::CheckArguments)
        };
        let describes_object = has_any(&[
            "properties",
            "additionalProperties",
            "patternProperties",
            "unevaluatedProperties",
            "required",
        ]) || (known == Kinds::OBJECT
            && has_any(&["if", "dependentSchemas", "dependencies"]));
        let mut names = match keywords.get("type") {
            Some(Json::String(name)) => vec![name.as_str()],
            Some(Json::Array(names)) => names.iter().filter_map(Json::as_str).collect(),
            _ if implies(Kinds::OBJECT) && describes_object => vec!["object"],
            _ if implies(Kinds::LIST) && has_any(&["items", "prefixItems"]) => vec!["array"],
            _ => return Type::Any,
        };
        if !keywords.contains_key("type") && known != Kinds::ANY && known.meets(Kinds::NULL) {
            names.push("null");
        }
        let choices = names.into_iter().map(|name| match name {
            "null" => Type::Null,
            "boolean" => Type::Bool,
            "integer" => Type::Int,
            "number" => Type::Num,
            "string" => Type::Str,
            "array" => self.read_list(keywords),
            "object" => self.read_object(keywords),
            _ => Type::Any,
        });
        Type::union(choices.collect::<Vec<_>>())
    }

    fn read_list(&mut self, keywords: &'s Map<String, Json>) -> Type {
        let (first, rest) = match (keywords.get("items"), keywords.get("prefixItems")) {
            (Some(Json::Array(first)), _) => (first.as_slice(), keywords.get("additionalItems")),
            (rest, Some(Json::Array(first))) if self.draft >= Draft::Draft202012 => {
                (first.as_slice(), rest)
            }
            (rest, _) => (&[][..], rest),
        };
        let first: Vec<_> = first.iter().map(|item| self.read(item, Kinds::ANY)).collect();
        let bound = |keyword| keywords.get(keyword).and_then(Json::as_u64);
        let length = Some(first.len() as u64);
        let rest = match rest {
            _ if !first.is_empty() && bound("maxItems") == length => Type::Never,
            Some(rest) => self.read(rest, Kinds::ANY),
            None => Type::Any,
        };
        if matches!(rest, Type::Never) && bound("minItems") == length {
            return Type::tuple(first);
        }
        Type::list(Type::union(first.into_iter().chain([rest])))
    }

    fn read_object(&mut self, keywords: &'s Map<String, Json>) -> Type {
        let entries =
            |keyword| keywords.get(keyword).and_then(Json::as_object).into_iter().flatten();
        let mut object = ObjectType { rest: self.read_rest(keywords), ..ObjectType::default() };
        for (name, schema) in entries("properties") {
            let field =
                Field { note: self.note(schema), ..Field::optional(self.read(schema, Kinds::ANY)) };
            object.fields.insert(name.into(), field);
        }
        for name in keywords.get("required").into_iter().flat_map(children).filter_map(Json::as_str)
        {
            let ty =
                if let Rest::Open { value } = &object.rest { value.clone() } else { Type::Any };
            object.fields.entry(name.into()).or_insert(Field::required(ty)).optional = false;
        }
        // Fields that apply only under some condition are declared too, but nothing is sure of them.
        let branches =
            ["if", "then", "else"].into_iter().filter_map(|keyword| keywords.get(keyword));
        for branch in branches.chain(
            entries("dependentSchemas").chain(entries("dependencies")).map(|(_, schema)| schema),
        ) {
            for (name, field) in self.read(branch, Kinds::OBJECT).as_object().fields {
                object
                    .fields
                    .entry(name)
                    .or_insert(Field { note: field.note, ..Field::optional(Type::Any) });
            }
        }
        Type::object(object)
    }

    fn read_rest(&mut self, keywords: &'s Map<String, Json>) -> Rest {
        let patterns: Vec<_> =
            keywords.get("patternProperties").into_iter().flat_map(children).collect();
        let others =
            match (keywords.get("additionalProperties"), keywords.get("unevaluatedProperties")) {
                (Some(schema), _) => self.read(schema, Kinds::ANY),
                (None, Some(Json::Bool(true) | Json::Object(_))) => Type::Any,
                _ if !patterns.is_empty() => Type::Any,
                _ => {
                    return if keywords.contains_key("properties") {
                        Rest::Unlisted
                    } else {
                        Rest::Unstated
                    };
                }
            };
        let patterns: Vec<_> =
            patterns.into_iter().map(|schema| self.read(schema, Kinds::ANY)).collect();
        match Type::union(patterns.into_iter().chain([others])) {
            Type::Never => Rest::Closed,
            value => Rest::Open { value },
        }
    }

    /// Reads each target once. One that is met again while being read gets a name.
    fn follow(&mut self, target: &'s str, known: Kinds) -> Type {
        let Some(schema) = self.resolve(target) else { return Type::Any };
        // A schema with its own type reads the same wherever it is used.
        let known = if schema.get("type").is_some() { Kinds::ANY } else { known };
        match self.references.get(&(target, known)) {
            Some(Reference::BeingRead(definition)) => {
                return Type::Recursive(Arc::downgrade(definition));
            }
            Some(Reference::Read(ty)) => return ty.clone(),
            None => {}
        }
        let last = target.rsplit('/').next().unwrap_or_default();
        let name: String =
            last.chars().filter(|c| c.is_alphanumeric() || *c == '_').take(40).collect();
        let definition = Arc::new(Definition {
            name: if name.is_empty() { "Root".into() } else { name },
            body: OnceLock::new(),
        });
        self.references.insert((target, known), Reference::BeingRead(definition.clone()));
        let mut ty = self.read(schema, known);
        if Arc::weak_count(&definition) > 0 {
            definition.body.get_or_init(|| ty.clone());
            ty = Type::Recursive(Arc::downgrade(&definition));
            self.definitions.push(definition);
        }
        self.references.insert((target, known), Reference::Read(ty.clone()));
        ty
    }

    fn resolve(&self, target: &str) -> Option<&'s Json> {
        self.root.pointer(
            &percent_encoding::percent_decode_str(target.strip_prefix('#')?).decode_utf8().ok()?,
        )
    }

    /// A property's description, then its default and bounds.
    fn note(&self, schema: &'s Json) -> Option<Arc<str>> {
        if self.purpose.is_check() {
            return None;
        }
        let referenced =
            schema.get("$ref").and_then(Json::as_str).and_then(|target| self.resolve(target));
        let find = |keyword: &str| schema.get(keyword).or_else(|| referenced?.get(keyword));
        let mut note = summary(find("description").and_then(Json::as_str).unwrap_or_default(), 160);
        let keywords = [
            "default",
            "minimum",
            "exclusiveMinimum",
            "maximum",
            "exclusiveMaximum",
            "minItems",
            "maxItems",
            "maxLength",
            "pattern",
        ];
        let says_something = |value: &&Json| {
            !value.is_null() && value.as_f64().is_none_or(|bound| bound.abs() < 1e9)
        };
        let facts = keywords.into_iter().filter(|_| self.purpose == Purpose::DescribeArguments);
        let facts: Vec<_> = facts
            .filter_map(|keyword| {
                Some(format!("{keyword} {}", preview(find(keyword).filter(says_something)?, 80)))
            })
            .collect();
        if !facts.is_empty() {
            note = format!("{note} ({})", facts.join(", ")).trim_start().to_owned();
        }
        (!note.is_empty()).then(|| note.into())
    }
}

fn member(value: &Json) -> Type {
    match value {
        Json::Null => Type::Null,
        Json::Array(_) => Type::list(Type::Any),
        Json::Object(_) => Type::map(Type::Any),
        Json::Bool(value) => Type::Literal(Scalar::Bool(*value)),
        Json::Number(number) => Type::Literal(Scalar::Number(number.clone())),
        Json::String(text) => Type::Literal(Scalar::Text(text.into())),
    }
}
