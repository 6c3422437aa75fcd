//! Ordering a few by comparing each with all, which takes a few vectors and no branches.

use fearless_simd::prelude::*;

use super::key::{Keys, Order, Word};
use crate::Index;

/// The most entries that are ordered so.
pub const FEW: usize = 32;

/// The longest row that is ranked whole.
pub const SHORT_ROW: usize = 32;

/// The first of a short row of `len` at the start of `rows`, which goes on to a whole vector.
#[inline(always)]
pub fn rank_short<S: Simd, W: Word, I: Index>(
    simd: S,
    order: Order<W>,
    rows: &[W],
    len: usize,
    values: &mut [W],
    indices: &mut [I],
) {
    let (lanes, zero) = (Keys::<S, W>::LEN, Keys::<S, W>::splat(simd, W::default()));
    let (mut keys, mut ranks, mut places) =
        ([W::default(); SHORT_ROW], [W::default(); SHORT_ROW], [0_u8; SHORT_ROW]);
    for at in (0..len).step_by(lanes) {
        order.keys(simd, &rows[at..]).store_slice(&mut keys[at..at + lanes]);
    }
    let one = Keys::<S, W>::splat(simd, W::from(true));
    for at in (0..len).step_by(lanes) {
        let (own, mut rank) = (Keys::<S, W>::from_slice(simd, &keys[at..at + lanes]), zero);
        // Above zero in the lanes that come after the other key.
        let mut after =
            Keys::<S, W>::from_fn(simd, W::small) + Keys::<S, W>::splat(simd, W::small(at));
        for &other in &keys[..len] {
            let other = Keys::<S, W>::splat(simd, other);
            rank = (other.simd_gt(own) | (other.simd_eq(own) & after.simd_gt(zero)))
                .select(rank + one, rank);
            after -= one;
        }
        rank.store_slice(&mut ranks[at..at + lanes]);
    }
    (0..).zip(&ranks[..len]).for_each(|(place, &rank)| places[rank.as_()] = place);
    for (&place, (value, index)) in places.iter().zip(values.iter_mut().zip(indices)) {
        (*value, *index) = (rows[usize::from(place)], I::of(u32::from(place)));
    }
}

/// The `k`-th largest of `N` keys: the least of those that fewer than `k` are above.
#[inline(always)]
pub fn kth<S: Simd, W: Word, const N: usize>(simd: S, keys: &[W], k: usize) -> W {
    let splat = |value: W| Keys::<S, W>::splat(simd, value);
    let (one, mut least) = (splat(W::from(true)), splat(!W::LEAST));
    for own in keys[..N].chunks_exact(Keys::<S, W>::LEN) {
        let (own, mut room) = (Keys::<S, W>::from_slice(simd, own), splat(W::small(k)));
        for &other in &keys[..N] {
            room -= splat(other).simd_gt(own).select(one, splat(W::default()));
        }
        least = least.min(room.simd_ge(one).select(own, least));
    }
    least.reduce_min()
}

/// Keeps the least `k` of `entries`, which are all different.
#[inline(always)]
pub fn keep_first<E: Ord + Copy + Default>(entries: &mut Vec<E>, k: usize, sorted: bool) {
    match entries.len() {
        0..=8 => sort_few::<E, 8>(entries),
        9..=16 => sort_few::<E, 16>(entries),
        17..=FEW => sort_few::<E, FEW>(entries),
        len => {
            if k < len {
                entries.select_nth_unstable(k);
            }
            if sorted {
                entries[..k].sort_unstable();
            }
        }
    }
    entries.truncate(k);
}

/// Sorts up to `N` different entries; the loop over all `N` compiles to a few vector comparisons.
#[inline(always)]
fn sort_few<E: Ord + Copy + Default, const N: usize>(entries: &mut Vec<E>) {
    let len = entries.len();
    entries.extend_from_slice(&[E::default(); N]);
    let (all, mut ranks) = (*entries.first_chunk::<N>().expect("it has just grown"), [0_usize; N]);
    for &other in &entries[..len] {
        for (rank, &entry) in ranks.iter_mut().zip(&all) {
            *rank += usize::from(other < entry);
        }
    }
    for (&rank, &entry) in ranks.iter().zip(&all).take(len) {
        entries[rank] = entry;
    }
}
