//! The `serve` command.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use agent_jit_mcp::{JitServer, SigningKey};
use agent_jit_process::print_aside;
use tempfile::NamedTempFile;

use crate::Ending;
use crate::output::Status;
use crate::setup::Setup;
use crate::workspace::Workspace;

const KEY_FILE: &str = "signing.key";

pub(crate) async fn serve(workspace: &Workspace, setup: &Setup) -> Ending {
    let Setup { config, servers, own_tools, context, .. } = setup;
    let engine = setup.engine(workspace)?;
    let commands = workspace.clone();
    let mut server =
        JitServer::new(engine, config, servers.clone(), own_tools.clone(), context.caller())
            .with_command_line(move |verb, run| commands.command_from_anywhere(verb, run));
    let state = workspace.state_directory()?;
    match signing_key(&state) {
        Ok(key) => server = server.with_signing_key(key),
        Err(error) => print_aside(&format!(
            "warning: cannot use {}, so an open question is asked again after a restart: {error}",
            state.join(KEY_FILE).display()
        )),
    }
    let warn = async {
        let _ = setup.once_ready(servers.ready()).await;
        std::future::pending().await
    };
    let served = tokio::select! {
        served = server.serve_stdio_until(context.cancellation().clone()) => served,
        never = warn => never,
    };
    served.map_err(|error| format!("the MCP session failed: {error}"))?;
    Ok(Status::Ok)
}

/// The state directory's key, which is made on first use. Only its user can read it.
fn signing_key(state: &Path) -> io::Result<SigningKey> {
    let path = state.join(KEY_FILE);
    if !path.exists() {
        let mut directory = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut directory, 0o700);
        directory.recursive(true).create(state)?;
        let mut file = NamedTempFile::new_in(state)?;
        file.write_all(&SigningKey::random()?.0)?;
        file.as_file().sync_all()?;
        // If another server was quicker, its key serves both.
        if let Err(failure) = file.persist_noclobber(&path)
            && !path.exists()
        {
            return Err(failure.error);
        }
    }
    let key =
        fs::read(&path)?.try_into().map_err(|_| io::Error::other("it is damaged; remove it"))?;
    Ok(SigningKey(key))
}
