//! A call's operands as the JSON object that the tool gets.

use serde_json::{Map, Value as Json};

use crate::error::{Fallible, bail};
use crate::ir::{CallSite, Passing};
use crate::meter::Meter;
use crate::value::Value;

pub(crate) struct Arguments {
    pub(crate) json: Json,
    /// An optional argument that was left out for a null that nothing declared.
    accidental_null: Option<String>,
}

impl Arguments {
    pub(crate) fn new(meter: &mut Meter, site: &CallSite, operands: &[Value]) -> Fallible<Self> {
        let (mut fields, mut accidental_null) = (Map::with_capacity(operands.len()), None);
        let mut pass = |name: &str, value: &Value, null_is_declared: bool| {
            if value.is_null() && site.tool.omits_null(name) {
                accidental_null =
                    accidental_null.take().or_else(|| (!null_is_declared).then(|| name.to_owned()));
            } else if fields.insert(name.to_owned(), value.to_json(meter)?).is_some() {
                bail!("the argument `{name}` of {} is given twice", site.tool.name());
            }
            Ok(())
        };
        for (passing, value) in site.arguments.iter().zip(operands) {
            match passing {
                Passing::Named { name, null_is_declared } => pass(name, value, *null_is_declared)?,
                Passing::Spread { declared_nulls } => {
                    for (name, value) in value
                        .as_object()
                        .ok_or_else(|| value.mismatch("an object after `**`"))?
                        .fields()
                    {
                        if site.tool.parameter(name).is_none() {
                            bail!("{} has no argument `{name}`", site.tool.name());
                        }
                        pass(name, &value, declared_nulls.iter().any(|declared| declared == name))?;
                    }
                }
            }
        }
        Ok(Self { json: Json::Object(fields), accidental_null })
    }

    /// A read can safely go without a filter that turned out null. An effect cannot.
    pub(crate) fn check_for_effect(&self) -> Fallible<()> {
        match &self.accidental_null {
            Some(name) => bail!(
                "`{name}` is null, and leaving it out could widen this effect; test for null first, or pass None to leave it out on purpose"
            ),
            None => Ok(()),
        }
    }
}
