//! Edges to each target from the sources nearest to it in its own graph, found with a k-d tree.
//! They are ordered by target and then by distance.

use std::ops::Range;

use burn_spline::Error;
use burn_spline_core::parallel;
use nabo::{CandidateContainer, KDTree, NotNan, Parameters, Point};

use super::spatial::z_order;
use super::{EdgeList, Loops};
use crate::{Points, Table};

/// Past this, a k-d tree is no better than comparing all with all.
const MOST_DIMENSIONS: usize = 16;
/// What the tree can number in that many dimensions.
const MOST_POINTS: usize = 1 << 27;
/// The targets of one task.
const TASK: usize = 128;
/// Within a radius, so many neighbours are looked for at first, however high the cap.
const FIRST_TRY: usize = 65;

/// PyG's `knn_graph`: from each point's `k` nearest, or all if there are fewer.
pub fn knn_edges(points: &Points, k: usize, loops: Loops) -> Result<EdgeList, Error> {
    Search { sources: points, targets: points, most: k, radius: f32::INFINITY, loops }.edges()
}

/// PyG's `knn`, as edges: from each target's `k` nearest sources.
pub fn knn_between(sources: &Points, targets: &Points, k: usize) -> Result<EdgeList, Error> {
    Search { sources, targets, most: k, radius: f32::INFINITY, loops: Loops::With }.edges()
}

/// PyG's `radius_graph`: from the points that are nearer than `radius`. Where there are more than
/// `cap`, the nearest are kept; PyG keeps any, 32 by default.
pub fn radius_edges(
    points: &Points,
    radius: f32,
    cap: usize,
    loops: Loops,
) -> Result<EdgeList, Error> {
    Search { sources: points, targets: points, most: cap, radius, loops }.edges()
}

/// PyG's `radius`, as edges: [`radius_edges`] from `sources` to `targets`.
pub fn radius_between(
    sources: &Points,
    targets: &Points,
    radius: f32,
    cap: usize,
) -> Result<EdgeList, Error> {
    Search { sources, targets, most: cap, radius, loops: Loops::With }.edges()
}

struct Search<'a> {
    sources: &'a Points,
    targets: &'a Points,
    most: usize,
    radius: f32,
    loops: Loops,
}

/// What one task found: the sources of all its targets, and each target with its number of them.
type Found = (Vec<u32>, Vec<[u32; 2]>);

