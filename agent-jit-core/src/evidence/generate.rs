//! Random source programs over integers and lists of them.

use super::random::Random;

/// What a program may use besides reads, loops and branches.
#[derive(Clone, Copy)]
pub(super) struct Features {
    pub(super) effects: bool,
    /// Overlapping effects, run-alone reads and `concurrency=`.
    pub(super) overlap_rules: bool,
    pub(super) early_stop: bool,
    /// `try`, and an index that may be out of range.
    pub(super) errors: bool,
}

impl Features {
    /// Any mixture. With everything at once, effects would keep most streams from stopping early.
    pub(super) fn random(seed: u64) -> Self {
        let mut random = Random::of(&[seed, 1]);
        let [effects, overlap_rules, early_stop, errors] =
            [65, 50, 75, 60].map(|percent| random.chance(percent));
        Self { effects, overlap_rules, early_stop, errors }
    }
}

pub(super) fn program(seed: u64, features: Features) -> String {
    let mut writer = Writer {
        random: Random(seed),
        features,
        may_change: false,
        text: String::new(),
        numbers: Vec::new(),
        lists: Vec::new(),
        names: 0,
    };
    for _ in 0..2 + writer.random.below(4) {
        writer.statement(0, false);
    }
    writer.may_change = false;
    let mut parts = vec![writer.number(2), writer.list(3)];
    parts.extend(writer.numbers.iter().cloned());
    parts.extend(writer.lists.iter().filter(|_| writer.random.chance(40)).cloned());
    writer.line(0, &format!("return [{}]", parts.join(", ")));
    writer.text
}

