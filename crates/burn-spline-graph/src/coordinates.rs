//! Pseudo-coordinates: where each edge's source lies as seen from its target, in [0, 1].

use std::f32::consts::{PI, TAU};

use burn_spline::Error;
use burn_spline_core::parallel;

use crate::edges::{check_ends, in_degrees};
use crate::{Membership, Points, Table};

/// The edges of one task.
const TASK: usize = 1 << 13;

/// What a length is divided by to bring it into range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scale {
    /// The largest in the edge's own graph, so that a result does not depend on the rest of the batch.
    #[default]
    PerGraph,
    /// The largest of all, which is what PyG's transforms do to a batch.
    PerBatch,
    /// The largest among the edges that reach the same target.
    PerTarget,
    /// This, which is PyG's `max_value`. Longer edges fall outside [0, 1].
    Fixed(f32),
    /// This, and longer edges are clamped.
    Clamped(f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Cartesian,
    Polar,
    Spherical,
    Distance,
}

/// One of PyG's transforms from positions to coordinates. Where PyG would divide zero by zero, a
/// length or an angle is 0, and a Cartesian coordinate 0.5.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coordinates {
    kind: Kind,
    scale: Scale,
    reversed: bool,
}

impl Coordinates {
    /// `Cartesian`: **source − target**, with 0.5 for no offset. The length is the largest component.
    pub fn cartesian() -> Self {
        Self { kind: Kind::Cartesian, scale: Scale::PerGraph, reversed: false }
    }

    /// `LocalCartesian`: the same, scaled for each target.
    pub fn local_cartesian() -> Self {
        Self::cartesian().with_scale(Scale::PerTarget)
    }

    /// `Polar`: the length and the angle of **target − source**, in the plane.
    pub fn polar() -> Self {
        Self { kind: Kind::Polar, ..Self::cartesian() }
    }

    /// `Spherical`: the length, the azimuth and the angle from the third axis of **target − source**.
    pub fn spherical() -> Self {
        Self { kind: Kind::Spherical, ..Self::cartesian() }
    }

    /// `Distance`: the length alone.
    pub fn distance() -> Self {
        Self { kind: Kind::Distance, ..Self::cartesian() }
    }

    /// The same under another scale than [`Scale::PerGraph`].
    pub fn with_scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// The same of the opposite offset. Before 2021 PyG's `Cartesian` was target − source.
    pub fn reversed(self) -> Self {
        Self { reversed: !self.reversed, ..self }
    }

    /// A row for each of `edges` among `points`.
    pub fn of(&self, points: &Points, edges: &[[u32; 2]]) -> Result<Table, Error> {
        self.between(points, points, edges)
    }

    /// A row for each of `edges` from `sources` to `targets`.
    pub fn between(
        &self,
        sources: &Points,
        targets: &Points,
        edges: &[[u32; 2]],
    ) -> Result<Table, Error> {
        sources.check_matches(targets)?;
        check_ends(edges, [sources, targets].map(|points| points.table().len()))?;
        let dims = sources.table().width();
        let width = match self.kind {
            Kind::Cartesian => dims,
            Kind::Distance => 1,
            Kind::Polar => 2,
            Kind::Spherical => 3,
        };
        if self.kind != Kind::Distance && width != dims {
            return Err(Error::argument(
                "positions",
                format!("{dims} columns"),
                format!("{width} for {:?} coordinates", self.kind),
            ));
        }
        let (mut values, flipped) =
            (vec![0.0; edges.len() * width], self.reversed != (self.kind != Kind::Cartesian));
        parallel::for_each(
            20 * values.len(),
            values.chunks_mut(TASK * width).zip(edges.chunks(TASK)),
            |(rows, edges)| {
                for (row, &[source, target]) in rows.chunks_exact_mut(width).zip(edges) {
                    let ends = [sources.table().row(source), targets.table().row(target)];
                    self.measure(if flipped { [ends[1], ends[0]] } else { ends }, row);
                }
            },
        );
        let signed = self.kind == Kind::Cartesian;
        self.scale.apply(
            &mut values,
            [width, if signed { width } else { 1 }],
            edges,
            targets.membership(),
            signed,
        )?;
        Table::new(values, width)
    }