impl Search<'_> {
    fn edges(&self) -> Result<EdgeList, Error> {
        self.sources.check_matches(self.targets)?;
        let (sources, targets) = (self.sources.table(), self.targets.table());
        if self.radius.is_nan() || self.radius < 0.0 {
            return Err(Error::argument("radius", self.radius, "at least 0"));
        }
        let search = match sources.width() {
            _ if sources.len() > MOST_POINTS => {
                return Err(Error::argument(
                    "positions",
                    format!("{} rows", sources.len()),
                    format!("at most {MOST_POINTS}"),
                ));
            }
            ..=2 => Self::in_graph::<2>,
            3 => Self::in_graph::<3>,
            4..=6 => Self::in_graph::<6>,
            7..=MOST_DIMENSIONS => Self::in_graph::<MOST_DIMENSIONS>,
            width => {
                return Err(Error::argument(
                    "positions",
                    format!("{width} columns"),
                    format!("at most {MOST_DIMENSIONS}"),
                ));
            }
        };
        let graphs = self.sources.membership().ranges().zip(self.targets.membership().ranges());
        let found = parallel::map_with(
            self.cycles(targets.len()),
            graphs,
            || (),
            |(), nodes| search(self, nodes),
        );

        let mut starts = vec![0; targets.len()];
        found
            .iter()
            .flatten()
            .flat_map(|(_, counts)| counts)
            .for_each(|&[target, count]| starts[target as usize] = count as usize);
        let mut edges =
            vec![
                [0; 2];
                starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start))
            ];
        for (sources, counts) in found.into_iter().flatten() {
            let mut sources = sources.into_iter();
            for [target, count] in counts {
                let own = &mut edges[starts[target as usize]..][..count as usize];
                own.iter_mut()
                    .zip(&mut sources)
                    .for_each(|(edge, source)| *edge = [source, target]);
            }
        }
        Ok(edges)
    }

    fn in_graph<const D: usize>(
        &self,
        (sources, targets): (Range<usize>, Range<usize>),
    ) -> Vec<Found> {
        let (positions, wanted) = (
            self.sources.table(),
            self.most.saturating_add(usize::from(self.loops == Loops::Without)),
        );
        if sources.is_empty() || self.most == 0 {
            return Vec::new();
        }
        let (sources, same) =
            (z_order(positions, sources), std::ptr::eq(self.sources, self.targets));
        // No search needs more copies of a point than this, but one that passes by would visit them all.
        let places = sources.chunk_by(|&one, &other| positions.row(one) == positions.row(other));
        let kept: Vec<u32> =
            places.flat_map(|copies| copies.iter().take(wanted)).copied().collect();
        let tree = KDTree::new(
            &kept.iter().map(|&node| Position::<D>::of(positions, node)).collect::<Vec<_>>(),
        );
        let parameters = Parameters {
            epsilon: 0.0,
            max_radius: f64::from(self.radius),
            allow_self_match: true,
            sort_results: true,
        };
        let nearest = |query: &Position<D>| {
            let mut count = wanted.min(kept.len()).min(if self.radius.is_finite() {
                FIRST_TRY
            } else {
                usize::MAX
            });
            loop {
                // A sorted list wins only where it fills up, which within a radius it seldom does.
                let is_short = count <= FIRST_TRY && self.radius.is_infinite();
                let container = if is_short {
                    CandidateContainer::Linear
                } else {
                    CandidateContainer::BinaryHeap
                };
                let found = tree.knn_advanced(count as u32, query, container, &parameters, None);
                if found.len() < count || count == wanted.min(kept.len()) {
                    return found;
                }
                count = wanted.min(kept.len()).min(4 * count);
            }
        };

        let targets = if same { sources } else { z_order(self.targets.table(), targets) };
        parallel::map_with(
            self.cycles(targets.len()),
            targets.chunks(TASK),
            || (),
            |(), targets| {
                let (mut sources, mut counts) = (Vec::new(), Vec::with_capacity(targets.len()));
                for &target in targets {
                    let found = nearest(&Position::of(self.targets.table(), target));
                    // A point comes first among its own neighbours, even if others coincide with it.
                    let own =
                        (same && self.loops == Loops::With && self.radius > 0.0).then_some(target);
                    let others =
                        found.iter().map(|found| kept[found.index as usize]).filter(|&source| {
                            !(source == target && (own.is_some() || self.loops == Loops::Without))
                        });
                    let before = sources.len();
                    sources.extend(own.into_iter().chain(others).take(self.most));
                    counts.push([target, (sources.len() - before) as u32]);
                }
                (sources, counts)
            },
        )
    }

    fn cycles(&self, targets: usize) -> usize {
        targets * (1000 + 200 * self.most.min(FIRST_TRY))
    }
}

/// A point padded with zeros. The tree splits halfway between two values, and so needs `f64`: there
/// may be no `f32` between them.
#[derive(Clone, Copy)]
struct Position<const D: usize>([NotNan<f64>; D]);

impl<const D: usize> Position<D> {
    fn of(positions: &Table, node: u32) -> Self {
        let value = |axis: usize| {
            NotNan::new(positions.row(node).get(axis).map_or(0.0, |&value| value.into()))
        };
        Self(std::array::from_fn(|axis| value(axis).expect("points are finite")))
    }
}

impl<const D: usize> Default for Position<D> {
    fn default() -> Self {
        Self([NotNan::default(); D])
    }
}

impl<const D: usize> Point<f64> for Position<D> {
    const DIM: u32 = D as u32;

    fn set(&mut self, axis: u32, value: NotNan<f64>) {
        self.0[axis as usize] = value;
    }

    fn get(&self, axis: u32) -> NotNan<f64> {
        self.0[axis as usize]
    }
}
