//! A backward pass that starts from given gradients.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, TensorMetadata};
use burn::tensor::{FloatDType, Gradients, Tensor};
use burn_spline_core::{Error, or_panic};

use super::rearrange::has_kernels;
use crate::backend::autodiff::record;
use crate::check;

/// The backward pass from some outputs, each paired with its gradient: PyTorch's
/// `torch.autograd.backward(outputs, gradients)`. Burn's own `backward` always starts from ones.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// let device = Device::default().autodiff();
/// let x = Tensor::<1>::from_data([1.0, 2.0], &device).require_grad();
/// let (y, of_y) = (x.clone() * 3, Tensor::from_data([10.0, -1.0], &device));
/// let gradients = burn_spline::tensor::backward_with([(y, of_y)]);
/// let of_x = x.grad(&gradients).unwrap();
/// assert_eq!(of_x.into_data().iter::<f32>().collect::<Vec<_>>(), [30.0, -3.0]);
/// ```
///
/// # Panics
///
/// Where [`try_backward_with`] returns an error.
#[track_caller]
pub fn backward_with<const D: usize>(
    outputs: impl IntoIterator<Item = (Tensor<D>, Tensor<D>)>,
) -> Gradients {
    or_panic(try_backward_with(outputs))
}

/// [`backward_with`], or an error if there is no output, one needs no gradient, or a gradient is
/// unlike its output in shape or device.
pub fn try_backward_with<const D: usize>(
    outputs: impl IntoIterator<Item = (Tensor<D>, Tensor<D>)>,
) -> Result<Gradients, Error> {
    let seeds = outputs.into_iter().map(|(output, gradient)| seed(output, gradient));
    let total = seeds.collect::<Result<Vec<_>, _>>()?.into_iter().reduce(Tensor::add);
    Ok(total.ok_or_else(|| Error::argument("outputs", "none", "at least one"))?.backward())
}

/// A number whose backward pass hands `gradient` to `output`.
fn seed<const D: usize>(output: Tensor<D>, gradient: Tensor<D>) -> Result<Tensor<1>, Error> {
    if !output.is_tracked() {
        let expected = "one that depends on a tensor with `require_grad`";
        return Err(Error::argument("outputs", "an untracked tensor", expected));
    }
    check::shape("outputs", &gradient.shape(), &output.dims(), "a gradient has its output's")?;
    check::same_device("outputs", &gradient.device(), "its output", &output.device())?;
    let gradient = gradient.without_autodiff().cast(output.dtype());
    Ok(match has_kernels(&output) {
        true => Tensor::from_dispatch(Dispatch::seeded(
            output.into_dispatch(),
            gradient.into_dispatch(),
        )),
        false => (output * gradient).sum().cast(FloatDType::F32),
    })
}

backend_trait! {
    [Autodiff]
    trait SeedOps: Backend {
        #[fusion(default)]
        fn seeded(output: FloatTensor<Self>, gradient: FloatTensor<Self>) -> FloatTensor<Self> {
            Self::float_empty([1].into(), &output.device(), FloatDType::F32)
        }
    }
}

#[cfg(feature = "host")]
impl<B: crate::backend::host::Host> SeedOps for B {}

#[cfg(feature = "cube")]
impl SeedOps for burn_cubecl::CubeBackend {}

impl<B: SeedOps, C: CheckpointStrategy> SeedOps for Autodiff<B, C> {
    fn seeded(output: FloatTensor<Self>, gradient: FloatTensor<Self>) -> FloatTensor<Self> {
        let gradient = gradient.primitive().clone();
        let unread = B::seeded(output.primitive().clone(), gradient.clone());
        record::<B, C, 1>([Some(&output)], unread, |_, _| [Some(gradient)])
    }
}
