//! Sorting one block: two counting sorts, of terms by row and of each row's pairs by length.

use std::ops::Range;

use num_traits::One;

use super::{Block, LANES, Run, SKIP, Stage, Term, TermSource};
use crate::adjacency::counts_to_starts;

/// Pairs with this many terms or more are not ordered further.
const LONG_PAIR: usize = 31;

/// One thread's working space.
#[derive(Default)]
pub(super) struct Sorter<T> {
    stage: Stage<T>,
    /// For each row, where its next term goes; in the end, where its terms stop.
    cursors: Vec<u32>,
    /// The terms and their owners, by row and then by owner.
    by_row: Vec<(Term<T>, u32)>,
    /// Where the pairs of one row start.
    starts: Vec<u32>,
    /// The same pairs, shortest first, as start and length.
    spans: Vec<[u32; 2]>,
}

impl<T: Copy + Default + One> Sorter<T> {
    pub(super) fn sort(
        &mut self,
        source: &impl TermSource<T>,
        owners: Range<usize>,
        traced: bool,
    ) -> Block<T> {
        self.load(source, owners.clone());
        let terms = self.count(source.rows());
        let (mut trace, mut moved) = (Vec::new(), vec![0; if traced { terms } else { 0 }]);
        match traced {
            true => self.place(source.support(), |place| trace.push(place)),
            false => self.place(source.support(), |_| {}),
        }
        let most_pairs = terms.min(owners.len() * source.rows()) + owners.len();
        let mut block = Block {
            runs: Vec::new(),
            pair_owners: Vec::with_capacity(most_pairs),
            pair_starts: Vec::with_capacity(most_pairs + 1),
            terms: Vec::with_capacity(terms + owners.len()),
            trace: Vec::new(),
            owners,
        };
        let mut start = 0;
        for row in 0..source.rows() {
            let end = self.cursors[row] as usize;
            if end > start {
                self.order_pairs(start..end);
                self.append_run(row, &mut block, &mut moved);
            }
            start = end;
        }
        block.trace = trace.into_iter().map(|place| moved[place as usize]).collect();
        append_root_run(source, &mut block);
        block.pair_starts.push(block.terms.len() as u32);
        block.pair_owners.shrink_to_fit();
        block.pair_starts.shrink_to_fit();
        block
    }

    fn load(&mut self, source: &impl TermSource<T>, owners: Range<usize>) {
        let edges = source.edges_before(owners.end) - source.edges_before(owners.start);
        let (stage, support) = (&mut self.stage, source.support());
        let lines = edges.div_ceil(LANES) * support;
        stage.owners.resize(edges, 0);
        stage.others.resize(edges, 0);
        stage.rows.resize(lines, [SKIP; LANES]);
        stage.coefficients.resize(lines, [T::default(); LANES]);
        source.stage(owners, stage);
        if !edges.is_multiple_of(LANES) {
            stage.rows[lines - support..]
                .iter_mut()
                .for_each(|line| line[edges % LANES..].fill(SKIP));
        }
    }

    /// Points the cursors at the start of each row, and returns the number of terms.
    fn count(&mut self, rows: usize) -> usize {
        self.cursors.clear();
        self.cursors.resize(rows, 0);
        let cursors = self.cursors.as_mut_slice();
        for &row in self.stage.rows.as_flattened() {
            if let Some(count) = cursors.get_mut(row as usize) {
                *count += 1;
            }
        }
        let terms = counts_to_starts(cursors) as usize;
        self.by_row.resize(terms, Default::default());
        terms
    }

    /// Moves each term to its row. Going edge by edge leaves every row sorted by owner.
    fn place(&mut self, support: usize, mut placed: impl FnMut(u32)) {
        let Stage { owners, others, rows, coefficients } = &self.stage;
        let (cursors, by_row) = (self.cursors.as_mut_slice(), self.by_row.as_mut_slice());
        let ends = owners.chunks(LANES).zip(others.chunks(LANES));
        for ((owners, others), (rows, coefficients)) in
            ends.zip(rows.chunks(support).zip(coefficients.chunks(support)))
        {
            for (lane, (&owner, &other)) in (0..LANES).zip(owners.iter().zip(others)) {
                for (row, coefficient) in rows.iter().zip(coefficients) {
                    if let Some(cursor) = cursors.get_mut(row[lane] as usize) {
                        let place = *cursor;
                        *cursor = place + 1;
                        by_row[place as usize] =
                            (Term { other, coefficient: coefficient[lane] }, owner);
                        placed(place);
                    }
                }
            }
        }
    }

    /// Finds the pairs among one row's terms, and orders them by length.
    fn order_pairs(&mut self, places: Range<usize>) {
        self.starts.resize(self.starts.len().max(places.len() + 1), 0);
        let (starts, mut pairs, mut previous) = (self.starts.as_mut_slice(), 0, u32::MAX);
        for (place, &(_, owner)) in
            (places.start as u32..places.end as u32).zip(&self.by_row[places.clone()])
        {
            // Always written and only sometimes kept, since no predictor could guess a branch.
            starts[pairs] = place;
            pairs += usize::from(owner != previous);
            previous = owner;
        }
        starts[pairs] = places.end as u32;

        let spans = starts[..=pairs].windows(2).map(|ends| [ends[0], ends[1] - ends[0]]);
        self.spans.clear();
        self.spans.extend(spans.clone());
        if pairs < places.len() {
            let bucket = |[_, len]: [u32; 2]| LONG_PAIR.min(len as usize);
            let (mut cursors, ordered) = ([0; LONG_PAIR + 1], self.spans.as_mut_slice());
            ordered.iter().for_each(|&span| cursors[bucket(span)] += 1);
            counts_to_starts(&mut cursors);
            for span in spans {
                ordered[cursors[bucket(span)] as usize] = span;
                cursors[bucket(span)] += 1;
            }
        }
    }

    /// Appends the pairs just ordered, noting in `moved`, unless it is empty, where each term went.
    fn append_run(&self, row: usize, block: &mut Block<T>, moved: &mut [u32]) {
        let (first_pair, first_term) = (block.pair_owners.len(), block.terms.len() as u32);
        let places = |&[start, len]: &[u32; 2]| start as usize..(start + len) as usize;
        let mut next = first_term;
        block.pair_starts.extend(self.spans.iter().map(|&[_, len]| {
            next += len;
            next - len
        }));
        block
            .pair_owners
            .extend(self.spans.iter().map(|&[start, _]| self.by_row[start as usize].1));
        for span in &self.spans {
            block.terms.extend(self.by_row[places(span)].iter().map(|&(term, _)| term));
        }
        if !moved.is_empty() {
            self.spans
                .iter()
                .flat_map(places)
                .zip(first_term..)
                .for_each(|(from, to)| moved[from] = to);
        }
        block.runs.push(Run { row, pairs: first_pair..block.pair_owners.len() });
    }
}

/// The root weight is one more row, in which each owner has one term.
fn append_root_run<T: One>(source: &impl TermSource<T>, block: &mut Block<T>) {
    let first_pair = block.pair_owners.len();
    for (local, other) in (0..).zip(block.owners.clone().map_while(|owner| source.root(owner))) {
        block.pair_owners.push(local);
        block.pair_starts.push(block.terms.len() as u32);
        block.terms.push(Term { other, coefficient: T::one() });
    }
    if block.pair_owners.len() > first_pair {
        block.runs.push(Run { row: source.rows(), pairs: first_pair..block.pair_owners.len() });
    }
}
