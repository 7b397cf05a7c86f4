//! What a program can do, without running it.

mod origins;
mod walk;

use std::fmt;

use crate::ir::Module;
use crate::source::Source;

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

/// The calls that a checked program can make.
pub(crate) fn explain(module: &Module, source: &Source) -> Explanation {
    walk::Walk::new(module, source).finish()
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
