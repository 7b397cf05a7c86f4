#![doc = include_str!("../../README.md")]
#![allow(rustdoc::broken_intra_doc_links, reason = "the links are to files of the repository")]
