use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// Why a call was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range, or does not fit the others.
    #[error("invalid `{name}`: got {given}, expected {expected}")]
    Argument {
        /// The argument's name.
        name: &'static str,
        /// What was passed.
        given: String,
        /// What would have been accepted.
        expected: String,
    },
    /// A file could not be read or written.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong with it.
        reason: String,
    },
    /// A file's tensors are not those of the model.
    #[error("{} does not fit the model{keys}", path.display())]
    Keys {
        /// The file.
        path: PathBuf,
        /// The keys at fault.
        keys: Box<KeyMismatch>,
    },
}

impl Error {
    /// An [`Error::Argument`].
    pub fn argument(name: &'static str, given: impl Display, expected: impl Display) -> Self {
        Self::Argument { name, given: given.to_string(), expected: expected.to_string() }
    }

    /// An [`Error::File`].
    pub fn file(path: &Path, reason: impl Display) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }
}

/// The differences between a file of weights and a model, under PyTorch's names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyMismatch {
    /// Keys that the model needs and the file lacks.
    pub missing: Vec<String>,
    /// Keys of the file that the model has no place for.
    pub unused: Vec<String>,
    /// Keys that both have but disagree on, each with the file's and the model's side.
    pub mismatched: Vec<String>,
    /// The option that would make the keys match, where one is evident.
    pub hint: Option<String>,
}

impl Display for KeyMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = [
            ("missing", &self.missing),
            ("unused", &self.unused),
            ("mismatched", &self.mismatched),
        ];
        for (kind, keys) in lists.into_iter().filter(|(_, keys)| !keys.is_empty()) {
            write!(f, "\n  {kind}: {}", keys.join(", "))?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

/// The panicking form of a `try_` function: panics with the error's message, at the caller's line.
#[track_caller]
pub fn or_panic<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
