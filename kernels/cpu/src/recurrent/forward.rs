//! The forward pass.

use burn_spline_core::parallel;
use burn_spline_core::recurrent::{Cell, NO_ROW, Parameters, Walk};

use super::{Layer, Layout, Tape, Trail, by_rank, by_sequence, gates, of_direction};
use crate::Real;
use crate::dense::{Factor, MOST_ROWS, first_rows};
use crate::matrix::{Matrix, rows_per_task, stream_cycles};
use crate::memory::{Scratch, Writer, write_once};
use crate::simd::Rows;

/// The fewest tokens whose inputs are multiplied at once.
const SMALLEST_BLOCK: usize = 48;
/// Larger weights come from further away, and get one more token for so many of their bytes.
const BYTES_FOR_A_TOKEN: usize = 8 << 10;

/// The parameters of one direction, ready for use.
struct Weights<'a, T> {
    input: Factor<'a, T>,
    state: Factor<'a, T>,
    projection: Option<Factor<'a, T>>,
    biases: [Scratch<T>; 2],
}

/// One walk, and where it writes.
struct Task<'a, 'w, T> {
    walk: &'a Walk,
    weights: &'a Weights<'a, T>,
    initial: [Option<&'a [T]>; 2],
    states: &'a mut [T],
    records: Option<Writer<'w, T>>,
}

impl<T: Real> Layer<'_, T> {
    /// The output, with a row for each place and zeros for padding; the final `h`; the final carry;
    /// and if asked to `record`, the tape. States have a row for each direction and sequence.
    pub fn forward(
        &self,
        initial: [Option<&[T]>; 2],
        record: bool,
    ) -> ([Vec<T>; 3], Option<Tape<T>>) {
        let (layout, size, count) = (self.layout(), self.batch.size(), self.directions.len());
        let tokens = self.tokens();
        let weights: Vec<_> =
            self.directions.iter().map(|own| Weights::new(&layout, own, tokens)).collect();
        let trail = |direction| Trail {
            walks: self.batch.walks(layout.walks, direction == 1),
            states: Scratch::new((size + tokens) * layout.state),
        };
        let mut trails: Vec<_> = (0..count).map(trail).collect();

        let (line, mut carries, mut first) = (64 / size_of::<T>(), Vec::new(), 0);
        let records = write_once(
            usize::from(record) * count * tokens * layout.record + line,
            |mut records| {
                first = records.align();
                let mut tasks = Vec::new();
                for (direction, (trail, weights)) in trails.iter_mut().zip(&weights).enumerate() {
                    let initial = initial.map(|table| of_direction(table, direction, count));
                    let mut states = &mut trail.states[..];
                    tasks.extend(trail.walks.iter().map(|walk| {
                        Task {
                            walk,
                            weights,
                            initial,
                            states: states
                                .split_off_mut(..walk.states() * layout.state)
                                .expect("the walks add up"),
                            records: record
                                .then(|| records.take(walk.places.len() * layout.record)),
                        }
                    }));
                }
                records.zeros(line - first);
                carries = parallel::map_with(
                    layout.cycles,
                    tasks.into_iter(),
                    || (),
                    |(), task| self.walk_forward(&layout, task),
                );
            },
        );
        let carries =
            by_sequence(&trails, carries.iter(), [size, self.widths.hidden, layout.units]);
        let results = [self.output(&layout, &trails), self.final_states(&layout, &trails), carries];
        (results, record.then(|| Tape { layout, trails, records, first }))
    }

