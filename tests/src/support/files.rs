//! Files for the readers to read.

use tempfile::{TempDir, tempdir};

/// A new folder with these names and contents.
pub fn folder_of<C: AsRef<[u8]>>(files: impl IntoIterator<Item = (impl AsRef<str>, C)>) -> TempDir {
    let folder = tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name.as_ref());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// The ways in which people and their tools save the same text.
pub const RESAVINGS: [fn(&str) -> Vec<u8>; 7] = [
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replace('\n', "\r").into(),
    |text| format!("\u{feff}{text}").into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| format!("\n{}", text.replace('\n', "\n \n")).into(),
    |text| text.replace(' ', "  ").replace('\n', " \t\n ").into(),
    |text| text.trim_end().into(),
];
