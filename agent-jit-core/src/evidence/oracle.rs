//! What a program means: its core forms run top to bottom, one call at a time. This shares the
//! operations with the runtime and nothing of the scheduler. On the way it notes what each call had to
//! wait for.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use agent_jit_adapter::Cancellation;
use serde_json::Value as Json;

use super::VirtualClock;
use super::graph::{Event, Graph};
use super::world::{Call, Rules};
use crate::ir::{CallSite, Each, Enough, Form, Node, Slot, Steps};
use crate::meter::Meter;
use crate::ops::Op;
use crate::run::{Arguments, attempted};
use crate::value::Value;
use crate::{ErrorKind, Limits, Program, RunError};

pub(super) struct Meaning {
    pub(super) result: Result<Arc<Json>, RunError>,
    pub(super) made: Vec<Call>,
    /// Caught or not.
    pub(super) has_met_error: bool,
    pub(super) has_stopped_early: bool,
    /// How many effects had been made when an item first failed in a `map` with effects. Where those
    /// overlap, later items' may have started.
    pub(super) made_before_failed_map: Option<usize>,
    pub(super) has_caught_failed_map: bool,
    pub(super) graph: Graph,
}

/// Nested loops multiply, and one huge program would take the time of hundreds.
const MOST_STEPS: u64 = 10_000;
const STEPS_PER_CALL: usize = 20;

/// Nothing, if the program is too long a job.
pub(super) fn meaning(program: &Program, rules: Rules) -> Option<Meaning> {
    let clock = Arc::new(VirtualClock(tokio::time::Instant::now()));
    let mut oracle = Oracle {
        meter: Meter::new(
            &Limits { steps: MOST_STEPS, ..Limits::default() },
            clock,
            Cancellation::default(),
        ),
        rules,
        cells: HashMap::new(),
        everything: Event::default(),
        barrier: Event::default(),
        found: Meaning {
            result: Ok(Arc::default()),
            made: Vec::new(),
            has_met_error: false,
            has_stopped_early: false,
            made_before_failed_map: None,
            has_caught_failed_map: false,
            graph: Graph::new(),
        },
    };
    oracle.found.result = match oracle.evaluate(&program.checked.root, Event::default()) {
        Err(Exit::Return(value)) => value.into_shared_json(&mut oracle.meter),
        Err(Exit::Failed(error)) => Err(error.located(&program.source)),
        _ => panic!("the program did not return"),
    };
    oracle.found.has_met_error |= oracle.found.result.is_err();
    (oracle.meter.steps() <= MOST_STEPS).then_some(oracle.found)
}

enum Exit {
    Failed(RunError),
    /// With when that is known.
    Skip(Event),
    Break,
    Return(Value),
}

impl From<RunError> for Exit {
    fn from(error: RunError) -> Self {
        Self::Failed(error)
    }
}

#[derive(Clone)]
struct Timed {
    value: Value,
    known: Event,
    /// For a loop's results, when each one is known.
    items: Option<Rc<[Event]>>,
}

fn timed(value: Value, known: Event) -> Timed {
    Timed { value, known, items: None }
}

struct Oracle {
    meter: Meter,
    rules: Rules,
    cells: HashMap<(u8, u32), Timed>,
    /// Every call so far has ended. An effect waits for this.
    everything: Event,
    /// Every effect so far has ended, and no other effect or jump can come before here. A read waits for this.
    barrier: Event,
    found: Meaning,
}

impl Oracle {
    fn both(&mut self, a: Event, b: Event) -> Event {
        self.found.graph.both(a, b)
    }

    fn bind(&mut self, slot: Slot, value: Timed) {
        self.cells.insert((slot.level, slot.index), value);
    }

    /// `decision` settles whether `parts` run, and so whether their effects and jumps happen.
    fn decide(&mut self, parts: &[Node], decision: Event) {
        if parts.iter().any(|part| part.facts.holds()) {
            self.barrier = self.both(self.barrier, decision);
        }
    }

