//! Finding tools in a catalog of a thousand.

use agent_jit_adapter::{CallContext, Registry};
use agent_jit_core::{DescribeRequest, Description, Engine};
use serde_json::json;

use crate::tool;

fn describe(request: DescribeRequest) -> Description {
    let services = [
        "github", "gitlab", "jira", "slack", "notion", "stripe", "zendesk", "drive", "calendar",
        "datadog",
    ];
    let things = [
        "issue",
        "pull_request",
        "repository",
        "comment",
        "user",
        "invoice",
        "ticket",
        "file",
        "event",
        "dashboard",
        "channel",
        "label",
        "milestone",
        "webhook",
        "team",
        "refund",
        "subscription",
        "page",
        "alert",
        "branch",
    ];
    let actions = [
        ("list", "List all"),
        ("get", "Fetch one"),
        ("create", "Add a new"),
        ("update", "Change an existing"),
        ("delete", "Remove a"),
    ];
    let generated = services.iter().flat_map(|service| {
        things.iter().flat_map(move |thing| {
            actions.map(|(action, phrase)| {
                (
                    format!("{service}.{action}_{thing}"),
                    format!("{phrase} {} in the workspace.", thing.replace('_', " ")),
                )
            })
        })
    });
    let odd = [("sendSmsMessage", "Deliver a text to a phone."), ("weather", "查询城市的天气预报")]
        .map(|(name, text)| (name.to_owned(), text.to_owned()));
    let schema = json!({"type": "object", "properties": {"id": {"type": "string"}}});
    let host = Registry::with_tools(
        generated.chain(odd).map(|(name, text)| tool(&name, &text, schema.clone(), None)),
    )
    .unwrap();
    Engine::new().describe(&host, &CallContext::default(), &request)
}

#[test]
fn the_tool_that_was_meant_comes_first() {
    for (query, meant) in [
        ("list github issues", "github.list_issue"),
        ("creating a Jira ticket", "jira.create_ticket"),
        ("remove stripe subscriptions", "stripe.delete_subscription"),
        ("gitlab repo fetch", "gitlab.get_repository"),
        ("update the pull request on GitHub", "github.update_pull_request"),
        ("slack.list_channel", "slack.list_channel"),
        ("list repositories drive", "drive.list_repository"),
        ("sms", "sendSmsMessage"),
        ("天气", "weather"),
    ] {
        let found = describe(DescribeRequest { query: Some(query.into()), tool_names: None }).tools;
        assert!(found.len() <= 8 && found[0] == meant, "{query}: {found:?}");
    }
    assert!(
        describe(DescribeRequest { query: Some("zzz".into()), tool_names: None })
            .text
            .starts_with("No tool matches")
    );
}

#[test]
fn a_large_catalog_is_listed_by_name_within_the_budget() {
    let text = describe(DescribeRequest::default()).text;
    assert!(
        text.starts_with("1002 tools are not described here") && text.len() <= 24 << 10,
        "{text:.200}"
    );
}
