use cubecl::ir::ElemType;
use cubecl::prelude::*;
use cubecl::server::Handle;

use super::{Gpu, RowsLaunch};

/// Rows of `width` elements on a device, which start `pitch` apart.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub(crate) handle: Handle,
    pub(crate) elem: ElemType,
    pub(crate) rows: usize,
    pub(crate) width: usize,
    pub(crate) pitch: usize,
}

impl Matrix {
    /// The matrix that `handle` holds.
    ///
    /// # Panics
    ///
    /// If it does not fit there, or is too large for 32-bit indices.
    pub fn new(
        gpu: &Gpu,
        handle: Handle,
        elem: ElemType,
        [rows, width]: [usize; 2],
        pitch: usize,
    ) -> Self {
        if rows * width == 0 {
            return gpu.matrix(rows, width, elem);
        }
        let matrix = Self { handle, elem, rows, width, pitch };
        assert!(
            matrix.span() * elem.size() <= matrix.handle.size_in_used() as usize,
            "a matrix overruns its buffer"
        );
        assert!(u32::try_from(matrix.span()).is_ok(), "a matrix is too large for 32-bit indices");
        matrix
    }

    /// The memory, which is dense if a kernel made it.
    pub fn into_handle(self) -> Handle {
        self.handle
    }

    /// The type of the elements.
    pub fn elem(&self) -> ElemType {
        self.elem
    }

    /// Kernels trust their shapes, so one that is wrong must never reach them.
    #[track_caller]
    pub(crate) fn assert_is(&self, shape: [usize; 2], elem: ElemType) {
        assert_eq!(
            ([self.rows, self.width], self.elem),
            (shape, elem),
            "a matrix does not fit the others"
        );
    }

    /// The same dense elements in `rows` rows.
    pub(crate) fn reshaped(self, rows: usize) -> Self {
        assert_eq!(self.pitch, self.width, "only a dense matrix can be reshaped");
        let width = self.rows * self.width / rows;
        Self { rows, width, pitch: width, ..self }
    }

    /// The first `len` elements of one of [`Gpu::lists`], as a column.
    pub(crate) fn list(&self, list: usize, len: usize) -> Self {
        assert!(list < self.rows && len <= self.width, "a list lies outside its matrix");
        let handle =
            self.handle.clone().offset_start((list * self.pitch * self.elem.size()) as u64);
        Self { handle, elem: self.elem, rows: len, width: 1, pitch: 1 }
    }

    /// How many elements one load can take from any row: four or one.
    pub(crate) fn vector_size(&self) -> usize {
        if self.width.is_multiple_of(4) && self.pitch.is_multiple_of(4) { 4 } else { 1 }
    }

    /// As a kernel's plain slice.
    pub(crate) fn buffer(&self) -> BufferArg {
        // SAFETY: the span lies within the handle, as `new` and `Gpu::matrix` ensure.
        unsafe { BufferArg::from_raw_parts(self.handle.clone(), self.span()) }
    }

    /// As a kernel's slice of `u32`, for elements of 32 or 64 bits.
    pub(crate) fn words(&self) -> BufferArg {
        // SAFETY: these are the bytes of `buffer`.
        unsafe {
            BufferArg::from_raw_parts(self.handle.clone(), self.span() * self.elem.size() / 4)
        }
    }

    /// As a kernel's [`Rows`](super::Rows).
    pub(crate) fn rows<F: Scalar, N: Size>(&self) -> RowsLaunch<F, N> {
        RowsLaunch::new(self.buffer(), self.width, self.pitch)
    }

    /// The number of elements from the first to the last.
    fn span(&self) -> usize {
        self.rows.checked_sub(1).map_or(0, |last| last * self.pitch + self.width)
    }
}
