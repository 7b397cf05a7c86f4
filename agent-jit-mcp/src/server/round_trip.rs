//! From protocol 2026-07-28 on, a question is the reply to a call, and the client calls again with the answer.

use std::io;

use agent_jit_adapter::canonical_json;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, RequestStateCodec, SealOptions,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

const QUESTION: &str = "confirm";

/// The secret that signs what a question was about, so that an answer can approve nothing else.
#[derive(Clone)]
pub struct SigningKey(pub [u8; 32]);

impl SigningKey {
    /// A new key.
    ///
    /// # Errors
    /// The system gives no random bytes.
    pub fn random() -> io::Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(key))
    }

    fn codec(&self) -> RequestStateCodec {
        RequestStateCodec::new_unchecked(self.0)
    }
}

impl std::fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SigningKey").finish_non_exhaustive()
    }
}

/// What a question was about. It travels as the request state.
#[derive(Serialize, Deserialize)]
pub(super) struct Asked {
    pub(super) run: String,
    pub(super) preview: String,
    /// The run's attempts so far. An answer that is sent twice must not approve a later stage with equal writes.
    pub(super) attempts: usize,
}

/// A request state holds only for the caller and the arguments that it was made for.
fn binding(caller: &str, call: &CallToolRequestParams) -> String {
    canonical_json(&json!([caller, call.arguments]))
}

impl Asked {
    /// The reply that puts `question` to the client's user.
    pub(super) fn into_reply(
        self,
        question: ElicitRequest,
        key: &SigningKey,
        caller: &str,
        call: &CallToolRequestParams,
    ) -> Result<InputRequiredResult, String> {
        let binding = binding(caller, call);
        let options = SealOptions::new().associated_data(binding.as_bytes());
        let state =
            key.codec().seal_json_with(&self, &options).map_err(|error| error.to_string())?;
        let questions = [(QUESTION.to_owned(), InputRequest::Elicitation(question))];
        Ok(InputRequiredResult::new(Some(questions.into()), Some(state)))
    }

    /// The question that `call` comes back from, unless its request state is missing or not ours.
    pub(super) fn before(
        key: &SigningKey,
        caller: &str,
        call: &CallToolRequestParams,
    ) -> Option<Self> {
        let state = call.request_state.as_deref()?;
        key.codec().open_json_with(state, binding(caller, call).as_bytes()).ok()
    }
}

/// The answer that `call` brings, if it brings one that can be read.
pub(super) fn answer_in(call: &CallToolRequestParams) -> Option<ElicitationAction> {
    let answer = call.input_responses.as_ref()?.get(QUESTION)?;
    ElicitResult::deserialize(answer).ok().map(|answer| answer.action)
}
