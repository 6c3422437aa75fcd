//! SplineConv as a Burn module.

use burn::config::Config;
use burn::module::Module;
use burn::tensor::{DType, Tensor};
use burn_spline::{Aggregation, Spline, SplineConv, SplineConvConfig};

use super::conv_case::{Case, Sizes};
use crate::support::*;

checks![
    starts_as_pyg_does,
    prints_its_settings,
    saves_and_loads,
    moves_between_devices,
    one_graph_serves_training_and_evaluation,
    works_under_gradient_checkpointing,
    a_frozen_layer_passes_gradients_on,
    one_layer_serves_many_threads,
];

fn config() -> SplineConvConfig {
    SplineConvConfig::new(4, 3, Spline::new(&[3, 4], &[true, false], 1).unwrap())
}

fn case() -> Case {
    Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3]))
}

fn starts_as_pyg_does(on: &On) {
    let conv = SplineConvConfig::new(16, 500, Spline::new(&[5, 5], &[true; 2], 1).unwrap())
        .with_root_channels(Some(4))
        .init(&on.device);
    let root = conv.lin.unwrap().weight.to_data();
    assert_eq!((conv.weight.dims(), root.shape().dims()), ([25, 16, 500], [4, 500]));
    for (values, bound) in [(conv.weight.to_data(), 0.05), (root, 0.5)] {
        let (low, high) = values
            .iter::<f32>()
            .fold((0.0_f32, 0.0_f32), |(low, high), value| (low.min(value), high.max(value)));
        assert!(
            [-low, high].iter().all(|end| (0.95 * bound..=bound).contains(end)),
            "{low} to {high} is not ±{bound}"
        );
    }
    assert_values(conv.bias.unwrap().val(), [0.0; 500]);
}

fn prints_its_settings(on: &On) {
    let text =
        config().with_aggregation(Aggregation::Max).with_bias(false).init(&on.device).to_string();
    let expected = "SplineConv {in_channels: 4, out_channels: 3, kernel_size: [3, 4], open: [true, false], degree: 1, \
                    aggregation: Max, root_weight: true, bias: false, params: 156}";
    assert_eq!(text, expected);
}

fn saves_and_loads(on: &On) {
    let (case, folder) = (case(), tempfile::tempdir().unwrap());
    let [settings, weights] = ["config.json", "conv.bpk"].map(|name| folder.path().join(name));
    config().save(&settings).unwrap();
    case.layer(on).save_file(&weights).unwrap();
    let loaded = SplineConvConfig::load(&settings).unwrap().init(&on.device).load_file(&weights);
    assert_values(
        loaded.forward(case.tensor::<3>(on, "x"), &case.edges(on)),
        case.run(on)["out"].clone(),
    );
}

fn moves_between_devices(on: &On) {
    let (case, elsewhere) = (case(), On::reference(DType::F32));
    let (conv, edges) = (
        case.layer(&elsewhere).valid(),
        case.edges(&elsewhere).with_pseudo(case.tensor::<2>(&elsewhere, "pseudo").inner()).unwrap(),
    );
    let right = conv.forward(case.tensor::<3>(&elsewhere, "x").inner(), &edges).into_data();
    let device = on.device.clone().inner();
    assert_values(
        conv.to_device(&device)
            .forward(case.tensor::<3>(on, "x").inner(), &edges.to_device(&device)),
        right,
    );
}

fn one_graph_serves_training_and_evaluation(on: &On) {
    let case = Case { frozen: vec!["pseudo"], ..case() };
    let (conv, edges, x) = (case.layer(on), case.edges(on), case.tensor::<3>(on, "x"));
    let (evaluated, trained): (Tensor<3>, _) =
        (conv.valid().forward(x.clone().inner(), &edges), conv.forward(x, &edges));
    assert!(trained.is_tracked() && !evaluated.is_autodiff());
    assert_values(evaluated, trained.into_data());
}

fn works_under_gradient_checkpointing(on: &On) {
    let checkpointing = On { device: on.device.clone().gradient_checkpointing(), ..on.clone() };
    assert_same_bits("checkpointing", &case().run(&checkpointing), &case().run(on));
}

fn a_frozen_layer_passes_gradients_on(on: &On) {
    let case = case();
    let (conv, x) = (case.layer(on).no_grad(), case.tensor::<3>(on, "x"));
    let gradients = (conv.forward(x.clone(), &case.edges(on))
        * case.tensor(on, "grad_out").detach())
    .sum()
    .backward();
    assert!(conv.weight.grad(&gradients).is_none());
    assert_values(x.grad(&gradients).unwrap(), case.run(on)["grad.x"].clone());
}

/// The threads race to make the plans, and each takes its own gradients.
/// Each thread trains a fork, because Burn's autodiff can deadlock on tracked tensors that are shared.
fn one_layer_serves_many_threads(on: &On) {
    let case = Case { frozen: vec!["pseudo"], ..case() };
    let (conv, edges) = (case.layer(on), case.edges(on));
    let shared = conv.valid();
    let step = |own: SplineConv| {
        let x = case.tensor::<3>(on, "x");
        let out = shared.forward(x.clone().inner(), &edges);
        let gradients = own.forward(x, &edges).sum().backward();
        [out, own.weight.grad(&gradients).unwrap()].map(|all| all.into_data().as_bytes().to_vec())
    };
    let forks = [(); 6].map(|()| conv.clone().fork(&on.device));
    let all = std::thread::scope(|scope| {
        forks.map(|own| scope.spawn(move || step(own))).map(|thread| thread.join().unwrap())
    });
    let right = step(conv);
    assert!(all.iter().all(|results| *results == right));
}
