//! Answers one task about the example shop: `harness BASE_URL MODEL TASK`, with any key in `API_KEY`.

use std::error::Error;
use std::process::ExitCode;

use agent_jit_adapter::{CallContext, Registry, printable};
use agent_jit_core::{Engine, MetaToolOptions};
use agent_jit_examples::agent::Agent;
use agent_jit_examples::shop::Shop;

async fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [base_url, model, task] = arguments.as_slice() else {
        return Err("usage: harness BASE_URL MODEL TASK".into());
    };

    let host = Registry::with_tools(Shop::new(200).tools())?;
    let _installed = Engine::new().install(host.clone(), MetaToolOptions::default())?;

    let agent = Agent::new(base_url, &std::env::var("API_KEY").unwrap_or_default(), model);
    let answer = agent.answer(&host, &CallContext::new("example"), task).await?;
    println!("{}", printable(&answer.text));
    eprintln!("{} requests, {} tokens", answer.requests, answer.tokens);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run().await.map_or_else(
        |error| {
            eprintln!("error: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
