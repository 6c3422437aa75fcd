//! A recurrent module with its input, run through the kernels or through the plain version.

use burn::module::{Module, Param};
use burn::tensor::{DType, Tensor, TensorData};
use burn_spline::{Error, Gru, GruConfig, Lstm, LstmConfig, RecurrentWeights, plain};
use rand::prelude::*;

use crate::support::*;

pub type States = [Option<Tensor<3>>; 2];

/// Either module.
#[derive(Module, Debug)]
pub enum Net {
    Lstm(Lstm),
    Gru(Gru),
}

impl Net {
    pub fn new(is_lstm: bool, config: &LstmConfig, on: &On) -> Result<Self, Error> {
        if is_lstm {
            return config.try_init(&on.device).map(Self::Lstm);
        }
        let gru = GruConfig::new(config.input_size, config.hidden_size)
            .with_num_layers(config.num_layers)
            .with_bias(config.bias)
            .with_dropout(config.dropout)
            .with_bidirectional(config.bidirectional)
            .with_batch_first(config.batch_first);
        gru.try_init(&on.device).map(Self::Gru)
    }

    pub fn layers(&mut self) -> &mut Vec<Vec<RecurrentWeights>> {
        match self {
            Self::Lstm(lstm) => &mut lstm.layers,
            Self::Gru(gru) => &mut gru.layers,
        }
    }

    pub fn run(
        &self,
        x: Tensor<3>,
        lengths: Option<&[usize]>,
        [h, c]: States,
    ) -> Result<(Tensor<3>, States), Error> {
        match self {
            Self::Lstm(lstm) => match lengths {
                Some(lengths) => lstm.try_forward_padded(x, lengths, h.zip(c)),
                None => lstm.try_forward(x, h.zip(c)),
            }
            .map(|(y, (h, c))| (y, [Some(h), Some(c)])),
            Self::Gru(gru) => match lengths {
                Some(lengths) => gru.try_forward_padded(x, lengths, h),
                None => gru.try_forward(x, h),
            }
            .map(|(y, h)| (y, [Some(h), None])),
        }
    }

    /// Visits the matrices and then the biases of each layer, under PyTorch's names.
    fn each_parameter(&mut self, mut visit: impl FnMut(&str, Parameter<'_>)) {
        for (layer, directions) in self.layers().iter_mut().enumerate() {
            for (own, suffix) in directions.iter_mut().zip(["", "_reverse"]) {
                let parameters = [
                    ("weight_ih", Some(Parameter::Matrix(&mut own.weight_ih))),
                    ("weight_hh", Some(Parameter::Matrix(&mut own.weight_hh))),
                    ("weight_hr", own.weight_hr.as_mut().map(Parameter::Matrix)),
                    ("bias_ih", own.bias_ih.as_mut().map(Parameter::Bias)),
                    ("bias_hh", own.bias_hh.as_mut().map(Parameter::Bias)),
                ];
                for (name, parameter) in parameters {
                    parameter.into_iter().for_each(|parameter| {
                        visit(&format!("{name}_l{layer}{suffix}"), parameter)
                    });
                }
            }
        }
    }
}

enum Parameter<'a> {
    Matrix(&'a mut Param<Tensor<2>>),
    Bias(&'a mut Param<Tensor<1>>),
}

#[derive(Clone)]
pub struct Case {
    pub is_lstm: bool,
    pub config: LstmConfig,
    pub lengths: Option<Vec<usize>>,
    /// `x`, perhaps `h0` and `c0`, the parameters, and `grad_out` for all outputs in a row.
    pub data: Results,
    /// Whether the output, `h` and `c` reach the loss.
    pub used: [bool; 3],
    /// Inputs whose names start so get no gradient.
    pub frozen: &'static [&'static str],
}

impl Case {
    /// `[batch, steps]` of random values, with an initial state.
    pub fn new(
        is_lstm: bool,
        config: LstmConfig,
        [size, steps]: [usize; 2],
        random: &mut Random,
    ) -> Self {
        let config = LstmConfig { proj_size: config.proj_size.filter(|_| is_lstm), ..config };
        let (hidden, directions) = (config.hidden_size, 1 + usize::from(config.bidirectional));
        let (state, count) = (config.proj_size.unwrap_or(hidden), config.num_layers * directions);
        let [first, second] = if config.batch_first { [size, steps] } else { [steps, size] };
        let mut data = Results::from([
            ("x".into(), random.values(&[first, second, config.input_size])),
            ("h0".into(), random.values(&[count, size, state])),
            (
                "grad_out".into(),
                random.values(&[size * (steps * directions * state + count * (state + hidden))]),
            ),
        ]);
        data.extend(is_lstm.then(|| ("c0".into(), random.values(&[count, size, hidden]))));
        Net::new(is_lstm, &config, &On::reference(DType::F32)).unwrap().each_parameter(
            |name, parameter| {
                let shape = match parameter {
                    Parameter::Matrix(matrix) => matrix.lazy_shape(),
                    Parameter::Bias(bias) => bias.lazy_shape(),
                };
                // By a power of two, which keeps them exact in every type.
                let scale = if shape.len() == 2 {
                    shape[0].isqrt().next_power_of_two() as f64
                } else {
                    2.0
                };
                let values =
                    random.values(&shape).iter::<f64>().map(|value| value / scale).collect();
                data.insert(name.into(), TensorData::new(values, shape));
            },
        );
        Self { is_lstm, config, lengths: None, data, used: [true; 3], frozen: &[] }
    }

