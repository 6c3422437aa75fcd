//! The second half of planning: finding the pairs and slots among the sorted terms.

use cubecl::prelude::*;

use super::scan::{scan, scan_cube, starts};
use super::sort::sort;
use super::{GROUP, Plan, TermSource};
use crate::Gpu;
use crate::device::{Quad, U32, UNITS, element, launch};

const TERMS_PER_UNIT: usize = 8;
/// A count of pairs and one of slots share a word, the slots above this bit.
const SLOT_SHIFT: u32 = 16;

impl Plan {
    pub(crate) fn new(gpu: &Gpu, source: TermSource<'_>) -> Self {
        let (terms, [ranks, pieces], rows) =
            (source.sorted_terms(gpu), source.counts(), source.rows);
        let count = terms.rows.rows;
        let most_pairs = count.min((ranks + pieces).saturating_mul(rows + 1));
        let most_slots = count.min(pieces.saturating_mul(rows + 1));
        macro_rules! keys {
            () => {
                KeysLaunch::new(
                    terms.rows.buffer(),
                    terms.ranks.buffer(),
                    terms.pieces.buffer(),
                    count,
                )
            };
        }

        let tiles = count.div_ceil(UNITS * TERMS_PER_UNIT).max(1);
        let counts = gpu.matrix(2, tiles, U32);
        launch!(gpu, count_heads[tiles, UNITS](keys!(), counts.buffer(), tiles));
        let totals = scan(gpu, &counts);
        let [pair_starts, pair_ranks, slot_pairs, slot_rows, slot_pieces] =
            [most_pairs + 1, most_pairs, most_slots + 1, most_slots, most_slots]
                .map(|len| gpu.indices(len));
        launch!(gpu, record_heads[tiles, UNITS](
            keys!(), counts.buffer(), totals.buffer(), pair_starts.buffer(), pair_ranks.buffer(),
            slot_pairs.buffer(), slot_rows.buffer(), slot_pieces.buffer(), tiles, most_slots, rows as u32 + 1, pieces as u32,
        ));

        let (by_piece, slots) = (sort(gpu, &slot_pieces, pieces), gpu.matrix(most_slots, 4, U32));
        launch!(
            gpu,
            describe_slots[most_slots](
                by_piece.order.buffer(),
                totals.buffer(),
                slot_pairs.buffer(),
                slot_rows.buffer(),
                pair_ranks.buffer(),
                slots.buffer(),
            )
        );
        Self {
            ranks,
            edges: source.basis.rows,
            support: source.basis.width,
            rows,
            others: terms.others,
            coefficients: terms.coefficients,
            origins: terms.origins,
            pair_starts,
            pair_ranks,
            row_starts: starts(gpu, &slot_rows, rows + 1, Some(&slot_pairs)),
            slots,
            piece_starts: starts(gpu, &by_piece.keys, pieces, None),
            owners: source.owners,
        }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Keys {
    rows: Box<[u32]>,
    ranks: Box<[u32]>,
    pieces: Box<[u32]>,
    count: usize,
}

#[cube]
impl Keys {
    /// Whether `term` starts a pair, and above [`SLOT_SHIFT`] whether it starts a slot.
    fn heads(&self, term: usize) -> u32 {
        let before = term.max(1) - 1;
        let slot = term == 0
            || self.rows[term] != self.rows[before]
            || self.pieces[term] != self.pieces[before];
        u32::cast_from(slot || self.ranks[term] != self.ranks[before])
            + (u32::cast_from(slot) << SLOT_SHIFT)
    }

    /// The heads of the units before this one in its cube, and of all.
    fn scan_heads(&self) -> (u32, u32) {
        let mut heads = 0u32;
        for term in element() * TERMS_PER_UNIT..self.count.min((element() + 1) * TERMS_PER_UNIT) {
            heads += self.heads(term);
        }
        scan_cube(heads)
    }
}

#[cube]
fn pairs_and_slots(heads: u32) -> (u32, u32) {
    (heads % (1u32 << SLOT_SHIFT), heads >> SLOT_SHIFT)
}

#[cube(launch, create_dummy_kernel)]
fn count_heads(keys: &Keys, counts: &mut [u32], tiles: usize) {
    let (_, heads) = keys.scan_heads();
    if UNIT_POS == 0 && CUBE_POS < tiles {
        let (pairs, slots) = pairs_and_slots(heads);
        counts[CUBE_POS] = pairs;
        counts[tiles + CUBE_POS] = slots;
    }
}

/// Compacts the heads into pairs and slots. Slots that do not exist get keys that sort last.
#[cube(launch, create_dummy_kernel)]
fn record_heads(
    keys: &Keys,
    counts: &[u32],
    totals: &[u32],
    pair_starts: &mut [u32],
    pair_ranks: &mut [u32],
    slot_pairs: &mut [u32],
    slot_rows: &mut [u32],
    slot_pieces: &mut [u32],
    tiles: usize,
    most_slots: usize,
    no_row: u32,
    no_piece: u32,
) {
    if CUBE_POS >= tiles {
        terminate!();
    }
    let (before, _) = keys.scan_heads();
    let (pairs, slots) = pairs_and_slots(before);
    let (mut pair, mut slot) =
        ((counts[CUBE_POS] + pairs) as usize, (counts[tiles + CUBE_POS] + slots) as usize);
    for term in element() * TERMS_PER_UNIT..keys.count.min((element() + 1) * TERMS_PER_UNIT) {
        let (new_pair, new_slot) = pairs_and_slots(keys.heads(term));
        if new_slot == 1 {
            slot_pairs[slot] = pair as u32;
            slot_rows[slot] = keys.rows[term];
            slot_pieces[slot] = keys.pieces[term];
            slot += 1;
        }
        if new_pair == 1 {
            pair_starts[pair] = term as u32;
            pair_ranks[pair] = keys.ranks[term];
            pair += 1;
        }
        if term >= totals[1] as usize && term < most_slots {
            slot_rows[term] = no_row;
            slot_pieces[term] = no_piece;
        }
    }
    if element() == 0 {
        pair_starts[totals[0] as usize] = keys.count as u32;
        slot_pairs[totals[1] as usize] = totals[0];
    }
}

#[cube(launch, create_dummy_kernel)]
fn describe_slots(
    order: &[u32],
    totals: &[u32],
    slot_pairs: &[u32],
    slot_rows: &[u32],
    pair_ranks: &[u32],
    slots: &mut [Quad<u32>],
) {
    let place = element();
    if place < totals[1] as usize {
        let slot = order[place] as usize;
        let (first, mut mask) = (slot_pairs[slot], 0u32);
        for pair in first..slot_pairs[slot + 1] {
            mask |= 1u32 << (pair_ranks[pair as usize] % GROUP as u32);
        }
        let mut fields = Quad::<u32>::new(slot_rows[slot]);
        fields.insert(1usize, first);
        fields.insert(2usize, mask);
        fields.insert(3usize, pair_ranks[first as usize] / GROUP as u32);
        slots[place] = fields;
    }
}

/// The pairs of one piece and one weight row.
#[derive(CubeType, Clone, Copy)]
pub(crate) struct Slot {
    pub row: usize,
    pub first_pair: usize,
    /// A bit for each owner of the group that has a pair here.
    pub mask: u32,
    pub group: usize,
}

#[cube]
impl Slot {
    pub fn read(slots: &[Quad<u32>], place: usize) -> Slot {
        let fields = slots[place];
        Slot {
            row: fields.extract(0usize) as usize,
            first_pair: fields.extract(1usize) as usize,
            mask: fields.extract(2usize),
            group: fields.extract(3usize) as usize,
        }
    }
}
