//! Data sets, as their files have them.

mod images;
mod split;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use burn_spline_graph::read::{Part, TuGraph, read_split, read_tu};
pub use images::Images;
pub use split::Split;

/// The name of the data set that is built in.
pub const DIGITS: &str = "digits";

/// Graphs or images; there is at least one.
pub struct Dataset {
    /// What to call it.
    pub name: String,
    /// The things to classify.
    pub items: Items,
    /// Each item's place in `classes`, if they are labelled.
    pub labels: Option<Vec<u32>>,
    /// The names of the classes.
    pub classes: Vec<String>,
    /// Each item's part, if the data set says.
    pub parts: Option<Vec<Part>>,
}

/// The things to classify.
pub enum Items {
    /// Those of a TU folder, which all have the same attributes and labels.
    Graphs(Vec<TuGraph>),
    /// Those of `digits` or of an MNIST-style folder.
    Images(Images),
}

impl Dataset {
    /// `digits`, or the TU or MNIST-style folder at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        if path.as_os_str() == DIGITS {
            return images::digits();
        }
        ensure!(path.is_dir(), "unknown data set {path:?}: it is neither {DIGITS:?} nor a folder");
        let files = files_in(path)?;
        let named = |end: &str| files.iter().find(|file| file.to_string_lossy().ends_with(end));
        let mut dataset = match images::read_folder(path, &files)? {
            Some(dataset) => dataset,
            None if named("_A.txt").or(named("_graph_indicator.txt")).is_some() => {
                Self::graphs(path)?
            }
            None if named(".content").is_some() => bail!(
                "{} is one citation network; `node-classification` trains on those",
                path.display()
            ),
            None => bail!(
                "{} has neither a TU set's NAME_A.txt nor IDX images such as train-images-idx3-ubyte",
                path.display()
            ),
        };
        ensure!(dataset.count() > 0, "{} has no graphs", path.display());
        if let Some(file) = files.iter().find(|file| file.ends_with("split.txt")) {
            dataset.parts = Some(read_split(file, dataset.count())?);
        }
        Ok(dataset)
    }

    /// The number of items.
    pub fn count(&self) -> usize {
        match &self.items {
            Items::Graphs(graphs) => graphs.len(),
            Items::Images(images) => images.count(),
        }
    }

    /// The class of `item`, or 0 if there are no labels.
    pub fn label(&self, item: usize) -> u32 {
        self.labels.as_ref().map_or(0, |labels| labels[item])
    }

    fn graphs(folder: &Path) -> Result<Self> {
        let set = read_tu(folder)?;
        Ok(Self {
            name: set.name,
            labels: set.graphs.iter().map(|graph| graph.class).collect(),
            items: Items::Graphs(set.graphs),
            classes: set.classes.iter().map(i64::to_string).collect(),
            parts: None,
        })
    }
}

/// What is not hidden in `folder`, and then in its `raw`.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in
        [folder.to_owned(), folder.join("raw")].into_iter().filter(|folder| folder.is_dir())
    {
        let entries: Vec<_> = folder
            .read_dir()
            .and_then(Iterator::collect)
            .with_context(|| format!("cannot list {}", folder.display()))?;
        let (shown, first) = (
            entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')),
            files.len(),
        );
        files.extend(shown.map(|entry| entry.path()));
        files[first..].sort();
    }
    Ok(files)
}
