//! What the plugins' configurations share.

use std::time::Duration;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

/// Reads a configuration. The error names the option.
pub(crate) fn read<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    // Serde would also read a list as the options in order.
    let options: serde_json::Map<_, _> =
        serde_json::from_str(json).map_err(|_| "it must be a mapping of options".to_owned())?;
    serde_path_to_error::deserialize(options)
        .map_err(|error| format!("`{}`: {}", error.path(), error.inner()))
}

pub(crate) fn default_read_only_tools() -> Vec<String> {
    ["read", "read_image", "glob", "grep", "web_search"].map(str::to_owned).into()
}

/// For an option that may be absent but not null. YAML gives null for a list whose items are all
/// commented out, and that must not mean "everything".
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

pub(crate) fn seconds<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    let duration =
        Duration::try_from_secs_f64(f64::deserialize(input)?).ok().filter(|time| !time.is_zero());
    duration.map(Some).ok_or_else(|| D::Error::custom("expected a positive number of seconds"))
}
