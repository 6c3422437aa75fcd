//! The backward pass through time, which turns each record into the gradients of its gates.

use burn_spline_core::parallel;
use burn_spline_core::recurrent::{Cell, Inputs, Walk};

use super::{Layer, Layout, Tape, by_rank, by_sequence, gates, of_direction};
use crate::Real;
use crate::dense::{Factor, first_rows};
use crate::matrix::Matrix;
use crate::memory::Scratch;

/// One walk, and the gradients that reach it.
struct Task<'a, T> {
    walk: &'a Walk,
    /// The transposes of the state's weights and of the projection.
    factors: &'a [Option<Factor<'a, T>>; 2],
    /// From this direction's first column on.
    output: Option<&'a [T]>,
    finals: [Option<&'a [T]>; 2],
    records: &'a mut [T],
}

impl<T: Real> Layer<'_, T> {
    /// The gradients that are `wanted`, from those of the output, the final `h` and the final `c`.
    pub fn backward(
        &self,
        mut tape: Tape<T>,
        [output, h, c]: [Option<&[T]>; 3],
        wanted: &Inputs<bool>,
    ) -> Inputs<Option<Vec<T>>> {
        let (layout, widths, count) = (tape.layout, self.widths, self.directions.len());
        let transposed = |matrix: Option<_>, width| {
            Some(Factor::transposed(layout.isa, Matrix::dense(matrix?, width)))
        };
        let factors: Vec<_> = (self.directions.iter())
            .map(|own| {
                [transposed(own.state, layout.columns()), transposed(own.projection, widths.state)]
            })
            .collect();

        let (mut tasks, mut records) = (Vec::new(), &mut tape.records[tape.first..]);
        for (direction, (trail, factors)) in tape.trails.iter().zip(&factors).enumerate() {
            tasks.extend(trail.walks.iter().map(|walk| {
                Task {
                    walk,
                    factors,
                    output: output.map(|output| &output[direction * widths.state..]),
                    finals: [h, c].map(|table| of_direction(table, direction, count)),
                    records: records
                        .split_off_mut(..walk.places.len() * layout.record)
                        .expect("the walks add up"),
                }
            }));
        }
        let walk = |_: &mut (), task| self.walk_backward(&layout, task, wanted.initial[0]);
        let initial = parallel::map_with(layout.cycles, tasks.into_iter(), || (), walk);
        drop(factors);

        let initial = [0, 1].map(|kind| {
            let [width, stride] =
                [[widths.state, layout.state], [widths.hidden, layout.units]][kind];
            let rows = initial.iter().map(|both| &both[kind]);
            wanted.initial[kind]
                .then(|| by_sequence(&tape.trails, rows, [self.batch.size(), width, stride]))
        });
        let (x, directions) = self.gradients(&tape, wanted);
        Inputs { x, initial, directions }
    }

    /// The gradients of the walk's initial states and carries; the former only if `to_the_start`.
    fn walk_backward(
        &self,
        layout: &Layout,
        task: Task<'_, T>,
        to_the_start: bool,
    ) -> [Scratch<T>; 2] {
        let (
            Task { walk, factors: [weights, projection], output, finals: [h, c], records },
            widths,
        ) = (task, self.widths);
        let (size, output_width) = (walk.sequences.len(), self.directions.len() * widths.state);
        let [mut states, mut carries, mut unprojected] =
            [size * layout.state, size * layout.units, size * layout.units].map(Scratch::new);
        by_rank(walk, h, widths.state, &mut states, layout.state);
        by_rank(walk, c, widths.hidden, &mut carries, layout.units);

        for step in (0..walk.steps()).rev() {
            let (tokens, running) = (walk.tokens(step), walk.tokens(step).len());
            let records = &mut records[tokens.start * layout.record..tokens.end * layout.record];
            if let Some(output) = output {
                for (&place, state) in
                    walk.places[tokens].iter().zip(states.chunks_exact_mut(layout.state))
                {
                    layout.isa.add_rows(
                        &output[place as usize * output_width..][..widths.state],
                        &mut state[..widths.state],
                    );
                }
            }
            if let Some(projection) = projection {
                layout.keep(&states, layout.state, records, layout.unprojected + layout.units);
                layout.multiply(
                    first_rows(&states, layout.state, running),
                    projection,
                    (&mut unprojected, layout.units),
                    step,
                );
            }
            let outputs = if projection.is_some() { &unprojected } else { &states };
            layout.gates_backward(gates::Backward {
                outputs,
                carries: &mut carries,
                step: records.len(),
                records,
            });
            if let Some(weights) = weights.as_ref().filter(|_| step > 0 || to_the_start) {
                let gates = first_rows(
                    &records[self.cell.state_gradients() * widths.hidden..],
                    layout.record,
                    running,
                );
                layout.multiply(gates, weights, (&mut states, layout.state), step);
            }
        }
        if self.cell == Cell::Gru {
            layout.isa.add_rows(&carries, &mut states);
        }
        [states, carries]
    }
}