    /// Fills the task's states and records, and returns its final carries.
    fn walk_forward(&self, layout: &Layout, task: Task<'_, '_, T>) -> Scratch<T> {
        let (Task { walk, weights, initial: [h, c], states, mut records }, widths) =
            (task, self.widths);
        let size = walk.sequences.len();
        let bytes = widths.input * layout.columns() * size_of::<T>();
        let block = (bytes / BYTES_FOR_A_TOKEN)
            .clamp(SMALLEST_BLOCK, MOST_ROWS)
            .max(size)
            .min(walk.places.len());
        let [mut of_inputs, mut of_states] =
            [block, size].map(|rows| Scratch::new(rows * layout.gates));
        let [mut carries, mut unprojected] =
            [size; 2].map(|rows| Scratch::new(rows * layout.units));
        by_rank(walk, h, widths.state, states, layout.state);
        by_rank(
            walk,
            if self.cell == Cell::Gru { h } else { c },
            widths.hidden,
            &mut carries,
            layout.units,
        );

        let mut ready = 0..0;
        for step in 0..walk.steps() {
            let (tokens, running) = (walk.tokens(step), walk.tokens(step).len());
            if tokens.end > ready.end {
                let within =
                    walk.starts.partition_point(|&start| start as usize <= tokens.start + block);
                ready = tokens.start..walk.starts[within - 1] as usize;
                let inputs =
                    Rows { data: self.x, stride: widths.input, index: &walk.places[ready.clone()] };
                layout.multiply(inputs, &weights.input, (&mut of_inputs, layout.gates), 0);
            }
            let (before, now) = states.split_at_mut((size + tokens.start) * layout.state);
            if step == 0 && h.is_none() {
                of_states.fill(T::zero());
            } else {
                let states = first_rows(
                    &before[walk.state_before(step) * layout.state..],
                    layout.state,
                    running,
                );
                layout.multiply(states, &weights.state, (&mut of_states, layout.gates), step);
            }
            let records = records
                .as_mut()
                .map(|records| records.zeros(running * layout.record))
                .unwrap_or_default();
            layout.gates_forward(gates::Forward {
                shares: [&of_inputs[(tokens.start - ready.start) * layout.gates..], &of_states],
                biases: [&weights.biases[0], &weights.biases[1]],
                carries: &mut carries[..running * layout.units],
                outputs: if weights.projection.is_some() { &mut unprojected } else { now },
                records,
            });
            if let Some(projection) = &weights.projection {
                layout.multiply(
                    first_rows(&unprojected, layout.units, running),
                    projection,
                    (now, layout.state),
                    step,
                );
                layout.keep(&unprojected, layout.units, records, layout.unprojected);
            }
        }
        carries
    }

    fn output(&self, layout: &Layout, trails: &[Trail<T>]) -> Vec<T> {
        let (places, width) = (self.batch.places(), self.widths.state);
        let own_states = |walk: &Walk, [before, _]: [usize; 2]| before + walk.sequences.len()..;
        let tables: Vec<_> =
            trails.iter().map(|trail| trail.by_place(places, own_states)).collect();
        let row = trails.len() * width;
        write_once(places * row, |out| {
            let tasks = out.into_rows(row, rows_per_task(row));
            parallel::for_each(stream_cycles(places * row), tasks, |(places, mut out)| {
                for place in places {
                    for (trail, table) in trails.iter().zip(&tables) {
                        match table[place] {
                            NO_ROW => _ = out.zeros(width),
                            state => {
                                out.push(&trail.states[state as usize * layout.state..][..width])
                            }
                        }
                    }
                }
            });
        })
    }

    fn final_states(&self, layout: &Layout, trails: &[Trail<T>]) -> Vec<T> {
        let (size, width) = (self.batch.size(), self.widths.state);
        let mut table = vec![T::zero(); trails.len() * size * width];
        for (trail, table) in trails.iter().zip(table.chunks_exact_mut(size * width)) {
            let mut states = &trail.states[..];
            for walk in &trail.walks {
                for (sequence, state) in walk.final_states(self.batch) {
                    table[sequence * width..][..width]
                        .copy_from_slice(&states[state * layout.state..][..width]);
                }
                states = &states[walk.states() * layout.state..];
            }
        }
        table
    }
}

impl<'a, T: Real> Weights<'a, T> {
    fn new(layout: &Layout, parameters: &Parameters<Option<&'a [T]>>, tokens: usize) -> Self {
        let factor = |matrix, width| Factor::new(layout.isa, Matrix::dense(matrix, width), tokens);
        let [input, state] = [parameters.input, parameters.state]
            .map(|matrix| factor(matrix.expect("a layer has weights"), layout.columns()));
        let biases = [parameters.input_bias, parameters.state_bias].map(|bias| {
            let mut padded = Scratch::new(layout.gates);
            padded.fill(T::zero());
            bias.inspect(|bias| padded[..bias.len()].copy_from_slice(bias));
            padded
        });
        let projection = parameters.projection.map(|matrix| factor(matrix, layout.widths.state));
        Self { input, state, projection, biases }
    }
}
