//! What it takes to run the examples in the docs.

use std::fs;

use crate::user::{User, repository};

/// The page's fenced blocks in one language.
pub(crate) fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

/// A user in a copy of what the example needs of the repository.
pub(crate) fn user_with_the_example() -> User {
    let user = User::new();
    for file in [
        "LICENSE-MIT",
        "examples/jimu/plan.json",
        "examples/jimu/worker.sh",
        "examples/jimu/auditor.sh",
    ] {
        user.write(file, fs::read(repository().join(file)).unwrap());
    }
    user
}
