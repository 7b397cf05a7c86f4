//! When two names, or two sets of arguments, count as the same.

use serde_json::Value;

/// The spelling that names share when they differ only in `.`, `-` and `_`.
///
/// Chat APIs refuse dots and programs cannot write hyphens, so one tool goes by several spellings.
pub fn canonical_name(name: &str) -> String {
    name.replace(['.', '-'], "_")
}

/// JSON text that is the same for equal values: keys are sorted, and `1.0` is written `1`.
pub fn canonical_json(value: &Value) -> String {
    fn normalize(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(normalize),
            Value::Object(fields) => {
                fields.sort_keys();
                fields.values_mut().for_each(normalize);
            }
            Value::Number(number) if number.is_f64() => {
                let whole = number.as_f64().filter(|float| float.fract() == 0.0);
                if let Some(integer) =
                    whole.and_then(|float| serde_json::Number::from_i128(float as i128))
                {
                    *number = integer;
                }
            }
            _ => {}
        }
    }
    let mut value = value.clone();
    normalize(&mut value);
    value.to_string()
}
