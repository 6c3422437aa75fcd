//! Combining the rows of each group, which is what all pooling comes to.

mod autodiff;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
pub(crate) mod ops;
pub(crate) mod plain;

use burn::backend::Dispatch;
use burn::tensor::Tensor;
use burn_spline_core::{Aggregation, Error, Groups, or_panic};

use self::ops::SegmentOps;
use crate::backend::Route;
use crate::check;

/// The sum, mean or maximum of each group's rows of `x`: `[N, C]` gives `[groups, C]`, and
/// `[B, N, C]` gives `[B, groups, C]`.
///
/// An empty group gives 0. Under `Max`, NaN is larger than any number, and the first of equal rows
/// takes the gradient.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use burn_spline::{Aggregation, Groups, segment_reduce};
///
/// let x = Tensor::<2>::from_data([[1.0], [5.0], [3.0]], &Device::default());
/// let means = segment_reduce(x, &Groups::new(vec![2, 0, 2], 3)?, Aggregation::Mean);
/// assert_eq!(means.into_data().iter::<f32>().collect::<Vec<_>>(), [5.0, 0.0, 2.0]);
/// # Ok::<(), burn_spline::Error>(())
/// ```
///
/// # Panics
///
/// Where [`try_segment_reduce`] returns an error.
#[track_caller]
pub fn segment_reduce<const D: usize>(
    x: Tensor<D>,
    groups: &Groups,
    aggregation: Aggregation,
) -> Tensor<D> {
    or_panic(try_segment_reduce(x, groups, aggregation))
}

/// [`segment_reduce`], or an error if `x` does not have the rows of `groups`.
pub fn try_segment_reduce<const D: usize>(
    x: Tensor<D>,
    groups: &Groups,
    aggregation: Aggregation,
) -> Result<Tensor<D>, Error> {
    let (mut shape, rows, route) = (x.dims(), groups.assignment().len(), Route::of(&x.device()));
    if !(2..=3).contains(&D) || shape[D - 2] != rows {
        return Err(check::bad_shape(
            "x",
            &x.shape(),
            format!("[N, C] or [B, N, C] with N = {rows}, a row for each node"),
        ));
    }
    shape[D - 2] = groups.count();
    check::addressable_on(route, "x", &[("features", &x.dims()), ("a result", &shape)])?;
    if x.dims().contains(&0) {
        // The sum of nothing keeps `x` in the autodiff graph.
        return Ok(Tensor::zeros(shape, (&x.device(), x.dtype())) + x.sum().unsqueeze());
    }
    if route == Route::Plain {
        return Ok(plain::segment_reduce(x, groups, aggregation));
    }
    Ok(Tensor::from_dispatch(
        Dispatch::segment_reduce(x.into_dispatch(), groups.clone(), aggregation).0,
    ))
}
