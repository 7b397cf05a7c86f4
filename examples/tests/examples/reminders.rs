//! A Jimu check that is an Agent JIT program.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Executor, Registry, async_trait};
use agent_jit_examples::reminders::{host, plan};
use agent_jit_examples::shop::Shop;
use futures::executor::block_on;
use jimu_core::store::MemoryStore;
use jimu_core::{Agents, Auditor, Brief, Confirmer, Decision, Jimu, Proposal, Runs, SubAgent};
use serde_json::{Value, json};

/// A worker that forgets order 5 until an audit tells it, and always claims success.
struct Scripted(Registry);

#[async_trait]
impl SubAgent for Scripted {
    async fn work(&self, context: &CallContext, brief: &Brief) -> Result<Value, String> {
        let orders = if brief.text.contains(":[5]") { &[5][..] } else { &[1, 3] };
        for order in orders {
            self.0
                .call(context, "send_reminder", json!({"order": order, "message": "Please pay."}))
                .await
                .unwrap();
        }
        Ok(json!("I reminded everyone."))
    }
}

#[async_trait]
impl Confirmer for Scripted {
    async fn confirm(&self, _: &CallContext, proposal: &Proposal) -> Decision {
        assert!(proposal.text.contains("list_reminders()"), "the person must see the program");
        Decision::Approve
    }
}

#[async_trait]
impl Auditor for Scripted {
    async fn audit(&self, _: &CallContext, _: &Brief) -> Result<Value, String> {
        Err("the check alone decides".to_owned())
    }
}

/// The replies to a model's calls, and the orders that were reminded.
fn converse<const CALLS: usize>(calls: [(&str, Value); CALLS]) -> ([String; CALLS], Vec<u32>) {
    let shop = Shop::new(6);
    let scripted = Arc::new(Scripted(Registry::with_tools(shop.tools()).unwrap()));
    let agents =
        Agents { confirmer: scripted.clone(), sub_agent: scripted.clone(), auditor: scripted };
    let (host, _installed) =
        host(&shop, &Jimu::new(Runs::new(MemoryStore::default()), agents)).unwrap();
    let replies = calls.map(|(tool, arguments)| {
        block_on(host.call(&CallContext::new("model"), tool, arguments))
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    });
    (replies, shop.reminded())
}

#[test]
fn the_program_catches_a_false_claim_and_its_value_guides_the_next_attempt() {
    let ([first, second], reminded) =
        converse([("domain_plan", plan()), ("domain_resume", json!({}))]);
    assert!(first.contains("remind: paused (audit failed)"), "{first}");
    assert!(second.contains("remind: passed"), "{second}");
    assert_eq!(reminded, [1, 3, 5]);
}

#[test]
fn a_program_that_does_not_compile_is_not_a_pass() {
    let mut plan = plan();
    plan["domains"][0]["acceptance"][0]["arguments"]["source"] =
        "return list_reminders().nothing".into();
    let ([reply], _) = converse([("domain_plan", plan)]);
    assert!(
        reply.contains("remind: paused (audit failed)") && reply.contains("inconclusive"),
        "{reply}"
    );
}
