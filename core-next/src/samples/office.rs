//! Sample customers, users and mail.

use agent_jit_adapter::{Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sample;

#[derive(Deserialize, JsonSchema)]
struct Limit {
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct CustomerId {
    customer_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Serialize, JsonSchema)]
struct Customer {
    id: String,
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct User {
    id: String,
    email: String,
    name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Draft {
    to: String,
    name: String,
}

fn customers() -> impl Iterator<Item = Customer> {
    let trades = ["Bakery", "Freight", "Optics", "Print Shop", "Nursery", "Foundry"];
    trades.into_iter().zip(1..).map(|(trade, number)| Customer {
        id: format!("cust-{number}"),
        name: format!("Sample {trade}"),
    })
}

pub(super) fn tools() -> [Tool; 4] {
    [
        sample("crm.search_customers", "List customers.", |Limit { limit }| {
            Ok(customers().take(limit.unwrap_or(usize::MAX)).collect::<Vec<_>>())
        }),
        sample("crm.get_customer", "Get one customer.", |CustomerId { customer_id }| {
            customers().find(|customer| customer.id == customer_id).ok_or_else(|| {
                ToolError::failed(format!("there is no sample customer {customer_id:?}"))
            })
        }),
        sample("users.list_users", "List users.", |Nothing {}| {
            let user = |number| User {
                id: format!("user-{number}"),
                email: format!("user{number}@example.com"),
                name: format!("Sample User {number}"),
            };
            Ok((1..=6).map(user).collect::<Vec<_>>())
        }),
        sample("email.prepare", "Address a draft. Nothing is sent or stored.", |draft: Draft| {
            Ok(draft)
        }),
    ]
}
