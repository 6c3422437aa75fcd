//! Text files as lines of fields, with errors that say where.

use std::cmp::Ordering;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use burn_spline::Error;

use crate::Table;

/// How much of a bad field an error shows.
const SHOWN: usize = 40;

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::file(path, error))
}

pub(super) struct Text {
    pub path: PathBuf,
    content: String,
}

/// A line that is not blank, without the spaces around it.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    file: &'a Text,
    pub text: &'a str,
}

/// A number as a file may spell it.
pub(super) trait Number: Copy {
    const KIND: &str;

    fn parse(field: &str) -> Option<Self>;
}

impl Number for f32 {
    const KIND: &str = "a finite number";

    fn parse(field: &str) -> Option<Self> {
        field.parse().ok().filter(|value: &f32| value.is_finite())
    }
}

impl Number for i64 {
    const KIND: &str = "a whole number";

    /// NumPy writes 3 as 3.000e+00.
    fn parse(field: &str) -> Option<Self> {
        let is_whole = |value: &f64| {
            value.fract() == 0.0 && value.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64
        };
        field.parse().ok().or_else(|| field.parse().ok().filter(is_whole).map(|value| value as i64))
    }
}

impl Text {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self::new(path, &read_bytes(path)?))
    }

    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        Self { path: path.to_owned(), content: encoding_rs::UTF_8.decode(bytes).0.into_owned() }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let lines = split_at_bytes(&self.content, |byte| byte == b'\n' || byte == b'\r')
            .map(str::trim_ascii);
        lines.filter(|text| !text.is_empty()).map(|text| Line { file: self, text })
    }

    /// The lines, each cut off at any `#`.
    pub fn lines_without_comments(&self) -> impl Iterator<Item = Line<'_>> {
        let cut = self.lines().map(|line| Line {
            text: line.text.split('#').next().unwrap_or("").trim_ascii_end(),
            ..line
        });
        cut.filter(|line| !line.text.is_empty())
    }

    /// The lines without the empty cells that a spreadsheet leaves at their ends, if any cell is left.
    fn rows(&self) -> impl Iterator<Item = Line<'_>> {
        let cut = self
            .lines()
            .map(|line| Line { text: line.text.trim_end_matches([',', ';', ' ']), ..line });
        cut.filter(|line| !line.text.is_empty())
    }

    /// A row of numbers from each line, between commas, semicolons or spaces.
    pub fn table<T: Number>(&self) -> Result<Table<T>, Error> {
        let (mut values, mut width) = (Vec::new(), 0);
        for line in self.rows() {
            let before = values.len();
            let mut push =
                |field: &str| line.number(unquoted(field)).map(|value| values.push(value));
            // Beside semicolons, a comma would be a decimal one.
            match (*b";,").into_iter().find(|separator| line.text.as_bytes().contains(separator)) {
                Some(separator) => {
                    split_at_bytes(line.text, |byte| byte == separator).try_for_each(&mut push)?
                }
                None => line.words().try_for_each(&mut push)?,
            }
            width = if before == 0 { values.len() } else { width };
            if values.len() - before != width {
                return Err(line.error(format!(
                    "has {} values, but the first has {width}",
                    values.len() - before
                )));
            }
        }
        Table::new(values, width.max(1))
    }

    /// Refuses the file unless the rows that it `has` are one for each of `rows` things.
    pub fn check_rows(&self, has: usize, rows: usize, things: &str) -> Result<(), Error> {
        match has.cmp(&rows) {
            Ordering::Less => Err(self.error(format!("with {has} rows for {rows} {things}"))),
            Ordering::Greater => {
                Err(self.error_in_row(rows, format!("is past the last of the {rows} {things}")))
            }
            Ordering::Equal => Ok(()),
        }
    }

    /// An error in the line that gave `row`, or in the whole file if there is none.
    pub fn error_in_row(&self, row: usize, reason: impl Display) -> Error {
        self.rows().nth(row).map_or_else(|| self.error(&reason), |line| line.error(&reason))
    }

    /// An error at the file's end.
    pub fn error(&self, reason: impl Display) -> Error {
        let last = self.lines().last().map_or(0, |line| line.number_in_file());
        Error::file(&self.path, format!("ends at line {last}, {reason}"))
    }
}

impl<'a> Line<'a> {
    pub fn words(&self) -> std::str::SplitAsciiWhitespace<'a> {
        self.text.split_ascii_whitespace()
    }

    pub fn number<T: Number>(&self, field: &str) -> Result<T, Error> {
        T::parse(field).ok_or_else(|| self.unexpected(field, T::KIND))
    }

    /// The next `N` of `words` as numbers.
    pub fn numbers<T: Number + Default, const N: usize>(
        &self,
        words: &mut impl Iterator<Item = &'a str>,
    ) -> Result<[T; N], Error> {
        let mut numbers = [T::default(); N];
        for number in &mut numbers {
            *number = self.number(
                words
                    .next()
                    .ok_or_else(|| self.error(format!("ends where {} should be", T::KIND)))?,
            )?;
        }
        Ok(numbers)
    }

    #[cold]
    pub fn unexpected(&self, field: &str, expected: impl Display) -> Error {
        self.error(format!(
            "has {:?} where {expected} should be",
            field.chars().take(SHOWN).collect::<String>()
        ))
    }

    #[cold]
    pub fn error(&self, reason: impl Display) -> Error {
        Error::file(&self.file.path, format!("line {} {reason}", self.number_in_file()))
    }

    /// Counted only when an error needs it.
    fn number_in_file(&self) -> usize {
        let before =
            &self.file.content[..self.text.as_ptr().addr() - self.file.content.as_ptr().addr()];
        1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
    }
}

fn unquoted(field: &str) -> &str {
    let field = field.trim_ascii();
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim_ascii)
}

/// `str::split` at ASCII bytes, several times faster on pieces as short as these.
fn split_at_bytes(text: &str, is_end: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(&is_end).unwrap_or(text.len());
        rest = text.get(end + 1..);
        Some(&text[..end])
    })
}
