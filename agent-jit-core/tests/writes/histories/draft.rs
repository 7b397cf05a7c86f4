//! The caller's program for its job, and the ways in which it is rewritten.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{Rewrite, Step};
use super::world::World;

#[derive(Clone)]
pub(super) struct Draft {
    /// Each step with the `to` of its write. A second write adds `b` to that.
    steps: Vec<(Step, String)>,
    /// The `text` of each write.
    wordings: BTreeMap<String, String>,
    /// The finished writes that it goes without.
    left_out: BTreeSet<String>,
    /// The ids that it has looked up, in place of using a write's result.
    ids: BTreeMap<String, usize>,
    has_loops: bool,
}

impl Draft {
    pub(super) fn new(steps: &[Step]) -> Self {
        let mut draft = Self {
            steps: Vec::new(),
            wordings: BTreeMap::new(),
            left_out: BTreeSet::new(),
            ids: BTreeMap::new(),
            has_loops: true,
        };
        for (position, step) in steps.iter().enumerate() {
            draft.insert(position, *step);
        }
        draft
    }

    fn insert(&mut self, position: usize, step: Step) {
        let to = format!("w{}", self.steps.len());
        if matches!(step, Step::Echo | Step::Link | Step::Stage) {
            self.wordings.insert(format!("{to}b"), "Hi".to_owned());
        }
        self.wordings.insert(to.clone(), "Hi".to_owned());
        self.steps.insert(position, (step, to));
    }

    /// The `to` of every write that the job is meant to make.
    pub(super) fn writes(&self) -> impl Iterator<Item = &String> {
        self.wordings.keys()
    }

    pub(super) fn rewrite(&mut self, rewrite: Rewrite, world: &World) {
        match rewrite {
            Rewrite::Reword => self.wordings.values_mut().for_each(|text| text.push('!')),
            Rewrite::Reverse => self.steps.reverse(),
            Rewrite::AddBefore(step) => self.insert(0, step),
            Rewrite::AddAfter(step) => self.insert(self.steps.len(), step),
            Rewrite::LeaveOutFinished => {
                self.left_out.extend(world.made.keys().cloned());
                self.look_up_ids(world);
            }
            Rewrite::Restyle => self.has_loops = !self.has_loops,
        }
    }

    pub(super) fn look_up_ids(&mut self, world: &World) {
        self.ids.extend(world.made.iter().map(|(to, write)| (to.clone(), write.id)));
    }

    /// Gives the finished writes their old wording, and tells whether any had another.
    pub(super) fn restore_wordings(&mut self, world: &World) -> bool {
        let before = self.source();
        for (to, wording) in &mut self.wordings {
            if let Some(write) = world.made.get(to) {
                wording.clone_from(&write.wording);
            }
        }
        self.source() != before
    }

    /// Whether it would give the same arguments to each write that a run other than `resumed` has made.
    /// Otherwise nothing can tell that it repeats one.
    pub(super) fn is_recognizable(&self, world: &World, resumed: Option<&str>) -> bool {
        self.wordings.iter().all(|(to, wording)| {
            let Some(write) = world.made.get(to) else { return true };
            let varies = self.steps.iter().any(|(step, first)| {
                first == to.trim_end_matches('b')
                    && matches!(step, Step::Stamp | Step::Append | Step::LateAppend | Step::Echo)
            });
            Some(&*write.run) == resumed
                || self.left_out.contains(to)
                || (!varies && write.wording == *wording)
        })
    }

    pub(super) fn source(&self) -> String {
        // A read comes first, so that a run can be slow before its first write.
        let mut lines = vec!["get(to='settings')".to_owned()];
        for (step, to) in &self.steps {
            if *step == Step::LateAppend && !self.left_out.contains(to) {
                lines.push(format!("{to} = get(to='{to}')"));
            }
        }
        for group in self.steps.chunk_by(|(step, _), (next, _)| step == next) {
            let step = group[0].0;
            if self.has_loops && matches!(step, Step::Send | Step::Cast) {
                lines.extend(self.as_loop(step, group));
            } else {
                lines.extend(group.iter().flat_map(|(step, to)| self.as_lines(*step, to)));
            }
        }
        lines.push("return 'done'".to_owned());
        lines.join("\n")
    }

    fn as_loop(&self, step: Step, group: &[(Step, String)]) -> Option<String> {
        let left = group.iter().filter(|(_, to)| !self.left_out.contains(to));
        let items: Vec<_> = left.map(|(_, to)| [to, &self.wordings[to]]).collect();
        match step {
            _ if items.is_empty() => None,
            Step::Cast => Some(format!("map({items:?}, cast(to=_[0], text=_[1]))")),
            _ => Some(format!("for to, text in {items:?}:\n  send(to=to, text=text)")),
        }
    }

    fn as_lines(&self, step: Step, to: &str) -> Vec<String> {
        let call = |tool: &str, to: &str, data: &str| {
            let text = &self.wordings[to];
            let data = if data.is_empty() { String::new() } else { format!(", data={data}") };
            format!("{tool}(to='{to}', text='{text}'{data})")
        };
        let first = match step {
            Step::Send => call("send", to, ""),
            Step::Pay => call("pay", to, ""),
            Step::Cast => call("cast", to, ""),
            Step::Retry => format!("if not try({0}).ok:\n  {0}", call("pay", to, "")),
            Step::Stamp => call("send", to, "now()"),
            Step::Append | Step::Echo => call("write", to, &format!("get(to='{to}') + '+'")),
            Step::LateAppend => call("write", to, &format!("{to} + '+'")),
            Step::Link | Step::Stage => format!("{to} = {}", call("send", to, "")),
        };
        let mut lines = if self.left_out.contains(to) { Vec::new() } else { vec![first] };
        let id = self.ids.get(to).map_or(format!("{to}['id']"), usize::to_string);
        let data = match step {
            Step::Echo => format!("get(to='{to}')"),
            Step::Link => id,
            Step::Stage => format!("{id} + 100"),
            _ => return lines,
        };
        let second = format!("{to}b");
        if !self.left_out.contains(&second) {
            lines.push(call("send", &second, &data));
        }
        lines
    }
}
