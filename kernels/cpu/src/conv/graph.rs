//! A graph on the host, and the plans made from it.

use std::ops::Range;
use std::sync::Arc;

use burn_spline_core::plan::{LANES, Plan, SKIP, Stage, TermSource};
use burn_spline_core::{Adjacency, Aggregation, GraphCache, Spline};

use super::Conv;
use crate::{Index, Isa, Real, basis};

/// The end of an edge that owns its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum End {
    Source,
    Target,
}

/// Edges whose indices are known to be in range, and what has been derived from them so far.
#[derive(Clone, Copy)]
pub struct Graph<'a, T, I> {
    /// Each edge's source, followed by each edge's target.
    pub index: &'a [I],
    /// `[E, D]`.
    pub pseudo: &'a [T],
    /// The numbers of sources and targets.
    pub nodes: [usize; 2],
    /// Where derived data is kept between calls.
    pub cache: &'a GraphCache,
}

impl<T: Real, I: Index> Graph<'_, T, I> {
    pub(super) fn edges(&self) -> usize {
        self.index.len() / 2
    }

    pub(super) fn targets(&self) -> &[I] {
        &self.index[self.edges()..]
    }

    pub(super) fn by(&self, end: End) -> Arc<Adjacency> {
        let (sources, targets) = self.index.split_at(self.edges());
        self.cache.topology.get_or_make(end, || match end {
            End::Source => Adjacency::new(sources, targets, self.nodes[0]),
            End::Target => Adjacency::new(targets, sources, self.nodes[1]),
        })
    }

    /// Where each edge comes in the order of the sources.
    pub(super) fn places_by_source(&self) -> Arc<Vec<u32>> {
        let by_source = self.by(End::Source);
        self.cache.topology.get_or_make("places by source", || {
            let mut places = vec![0; self.edges()];
            by_source
                .edges
                .iter()
                .zip(0..)
                .for_each(|(&edge, place)| places[edge as usize] = place);
            places
        })
    }

    /// One over each target's number of edges.
    pub(super) fn mean_factors(&self) -> Arc<Vec<T>> {
        self.cache.topology.get_or_make("mean factors", || {
            let mut degrees = vec![0_u32; self.nodes[1]];
            self.targets().iter().for_each(|&target| degrees[target.get()] += 1);
            degrees.into_iter().map(|degree| T::of(1.0 / f64::from(degree.max(1)))).collect()
        })
    }
}

/// Under [`Aggregation::Max`] every edge has a *message*, and every source one more for the root
/// weight. They are numbered by source, so that a block of sources owns a stretch of them.
pub(super) fn first_message(by_source: &Adjacency, source: usize) -> usize {
    by_source.offsets[source] as usize + source
}

impl<T: Real, I: Index> Conv<'_, T, I> {
    /// The plan in which `end` owns the terms. A `traced` one keeps those that are 0, too.
    pub(super) fn plan(&self, end: End, traced: bool) -> Arc<Plan<T>> {
        self.graph.cache.plans.get_or_make(
            (self.spline.clone(), self.aggregation, end, traced),
            || {
                let terms = Terms {
                    isa: self.isa,
                    spline: self.spline,
                    pseudo: self.graph.pseudo,
                    adjacency: &self.graph.by(end),
                    end,
                    factors: (self.aggregation == Aggregation::Mean)
                        .then(|| self.graph.mean_factors()),
                    messages: self.aggregation == Aggregation::Max,
                    square: self.graph.nodes[0] == self.graph.nodes[1],
                    keep_zeros: traced,
                };
                Plan::new(&terms, traced)
            },
        )
    }
}

struct Terms<'a, T> {
    isa: Isa,
    spline: &'a Spline,
    pseudo: &'a [T],
    adjacency: &'a Adjacency,
    end: End,
    /// What to scale each target's terms by.
    factors: Option<Arc<Vec<T>>>,
    /// Whether the others are messages rather than nodes.
    messages: bool,
    /// Whether a root weight could join each owner to itself.
    square: bool,
    /// On a pixel grid most points lie on knots, and most terms are 0.
    keep_zeros: bool,
}

impl<T: Real> TermSource<T> for Terms<'_, T> {
    fn owners(&self) -> usize {
        self.adjacency.nodes()
    }

    fn rows(&self) -> usize {
        self.spline.rows()
    }

    fn support(&self) -> usize {
        self.spline.support()
    }

    fn edges_before(&self, owner: usize) -> usize {
        self.adjacency.offsets[owner] as usize
    }

    fn root(&self, owner: usize) -> Option<u32> {
        let other =
            if self.messages { first_message(self.adjacency, owner + 1) - 1 } else { owner };
        self.square.then_some(other as u32)
    }

    fn stage(&self, owners: Range<usize>, stage: &mut Stage<T>) {
        let places = self.edges_before(owners.start)..self.edges_before(owners.end);
        let Stage { owners: local_owners, others, rows, coefficients } = stage;
        for (local, owner) in (0..).zip(owners.clone()) {
            let own = self.adjacency.places(owner);
            local_owners[own.start - places.start..own.end - places.start].fill(local);
        }
        if self.messages {
            let first = first_message(self.adjacency, owners.start) as u32;
            others
                .iter_mut()
                .zip(first..)
                .zip(&*local_owners)
                .for_each(|((other, place), local)| *other = place + local);
        } else {
            others.copy_from_slice(&self.adjacency.others[places.clone()]);
        }

        let (dims, support) = (self.spline.dims(), self.support());
        let (targets, first_target) = match self.end {
            End::Source => (&*others, 0),
            End::Target => (&*local_owners, owners.start),
        };
        let groups = self.adjacency.edges[places].chunks(LANES).zip(targets.chunks(LANES));
        for ((edges, targets), (values, rows)) in
            groups.zip(coefficients.chunks_mut(support).zip(rows.chunks_mut(support)))
        {
            let scale = match &self.factors {
                Some(factors) => pick(targets, |target| factors[first_target + target]),
                None => [T::one(); LANES],
            };
            basis::evaluate(
                self.isa,
                self.spline,
                scale,
                |d| pick(edges, |edge| self.pseudo[edge * dims + d]),
                values,
                rows,
            );
            if !self.keep_zeros {
                for (row, &value) in rows.as_flattened_mut().iter_mut().zip(values.as_flattened()) {
                    *row = if value == T::zero() { SKIP } else { *row };
                }
            }
        }
    }
}

fn pick<T: Real>(places: &[u32], value: impl Fn(usize) -> T) -> basis::Line<T> {
    let mut line = [T::zero(); LANES];
    line.iter_mut().zip(places).for_each(|(to, &place)| *to = value(place as usize));
    line
}
