//! Working space that is reused, and results that are written only once.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::{Pod, Zeroable};

/// The most bytes that a thread keeps between calls. A fresh page costs more than the arithmetic done on it.
const KEPT_BYTES: usize = 32 << 20;
/// Left unused after each buffer, so that prefetching past its end takes nothing from another core.
const GUARD_LINES: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local! {
    /// Buffers not in use, the newest last. Each thread keeps its own, which its cache may still hold.
    static POOL: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

/// A borrowed slice that starts on a cache line and holds whatever its last user left.
pub struct Scratch<T> {
    lines: Vec<CacheLine>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(len: usize) -> Self {
        let used = (len * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        // Rounded up so that similar sizes share buffers; only the used pages are touched.
        let needed = if used == 0 { 0 } else { (used + GUARD_LINES).next_power_of_two() };
        let kept = POOL.with_borrow_mut(|pool| {
            pool.iter()
                .rposition(|lines| lines.capacity() == needed)
                .map(|place| pool.remove(place))
        });
        let mut lines = kept.unwrap_or_else(|| Vec::with_capacity(needed));
        lines.resize(used.max(lines.len()), CacheLine::zeroed());
        Self { lines, len, element: PhantomData }
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        let bytes = |lines: &Vec<CacheLine>| size_of_val(lines.as_slice());
        if self.lines.is_empty() || bytes(&self.lines) > KEPT_BYTES {
            return;
        }
        POOL.with_borrow_mut(|pool| {
            pool.push(std::mem::take(&mut self.lines));
            while pool.iter().map(bytes).sum::<usize>() > KEPT_BYTES {
                pool.remove(0);
            }
        });
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}

/// Builds a vector of `len` elements that threads write in parts, without clearing it first.
///
/// # Panics
///
/// If `fill` leaves part of it unwritten.
pub fn write_once<T: Pod>(len: usize, fill: impl FnOnce(Writer<'_, T>)) -> Vec<T> {
    let (mut result, written) = (Vec::with_capacity(len), AtomicUsize::new(0));
    fill(Writer { rest: &mut result.spare_capacity_mut()[..len], written: 0, total: &written });
    assert_eq!(written.into_inner(), len, "a kernel left part of its result unwritten");
    // SAFETY: writers cover disjoint parts of the first `len` elements and count only what they
    // have initialised, so a count of `len` means that all are.
    unsafe { result.set_len(len) };
    result
}

/// A part of a result, written from front to back.
pub struct Writer<'a, T> {
    rest: &'a mut [MaybeUninit<T>],
    written: usize,
    total: &'a AtomicUsize,
}

impl<'a, T: Pod> Writer<'a, T> {
    /// A writer over working space, whose progress goes to `total`.
    pub fn over(space: &'a mut [T], total: &'a AtomicUsize) -> Self {
        // SAFETY: `MaybeUninit<T>` has the layout of `T`, and a writer stores only valid values.
        let rest = unsafe { &mut *(std::ptr::from_mut(space) as *mut [MaybeUninit<T>]) };
        Self { rest, written: 0, total }
    }

    /// Splits off the next `len` elements, to be written separately.
    pub fn take(&mut self, len: usize) -> Self {
        Self { rest: self.advance(len), written: 0, total: self.total }
    }

    /// Splits all that is left into parts of `rows` rows of `width`, each with its range of rows.
    pub fn into_rows(
        mut self,
        width: usize,
        rows: usize,
    ) -> impl ExactSizeIterator<Item = (Range<usize>, Self)> {
        let count = self.rest.len().checked_div(width).unwrap_or(0);
        (0..count).step_by(rows).map(move |start| {
            let part = start..count.min(start + rows);
            let writer = self.take(part.len() * width);
            (part, writer)
        })
    }

    #[inline(always)]
    pub fn push(&mut self, values: &[T]) {
        self.advance(values.len()).write_copy_of_slice(values);
        self.written += values.len();
    }

    /// Writes zeros up to the next cache line, and returns how many.
    pub fn align(&mut self) -> usize {
        let address = self.rest.as_ptr().addr();
        self.zeros((address.next_multiple_of(size_of::<CacheLine>()) - address) / size_of::<T>())
            .len()
    }

    /// Writes `len` zeros and lends them out, to be added to.
    pub fn zeros(&mut self, len: usize) -> &'a mut [T] {
        let part = self.advance(len);
        part.fill(MaybeUninit::zeroed());
        self.written += len;
        // SAFETY: every element has just been zeroed, which is a valid value of a `Pod` type.
        unsafe { part.assume_init_mut() }
    }

    #[inline(always)]
    fn advance(&mut self, len: usize) -> &'a mut [MaybeUninit<T>] {
        self.rest.split_off_mut(..len).expect("a kernel wrote past the end of its result")
    }
}

impl<T> Drop for Writer<'_, T> {
    fn drop(&mut self) {
        self.total.fetch_add(self.written, Ordering::Release);
    }
}