struct Writer {
    random: Random,
    features: Features,
    /// Whether the statement being written may have effects.
    may_change: bool,
    text: String,
    numbers: Vec<String>,
    lists: Vec<String>,
    names: usize,
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn line(&mut self, indent: usize, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(indent));
    }

    /// Writes something with one more number in scope, and gives that number's name too.
    fn with_item<T>(&mut self, write: impl FnOnce(&mut Self, &str) -> T) -> (String, T) {
        let name = self.name();
        self.numbers.push(name.clone());
        let written = write(self, &name);
        self.numbers.pop();
        (name, written)
    }

    fn block(&mut self, indent: usize, in_loop: bool) {
        let scope = (self.numbers.len(), self.lists.len());
        (0..1 + self.random.below(2)).for_each(|_| self.statement(indent, in_loop));
        self.numbers.truncate(scope.0);
        self.lists.truncate(scope.1);
    }

    fn statement(&mut self, indent: usize, in_loop: bool) {
        self.may_change = self.features.effects && self.random.chance(55);
        match self.random.below(if indent < 2 { 12 } else { 8 }) {
            0..=3 => {
                let (name, list) = (self.name(), self.list(3));
                self.line(indent, &format!("{name} = {list}"));
                self.lists.push(name);
            }
            4 | 5 => {
                let (name, number) = (self.name(), self.number(3));
                self.line(indent, &format!("{name} = {number}"));
                self.numbers.push(name);
            }
            6 => {
                let call = self.call(2);
                self.line(indent, &call);
            }
            7 => {
                let (test, exit) = (self.number(2), format!("return {}", self.number(1)));
                let jump =
                    if in_loop { self.random.pick(&["break", "continue", &exit]) } else { &exit };
                self.line(indent, &format!("if {test} % 4 == 1:"));
                self.line(indent + 1, jump);
            }
            8 | 9 => {
                let (test, name) = (self.test(2), self.name());
                for head in [format!("if {test}:"), "else:".to_owned()] {
                    self.line(indent, &head);
                    if self.random.chance(50) {
                        self.block(indent + 1, in_loop);
                    }
                    let list = self.list(2);
                    self.line(indent + 1, &format!("{name} = {list}"));
                }
                self.lists.push(name);
            }
            _ => {
                let list = self.list(1);
                self.with_item(|this, item| {
                    this.line(indent, &format!("for {item} in {list}:"));
                    this.block(indent + 1, true);
                });
            }
        }
    }

    fn call(&mut self, depth: u32) -> String {
        let tools: &[_] =
            match (self.may_change && self.random.chance(55), self.features.overlap_rules) {
                (true, true) => &["put", "send", "send", "send", "sql", "lock"],
                (true, false) => &["put", "put", "sql", "lock"],
                (false, true) => &["get", "get", "get", "peek", "peek", "solo"],
                (false, false) => &["get", "peek"],
            };
        format!("{}(k={})", self.random.pick(tools), self.number(depth.saturating_sub(1)))
    }

    fn test(&mut self, depth: u32) -> String {
        format!("{} % 3 {} 0", self.number(depth), self.random.pick(&["==", "!=", "!="]))
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return match self.numbers.last() {
                Some(last) if self.random.chance(65) => last.clone(),
                Some(_) if self.random.chance(70) => self.random.pick(&self.numbers),
                _ => self.random.below(40).to_string(),
            };
        };
        let Features { errors, early_stop, .. } = self.features;
        match self.random.below(20) {
            0 | 1 => format!("({} + {})", self.number(less), self.number(less)),
            2 => {
                format!("({} if {} else {})", self.number(less), self.test(less), self.number(less))
            }
            3 => format!(
                "({} % 2 {} {})",
                self.number(less),
                self.random.pick(&["and", "or"]),
                self.number(less)
            ),
            4 => format!("{}({})", self.random.pick(&["sum", "len"]), self.list(less)),
            5 | 6 if errors => {
                format!("try({}, default={})", self.number(depth), self.number(less))
            }
            7 if errors => format!("len(try({}).error or \"\")", self.call(depth)),
            8 if errors && self.random.chance(40) => {
                format!("[3, 1, 4, 1, 5, 9, 2][{} % 8]", self.number(less))
            }
            9 | 10 if early_stop => {
                let (list, (item, test)) =
                    (self.list(less), self.with_item(|this, _| this.test(1)));
                match self.random.pick(&["any", "all", "next"]) {
                    "next" => format!("next(({item} for {item} in {list} if {test}), 0)"),
                    function => format!("(1 if {function}({test} for {item} in {list}) else 2)"),
                }
            }
            11 => self.number(0),
            12 if self.random.chance(40) => {
                let (list, start) = (self.list(less), self.number(0));
                let (total, (item, step)) =
                    self.with_item(|this, _| this.with_item(|this, _| this.number(1)));
                format!("reduce(lambda {total}, {item}: ({total} + {step}) % 50, {list}, {start})")
            }
            _ => self.call(depth),
        }
    }

    fn list(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return match self.random.below(6) {
                0..=2 if !self.lists.is_empty() => self.random.pick(&self.lists),
                0 | 3 => format!("range({})", self.random.below(9)),
                1 => format!("[{}, {}, 7]", self.number(1), self.number(0)),
                _ => format!("ls(k={})", self.number(0)),
            };
        };
        let (list, body) = (self.list(less), 1 + self.random.below(2) as u32);
        let Features { errors, early_stop, overlap_rules, .. } = self.features;
        match self.random.below(20) {
            0 | 1 => {
                let (item, test) = self.with_item(|this, _| this.test(body));
                format!("filter({list}, lambda {item}: {test})")
            }
            2 | 3 => {
                let (item, (value, test)) =
                    self.with_item(|this, _| (this.number(body), this.test(1)));
                format!("[{value} for {item} in {list} if {test}]")
            }
            4 => {
                let (outer, (inner_list, (inner, value))) = self.with_item(|this, _| {
                    (this.list(less.min(1)), this.with_item(|this, _| this.number(1)))
                });
                format!("[{value} for {outer} in {list} for {inner} in {inner_list}]")
            }
            5 => format!("compute(map({list}, {{\"a\": _}}), b=get(k=_.a) + {}).b", self.number(1)),
            6 => format!("concat({list}, {})", self.list(less)),
            7 => format!("({list} if {} else {})", self.test(1), self.list(less)),
            8 if self.random.chance(50) => {
                let (pages, page, row) = (self.number(1), self.name(), self.name());
                format!(
                    "[{row} for {page} in paginate(page(k={pages}, cursor=_.next), max_pages=40) for {row} in {page}.rows]"
                )
            }
            9 if errors => format!("try({list}, default={})", self.list(less)),
            10 | 11 if early_stop => format!("take({list}, {})", self.random.below(4)),
            12 if early_stop => format!("{list}[:{} % 4]", self.number(1)),
            _ => {
                let (item, value) = self.with_item(|this, _| this.number(body));
                let is_capped = overlap_rules && self.random.chance(25);
                let cap = if is_capped {
                    format!(", concurrency={}", 1 + self.random.below(4))
                } else {
                    String::new()
                };
                format!("map({list}, lambda {item}: {value}{cap})")
            }
        }
    }
}
