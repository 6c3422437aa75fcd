//! A stable radix sort of several lists at once, a byte at a time.
//!
//! A list is cut into few enough tiles that each cube can add up all tiles' counts for itself,
//! which leaves two launches for each byte.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::scan::scan_cube;
use crate::device::{INDEX, Table, U32, UNITS, launch};
use crate::edges::is_below;
use crate::{Gpu, Matrix};

/// One value of a digit for each unit.
const DIGITS: usize = UNITS;
/// The keys that a unit loads at once.
const AHEAD: usize = 4;
/// The counts that a unit loads at once.
const COUNTS_AHEAD: usize = 16;
/// A list has at most this many tiles, until it is very long.
const TILES: usize = 128;
/// The words of a mask with a bit for each unit.
const WORDS: usize = UNITS / 32;

/// Lists of keys in a matrix. Those outside `0..limit` count as 0.
#[derive(Clone)]
pub(crate) struct Keys {
    matrix: Matrix,
    lists: usize,
    /// From one list to the next.
    step: usize,
    len: usize,
    /// A list takes this many keys from each row.
    pub(super) width: usize,
    limit: usize,
}

/// For each list, its keys in ascending order and the place that each came from.
pub(super) struct Sorted {
    pub keys: Matrix,
    pub order: Matrix,
}

impl Keys {
    /// A list for each row.
    pub fn rows(matrix: &Matrix, limit: usize) -> Self {
        let (lists, step, len) = (matrix.rows, matrix.pitch, matrix.width);
        Self { matrix: matrix.clone(), lists, step, len, width: len.max(1), limit }
    }

    /// A list for each of the first `lists` columns.
    pub fn columns(matrix: &Matrix, lists: usize, limit: usize) -> Self {
        Self { matrix: matrix.clone(), lists, step: 1, len: matrix.rows, width: 1, limit }
    }

    /// One list of everything.
    pub fn elements(matrix: &Matrix, limit: usize) -> Self {
        let (len, width) = (matrix.rows * matrix.width, matrix.width.max(1));
        Self { matrix: matrix.clone(), lists: 1, step: 0, len, width, limit }
    }

    pub(super) fn sort(&self, gpu: &Gpu) -> Sorted {
        let most_tiles = TILES.max(self.len.isqrt() / 8);
        let tile = self.len.div_ceil(most_tiles).max(1).next_multiple_of(AHEAD * UNITS);
        let first = self.by_digit(gpu, None, tile, 0);
        let shifts = (0..=(self.limit.max(2) - 1).ilog2()).step_by(DIGITS.ilog2() as usize);
        shifts.skip(1).fold(first, |sorted, shift| {
            Self::rows(&sorted.keys, self.limit).by_digit(gpu, Some(&sorted.order), tile, shift)
        })
    }

