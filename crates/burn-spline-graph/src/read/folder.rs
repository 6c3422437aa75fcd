//! Finding a data set's files.

use std::path::{Path, PathBuf};

use burn_spline::Error;

/// The folder with the one file whose name ends in `suffix`, and that name without it. PyG puts the
/// files in a subfolder `raw`.
pub(super) fn find(folder: &Path, suffix: &str) -> Result<(PathBuf, String), Error> {
    for folder in [folder.to_owned(), folder.join("raw")]
        .into_iter()
        .filter(|place| place == folder || place.is_dir())
    {
        let entries = folder
            .read_dir()
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(|error| Error::file(&folder, error))?;
        let names = entries
            .iter()
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(suffix)?.to_owned()));
        // macOS leaves a hidden file beside each one that it archives.
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        match &names[..] {
            [] => {}
            [name] => return Ok((folder, name.clone())),
            _ => {
                return Err(Error::file(
                    &folder,
                    format!(
                        "holds several data sets, {}; give each its own folder",
                        names.join(" and ")
                    ),
                ));
            }
        }
    }
    Err(Error::file(folder, format!("has no file whose name ends in `{suffix}`, here or in `raw`")))
}
