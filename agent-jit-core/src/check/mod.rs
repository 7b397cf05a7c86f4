//! The static checker. It infers what each expression may be, and rejects what is sure to be wrong.
//!
//! It is an abstract interpreter. A pass goes through the program once, and through a function once
//! for each call of it. What containers hold, and what loops carry round, only grows from pass to
//! pass. The first pass that changes nothing which it had read is the last, and only it reports.

mod access;
mod builtins;
mod calls;
mod comparisons;
mod conditions;
mod containers;
mod data;
mod dicts;
mod expressions;
mod findings;
mod functions;
mod heap;
mod methods;
mod mismatches;
mod operators;
mod record;
mod results;
mod rows;
mod sequences;
mod shape;
mod statements;
mod tool_call;
mod variables;

use foldhash::{HashMap, HashSet};

use self::comparisons::TestContext;
use self::findings::{Findings, Guards};
use self::functions::{Frame, Functions};
use self::heap::{Heap, Site};
use self::shape::{DictId, Shape};
use self::variables::Variables;
use crate::diagnostic::Problem;
use crate::ir::{Decision, DecisionId, FunctionId, Module, VariableId};
use crate::source::{Source, Span};

/// If the types still grow after this many passes, one more treats whatever it reads as `any`.
const MAX_PASSES: u8 = 16;

/// Adds the program's type errors to `problems`, and gives the decision for each [`DecisionId`].
pub(crate) fn check(
    module: &Module,
    source: &Source,
    problems: &mut Vec<Problem>,
) -> Vec<Decision> {
    let mut checker = Checker::new(module, source);
    loop {
        let is_last = checker.heap.is_loose;
        checker.pass();
        if is_last || !checker.heap.is_stale {
            break;
        }
        checker.heap.is_loose |= checker.heap.pass >= MAX_PASSES;
    }
    problems.extend(checker.findings.into_problems(|id| checker.functions.runs(id)));
    checker.decisions.into_iter().map(Option::unwrap_or_default).collect()
}

/// Whether the code being checked can run. Of two paths that meet, the lesser holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Live,
    /// The types rule it out, as in the `else` of an `isinstance` that always holds.
    RuledOut,
    /// It follows a jump.
    Ended,
}

/// An operation: where it makes its containers, and where its errors are shown.
#[derive(Clone, Copy)]
struct Place {
    site: Site,
    span: Span,
}

struct Checker<'m> {
    module: &'m Module,
    source: &'m Source,
    heap: Heap<'m>,
    variables: Variables<'m>,
    /// For each loop, what one round assigns and the next may read.
    carried: HashMap<Site, HashMap<VariableId, Shape<'m>>>,
    functions: Functions,
    frame: Frame<'m>,
    reach: Reach,
    guards: Guards,
    test: TestContext,
    /// The keys of each dict that some tool takes as arguments.
    taken_keys: HashSet<(DictId, &'m str)>,
    /// The address of the innermost loop.
    innermost_loop: Option<usize>,
    /// How many expressions and statements enclose this one, through all calls.
    depth: usize,
    /// How many expressions this pass has checked.
    steps: usize,
    findings: Findings,
    decisions: Vec<Option<Decision>>,
}

impl<'m> Checker<'m> {
    fn new(module: &'m Module, source: &'m Source) -> Self {
        Self {
            module,
            source,
            heap: Heap::new(module),
            variables: Variables::new(module.variables.len()),
            carried: HashMap::default(),
            functions: Functions::new(module),
            frame: Frame::new(FunctionId(0), 0),
            reach: Reach::Live,
            guards: Guards::default(),
            test: TestContext::default(),
            taken_keys: HashSet::default(),
            innermost_loop: None,
            depth: 0,
            steps: 0,
            findings: Findings::default(),
            decisions: vec![None; module.decisions as usize],
        }
    }

    fn pass(&mut self) {
        self.heap.start_pass();
        self.functions.start_pass();
        self.findings.clear();
        self.decisions.fill(None);
        self.steps = 0;
        self.reach = Reach::Live;

        let start = self.variables.mark();
        if let Some(program) = self.module.functions.first() {
            self.block(&program.body);
        }
        self.variables.discard(start);
        self.check_remaining_functions();
    }

    fn site<T>(&self, node: &T) -> Site {
        Site::new(node, self.frame.context)
    }

    fn place<T>(&self, node: &T, span: Span) -> Place {
        Place { site: self.site(node), span }
    }

    /// Records a decision. A function is compiled once, so those of all its calls must agree.
    fn decide(&mut self, id: DecisionId, decision: Decision) {
        let Some(known) = self.decisions.get_mut(id.0 as usize) else { return };
        *known = Some(match (known.unwrap_or(decision), decision) {
            (earlier, _) if earlier == decision => decision,
            (Decision::Absent, _) | (_, Decision::Absent) => Decision::Untyped,
            (Decision::Optional, _) | (_, Decision::Optional) => Decision::Optional,
            _ => Decision::Untyped,
        });
    }
}
