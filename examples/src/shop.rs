//! A made-up shop, as typed tools.

use std::sync::{Arc, Mutex, PoisonError};

use agent_jit_adapter::{Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A shop with as many orders as products. Clones share the reminders sent.
#[derive(Debug, Clone)]
pub struct Shop {
    size: u32,
    reminded: Arc<Mutex<Vec<u32>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
struct OrderId {
    id: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Reminder {
    order: u32,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct OrderSummary {
    id: u32,
    paid: bool,
}

#[derive(Serialize, JsonSchema)]
struct Order {
    id: u32,
    customer: String,
    placed: String,
    items: u32,
    total_cents: u32,
}

#[derive(Serialize, JsonSchema)]
struct Product {
    sku: String,
    name: String,
    price_cents: u32,
    in_stock: u32,
}

impl Shop {
    /// A shop with `size` orders and products.
    pub fn new(size: u16) -> Self {
        Self { size: size.into(), reminded: Arc::default() }
    }

    /// The orders that reminders were sent for, in order.
    pub fn reminded(&self) -> Vec<u32> {
        self.reminded.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Three read-only tools, and one that writes.
    pub fn tools(&self) -> Vec<Tool> {
        let (size, reminded) = (self.size, self.reminded.clone());
        let known = move |id| {
            if (1..=size).contains(&id) {
                Ok(id)
            } else {
                Err(ToolError::failed(format!("there is no order {id}")))
            }
        };
        let list_orders =
            Tool::typed("list_orders", "List every order.", move |_, Nothing {}| async move {
                Ok((1..=size).map(|id| OrderSummary { id, paid: id % 2 == 0 }).collect::<Vec<_>>())
            });
        let get_order = Tool::typed(
            "get_order",
            "Get one order's details.",
            move |_, OrderId { id }| async move {
                let (customer, placed) = (
                    format!("customer{}@example.com", known(id)?),
                    format!("2026-03-{:02}", 1 + id % 28),
                );
                Ok(Order {
                    id,
                    customer,
                    placed,
                    items: 1 + id % 5,
                    total_cents: 500 + id * 7919 % 20_000,
                })
            },
        );
        let list_products =
            Tool::typed("list_products", "List every product.", move |_, Nothing {}| async move {
                let product = |n: u32| Product {
                    sku: format!("SKU-{n:04}"),
                    name: format!("Sample product {n}"),
                    price_cents: 99 + n * 613 % 9_000,
                    in_stock: n * 7 % 40,
                };
                Ok((1..=size).map(product).collect::<Vec<_>>())
            });
        let send_reminder = Tool::typed(
            "send_reminder",
            "Remind an order's customer to pay.",
            move |_, Reminder { order, message }| {
                let order = known(order).and_then(|order| {
                    if message.is_empty() {
                        Err(ToolError::failed("the message is empty"))
                    } else {
                        Ok(order)
                    }
                });
                std::future::ready(
                    order
                        .map(|order| {
                            reminded.lock().unwrap_or_else(PoisonError::into_inner).push(order)
                        })
                        .map(|()| "sent"),
                )
            },
        );
        vec![
            list_orders.read_only(),
            get_order.read_only(),
            list_products.read_only(),
            send_reminder,
        ]
    }
}
