//! What a program can do, without running it.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use foldhash::HashMap;

use crate::Program;
use crate::ir::{Form, Node, Slot};
use crate::syntax::Source;
use crate::wording::{clip, summary};

/// The calls that a program can make, and which of them need which.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// Every call in the source, in program order.
    pub calls: Vec<PossibleCall>,
    /// The indexes of the calls that the returned value is made from.
    pub returned: Vec<usize>,
}

/// One call in a program's source.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PossibleCall {
    /// The tool's exact name.
    pub tool: String,
    /// The source line, from 1.
    pub line: usize,
    /// The call as written, on one line and without control characters.
    pub source: String,
    /// Whether the tool is not always read-only.
    pub is_effect: bool,
    /// Whether it is made for each item or page of something.
    pub is_repeated: bool,
    /// Whether it is made only on some branches.
    pub is_conditional: bool,
    /// The indexes of the calls whose results give its arguments, items or branch.
    pub needs: Vec<usize>,
}

impl Program {
    /// The calls that it can make.
    pub fn explain(&self) -> Explanation {
        let mut walk = Walk {
            source: &self.source,
            calls: Vec::new(),
            cells: HashMap::default(),
            returned: Origins::default(),
            has_jumped: false,
        };
        walk.visit(&self.checked.root, &Context::default());
        Explanation { calls: walk.calls, returned: walk.returned.iter().copied().collect() }
    }
}

/// The calls that a value comes from most directly.
type Origins = Rc<BTreeSet<usize>>;

fn unite(a: Origins, b: Origins) -> Origins {
    const MOST_SHOWN: usize = 32;
    if a.is_empty() { b } else { Rc::new(a.union(&b).copied().take(MOST_SHOWN).collect()) }
}

#[derive(Clone, Default)]
struct Context {
    /// What decides whether, and how often, the code runs.
    control: Origins,
    is_repeated: bool,
    is_conditional: bool,
}

struct Walk<'p> {
    source: &'p Source,
    calls: Vec<PossibleCall>,
    cells: HashMap<(u8, u32), Origins>,
    returned: Origins,
    has_jumped: bool,
}

impl Walk<'_> {
    fn bind(&mut self, slot: Slot, origins: Origins) {
        self.cells.insert((slot.level, slot.index), origins);
    }

    fn visit_all(&mut self, nodes: &[Node], context: &Context) -> Origins {
        nodes.iter().fold(Origins::default(), |all, node| unite(all, self.visit(node, context)))
    }

    fn visit(&mut self, node: &Node, context: &Context) -> Origins {
        match (&node.form, node.children.as_slice()) {
            (Form::Var(slot), _) => {
                self.cells.get(&(slot.level, slot.index)).cloned().unwrap_or_default()
            }
            (Form::Set(slot), value) => {
                // Each branch of an `if` fills the same cell.
                let earlier =
                    self.cells.get(&(slot.level, slot.index)).cloned().unwrap_or_default();
                let origins = unite(earlier, self.visit_all(value, context));
                self.bind(*slot, origins);
                Origins::default()
            }
            (Form::If | Form::And | Form::Or | Form::Try, [head, branches @ ..]) => {
                let decider = self.visit(head, context);
                let is_conditional = context.is_conditional || !matches!(head.form, Form::Set(_));
                let inside = Context {
                    control: unite(context.control.clone(), decider.clone()),
                    is_conditional,
                    ..*context
                };
                unite(decider, self.visit_all(branches, &inside))
            }
            (Form::Each(each), [source, bodies @ ..]) => {
                let (mut items, jumped_before) = (self.visit(source, context), self.has_jumped);
                for body in bodies {
                    self.cells.retain(|(level, _), _| *level < each.level);
                    self.bind(Slot::item(each.level), items.clone());
                    let calls_before = self.calls.len();
                    let results = self.visit(
                        body,
                        &Context {
                            control: unite(context.control.clone(), items.clone()),
                            is_repeated: true,
                            ..*context
                        },
                    );
                    items = if self.calls.len() > calls_before && !results.is_empty() {
                        results
                    } else {
                        unite(items, results)
                    };
                }
                self.has_jumped = jumped_before || bodies.iter().any(returns);
                items
            }
            (Form::Steps(steps), [first, cursor, next]) => {
                let (repeated, is_pages) =
                    (Context { is_repeated: true, ..context.clone() }, steps.max_pages.is_some());
                let origins = self.visit(first, if is_pages { &repeated } else { context });
                self.cells.retain(|(level, _), _| *level < steps.level);
                self.bind(Slot::item(steps.level), origins.clone());
                self.visit(cursor, &repeated);
                // The call for later pages is the first one again.
                if is_pages { origins } else { unite(origins, self.visit(next, &repeated)) }
            }
            (Form::Call(site), arguments) => {
                let needs = unite(self.visit_all(arguments, context), context.control.clone());
                self.calls.push(PossibleCall {
                    tool: site.tool.name().to_owned(),
                    line: self.source.line(node.span),
                    source: summary(&clip(self.source.snippet(node.span), 400), 403),
                    is_effect: !site.tool.contract.behavior.read_only,
                    is_repeated: context.is_repeated,
                    is_conditional: context.is_conditional || self.has_jumped,
                    needs: needs.iter().copied().collect(),
                });
                Rc::new([self.calls.len() - 1].into())
            }
            (form, children) => {
                let origins = self.visit_all(children, context);
                if matches!(form, Form::Return) {
                    self.returned = unite(self.returned.clone(), origins.clone());
                }
                self.has_jumped |= matches!(form, Form::Return | Form::Break | Form::Continue);
                origins
            }
        }
    }
}

