//! Asking the user for approval in DSH's plan-review panel.

use agent_jit_adapter::CallContext;
use serde::Deserialize;
use serde_json::json;

use crate::Port;
use crate::port::{CallNumber, Work};

const APPROVE: &str = "Approve";

/// A question whose answers are "Approve" and "Reject".
pub(crate) struct Review<'r> {
    pub(crate) id: &'r str,
    pub(crate) header: &'r str,
    pub(crate) question: &'r str,
    /// Markdown that comes before `text`.
    pub(crate) preface: &'r str,
    /// What is to be approved. It is shown as it is.
    pub(crate) text: &'r str,
    pub(crate) if_approved: &'r str,
    pub(crate) if_rejected: &'r str,
}

pub(crate) enum Reviewed {
    Approved,
    /// With what the user wrote, if anything.
    Rejected(Option<String>),
    /// The user closed the panel to speak instead.
    Closed,
    /// Nobody was asked, for this reason.
    NotAsked(String),
}

#[derive(Deserialize)]
struct Answers {
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    id: String,
    selected: Vec<String>,
    custom: Option<String>,
}

impl Review<'_> {
    pub(crate) async fn ask(&self, port: &Port, context: &CallContext) -> Reviewed {
        let question = json!({
            "id": self.id,
            "header": self.header,
            "question": self.question,
            "detail": format!("{}\n\n{}", self.preface, fenced(self.text)),
            "options": [
                {"label": APPROVE, "description": self.if_approved},
                {"label": "Reject", "description": self.if_rejected},
            ],
            "intent": {"kind": "plan-review", "approve": APPROVE},
        });
        let asked = Work::Question { call: CallNumber::of(context), question };
        let answers = match port.start(asked).await {
            Ok(Answers { answers }) => answers,
            Err(fault) if fault.code == "ASK_CANCELLED" => return Reviewed::Closed,
            Err(fault) => return Reviewed::NotAsked(fault.message),
        };
        match answers.as_slice() {
            // Words beside an approval may be a condition, which what was shown does not have.
            [Answer { id, selected, custom }] if id == self.id => {
                match custom.clone().filter(|text| !text.trim().is_empty()) {
                    None if *selected == [APPROVE] => Reviewed::Approved,
                    words => Reviewed::Rejected(words),
                }
            }
            _ => Reviewed::Rejected(None),
        }
    }
}

/// `text` as a block of Markdown, in a fence that is too long for anything in it to close.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}text\n{text}\n{fence}")
}
