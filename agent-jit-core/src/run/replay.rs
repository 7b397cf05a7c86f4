//! Calls that the journal answers, and the failures that it must be told of for that.

use foldhash::HashSet;

use super::Machine;
use super::calls::Request;
use crate::error::{ErrorKind, Fallible, RunError};
use crate::ir::{CallSite, Form, Node};
use crate::journal::{Replay, Wanted};
use crate::observer::CallState;
use crate::value::Value;

impl<'p> Machine<'p> {
    pub(super) fn earlier_answer(&mut self, request: &Request<'p>) -> Fallible<Option<Replay>> {
        let wanted = Wanted {
            tool: request.site.tool.name(),
            arguments: &request.arguments,
            is_effect: request.is_effect,
            is_in_try: self.is_in_try(request.site),
            follows_new_effect: self
                .frames
                .follows_new_effect(request.frame, request.site.position),
        };
        self.ledger.reuse(wanted)
    }

    pub(super) fn replay(
        &mut self,
        id: usize,
        request: Request<'p>,
        replay: Replay,
    ) -> Fallible<Value> {
        self.counts.replayed += 1;
        let effect = self.announce(id, &request);
        let (state, value) = match replay {
            Replay::Result(result) => (
                CallState::Replayed,
                self.accept(request.site, result.and_then(|json| request.site.tool.receive(json))),
            ),
            Replay::Failure(message) => {
                self.counts.replayed_failures += 1;
                (CallState::Failed, Err(RunError::new(ErrorKind::Tool, message)))
            }
        };
        self.conclude(id, effect, state);
        value.map_err(|error| {
            error.in_call(request.site.tool.name(), request.arguments).at(request.span)
        })
    }

    /// The effects after a caught failure rest on it just as they would on a result.
    #[cold]
    pub(super) fn note_if_caught(&mut self, site: &CallSite, error: &RunError, is_effect: bool) {
        if error.kind() == ErrorKind::Tool
            && self.ledger.wants_read(site.position)
            && self.is_in_try(site)
            && let Some((tool, arguments)) = error.call()
        {
            self.ledger.note_caught(tool, arguments.clone(), error.message(), is_effect);
        }
    }

    fn is_in_try(&mut self, site: &CallSite) -> bool {
        let root = self.root;
        let calls = self.caught_calls.get_or_insert_with(|| {
            let mut calls = HashSet::default();
            find_caught_calls(root, false, &mut calls);
            calls
        });
        calls.contains(&site.position.order)
    }
}

fn find_caught_calls(node: &Node, is_in_try: bool, calls: &mut HashSet<u32>) {
    if is_in_try && let Form::Call(site) = &node.form {
        calls.insert(site.position.order);
    }
    for (index, child) in node.children.iter().enumerate().filter(|(_, child)| child.facts.calls())
    {
        find_caught_calls(
            child,
            is_in_try || (index == 0 && matches!(node.form, Form::Try)),
            calls,
        );
    }
}
