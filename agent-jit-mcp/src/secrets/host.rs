//! Keeping credentials from programs, and so from the model.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;

use agent_jit_adapter::{
    Behavior, CallContext, Catalog, Executor, Outage, ToolContract, ToolError, ToolResult,
    async_trait,
};
use serde_json::{Number, Value as Json};

use super::{Secret, Secrets, SecretsHidden, replace, rewritten};

impl Secrets {
    /// `text` with each credential as its name in brackets.
    pub(crate) fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(text.into(), self.credentials(), Secret::mask)
    }

    /// Sending a mask would overwrite the real value, as when a file is read and written back. Putting the
    /// value in its place would let a program send it anywhere.
    pub(crate) fn refuse_masks(&self, arguments: &Json) -> Result<(), ToolError> {
        let mask_in = |text: &str| {
            let mut labels =
                text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
            labels.find_map(|label| self.credentials().find(|secret| secret.label == label))
        };
        let refuse = |secret: &Secret| {
            ToolError::failed(format!(
                "the call was not made: its arguments hold [{}], which stands for a hidden secret of the MCP \
                 config. Leave that text alone. If it is no secret, the user can say so in agentJit.secrets",
                secret.label
            ))
        };
        rewritten(arguments, &|text| {
            mask_in(text).map_or(Ok(text.into()), |secret| Err(refuse(secret)))
        })
        .map(drop)
    }

    pub(crate) fn screen(&self, reply: ToolResult) -> ToolResult {
        let value =
            reply.map_err(|error| ToolError::new(error.kind(), self.redact(error.message())))?;
        if self.credentials().next().is_none() {
            return Ok(value);
        }
        let mut value = self.masked(&value).map_or(value, Arc::new);
        for secret in self.credentials().filter(|secret| secret.is_number()) {
            if let Ok(number) = secret.value.parse() {
                mask_number(Arc::make_mut(&mut value), &number, &secret.label);
            }
        }
        Ok(value)
    }

    /// `json` with its text masked, or nothing if it holds no credential.
    pub(crate) fn masked(&self, json: &Json) -> Option<Json> {
        let Ok(masked) = rewritten::<Infallible>(json, &|text| Ok(self.mask(text)));
        masked
    }
}

fn mask_number(json: &mut Json, secret: &Number, label: &str) {
    match json {
        Json::Number(number) if number == secret => *json = format!("[{label}]").into(),
        Json::Array(items) => items.iter_mut().for_each(|item| mask_number(item, secret, label)),
        Json::Object(fields) => {
            fields.values_mut().for_each(|field| mask_number(field, secret, label))
        }
        _ => {}
    }
}

impl<Host: Catalog> Catalog for SecretsHidden<Host> {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.inner.tool(context, name)
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.inner.tools(context)
    }

    fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        self.inner.tools_spelled(context, canonical)
    }

    fn outages(&self, context: &CallContext) -> Vec<Outage> {
        self.inner.outages(context)
    }
}

#[async_trait]
impl<Host: Executor> Executor for SecretsHidden<Host> {
    async fn call(&self, context: &CallContext, name: &str, arguments: Json) -> ToolResult {
        self.secrets.refuse_masks(&arguments)?;
        self.secrets.screen(self.inner.call(context, name, arguments).await)
    }

    fn behavior(&self, context: &CallContext, name: &str, arguments: &Json) -> Behavior {
        self.inner.behavior(context, name, arguments)
    }

    async fn ready_for(&self, context: &CallContext, source: Option<&str>) {
        self.inner.ready_for(context, source).await;
    }
}
