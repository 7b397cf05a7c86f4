//! JSON text to values, charged as they are built. Rows with the same keys share them.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Keys, ListBuilder, Object, ObjectBuilder, Text, Value};
use crate::caches::Recent;
use crate::error::{Fallible, RunError};
use crate::meter::Meter;
use crate::wording::clip;

pub(crate) fn parse_json(meter: &mut Meter, text: &str) -> Fallible<Value> {
    meter.scan(text.len())?;
    let mut reader =
        Reader { meter, shapes: Recent::default(), fields: Vec::new(), limit_reached: None };
    let mut json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let value = (&mut reader).deserialize(&mut json).and_then(|value| json.end().map(|()| value));
    let malformed = |error| RunError::data(format!("not JSON ({error}): {:?}", clip(text, 60)));
    value.map_err(|error| reader.limit_reached.unwrap_or_else(|| malformed(error)))
}

struct Reader<'m> {
    meter: &'m mut Meter,
    shapes: Recent<Arc<Keys>, Arc<Keys>>,
    /// The fields so far of every object still open.
    fields: Vec<(Value, Value)>,
    /// Kept aside, because serde's errors carry only text.
    limit_reached: Option<RunError>,
}

impl Reader<'_> {
    fn metered<T, E: de::Error>(
        &mut self,
        build: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Result<T, E> {
        build(self).map_err(|error| {
            self.limit_reached = Some(error);
            E::custom("a limit was reached")
        })
    }

    fn close_object(&mut self, start: usize) -> Fallible<Object> {
        let fields = self.fields.drain(start..);
        let names =
            || fields.as_slice().iter().filter_map(|(key, _)| key.as_text()).map(|name| &**name);
        if let Some(keys) =
            self.shapes.find(|keys| keys.names().len() == fields.len() && keys.names().eq(names()))
        {
            return Object::new(self.meter, keys, fields.map(|(_, value)| value));
        }
        let mut object = ObjectBuilder::new(self.meter)?;
        for (key, value) in fields {
            object.insert(self.meter, key, value)?;
        }
        let object = object.finish(self.meter)?;
        if let Some(keys) = object.shared_keys() {
            self.shapes.insert(keys.clone(), keys.clone());
        }
        Ok(object)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        Ok(Value::Int(integer))
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
        Ok(Value::from_u64(integer))
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(Value::Float(float))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.metered(|reader| Text::copy(reader.meter, text)).map(Value::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = self.metered(|reader| ListBuilder::new(reader.meter))?;
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.metered(|_| list.push(item))?;
        }
        self.metered(|reader| list.finish(reader.meter)).map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        const CHARGED_TOGETHER: usize = 1024;
        let start = self.fields.len();
        let mut working_space = Vec::new();
        while let Some(key) = fields.next_key_seed(&mut *self)? {
            let value = fields.next_value_seed(&mut *self)?;
            self.fields.push((key, value));
            if (self.fields.len() - start).is_multiple_of(CHARGED_TOGETHER) {
                working_space.push(self.metered(|reader| {
                    reader.meter.charge(CHARGED_TOGETHER * size_of::<[Value; 2]>())
                })?);
            }
        }
        drop(working_space);
        self.metered(|reader| reader.close_object(start)).map(Value::Object)
    }
}
