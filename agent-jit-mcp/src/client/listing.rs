//! A server's `tools/list` as contracts.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use agent_jit_adapter::{Behavior, ToolContract, canonical_name};
use indexmap::IndexMap;
use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value as Json;

use super::results::declare_other_content;
use crate::Secrets;
use crate::config::Settings;

#[derive(Default)]
pub(super) struct Tools {
    pub(super) by_name: IndexMap<String, Arc<ToolContract>>,
    pub(super) by_spelling: HashMap<String, Vec<Arc<ToolContract>>>,
    /// The patterns in the settings that fit no tool of this server, hidden or not.
    pub(super) unused_settings: Vec<String>,
}

/// What makes contracts of one server's listing.
pub(super) struct Source {
    /// The server's name and a dot.
    pub(super) prefix: String,
    pub(super) settings: Arc<Settings>,
    pub(super) secrets: Secrets,
}

/// Every page's tools, as JSON so that one malformed tool does not take the others with it.
pub(super) async fn list_tools(peer: &Peer<RoleClient>) -> Result<Vec<Json>, ServiceError> {
    let (mut tools, mut cursors, mut cursor) = (Vec::new(), HashSet::new(), None);
    while peer.peer_info().is_none_or(|server| server.capabilities.tools.is_some()) {
        let request =
            ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = serde_json::to_value(
            peer.send_request(ClientRequest::ListToolsRequest(request)).await?,
        );
        let mut page = page.map_err(|_| ServiceError::UnexpectedResponse)?;
        tools.append(
            page.get_mut("tools")
                .and_then(Json::as_array_mut)
                .ok_or(ServiceError::UnexpectedResponse)?,
        );
        cursor = page
            .get("nextCursor")
            .and_then(Json::as_str)
            .map(str::to_owned)
            .filter(|next| cursors.insert(next.clone()));
        if cursor.is_none() {
            break;
        }
    }
    Ok(tools)
}

fn contract(listed: &Json, Source { prefix, settings, secrets }: &Source) -> Option<ToolContract> {
    let field = |key| listed.get(key).filter(|value| !value.is_null());
    let name = format!("{prefix}{}", field("name")?.as_str()?);
    let description =
        field("description").or(field("title")).and_then(Json::as_str).unwrap_or_default();
    let schema =
        |key| field(key).map(|schema| secrets.masked(schema).unwrap_or_else(|| schema.clone()));
    let has_hint =
        |hint| field("annotations").and_then(|hints| hints.get(hint)) == Some(&Json::Bool(true));
    let mut contract = ToolContract {
        description: secrets.mask(description).into_owned(),
        input_schema: schema("inputSchema").unwrap_or(Json::Object(serde_json::Map::new())),
        output_schema: schema("outputSchema").map(declare_other_content),
        behavior: Behavior { read_only: has_hint("readOnlyHint"), ..Behavior::default() },
        // The protocol gives this hint no meaning on a read, which a setting may yet make a write.
        idempotent: has_hint("idempotentHint") && !has_hint("readOnlyHint"),
        volatile: false,
        name,
    };
    settings.apply_to(&mut contract);
    Some(contract)
}

impl Tools {
    /// The tools that the settings let through.
    /// An unchanged contract stays the same `Arc`, so that its compiled schemas stay cached.
    pub(super) fn replaced_by(&self, listed: &[Json], source: &Source) -> Self {
        let settings = &source.settings;
        let contracts: Vec<_> =
            listed.iter().filter_map(|listed| contract(listed, source)).collect();
        let (mut tools, filter) = (
            Self { unused_settings: settings.unused(&contracts), ..Self::default() },
            settings.filter(),
        );
        for contract in contracts.into_iter().filter(|contract| filter.shows(contract)) {
            if !tools.by_name.contains_key(&contract.name) {
                let shared = self
                    .by_name
                    .get(&contract.name)
                    .filter(|old| ***old == contract)
                    .cloned()
                    .unwrap_or_else(|| Arc::new(contract));
                tools
                    .by_spelling
                    .entry(canonical_name(&shared.name))
                    .or_default()
                    .push(shared.clone());
                tools.by_name.insert(shared.name.clone(), shared);
            }
        }
        tools
    }
}
