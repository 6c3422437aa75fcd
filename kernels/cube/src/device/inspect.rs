//! Watching what the operations launch and allocate, for tests and benchmarks.
//!
//! The state is the whole process's, because Fusion launches from threads of its own.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cubecl::prelude::CubeKernel;

pub use crate::sparse::TILINGS;

/// What happened during [`watch`].
#[derive(Default)]
pub struct Trace {
    /// The launches, in order.
    pub launches: Vec<Launch>,
    /// The bytes of all allocations together, results included.
    pub bytes: usize,
    dry: bool,
}

/// One launch.
pub struct Launch {
    /// The kernel's name.
    pub name: &'static str,
    /// The number of cubes.
    pub cubes: usize,
    /// The kernel as it was specialised, ready for any compiler.
    pub kernel: Box<dyn CubeKernel>,
}

static TRACE: Mutex<Option<Trace>> = Mutex::new(None);
static TILING: AtomicUsize = AtomicUsize::new(usize::MAX);

fn trace() -> MutexGuard<'static, Option<Trace>> {
    TRACE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Records what all threads launch while `work` runs. In a `dry` run nothing reaches the device.
pub fn watch(dry: bool, work: impl FnOnce()) -> Trace {
    *trace() = Some(Trace { dry, ..Trace::default() });
    work();
    trace().take().unwrap_or_default()
}

/// Makes every product use one of the [`TILINGS`], or with `None` leaves the choice to autotuning.
pub fn force_tiling(tiling: Option<usize>) {
    TILING.store(tiling.unwrap_or(usize::MAX), Ordering::Relaxed);
}

pub(crate) fn forced_tiling() -> Option<usize> {
    Some(TILING.load(Ordering::Relaxed)).filter(|&tiling| tiling < TILINGS)
}

/// Notes a launch, and returns whether it should go ahead.
pub(crate) fn launched(
    name: &'static str,
    cubes: usize,
    kernel: impl FnOnce() -> Box<dyn CubeKernel>,
) -> bool {
    trace().as_mut().is_none_or(|trace| {
        trace.launches.push(Launch { name, cubes, kernel: kernel() });
        !trace.dry
    })
}

pub(crate) fn allocated(bytes: usize) {
    trace().iter_mut().for_each(|trace| trace.bytes += bytes);
}
