//! Changing the axes of a tensor of any kind.

mod autodiff;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
pub(crate) mod ops;

use burn::backend::Dispatch;
use burn::tensor::kind::{Basic, Kind};
use burn::tensor::{DType, Tensor};
use burn_spline_core::{Error, or_panic};

use self::ops::{RearrangeOps, Rearrangement};
use crate::backend::Route;
use crate::check;

/// The tensor whose axis `i` is axis `axes[i]` of `x`; `None` reverses them.
///
/// Unlike Burn's `permute` it moves the elements, so the result is contiguous, and so is the gradient.
///
/// # Panics
///
/// Where [`try_transpose`] returns an error.
#[track_caller]
pub fn transpose<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    axes: Option<[isize; D]>,
) -> Tensor<D, K> {
    or_panic(try_transpose(x, axes))
}

/// [`transpose`], or an error if an axis is repeated or out of range.
pub fn try_transpose<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    axes: Option<[isize; D]>,
) -> Result<Tensor<D, K>, Error> {
    let axes = axes.unwrap_or_else(|| std::array::from_fn(|axis| (D - 1 - axis) as isize));
    let mut order = Vec::with_capacity(D);
    for axis in axes {
        let axis = check::axis("axes", axis, D)?;
        if order.contains(&axis) {
            return Err(Error::argument(
                "axes",
                format!("{axes:?}, which has axis {axis} twice"),
                "each axis once",
            ));
        }
        order.push(axis);
    }
    check::addressable_on(Route::of(&x.device()), "x", &[("a tensor", &x.dims())])?;
    Ok(if has_kernels(&x) { rearranged(x, Rearrangement::Permute(order)) } else { x.permute(axes) })
}

pub(super) fn has_kernels<const D: usize, K: Basic>(x: &Tensor<D, K>) -> bool {
    Route::of(&x.device()) != Route::Plain && !matches!(x.dtype(), DType::QFloat(_))
}

pub(super) fn rearranged<const D: usize, const R: usize, K: Basic>(
    x: Tensor<D, K>,
    how: Rearrangement,
) -> Tensor<R, K> {
    let rearrange = match K::KIND {
        Kind::Float => Dispatch::rearrange_floats,
        Kind::Int => Dispatch::rearrange_ints,
        Kind::Bool => Dispatch::rearrange_bools,
    };
    Tensor::from_dispatch(rearrange(x.into_dispatch(), how))
}
