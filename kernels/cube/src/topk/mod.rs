//! The first k of each row, for any k.
//!
//! Parts of a row each yield their first k, round after round, until k are left; then those are
//! sorted. Equal entries keep their order throughout, so the lower index wins.

mod entries;
mod select;
mod sort;

use burn_spline_core::{Encoding, Selection};
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use self::entries::{ChosenLaunch, EntriesLaunch, Order};
use self::select::select_parts;
use self::sort::{RUN, merge_runs, sort_runs};
use crate::device::{U32, UNITS, launch};
use crate::{Gpu, Matrix};

/// A row is shared among cubes in parts of at least this length, and this multiple of k.
const SHORTEST_PART: usize = 4096;
const PART_OVER_K: usize = 8;
/// Rows up to this length are simply sorted.
const SHORT_ROW: usize = 64;

/// The chosen values and their indices, in `index`. Values and indices have 32 or 64 bits.
pub fn topk(
    gpu: &Gpu,
    values: &Matrix,
    encoding: Encoding,
    selection: Selection,
    index: ElemType,
) -> [Matrix; 2] {
    let (Selection { k, largest, sorted }, rows) = (selection, values.rows);
    assert!(
        (1..=values.width).contains(&k)
            && [values.elem, index].iter().all(|elem| [4, 8].contains(&elem.size()))
    );
    let order = Order { encoding, largest, words: values.elem.size() / 4 };
    let mut round = Round { gpu, order, values: values.clone(), indices: None };
    let short = values.width <= SHORT_ROW;
    while !short && (round.values.width > k || !(sorted || round.indices.is_some())) {
        let parts = (round.values.width / SHORTEST_PART.max(PART_OVER_K * k)).max(1);
        let next = round.next(parts * k, if parts == 1 && !sorted { index } else { U32 });
        launch!(gpu, select_parts[rows * parts, UNITS](round.entries(), next.chosen(), rows, parts, k));
        round = next;
    }
    if short || sorted {
        let (len, mut run) = (round.values.width, RUN);
        let mut next = round.next(k, if run >= len { index } else { U32 });
        launch!(gpu, sort_runs[rows * len](round.entries(), next.chosen(), rows));
        while run < len {
            (round, next) = (next.clone(), next.next(k, if 2 * run >= len { index } else { U32 }));
            launch!(gpu, merge_runs[rows * len](round.entries(), next.chosen(), rows, run));
            run *= 2;
        }
        round = next;
    }
    [round.values, round.indices.expect("some kernel has run")]
}

/// The entries that are still in the running.
#[derive(Clone)]
struct Round<'a> {
    gpu: &'a Gpu,
    order: Order,
    values: Matrix,
    indices: Option<Matrix>,
}

impl Round<'_> {
    fn next(&self, len: usize, index: ElemType) -> Self {
        let [values, indices] =
            [self.values.elem, index].map(|elem| self.gpu.matrix(self.values.rows, len, elem));
        Self { values, indices: Some(indices), ..*self }
    }

    fn entries(&self) -> EntriesLaunch {
        let (values, indices) = (&self.values, self.indices.as_ref());
        EntriesLaunch::new(
            values.words(),
            indices.unwrap_or(values).words(),
            values.width,
            values.pitch,
            indices.is_some(),
            self.order,
        )
    }

    fn chosen(&self) -> ChosenLaunch {
        let indices = self.indices.as_ref().expect("a later round has indices");
        ChosenLaunch::new(
            self.values.words(),
            indices.words(),
            self.values.width,
            indices.elem.size() / 4,
        )
    }
}
