//! The workloads that are only sizes, from the file that the peers read too.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Choice;

const SIZES: &str = include_str!("../peers/sizes.json");

#[derive(Deserialize)]
struct Entry<T> {
    #[serde(flatten)]
    sizes: T,
    #[serde(default)]
    untuned: bool,
}

/// The chosen workloads of `suite`, by name.
pub fn chosen<T: DeserializeOwned>(suite: &str, choice: &Choice) -> Result<Vec<(String, T)>> {
    let table: Map<String, Value> =
        serde_json::from_value(serde_json::from_str::<Value>(SIZES)?[suite].take())?;
    for name in &choice.only {
        ensure!(table.contains_key(name), "no workload of {suite} is called {name}");
    }
    let mut workloads = Vec::new();
    for (name, entry) in table {
        let Entry { sizes, untuned } = serde_json::from_value(entry)?;
        if if choice.only.is_empty() {
            untuned == choice.untuned
        } else {
            choice.only.contains(&name)
        } {
            workloads.push((name, sizes));
        }
    }
    Ok(workloads)
}
