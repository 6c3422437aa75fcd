//! ELU and Adam, which on a CPU take much of a step when they are composed of Burn's own ops. On a
//! GPU, Fusion already makes one kernel of each.

mod adam;
mod autodiff;
#[cfg(feature = "host")]
mod host;
mod ops;
pub(crate) mod plain;

pub use adam::{Adam, Moments, WeightDecay};
use burn::backend::Dispatch;
use burn::tensor::Tensor;

use self::ops::EluOps;
use crate::backend::Route;

/// `x` where it is positive, and elsewhere eˣ − 1: PyTorch's `elu`, with its default α of 1.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// let y = burn_spline::tensor::elu(Tensor::<1>::from_data([2.0, -200.0], &Device::default()));
/// assert_eq!(y.into_data().iter::<f32>().collect::<Vec<_>>(), [2.0, -1.0]);
/// ```
pub fn elu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    match Route::of(&x.device()) {
        Route::Host => Tensor::from_dispatch(Dispatch::fused_elu(x.into_dispatch())),
        _ => plain::elu(x),
    }
}
