//! One recurrent layer, in one or both directions.
//!
//! Each direction is one [`Walk`]: a product projects all its inputs, `steps` goes through time,
//! and going back one product gives each weight's gradient.

mod backward;
mod cell;
mod resident;
mod step;
mod steps;

use burn_spline_core::recurrent::{Batch, Cell, NO_ROW, Parameters, Walk, Widths};

use self::steps::Steps;
use crate::dense::{Product, View, gather};
use crate::device::accumulator;
use crate::{Gpu, Matrix};

/// A layer and its input, all of one type.
pub struct Layer<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// The equations.
    pub cell: Cell,
    /// The widths, none of which is 0.
    pub widths: Widths,
    /// The sequences, of which there is at least one.
    pub batch: &'a Batch,
    /// A row for each place.
    pub x: Matrix,
    /// Forward, and perhaps in reverse. Biases and the projection may be absent.
    pub directions: &'a [Parameters<Option<Matrix>>],
}

/// What a forward pass in one direction leaves for the backward pass.
pub struct Trail {
    walk: Walk,
    /// The walk's lists, and the rank of each sequence.
    sequences: Matrix,
    starts: Matrix,
    places: Matrix,
    ranks: Matrix,
    /// The token of each place.
    tokens: Matrix,
    /// The final state of each sequence.
    last: Matrix,
    states: Matrix,
    records: Matrix,
}

