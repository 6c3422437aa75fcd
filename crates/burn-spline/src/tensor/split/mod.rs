//! Cutting a tensor of any kind into pieces along one axis.
//!
//! The pieces are Burn's own slices, and so views where the backend has them. What is added is
//! PyTorch's choice of pieces, and a backward pass that joins their gradients at once.

mod autodiff;
#[cfg(feature = "host")]
mod host;
pub(crate) mod ops;

use burn::backend::Dispatch;
use burn::tensor::Tensor;
use burn::tensor::kind::{Basic, Kind};
use burn_spline_core::{Error, or_panic};

use self::ops::SplitOps;
use super::rearrange::ops::Rearrangement;
use super::rearrange::{has_kernels, rearranged};
use crate::check;

/// The most pieces of one call. An empty tensor could otherwise ask for any number.
const MOST_PIECES: usize = 1 << 24;

/// Pieces of `size` along `dim`; the last may be shorter. An empty axis gives one empty piece.
///
/// # Panics
///
/// Where [`try_split`] returns an error.
#[track_caller]
pub fn split<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    size: usize,
    dim: isize,
) -> Vec<Tensor<D, K>> {
    or_panic(try_split(x, size, dim))
}

/// [`split`], or an error if `size` is 0 or `dim` out of range.
pub fn try_split<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    size: usize,
    dim: isize,
) -> Result<Vec<Tensor<D, K>>, Error> {
    let dim = check::axis("dim", dim, D)?;
    if size == 0 {
        return Err(Error::argument("size", size, "at least 1"));
    }
    let len = x.dims()[dim];
    let count = check_count("size", len.div_ceil(size).max(1))?;
    Ok(pieces(x, dim, (0..count).map(|piece| size.min(len - piece * size)).collect()))
}

/// Pieces of these `sizes` along `dim`, which may be 0.
///
/// # Panics
///
/// Where [`try_split_with_sizes`] returns an error.
#[track_caller]
pub fn split_with_sizes<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    sizes: &[usize],
    dim: isize,
) -> Vec<Tensor<D, K>> {
    or_panic(try_split_with_sizes(x, sizes, dim))
}

/// [`split_with_sizes`], or an error if the sizes do not add up to the axis or `dim` is out of range.
pub fn try_split_with_sizes<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    sizes: &[usize],
    dim: isize,
) -> Result<Vec<Tensor<D, K>>, Error> {
    let dim = check::axis("dim", dim, D)?;
    let (len, sum) = (x.dims()[dim], sizes.iter().map(|&size| size as u128).sum::<u128>());
    if sum != len as u128 {
        let given = format!("{} that add up to {sum}", sizes.len());
        return Err(Error::argument(
            "sizes",
            given,
            format!("a sum of {len}, the length of axis {dim} of `x`"),
        ));
    }
    check_count("sizes", sizes.len())?;
    Ok(pieces(x, dim, sizes.to_vec()))
}

/// At most `count` pieces along `dim`, all as short as that allows but the last, which may be
/// shorter: 6 into 4 gives three pieces of 2. An empty axis gives `count` empty pieces.
///
/// # Panics
///
/// Where [`try_chunk`] returns an error.
#[track_caller]
pub fn chunk<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    count: usize,
    dim: isize,
) -> Vec<Tensor<D, K>> {
    or_panic(try_chunk(x, count, dim))
}

/// [`chunk`], or an error if `count` is 0 or `dim` out of range.
pub fn try_chunk<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    count: usize,
    dim: isize,
) -> Result<Vec<Tensor<D, K>>, Error> {
    let axis = check::axis("dim", dim, D)?;
    match x.dims()[axis] {
        _ if count == 0 => Err(Error::argument("count", count, "at least 1")),
        0 => Ok(pieces(x, axis, vec![0; check_count("count", count)?])),
        len => try_split(x, len.div_ceil(count), dim),
    }
}

/// Each slice along `dim`, without that axis: `R` is `D − 1`. Burn has no rank 0, so the slices of
/// a vector have the shape `[1]`.
///
/// # Panics
///
/// Where [`try_unbind`] returns an error.
#[track_caller]
pub fn unbind<const D: usize, const R: usize, K: Basic>(
    x: Tensor<D, K>,
    dim: isize,
) -> Vec<Tensor<R, K>> {
    or_panic(try_unbind(x, dim))
}

/// [`unbind`], or an error if `dim` is out of range or `R` is not the slices' rank.
pub fn try_unbind<const D: usize, const R: usize, K: Basic>(
    x: Tensor<D, K>,
    dim: isize,
) -> Result<Vec<Tensor<R, K>>, Error> {
    let (dim, kernels) = (check::axis("dim", dim, D)?, has_kernels(&x));
    if R != (D - 1).max(1) {
        return Err(Error::argument("R", format!("rank {R} for the slices"), (D - 1).max(1)));
    }
    let sizes = vec![1; check_count("x", x.dims()[dim])?];
    let lowered = |piece: Tensor<D, K>| match D {
        1 => piece.reshape([1; R]),
        _ if kernels => rearranged(piece, Rearrangement::Remove(dim)),
        _ => piece.squeeze_dim(dim),
    };
    Ok(pieces(x, dim, sizes).into_iter().map(lowered).collect())
}

fn check_count(name: &'static str, count: usize) -> Result<usize, Error> {
    match count <= MOST_PIECES {
        true => Ok(count),
        false => {
            Err(Error::argument(name, format!("{count} pieces"), format!("at most {MOST_PIECES}")))
        }
    }
}

/// Successive pieces from the start of the axis; they need not reach its end.
pub(super) fn pieces<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    dim: usize,
    sizes: Vec<usize>,
) -> Vec<Tensor<D, K>> {
    if matches!(K::KIND, Kind::Float) && has_kernels(&x) && !sizes.is_empty() {
        return Dispatch::split_floats(x.into_dispatch(), dim, sizes)
            .into_iter()
            .map(Tensor::from_dispatch)
            .collect();
    }
    ops::ranges(&sizes).map(|range| x.clone().slice_dim(dim, range)).collect()
}
