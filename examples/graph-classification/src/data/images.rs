//! Grey images: the built-in digits, and folders like MNIST's.

use std::collections::BTreeSet;
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::DType;
use burn_spline_graph::read::{Part, read_idx};
use flate2::read::GzDecoder;

use super::{DIGITS, Dataset, Items};

/// See `data/README.md` for its source and licence.
const DIGITS_CSV: &[u8] = include_bytes!("../../data/digits.csv.gz");

/// Images of one size.
pub struct Images {
    /// The rows and columns of each.
    pub shape: [usize; 2],
    pub(super) pixels: Vec<u8>,
    darkest: f32,
}

impl Images {
    /// The number of images.
    pub fn count(&self) -> usize {
        self.pixels.len() / self.area()
    }

    /// The pixels of each.
    pub fn area(&self) -> usize {
        self.shape[0] * self.shape[1]
    }

    /// The pixels of `image`, row by row, from 0 to 1.
    pub fn ink(&self, image: usize) -> impl Iterator<Item = f32> {
        self.pixels[image * self.area()..][..self.area()]
            .iter()
            .map(|&ink| f32::from(ink) / self.darkest)
    }
}

/// Every fifth is for testing.
pub(super) fn digits() -> Result<Dataset> {
    let (mut pixels, mut labels) = (Vec::new(), Vec::new());
    for line in read_to_string(GzDecoder::new(DIGITS_CSV))?.lines() {
        pixels.extend(line.split(',').map(str::parse).collect::<Result<Vec<u8>, _>>()?);
        labels.extend(pixels.pop().map(i64::from));
    }
    let parts = (0..labels.len())
        .map(|image| if image % 5 == 0 { Part::Test } else { Part::Train })
        .collect();
    Ok(dataset(
        DIGITS.into(),
        Images { shape: [8, 8], pixels, darkest: 16.0 },
        Some(labels),
        Some(parts),
    ))
}

/// The training images among `files` and then the test images, if there are any.
pub(super) fn read_folder(folder: &Path, files: &[PathBuf]) -> Result<Option<Dataset>> {
    let (mut pixels, mut shape, mut parts, mut labels, mut unlabelled) =
        (Vec::new(), None, Vec::new(), Vec::new(), None);
    for part in [Part::Train, Part::Test] {
        let Some(path) = images_of(files, part)? else { continue };
        let images = read_idx(path)?;
        let (&[count, rows @ (1..), columns @ (1..)], DType::U8) =
            (&images.shape()[..], images.dtype())
        else {
            bail!(
                "{} holds {:?} of shape {:?}, not images of bytes",
                path.display(),
                images.dtype(),
                images.shape().to_vec()
            );
        };
        let first = *shape.get_or_insert([rows, columns]);
        ensure!(
            first == [rows, columns],
            "{} has images of {rows} × {columns}, but the others are {first:?}",
            path.display()
        );
        pixels.extend_from_slice(images.as_bytes());
        parts.extend(std::iter::repeat_n(part, count));

        let wanted = plain_name(path).replace("images", "labels").replace("idx3", "idx1");
        match files.iter().find(|file| plain_name(file) == wanted) {
            Some(path) => labels.extend(read_labels(path, count)?),
            None => unlabelled = Some(wanted),
        }
    }
    let Some(shape) = shape else { return Ok(None) };
    if let Some(missing) = unlabelled.as_ref().filter(|_| !labels.is_empty()) {
        bail!("{} has labels for only some of its images: {missing} is missing", folder.display());
    }
    let (images, parts) = (
        Images { shape, pixels, darkest: 255.0 },
        Some(parts).filter(|parts| parts.contains(&Part::Test)),
    );
    Ok(Some(dataset(
        folder.display().to_string(),
        images,
        unlabelled.is_none().then_some(labels),
        parts,
    )))
}

fn images_of(files: &[PathBuf], part: Part) -> Result<Option<&PathBuf>> {
    let is_wanted = |name: String| {
        name.contains("images")
            && name.contains("idx3")
            && (name.contains("t10k") || name.contains("test")) == (part == Part::Test)
    };
    let found: Vec<_> =
        files.iter().filter(|file| file.is_file() && is_wanted(plain_name(file))).collect();
    if let Some(other) = found.iter().find(|file| plain_name(file) != plain_name(found[0])) {
        bail!(
            "{} and {} are different data sets; give each its own folder",
            found[0].display(),
            other.display()
        );
    }
    Ok(found.first().copied())
}

/// The same for a file, its gzipped form, and the spelling that unpacking it on Windows gives.
fn plain_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".gz").replace('.', "-")
}

fn read_labels(path: &Path, count: usize) -> Result<Vec<i64>> {
    let labels = Some(read_idx(path)?)
        .filter(|labels| labels.shape()[..] == [count] && !labels.dtype().is_float());
    Ok(labels
        .with_context(|| {
            format!("{} does not hold one whole number for each of {count} images", path.display())
        })?
        .iter()
        .collect())
}

fn dataset(
    name: String,
    images: Images,
    labels: Option<Vec<i64>>,
    parts: Option<Vec<Part>>,
) -> Dataset {
    let classes: Vec<i64> =
        labels.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
    let labels = labels.map(|labels| {
        labels.iter().map(|label| classes.partition_point(|class| class < label) as u32).collect()
    });
    Dataset {
        name,
        items: Items::Images(images),
        labels,
        classes: classes.iter().map(i64::to_string).collect(),
        parts,
    }
}
