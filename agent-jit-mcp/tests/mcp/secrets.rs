//! What becomes of a config's values in results and errors.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Catalog, Executor, Registry, Tool};
use agent_jit_core::Engine;
use agent_jit_mcp::{Config, SecretsHidden};
use serde_json::{Value, json};

use crate::scripted::server;
use crate::started;

const RANDOM: &str = "a1b2c3d4e5f6a7b8c9d0e1f2";

/// What a program gets from a tool that returns `text`.
async fn shown(entry: &Value, secrets: Value, text: impl Into<Value>) -> Value {
    let config = json!({"mcpServers": {"s": entry}, "agentJit": {"secrets": secrets}});
    let text = text.into();
    let tell = Tool::typed("tell", "", move |_, _: serde_json::Map<String, Value>| {
        std::future::ready(Ok(text.clone()))
    });
    let secrets = config.to_string().parse::<Config>().unwrap().secrets();
    let host = SecretsHidden::new(Registry::with_tools([tell]).unwrap(), secrets);
    Arc::unwrap_or_clone(host.call(&CallContext::default(), "tell", json!({})).await.unwrap())
}

fn env(name: &str, value: &str) -> Value {
    json!({"command": "x", "env": {name: value}})
}

fn args(args: &[&str]) -> Value {
    json!({"command": "x", "args": args})
}

