//! Reaching a server over streamable HTTP.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};

use super::failures::is_refusal;
use super::stdio::MAX_MESSAGE_BYTES;

pub(super) fn transport(
    url: &url::Url,
    headers: &BTreeMap<String, String>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let header = |(name, value): (&String, &String)| {
        let mut value = HeaderValue::from_str(value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name).ok()?, value))
    };
    let headers = headers
        .iter()
        .map(|pair| header(pair).ok_or_else(|| format!("its header {:?} is not valid", pair.0)))
        .collect::<Result<_, _>>()?;
    let mut config =
        StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
    (config.max_sse_event_size, config.max_json_response_size) =
        (MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES);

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
    Ok(StreamableHttpClientTransport::with_client(
        client.map_err(|error| super::keeper::causes(&error))?,
        config,
    ))
}

/// Whether a request surely led to no work: no connection was made, or the server turned it away.
pub(super) fn was_turned_away(error: &DynamicTransportError) -> bool {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => error.is_connect() || error.is_builder(),
        Some(StreamableHttpError::HttpStatus(error)) => is_refusal(error.status.into()),
        // The SDK gives the other statuses only as text, such as "HTTP 401 Unauthorized: ...".
        Some(StreamableHttpError::UnexpectedServerResponse(text)) => {
            let status = text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3));
            status.and_then(|status| status.parse().ok()).is_some_and(is_refusal)
        }
        Some(
            StreamableHttpError::AuthRequired(_)
            | StreamableHttpError::InsufficientScope(_)
            | StreamableHttpError::SessionExpired
            | StreamableHttpError::ReservedHeaderConflict(_),
        ) => true,
        _ => false,
    }
}
