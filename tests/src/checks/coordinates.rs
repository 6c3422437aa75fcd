//! Pseudo-coordinates.

use burn_spline_graph::*;

use crate::support::*;

checks![
    are_pygs,
    are_finite_without_offsets,
    scale_each_graph_by_itself,
    take_either_direction,
    refuse_bad_arguments
];

fn are_pygs(_: &On) {
    let (case, edges) = (graph_case("coordinates"), pyg_edges());
    let kinds = [
        ("cartesian", Coordinates::cartesian().with_scale(Scale::PerBatch), 3),
        ("cartesian-fixed", Coordinates::cartesian().with_scale(Scale::Fixed(0.25)), 3),
        ("local", Coordinates::local_cartesian(), 3),
        ("polar", Coordinates::polar().with_scale(Scale::PerBatch), 2),
        ("spherical", Coordinates::spherical().with_scale(Scale::PerBatch), 3),
        ("distance", Coordinates::distance().with_scale(Scale::PerBatch), 3),
    ];
    for (name, kind, dims) in kinds {
        assert_table(name, &kind.of(&pyg_cloud(dims), &edges).unwrap(), &case[name]);
    }
    assert_table(
        "degree",
        &target_degree(&edges, pyg_cloud(3).membership(), Scale::PerBatch).unwrap(),
        &case["degree"],
    );
}

fn are_finite_without_offsets(_: &On) {
    let of = |kind: Coordinates, points: Points| {
        kind.of(&points, &[[0, 1], [1, 1]]).unwrap().values().to_vec()
    };
    assert_eq!(of(Coordinates::cartesian(), points([[1.0; 2]; 2])), [0.5; 4]);
    assert_eq!(of(Coordinates::local_cartesian(), points([[1.0; 2]; 2])), [0.5; 4]);
    assert_eq!(of(Coordinates::distance(), points([[1.0; 2]; 2])), [0.0; 2]);
    assert_eq!(of(Coordinates::polar(), points([[1.0; 2]; 2])), [0.0; 4]);
    assert_eq!(of(Coordinates::spherical(), points([[1.0; 3]; 2])), [0.0; 6]);
    assert_eq!(
        of(Coordinates::spherical(), points([[0.0; 3], [0.0, 0.0, -2.0]])),
        [1.0, 0.0, 1.0, 0.0, 0.0, 0.0]
    );
}

fn scale_each_graph_by_itself(_: &On) {
    let two = batched(Table::from_rows([[0.0], [1.0], [0.0], [4.0]]), &[2, 2]);
    let under = |kind: Coordinates| kind.of(&two, &[[1, 0], [3, 2]]).unwrap().values().to_vec();
    assert_eq!(under(Coordinates::cartesian()), [1.0, 1.0]);
    let scales = [
        (Scale::PerBatch, [0.625, 1.0]),
        (Scale::Fixed(2.0), [0.75, 1.5]),
        (Scale::Clamped(2.0), [0.75, 1.0]),
    ];
    scales.into_iter().for_each(|(scale, right)| {
        assert_eq!(under(Coordinates::cartesian().with_scale(scale)), right)
    });
}

fn take_either_direction(_: &On) {
    let (source, target) = (points([[0.0, 0.0]]), points([[0.0, 2.0]]));
    let under =
        |kind: Coordinates| kind.between(&source, &target, &[[0, 0]]).unwrap().values().to_vec();
    assert_eq!(
        [under(Coordinates::cartesian()), under(Coordinates::cartesian().reversed())],
        [[0.5, 0.0], [0.5, 1.0]]
    );
    assert_eq!(
        [under(Coordinates::polar()), under(Coordinates::polar().reversed())],
        [[1.0, 0.25], [1.0, 0.75]]
    );
}

fn refuse_bad_arguments(_: &On) {
    assert_refused(Coordinates::polar().of(&pyg_cloud(3), &[]), &["3 columns", "2 for Polar"]);
    assert_refused(Coordinates::distance().of(&pyg_cloud(3), &[[0, 38]]), &["[0, 38] at edge 0"]);
    assert_refused(
        Coordinates::distance().with_scale(Scale::Fixed(0.0)).of(&pyg_cloud(3), &[]),
        &["scale", "positive"],
    );
    assert_refused(
        Coordinates::cartesian().of(&points([[f32::MIN], [f32::MAX]]), &[[0, 1]]),
        &["too long"],
    );
}