/// Each row is an entry, a result, and what a program gets of it.
async fn check(rows: impl IntoIterator<Item = (Value, &str, &str)>) {
    let mut wrong = Vec::new();
    for (entry, text, expected) in rows {
        let got = shown(&entry, json!({}), text).await;
        wrong.extend((got != expected).then(|| format!("{entry} gives {got}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn results_lose_credentials() {
    check([
        (
            env("GITHUB_TOKEN", "hunter2"),
            "a hunter2, hunter2",
            "a [s.GITHUB_TOKEN], [s.GITHUB_TOKEN]",
        ),
        (env("PGPASSWORD", "a\"b\\c-d"), r#""a\"b\\c-d""#, "\"[s.PGPASSWORD as JSON]\""),
        (env("ACME", RANDOM), RANDOM, "[s.ACME]"),
        (
            env("DB_URL", "postgres://app:p%40ss-1@db/shop"),
            "db/shop p@ss-1",
            "db/shop [s.DB_URL password decoded]",
        ),
        (env("HEADERS", r#"{"Authorization": "Bearer hunter2"}"#), "hunter2", "[s.HEADERS token]"),
        (args(&["--api-key", "hunter2"]), "hunter2", "[s.api-key]"),
        (args(&["--token=hunter2"]), "hunter2", "[s.token]"),
        (args(&["postgres://app:hunter2@db/shop"]), "hunter2", "[s.password]"),
        (
            json!({"url": "http://127.0.0.1/", "headers": {"X-Api-Key": "hunter2"}}),
            "hunter2",
            "[s.X-Api-Key]",
        ),
        (json!({"url": "http://127.0.0.1/?apiKey=a%2Bhunter"}), "a%2Bhunter", "[s.apiKey]"),
        (json!({"url": format!("http://127.0.0.1/{RANDOM}/mcp")}), RANDOM, "[s.key]"),
        (
            env("HOOK_URL", &format!("https://hooks.example.com/T1/{RANDOM}")),
            RANDOM,
            "[s.HOOK_URL key]",
        ),
        (
            env("RPC_URL", &format!("https://rpc.example.com/v3/{RANDOM}")),
            RANDOM,
            "[s.RPC_URL key]",
        ),
        (
            env("SENTRY_DSN", &format!("https://{RANDOM}@example.com/1")),
            RANDOM,
            "[s.SENTRY_DSN key]",
        ),
        (
            env("DB", "Server=db;User Id=app;Password=hunter2;"),
            "app hunter2",
            "app [s.DB Password]",
        ),
        (env("DB", "host=db user=app password='hunter2'"), "app hunter2", "app [s.DB password]"),
        (
            env("DB", "jdbc:postgresql://db/shop?user=app&password=hunter2"),
            "hunter2",
            "[s.DB password]",
        ),
        (env("DB", "mongodb://app:hunter2@one:27017,two:27017/shop"), "hunter2", "[s.DB password]"),
        (env("HEADERS", r#"{"X-Api-Key": "hunter2"}"#), "hunter2", "[s.HEADERS X-Api-Key]"),
        (args(&["--header", "X-Api-Key: hunter2"]), "hunter2", "[s.X-Api-Key]"),
        (args(&["--header", "Authorization: Bearer hunter2"]), "hunter2", "[s.token]"),
        (args(&["--config", r#"{"apiKey":"hunter2"}"#]), "hunter2", "[s.apiKey]"),
        (args(&["Server=db;Pwd=hunter2"]), "hunter2", "[s.Pwd]"),
        (args(&["Pwd=hunter2;Server=db"]), "hunter2", "[s.Pwd+]"),
        (args(&["-H", "X-Api-Key:hunter2=="]), "hunter2==", "[s.X-Api-Key]"),
        (
            env("KEY", &format!("-----BEGIN KEY-----\n{RANDOM}\n-----END KEY-----")),
            RANDOM,
            "[s.KEY line]",
        ),
        (env("MYSQL_PWD", "hunter2"), "hunter2", "[s.MYSQL_PWD]"),
        (env("TOKEN_GITHUB", "hunter2"), "hunter2", "[s.TOKEN_GITHUB]"),
        (env("USER_TOKEN", "hunter2"), "hunter2", "[s.USER_TOKEN]"),
        (env("PASSWORD_FOR_USER", "hunter2"), "hunter2", "[s.PASSWORD_FOR_USER]"),
        (env("TOKEN_PROJECT", RANDOM), RANDOM, "[s.TOKEN_PROJECT]"),
        (env("SESSION_ID", RANDOM), RANDOM, "[s.SESSION_ID]"),
        (env("VAULT_SECRET_ID", RANDOM), RANDOM, "[s.VAULT_SECRET_ID]"),
        (env("SECRET_KEY", "/aB3dE/fG5hI7jK9lM+nO"), "/aB3dE/fG5hI7jK9lM+nO", "[s.SECRET_KEY]"),
    ])
    .await;
}

#[tokio::test]
async fn a_credential_of_digits_is_hidden_as_a_number_too_but_not_inside_another() {
    let result = json!([48151623, 148151623, "pin 48151623.", "order 9481516230"]);
    assert_eq!(
        shown(&env("DB_PASSWORD", "48151623"), json!({}), result).await,
        json!(["[s.DB_PASSWORD]", 148151623, "pin [s.DB_PASSWORD].", "order 9481516230"])
    );
}

#[tokio::test]
async fn results_keep_paths_ids_and_numbers_whose_names_only_resemble_a_credentials() {
    const UUID: &str = "3f2b8c1e-9a4d-4e7b-8c5a-1d2e3f4a5b6c";
    let settings = [
        ("PWD", "/home/ann/shop"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/ann/gcp.json"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-a1B2c3D4/agent.7"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("TLS_KEY", r"C:\certs\app.pem"),
        ("TOKEN_LIMIT", "100000"),
        ("MAX_TOKEN", "128000"),
        ("AUTH_EMAIL", "ann@example.com"),
        ("AUTH_USERNAME", "ann.lee"),
        ("AUTH0_DOMAIN", "acme.example.com"),
        ("KEY_PREFIX", "shop:orders"),
        ("JIRA_PROJECT_KEY", "PLATFORM2"),
        ("PARTITION_KEY", "customer_id"),
        ("OAUTH_SCOPES", "repo:status"),
        ("TOKEN_ENDPOINT", "https://login.example.com/token"),
        ("AZURE_TENANT", UUID),
        ("NOTION_DATABASE", UUID),
        ("GIT_COMMIT", RANDOM),
        ("databaseId", RANDOM),
        ("ALLOWED_FOLDER_IDS", RANDOM),
    ];
    let others = [
        (args(&["--no-auth", "/srv/notes"]), "/srv/notes/a.md"),
        (args(&["--no-auth", "shop.sqlite"]), "shop.sqlite"),
        (args(&["--key", "./certs/app.pem"]), "./certs/app.pem"),
        (env("PAGE_URL", &format!("https://notes.example.com/{RANDOM}")), RANDOM),
        (args(&["--header", "Authorization: Bearer ${API_TOKEN}"]), "curl -u ${API_TOKEN}"),
        (env("DB_PASSWORD", "123456"), "order 123456"),
        (env("PROMPT", "Answer basic questions."), "Two questions."),
    ];
    let rows = settings.map(|(name, value)| (env(name, value), value)).into_iter().chain(others);
    check(rows.map(|(entry, text)| (entry, text, text))).await;
}

#[tokio::test]
async fn the_credentials_of_a_server_that_is_not_started_are_hidden_too() {
    let mut disabled = env("TOKEN", "hunter2");
    disabled["disabled"] = true.into();
    let old = json!({"type": "sse", "url": "http://127.0.0.1/", "headers": {"TOKEN": "hunter2"}});
    let unset = json!({"command": "x", "env": {"A": "${AGENT_JIT_NOT_SET}", "TOKEN": "hunter2"}});
    check([disabled, old, unset].map(|entry| (entry, "hunter2", "[s.TOKEN]"))).await;
}

#[tokio::test]
async fn a_schema_shows_no_credential() {
    let mut entry = server("", "");
    let schema =
        r#"{"name":"put","inputSchema":{"properties":{"key":{"default":"hunter2-secret"}}}}"#;
    entry["args"][1] =
        entry["args"][1].as_str().unwrap().replace(r#"{"name":"put"}"#, schema).into();
    entry["env"] = json!({"KEY": "hunter2-secret"});
    let host = started(&json!({"mcpServers": {"s": entry}})).await;
    let tool = host.tool(&CallContext::default(), "s.put").unwrap();
    assert_eq!(tool.input_schema["properties"]["key"]["default"], "[s.KEY]");
}

#[test]
fn a_name_in_an_error_is_not_searched_for_other_values() {
    let entry = json!({"command": "x", "env": {"TOKEN": "hunter2-secret", "KIND": "tracker"}});
    let config =
        json!({"mcpServers": {"tracker": entry}, "agentJit": {"secrets": {"tracker.KIND": true}}})
            .to_string()
            .parse::<Config>()
            .unwrap();
    for text in ["bad hunter2-secret", "bad hunter2-s…", "bad [tracker.TOKEN]"] {
        assert_eq!(config.secrets().redact(text), "bad [tracker.TOKEN]");
    }
}

#[tokio::test]
async fn results_keep_settings_unless_the_config_says_otherwise() {
    for (name, value) in [
        ("NODE_ENV", "production"),
        ("AWS_REGION", "us-east-1"),
        ("BUCKET", "acme-production-2024-eu"),
        ("KEY_FILE", "/srv/keys/app"),
        ("AUTH_URL", "https://login.example.com"),
        ("DATABASE_ID", RANDOM),
        ("POSTGRES_PASSWORD", "postgres"),
    ] {
        assert_eq!(shown(&env(name, value), json!({}), value).await, value);
        assert_eq!(
            shown(&env(name, value), json!({"s.*": true}), value).await,
            format!("[s.{name}]")
        );
    }
    assert_eq!(
        shown(&env("TEAM_KEY", "core-1"), json!({"s.TEAM_KEY": false}), "core-1").await,
        "core-1"
    );
}

#[tokio::test]
async fn a_program_gets_no_credential_and_cannot_write_its_mask_back() {
    let directory = tempfile::tempdir().unwrap();
    let mut entry = server(
        "",
        r#"echo >> calls; reply "{\"content\":[],\"structuredContent\":{\"$KEY\":[\"k=$KEY\"]}}""#,
    );
    let described = r#"{"name":"put","description":"Uses hunter2-secret."}"#;
    entry["args"][1] =
        entry["args"][1].as_str().unwrap().replace(r#"{"name":"put"}"#, described).into();
    (entry["env"], entry["cwd"]) = (json!({"KEY": "hunter2-secret"}), json!(directory.path()));
    let (host, context) =
        (started(&json!({"mcpServers": {"s": entry}})).await, CallContext::default());
    let run = async |source| Engine::new().execute(&host, &context, source).await.unwrap().reply();

    assert_eq!(run("return s.get()").await.unwrap(), r#"{"[s.KEY]":["k=[s.KEY]"]}"#);
    assert_eq!(host.tool(&context, "s.put").unwrap().description, "Uses [s.KEY].");
    let report = run("return s.put(lines=s.get().values())").await.unwrap_err();
    assert!(report.contains("was not made") && report.contains("agentJit.secrets"), "{report}");
    assert_eq!(std::fs::read(directory.path().join("calls")).unwrap(), b"\n\n");
}
