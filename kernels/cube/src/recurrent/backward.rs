//! The backward pass. Its results are in the type of sums.

use burn_spline_core::recurrent::{Cell, Inputs, Parameters, Widths};

use super::{Layer, Trail, table, weights};
use crate::Matrix;
use crate::dense::{Product, column_sums, gather, outer};

type Gradient = Option<Matrix>;

impl Layer<'_> {
    /// The gradients that are `wanted`, from those of the output, the final `h` and the final `c`.
    pub fn backward(
        &self,
        trails: Vec<Trail>,
        [output, h, c]: [Option<&Matrix>; 3],
        wanted: &Inputs<bool>,
    ) -> Inputs<Gradient> {
        let (gpu, size, Widths { input, hidden, state }) =
            (self.gpu, self.batch.size(), self.widths);
        let mut gradients = Inputs {
            x: wanted.x.then(|| self.sums(self.batch.places(), input)),
            initial: [0, 1].map(|kind| {
                wanted.initial[kind].then(|| self.sums(trails.len() * size, [state, hidden][kind]))
            }),
            ..Inputs::default()
        };
        for (direction, (trail, own)) in trails.iter().zip(self.directions).enumerate() {
            let (tokens, [input_weights, state_weights]) = (trail.places.rows, weights(own));
            let (states, carries) = (self.sums(tokens, state), self.sums(size, hidden));
            let outputs = output.map(|output| {
                output.view().columns(direction * state, state).listed(&trail.places)
            });
            gather(gpu, &outputs.unwrap_or_else(|| self.zeros()), &states.view(), false);
            if let Some(h) = h {
                let ends = trail
                    .walk
                    .final_states(self.batch)
                    .map(|(sequence, state)| (state - size, sequence));
                let [ends] = gpu.upload([&table(tokens, ends)]);
                gather(gpu, &self.of_direction(h, direction).listed(&ends), &states.view(), true);
            }
            self.by_rank(c, direction, trail, &carries.view());
            self.walk_backward(own, trail, &states, &carries);

            if let Some(of_h) = &gradients.initial[0] {
                let carried = self.cell == Cell::Gru;
                let by_rank = if carried { carries.clone() } else { self.sums(size, state) };
                self.to_states(trail, 0, state_weights).launch(gpu, &by_rank.view(), carried);
                gather(
                    gpu,
                    &by_rank.view().listed(&trail.ranks),
                    &self.of_direction(of_h, direction),
                    false,
                );
            }
            if let Some(of_c) = &gradients.initial[1] {
                gather(
                    gpu,
                    &carries.view().listed(&trail.ranks),
                    &self.of_direction(of_c, direction),
                    false,
                );
            }
            if let Some(of_x) = &gradients.x {
                let (by_token, right) =
                    (self.sums(tokens, input), input_weights.view().transposed());
                Product { left: self.gates(trail, 0), right, bias: None }.launch(
                    gpu,
                    &by_token.view(),
                    false,
                );
                gather(gpu, &by_token.view().listed(&trail.tokens), &of_x.view(), direction > 0);
            }
            gradients.directions[direction] =
                self.of_parameters(trail, &states, &wanted.directions[direction]);
        }
        gradients
    }

    /// Turns the records into the gradients of the gates. `states` has each token's gradient from
    /// outside the layer; under a projection, that from the next step is added to it.
    fn walk_backward(
        &self,
        own: &Parameters<Option<Matrix>>,
        trail: &Trail,
        states: &Matrix,
        carries: &Matrix,
    ) {
        let (gpu, steps, [_, weights]) = (self.gpu, self.steps(trail, carries), weights(own));
        let Some(projection) = &own.projection else {
            return steps.backward_through(weights, states);
        };
        let unprojected = self.sums(states.rows, self.widths.hidden);
        for step in (0..trail.walk.steps()).rev() {
            let tokens = trail.walk.tokens(step);
            if step + 1 < trail.walk.steps() {
                let running = states.view().rows(tokens.start, trail.walk.tokens(step + 1).len());
                self.to_states(trail, step + 1, weights).launch(gpu, &running, true);
            }
            let [left, out] =
                [states, &unprojected].map(|matrix| matrix.view().rows(tokens.start, tokens.len()));
            Product { left, right: projection.view().transposed(), bias: None }
                .launch(gpu, &out, false);
            steps.backward(step, weights, &unprojected);
        }
    }

    /// The gradient that the gates of `step` send to the states before it.
    fn to_states<'a>(&self, trail: &'a Trail, step: usize, weights: &'a Matrix) -> Product<'a> {
        let tokens = trail.walk.tokens(step);
        let left = self.gates(trail, self.cell.state_gradients()).rows(tokens.start, tokens.len());
        Product { left, right: weights.view().transposed(), bias: None }
    }

    fn of_parameters(
        &self,
        trail: &Trail,
        states: &Matrix,
        wanted: &Parameters<bool>,
    ) -> Parameters<Gradient> {
        let (gpu, hidden, second) = (self.gpu, self.widths.hidden, self.cell.state_gradients());
        let sums =
            (wanted.input_bias || wanted.state_bias).then(|| column_sums(gpu, &trail.records));
        let bias = |first: usize, wanted: bool| {
            sums.as_ref().filter(|_| wanted).map(|sums| {
                let bias = self.sums(1, self.cell.gates() * hidden);
                gather(gpu, &sums.view().columns(first * hidden, bias.width), &bias.view(), false);
                bias
            })
        };
        Parameters {
            input: wanted
                .input
                .then(|| outer(gpu, self.x.view().listed(&trail.places), self.gates(trail, 0))),
            state: wanted.state.then(|| {
                let [previous] =
                    gpu.upload([&table(states.rows, trail.walk.previous_states().enumerate())]);
                outer(gpu, trail.states.view().listed(&previous), self.gates(trail, second))
            }),
            input_bias: bias(0, wanted.input_bias),
            state_bias: bias(second, wanted.state_bias),
            projection: wanted
                .projection
                .then(|| outer(gpu, self.unprojected(trail), states.view())),
        }
    }
}
