//! The adapter between host backends and the slice kernels. Contiguous tensors of the right type
//! are lent, and results handed over, without a copy.

#[cfg(feature = "flex")]
mod flex;
#[cfg(feature = "ndarray")]
mod ndarray;

use std::borrow::Cow;

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, TensorMetadata, read_sync};
use burn::tensor::{Bytes, DType, Element, Shape, TensorData};
use burn_spline_cpu::Index;
use bytemuck::Pod;
use half::prelude::*;

use crate::tensor::rearrange::ops::Rearrangement;

/// A backend whose tensors lie in main memory.
pub(crate) trait Host:
    Backend<IntTensorPrimitive = FloatTensor<Self>, BoolTensorPrimitive = FloatTensor<Self>>
{
    /// Its default integer type.
    type Index: Index + Element;

    /// The elements of a float or int tensor, if they are contiguous and of type `E`.
    fn lend<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Option<&[E]>;

    /// The bytes of a tensor of any kind from its first element on, and its strides, if none is negative.
    fn lend_strided(tensor: &FloatTensor<Self>) -> Option<(&[u8], Vec<usize>)>;

    /// Changes the axes without moving an element, if the backend can.
    fn with_view(tensor: FloatTensor<Self>, how: &Rearrangement) -> FloatTensor<Self>;

    /// The bits and strides of a tensor whose elements are the size of `E`.
    fn strided<E: Pod>(tensor: &FloatTensor<Self>) -> (Cow<'_, [E]>, Vec<usize>) {
        let shape = tensor.shape();
        let dense = |axis: usize| shape[axis + 1..].iter().product();
        match Self::lend_strided(tensor) {
            Some((bytes, strides)) => (bytemuck::cast_slice(bytes).into(), strides),
            None => (
                bytemuck::pod_collect_to_vec(read::<Self>(tensor).as_bytes()).into(),
                (0..shape.rank()).map(dense).collect(),
            ),
        }
    }

    /// A tensor of `shape` with these `bits`, and the kind, type and device of `like`.
    fn from_bits<E: Element>(
        bits: Vec<E>,
        shape: Vec<usize>,
        like: &FloatTensor<Self>,
    ) -> FloatTensor<Self> {
        write::<Self>(TensorData::from_bytes(Bytes::from_elems(bits), shape, like.dtype()), like)
    }

    fn floats<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Cow<'_, [E]> {
        Self::lend(tensor).map_or_else(
            || {
                convert(read::<Self>(tensor), E::dtype())
                    .try_into_vec_as()
                    .expect("floats convert")
                    .into()
            },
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
        Self::float_from_data(convert(TensorData::new(values, shape), like.dtype()), &like.device())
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
    let data = match tensor.dtype() {
        dtype if dtype.is_float() => read_sync(B::float_into_data(tensor.clone())),
        dtype if dtype.is_bool() => read_sync(B::bool_into_data(tensor.clone())),
        _ => read_sync(B::int_into_data(tensor.clone())),
    };
    data.expect("a host tensor can always be read")
}

/// As `convert_dtype`, which takes 16-bit floats one at a time.
fn convert(data: TensorData, dtype: DType) -> TensorData {
    fn all<E: Element + Pod>(data: &TensorData) -> &[E] {
        bytemuck::cast_slice(data.as_bytes())
    }
    let shape = data.shape().clone();
    match (data.dtype(), dtype) {
        _ if shape.num_elements() == 0 => data.convert_dtype(dtype),
        (DType::F16, DType::F32) => TensorData::new(all::<f16>(&data).to_f32_vec(), shape),
        (DType::BF16, DType::F32) => TensorData::new(all::<bf16>(&data).to_f32_vec(), shape),
        (DType::F32, DType::F16) => TensorData::new(Vec::<f16>::from_f32_slice(all(&data)), shape),
        (DType::F32, DType::BF16) => {
            TensorData::new(Vec::<bf16>::from_f32_slice(all(&data)), shape)
        }
        _ => data.convert_dtype(dtype),
    }
}

fn ascending(strides: &[isize]) -> Option<Vec<usize>> {
    strides.iter().map(|&stride| stride.try_into().ok()).collect()
}

fn write<B: Host>(data: TensorData, like: &FloatTensor<B>) -> FloatTensor<B> {
    match data.dtype() {
        dtype if dtype.is_float() => B::float_from_data(data, &like.device()),
        dtype if dtype.is_bool() => B::bool_from_data(data, &like.device()),
        _ => B::int_from_data(data, &like.device()),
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
