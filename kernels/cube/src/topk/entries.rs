//! Rows of numbers as the kernels see them: as 32-bit words, so that no device needs wider types.

use burn_spline_core::Encoding;
use cubecl::prelude::*;

const SIGN: u32 = 1 << 31;
const MAGNITUDE: u32 = !SIGN;
const ALL: u32 = u32::MAX;

/// How bits become keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Order {
    pub encoding: Encoding,
    pub largest: bool,
    /// The words of a number: one or two.
    pub words: usize,
}

/// Rows of numbers, with the indices that they had at first if that is not their place.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Entries {
    words: Box<[u32]>,
    indices: Box<[u32]>,
    pub len: usize,
    pitch: usize,
    #[cube(comptime)]
    moved: bool,
    #[cube(comptime)]
    pub order: Order,
}

/// Dense rows to be filled with entries. Indices have one word or two as well.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Chosen {
    words: Box<[u32]>,
    indices: Box<[u32]>,
    pub len: usize,
    #[cube(comptime)]
    index_words: usize,
}

#[cube]
impl Entries {
    /// The high and low words of an unsigned number that is larger the sooner the entry comes.
    pub fn key(&self, row: usize, place: usize) -> (u32, u32) {
        let (order, at) = (comptime![self.order], row * self.pitch + place);
        let (mut high, mut low) = (self.words[(at + 1) * comptime![order.words] - 1], 0u32);
        if comptime![order.words == 2] {
            low = self.words[2 * at];
        }
        if comptime![order.encoding == Encoding::Float] {
            let infinity =
                comptime![if order.words == 2 { 0x7ff0_0000_u32 } else { 0x7f80_0000_u32 }];
            let size = high & MAGNITUDE;
            if size > infinity || (size == infinity && low != 0) {
                high = ALL;
                low = 0;
            } else if high >= SIGN && (size | low) != 0 {
                high ^= ALL;
                low ^= comptime![if order.words == 2 { ALL } else { 0u32 }];
            } else {
                high = size | SIGN;
            }
        } else if comptime![order.encoding == Encoding::Signed] {
            high ^= SIGN;
        }
        if comptime![!order.largest] {
            high ^= ALL;
            low ^= comptime![if order.words == 2 { ALL } else { 0u32 }];
        }
        (high, low)
    }

    /// Whether the entry at `other` comes before that at `place`, whose key this is.
    pub fn precedes(&self, row: usize, other: usize, place: usize, high: u32, low: u32) -> bool {
        let (other_high, other_low) = self.key(row, other);
        other_high > high
            || (other_high == high && (other_low > low || (other_low == low && other < place)))
    }

    /// Copies an entry to place `to` of the same row of `chosen`, if that has such a place.
    pub fn choose(&self, row: usize, place: usize, chosen: &mut Chosen, to: usize) {
        if to < chosen.len {
            let (from, at, words) =
                (row * self.pitch + place, row * chosen.len + to, comptime![self.order.words]);
            #[unroll]
            for word in 0..words {
                chosen.words[at * words + word] = self.words[from * words + word];
            }
            chosen.indices[at * comptime![chosen.index_words]] =
                if comptime![self.moved] { self.indices[from] } else { place as u32 };
            if comptime![chosen.index_words == 2] {
                chosen.indices[2 * at + 1] = 0;
            }
        }
    }
}
