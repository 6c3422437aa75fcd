//! What SplineConv takes, and what it refuses.

use std::sync::Mutex;

use burn::module::Param;
use burn::tensor::{DType, Tensor, TensorData};
use burn_spline::{Aggregation, Edges, Spline, SplineConvConfig};

use super::conv_case::{AGGREGATIONS, Case, Sizes};
use crate::support::*;

checks![
    no_edges_give_the_root_term_and_bias,
    takes_no_nodes_and_no_items,
    a_batch_is_each_of_its_items,
    takes_strided_features,
    a_rounding_error_below_zero_stays_on_its_knot,
    none_leaves_the_root_term_out,
    new_coordinates_get_a_new_plan,
    one_graph_serves_many_splines_and_aggregations,
    refuses_features_that_do_not_fit,
    refuses_graphs_and_parameters_that_do_not_fit,
    panics_at_the_line_of_its_caller,
];

fn no_edges_give_the_root_term_and_bias(on: &On) {
    for aggregation in AGGREGATIONS {
        let mut case = Case::small(aggregation, Sizes::new(5, 0, [4, 3]));
        if on.target != Target::Plain {
            assert_close(
                "the weight's gradient",
                &case.run(on)["grad.weight"],
                &TensorData::zeros::<f32, _>([12, 4, 3]),
                0.0,
            );
        }
        case.frozen = vec!["pseudo", "weight"];
        case.compare(on, 0);
    }
}

fn takes_no_nodes_and_no_items(on: &On) {
    for (items, nodes @ [_, targets], edges) in
        [(1, [0, 0], 0), (1, [0, 2], 0), (1, [2, 0], 0), (0, [2, 2], 3)]
    {
        for aggregation in [Aggregation::Mean, Aggregation::Max] {
            let case = Case::small(aggregation, Sizes { items, nodes, edges, channels: [4, 3] });
            let bias: Vec<f64> = case.tensors["bias"].iter().collect();
            let right = TensorData::new(bias.repeat(items * targets), [items, targets, 3]);
            assert_values(
                case.layer(on).forward(case.tensor::<3>(on, "x"), &case.edges(on)),
                right,
            );
            if on.target != Target::Plain {
                assert_close(
                    "the weight's gradient",
                    &case.run(on)["grad.weight"],
                    &TensorData::zeros::<f32, _>([12, 4, 3]),
                    0.0,
                );
            }
        }
    }
}

fn a_batch_is_each_of_its_items(on: &On) {
    let case = Case::small(Aggregation::Mean, Sizes { items: 3, ..Sizes::new(6, 20, [4, 3]) });
    let (conv, edges, x) = (case.layer(on), case.edges(on), case.tensor::<3>(on, "x"));
    let each = x.clone().iter_dim(0).map(|item| conv.forward(item.squeeze_dim::<2>(0), &edges));
    assert_values(conv.forward(x, &edges), Tensor::stack::<3>(each.collect(), 0).into_data());
}

fn takes_strided_features(on: &On) {
    let case = Case::small(Aggregation::Sum, Sizes::new(6, 20, [4, 3]));
    let (conv, edges, wide) =
        (case.layer(on), case.edges(on), on.floats::<3>(Random::new(0).values(&[6, 6, 12])));
    let one_row = wide.clone().slice([0..1, 0..1, 0..4]).expand([2, 6, 4]);
    for x in [
        wide.clone().slice([0..2, 0..6, 0..4]),
        wide.clone().slice([1..3, 0..6, 5..9]),
        wide.swap_dims(0, 2).slice([0..2, 0..6, 0..4]),
        one_row,
    ] {
        assert_values(
            conv.forward(x.clone(), &edges),
            conv.forward(on.floats::<3>(x.into_data()), &edges).into_data(),
        );
    }
}

fn a_rounding_error_below_zero_stays_on_its_knot(on: &On) {
    let mut conv = SplineConvConfig::new(1, 1, Spline::new(&[5], &[true], 1).unwrap())
        .with_root_weight(false)
        .init(&on.device);
    conv.weight = Param::from_data([[[10.0]], [[20.0]], [[30.0]], [[40.0]], [[50.0]]], &on.device);
    let edges =
        Edges::new(on.ints([[0, 1], [0, 1]]), on.floats::<1>([-1e-7, 1.000_001]), 2).unwrap();
    assert_values(conv.forward(on.floats::<2>([[1.0], [1.0]]), &edges), [[10.0], [50.0]]);
}

fn none_leaves_the_root_term_out(on: &On) {
    let mut case = Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3]));
    let out = case.layer(on).forward_bipartite(case.tensor::<3>(on, "x"), None, &case.edges(on));
    case.tensors.remove("lin.weight");
    assert_values(out, case.run_plain(&On::reference(DType::F64))["out"].clone());
}

