use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_elem_type;
use burn::tensor::IntDType;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_core::Spline;
use burn_spline_cube::basis;

use super::ops::{BasisGradientOps, BasisOps};
use crate::backend::cube::{gpu, matrix, tensor};

impl BasisOps for CubeBackend {
    fn spline_basis(
        pseudo: CubeTensor,
        spline: Spline,
        index: IntDType,
    ) -> (CubeTensor, CubeTensor) {
        let (shape, dtypes) = ([pseudo.shape()[0], spline.support()], [pseudo.dtype, index.into()]);
        let [basis, index] = basis::forward(
            &gpu(&pseudo),
            &spline,
            &matrix(&pseudo),
            dtypes.map(dtype_to_elem_type),
        );
        (tensor(basis, shape, dtypes[0], &pseudo), tensor(index, shape, dtypes[1], &pseudo))
    }
}

impl BasisGradientOps for CubeBackend {
    fn spline_basis_backward(pseudo: CubeTensor, grad: CubeTensor, spline: Spline) -> CubeTensor {
        let gradient = basis::backward(&gpu(&pseudo), &spline, &matrix(&pseudo), &matrix(&grad));
        tensor(gradient, pseudo.shape(), pseudo.dtype, &pseudo)
    }
}
