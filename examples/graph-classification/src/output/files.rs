//! Files that are whole or absent, and JSON that knows its format's version.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Of all the files of a run. Every later release must open this version too.
const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u64,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Anything {}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(burn_spline_core::write_whole(path, bytes)?)
}

/// What `parse` makes of the file, if there is one.
pub fn read<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes
            .map_err(Into::into)
            .and_then(|bytes| parse(&bytes))
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn to_json(content: impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(&Versioned { format_version: FORMAT_VERSION, content })?
        + "\n")
        .into())
}

pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let version = serde_json::from_str::<Versioned<Anything>>(&text)?.format_version;
    ensure!(
        version <= FORMAT_VERSION,
        "it has format version {version}, newer than this trainer's {FORMAT_VERSION}; upgrade the trainer"
    );
    Ok(serde_json::from_str::<Versioned<T>>(&text)?.content)
}
