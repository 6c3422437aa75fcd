//! Memory and launches.

#[cfg(feature = "inspect")]
pub mod inspect;
mod matrix;
mod rows;

use cubecl::client::Client;
use cubecl::ir::{ElemType, FloatKind, IntKind, UIntKind};
use cubecl::prelude::*;

pub use matrix::Matrix;
pub(crate) use rows::*;

pub(crate) const U32: ElemType = ElemType::UInt(UIntKind::U32);
/// The type that callers' indices usually have. Sort keys take it too, and so share their kernels.
pub(crate) const INDEX: ElemType = ElemType::Int(IntKind::I32);
/// The units of a cube, unless a kernel needs another number.
pub(crate) const UNITS: usize = 256;
/// With more, fewer than three cubes would fit on a processor of the largest GPUs.
const MOST_SHARED_BYTES: usize = 74 << 10;
const TABLE_BYTES: usize = 1 << 10;

/// The type that sums of `elem` are kept in.
pub(crate) fn accumulator(elem: ElemType) -> ElemType {
    ElemType::Float(if elem.size() == 8 { FloatKind::F64 } else { FloatKind::F32 })
}

/// A device to launch on.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) client: Client,
    shared_bytes: usize,
}

impl Gpu {
    /// The device of `client`.
    pub fn new(client: Client) -> Self {
        let offered = client.properties().hardware.max_shared_memory_size;
        Self { client, shared_bytes: offered.min(MOST_SHARED_BYTES) }
    }

    /// For a dry run: the same device, its kernels specialised as on NVIDIA's since sm_80.
    #[cfg(feature = "inspect")]
    pub fn with_most_shared_memory(self) -> Self {
        Self { shared_bytes: MOST_SHARED_BYTES, ..self }
    }

    /// A dense matrix of unspecified values.
    pub fn matrix(&self, rows: usize, width: usize, elem: ElemType) -> Matrix {
        assert!(u32::try_from(rows * width).is_ok(), "a matrix is too large for 32-bit indices");
        // Not every runtime can bind an empty buffer, or one smaller than a vector.
        let bytes = (rows * width).max(4) * elem.size();
        #[cfg(feature = "inspect")]
        inspect::allocated(bytes);
        Matrix {
            handle: self.client.empty(bytes.next_multiple_of(16)),
            elem,
            rows,
            width,
            pitch: width,
        }
    }

    /// Rows that are aligned so that each can also be bound alone.
    pub(crate) fn lists(&self, count: usize, len: usize, elem: ElemType) -> Matrix {
        Matrix {
            width: len,
            ..self.matrix(count, len.max(1).next_multiple_of(self.alignment(elem)), elem)
        }
    }

    /// How many quads of `elem` a cube may keep in shared memory, besides a short table.
    pub(crate) fn shared_quads(&self, elem: ElemType) -> usize {
        (self.shared_bytes - TABLE_BYTES) / (4 * elem.size())
    }

    /// A column for each of `lists`. They travel together, because an upload costs more than a launch.
    pub(crate) fn upload<const N: usize>(&self, lists: [&[u32]; N]) -> [Matrix; N] {
        let (mut words, alignment) = (Vec::new(), self.alignment(U32));
        let places = lists.map(|list| {
            let start = words.len();
            words.extend_from_slice(list);
            words.resize(words.len().max(start + 1).next_multiple_of(alignment), 0);
            (start * size_of::<u32>(), list.len())
        });
        let handle = self.client.create_from_slice(u32::as_bytes(&words));
        places.map(|(start, len)| {
            Matrix::new(self, handle.clone().offset_start(start as u64), U32, [len, 1], 1)
        })
    }

    /// A buffer can be bound from every multiple of this many elements on.
    fn alignment(&self, elem: ElemType) -> usize {
        self.client.properties().memory.alignment as usize / elem.size()
    }

    /// At least `cubes` cubes, in two dimensions where one cannot hold them.
    pub(crate) fn grid(&self, cubes: usize) -> CubeCount {
        let rows = cubes
            .div_ceil(self.client.properties().hardware.max_cube_count.0.min(1 << 20) as usize);
        CubeCount::Static(cubes.div_ceil(rows) as u32, rows as u32, 1)
    }
}

/// Launches `kernel` on at least `cubes` cubes of `units`, unless there are none. Every kernel goes
/// through here, which is how the inspection and the NVRTC check come to know it.
macro_rules! launch {
    ($gpu:expr, $kernel:ident[$cubes:expr, $units:expr]($($argument:expr),* $(,)?)) => {{
        let (gpu, cubes): (&$crate::Gpu, usize) = ($gpu, $cubes);
        if cubes > 0 {
            let (client, dim) = (&gpu.client, CubeDim::new_1d($units as u32));
            #[cfg(feature = "inspect")]
            let runs = $crate::inspect::launched(stringify!($kernel), cubes, || {
                let (device, target) = (client.properties_shared(), client.target_properties_shared());
                Box::new($kernel::create_dummy_kernel(device, target, gpu.grid(cubes), dim, $($argument),*))
            });
            #[cfg(not(feature = "inspect"))]
            let runs = true;
            if runs {
                $kernel::launch(client, gpu.grid(cubes), dim, $($argument),*);
            }
        }
    }};
    // One unit for each of `count` elements.
    ($gpu:expr, $kernel:ident[$count:expr]($($argument:expr),* $(,)?)) => {
        launch!($gpu, $kernel[usize::div_ceil($count, $crate::device::UNITS), $crate::device::UNITS]($($argument),*))
    };
}
pub(crate) use launch;

/// This unit's element, in a launch with one unit for each.
#[cube]
pub(crate) fn element() -> usize {
    CUBE_POS * UNITS + UNIT_POS as usize
}
