//! Plain Python, whose values were recorded from CPython 3.11.

use std::fs;
use std::path::Path;

use crate::harness::{cases, check, tools};

#[test]
fn every_file_gives_cpythons_values() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language/data/python");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let texts: Vec<_> = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    assert!(!texts.is_empty());
    check(&tools(), texts.iter().flat_map(|text| cases(text)));
}
