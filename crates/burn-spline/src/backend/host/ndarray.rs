use burn::backend::TensorMetadata;
use burn::backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn::backend::tensor::FloatTensor;
use burn::tensor::{Element, TensorData};
use bytemuck::Pod;

use super::{Host, ascending, read, write};
use crate::tensor::rearrange::ops::Rearrangement;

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

    fn lend_strided(tensor: &FloatTensor<Self>) -> Option<(&[u8], Vec<usize>)> {
        macro_rules! lend {
            ($($variant:ident)*) => {
                match tensor {$(
                    burn::backend::ndarray::NdArrayTensor::$variant(storage) => {
                        let view = storage.view();
                        let elements = view.to_slice_memory_order().filter(|elements| !elements.is_empty())?;
                        Some((bytemuck::cast_slice(elements), ascending(view.strides())?))
                    }
                )*}
            };
        }
        lend!(F64 F32 I64 I32 I16 I8 U64 U32 U16 U8 Bool)
    }

    fn with_view(tensor: FloatTensor<Self>, how: &Rearrangement) -> FloatTensor<Self> {
        match how {
            Rearrangement::Permute(order) if tensor.dtype().is_float() => {
                Self::float_permute(tensor, order)
            }
            Rearrangement::Permute(order) if tensor.dtype().is_bool() => {
                Self::bool_permute(tensor, order)
            }
            Rearrangement::Permute(order) => Self::int_permute(tensor, order),
            // NdArray's `reshape` fails above rank 6.
            _ => {
                let (bytes, shape, dtype) = read::<Self>(&tensor).into_parts();
                write::<Self>(TensorData::from_bytes(bytes, how.apply(&shape, 1), dtype), &tensor)
            }
        }
    }
}
