//! The IDX format of MNIST.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use burn::tensor::{DType, TensorData};
use burn_spline::Error;
use flate2::bufread::MultiGzDecoder;

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// Seven times the largest of its kind, EMNIST. A small gzip file can hold far more.
const MOST_BYTES: u64 = 1 << 32;
const TYPES: [(u8, DType); 6] = [
    (8, DType::U8),
    (9, DType::I8),
    (11, DType::I16),
    (12, DType::I32),
    (13, DType::F32),
    (14, DType::F64),
];

/// Reads an array of any shape and type, plain or gzipped.
pub fn read_idx(path: impl AsRef<Path>) -> Result<TensorData, Error> {
    let open = || -> std::io::Result<TensorData> {
        let mut file = BufReader::new(File::open(&path)?);
        if file.fill_buf()?.starts_with(&GZIP) {
            parse(MultiGzDecoder::new(file))
        } else {
            parse(file)
        }
    };
    open().map_err(|error| Error::file(path.as_ref(), error))
}

fn parse(mut file: impl Read) -> std::io::Result<TensorData> {
    let fault = |reason: String| std::io::Error::other(reason);
    let mut word = || {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes)
            .map(|()| bytes)
            .map_err(|error| fault(format!("has no whole IDX header: {error}")))
    };
    let magic = word()?;
    let dtype = TYPES.into_iter().find(|&(code, _)| magic[..3] == [0, 0, code] && magic[3] > 0);
    let (_, dtype) = dtype.ok_or_else(|| {
        fault(format!("starts with {magic:02x?}, which is not the magic number of an IDX file"))
    })?;
    let shape = (0..magic[3])
        .map(|_| Ok(u32::from_be_bytes(word()?) as usize))
        .collect::<std::io::Result<Vec<_>>>()?;
    // Extents of 0 are left out, so that no partial product can overflow later.
    let most = shape
        .iter()
        .fold(dtype.size() as u64, |len, &extent| len.saturating_mul(extent.max(1) as u64));
    if most > MOST_BYTES {
        return Err(fault(format!(
            "has the shape {shape:?}, which is over the limit of {MOST_BYTES} bytes"
        )));
    }

    let (len, mut bytes) = (if shape.contains(&0) { 0 } else { most }, Vec::new());
    match file.take(len + 1).read_to_end(&mut bytes)? as u64 {
        read if read < len => {
            return Err(fault(format!(
                "ends after {read} of the {len} bytes of its shape, {shape:?}"
            )));
        }
        read if read > len => {
            return Err(fault(format!("goes on after the {len} bytes of its shape, {shape:?}")));
        }
        _ => {}
    }
    if cfg!(target_endian = "little") && dtype.size() > 1 {
        bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
    }
    Ok(TensorData::from_bytes_vec(bytes, shape, dtype))
}
