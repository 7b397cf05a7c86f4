//! What a model can read from the text of an error.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stop {
    /// The program or a tool failed, or the run was cancelled or refused.
    Failure,
    /// It used the result of a write that was declared made.
    NoResult,
    Unknown,
    Guard,
    Unmatched,
    Order,
    Stale,
    Busy,
    Forgotten,
}

/// The first that fits counts.
const SIGNS: [(&str, Stop); 9] = [
    ("it is still running", Stop::Busy),
    ("there is no record of it", Stop::Forgotten),
    ("to repeat them on purpose", Stop::Guard),
    ("do their work twice", Stop::Unmatched),
    ("keeps the earlier order", Stop::Order),
    ("data has changed", Stop::Stale),
    ("may or may not have happened", Stop::Unknown),
    ("its result is not known", Stop::NoResult),
    ("", Stop::Failure),
];

static RESUME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"resume: "(\w+)""#).unwrap());
static DECIDE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"decide: (\[.*?\])").unwrap());
static ONE_UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\w+\(\{"to":"(?<to>\w+)".* may have happened.*"made:(?<number>\d+)""#)
        .unwrap()
});
static LISTED_UNKNOWN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^  (?<number>\d+): \w+\(\{"to":"(?<to>\w+)""#).unwrap());

pub(super) struct Advice<'t>(pub(super) &'t str);

impl Advice<'_> {
    pub(super) fn stop(&self) -> Stop {
        match SIGNS.iter().find(|(sign, _)| self.0.contains(sign)).unwrap().1 {
            // Every later reply of the run mentions the missing result too.
            Stop::NoResult if !self.0.lines().next().unwrap().contains("None") => Stop::Failure,
            stop => stop,
        }
    }

    /// The run that it says to resume.
    pub(super) fn run(&self) -> Option<String> {
        RESUME.captures(self.0).map(|found| found[1].to_owned())
    }

    /// The words of the `decide` that it offers with this word.
    pub(super) fn decide(&self, word: &str) -> Option<Vec<String>> {
        let offers = DECIDE.captures_iter(self.0);
        let mut offers =
            offers.map(|found| serde_json::from_str::<Vec<String>>(&found[1]).unwrap());
        offers.find(|words| words.iter().any(|offered| offered == word))
    }

    /// The number and the `to` of each write that may have happened.
    pub(super) fn unknown_writes(&self) -> Vec<(String, String)> {
        let found = ONE_UNKNOWN.captures_iter(self.0).chain(LISTED_UNKNOWN.captures_iter(self.0));
        found.map(|found| (found["number"].to_owned(), found["to"].to_owned())).collect()
    }
}