fn new_coordinates_get_a_new_plan(on: &On) {
    let mut case = Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3]));
    let (conv, edges, x) = (case.layer(on), case.edges(on), case.tensor::<3>(on, "x"));
    let before = conv.forward(x.clone(), &edges).into_data();
    case.tensors.insert("pseudo".into(), Random::new(1).coordinates(20, 2));
    let moved = edges.with_pseudo(case.tensor::<2>(on, "pseudo")).unwrap();
    assert_values(
        conv.forward(x.clone(), &moved),
        case.run_plain(&On::reference(DType::F64))["out"].clone(),
    );
    assert_values(conv.forward(x, &edges), before);
}

fn one_graph_serves_many_splines_and_aggregations(on: &On) {
    let first = Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3]));
    let edges = first.edges(on);
    for (open, aggregation) in [[true, false], [true, true]]
        .into_iter()
        .flat_map(|open| AGGREGATIONS.map(|aggregation| (open, aggregation)))
    {
        let case =
            Case { spline: Spline::new(&[3, 4], &open, 1).unwrap(), aggregation, ..first.clone() };
        assert_values(
            case.layer(on).forward(case.tensor::<3>(on, "x"), &edges),
            case.run_plain(&On::reference(DType::F64))["out"].clone(),
        );
    }
}

fn refuses_features_that_do_not_fit(on: &On) {
    let (case, device) = (Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3])), &on.device);
    let (conv, edges, x) = (case.layer(on), case.edges(on), Tensor::<2>::ones([6, 4], device));
    assert_refused(
        conv.try_forward(Tensor::<2>::ones([5, 4], device), &edges),
        &["`x`", "[5, 4]", "[6, 4]"],
    );
    assert_refused(
        conv.try_forward(Tensor::<3>::ones([2, 6, 7], device), &edges),
        &["`x`", "[2, 6, 7]", "[2, 6, 4]"],
    );
    assert_refused(
        conv.try_forward(Tensor::<1>::ones([6], device), &edges),
        &["`x`", "[6]", "[N, in]"],
    );
    assert_refused(
        conv.try_forward_bipartite(x.clone(), Some(Tensor::ones([6, 5], device)), &edges),
        &["x_target", "[6, 5]", "[6, 4]"],
    );
    let elsewhere = On::reference(DType::F32).device;
    if elsewhere != *device {
        assert_refused(
            conv.try_forward(Tensor::<2>::ones([6, 4], &elsewhere), &edges),
            &["`x`", "NdArray", "edges"],
        );
    }
}

fn refuses_graphs_and_parameters_that_do_not_fit(on: &On) {
    let (case, device) = (Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3])), &on.device);
    let (conv, edges, x) = (case.layer(on), case.edges(on), Tensor::<2>::ones([6, 4], device));
    let flat = edges.with_pseudo(Tensor::<1>::zeros([20], device)).unwrap();
    assert_refused(conv.try_forward(x.clone(), &flat), &["pseudo", "[20, 1]", "[20, 2]"]);
    let bipartite = Edges::bipartite(edges.edge_index(), edges.pseudo(), 6, 9).unwrap();
    assert_refused(
        conv.try_forward(x.clone(), &bipartite),
        &["6 sources and 9 targets", "forward_bipartite"],
    );

    let [mut short, mut biased] = [conv.clone(), conv];
    short.weight = Param::from_tensor(Tensor::ones([11, 4, 3], device));
    assert_refused(short.try_forward(x.clone(), &edges), &["weight", "[11, 4, 3]", "[12, 4, 3]"]);
    biased.bias = Some(Param::from_tensor(Tensor::ones([2], device)));
    assert_refused(biased.try_forward(x.clone(), &edges), &["bias", "[2]", "[3]"]);
    let config = SplineConvConfig::new(4, 3, case.spline);
    assert_refused(
        config.clone().with_root_channels(Some(2)).init(device).try_forward(x, &edges),
        &["lin", "[2, 3]", "root_channels"],
    );
    assert_refused(
        SplineConvConfig { out_channels: 0, ..config.clone() }.try_init(device),
        &["out_channels", "at least 1"],
    );
    assert_refused(
        SplineConvConfig { in_channels: 1 << 40, ..config }.try_init(device),
        &["weights", "at most"],
    );
}

fn panics_at_the_line_of_its_caller(on: &On) {
    // The hook is the process's, so devices take turns, and other threads' panics pass through.
    static TURN: Mutex<()> = Mutex::new(());
    thread_local!(static FILE: std::cell::RefCell<Option<String>> = const { std::cell::RefCell::new(None) });
    let (case, _turn) = (Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3])), TURN.lock());
    let (conv, edges, usual) = (case.layer(on), case.edges(on), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        match panic.payload_as_str().is_some_and(|text| text.contains("[1, 99]")) {
            true => FILE.set(panic.location().map(|at| at.file().to_owned())),
            false => usual(panic),
        }
    }));
    let forward = std::panic::AssertUnwindSafe(|| {
        conv.forward(Tensor::<2>::ones([1, 99], &on.device), &edges)
    });
    assert!(std::panic::catch_unwind(forward).is_err());
    assert_eq!(FILE.take().as_deref(), Some(file!()));
}
