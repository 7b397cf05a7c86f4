//! Reaching the server, with the settings that Temporal's own tools read.

use std::collections::HashMap;
use std::error::Error;
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use jimu_cli::Failure;
use temporalio_client::errors::ClientConnectError;
use temporalio_client::tonic::Status;
use temporalio_client::{
    Client, ClientOptions, Connection, ConnectionOptions, RetryOptions, TlsOptions,
};
use temporalio_common::envconfig::{LoadClientConfigProfileOptions, load_client_config_profile};

use crate::arguments::Server;

/// The `TEMPORAL_` variables.
pub(crate) type Settings = HashMap<String, String>;

/// What fits in a pipe that nobody reads yet, on Linux and macOS.
const MAX_SETTINGS_BYTES: usize = 64 << 10;

pub(crate) fn settings_in_environment() -> Settings {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| name.starts_with("TEMPORAL_")).collect()
}

/// Agents and checks inherit a worker's environment, and with its key they could approve plans. Safe Rust
/// cannot unset a variable, so the worker starts itself again without them, and reads them from a pipe.
pub(crate) fn settings_hidden_from_children(are_on_stdin: bool) -> io::Result<Settings> {
    if are_on_stdin {
        return Ok(serde_json::from_reader(io::stdin().lock())?);
    }
    let settings = settings_in_environment();
    if settings.is_empty() {
        return Ok(settings);
    }
    let (json, (reader, mut writer)) = (serde_json::to_vec(&settings)?, io::pipe()?);
    if json.len() > MAX_SETTINGS_BYTES {
        return Err(io::Error::other(
            "the TEMPORAL_ variables are too long; give certificates by path",
        ));
    }
    writer.write_all(&json)?;
    drop(writer);
    let mut again = Command::new(std::env::current_exe()?);
    again.args(std::env::args_os().skip(1)).arg("--settings-on-stdin").stdin(reader);
    settings.keys().fold(&mut again, Command::env_remove);
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut again));
    #[cfg(not(unix))]
    std::process::exit(again.status()?.code().unwrap_or(1))
}

/// The client, and the server's address for messages.
pub(crate) async fn connect(
    server: &Server,
    settings: &Settings,
) -> Result<(Client, String), Failure> {
    let invalid = |error| Failure::setup(format!("Temporal's settings cannot be used: {error}"));
    let mut profile =
        load_client_config_profile(LoadClientConfigProfileOptions::default(), Some(settings))
            .map_err(invalid)?;
    profile.address = server.address.clone().or(profile.address);
    let namespace =
        server.namespace.clone().or(profile.namespace.clone()).unwrap_or("default".to_owned());
    let mut options = ConnectionOptions::try_from(profile).map_err(invalid)?;
    // The SDK goes by the scheme, and would send a key in the clear to an address that starts with `http://`.
    if options.tls_options.is_some() || options.target.scheme() == "https" {
        options.tls_options.get_or_insert_with(TlsOptions::default);
        options
            .target
            .set_scheme("https")
            .map_err(|()| Failure::setup("the address must be HOST:PORT"))?;
    }
    let address = options.target.authority().rsplit('@').next().unwrap_or_default().to_owned();
    options.identity = format!("jimu-temporal {}", std::process::id());
    let unreachable =
        |why: String| Failure::setup(format!("cannot reach Temporal at {address}: {why}"));
    let mut connection = tokio::time::timeout(server.patience, Connection::connect(options))
        .await
        .map_err(|_| unreachable(format!("no answer in {:?}", server.patience)))?
        .map_err(|error| unreachable(first_cause(&error)))?;
    // A call outlasts a restart of the server. Each caller sets its own deadline.
    *connection.retry_options_mut() = RetryOptions::builder()
        .max_interval(Duration::from_secs(1))
        .max_elapsed_time(None)
        .max_retries(0)
        .build();
    let client =
        Client::new(connection, ClientOptions::new(namespace).build()).map_err(Failure::setup)?;
    Ok((client, address))
}

/// The SDK's own messages are dumps of structures.
fn first_cause(error: &ClientConnectError) -> String {
    let error: &dyn Error = match error {
        ClientConnectError::SystemInfoCallError(status) => match status.source() {
            Some(source) => source,
            None => return describe(status),
        },
        other => other,
    };
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

pub(crate) fn describe(status: &Status) -> String {
    format!("{} ({:?})", status.message(), status.code())
}