    /// Any mix of the options, on awkward sizes.
    pub fn random(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let [input, hidden] = [(); 2].map(|()| random.pick(&AWKWARD_WIDTHS));
        let (size, steps) = (random.pick(&[1, 2, 3, 5, 7, 13]), random.pick(&[1, 2, 3, 7]));
        let [bias, bidirectional, batch_first, projected, padded, started] =
            [(); 6].map(|()| random.0.random_bool(0.5));
        let config = LstmConfig::new(input, hidden)
            .with_num_layers(random.pick(&[1, 1, 2]))
            .with_bias(bias)
            .with_bidirectional(bidirectional)
            .with_batch_first(batch_first)
            .with_proj_size((projected && hidden > 1).then(|| random.0.random_range(1..hidden)));
        let mut case = Self::new(seed.is_multiple_of(2), config, [size, steps], &mut random);
        case.data.retain(|name, _| started || !["h0", "c0"].contains(&name.as_str()));
        case.lengths =
            padded.then(|| (0..size).map(|_| random.0.random_range(1..=steps)).collect());
        case.used = random.pick(&[
            [true; 3],
            [true, false, false],
            [false, true, false],
            [false, true, true],
        ]);
        case.frozen =
            random.pick(&[&[], &[], &["x", "h0"], &["weight", "c0"], &["weight_ih", "bias_hh"]]);
        case
    }

    /// `[batch, steps]` through two layers in both directions.
    pub fn small(is_lstm: bool, sizes: [usize; 2], hidden: usize) -> Self {
        let config = LstmConfig::new(3, hidden).with_num_layers(2).with_bidirectional(true);
        Self::new(is_lstm, config, sizes, &mut Random::new(0))
    }

    pub fn tensor<const D: usize>(&self, on: &On, name: &str) -> Option<Tensor<D>> {
        let frozen = self.frozen.iter().any(|prefix| name.starts_with(prefix));
        Some(on.floats(self.data.get(name)?.clone()).set_require_grad(!frozen))
    }

    pub fn inputs(&self, on: &On) -> (Tensor<3>, States) {
        (self.tensor(on, "x").unwrap(), ["h0", "c0"].map(|name| self.tensor(on, name)))
    }

    pub fn net(&self, on: &On) -> Net {
        let mut net = Net::new(self.is_lstm, &self.config, on).unwrap();
        net.each_parameter(|name, parameter| match parameter {
            Parameter::Matrix(matrix) => {
                *matrix = Param::initialized(matrix.id, self.tensor(on, name).unwrap())
            }
            Parameter::Bias(bias) => {
                *bias = Param::initialized(bias.id, self.tensor(on, name).unwrap())
            }
        });
        net
    }

    pub fn run(&self, on: &On) -> Results {
        self.outcome(on, |net, x, states| net.run(x, self.lengths.as_deref(), states).unwrap())
    }

    /// What the plain version makes of it in `f64`.
    pub fn right(&self) -> Results {
        self.outcome(&On::reference(DType::F64), |net, x, states| {
            let turned = |x: Tensor<3>| if self.config.batch_first { x } else { x.swap_dims(0, 1) };
            let (mut x, mut finals) = (turned(x), [Vec::new(), Vec::new()]);
            let lengths = self.lengths.clone().unwrap_or_else(|| vec![x.dims()[1]; x.dims()[0]]);
            for (index, layer) in net.layers().iter().enumerate() {
                let own = states
                    .clone()
                    .map(|states| Some(states?.narrow(0, index * layer.len(), layer.len())));
                let (y, h, c) = plain::recurrent_layer(x, layer, own, &lengths);
                x = y;
                finals[0].push(h);
                finals[1].extend(c);
            }
            (turned(x), finals.map(|states| (!states.is_empty()).then(|| Tensor::cat(states, 0))))
        })
    }

    pub fn compare(&self, on: &On, seed: u64) {
        let right = self.right();
        on.each_variant(seed, |variant| {
            assert_results(variant, &self.run(on), &right, tolerance(on.dtype))
        });
    }

    /// The outputs that are used, in one row, and the gradients.
    pub fn outcome(
        &self,
        on: &On,
        run: impl FnOnce(&mut Net, Tensor<3>, States) -> (Tensor<3>, States),
    ) -> Results {
        let (mut net, (x, [h0, c0])) = (self.net(on), self.inputs(on));
        let (y, [h, c]) = run(&mut net, x.clone(), [h0.clone(), c0.clone()]);
        let used = [Some(y), h, c]
            .into_iter()
            .zip(self.used)
            .filter_map(|(part, used)| part.filter(|_| used));
        let out = Tensor::cat(used.map(|part| part.flatten::<1>(0, 2)).collect(), 0);
        let grad_out = on.floats(self.data["grad_out"].clone()).narrow(0, 0, out.dims()[0]);
        let mut outcome = Outcome::new(out, grad_out);
        for (name, leaf) in [("x", Some(x)), ("h0", h0), ("c0", c0)] {
            leaf.iter().for_each(|leaf| _ = outcome.gradient(name, leaf));
        }
        net.each_parameter(|name, parameter| match parameter {
            Parameter::Matrix(matrix) => _ = outcome.gradient(name, &matrix.val()),
            Parameter::Bias(bias) => _ = outcome.gradient(name, &bias.val()),
        });
        outcome.results
    }
}