    /// `reached` is when the node's branch is known to be taken.
    fn evaluate(&mut self, node: &Node, reached: Event) -> Result<Timed, Exit> {
        let children = node.children.as_slice();
        match &node.form {
            Form::Const(value) => Ok(timed(value.clone(), reached)),
            Form::Var(slot) => {
                let bound = self.cells[&(slot.level, slot.index)].clone();
                let items = bound
                    .items
                    .map(|items| items.iter().map(|item| self.both(*item, reached)).collect());
                Ok(Timed { value: bound.value, known: self.both(bound.known, reached), items })
            }
            Form::Set(slot) => {
                let value = self.evaluate(&children[0], reached)?;
                self.bind(*slot, value.clone());
                Ok(timed(Value::Null, value.known))
            }
            Form::Memo(_) => self.evaluate(&children[0], reached),
            Form::Apply(op) => self.apply(op, node, reached),
            Form::Grow(_, op) => self.apply(op, node, reached),
            Form::Call(site) => {
                let (operands, known) = self.operands(children, reached)?;
                Ok(self.call(site, &operands, known).map_err(|error| error.at(node.span))?)
            }
            Form::Block => {
                children.iter().try_fold(timed(Value::Null, reached), |before, child| {
                    let last = self.evaluate(child, reached).map_err(|exit| {
                        // A jump takes place once the statements before it have succeeded.
                        if node.facts.jumps {
                            self.barrier = self.both(self.barrier, before.known);
                        }
                        if let Exit::Skip(end) = exit {
                            Exit::Skip(self.both(before.known, end))
                        } else {
                            exit
                        }
                    })?;
                    Ok(Timed { known: self.both(before.known, last.known), ..last })
                })
            }
            Form::If | Form::And | Form::Or => {
                let test = self.evaluate(&children[0], reached)?;
                self.decide(&children[1..], test.known);
                match (&node.form, test.value.is_truthy()) {
                    (Form::If, false) => self.evaluate(&children[2], test.known),
                    (Form::And, false) | (Form::Or, true) => Ok(timed(test.value, test.known)),
                    _ => self.evaluate(&children[1], test.known),
                }
            }
            Form::Try => self.attempt(children, reached),
            Form::Each(each) => self.each(node, each, reached),
            Form::Steps(steps) => self.steps(children, steps, reached),
            Form::Skip | Form::Continue => Err(Exit::Skip(reached)),
            Form::Break => Err(Exit::Break),
            Form::Return => Err(Exit::Return(self.evaluate(&children[0], reached)?.value)),
            Form::Now | Form::Recall => panic!("the generator does not write these"),
        }
    }

    fn apply(&mut self, op: &Op, node: &Node, reached: Event) -> Result<Timed, Exit> {
        let (operands, known) = self.operands(&node.children, reached)?;
        Ok(timed(op.apply(&mut self.meter, &operands).map_err(|error| error.at(node.span))?, known))
    }

    fn operands(&mut self, nodes: &[Node], reached: Event) -> Result<(Vec<Value>, Event), Exit> {
        nodes.iter().try_fold((Vec::new(), reached), |(mut values, known), node| {
            let operand = self.evaluate(node, reached)?;
            values.push(operand.value);
            Ok((values, self.both(known, operand.known)))
        })
    }

    fn call(
        &mut self,
        site: &CallSite,
        operands: &[Value],
        known: Event,
    ) -> Result<Timed, RunError> {
        let (name, arguments) =
            (site.tool.name(), Arguments::new(&mut self.meter, site, operands)?.json);
        let call = Call::new(name, &arguments);
        self.meter.step(STEPS_PER_CALL)?;
        if !site.tool.contract.behavior.read_only {
            self.barrier = self.both(self.barrier, known);
        }
        let is_read = call.behavior().read_only;
        let start = self.both(known, if is_read { self.barrier } else { self.everything });
        let end = self.found.graph.call(start, self.rules.latency(call));
        self.everything = self.both(self.everything, end);
        if !is_read {
            self.barrier = end;
        }
        match self.rules.answer(call, &mut self.found.made) {
            Ok(json) => Ok(timed(Value::from_json(json), end)),
            Err(error) => {
                Err(RunError::new(ErrorKind::Tool, error.message()).in_call(name, arguments))
            }
        }
    }

