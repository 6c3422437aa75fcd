//! The adapter between host backends and the slice kernels. Contiguous tensors of the right type
//! are lent, and results handed over, without a copy.

use std::borrow::Cow;

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, TensorMetadata, read_sync};
use burn::tensor::{Element, Shape, TensorData};
use burn_spline_cpu::Index;
use bytemuck::Pod;

/// A backend whose tensors lie in main memory.
pub(crate) trait Host: Backend<IntTensorPrimitive = FloatTensor<Self>> {
    /// Its default integer type.
    type Index: Index + Element;

    /// The elements of a float or int tensor, if they are contiguous and of type `E`.
    fn lend<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Option<&[E]>;

    fn floats<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Cow<'_, [E]> {
        Self::lend(tensor).map_or_else(
            || read::<Self>(tensor).try_into_vec_as().expect("floats convert").into(),
            Cow::Borrowed,
        )
    }

    /// Values that an index cannot hold become -1, which no check lets pass.
    fn indices(tensor: &IntTensor<Self>) -> Cow<'_, [Self::Index]> {
        let convert = |value: f64| Self::Index::try_from(value as i64).unwrap_or(Self::Index::NONE);
        Self::lend(tensor)
            .map_or_else(|| read::<Self>(tensor).iter().map(convert).collect(), Cow::Borrowed)
    }

    /// A tensor of `shape`, with the type and device of `like`.
    fn float_tensor<E: Element>(
        values: Vec<E>,
        shape: impl Into<Shape>,
        like: &FloatTensor<Self>,
    ) -> FloatTensor<Self> {
        Self::float_from_data(
            TensorData::new(values, shape).convert_dtype(like.dtype()),
            &like.device(),
        )
    }

    /// The gradient of `input`, if there is one.
    fn gradient<E: Element>(
        values: Option<Vec<E>>,
        input: &FloatTensor<Self>,
    ) -> super::OptionalFloat<Self> {
        super::OptionalFloat::new(
            values.map(|values| Self::float_tensor(values, input.shape(), input)),
        )
    }
}

fn read<B: Host>(tensor: &FloatTensor<B>) -> TensorData {
    let data = match tensor.dtype().is_float() {
        true => read_sync(B::float_into_data(tensor.clone())),
        false => read_sync(B::int_into_data(tensor.clone())),
    };
    data.expect("a host tensor can always be read")
}

#[cfg(feature = "flex")]
impl Host for burn::backend::Flex {
    type Index = i32;

    fn lend<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Option<&[E]> {
        // An empty view may lie past the end of its storage.
        if tensor.shape().num_elements() == 0 { Some(&[]) } else { tensor.as_slice() }
    }
}

#[cfg(feature = "ndarray")]
impl Host for burn::backend::NdArray {
    type Index = i64;

    fn lend<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Option<&[E]> {
        use burn::backend::ndarray::NdArrayTensor::{F32, F64, I32, I64};
        let bytes: &[u8] = match tensor {
            _ if tensor.dtype() != E::dtype() => return None,
            F32(storage) => bytemuck::cast_slice(storage.view().to_slice()?),
            F64(storage) => bytemuck::cast_slice(storage.view().to_slice()?),
            I32(storage) => bytemuck::cast_slice(storage.view().to_slice()?),
            I64(storage) => bytemuck::cast_slice(storage.view().to_slice()?),
            _ => return None,
        };
        Some(bytemuck::cast_slice(bytes))
    }
}

/// Evaluates `body` with `T` as the type to compute in for `tensor`: `f64` for itself, and `f32`
/// for all others.
macro_rules! with_real {
    ($tensor:expr, |$real:ident| $body:expr) => {
        if burn::backend::TensorMetadata::dtype(&$tensor) == burn::tensor::DType::F64 {
            type $real = f64;
            $body
        } else {
            type $real = f32;
            $body
        }
    };
}
