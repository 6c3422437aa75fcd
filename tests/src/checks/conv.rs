//! SplineConv's values and gradients.

use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use burn::tensor::{DType, TensorData};
use burn_spline::{Aggregation, Edges, Spline, SplineConvConfig};
use burn_spline_graph::{Coordinates, Loops, window_edges};

use super::conv_case::{AGGREGATIONS, Case, Sizes};
use crate::support::*;

checks![
    matches_pyg,
    matches_the_plain_version,
    matches_it_on_large_graphs,
    matches_it_on_wide_layers,
    matches_it_around_hubs,
    matches_it_in_other_float_types,
    sums_half_floats_in_full_precision,
    equals_conv2d_on_a_pixel_grid,
    max_gives_the_gradient_to_the_first_of_equals,
    max_keeps_negative_messages_and_nan,
    nan_stays_with_its_own_targets,
    the_same_step_gives_the_same_bits,
];

fn matches_pyg(on: &On) {
    for spline in FIXTURE_SPLINES {
        for (name, aggregation) in ["sum", "mean", "max"].into_iter().zip(AGGREGATIONS) {
            let (name, tensors) =
                (format!("conv-{spline}-{name}"), pyg_case(&format!("conv-{spline}-{name}")));
            let case =
                Case { spline: spline_of(&tensors), aggregation, tensors, frozen: Vec::new() };
            assert_results(&name, &case.run(on), &case.tensors, tolerance(on.dtype));
            if spline == "linear" {
                assert_results(
                    &format!("plain {name}"),
                    &case.run_plain(on),
                    &case.tensors,
                    tolerance(on.dtype),
                );
            }
        }
    }
}

fn matches_the_plain_version(on: &On) {
    // Burn's products round equal messages apart in f32, and so send a maximum's gradient elsewhere.
    let on = &on.with(if on.target == Target::Plain { DType::F64 } else { on.dtype });
    for seed in on.seeds(48) {
        let mut random = Random::new(seed);
        let (spline, sources) = (random.spline(16), random.pick(&[1, 2, 7, 32, 33, 67]));
        let sizes = Sizes {
            items: random.pick(&[1, 1, 3]),
            nodes: [sources, random.pick(&[sources, sources, 1, 41])],
            edges: random.pick(&[1, 5, 63, 65, 130]),
            channels: [random.pick(&AWKWARD_WIDTHS), random.pick(&AWKWARD_WIDTHS[..12])],
        };
        let mut case = Case::random(&mut random, spline, AGGREGATIONS[seed as usize % 3], sizes);
        case.tensors.remove(random.pick(&["", "", "lin.weight", "bias"]));
        let frozen: [&[_]; 6] = [
            &[],
            &[],
            &["pseudo"],
            &["x", "pseudo"],
            &["weight", "bias"],
            &["x", "weight", "lin.weight"],
        ];
        case.frozen = random.pick(&frozen).to_vec();
        if case.aggregation == Aggregation::Max {
            let pseudo = random.distinct_coordinates(sizes.edges, case.spline.dims());
            case.tensors.insert("pseudo".into(), pseudo);
        }
        case.compare(on, seed);
    }
}

/// Enough work for several blocks, groups of rows and threads, summing first and multiplying first.
fn matches_it_on_large_graphs(on: &On) {
    let cases = [
        (Aggregation::Mean, 2, Sizes { items: 2, ..Sizes::new(900, 2500, [5, 3]) }),
        (Aggregation::Sum, 2, Sizes { items: 2, ..Sizes::new(600, 1100, [70, 2]) }),
        (Aggregation::Max, 2, Sizes { items: 2, ..Sizes::new(800, 2500, [6, 5]) }),
        (Aggregation::Sum, 700, Sizes::new(300, 4000, [3, 4])),
    ];
    for (seed, (aggregation, knots, sizes)) in (0..).zip(cases) {
        let mut case = Case::random(
            &mut Random::new(seed),
            Spline::new(&[knots], &[true], 1).unwrap(),
            aggregation,
            sizes,
        );
        // A knot then lies between every two coordinates, and f32 cannot tell on which side.
        case.frozen.extend((knots > 7).then_some("pseudo"));
        case.compare(on, seed);
    }
}

/// Weight rows too large to pack at once.
fn matches_it_on_wide_layers(on: &On) {
    for (seed, aggregation) in (0..).zip(AGGREGATIONS) {
        let spline = Spline::new(&[3], &[true], 1).unwrap();
        Case::random(
            &mut Random::new(seed),
            spline,
            aggregation,
            Sizes::new(9, 14, [[150, 260], [520, 70], [200, 190]][seed as usize]),
        )
        .compare(on, seed);
    }
}

/// Most edges reach one node, or leave it, and so are split among several cubes on a GPU.
fn matches_it_around_hubs(on: &On) {
    for (seed, aggregation) in (0..).zip(AGGREGATIONS) {
        let mut random = Random::new(seed);
        let mut case = Case::random(
            &mut random,
            Spline::new(&[3], &[true], 1).unwrap(),
            aggregation,
            Sizes { items: 2, ..Sizes::new(70, 7000, [4, 3]) },
        );
        let ends = case.tensors["edge_index"].iter::<i64>().enumerate();
        let ends =
            ends.map(|(place, node)| if (place < 7000) == (place % 2 == 0) { 37 } else { node });
        case.tensors.insert("edge_index".into(), TensorData::new(ends.collect(), [2, 7000]));
        case.compare(on, seed);
    }
}

