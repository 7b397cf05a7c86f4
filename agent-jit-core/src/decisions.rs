//! How a run starts, and a caller's answers to what stopped it.

use crate::wording::clip;

/// How a run stands to the caller's earlier ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Start<'a> {
    /// A new run. It stops before repeating an effect of a run that did not finish.
    #[default]
    New,
    /// A new run that may repeat such effects.
    Fresh,
    /// Another attempt at the run with this id, reusing its finished effects.
    Resume(&'a str),
    /// The same, with answers to what stopped it.
    ResumeWith(&'a str, &'a Decisions),
}

impl<'a> Start<'a> {
    /// The run that is resumed.
    pub fn resumed(self) -> Option<&'a str> {
        match self {
            Self::New | Self::Fresh => None,
            Self::Resume(run) | Self::ResumeWith(run, _) => Some(run),
        }
    }

    pub(crate) fn decisions(self) -> &'a Decisions {
        static NONE: Decisions = Decisions::NONE;
        match self {
            Self::ResumeWith(_, decisions) => decisions,
            _ => &NONE,
        }
    }
}

/// A caller's answers to what stopped a run. Each error names the ones that fit.
///
/// ```
/// let words = ["changed".to_owned(), "not_made:4".to_owned()];
/// assert!(agent_jit_core::Decisions::parse(&words).is_ok());
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decisions {
    /// What a person has approved. Only a host can set it.
    pub approval: Approval,
    /// The program is meant to differ from the effects that were made.
    pub(crate) changed: bool,
    /// Old results are to be reused out of their order.
    pub(crate) reordered: bool,
    /// Other runs' effects are to be repeated.
    pub(crate) repeat: bool,
    pub(crate) data: Option<Data>,
    /// The finished effects that are to be made again, by their numbers.
    pub(crate) again: Vec<usize>,
    /// Whether unknown effects were made: the one with this number, or else all.
    pub(crate) outcomes: Vec<(Option<usize>, bool)>,
}

/// A person's answer to the preview that a run is waiting with.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Approval {
    /// There is none.
    #[default]
    None,
    /// They approve it. If it has replaced another and nobody has seen it, the approver is asked instead.
    Pending,
    /// They approve it if this is its [id](crate::Preview::id).
    Of(String),
}

/// Which reads a resumed run is to go on from, where they have changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Data {
    Old,
    New,
}

impl Default for Decisions {
    fn default() -> Self {
        Self::NONE
    }
}

impl Decisions {
    const NONE: Self = Self {
        approval: Approval::None,
        changed: false,
        reordered: false,
        repeat: false,
        data: None,
        again: Vec::new(),
        outcomes: Vec::new(),
    };

    /// Reads the words `changed`, `reordered`, `old_data`, `new_data`, `repeat`, `again:N`, `made` and `not_made`.
    /// The last two are for all unknown effects, or with a number as in `made:4` for one.
    ///
    /// # Errors
    /// A word is none of these, or contradicts another.
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let mut decisions = Self::NONE;
        for word in words.iter().flat_map(|words| words.split(',')).map(str::trim) {
            match word {
                "" => {}
                "changed" => decisions.changed = true,
                "reordered" => decisions.reordered = true,
                "repeat" => decisions.repeat = true,
                "old_data" => decisions.choose(Data::Old)?,
                "new_data" => decisions.choose(Data::New)?,
                _ => decisions.declare(word)?,
            }
        }
        Ok(decisions)
    }

    fn choose(&mut self, data: Data) -> Result<(), String> {
        match self.data.replace(data) {
            Some(other) if other != data => Err("decide old_data or new_data, not both".to_owned()),
            _ => Ok(()),
        }
    }

    fn declare(&mut self, word: &str) -> Result<(), String> {
        let unknown = || {
            format!(
                "cannot decide {:?}; the words are changed, reordered, old_data, new_data, repeat, again:N, made:N and not_made:N",
                clip(word, 60)
            )
        };
        let (verb, number) = match word.split_once(':') {
            Some((verb, number)) => (verb, Some(number.trim().parse().map_err(|_| unknown())?)),
            None => (word, None),
        };
        let was_made = match verb {
            "again" => {
                self.again.push(number.ok_or_else(unknown)?);
                return Ok(());
            }
            "made" => true,
            "not_made" => false,
            _ => return Err(unknown()),
        };
        if self.outcomes.contains(&(number, !was_made)) {
            return Err("an effect cannot be both made and not_made".to_owned());
        }
        self.outcomes.push((number, was_made));
        Ok(())
    }

    /// What the caller says of the unknown effect with this number.
    pub(crate) fn was_made(&self, number: usize) -> Option<bool> {
        let about = |wanted| self.outcomes.iter().find(|(number, _)| *number == wanted);
        about(Some(number)).or(about(None)).map(|(_, was_made)| *was_made)
    }

    /// Takes back `new_data`.
    pub(crate) fn keep_reads(&mut self) {
        self.data = self.data.filter(|data| *data == Data::Old);
    }

    /// The `decide` argument for the next attempt: this word, with those that it needs again.
    /// The journal has what `changed` and `reordered` were about, and they must cover nothing more.
    pub(crate) fn advice(&self, word: &str) -> String {
        self.advice_with(&[word])
    }

    pub(crate) fn advice_with(&self, new: &[&str]) -> String {
        let mut words = Vec::new();
        words.extend(self.repeat.then_some("repeat"));
        if self.data == Some(Data::Old) && !new.iter().any(|word| word.ends_with("_data")) {
            words.push("old_data");
        }
        words.extend(new);
        format!("decide: {words:?}")
    }
}
