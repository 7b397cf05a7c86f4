//! Posting `tools/call` ourselves, and all else through the SDK.
//!
//! The SDK's client hides the status behind a JSON-RPC error, and buffers any number of large replies at once.

use std::collections::HashMap;
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
    StreamableHttpResponseLimits,
};
use sse_stream::Sse;
use tokio::sync::Mutex;

use super::body::Body;
use super::large::LargeReplies;
use crate::client::failures::is_refusal;
use crate::client::message::parse;
use crate::client::stdio::MAX_MESSAGE_BYTES;

const SESSION_HEADER: &str = "mcp-session-id";
const ERROR_BODY_BYTES: usize = 64 << 10;
const ERROR_TEXT_LENGTH: usize = 1000;

type Error = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

/// An answer to a call with a status that is no success.
#[derive(Debug, thiserror::Error)]
#[error("HTTP {status}: {body}")]
pub(super) struct BadStatus {
    status: StatusCode,
    body: String,
}

impl BadStatus {
    pub(super) fn is_refusal(&self) -> bool {
        is_refusal(self.status.as_u16().into())
    }
}

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    turns: Arc<Mutex<()>>,
    large_replies: LargeReplies,
}

impl Client {
    pub(super) fn new(http: reqwest::Client, large_replies: LargeReplies) -> Self {
        Self { http, turns: Arc::default(), large_replies }
    }

    async fn post_call(
        &self,
        uri: &str,
        call: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        headers: Headers,
    ) -> Result<Posted, Error> {
        let mut request = self.http.post(uri).headers(headers.into_iter().collect());
        request = request.header(ACCEPT, "text/event-stream, application/json");
        if let Some(session) = &session {
            request = request.header(SESSION_HEADER, &**session);
        }
        let response = request.json(&call).send().await?;
        let status = response.status();
        let header = |name: &str| response.headers().get(name)?.to_str().ok().map(str::to_owned);
        let (new_session, content_type) = (header(SESSION_HEADER), header(CONTENT_TYPE.as_str()));
        let mut body = Body::new(response, self.turns.clone());
        match status {
            StatusCode::ACCEPTED | StatusCode::NO_CONTENT => return Ok(Posted::Accepted),
            StatusCode::NOT_FOUND if session.is_some() => return Err(Error::SessionExpired),
            _ if !status.is_success() => return failure(status, body).await,
            _ => {}
        }
        let media_type = content_type.as_deref().and_then(|text| text.split(';').next());
        match media_type.map(|text| text.trim().to_ascii_lowercase()).as_deref() {
            Some("text/event-stream") => Ok(Posted::Sse(self.events(body), new_session)),
            Some("application/json") => Ok(Posted::Json(parse(&body.whole().await?)?, new_session)),
            _ => Err(Error::UnexpectedContentType(content_type)),
        }
    }

    fn events(&self, body: Body) -> Events {
        let next = async |(mut body, large_replies): (Body, LargeReplies)| {
            let event = body.event().await.map_err(|error| SseError::Body(error.into()))?;
            let Some(mut event) = event else { return Ok(None) };
            if let Some(_turn) = body.take_turn() {
                large_replies.set_aside(&mut event);
            }
            Ok(Some((event, (body, large_replies))))
        };
        stream::try_unfold((body, self.large_replies.clone()), next).boxed()
    }
}

/// Servers send their own JSON-RPC errors with 400, 404 and 500. With any other status, such a body is a
/// gateway's, and the status says more.
async fn failure(status: StatusCode, body: Body) -> Result<Posted, Error> {
    let body = body.start(ERROR_BODY_BYTES).await;
    if matches!(status.as_u16(), 400 | 404 | 500)
        && let Ok(error @ JsonRpcMessage::Error(_)) = parse(&body)
    {
        return Ok(Posted::Json(error, None));
    }
    let text = String::from_utf8_lossy(&body);
    let mut body: String = text.chars().take(ERROR_TEXT_LENGTH).collect();
    if body.len() < text.len() {
        body.push('…');
    }
    Err(std::io::Error::other(BadStatus { status, body }).into())
}

impl StreamableHttpClient for Client {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Error> {
        if let JsonRpcMessage::Request(request) = &message
            && let ClientRequest::CallToolRequest(_) = request.request
        {
            return self.post_call(&uri, message, session, headers).await;
        }
        let mut limits = StreamableHttpResponseLimits::default();
        limits.max_sse_event_size = MAX_MESSAGE_BYTES;
        limits.max_json_response_size = MAX_MESSAGE_BYTES;
        self.http
            .post_message_with_response_limits(uri, message, session, token, headers, limits)
            .await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.http.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let limit = MAX_MESSAGE_BYTES;
        self.http
            .get_stream_with_max_sse_event_size(uri, session, last_event, token, headers, limit)
            .await
    }
}