impl Layer<'_> {
    /// The output, with a row for each place and zeros for padding; the final `h`; the final carry;
    /// and each direction's trail. States have a row for each direction and sequence.
    pub fn forward(&self, [h, c]: [Option<&Matrix>; 2]) -> ([Matrix; 3], Vec<Trail>) {
        self.assert_shapes();
        let (gpu, size, count, Widths { hidden, state, .. }) =
            (self.gpu, self.batch.size(), self.directions.len(), self.widths);
        let shapes =
            [[self.batch.places(), count * state], [count * size, state], [count * size, hidden]];
        let [output, final_h, final_c] =
            shapes.map(|[rows, width]| gpu.matrix(rows, width, self.x.elem));
        let walk = |(direction, own): (usize, &Parameters<Option<Matrix>>)| {
            let (trail, carries) = (self.trail(direction), self.sums(size, hidden));
            self.by_rank(h, direction, &trail, &trail.states.view().rows(0, size));
            self.by_rank(
                if self.cell == Cell::Gru { h } else { c },
                direction,
                &trail,
                &carries.view(),
            );
            self.walk_forward(own, &trail, &carries);

            let states = trail.states.view();
            let outputs = states.clone().rows(size, trail.places.rows).listed(&trail.tokens);
            gather(gpu, &outputs, &output.view().columns(direction * state, state), false);
            gather(
                gpu,
                &states.listed(&trail.last),
                &self.of_direction(&final_h, direction),
                false,
            );
            gather(
                gpu,
                &carries.view().listed(&trail.ranks),
                &self.of_direction(&final_c, direction),
                false,
            );
            trail
        };
        let trails = self.directions.iter().enumerate().map(walk).collect();
        ([output, final_h, final_c], trails)
    }

    fn walk_forward(&self, own: &Parameters<Option<Matrix>>, trail: &Trail, carries: &Matrix) {
        let ([input, state], steps) = (weights(own), self.steps(trail, carries));
        let inputs = Product {
            left: self.x.view().listed(&trail.places),
            right: input.view(),
            bias: own.input_bias.as_ref(),
        };
        inputs.launch(self.gpu, &self.gates(trail, 0), false);
        let bias = own.state_bias.as_ref();
        let Some(projection) = &own.projection else {
            return steps.forward_through(state, bias, &trail.states);
        };
        for step in 0..trail.walk.steps() {
            let tokens = trail.walk.tokens(step);
            steps.forward(step, state, bias, &trail.states);
            let left = self.unprojected(trail).rows(tokens.start, tokens.len());
            let states = trail.states.view().rows(self.batch.size() + tokens.start, tokens.len());
            Product { left, right: projection.view(), bias: None }.launch(self.gpu, &states, false);
        }
    }

    fn trail(&self, direction: usize) -> Trail {
        let (gpu, walk) = (self.gpu, self.batch.walks(1, direction == 1).remove(0));
        let (size, inverse) = (self.batch.size(), |len, list: &[u32]| {
            table(len, list.iter().map(|&at| at as usize).zip(0..))
        });
        let [sequences, starts, places, ranks, tokens, last] = gpu.upload([
            &walk.sequences,
            &[&walk.starts[..], &[walk.places.len() as u32]].concat(),
            &walk.places,
            &inverse(size, &walk.sequences),
            &inverse(self.batch.places(), &walk.places),
            &table(size, walk.final_states(self.batch)),
        ]);
        let slots = Cell::RECORDED.max(self.cell.state_gradients() + self.cell.gates())
            + usize::from(self.is_projected());
        Trail {
            sequences,
            starts,
            places,
            ranks,
            tokens,
            last,
            states: self.sums(walk.states(), self.widths.state),
            records: self.sums(walk.places.len(), slots * self.widths.hidden),
            walk,
        }
    }

    fn steps<'a>(&'a self, trail: &'a Trail, carries: &'a Matrix) -> Steps<'a> {
        let Trail { walk, starts, records, .. } = trail;
        Steps {
            gpu: self.gpu,
            cell: self.cell,
            projected: self.is_projected(),
            walk,
            starts,
            records,
            carries,
        }
    }

    /// Sets `to` to one direction's rows of `table` in the order of their ranks, or to zeros.
    fn by_rank(&self, table: Option<&Matrix>, direction: usize, trail: &Trail, to: &View<'_>) {
        let rows = table.map(|table| self.of_direction(table, direction).listed(&trail.sequences));
        gather(self.gpu, &rows.unwrap_or_else(|| self.zeros()), to, false);
    }

    fn of_direction<'a>(&self, table: &'a Matrix, direction: usize) -> View<'a> {
        table.view().rows(direction * self.batch.size(), self.batch.size())
    }

    /// All gates of the records, from slot `first` on.
    fn gates<'a>(&self, trail: &'a Trail, first: usize) -> View<'a> {
        trail
            .records
            .view()
            .columns(first * self.widths.hidden, self.cell.gates() * self.widths.hidden)
    }

    fn unprojected<'a>(&self, trail: &'a Trail) -> View<'a> {
        trail.records.view().columns(trail.records.width - self.widths.hidden, self.widths.hidden)
    }

    fn zeros(&self) -> View<'_> {
        self.x.view().rows(0, 0)
    }

    fn sums(&self, rows: usize, width: usize) -> Matrix {
        self.gpu.matrix(rows, width, accumulator(self.x.elem))
    }

    fn is_projected(&self) -> bool {
        self.directions[0].projection.is_some()
    }

    fn assert_shapes(&self) {
        let (Widths { input, hidden, state }, elem) = (self.widths, self.x.elem);
        let columns = self.cell.gates() * hidden;
        self.x.assert_is([self.batch.places(), input], elem);
        assert!(
            self.batch.lengths.iter().all(|length| (1..=self.batch.steps).contains(length)),
            "a length is out of range"
        );
        assert!(
            self.is_projected() || state == hidden,
            "only a projection changes the state's width"
        );
        for own in self.directions {
            let shapes =
                [[input, columns], [state, columns], [1, columns], [1, columns], [hidden, state]];
            for (matrix, shape) in own.clone().into_array().iter().zip(shapes) {
                matrix.iter().for_each(|matrix| matrix.assert_is(shape, elem));
            }
        }
    }
}

/// A list of `len` rows, which has `entries` and is [`NO_ROW`] elsewhere.
fn table(len: usize, entries: impl Iterator<Item = (usize, usize)>) -> Vec<u32> {
    let mut table = vec![NO_ROW; len];
    entries.for_each(|(at, row)| table[at] = row as u32);
    table
}

fn weights(own: &Parameters<Option<Matrix>>) -> [&Matrix; 2] {
    [&own.input, &own.state].map(|matrix| matrix.as_ref().expect("a layer has weights"))
}
