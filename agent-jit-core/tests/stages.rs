//! The crate's modules depend one way, so that each can be read without those after it.
#![cfg(test)]

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

/// A module may use only those before it.
const ORDER: &str = "limits budget wording digest decisions source operator diagnostic error observer json syntax \
    types schemas value ops library ir lower check explain compile machine approval journal outcome run \
    program engine samples meta";

/// The first name of each `crate::` path in the code, without its comments.
fn names_used(code: &str) -> BTreeSet<String> {
    let code = Regex::new(r"(?m)^\s*//.*$").unwrap().replace_all(code, "");
    let path = Regex::new(r"crate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut names = BTreeSet::new();
    for found in path.captures_iter(&code) {
        for part in found.get(1).or(found.get(2)).unwrap().as_str().split(',') {
            names.extend(
                part.trim().split("::").next().filter(|name| !name.is_empty()).map(str::to_owned),
            );
        }
    }
    names
}

fn code_of(path: &Path) -> String {
    if path.is_file() {
        return fs::read_to_string(path).unwrap();
    }
    let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    let sources = entries.filter(|path| path.is_dir() || path.extension() == Some("rs".as_ref()));
    sources.map(|path| code_of(&path)).collect()
}

#[test]
fn each_module_uses_only_those_before_it() {
    let order: Vec<_> = ORDER.split_whitespace().collect();
    let mut faults = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let place = order.iter().position(|name| *name == module);
        let allowed =
            &order[..=place.unwrap_or_else(|| panic!("{module} has no place in the order"))];
        // A name that the crate's root exports is refused too, since it would hide its module.
        for name in names_used(&code_of(&path)) {
            if !allowed.contains(&name.as_str()) {
                faults.push(format!("{module} uses crate::{name}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_way_to_name_a_module_is_seen() {
    let code = "use crate::a::X;\nuse crate::{b, c::Y};\n/// [`crate::d`]\nlet x = crate::e::f();";
    assert_eq!(Vec::from_iter(names_used(code)), ["a", "b", "c", "e"]);
}
