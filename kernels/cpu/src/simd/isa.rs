use std::cell::Cell;

use fearless_simd::{Level, dispatch, prelude::*};

use super::Vector;
use crate::Real;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(pub(crate) Level);

thread_local! {
    static CHOSEN: Cell<Option<Isa>> = const { Cell::new(None) };
}

impl Isa {
    /// The instruction set of kernels called from this thread: the best, unless [`Isa::run`] says
    /// otherwise.
    pub fn current() -> Self {
        CHOSEN.get().unwrap_or_else(|| Self(Level::new()))
    }

    /// Every instruction set that this processor has, best first, by name.
    pub fn available() -> Vec<(&'static str, Self)> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("avx512", best.as_avx512().map(Level::Avx512)),
            ("avx2", best.as_avx2().map(Level::Avx2)),
            ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
            ("sse2", best.as_sse2().map(Level::Sse2)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [("native", Some(best))];
        levels.into_iter().filter_map(|(name, level)| Some((name, Self(level?)))).collect()
    }

    /// Makes the kernels that `work` calls use this instruction set, to test or time it.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Isa>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CHOSEN.set(self.0);
            }
        }
        let _restore = Restore(CHOSEN.replace(Some(self)));
        work()
    }

    /// The number of `T` in a vector.
    pub(crate) fn lanes<T: Real>(self) -> usize {
        #[inline(always)]
        fn lanes<S: Simd, T: Real>(_: S) -> usize {
            Vector::<S, T>::LEN
        }
        dispatch!(self.0, simd => lanes::<_, T>(simd))
    }

    /// The columns that a product keeps in registers at once.
    pub(crate) fn panel<T: Real>(self) -> usize {
        dispatch!(self.0, simd => super::product::panel_vectors(simd)) * self.lanes::<T>()
    }

    /// `width`, rounded up to whole vectors.
    pub(crate) fn padded<T: Real>(self, width: usize) -> usize {
        width.next_multiple_of(self.lanes::<T>())
    }

    /// A row stride for working space: whole vectors, and no large power of two, under which the
    /// rows of a column would evict each other from the cache.
    pub(crate) fn stride<T: Real>(self, width: usize) -> usize {
        let padded = self.padded::<T>(width);
        let conflicts = (padded * size_of::<T>()).is_multiple_of(512);
        padded + if conflicts { 64 / size_of::<T>() } else { 0 }
    }
}
