//! The gradients that do not depend on each other through time: one large product each.
//!
//! Tokens are summed in the order of their places, which does not depend on how they were walked.

use burn_spline_core::parallel;
use burn_spline_core::recurrent::{Inputs, NO_ROW, Parameters};

use super::{Layer, Tape, Trail};
use crate::Real;
use crate::dense::{Factor, outer_products};
use crate::matrix::Matrix;
use crate::memory::{Scratch, write_once};
use crate::simd::Rows;

/// The places in one task of the input's gradient.
const BLOCK: usize = 48;

type Gradient<T> = Option<Vec<T>>;

/// The gradients of one direction's gates.
struct Gates<'a, T> {
    records: &'a [T],
    /// The record of each place.
    tokens: Vec<u32>,
}

impl<T: Real> Layer<'_, T> {
    pub(super) fn gradients(
        &self,
        tape: &Tape<T>,
        wanted: &Inputs<bool>,
    ) -> (Gradient<T>, [Parameters<Gradient<T>>; 2]) {
        let records = &tape.records[tape.first..];
        let gates: Vec<_> =
            (tape.trails.iter().zip(records.chunks(self.tokens() * tape.layout.record)))
                .map(|(trail, records)| Gates {
                    records,
                    tokens: trail.by_place(self.batch.places(), |_, [_, before]| before..),
                })
                .collect();
        let parameters = std::array::from_fn(|direction| match tape.trails.get(direction) {
            Some(trail) => {
                self.of_parameters(tape, trail, &gates[direction], &wanted.directions[direction])
            }
            None => Parameters::default(),
        });
        (wanted.x.then(|| self.of_input(tape, &gates)), parameters)
    }

    fn of_parameters(
        &self,
        tape: &Tape<T>,
        trail: &Trail<T>,
        gates: &Gates<'_, T>,
        wanted: &Parameters<bool>,
    ) -> Parameters<Gradient<T>> {
        let (layout, widths, one) = (&tape.layout, self.widths, [T::one()]);
        let previous = trail.by_place(self.batch.places(), |walk, [before, _]| {
            walk.previous_states().map(move |state| before + state)
        });
        let real =
            |table: &[u32]| table.iter().copied().filter(|&row| row != NO_ROW).collect::<Vec<_>>();
        let (tokens, previous) = (real(&gates.tokens), real(&previous));
        let places: Vec<u32> = (0..)
            .zip(&gates.tokens)
            .filter(|&(_, &token)| token != NO_ROW)
            .map(|(place, _)| place)
            .collect();

        let recorded = |column: usize| Rows {
            data: &gates.records[column..],
            stride: layout.record,
            index: &tokens,
        };
        let inputs = (Rows { data: self.x, stride: widths.input, index: &places }, widths.input);
        let states =
            (Rows { data: &trail.states, stride: layout.state, index: &previous }, widths.state);
        let ones = (Rows { data: &one, stride: 0, index: &places }, 1);
        let of_states = self.cell.state_gradients() * widths.hidden;
        // Each parameter's left side, and the column and width of its right side in the records.
        let products = [
            (inputs, (0, layout.columns())),
            (states, (of_states, layout.columns())),
            (ones, (0, layout.columns())),
            (ones, (of_states, layout.columns())),
            (
                (recorded(layout.unprojected), widths.hidden),
                (layout.unprojected + layout.units, widths.state),
            ),
        ];
        let mut pending: Vec<usize> = (0..)
            .zip(wanted.into_array())
            .filter(|&(_, wanted)| wanted)
            .map(|(index, _)| index)
            .collect();
        let mut gradients: [Gradient<T>; 5] = Default::default();
        while let Some(&first) = pending.first() {
            let right @ (column, width) = products[first].1;
            let together: Vec<_> =
                pending.extract_if(.., |index| products[*index].1 == right).collect();
            let lefts: Vec<_> = together.iter().map(|&index| products[index].0).collect();
            for (index, gradient) in together.into_iter().zip(outer_products(
                layout.isa,
                &lefts,
                (recorded(column), width),
            )) {
                gradients[index] = Some(gradient);
            }
        }
        gradients.into()
    }

    fn of_input(&self, tape: &Tape<T>, gates: &[Gates<'_, T>]) -> Vec<T> {
        let (layout, width, places) = (&tape.layout, self.widths.input, self.batch.places());
        let weights = self.directions.iter().filter_map(|own| own.input);
        let factors: Vec<_> = weights
            .map(|matrix| Factor::transposed(layout.isa, Matrix::dense(matrix, layout.columns())))
            .collect();
        let (stride, cycles) = (layout.isa.padded::<T>(width), factors[0].cycles(places));
        write_once(places * width, |out| {
            let space = || Scratch::new(BLOCK * stride);
            parallel::for_each_with(
                cycles,
                out.into_rows(width, BLOCK),
                space,
                |sums, (places, mut out)| {
                    for (direction, (gates, factor)) in gates.iter().zip(&factors).enumerate() {
                        let index: Vec<_> = gates.tokens[places.clone()]
                            .iter()
                            .copied()
                            .filter(|&token| token != NO_ROW)
                            .collect();
                        factor.apply(
                            Rows { data: gates.records, stride: layout.record, index: &index },
                            sums,
                            stride,
                            direction > 0,
                            false,
                        );
                    }
                    let mut sums = sums.chunks_exact(stride);
                    for &token in &gates[0].tokens[places] {
                        match (token != NO_ROW).then(|| sums.next()).flatten() {
                            Some(row) => out.push(&row[..width]),
                            None => _ = out.zeros(width),
                        }
                    }
                },
            );
        })
    }
}
