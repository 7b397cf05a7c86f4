//! Reading the body of a call's response, as one message or as server-sent events.

use std::io;
use std::sync::Arc;

use sse_stream::Sse;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::client::message::LARGE_MESSAGE_BYTES;
use crate::client::stdio::MAX_MESSAGE_BYTES;

/// The right to hold a large message of one server.
pub(super) type Turn = OwnedMutexGuard<()>;

/// A server's large messages are read one at a time, and the others wait in their sockets. The engine
/// cannot count a result before it has it, and every run may have many calls in flight.
pub(super) struct Body {
    response: reqwest::Response,
    turns: Arc<Mutex<()>>,
    turn: Option<Turn>,
    /// What has come and has not been given out.
    buffer: Vec<u8>,
    /// The last line ended in CR, so an LF that follows is part of its end.
    is_after_return: bool,
}

impl Body {
    pub(super) fn new(response: reqwest::Response, turns: Arc<Mutex<()>>) -> Self {
        Self { response, turns, turn: None, buffer: Vec::new(), is_after_return: false }
    }

    /// The turn that the message just read took, if it was large.
    pub(super) fn take_turn(&mut self) -> Option<Turn> {
        self.turn.take()
    }

    /// Adds to the buffer, unless the body has ended. `held` is how much of the message is elsewhere.
    async fn fill(&mut self, held: usize) -> io::Result<bool> {
        let size = held + self.buffer.len();
        if size > MAX_MESSAGE_BYTES {
            return Err(io::Error::other(format!(
                "a reply is past the limit of {MAX_MESSAGE_BYTES} bytes"
            )));
        }
        if size >= LARGE_MESSAGE_BYTES && self.turn.is_none() {
            self.turn = Some(self.turns.clone().lock_owned().await);
        }
        let Some(chunk) = self.response.chunk().await.map_err(io::Error::other)? else {
            return Ok(false);
        };
        // Doubling would reserve far more than a large message needs.
        if self.buffer.capacity() - self.buffer.len() < chunk.len() {
            self.buffer.reserve_exact(chunk.len().max(self.buffer.len() / 8));
        }
        self.buffer.extend_from_slice(&chunk);
        Ok(true)
    }

    pub(super) async fn whole(&mut self) -> io::Result<Vec<u8>> {
        while self.fill(0).await? {}
        Ok(std::mem::take(&mut self.buffer))
    }

    /// Its first `bytes` or a little more, or as much as can be read.
    pub(super) async fn start(mut self, bytes: usize) -> Vec<u8> {
        while self.buffer.len() < bytes && self.fill(0).await.unwrap_or(false) {}
        self.buffer
    }

    async fn line(&mut self, held: usize) -> io::Result<Option<String>> {
        let mut searched = 0;
        loop {
            let unsearched = self.buffer.get(searched..).unwrap_or_default();
            let Some(offset) = memchr::memchr2(b'\n', b'\r', unsearched) else {
                searched = self.buffer.len();
                if !self.fill(held).await? {
                    return Ok(None);
                }
                continue;
            };
            let rest = self.buffer.split_off(searched + offset + 1);
            let mut line = std::mem::replace(&mut self.buffer, rest);
            let is_return = line.pop() == Some(b'\r');
            let was_after_return = std::mem::replace(&mut self.is_after_return, is_return);
            if !(was_after_return && !is_return && line.is_empty()) {
                let lossy = |error: std::string::FromUtf8Error| {
                    String::from_utf8_lossy(error.as_bytes()).into_owned()
                };
                return Ok(Some(String::from_utf8(line).unwrap_or_else(lossy)));
            }
        }
    }

    /// The next event. The SDK's reader keeps several copies of each.
    pub(super) async fn event(&mut self) -> io::Result<Option<Sse>> {
        let mut event = Sse::default();
        while let Some(mut line) = self.line(event.data.as_ref().map_or(0, String::len)).await? {
            if line.is_empty() && event != Sse::default() {
                return Ok(Some(event));
            }
            let (name, value) = line.split_once(':').unwrap_or((&line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match (name.trim_start_matches('\u{feff}'), &mut event.data) {
                ("data", Some(data)) => data.extend(["\n", value]),
                ("data", None) => {
                    line.drain(..line.len() - value.len());
                    event.data = Some(line);
                }
                ("event", _) => event.event = Some(value.to_owned()),
                ("id", _) => event.id = Some(value.to_owned()),
                ("retry", _) => event.retry = value.parse().ok().or(event.retry),
                _ => {}
            }
        }
        Ok(None)
    }
}
