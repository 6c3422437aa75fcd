use burn::tensor::DType;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_spline_cube::edges::first_bad_edge;

use super::ops::EdgeOps;
use crate::backend::cube::{gpu, matrix, tensor};

impl EdgeOps for CubeBackend {
    fn first_bad_edge(index: CubeTensor, pseudo: CubeTensor, nodes: [usize; 2]) -> CubeTensor {
        tensor(
            first_bad_edge(&gpu(&pseudo), &matrix(&index), &matrix(&pseudo), nodes),
            [1],
            DType::I32,
            &pseudo,
        )
    }
}
