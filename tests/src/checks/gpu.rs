//! What the GPU kernels launch and allocate.

use std::collections::HashSet;

use burn::tensor::{DType, Tensor};
use burn_spline::{Aggregation, LstmConfig, Spline, SplineConvConfig, try_spline_weighting};
use burn_spline_cube::inspect::{Launch, TILINGS, Trace, force_tiling, watch};

use super::conv_case::{AGGREGATIONS, Case, Sizes};
use super::recurrent_case;
use crate::support::*;

checks![
    every_tiling_gives_the_same_bits,
    a_prepared_step_takes_few_launches,
    other_edge_counts_compile_and_tune_nothing,
    a_hub_is_shared_among_cubes,
    a_recurrent_layer_takes_at_most_a_launch_a_step,
    goes_past_one_grid_dimension,
    refuses_what_32_bits_cannot_address,
];

/// On a coarse kernel, these take the two kinds of product.
const PRODUCTS: [(Aggregation, &str); 2] =
    [(Aggregation::Mean, "node_products"), (Aggregation::Max, "edge_products")];

fn traced(on: &On, work: impl FnOnce()) -> Trace {
    on.device.sync().unwrap();
    watch(false, || {
        work();
        on.device.sync().unwrap();
    })
}

fn count(launches: &[Launch], name: &str) -> usize {
    launches.iter().filter(|launch| launch.name == name).count()
}

fn every_tiling_gives_the_same_bits(on: &On) {
    for (aggregation, _) in PRODUCTS {
        let case = Case::small(aggregation, Sizes::new(70, 500, [37, 20]));
        force_tiling(Some(0));
        let first = case.run(on);
        for tiling in (1..TILINGS).map(Some).chain([None]) {
            force_tiling(tiling);
            assert_same_bits(&format!("tiling {tiling:?}"), &case.run(on), &first);
        }
    }
}

fn a_prepared_step_takes_few_launches(on: &On) {
    for aggregation in AGGREGATIONS {
        let case = Case::small(aggregation, Sizes::new(600, 3000, [4, 3]));
        let (conv, edges, x) = (case.layer(on), case.edges(on), case.tensor::<3>(on, "x"));
        let (_planned, mut out, mut gradients) =
            (conv.forward(x.clone(), &edges).backward(), None, None);
        let forward = traced(on, || out = Some(conv.forward(x, &edges)));
        let backward = traced(on, || gradients = out.as_ref().map(Tensor::backward));
        assert!(
            (1..=4).contains(&forward.launches.len()) && (1..=8).contains(&backward.launches.len())
        );
    }
}

fn other_edge_counts_compile_and_tune_nothing(on: &On) {
    force_tiling(None);
    for (aggregation, product) in PRODUCTS {
        let step = |nodes, edges| {
            let case = Case::small(aggregation, Sizes::new(nodes, edges, [4, 3]));
            traced(on, || _ = case.run(on)).launches
        };
        let known: HashSet<_> = step(600, 3000).iter().map(|launch| launch.kernel.id()).collect();
        for launches in [step(700, 9001), step(3, 2), step(40, 333)] {
            assert!(launches.iter().all(|launch| known.contains(&launch.kernel.id())));
            // Tuning would try every tiling, many times.
            assert_eq!(count(&launches, product), 2);
        }
    }
}

fn a_hub_is_shared_among_cubes(on: &On) {
    let by_node: &[_] = &["spread_heats"];
    for (knots, kernels) in [(1, by_node), (40, &["edge_products", "term_outers", "settle_heats"])]
    {
        let (spline, sizes) =
            (Spline::new(&[knots], &[false], 1).unwrap(), Sizes::new(1, 100_000, [4, 3]));
        let case = Case {
            frozen: vec!["pseudo"],
            ..Case::random(&mut Random::new(0), spline, Aggregation::Mean, sizes)
        };
        let launches = traced(on, || case.compare(on, 0)).launches;
        for &kernel in kernels {
            assert!(
                launches.iter().any(|launch| launch.name == kernel && launch.cubes > 3),
                "{kernel}"
            );
        }
    }
}

fn a_recurrent_layer_takes_at_most_a_launch_a_step(on: &On) {
    for (hidden, loops, steps) in [(128, 1, 0), (129, 0, 6)] {
        let config = LstmConfig::new(2, hidden);
        let case = recurrent_case::Case::new(true, config, [2, 6], &mut Random::new(0));
        let launches = traced(on, || _ = case.run(on)).launches;
        let kernels = [
            "sequence_forward",
            "sequence_backward",
            "step_forward",
            "step_backward",
            "dense_product",
        ];
        assert_eq!(kernels.map(|name| count(&launches, name)), [loops, loops, steps, steps, 5]);
    }
}

/// WebGPU allows 65,535 cubes in a dimension, and there is one for each weight row.
fn goes_past_one_grid_dimension(on: &On) {
    let spline = Spline::new(&[65, 33, 33], &[true; 3], 1).unwrap();
    let case = Case {
        frozen: vec!["pseudo"],
        ..Case::random(&mut Random::new(0), spline, Aggregation::Sum, Sizes::new(9, 300, [1, 1]))
    };
    assert!(traced(on, || case.compare(on, 0)).launches.iter().any(|launch| launch.cubes > 65_535));
}

fn refuses_what_32_bits_cannot_address(on: &On) {
    let (case, device) =
        (Case::small(Aggregation::Mean, Sizes::new(6, 20, [4, 3])), &on.device.clone().inner());
    let conv = SplineConvConfig::new(4, 3, case.spline.clone()).init(device);
    let huge = Tensor::<3>::ones([1, 1, 4], (device, DType::F32)).expand([100_000_000, 6, 4]);
    assert_refused(conv.try_forward(huge, &case.edges(on)), &["`x`", "on a GPU", "2147483647"]);
    let (x, basis) = (
        Tensor::<2>::ones([1, 1], device).expand([1 << 26, 64]),
        Tensor::<2>::ones([1, 1], device).expand([1 << 26, 1]),
    );
    let index = Tensor::<2, _>::zeros([1, 1], device).expand([1 << 26, 1]);
    assert_refused(
        try_spline_weighting(x, Tensor::ones([1, 64, 1], device), basis, index),
        &["`x`", "on a GPU"],
    );
}
