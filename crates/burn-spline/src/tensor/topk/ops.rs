use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::IntDType;
use burn_spline_core::Selection;

backend_trait! {
    [Autodiff]
    /// The kernel behind [`topk`](crate::tensor::topk), along the last axis of a tensor that is not
    /// empty and has 32 or 64 bits an element.
    trait TopKOps: Backend {
        /// The values, and their indices in `index`.
        #[fusion(meta = |x, selection, index| outputs(x, selection, index))]
        fn topk_floats(x: FloatTensor<Self>, selection: Selection, index: IntDType) -> (FloatTensor<Self>, IntTensor<Self>);

        /// The same for ints.
        #[fusion(meta = |x, selection, index| outputs(x, selection, index))]
        fn topk_ints(x: IntTensor<Self>, selection: Selection, index: IntDType) -> (IntTensor<Self>, IntTensor<Self>);
    }
}

#[cfg(any(feature = "host", feature = "cube"))]
pub(super) fn output_shape(x: &burn::tensor::Shape, selection: &Selection) -> burn::tensor::Shape {
    crate::tensor::ShapeExt::with_extent(x, -1, selection.k)
}

#[cfg(any(feature = "host", feature = "cube"))]
pub(super) fn encoding(dtype: burn::tensor::DType) -> burn_spline_core::Encoding {
    use burn_spline_core::Encoding::{Float, Signed, Unsigned};
    if dtype.is_float() {
        Float
    } else if dtype.is_uint() {
        Unsigned
    } else {
        Signed
    }
}

#[cfg(feature = "cube")]
use burn::backend::fusion::custom::TensorSpec;

#[cfg(feature = "cube")]
fn outputs(x: &TensorSpec, selection: &Selection, index: &IntDType) -> (TensorSpec, TensorSpec) {
    [x.dtype, (*index).into()]
        .map(|dtype| TensorSpec::new(output_shape(&x.shape, selection), dtype))
        .into()
}
