//! The folder of `--out`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::files;
use super::model::ModelFolder;
use crate::data::{DIGITS, Dataset};
use crate::report::Report;
use crate::settings::Settings;

const RECORD: &str = "run.json";
const REPORT: &str = "report.json";
const LOCK: &str = ".lock";
const FOLD: &str = "fold-";

/// How a run was started.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub dataset: PathBuf,
    pub checksum: u32,
    pub settings: Settings,
}

impl Record {
    pub fn new(path: &Path, dataset: &Dataset, settings: Settings) -> Result<Self> {
        let path =
            if path.as_os_str() == DIGITS { path.to_owned() } else { std::path::absolute(path)? };
        Ok(Self { dataset: path, checksum: dataset.checksum(), settings })
    }

    /// That of the run in `folder`, if one has started there.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        files::read(&folder.join(RECORD), files::from_json)
    }
}

pub struct RunFolder {
    path: PathBuf,
    /// Held until the process ends, however it does.
    _lock: File,
}

impl RunFolder {
    /// Takes `path` for the run of `record`. Files that are not a run's are left alone.
    pub fn claim(path: &Path, record: &Record, resumed: bool, overwrite: bool) -> Result<Self> {
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join(LOCK)));
        let lock = lock.with_context(|| format!("cannot write to {}", path.display()))?;
        lock.try_lock().with_context(|| format!("another run is using {}", path.display()))?;
        if !resumed {
            let (earlier, record) = (files_of_a_run(path)?, files::to_json(record)?);
            ensure!(
                overwrite || earlier.is_empty(),
                "{} already holds a run; add --resume or --overwrite, or choose another folder",
                path.display()
            );
            earlier.iter().try_for_each(|file| {
                fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))
            })?;
            files::write(&path.join(RECORD), &record)?;
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    pub fn of_model(&self, fold: Option<usize>) -> Result<ModelFolder> {
        let path = fold.map_or(self.path.clone(), |fold| self.path.join(format!("{FOLD}{fold}")));
        fs::create_dir_all(&path).with_context(|| format!("cannot make {}", path.display()))?;
        Ok(ModelFolder(path))
    }

    pub fn write_report(&self, report: &Report) -> Result<()> {
        files::write(&self.path.join(REPORT), &files::to_json(report)?)
    }
}

/// The record comes last, so that a removal that is cut short leaves no checkpoint without one.
fn files_of_a_run(path: &Path) -> Result<Vec<PathBuf>> {
    let mut folders: Vec<_> =
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    folders.retain(|folder| {
        folder
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix(FOLD)?.parse::<usize>().ok())
            .is_some()
    });
    let of_models = folders
        .iter()
        .map(PathBuf::as_path)
        .chain([path])
        .flat_map(|folder| ModelFolder::FILES.map(|name| folder.join(name)));
    Ok(of_models
        .chain([REPORT, RECORD].map(|name| path.join(name)))
        .filter(|file| file.exists())
        .collect())
}