    /// The coordinates of `to − from`, with the lengths not yet scaled.
    fn measure(&self, [to, from]: [&[f32]; 2], row: &mut [f32]) {
        let offset = |axis: usize| to[axis] - from[axis];
        if self.kind == Kind::Cartesian {
            return row.iter_mut().enumerate().for_each(|(axis, value)| *value = offset(axis));
        }
        row[0] =
            (0..to.len()).map(|axis| f64::from(offset(axis)).powi(2)).sum::<f64>().sqrt() as f32;
        if self.kind != Kind::Distance && row[0] > 0.0 {
            let angle = offset(1).atan2(offset(0));
            row[1] = (if angle < 0.0 { angle + TAU } else { angle }) / TAU;
            if self.kind == Kind::Spherical {
                row[2] = offset(0).hypot(offset(1)).atan2(offset(2)) / PI;
            }
        }
    }
}

/// PyG's `TargetIndegree`: for each edge, the number of edges that reach its target.
pub fn target_degree(
    edges: &[[u32; 2]],
    membership: &Membership,
    scale: Scale,
) -> Result<Table, Error> {
    let degrees = in_degrees(edges, membership.nodes())?;
    let mut values: Vec<_> =
        edges.iter().map(|&[_, target]| degrees[target as usize] as f32).collect();
    scale.apply(&mut values, [1, 1], edges, membership, false)?;
    Table::new(values, 1)
}

/// The length of each edge, unscaled.
pub fn edge_lengths(points: &Points, edges: &[[u32; 2]]) -> Result<Table, Error> {
    Coordinates::distance().with_scale(Scale::Fixed(1.0)).of(points, edges)
}

impl Scale {
    /// Scales the first `lengths` of each row of `width`, into [0, 1] around 0.5 if they are `signed`.
    fn apply(
        self,
        values: &mut [f32],
        [width, lengths]: [usize; 2],
        edges: &[[u32; 2]],
        targets: &Membership,
        signed: bool,
    ) -> Result<(), Error> {
        let (count, fixed) = match self {
            Self::PerGraph => (targets.graphs(), None),
            Self::PerTarget => (targets.nodes(), None),
            Self::PerBatch => (1, None),
            Self::Fixed(most) | Self::Clamped(most) if most > 0.0 && most.is_finite() => {
                (1, Some(most))
            }
            _ => {
                return Err(Error::argument(
                    "scale",
                    format!("{self:?}"),
                    "a positive, finite maximum",
                ));
            }
        };
        let owner = |target: u32| match self {
            _ if count == 1 => 0,
            Self::PerGraph => targets.graph_of(target),
            _ => target as usize,
        };
        let mut largest = vec![0.0_f32; count];
        for (row, &[_, target]) in values.chunks_exact(width).zip(edges) {
            let (largest, own) = (
                &mut largest[owner(target)],
                row[..lengths].iter().fold(0.0, |own, value| value.abs().max(own)),
            );
            if own > *largest {
                *largest = own;
            }
        }
        if largest.contains(&f32::INFINITY) {
            return Err(Error::argument(
                "positions",
                "an edge too long for `f32`",
                "points that lie closer together",
            ));
        }
        parallel::for_each(
            4 * values.len(),
            values.chunks_mut(TASK * width).zip(edges.chunks(TASK)),
            |(rows, edges)| {
                for (row, &[_, target]) in rows.chunks_exact_mut(width).zip(edges) {
                    let most = fixed.unwrap_or(largest[owner(target)]);
                    for value in &mut row[..lengths] {
                        let ratio = if most > 0.0 { *value / most } else { 0.0 };
                        let scaled = if signed { ratio / 2.0 + 0.5 } else { ratio };
                        *value = if matches!(self, Self::Clamped(_)) {
                            scaled.clamp(0.0, 1.0)
                        } else {
                            scaled
                        };
                    }
                }
            },
        );
        Ok(())
    }
}
