use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_elem_type;
use burn::tensor::IntDType;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_core::Selection;
use burn_spline_cube::topk::topk;

use super::ops::{TopKOps, encoding, output_shape};
use crate::backend::cube::{gpu, matrix, tensor};

impl TopKOps for CubeBackend {
    fn topk_floats(
        x: CubeTensor,
        selection: Selection,
        index: IntDType,
    ) -> (CubeTensor, CubeTensor) {
        Self::topk_ints(x, selection, index)
    }

    fn topk_ints(x: CubeTensor, selection: Selection, index: IntDType) -> (CubeTensor, CubeTensor) {
        let (shape, elem) =
            (output_shape(&x.shape(), &selection), dtype_to_elem_type(index.into()));
        let [values, indices] = topk(&gpu(&x), &matrix(&x), encoding(x.dtype), selection, elem);
        (tensor(values, shape.clone(), x.dtype, &x), tensor(indices, shape, index.into(), &x))
    }
}
