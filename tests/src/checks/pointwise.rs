//! ELU and Adam.

use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, AdamWConfig, Optimizer};
use burn::tensor::{DType, Tensor, TensorData, activation};
use burn_spline::tensor::elu;
use burn_spline::{Adam, WeightDecay};

use crate::support::*;

checks![elu_equals_burns, elu_keeps_its_extremes, adam_equals_burns, adam_refuses_other_shapes];

fn elu_equals_burns(on: &On) {
    for (seed, shape) in (0..).zip([[1, 1], [7, 5], [16, 4], [301, 333]]) {
        let mut random = Random::new(seed);
        let [x, grad] = [(); 2].map(|()| random.values(&shape));
        let run = |on: &On, elu: fn(Tensor<2>) -> Tensor<2>| {
            let x = on.leaf(x.clone());
            let mut outcome =
                Outcome::new(elu(x.clone().transpose()).transpose(), on.floats(grad.clone()));
            outcome.gradient("x", &x).results.clone()
        };
        let right = run(&On::reference(DType::F64), |x| activation::elu(x, 1.0));
        on.each_variant(seed, |name| {
            assert_results(name, &run(on, elu), &right, tolerance(on.dtype))
        });
    }
}

fn elu_keeps_its_extremes(on: &On) {
    let x = on.leaf::<1>([1e30, -1e30, 0.0]);
    let y = elu(x.clone());
    assert_values(x.grad(&y.clone().sum().backward()).unwrap(), [1.0, 0.0, 1.0]);
    assert_eq!(y.into_data().iter::<f32>().collect::<Vec<_>>(), [1e30, -1.0, 0.0]);
    assert_values(elu(on.floats::<1>([f32::NAN])), [f32::NAN]);
}

fn adam_equals_burns(on: &On) {
    let penalty =
        AdamConfig::new().with_epsilon(1e-8).with_weight_decay(Some(WeightDecayConfig::new(0.25)));
    assert_same_steps(on, WeightDecay::Penalty(0.25), penalty.build());
    let decoupled = AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(0.25);
    assert_same_steps(on, WeightDecay::Decoupled(0.25), decoupled.build());
}

fn assert_same_steps(on: &On, weight_decay: WeightDecay, burns: impl Optimizer) {
    let (adam, mut random) = (Adam { weight_decay, ..Adam::default() }, Random::new(0));
    let [start, grads @ ..]: [TensorData; 5] = std::array::from_fn(|_| random.values(&[131, 257]));
    let tensor = |data: &TensorData| on.floats::<2>(data.clone()).inner();
    let (right, _) = grads
        .iter()
        .fold((tensor(&start), None), |(x, state), grad| burns.step(0.1, x, tensor(grad), state));
    on.each_variant(0, |name| {
        let (ours, _) = grads.iter().fold((tensor(&start), None), |(x, moments), grad| {
            let (x, moments) = adam.step(0.1, x, tensor(grad), moments);
            (x, Some(moments))
        });
        assert_close(name, &ours.into_data(), &right.to_data(), tolerance(on.dtype));
    });
}

fn adam_refuses_other_shapes(on: &On) {
    let (x, grad) = (on.floats::<1>([1.0, 2.0]), on.floats([1.0]));
    assert_refused(Adam::default().try_step(0.1, x, grad, None), &["`grad`", "[2]"]);
}
