use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::Error;

/// Replaces `path` at once, when all of `bytes` are on the disk.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let attempt = || {
        // Made as any other file is; a temporary one would be for its owner alone to read.
        let mut file = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(path), |name| File::create_new(name))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        std::io::Result::Ok(file.persist(path)?)
    };
    attempt().map(drop).map_err(|error| Error::file(path, format!("cannot be written: {error}")))
}
