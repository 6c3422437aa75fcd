//! Moving between a *tile*, which has one row for each of some pairs, and the pairs' others.

use std::ops::Range;

use burn_spline_core::plan::{Block, Term};
use fearless_simd::{dispatch, prelude::*};

use super::{Isa, Picker, Vector, add_scaled, add_to, dot, for_each_panel, load, store, zeros};
use crate::Real;
use crate::matrix::Matrix;

/// The widest rows that [`Isa::gather`] takes without padding.
pub const NARROW: usize = 4;

/// Consecutive pairs of one weight row.
#[derive(Clone, Copy)]
pub struct Pairs<'a, T> {
    /// Their owners, counted from the block's first.
    pub owners: &'a [u32],
    starts: &'a [u32],
    /// All of the block's.
    terms: &'a [Term<T>],
}

impl<'a, T: Real> Pairs<'a, T> {
    pub fn new(block: &'a Block<T>, pairs: Range<usize>) -> Self {
        Self {
            owners: &block.pair_owners[pairs.clone()],
            starts: &block.pair_starts[pairs.start..=pairs.end],
            terms: &block.terms,
        }
    }

    /// The places of each pair's terms.
    #[inline(always)]
    fn places(self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }
}

impl Isa {
    /// `tile[pair] = Σ coefficient · others[other]`, where the rows of `others` are padded,
    /// [narrow](NARROW) or at least a vector wide.
    pub(crate) fn gather<T: Real>(
        self,
        pairs: Pairs<'_, T>,
        others: Matrix<'_, T>,
        tile: &mut [T],
        stride: usize,
    ) {
        dispatch!(self.0, simd => gather(simd, pairs, others, tile, stride));
    }

    /// `others[other − first] += coefficient · tile[pair]`, where `others` has rows of `stride`.
    pub(crate) fn scatter<T: Real>(
        self,
        pairs: Pairs<'_, T>,
        tile: Matrix<'_, T>,
        (others, first, stride): (&mut [T], usize, usize),
    ) {
        dispatch!(self.0, simd => scatter(simd, pairs, tile, others, first, stride));
    }

    /// `dots[term − first] += tile[pair] · others[other]`.
    pub(crate) fn add_dots<T: Real>(
        self,
        pairs: Pairs<'_, T>,
        tile: Matrix<'_, T>,
        others: Matrix<'_, T>,
        (dots, first): (&mut [T], usize),
    ) {
        dispatch!(self.0, simd => add_dots(simd, pairs, tile, others, dots, first));
    }
}

#[inline(always)]
fn gather<S: Simd, T: Real>(
    simd: S,
    pairs: Pairs<'_, T>,
    others: Matrix<'_, T>,
    tile: &mut [T],
    stride: usize,
) {
    match (others.width, others.stride) {
        (1, 1) => sum_pairs(pairs, others.data.as_chunks::<1>().0, tile, stride),
        (2, 2) => sum_pairs(pairs, others.data.as_chunks::<2>().0, tile, stride),
        (3, 3) => sum_pairs(pairs, others.data.as_chunks::<3>().0, tile, stride),
        (4, 4) => sum_pairs(pairs, others.data.as_chunks::<4>().0, tile, stride),
        (width, _) => {
            let lanes = Vector::<S, T>::LEN;
            let whole =
                if others.stride.is_multiple_of(lanes) { width } else { width - width % lanes };
            for_each_panel!(whole, lanes, 4, |column, N| {
                let panel = Picker::<S, T, N>::new(simd, &others.data[column..], others.stride);
                sum_pairs(pairs, panel, &mut tile[column..], stride);
            });
            if whole < width {
                // The last vector of an unpadded row overlaps the one before it.
                let panel =
                    Picker::<S, T, 1>::new(simd, &others.data[width - lanes..], others.stride);
                sum_pairs(pairs, panel, &mut tile[width - lanes..], stride);
            }
        }
    }
}

/// Rows of which a weighted sum fits in a few registers.
trait Summands<T>: Copy {
    type Sum: Copy;
    fn zero(self) -> Self::Sum;
    fn add(self, sum: &mut Self::Sum, term: Term<T>);
    fn store(sum: Self::Sum, to: &mut [T]);
}