fn returns(node: &Node) -> bool {
    node.facts.jumps && (matches!(node.form, Form::Return) || node.children.iter().any(returns))
}

impl PossibleCall {
    fn manner(&self) -> String {
        let marks = [
            (true, if self.is_effect { "effect" } else { "read" }),
            (self.is_repeated, "repeated"),
            (self.is_conditional, "conditional"),
        ];
        marks
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, mark)| mark)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Explanation {
    /// A Mermaid flowchart. A solid arrow carries data; a dotted one is order that an effect imposes.
    pub fn mermaid(&self) -> String {
        // Mermaid reads its own syntax and HTML inside labels, so everything else becomes an entity.
        let escape = |c: char| {
            if c.is_alphanumeric() || "._- ".contains(c) {
                c.to_string()
            } else {
                format!("#{};", u32::from(c))
            }
        };
        let mut lines = vec!["flowchart TD".to_owned()];
        let (mut last_effect, mut reads_since) = (None, Vec::new());
        for (index, call) in self.calls.iter().enumerate() {
            let label = format!(
                "\"{}<br/>line {}: {}\"",
                call.tool.chars().map(escape).collect::<String>(),
                call.line,
                call.manner()
            );
            lines.push(if call.is_effect {
                format!("c{index}[[{label}]]")
            } else {
                format!("c{index}({label})")
            });
            lines.extend(call.needs.iter().map(|needed| format!("c{needed} --> c{index}")));
            let mut waits_for = Vec::from_iter(
                last_effect.filter(|effect| call.needs.iter().all(|needed| needed < effect)),
            );
            if call.is_effect {
                waits_for = if reads_since.is_empty() {
                    waits_for
                } else {
                    std::mem::take(&mut reads_since)
                };
                last_effect = Some(index);
            } else {
                reads_since.push(index);
            }
            lines.extend(
                waits_for
                    .iter()
                    .filter(|earlier| !call.needs.contains(earlier))
                    .map(|earlier| format!("c{earlier} -.-> c{index}")),
            );
        }
        lines.push("value([return])".to_owned());
        lines.extend(self.returned.iter().map(|needed| format!("c{needed} --> value")));
        lines.join("\n    ")
    }
}

impl fmt::Display for Explanation {
    /// One line for each call.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self
            .calls
            .iter()
            .map(|call| format!("line {} [{}] {}", call.line, call.manner(), call.source))
            .collect();
        f.write_str(&if lines.is_empty() { "no calls".to_owned() } else { lines.join("\n") })
    }
}