fn matches_it_in_other_float_types(on: &On) {
    for on in on.other_float_types() {
        for (seed, aggregation) in (0..).zip(AGGREGATIONS) {
            // A maximum has no near ties when no node has two edges.
            let mut case = Case::small(
                aggregation,
                Sizes::new(20, if aggregation == Aggregation::Max { 1 } else { 90 }, [8, 19]),
            );
            case.frozen.extend((seed == 1).then_some("pseudo"));
            case.compare(&on, seed);
        }
    }
}

/// In 16 bits, a running sum of ones would stop at 2,048 or at 256.
fn sums_half_floats_in_full_precision(on: &On) {
    let halves = on.other_float_types().into_iter().filter(|on| on.dtype != DType::F64);
    for on in halves.chain([on.clone()]) {
        let mut case = Case::small(Aggregation::Sum, Sizes::new(1, 4096, [1, 1]));
        case.tensors.retain(|name, _| name != "lin.weight" && name != "bias");
        for name in ["x", "weight", "grad_out"] {
            case.tensors.insert(
                name.into(),
                TensorData::ones::<f32, _>(case.tensors[name].shape().clone()),
            );
        }
        let results = case.run(&on);
        for name in ["out", "grad.x"] {
            assert_eq!(results[name].dtype(), on.dtype);
            assert_close(name, &results[name], &TensorData::from([[[4096.0]]]), 1e-5);
        }
    }
}

fn equals_conv2d_on_a_pixel_grid(on: &On) {
    let ([rows, columns], mut random) = ([6, 7], Random::new(0));
    let pixels: Vec<[u32; 2]> =
        (0..rows * columns).map(|at| [(at / columns) as u32, (at % columns) as u32]).collect();
    let ends = window_edges(&pixels, [2, 2], Loops::With);
    // The first dimension varies fastest in the weight, as the column does in an image's kernel.
    let places = points(pixels.iter().map(|&[row, column]| [column as f32, row as f32]));
    let pseudo = Coordinates::cartesian().of(&places, &ends).unwrap();
    let (sources, targets): (Vec<u32>, Vec<u32>) = ends.into_iter().map(<(_, _)>::from).unzip();
    let edges =
        Edges::from_slices(&sources, &targets, pseudo.values(), 2, pixels.len(), &on.device)
            .unwrap();
    let config = SplineConvConfig::new(3, 4, Spline::new(&[5, 5], &[true; 2], 1).unwrap());
    let conv = config.with_aggregation(Aggregation::Sum).with_root_weight(false).init(&on.device);

    let (images, reference) = (random.values(&[2, 3, rows, columns]), On::reference(DType::F32));
    let kernel = reference.floats::<3>(conv.weight.to_data()).swap_dims(0, 2).reshape([4, 3, 5, 5]);
    let right = conv2d(
        reference.floats(images.clone()),
        kernel,
        None,
        ConvOptions::new([1; 2], [2; 2], [1; 2], 1),
    );
    let ours = conv
        .forward(on.floats::<4>(images).reshape([2, 3, rows * columns]).swap_dims(1, 2), &edges);
    assert_values(ours.swap_dims(1, 2).reshape([2, 4, rows, columns]), right.into_data());
}

/// A layer that passes its one channel through, on edges from each of `x` to a single target.
fn passing_through(aggregation: Aggregation, x: &[f32], index: TensorData, targets: usize) -> Case {
    let edges = index.shape()[1];
    let mut case = Case::small(
        aggregation,
        Sizes { nodes: [x.len(), targets], ..Sizes::new(0, edges, [1, 1]) },
    );
    case.tensors.retain(|name, _| name != "bias" && name != "lin.weight");
    case.tensors.extend([
        ("x".into(), TensorData::new(x.to_vec(), [x.len(), 1])),
        ("edge_index".into(), index),
        ("pseudo".into(), TensorData::full([edges, 2], 0.125)),
        ("weight".into(), TensorData::ones::<f32, _>([12, 1, 1])),
        ("grad_out".into(), TensorData::ones::<f32, _>([targets, 1])),
    ]);
    case
}

fn max_gives_the_gradient_to_the_first_of_equals(on: &On) {
    let results =
        passing_through(Aggregation::Max, &[2.0, 1.0, 2.0], [[1, 2, 0], [0, 0, 0]].into(), 1)
            .run(on);
    assert_close("the gradient", &results["grad.x"], &[[0.0], [0.0], [1.0]].into(), 1e-6);
}

fn max_keeps_negative_messages_and_nan(on: &On) {
    let results = passing_through(
        Aggregation::Max,
        &[-2.0, -1.0, f32::NAN, 5.0],
        [[0, 1, 3, 2, 3], [0, 0, 2, 2, 2]].into(),
        3,
    )
    .run(on);
    assert_close("the output", &results["out"], &[[-1.0], [0.0], [f32::NAN]].into(), 1e-6);
}

fn nan_stays_with_its_own_targets(on: &On) {
    let results = passing_through(
        Aggregation::Mean,
        &[1.0, f32::NAN, 3.0, f32::INFINITY],
        [[0, 2, 1], [0, 0, 1]].into(),
        3,
    )
    .run(on);
    assert_close("the output", &results["out"], &[[2.0], [f32::NAN], [0.0]].into(), 1e-6);
}

fn the_same_step_gives_the_same_bits(on: &On) {
    for aggregation in AGGREGATIONS {
        let case = Case::small(aggregation, Sizes::new(90, 700, [4, 3]));
        assert_same_bits("a second run", &case.run(on), &case.run(on));
    }
}