    fn attempt(&mut self, children: &[Node], reached: Event) -> Result<Timed, Exit> {
        let (result, known) = match self.evaluate(&children[0], reached) {
            Ok(head) => (Ok(head.value), head.known),
            Err(Exit::Failed(error)) if error.is_catchable() => {
                self.found.has_met_error = true;
                self.found.has_caught_failed_map = self.found.made_before_failed_map.is_some();
                (Err(error), self.everything)
            }
            exit => return exit,
        };
        self.decide(&children[1..], known);
        match (result, children.get(1)) {
            (Ok(value), Some(_)) => Ok(timed(value, known)),
            (Err(_), Some(fallback)) => self.evaluate(fallback, known),
            (result, None) => Ok(timed(attempted(&mut self.meter, result)?, known)),
        }
    }

    /// Only a planned tree has several stages or an `enough`: each item goes through every stage, until
    /// there are enough results.
    fn each(&mut self, node: &Node, each: &Each, reached: Event) -> Result<Timed, Exit> {
        let (source, bodies) = node.children.split_first().unwrap();
        let (wanted, sought) = match &each.enough {
            Some(Enough::Count(count)) => (self.evaluate(count, reached)?.value.as_integer(), None),
            Some(Enough::Truth(truth)) => (None, Some(*truth)),
            None => (None, None),
        };
        let source = self.evaluate(source, reached)?;
        self.decide(bodies, source.known);
        let (mut values, mut items, mut known) = (Vec::<Value>::new(), Vec::new(), source.known);
        for (index, item) in source.value.as_list().unwrap().iter().enumerate() {
            if wanted.is_some_and(|wanted| values.len() >= wanted as usize)
                || values.iter().any(|value| Some(value.is_truthy()) == sought)
            {
                self.found.has_stopped_early = true;
                break;
            }
            let item =
                timed(item, source.items.as_ref().map_or(source.known, |items| items[index]));
            let ended = bodies.iter().try_fold(item, |item, body| {
                self.bind(Slot::item(each.level), timed(item.value, item.known));
                self.evaluate(body, item.known)
            });
            let end = match ended {
                Ok(result) => {
                    match result.value.as_list().filter(|_| each.stages.last().unwrap().flattens) {
                        Some(list) => values.extend(list.iter()),
                        None => values.push(result.value),
                    }
                    result.known
                }
                Err(Exit::Skip(end)) => end,
                Err(Exit::Break) => {
                    self.barrier = self.both(self.barrier, known);
                    break;
                }
                Err(Exit::Failed(error)) => {
                    if !each.is_statement && bodies.iter().any(|body| body.facts.effects) {
                        self.found.made_before_failed_map.get_or_insert(self.found.made.len());
                    }
                    return Err(error.in_item(index).into());
                }
                exit => return exit,
            };
            items.resize(values.len(), end);
            known = self.both(known, end);
        }
        Ok(Timed { value: Value::list(&mut self.meter, values)?, known, items: Some(items.into()) })
    }

    fn steps(&mut self, children: &[Node], steps: &Steps, reached: Event) -> Result<Timed, Exit> {
        let (mut page, mut all) = (self.evaluate(&children[0], reached)?, Vec::new());
        loop {
            all.push(page.value.clone());
            self.bind(Slot::item(steps.level), page.clone());
            self.bind(Steps::count_slot(steps.level), timed(Value::count(all.len()), page.known));
            let cursor = self.evaluate(&children[1], page.known)?;
            self.decide(children, cursor.known);
            if cursor.value.is_null() {
                let value = if steps.max_pages.is_some() {
                    Value::list(&mut self.meter, all)?
                } else {
                    page.value
                };
                return Ok(timed(value, cursor.known));
            }
            self.bind(Steps::cursor_slot(steps.level), cursor.clone());
            page = self.evaluate(&children[2], cursor.known)?;
        }
    }
}
