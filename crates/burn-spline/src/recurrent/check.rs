//! What a stack refuses.

use burn::tensor::{Device, Tensor};
use burn_spline_core::Error;
use burn_spline_core::recurrent::{Batch, Widths};

use super::stack::{Layers, Stack, States};
use crate::backend::Route;
use crate::check;

/// Far more layers than anyone stacks.
const MOST_LAYERS: usize = 1 << 16;
/// The values that a GPU keeps for each unit of a token, at most.
const RECORD_SLOTS: usize = 6;

impl Stack {
    pub(super) fn check_settings(&self, dropout: f64) -> Result<(), Error> {
        let counts = [("input_size", self.input), ("hidden_size", self.hidden)];
        if let Some((name, _)) = counts.into_iter().find(|&(_, count)| count == 0) {
            return Err(Error::argument(name, 0, "at least 1"));
        }
        if !(1..=MOST_LAYERS).contains(&self.layers) {
            return Err(Error::argument("num_layers", self.layers, format!("1 to {MOST_LAYERS}")));
        }
        if !(0.0..1.0).contains(&dropout) {
            return Err(Error::argument("dropout", dropout, "a probability in [0, 1)"));
        }
        if let Some(width) = self.projection.filter(|width| !(1..self.hidden).contains(width)) {
            let expected =
                format!("at least 1 and less than `hidden_size`, {}; or `None`", self.hidden);
            return Err(Error::argument("proj_size", width, expected));
        }
        let (gates, state) = (self.cell.gates(), self.projection.unwrap_or(self.hidden));
        check::addressable(
            "hidden_size",
            "weights",
            &[self.directions(), state, gates, self.hidden],
        )?;
        check::addressable("input_size", "weights", &[self.input, gates, self.hidden])
    }

    pub(super) fn check_input(
        &self,
        route: Route,
        x: &Tensor<3>,
        lengths: Option<&[usize]>,
        initial: &States,
    ) -> Result<Batch, Error> {
        let ([first, second, _], shape) = (x.dims(), x.shape());
        let (size, steps, meaning) = match self.batch_first {
            true => (first, second, "batch, steps, `input_size`"),
            false => (second, first, "steps, batch, `input_size`"),
        };
        check::shape("x", &shape, &[first, second, self.input], meaning)?;
        if steps == 0 {
            return Err(check::bad_shape("x", &shape, format!("at least one step ({meaning})")));
        }
        check::addressable("x", "sequences and steps", &[size, steps])?;
        let widest = self.input.max(RECORD_SLOTS * self.hidden);
        check::addressable_on(route, "x", &[("gates", &[size, steps, widest])])?;

        if let Some(lengths) = lengths {
            if lengths.len() != size {
                return Err(Error::argument(
                    "lengths",
                    format!("{} of them", lengths.len()),
                    format!("{size}, one for each sequence of `x`"),
                ));
            }
            if let Some(at) = lengths.iter().position(|length| !(1..=steps).contains(length)) {
                return Err(Error::argument(
                    "lengths",
                    format!("{} for sequence {at}", lengths[at]),
                    format!("1 to {steps}, the steps of `x`"),
                ));
            }
        }
        let Widths { hidden, state, .. } = self.widths(0);
        for ((name, width), states) in [("h0", state), ("c0", hidden)].into_iter().zip(initial) {
            if let Some(states) = states {
                check::shape(
                    name,
                    &states.shape(),
                    &[self.layers * self.directions(), size, width],
                    "layers · directions, batch, width",
                )?;
                check::same_device(name, &states.device(), "x", &x.device())?;
            }
        }
        Ok(Batch {
            lengths: lengths.map_or_else(|| vec![steps; size], <[_]>::to_vec),
            steps,
            batch_first: self.batch_first,
        })
    }

    /// The parameters are public and can be replaced, so their shapes are checked too.
    pub(super) fn check_weights(&self, layers: &Layers, device: &Device) -> Result<(), Error> {
        if layers.len() != self.layers
            || layers.iter().any(|layer| layer.len() != self.directions())
        {
            let given = format!("directions {:?}", layers.iter().map(Vec::len).collect::<Vec<_>>());
            return Err(Error::argument(
                "layers",
                given,
                format!("{} with {} each", self.layers, self.directions()),
            ));
        }
        for (index, own) in layers
            .iter()
            .enumerate()
            .flat_map(|(index, layer)| layer.iter().map(move |own| (index, own)))
        {
            let (Widths { input, hidden, state }, columns) =
                (self.widths(index), self.cell.gates() * self.hidden);
            fits("weight_ih", Some(own.weight_ih.val()), [input, columns], device)?;
            fits("weight_hh", Some(own.weight_hh.val()), [state, columns], device)?;
            fits("bias_ih", own.bias_ih.as_ref().map(|bias| bias.val()), [columns], device)?;
            fits("bias_hh", own.bias_hh.as_ref().map(|bias| bias.val()), [columns], device)?;
            fits(
                "weight_hr",
                own.weight_hr.as_ref().map(|matrix| matrix.val()),
                [hidden, state],
                device,
            )?;
            if own.weight_hr.is_some() != self.projection.is_some() {
                return Err(Error::argument(
                    "weight_hr",
                    own.weight_hr.as_ref().map_or("none", |_| "one"),
                    "one just if there is a `proj_size`",
                ));
            }
        }
        Ok(())
    }
}

fn fits<const D: usize>(
    name: &'static str,
    parameter: Option<Tensor<D>>,
    shape: [usize; D],
    device: &Device,
) -> Result<(), Error> {
    parameter.map_or(Ok(()), |parameter| {
        check::shape(name, &parameter.shape(), &shape, "from the layer's settings")?;
        check::same_device(name, &parameter.device(), "x", device)
    })
}
