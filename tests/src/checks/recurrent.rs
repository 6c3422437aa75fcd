//! The values and gradients of LSTM and GRU.

use burn::module::Module;
use burn::tensor::{DType, Tensor, TensorData};
use burn_spline::LstmConfig;

use super::recurrent_case::Case;
use crate::support::*;

checks![
    matches_pytorch,
    matches_the_plain_version,
    matches_it_past_every_block,
    works_in_other_float_types,
    padding_reaches_nothing,
    stepping_gives_the_same_bits,
    strided_inputs_give_the_same_bits,
    saturated_gates_stay_finite,
    nan_spreads_only_through_its_sequence,
    ten_thousand_steps_do_not_drift,
];

const BOTH: [bool; 2] = [true, false];

fn matches_pytorch(on: &On) {
    let base = LstmConfig::new(4, 6);
    let both_ways = base.clone().with_bidirectional(true);
    let cases = [
        ("default", base.clone(), false),
        ("stacked", base.with_num_layers(3).with_bias(false).with_batch_first(false), false),
        ("both-ways", both_ways.clone().with_num_layers(2), true),
        ("padded", both_ways.clone().with_batch_first(false), true),
        ("projected", both_ways.with_num_layers(2).with_proj_size(Some(3)), true),
    ];
    for (name, config, padded) in cases {
        for is_lstm in BOTH.into_iter().filter(|&is_lstm| is_lstm || config.proj_size.is_none()) {
            let name = format!("{}-{name}/", if is_lstm { "lstm" } else { "gru" });
            let (data, lengths) = (
                tensors(fixture_bytes("recurrent.safetensors"), &name),
                padded.then(|| vec![2, 5, 3]),
            );
            let case = Case {
                is_lstm,
                config: config.clone(),
                lengths,
                data,
                used: [true; 3],
                frozen: &[],
            };
            assert_results(&name, &case.run(on), &case.data, tolerance(on.dtype));
        }
    }
}

fn matches_the_plain_version(on: &On) {
    on.seeds(48).for_each(|seed| Case::random(seed).compare(on, seed));
}

/// Several walks, blocks of tokens, slabs of depth and parts of a sum.
fn matches_it_past_every_block(on: &On) {
    let cases = [
        ([260, 5], LstmConfig::new(2, 3)),
        ([2, 2], LstmConfig::new(790, 5)),
        ([5, 2], LstmConfig::new(2, 260)),
    ];
    for (sizes, config) in cases {
        for is_lstm in BOTH {
            let case = Case::new(is_lstm, config.clone(), sizes, &mut Random::new(1));
            assert_results(
                &format!("{sizes:?}"),
                &case.run(on),
                &case.right(),
                tolerance(on.dtype),
            );
        }
    }
}

fn works_in_other_float_types(on: &On) {
    for on in on.other_float_types() {
        let config = LstmConfig::new(5, 9).with_bidirectional(true).with_proj_size(Some(4));
        for is_lstm in BOTH {
            Case::new(is_lstm, config.clone(), [3, 4], &mut Random::new(2)).compare(&on, 0);
        }
    }
}

fn padding_reaches_nothing(on: &On) {
    for is_lstm in BOTH {
        let mut case = Case { lengths: Some(vec![2, 4, 1]), ..Case::small(is_lstm, [3, 5], 4) };
        let (clean, is_padding) = (case.run(on), |place: usize| place % 5 >= [2, 4, 1][place / 5]);
        let x = case.data["x"]
            .iter::<f64>()
            .enumerate()
            .map(|(at, x)| if is_padding(at / 3) { f64::NAN } else { x });
        case.data.insert("x".into(), TensorData::new(x.collect(), [3, 5, 3]));
        assert_same_bits("NaN for padding", &case.run(on), &clean);
        for (name, width) in [("out", 8), ("grad.x", 3)] {
            let mut values = clean[name].iter::<f64>().take(15 * width).enumerate();
            assert!(values.all(|(at, value)| (value == 0.0) == is_padding(at / width)), "{name}");
        }
    }
}

fn stepping_gives_the_same_bits(on: &On) {
    for (is_lstm, hidden) in [(true, 80), (false, 21), (true, 131)] {
        let config = LstmConfig::new(7, hidden).with_num_layers(2);
        let case = Case::new(is_lstm, config, [3, 12], &mut Random::new(3));
        let stepped = case.outcome(on, |net, x, mut states| {
            let mut step = |time| {
                let (y, next) =
                    net.run(x.clone().narrow(1, time, 1), None, states.clone()).unwrap();
                states = next;
                y
            };
            (Tensor::cat((0..12).map(&mut step).collect(), 1), states)
        });
        let whole = case.run(on);
        assert_results("stepping", &stepped, &whole, tolerance(on.dtype));
        assert!(stepped["out"].as_bytes() == whole["out"].as_bytes());
    }
}

fn strided_inputs_give_the_same_bits(on: &On) {
    let case = Case::small(true, [3, 4], 5);
    let strided = |x: Tensor<3>| {
        Tensor::cat(vec![x.clone().swap_dims(0, 2), x.swap_dims(0, 2)], 2)
            .narrow(2, 0, 3)
            .swap_dims(0, 2)
    };
    let ours = case.outcome(on, |net, x, states| net.run(strided(x), None, states).unwrap());
    assert_same_bits("strided", &ours, &case.run(on));
}

fn saturated_gates_stay_finite(on: &On) {
    for is_lstm in BOTH {
        let mut case = Case::small(is_lstm, [2, 3], 5);
        for (_, bias) in case.data.iter_mut().filter(|(name, _)| name.starts_with("bias_ih")) {
            *bias = TensorData::new(
                bias.iter::<f64>().map(|bias| 1e4_f64.copysign(bias)).collect(),
                bias.shape().clone(),
            );
        }
        let ours = case.run(on);
        assert!(ours.values().flat_map(TensorData::iter::<f64>).all(f64::is_finite));
        assert_results("saturated", &ours, &case.right(), tolerance(on.dtype));
    }
}

fn nan_spreads_only_through_its_sequence(on: &On) {
    for is_lstm in BOTH {
        let case = Case::new(is_lstm, LstmConfig::new(1, 3), [2, 3], &mut Random::new(4));
        let x = on.floats([[[0.5], [f32::NAN], [0.5]], [[0.5], [f32::INFINITY], [0.5]]]);
        let (y, _) = case.net(on).run(x, None, [None, None]).unwrap();
        let is_nan: Vec<_> = y.into_data().iter::<f64>().map(f64::is_nan).collect();
        assert_eq!(
            is_nan,
            [[false; 3], [true; 3], [true; 3], [false; 3], [false; 3], [false; 3]].concat()
        );
    }
}

/// The plain version would take minutes, so the reference is these kernels in `f64` on the CPU.
fn ten_thousand_steps_do_not_drift(on: &On) {
    let steps = if on.target == Target::Plain { 200 } else { 10_000 };
    for is_lstm in BOTH {
        let case = Case::new(is_lstm, LstmConfig::new(2, 5), [1, steps], &mut Random::new(5));
        let (ours, exact) = (case.run(on), On::kernels_in(DType::F64));
        assert_results("a long sequence", &ours, &case.run(&exact), tolerance(on.dtype));

        let (x, states) = case.inputs(on);
        let (y, _) = case
            .net(on)
            .valid()
            .run(x.inner(), None, states.map(|states| Some(states?.inner())))
            .unwrap();
        assert!(
            ours["out"].as_bytes().starts_with(y.into_data().as_bytes()),
            "evaluation differs from training"
        );
    }
}