impl<S: Simd, T: Real, const N: usize> Summands<T> for Picker<'_, S, T, N> {
    type Sum = [Vector<S, T>; N];

    #[inline(always)]
    fn zero(self) -> Self::Sum {
        zeros::<S, T, N>(self.simd)
    }

    #[inline(always)]
    fn add(self, sum: &mut Self::Sum, term: Term<T>) {
        add_scaled::<S, T, N>(self.simd, sum, term.coefficient, &self.row(term.other));
    }

    #[inline(always)]
    fn store(sum: Self::Sum, to: &mut [T]) {
        store::<S, T, N>(sum, to);
    }
}

/// Rows of a few elements, as in a first layer. Left unpadded, they stay in L1.
impl<T: Real, const W: usize> Summands<T> for &[[T; W]] {
    type Sum = [T; W];

    #[inline(always)]
    fn zero(self) -> Self::Sum {
        [T::zero(); W]
    }

    #[inline(always)]
    fn add(self, sum: &mut Self::Sum, term: Term<T>) {
        for (sum, value) in sum.iter_mut().zip(self[term.other as usize]) {
            *sum += term.coefficient * value;
        }
    }

    #[inline(always)]
    fn store(sum: Self::Sum, to: &mut [T]) {
        to[..W].copy_from_slice(&sum);
    }
}

#[inline(always)]
fn sum_pairs<T: Real>(pairs: Pairs<'_, T>, rows: impl Summands<T>, tile: &mut [T], stride: usize) {
    let mut pair = 0;
    while pair < pairs.owners.len() {
        let (starts, to) = (&pairs.starts[pair..], &mut tile[pair * stride..]);
        let (terms, len) = (&pairs.terms[starts[0] as usize..], starts[1] - starts[0]);
        // Pairs of one length go side by side, so that their additions overlap.
        pair += match *starts {
            [a, _, c, d, e, ..] if [c - a, d - a, e - a] == [2 * len, 3 * len, 4 * len] => {
                sum_equal_pairs::<T, _, 4>(terms, len as usize, rows, to, stride)
            }
            _ => sum_equal_pairs::<T, _, 1>(terms, len as usize, rows, to, stride),
        };
    }
}

/// Sums `M` pairs of `len` terms each into as many rows of `to`, and returns `M`.
#[inline(always)]
fn sum_equal_pairs<T: Real, R: Summands<T>, const M: usize>(
    terms: &[Term<T>],
    len: usize,
    rows: R,
    to: &mut [T],
    stride: usize,
) -> usize {
    let mut pairs = [terms; M];
    for (m, pair) in pairs.iter_mut().enumerate() {
        *pair = &terms[m * len..][..len];
    }
    let mut sums = [rows.zero(); M];
    for i in 0..len {
        for (sum, pair) in sums.iter_mut().zip(pairs) {
            rows.add(sum, pair[i]);
        }
    }
    for (m, sum) in sums.into_iter().enumerate() {
        R::store(sum, &mut to[m * stride..]);
    }
    M
}

#[inline(always)]
fn scatter<S: Simd, T: Real>(
    simd: S,
    pairs: Pairs<'_, T>,
    tile: Matrix<'_, T>,
    others: &mut [T],
    first: usize,
    stride: usize,
) {
    for_each_panel!(tile.width, Vector::<S, T>::LEN, 4, |column, N| {
        let to = &mut others[column..];
        for (places, row) in pairs.places().zip(tile.data.chunks_exact(tile.stride)) {
            let row = load::<S, T, N>(simd, &row[column..]);
            for term in &pairs.terms[places] {
                add_to::<S, T, N>(
                    simd,
                    &mut to[(term.other as usize - first) * stride..],
                    term.coefficient,
                    &row,
                );
            }
        }
    });
}

#[inline(always)]
fn add_dots<S: Simd, T: Real>(
    simd: S,
    pairs: Pairs<'_, T>,
    tile: Matrix<'_, T>,
    others: Matrix<'_, T>,
    dots: &mut [T],
    first: usize,
) {
    for_each_panel!(tile.width, Vector::<S, T>::LEN, 4, |column, N| {
        let others = Picker::<S, T, N>::new(simd, &others.data[column..], others.stride);
        for (places, row) in pairs.places().zip(tile.data.chunks_exact(tile.stride)) {
            let row = load::<S, T, N>(simd, &row[column..]);
            for (term, sum) in
                pairs.terms[places.clone()].iter().zip(&mut dots[places.start - first..])
            {
                *sum += dot::<S, T, N>(row, others.row(term.other));
            }
        }
    });
}
