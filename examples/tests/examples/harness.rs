//! The example harness on a scripted model, and what three jobs cost with and without a program.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Registry};
use agent_jit_core::{DESCRIBE_TOOL, EXECUTE_TOOL, Engine, MetaToolOptions};
use agent_jit_examples::agent::{Agent, Answer};
use agent_jit_examples::shop::Shop;
use serde_json::{Value, json};

use crate::scripted_model::{Reply, Script, serve};

struct Job {
    name: &'static str,
    task: &'static str,
    tools: &'static [&'static str],
    program: &'static str,
    /// The best that plain calls can do: every independent call in one batch, and perfect arithmetic for free.
    plain: fn(&[Vec<Value>]) -> Reply,
}

fn rows(round: &[Value]) -> impl Iterator<Item = &Value> {
    round[0].as_array().unwrap().iter()
}

const JOBS: [Job; 3] = [
    Job {
        name: "A detail call for each order, then the top three",
        task: "Which three orders have the highest totals? Give their ids.",
        tools: &["list_orders", "get_order"],
        program: "orders = [get_order(id=o.id) for o in list_orders()]\nreturn sorted(orders, key=lambda o: o.total_cents, reverse=True)[:3].id",
        plain: |rounds| match rounds {
            [] => Reply::Calls(vec![("list_orders", json!({}))]),
            [listed] => Reply::Calls(
                rows(listed).map(|order| ("get_order", json!({"id": order["id"]}))).collect(),
            ),
            [.., orders] => {
                let mut orders = orders.clone();
                orders.sort_by_key(|order| std::cmp::Reverse(order["total_cents"].as_u64()));
                Reply::Text(
                    orders
                        .iter()
                        .take(3)
                        .map(|order| order["id"].clone())
                        .collect::<Value>()
                        .to_string(),
                )
            }
        },
    },
    Job {
        name: "One long list, then a total",
        task: "What is the value of all stock, in cents?",
        tools: &["list_products"],
        program: "return sum(p.price_cents * p.in_stock for p in list_products())",
        plain: |rounds| match rounds {
            [] => Reply::Calls(vec![("list_products", json!({}))]),
            [listed, ..] => Reply::Text(
                rows(listed)
                    .map(|row| {
                        row["price_cents"].as_u64().unwrap() * row["in_stock"].as_u64().unwrap()
                    })
                    .sum::<u64>()
                    .to_string(),
            ),
        },
    },
    Job {
        name: "A write for every second order",
        task: "Send 'Order <id> is still unpaid.' as a reminder for each unpaid order, and say how many you sent.",
        tools: &["list_orders", "send_reminder"],
        program: "return len([send_reminder(order=o.id, message=f\"Order {o.id} is still unpaid.\") for o in list_orders() if not o.paid])",
        plain: |rounds| match rounds {
            [] => Reply::Calls(vec![("list_orders", json!({}))]),
            [listed] => {
                let remind = |order: &Value| {
                    (
                        "send_reminder",
                        json!({"order": order["id"], "message": format!("Order {} is still unpaid.", order["id"])}),
                    )
                };
                Reply::Calls(
                    rows(listed).filter(|order| order["paid"] == false).map(remind).collect(),
                )
            }
            [.., sent] => Reply::Text(sent.len().to_string()),
        },
    },
];

fn with_program(job: &'static Job) -> Script {
    Arc::new(|rounds| match rounds {
        [] => Reply::Calls(vec![(DESCRIBE_TOOL, json!({"tool_names": job.tools}))]),
        [_] => Reply::Calls(vec![(EXECUTE_TOOL, json!({"source": job.program}))]),
        [.., last] => Reply::Text(last.concat()),
    })
}

fn with_plain_calls(job: &'static Job) -> Script {
    let parse = |result: &String| serde_json::from_str(result).unwrap_or_default();
    Arc::new(move |rounds| {
        (job.plain)(
            &rounds.iter().map(|round| round.iter().map(parse).collect()).collect::<Vec<_>>(),
        )
    })
}

/// Without a program and with one. Only the second is offered the meta-tools, and pays for the manual.
async fn both_ways(job: &Job, agents: &[Agent; 2], size: u16) -> [Answer; 2] {
    let shops = [Shop::new(size), Shop::new(size)];
    let hosts = shops.each_ref().map(|shop| Registry::with_tools(shop.tools()).unwrap());
    let _installed = Engine::new().install(hosts[1].clone(), MetaToolOptions::default()).unwrap();
    let context = CallContext::default();
    let answers = [
        agents[0].answer(&hosts[0], &context, job.task).await.unwrap(),
        agents[1].answer(&hosts[1], &context, job.task).await.unwrap(),
    ];
    assert_eq!((&answers[0].text, shops[0].reminded()), (&answers[1].text, shops[1].reminded()));
    answers
}

#[tokio::test]
async fn the_published_costs_are_the_measured_ones() {
    let mut table = String::new();
    for job in &JOBS {
        let agents = [serve(with_plain_calls(job)).await, serve(with_program(job)).await]
            .map(|url| Agent::new(&url, "", "scripted"));
        let (mut loses, mut pays) = (1, 500);
        while loses + 1 < pays {
            let [plain, program] = both_ways(job, &agents, (loses + pays) / 2).await;
            *(if program.tokens < plain.tokens { &mut pays } else { &mut loses }) =
                (loses + pays) / 2;
        }
        let ([small_plain, small], [plain, program]) =
            (both_ways(job, &agents, 10).await, both_ways(job, &agents, 500).await);
        assert!(program.tokens < plain.tokens);
        let pairs = [
            (plain.requests as u32, program.requests as u32),
            (small_plain.tokens, small.tokens),
            (plain.tokens, program.tokens),
        ];
        table += &format!(
            "| {} | {} | {pays} |\n",
            job.name,
            pairs.map(|(plain, program)| format!("{plain} / {program}")).join(" | ")
        );
    }
    assert!(
        include_str!("../../../docs/meta-tools.md").contains(&table),
        "docs/meta-tools.md should have:\n{table}"
    );
}

#[tokio::test]
async fn the_harness_passes_a_rejection_to_the_model_and_takes_its_second_try() {
    let script: Script = Arc::new(|rounds| match rounds {
        [] => Reply::Calls(vec![(EXECUTE_TOOL, json!({"source": "return get_order(7).total"}))]),
        [first] if first[0].contains("did you mean `total_cents`") => {
            Reply::Calls(vec![(EXECUTE_TOOL, json!({"source": "return get_order(7).total_cents"}))])
        }
        [.., last] => Reply::Text(last.concat()),
    });
    let url = serve(script).await;
    let run = move || {
        std::process::Command::new(env!("CARGO_BIN_EXE_harness"))
            .args([&url, "scripted", "Total of order 7?"])
            .output()
            .unwrap()
    };
    let output = tokio::task::spawn_blocking(run).await.unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "15933\n");
    assert!(output.stderr.starts_with(b"3 requests"));
}
