//! The file tools.
#![cfg(test)]
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Executor, Registry};
use agent_jit_local::file_tools;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A project beside a secret, with links that lead out of it and links that do not.
fn project() -> (TempDir, Registry) {
    let outer = TempDir::new().unwrap();
    let root = outer.path().join("project");
    for (name, contents) in [
        ("../outside/secret.txt", &b"needle"[..]),
        ("a.txt", b"one\nneedle\nthree\n"),
        ("windows.txt", "\u{feff}needle\r\ntwo\r\n".as_bytes()),
        ("src/deep/b.rs", b"needle"),
        ("src/c.ts", b""),
        ("mixed.md", b"\r\na\r\r\nb\rc\n\r\nd\r"),
        ("image.bin", b"\0needle\xff"),
        (".git/config", b"needle"),
        (".gitignore", b"built/\n"),
        ("built/d.txt", b"needle"),
    ] {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::create_dir_all(&root).unwrap();
        fs::write(root.join(name), contents).unwrap();
    }
    for (target, link) in [
        ("../outside/secret.txt", "leak.txt"),
        ("../outside", "door"),
        ("a.txt", "alias.txt"),
        (".", "src/loop"),
        ("../outside/none", "dangling"),
    ] {
        symlink(target, root.join(link)).unwrap();
    }
    let tools = file_tools(&root).unwrap();
    (outer, Registry::with_tools(tools).unwrap())
}

async fn call(host: &Registry, tool: &str, arguments: Value) -> Result<Value, String> {
    host.call(&CallContext::default(), tool, arguments)
        .await
        .map(Arc::unwrap_or_clone)
        .map_err(|error| error.to_string())
}

#[tokio::test]
async fn glob_matches_paths() {
    let (outer, host) = project();
    let absolute = format!("{}/project/src/*.ts", outer.path().display());
    for (pattern, paths) in [
        ("*.txt", json!(["a.txt", "alias.txt", "windows.txt"])),
        ("**/*.txt", json!(["a.txt", "alias.txt", "built/d.txt", "windows.txt"])),
        ("./src/**/*.{rs,ts}", json!(["src/c.ts", "src/deep/b.rs"])),
        ("src/*", json!(["src/c.ts"])),
        ("src/c.ts", json!(["src/c.ts"])),
        (&absolute, json!(["src/c.ts"])),
        ("**/config", json!([])),
        ("*/secret.txt", json!([])),
        ("nowhere/*", json!([])),
    ] {
        assert_eq!(
            call(&host, "glob", json!({"pattern": pattern})).await,
            Ok(json!({"paths": paths})),
            "{pattern}"
        );
    }
}

#[tokio::test]
async fn grep_finds_lines_in_text_files() {
    let (_outer, host) = project();
    for (arguments, found) in [
        (
            json!({"pattern": "^needle$"}),
            vec![("a.txt", 2), ("alias.txt", 2), ("src/deep/b.rs", 1), ("windows.txt", 1)],
        ),
        (json!({"pattern": "needle", "include": "*.rs"}), vec![("src/deep/b.rs", 1)]),
        (json!({"pattern": "(?i)NEEDLE", "path": "built/d.txt"}), vec![("built/d.txt", 1)]),
    ] {
        let matches: Value = found
            .iter()
            .map(|(path, line)| json!({"path": path, "line": line, "text": "needle"}))
            .collect();
        assert_eq!(call(&host, "grep", arguments).await, Ok(json!({"matches": matches})));
    }
}

#[tokio::test]
async fn read_gives_clean_text() {
    let (_outer, host) = project();
    for (arguments, content, total) in [
        (json!({"file_path": "windows.txt"}), "needle\ntwo\n", 2),
        (json!({"file_path": "src/../alias.txt", "offset": 2, "limit": 1}), "needle\n", 3),
        (json!({"file_path": "src/c.ts"}), "", 0),
        (json!({"file_path": "mixed.md"}), "\na\r\nb\rc\n\nd\r", 5),
        (json!({"file_path": "a.txt", "offset": 3, "limit": 5}), "three\n", 3),
        (json!({"file_path": "a.txt", "offset": 9}), "", 3),
    ] {
        let read = call(&host, "read", arguments).await.unwrap();
        assert_eq!((&read["content"], &read["total_lines"]), (&json!(content), &json!(total)));
    }
}

#[tokio::test]
async fn nothing_outside_is_reached_and_bad_input_is_named() {
    let (outer, host) = project();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(outer.path().join("project/pipe"))
            .status()
            .unwrap()
            .success()
    );
    let absolute = outer.path().join("outside/secret.txt").display().to_string();
    for path in [
        "../outside/secret.txt",
        "../outside/absent.txt",
        "leak.txt",
        "door/secret.txt",
        "door/absent",
        "src/../../outside/secret.txt",
        &absolute,
    ] {
        for (tool, arguments) in [
            ("read", json!({"file_path": path})),
            ("grep", json!({"pattern": "needle", "path": path})),
            ("glob", json!({"pattern": format!("{path}/*")})),
        ] {
            assert!(
                call(&host, tool, arguments)
                    .await
                    .unwrap_err()
                    .contains("outside the working directory"),
                "{tool} {path}"
            );
        }
    }
    for (tool, arguments, cause) in [
        ("read", json!({"file_path": "absent"}), "does not exist"),
        ("read", json!({"file_path": "dangling"}), "does not exist"),
        ("read", json!({"file_path": "src"}), "is a directory"),
        ("read", json!({"file_path": "pipe"}), "not a regular file"),
        ("read", json!({"file_path": "image.bin"}), "UTF-8"),
        ("grep", json!({"pattern": "("}), "unclosed group"),
        ("glob", json!({"pattern": "[a"}), "unclosed character class"),
        ("glob", json!({"pattern": "*/../../*"}), "`..`"),
    ] {
        let error = call(&host, tool, arguments).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
