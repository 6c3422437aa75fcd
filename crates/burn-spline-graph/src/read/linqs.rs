//! The LINQS format of Cora and CiteSeer.

use std::collections::HashMap;
use std::path::Path;

use burn_spline::Error;

use super::folder::find;
use super::text::{Line, Text};
use crate::{EdgeList, Table};

/// A citation network, with its papers in the order of their file.
#[derive(Clone, Debug, PartialEq)]
pub struct Linqs {
    /// Each paper's id.
    pub ids: Vec<String>,
    /// A row for each paper.
    pub features: Table,
    /// Each paper's place in `classes`.
    pub labels: Vec<u32>,
    /// The names of the classes, sorted.
    pub classes: Vec<String>,
    /// One for each citation, from the citing paper to the cited. Make them
    /// [`undirected`](crate::Links::undirected) to get Planetoid's.
    pub edges: EdgeList,
}

/// What to do with a citation of, or by, a paper that is not listed. CiteSeer has some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownPapers {
    /// It is an error.
    Refuse,
    /// The citation is left out.
    Skip,
}

/// Reads `NAME.content` and `NAME.cites` from `folder` or its `raw`.
pub fn read_linqs(folder: impl AsRef<Path>, unknown: UnknownPapers) -> Result<Linqs, Error> {
    let (folder, name) = find(folder.as_ref(), ".content")?;
    let [content, cites] =
        ["content", "cites"].map(|part| Text::read(&folder.join(format!("{name}.{part}"))));
    let (content, cites) = (content?, cites?);

    let (mut numbers, mut ids, mut features, mut names, mut width) =
        (HashMap::new(), Vec::new(), Vec::new(), Vec::new(), None);
    for line in content.lines() {
        let fields = fields(line);
        let [id, values @ .., class] = &fields[..] else {
            return Err(line.error("should have an id, features and a class"));
        };
        let width = *width.get_or_insert(values.len());
        if values.len() != width || width == 0 {
            return Err(line.error(format!(
                "has {} features, but needs as many as the first and at least one",
                values.len()
            )));
        }
        if numbers.insert(*id, ids.len() as u32).is_some() {
            return Err(line.unexpected(id, "a new id"));
        }
        values
            .iter()
            .try_for_each(|value| line.number(value).map(|value: f32| features.push(value)))?;
        ids.push((*id).to_owned());
        names.push(*class);
    }
    let features = Table::new(features, width.ok_or_else(|| content.error("with no papers"))?)?;

    let mut edges = EdgeList::new();
    for line in cites.lines() {
        let [cited, citing] = fields(line)[..] else {
            return Err(line.error("should have two ids"));
        };
        match [citing, cited].map(|id| numbers.get(id).ok_or(id)) {
            [Ok(&source), Ok(&target)] => edges.push([source, target]),
            [Err(id), _] | [_, Err(id)] if unknown == UnknownPapers::Refuse => {
                return Err(line.unexpected(id, format!("a paper of {name}.content")));
            }
            _ => {}
        }
    }
    let mut classes = names.clone();
    classes.sort_unstable();
    classes.dedup();
    let labels =
        names.iter().map(|name| classes.partition_point(|class| class < name) as u32).collect();
    Ok(Linqs {
        ids,
        features,
        labels,
        classes: classes.into_iter().map(str::to_owned).collect(),
        edges,
    })
}

/// Between tabs if there are any, so that a name may hold spaces.
fn fields(line: Line<'_>) -> Vec<&str> {
    if line.text.contains('\t') {
        line.text.split('\t').map(str::trim_ascii).collect()
    } else {
        line.words().collect()
    }
}