    fn by_digit(&self, gpu: &Gpu, order: Option<&Matrix>, tile: usize, shift: u32) -> Sorted {
        let (Self { matrix, lists, step, len, width, limit }, tiles) =
            (self, self.len.div_ceil(tile));
        macro_rules! round {
            () => {
                RoundLaunch::new(
                    matrix.buffer(),
                    *lists,
                    *step,
                    *len,
                    *width,
                    matrix.pitch,
                    *limit,
                    tile,
                    tiles,
                    shift,
                )
            };
        }
        let counts = gpu.matrix(lists * tiles, DIGITS, U32);
        let [keys, new_order] = [INDEX, U32].map(|elem| gpu.lists(*lists, *len, elem));
        launch!(gpu, count_digits[lists * tiles, UNITS](round!(), counts.buffer(), matrix.elem));
        launch!(gpu, move_by_digit[lists * tiles, UNITS](
            round!(), order.unwrap_or(&counts).rows(), counts.buffer(), keys.rows(), new_order.rows(), matrix.elem,
        ));
        Sorted { keys, order: new_order }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Round<I: Int> {
    keys: Box<[I]>,
    lists: usize,
    step: usize,
    len: usize,
    width: usize,
    pitch: usize,
    limit: usize,
    tile: usize,
    tiles: usize,
    shift: u32,
}

#[cube]
impl<I: Int> Round<I> {
    /// This cube's list, and its tile's start and end.
    fn share(&self) -> (usize, usize, usize) {
        let start = CUBE_POS % self.tiles * self.tile;
        (CUBE_POS / self.tiles, start, self.len.min(start + self.tile))
    }

    /// This unit's next keys from `start` on. Past the end the last key repeats.
    fn load(&self, list: usize, start: usize) -> Array<u32> {
        let mut keys = Array::<u32>::new(AHEAD);
        #[unroll]
        for turn in 0..AHEAD {
            let place = own_place(start, turn).min(self.len - 1);
            let key =
                self.keys[list * self.step + place / self.width * self.pitch + place % self.width];
            keys[turn] = select(is_below::<I>(key, self.limit), u32::cast_from(key), 0);
        }
        keys
    }

    fn digit(&self, key: u32) -> usize {
        (key >> self.shift) as usize % DIGITS
    }

    /// Where this cube's first key goes whose digit is this unit's.
    fn first_place(&self, counts: &[u32], list: usize) -> u32 {
        let mut earlier = 0u32;
        let mut all = 0u32;
        for first in range_stepped(0, self.tiles, COUNTS_AHEAD) {
            #[unroll]
            for turn in 0..COUNTS_AHEAD {
                let cube = list * self.tiles + (first + turn).min(self.tiles - 1);
                let count = counts[cube * DIGITS + UNIT_POS as usize];
                earlier += select(cube < CUBE_POS, count, 0);
                all += select(first + turn < self.tiles, count, 0);
            }
        }
        let (smaller, _) = scan_cube(all);
        smaller + earlier
    }
}

#[cube]
fn own_place(start: usize, #[comptime] turn: usize) -> usize {
    start + comptime![turn * UNITS] + UNIT_POS as usize
}

#[cube(launch, create_dummy_kernel)]
fn count_digits<I: Int>(round: &Round<I>, counts: &mut [u32], #[define(I)] _type: ElemType) {
    let (list, start, end) = round.share();
    if list >= round.lists {
        terminate!();
    }
    let (unit, histogram) = (UNIT_POS as usize, Shared::<[Atomic<u32>]>::new_slice(DIGITS));
    histogram[unit].store(0);
    sync_cube();
    for first in range_stepped(start, end, AHEAD * UNITS) {
        let keys = round.load(list, first);
        #[unroll]
        for turn in 0..AHEAD {
            if own_place(first, turn) < end {
                histogram[round.digit(keys[turn])].fetch_add(1);
            }
        }
    }
    sync_cube();
    counts[CUBE_POS * DIGITS + unit] = histogram[unit].load();
}

/// Units with the same digit set their bits in its mask, and so each learns how many come before it.
#[cube(launch, create_dummy_kernel)]
fn move_by_digit<I: Int>(
    round: &Round<I>,
    order: &Table<u32>,
    counts: &[u32],
    new_keys: &mut Table<u32>,
    new_order: &mut Table<u32>,
    #[define(I)] _type: ElemType,
) {
    let (list, start, end) = round.share();
    if list >= round.lists {
        terminate!();
    }
    let masks = Shared::<[Atomic<u32>]>::new_slice(WORDS * DIGITS);
    let mut cursors = Shared::<[u32]>::new_slice(WORDS * DIGITS);
    let (unit, mut cursor) = (UNIT_POS as usize, round.first_place(counts, list));
    let own_bit = 1u32 << (UNIT_POS % 32);
    for first in range_stepped(start, end, AHEAD * UNITS) {
        let (keys, mut origins) = (round.load(list, first), Array::<u32>::new(AHEAD));
        #[unroll]
        for turn in 0..AHEAD {
            origins[turn] = own_place(first, turn) as u32;
            if round.shift > 0 {
                origins[turn] = order.get(list, own_place(first, turn).min(end - 1));
            }
        }
        #[unroll]
        for turn in 0..AHEAD {
            let exists = own_place(first, turn) < end;
            let slot = unit / 32 * DIGITS + round.digit(keys[turn]);
            #[unroll]
            for word in 0..WORDS {
                masks[word * DIGITS + unit].store(0);
            }
            sync_cube();
            if exists {
                masks[slot].fetch_or(own_bit);
            }
            sync_cube();
            #[unroll]
            for word in 0..WORDS {
                cursors[word * DIGITS + unit] = cursor;
                cursor += masks[word * DIGITS + unit].load().count_ones();
            }
            let before = (masks[slot].load() & (own_bit - 1)).count_ones();
            sync_cube();
            if exists {
                let to = (cursors[slot] + before) as usize;
                new_keys.set(list, to, keys[turn]);
                new_order.set(list, to, origins[turn]);
            }
        }
    }
}
