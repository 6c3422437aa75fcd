use std::sync::Arc;

use burn::backend::TensorMetadata;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_core::Cache;
use burn_spline_cube::Gpu;
use burn_spline_cube::weighting::Weighting;

use super::ops::{WeightingGradientOps, WeightingOps};
use crate::backend::OptionalFloat;
use crate::backend::cube::{gpu, gradient, matrix, tensor};

impl WeightingOps for CubeBackend {
    fn spline_weighting(
        x: CubeTensor,
        weight: CubeTensor,
        basis: CubeTensor,
        index: CubeTensor,
        cache: Arc<Cache>,
    ) -> CubeTensor {
        let out = weighting(&gpu(&x), [&x, &weight, &basis, &index], &cache).forward();
        tensor(out, [x.shape()[0], weight.shape()[2]], x.dtype, &x)
    }
}

impl WeightingGradientOps for CubeBackend {
    fn spline_weighting_backward(
        x: CubeTensor,
        weight: CubeTensor,
        basis: CubeTensor,
        index: CubeTensor,
        grad: CubeTensor,
        cache: Arc<Cache>,
        wanted: [bool; 3],
    ) -> (OptionalFloat<Self>, OptionalFloat<Self>, OptionalFloat<Self>) {
        let [of_x, of_weight, of_basis] =
            weighting(&gpu(&x), [&x, &weight, &basis, &index], &cache)
                .backward(&matrix(&grad), wanted);
        (
            gradient(of_x, x.shape(), &x),
            gradient(of_weight, weight.shape(), &weight),
            gradient(of_basis, basis.shape(), &basis),
        )
    }
}

fn weighting<'a>(gpu: &'a Gpu, tensors: [&CubeTensor; 4], cache: &'a Cache) -> Weighting<'a> {
    let [x, weight, basis, index] = tensors.map(matrix);
    Weighting { gpu, x, weight, rows: tensors[1].shape()[0], basis, index, cache }
}
