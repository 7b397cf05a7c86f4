//! An outline against the validator.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value as Json, json};

use crate::json::{measure, measure_as};
use crate::schemas::Schema;

fn one_of(choices: Json) -> BoxedStrategy<Json> {
    select(choices.as_array().unwrap().clone()).boxed()
}

fn objects(values: BoxedStrategy<Json>) -> impl Strategy<Value = Json> {
    prop::collection::vec((select(&["a", "b", "c"]), values), 0..4).prop_map(Json::from_iter)
}

fn values() -> BoxedStrategy<Json> {
    one_of(json!([
        null,
        true,
        0,
        1,
        -1,
        1.0,
        1.5,
        9_007_199_254_740_993_u64,
        u64::MAX,
        "a",
        "b",
        ""
    ]))
    .prop_recursive(2, 6, 3, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from), objects(inner)]
    })
    .boxed()
}

fn schemas() -> BoxedStrategy<Json> {
    let leaves = one_of(
        json!([true, false, {}, {"type": "integer"}, {"type": ["string", "null"]}, {"$ref": "#/$defs/a"}]),
    );
    let schemas = leaves.prop_recursive(3, 10, 3, |inner| {
        let keyword = |name: &'static str, values: BoxedStrategy<Json>| {
            values.prop_map(move |value| (name, value))
        };
        let several = prop::collection::vec(inner.clone(), 1..3).prop_map(Json::from).boxed();
        let bounds = one_of(json!([0, 1, 1.5, 9_007_199_254_740_992_u64]));
        let keywords = prop_oneof![
            keyword(
                "type",
                one_of(json!([
                    "object",
                    "array",
                    "integer",
                    "string",
                    ["number", "integer"],
                    "null"
                ]))
            ),
            keyword("properties", objects(inner.clone()).boxed()),
            keyword("required", one_of(json!([["a"], ["b", "a"]]))),
            keyword("additionalProperties", inner.clone()),
            keyword("items", prop_oneof![inner.clone(), several.clone()].boxed()),
            keyword("anyOf", several),
            keyword("enum", one_of(json!([["a"], ["b", null, 1]]))),
            keyword("minimum", bounds.clone()),
            keyword("maximum", bounds),
            keyword("$ref", one_of(json!(["#/$defs/a"]))),
            keyword("format", one_of(json!(["date", "email"]))),
            keyword("not", inner),
        ];
        prop::collection::vec(keywords, 1..4).prop_map(Json::from_iter)
    });
    schemas.boxed()
}

#[test]
fn an_outline_lets_no_invalid_value_in() {
    let (config, vouched) =
        (Config { cases: 1500, failure_persistence: None, ..Config::default() }, Cell::new(0));
    let drafts = one_of(json!([
        null,
        null,
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-06/schema#",
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2019-09/schema",
        "https://json-schema.org/draft/2020-12/schema",
        "https://json-schema.org/draft/2020-12/meta/format-assertion",
    ]));
    let cases = (drafts, schemas(), schemas(), prop::collection::vec(values(), 30));
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&cases, |(draft, mut root, definition, values)| {
            root.as_object_mut()
                .filter(|_| !draft.is_null())
                .map(|root| root.insert("$schema".into(), draft));
            root.as_object_mut().map(|root| root.insert("$defs".into(), json!({"a": definition})));
            let Ok(schema) = Schema::new("test", &root) else { return Ok(()) };
            for value in values {
                if let Some(size) = measure_as(&schema.outline, &value) {
                    prop_assert!(schema.validator.is_valid(&value), "{root} refuses {value}");
                    prop_assert_eq!(size.footprint(), measure(&value).unwrap().footprint());
                    vouched.set(vouched.get() + 1);
                }
            }
            Ok(())
        })
        .unwrap();
    assert!(vouched.get() > 5_000, "only {} values were let in", vouched.get());
}

#[test]
fn an_outline_vouches_for_what_common_schema_generators_write() {
    let root = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Page", "type": "array",
        "items": {"$ref": "#/$defs/Issue"},
        "$defs": {"Issue": {"type": "object", "additionalProperties": false, "required": ["id", "state"], "properties": {
            "id": {"type": "integer", "format": "uint32", "minimum": 0},
            "state": {"type": "string", "enum": ["open", "closed"], "description": "Now."},
            "parent": {"anyOf": [{"$ref": "#/$defs/Issue"}, {"type": "null"}], "default": null},
            "slug": {"type": "string", "pattern": "^[a-z]+$"},
        }}},
    });
    let schema = Schema::new("test", &root).unwrap();
    for (issue, is_vouched_for, is_valid) in [
        (json!({"id": 1, "state": "open"}), true, true),
        (
            json!({"parent": {"state": "closed", "id": 0, "parent": null}, "state": "open", "id": 1}),
            true,
            true,
        ),
        (json!({"id": 1, "state": "open", "slug": "a"}), false, true),
        (json!({"id": 1.0, "state": "open"}), false, true),
        (json!({"id": -1, "state": "open"}), false, false),
        (json!({"id": 1, "parent": null}), false, false),
        (json!({"id": 1, "state": "open", "other": 1}), false, false),
    ] {
        let page = json!([issue]);
        assert_eq!(
            (measure_as(&schema.outline, &page).is_some(), schema.accepts(&page)),
            (is_vouched_for, is_valid),
            "{page}"
        );
    }
}

/// Each reference is copied, so a long enum that is used often would be held millions of times over.
#[test]
fn an_outline_does_not_multiply_a_long_enum() {
    let zones: Vec<_> = (0..1000).map(|n| format!("zone {n}")).collect();
    let properties =
        Json::from_iter((0..500).map(|n| (format!("p{n}"), json!({"$ref": "#/$defs/zone"}))));
    let root = json!({"properties": properties, "$defs": {"zone": {"enum": zones}}});
    let schema = Schema::new("test", &root).unwrap();
    let fields = schema.outline.fields.as_ref().unwrap().named.values();
    let held: usize = fields.filter_map(|(field, _)| Some(field.texts.as_ref()?.len())).sum();
    assert!(held < 20_000, "it holds {held} strings");
    assert!(schema.accepts(&json!({"p0": "zone 1", "p499": "zone 2"})));
    assert!(!schema.accepts(&json!({"p499": "other"})));
}
