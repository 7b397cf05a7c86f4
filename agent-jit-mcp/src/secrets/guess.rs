//! Whether a named value is a credential. A wrong yes garbles results, and a wrong no leaks.

/// How a word in a credential's name ends.
const CREDENTIAL_WORDS: &str =
    "AUTH AUTHORIZATION COOKIE CREDENTIAL CREDENTIALS KEY PASSWD PASSWORD PWD SECRET TOKEN";
/// The same for words that other words also end in.
const WHOLE_CREDENTIAL_WORDS: &str = "PASS PASSPHRASE PAT SIG WEBHOOK";
/// In these pairs such a word means something else.
const HARMLESS_PAIRS: &str = "AUTH_USER DISABLE_AUTH ISSUE_KEY MAX_TOKEN NO_AUTH PARTITION_KEY PROJECT_KEY SKIP_AUTH SORT_KEY SPACE_KEY";
/// The last word of a setting's name, as in `KEY_FILE` or `TOKEN_LIMIT`.
const SETTING_WORDS: &str = "ALGORITHM AUDIENCE DIR DIRECTORY DOMAIN EMAIL EXPIRY FILE HOST ISSUER LENGTH LIMIT \
    METHOD MODE MODEL NAME PATH PREFIX PROVIDER REGION SCOPE SCOPES SOCK TIMEOUT TTL TYPE USERNAME VERSION";
/// Things whose ids look as random as keys do.
const THING_WORDS: &str = "ACCOUNT BOARD BUCKET CHANNEL COMMIT DATABASE DOC DOCUMENT FOLDER ORG ORGANIZATION \
    PAGE PROJECT REF REVISION SHA SHEET SPREADSHEET SUBSCRIPTION TEAM TENANT WORKSPACE";
const LONGEST_PLAIN_WORD: usize = 8;
const SHORTEST_RANDOM_KEY: usize = 20;

pub(super) fn is_credential(name: &str, value: &str) -> bool {
    let words = words_of(name);
    let has = |list| words.iter().any(|word| is_among(word, list));
    let last = words.last().map_or("", String::as_str);
    match last {
        _ if is_path(value) || is_among(last, SETTING_WORDS) => false,
        "ID" | "IDS" => has("SECRET SESSION") && looks_random(value),
        "ENDPOINT" | "URI" | "URL" => has("WEBHOOK"),
        _ => names_a_credential(name) || (looks_random(value) && !is_among(last, THING_WORDS)),
    }
}

pub(super) fn names_a_credential(name: &str) -> bool {
    let words = words_of(name);
    let pairs = words.windows(2).filter(|pair| is_among(&pair.join("_"), HARMLESS_PAIRS));
    let harmless: Vec<_> = pairs.flatten().collect();
    words.iter().filter(|word| !harmless.contains(word)).any(|word| {
        is_among(word, WHOLE_CREDENTIAL_WORDS)
            || CREDENTIAL_WORDS.split(' ').any(|end| word.ends_with(end))
    })
}

/// As `PAGE_URL` does, whose path holds the page's id and no key.
pub(super) fn names_a_thing(name: &str) -> bool {
    words_of(name).iter().any(|word| is_among(word, THING_WORDS)) && !names_a_credential(name)
}

/// A password such as `postgres` or `123456`, or a reference such as `${TOKEN}`, is in honest data too.
pub(super) fn is_commonplace(value: &str) -> bool {
    let is_variable =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    (value.len() <= LONGEST_PLAIN_WORD && value.bytes().all(|byte| byte.is_ascii_alphabetic()))
        || "1234567890".starts_with(value)
        || (value.starts_with("${") && value.ends_with('}'))
        || value.strip_prefix('$').is_some_and(is_variable)
}

/// Names such as `acme-production-2024` are long too, but seldom change between letters and digits.
pub(super) fn looks_random(value: &str) -> bool {
    let pairs = value.bytes().zip(value.bytes().skip(1));
    let changes =
        pairs.filter(|(one, next)| one.is_ascii_alphabetic() && next.is_ascii_digit()).count();
    value.len() >= SHORTEST_RANDOM_KEY
        && changes >= 3
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+=".contains(&byte))
}

/// A key in Base64 can start with a slash as well, but hardly with a folder such as `/home` or `/Users`.
fn is_path(value: &str) -> bool {
    let is_folder =
        |name: &str| name.len() >= 3 && name.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    ["~/", "./", "../", ".\\"].iter().any(|start| value.starts_with(start))
        || matches!(value.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..])
        || value.strip_prefix('/').and_then(|rest| rest.split('/').next()).is_some_and(is_folder)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Those of `API_KEY`, `api-key` and `apiKey` alike, in upper case.
fn words_of(name: &str) -> Vec<String> {
    let is_one_word = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic()
            && next.is_ascii_alphabetic()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let words = name
        .as_bytes()
        .chunk_by(is_one_word)
        .filter(|word| word.iter().all(u8::is_ascii_alphabetic));
    words.map(|word| String::from_utf8_lossy(word).to_uppercase()).collect()
}
