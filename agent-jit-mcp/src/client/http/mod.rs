//! Reaching a server over streamable HTTP.

mod body;
mod calls;
mod large;

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::RoleClient;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, Transport};

use calls::{BadStatus, Client};
use large::{LargeReplies, WithLargeReplies};

pub(super) fn transport(
    url: &url::Url,
    headers: &BTreeMap<String, String>,
) -> Result<impl Transport<RoleClient> + use<>, String> {
    let header = |(name, value): (&String, &String)| {
        let mut value = HeaderValue::from_str(value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name).ok()?, value))
    };
    let headers = headers
        .iter()
        .map(|pair| header(pair).ok_or_else(|| format!("its header {:?} is not valid", pair.0)))
        .collect::<Result<_, _>>()?;
    let config =
        StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);

    // This fails only if the process has a provider already, which then serves.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds in seconds; a host can install another provider first"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A redirect to another origin would hand it the headers, and any but these two would drop the request's body.
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        let is_safe = attempt.url().origin() == origin
            && matches!(attempt.status().as_u16(), 307 | 308)
            && attempt.previous().len() < 5;
        if is_safe { attempt.follow() } else { attempt.stop() }
    });
    // The SDK leaves event streams unfinished, so connections cannot be reused without stalls.
    let client = reqwest::Client::builder().redirect(redirects).pool_max_idle_per_host(0);
    let client = client.retry(reqwest::retry::never()).build();
    let client = client.map_err(|error| super::keeper::causes(&error))?;
    let large_replies = LargeReplies::default();
    let inner = StreamableHttpClientTransport::with_client(
        Client::new(client, large_replies.clone()),
        config,
    );
    Ok(WithLargeReplies { inner, large_replies })
}

/// Whether a call surely led to no work: no connection was made, or the server turned it away.
pub(super) fn was_turned_away(error: &DynamicTransportError) -> bool {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => error.is_connect() || error.is_builder(),
        Some(StreamableHttpError::Io(error)) => {
            let status = error.get_ref().and_then(|error| error.downcast_ref::<BadStatus>());
            status.is_some_and(BadStatus::is_refusal)
        }
        Some(StreamableHttpError::SessionExpired) => true,
        _ => false,
    }
}
