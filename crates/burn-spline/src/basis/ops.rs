use burn::backend::Backend;
#[cfg(feature = "cube")]
use burn::backend::fusion::custom::TensorSpec;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::IntDType;
use burn_spline_core::Spline;

backend_trait! {
    [Autodiff]
    /// The kernel behind [`spline_basis`](crate::spline_basis).
    trait BasisOps: Backend {
        /// The basis of `pseudo`, `[E, D]`, and its rows in the type `index`.
        #[fusion(meta = outputs)]
        fn spline_basis(pseudo: FloatTensor<Self>, spline: Spline, index: IntDType) -> (FloatTensor<Self>, IntTensor<Self>);
    }
}

backend_trait! {
    /// The backward pass of [`BasisOps`].
    trait BasisGradientOps: Backend {
        /// The gradient of `pseudo`.
        #[fusion(dtype = pseudo, shape = pseudo)]
        fn spline_basis_backward(pseudo: FloatTensor<Self>, grad: FloatTensor<Self>, spline: Spline) -> FloatTensor<Self>;
    }
}

#[cfg(feature = "cube")]
fn outputs(pseudo: &TensorSpec, spline: &Spline, index: &IntDType) -> (TensorSpec, TensorSpec) {
    let shape = [pseudo.shape[0], spline.support()];
    (TensorSpec::new(shape.into(), pseudo.dtype), TensorSpec::new(shape.into(), (*index).into()))
}
