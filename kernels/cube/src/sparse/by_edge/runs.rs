//! Cutting a list into runs that stay within a cell, without the host knowing the cells' sizes.
//!
//! There is a task for each cell's first run. Any further run starts in exactly one *window* of the
//! same length, whose first link lies in that cell; so there is a task for each window too.

use cubecl::prelude::*;

use crate::plan::{Links, Listing};

#[derive(CubeLaunch, CubeType)]
pub(super) struct Runs {
    starts: Box<[u32]>,
    starts_per_list: usize,
    len: usize,
    /// The cells that count: with or without that of the root terms.
    cells: usize,
    length: usize,
    pub windows: usize,
}

/// The number of tasks in one list.
pub(super) fn tasks(listing: &Listing, cells: usize, length: usize) -> usize {
    cells + windows(listing, length)
}

/// The number of windows but the first, in which only first runs start.
pub(super) fn windows(listing: &Listing, length: usize) -> usize {
    listing.len.saturating_sub(1) / length
}

pub(super) fn runs(listing: &Listing, cells: usize, length: usize) -> RunsLaunch {
    let Listing { starts, len, .. } = listing;
    RunsLaunch::new(starts.buffer(), starts.width, *len, cells, length, windows(listing, length))
}

#[derive(CubeType, Clone, Copy)]
pub(super) struct Run {
    pub cell: usize,
    /// The place of its first link among all lists.
    pub start: usize,
    /// 0 for a task that has no run.
    pub count: usize,
    /// How many runs of its cell lie before it, and how many are left from it on.
    pub earlier: usize,
    pub left: usize,
}

#[cube]
impl Runs {
    pub fn tasks(&self) -> usize {
        self.windows + self.cells
    }

    /// The windows come first, as they have the longer runs.
    pub fn of<A: Float>(&self, links: &Links<A>, list: usize, task: usize) -> Run {
        let (mut cell, mut from) = (task - self.windows, 0usize);
        if task < self.windows {
            from = (task + 1) * self.length;
            cell = links.at(list * self.len + from).cell();
        }
        let at = list * self.starts_per_list + cell;
        let (first, end) = (self.starts[at] as usize, self.starts[at + 1] as usize);
        let earlier = (from.max(first) - first).div_ceil(self.length);
        let start = end.min(first + earlier * self.length);
        let exists = cell < self.cells && (task >= self.windows || earlier > 0);
        let rest = select(exists, end - start, 0);
        Run {
            cell,
            start: list * self.len + start,
            count: rest.min(self.length),
            earlier,
            left: rest.div_ceil(self.length),
        }
    }
}
