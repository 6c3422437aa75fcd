//! The largest or smallest few along an axis.

mod autodiff;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
pub(crate) mod ops;
pub(crate) mod plain;

use burn::backend::Dispatch;
use burn::tensor::kind::{Kind, Ordered};
use burn::tensor::{DType, FloatDType, Int, IntDType, Tensor};
use burn_spline_core::{Error, Selection, or_panic};

use self::ops::TopKOps;
use super::rearrange::has_kernels;
use super::transpose;
use crate::backend::{Route, index_dtype};
use crate::check;

/// The options of [`topk`]; by default both hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopK {
    /// Whether to take the largest, rather than the smallest.
    pub largest: bool,
    /// Whether they must come in order. Otherwise their order may differ between devices.
    pub sorted: bool,
}

impl Default for TopK {
    fn default() -> Self {
        Self { largest: true, sorted: true }
    }
}

/// The `k` largest or smallest elements of a float or int tensor along `dim`, and their indices.
///
/// Any NaN counts as larger than infinity, and among equals the lower index wins. The gradient goes
/// to the chosen positions.
///
/// # Panics
///
/// Where [`try_topk`] returns an error.
#[track_caller]
pub fn topk<const D: usize, K: Ordered>(
    x: Tensor<D, K>,
    k: usize,
    dim: isize,
    options: TopK,
) -> (Tensor<D, K>, Tensor<D, Int>) {
    or_panic(try_topk(x, k, dim, options))
}

/// [`topk`], or an error if `dim` is out of range or `k` is past its length.
pub fn try_topk<const D: usize, K: Ordered>(
    x: Tensor<D, K>,
    k: usize,
    dim: isize,
    options: TopK,
) -> Result<(Tensor<D, K>, Tensor<D, Int>), Error> {
    let (dim, mut shape, device) = (check::axis("dim", dim, D)?, x.dims(), x.device());
    if k > shape[dim] {
        return Err(Error::argument(
            "k",
            k,
            format!("at most {}, the length of axis {dim} of `x`", shape[dim]),
        ));
    }
    check::addressable("x", "an axis", &[shape[dim]])?;
    let words = x.dtype().size().max(DType::from(index_dtype(&device)).size()) / 4;
    check::addressable_on(
        Route::of(&device),
        "x",
        &[("32-bit words", &[x.shape().num_elements(), words])],
    )?;
    shape[dim] = k;
    if shape.contains(&0) {
        let indices = Tensor::zeros(shape, (&device, DType::from(index_dtype(&device))));
        // An empty slice of Burn's own would leave the autodiff graph.
        let values = match has_kernels(&x) {
            true => super::split::pieces(x, dim, vec![k]).remove(0),
            false => Tensor::zeros(shape, (&device, x.dtype())) + x.sum().unsqueeze(),
        };
        return Ok((values, indices));
    }
    if !has_kernels(&x) {
        return Ok(plain::topk(x, k, dim, options.largest));
    }
    if dim == D - 1 {
        return Ok(along_rows(x, k, options));
    }
    let mut swap = std::array::from_fn(|axis| axis as isize);
    swap.swap(dim, D - 1);
    let (values, indices) = along_rows(transpose(x, Some(swap)), k, options);
    Ok((transpose(values, Some(swap)), transpose(indices, Some(swap))))
}

/// The kernels take 32 or 64 bits, which hold any narrower number exactly.
fn along_rows<const D: usize, K: Ordered>(
    x: Tensor<D, K>,
    k: usize,
    TopK { largest, sorted }: TopK,
) -> (Tensor<D, K>, Tensor<D, Int>) {
    let (selection, index, dtype) =
        (Selection { k, largest, sorted }, index_dtype(&x.device()), x.dtype());
    let (narrow, x) = (dtype.size() < 4, x.into_dispatch());
    let (values, indices) = if matches!(K::KIND, Kind::Float) {
        let cast =
            |x, to: DType| Tensor::<D>::from_dispatch(x).cast(FloatDType::from(to)).into_dispatch();
        let (values, indices) =
            Dispatch::topk_floats(if narrow { cast(x, DType::F32) } else { x }, selection, index);
        (cast(values, dtype), indices)
    } else {
        let cast = |x, to: DType| {
            Tensor::<D, Int>::from_dispatch(x).cast(IntDType::from(to)).into_dispatch()
        };
        let (values, indices) =
            Dispatch::topk_ints(if narrow { cast(x, DType::I32) } else { x }, selection, index);
        (cast(values, dtype), indices)
    };
    (Tensor::from_dispatch(values), Tensor::from_dispatch(indices))
}
