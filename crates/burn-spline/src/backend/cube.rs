//! The adapter between CubeCL tensors and the GPU kernels.

use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_elem_type;
use burn::backend::ops::FloatTensorOps;
use burn::tensor::{DType, FloatDType, Shape};
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::{into_contiguous, untile};
use burn_cubecl::tensor::CubeTensor;
use burn_spline_cube::{Gpu, Matrix};

use super::OptionalFloat;

pub(crate) fn gpu(tensor: &CubeTensor) -> Gpu {
    Gpu::new(tensor.client.clone())
}

/// `tensor` as rows along its last axis. It is copied only if they are not evenly spaced, so the
/// padding that CUDA gives rows costs nothing.
pub(crate) fn matrix(tensor: &CubeTensor) -> Matrix {
    let (tensor, shape) = (untile(tensor.clone()), tensor.shape());
    let (&width, leading) = shape.split_last().expect("a tensor has an axis");
    let (tensor, pitch) = match pitch(&shape, tensor.meta.strides()) {
        Some(pitch) => (tensor, pitch),
        None => (into_contiguous(tensor), width),
    };
    Matrix::new(
        &gpu(&tensor),
        tensor.handle,
        dtype_to_elem_type(tensor.dtype),
        [leading.iter().product(), width],
        pitch,
    )
}

/// All memory that `tensor` spans, as one row, and its strides there.
pub(crate) fn strided(tensor: &CubeTensor) -> (Matrix, Vec<usize>) {
    let tensor = untile(tensor.clone());
    let span = |tensor: &CubeTensor| {
        let axes = tensor.meta.shape().iter().zip(tensor.meta.strides().iter());
        axes.map(|(extent, stride)| Some(extent.checked_sub(1)? * stride))
            .sum::<Option<usize>>()
            .map_or(0, |last| last + 1)
    };
    let tensor =
        if u32::try_from(span(&tensor)).is_ok() { tensor } else { into_contiguous(tensor) };
    let (span, elem) = (span(&tensor), dtype_to_elem_type(tensor.dtype));
    (
        Matrix::new(&gpu(&tensor), tensor.handle.clone(), elem, [1, span], span),
        tensor.meta.strides().to_vec(),
    )
}

/// The distance between rows, if each is contiguous and they are all the same distance apart.
fn pitch(shape: &[usize], strides: &[usize]) -> Option<usize> {
    let mut axes = shape.iter().copied().zip(strides.iter().copied()).rev();
    let (width, step) = axes.next()?;
    let mut axes = axes.filter(|&(extent, _)| extent > 1).peekable();
    let pitch = axes.peek().map_or(width, |&(_, stride)| stride);
    let even = axes.try_fold(pitch, |expected, (extent, stride)| {
        (stride == expected).then_some(extent * stride)
    });
    let addressable = even.is_some_and(|span| u32::try_from(span).is_ok());
    (shape.contains(&0) || (addressable && (step == 1 || width == 1))).then_some(pitch)
}

/// A kernel's result as a tensor of `shape` and `dtype`, on the device of `like`.
pub(crate) fn tensor(
    matrix: Matrix,
    shape: impl Into<Shape>,
    dtype: DType,
    like: &CubeTensor,
) -> CubeTensor {
    CubeTensor::new_contiguous(
        like.client.clone(),
        like.device.clone(),
        shape.into(),
        matrix.into_handle(),
        dtype,
    )
}

/// A gradient of `shape` in the type of `like`, if there is one. Kernels may leave it in `f32`.
pub(crate) fn gradient(
    matrix: Option<Matrix>,
    shape: impl Into<Shape>,
    like: &CubeTensor,
) -> OptionalFloat<CubeBackend> {
    OptionalFloat::new(matrix.map(|matrix| match matrix.elem() == dtype_to_elem_type(like.dtype) {
        true => tensor(matrix, shape, like.dtype, like),
        false => CubeBackend::float_cast(
            tensor(matrix, shape, DType::F32, like),
            FloatDType::from(like.dtype),
        ),
    }))
}
