use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use burn::tensor::Element;
use bytemuck::Pod;

use super::{Host, ascending};
use crate::tensor::rearrange::ops::Rearrangement;

impl Host for burn::backend::Flex {
    type Index = i32;

    fn lend<E: Element + Pod>(tensor: &FloatTensor<Self>) -> Option<&[E]> {
        // An empty view may lie past the end of its storage.
        if tensor.shape().num_elements() == 0 { Some(&[]) } else { tensor.as_slice() }
    }

    fn lend_strided(tensor: &FloatTensor<Self>) -> Option<(&[u8], Vec<usize>)> {
        let layout = tensor.layout();
        let bytes = tensor.bytes().get(layout.start_offset() * tensor.dtype().size()..)?;
        Some(bytes).filter(|bytes| !bytes.is_empty()).zip(ascending(layout.strides()))
    }

    fn with_view(tensor: FloatTensor<Self>, how: &Rearrangement) -> FloatTensor<Self> {
        let (layout, shape) = (tensor.layout(), how.apply(&tensor.shape(), 1));
        let mut strides = how.apply(layout.strides(), 0);
        // Flex takes a tensor for contiguous only if even its axes of one element have such strides.
        for axis in (0..shape.len()).filter(|&axis| shape[axis] == 1) {
            strides[axis] = shape[axis..].iter().product::<usize>() as isize;
        }
        let layout = burn::backend::flex::Layout::new(shape.into(), strides, layout.start_offset());
        tensor.with_layout(layout)
    }
}
