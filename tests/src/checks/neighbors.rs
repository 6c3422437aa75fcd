//! Nearest neighbours, and those within a radius.

use burn_spline_graph::*;

use crate::support::*;

checks![
    finds_what_torch_cluster_finds,
    finds_the_nearest_of_all,
    copes_with_coincident_and_collinear_points,
    refuses_bad_arguments
];

fn finds_what_torch_cluster_finds(_: &On) {
    let (cloud, case) = (pyg_cloud(3), graph_case("neighbors"));
    let other = batched(table(&case["other"]), &[5, 3, 4]);
    let found = [
        ("knn", knn_edges(&cloud, 4, Loops::Without)),
        ("knn-loops", knn_edges(&cloud, 4, Loops::With)),
        ("radius", radius_edges(&cloud, 0.4, 32, Loops::Without)),
        ("radius-loops", radius_edges(&cloud, 0.4, 32, Loops::With)),
        ("knn-between", knn_between(&cloud, &other, 3)),
        ("radius-between", radius_between(&cloud, &other, 0.5, 32)),
    ];
    for (name, ours) in found {
        assert_eq!(sorted(ours.unwrap()), sorted(edge_list(&case[name])), "{name}");
    }
}

/// The positions are on a lattice, so many distances are equal, to each other and to the radius.
fn finds_the_nearest_of_all(_: &On) {
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let (sizes, dims) =
            ([(); 3].map(|()| random.pick(&[0, 1, 2, 40, 150])), random.pick(&[1, 2, 3, 4, 7]));
        let cloud = batched(table(&random.indices(&[sizes.iter().sum(), dims], 9)), &sizes);
        let (most, radius) = (
            random.pick(&[0, 1, 5, 16, 70, usize::MAX]),
            random.pick(&[0.0, 1.0, 2.5, 5.0, f32::INFINITY]),
        );
        let loops = random.pick(&[Loops::With, Loops::Without]);
        let rows: Vec<_> = cloud.table().rows().collect();
        let square = |a: usize, b: usize| {
            rows[a].iter().zip(rows[b]).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
        };

        let mut right = Vec::new();
        for (nodes, target) in cloud
            .membership()
            .ranges()
            .flat_map(|nodes| nodes.clone().map(move |node| (nodes.clone(), node)))
        {
            let sources = nodes.filter(|&source| loops == Loops::With || source != target);
            let mut squares: Vec<_> = sources
                .map(|source| square(source, target))
                .filter(|&square| square < radius * radius)
                .collect();
            squares.sort_by(f32::total_cmp);
            right.extend(squares.into_iter().take(most).map(|square| (target, square)));
        }
        let edges = if radius.is_finite() {
            radius_edges(&cloud, radius, most, loops)
        } else {
            knn_edges(&cloud, most, loops)
        }
        .unwrap();
        let ours: Vec<_> = edges
            .iter()
            .map(|&[source, target]| (target as usize, square(source as usize, target as usize)))
            .collect();
        assert_eq!(ours, right, "seed {seed}");
        let graphs = cloud.membership().groups().assignment();
        assert!(
            edges.iter().all(|&[a, b]| graphs[a as usize] == graphs[b as usize]
                && (a != b || loops == Loops::With)),
            "seed {seed}"
        );
        assert!(sorted(edges).windows(2).all(|pair| pair[0] != pair[1]), "seed {seed}");
    }
}

fn copes_with_coincident_and_collinear_points(_: &On) {
    let (same, line) =
        (points(vec![[1.0; 3]; 20_000]), points((0..20_000).map(|at| [at as f32, 0.0, 0.0])));
    let edges = knn_edges(&same, 3, Loops::Without).unwrap();
    assert!(edges.len() == 60_000 && edges.iter().all(|[source, target]| source != target));
    assert_eq!(
        radius_edges(&same, 0.1, 1, Loops::With).unwrap(),
        (0..20_000).map(|node| [node; 2]).collect::<EdgeList>()
    );
    let edges = radius_edges(&line, 1.5, 32, Loops::Without).unwrap();
    assert!(
        edges.len() == 2 * 19_999
            && edges.iter().all(|&[source, target]| source.abs_diff(target) == 1)
    );
    let neighboring_floats =
        points((0..100).map(|at| [f32::from_bits(1.0_f32.to_bits() + at % 2)]));
    assert_eq!(knn_edges(&neighboring_floats, 60, Loops::With).unwrap().len(), 6000);
}

fn refuses_bad_arguments(_: &On) {
    assert_refused(radius_edges(&pyg_cloud(3), f32::NAN, 32, Loops::With), &["radius", "NaN"]);
    assert_refused(knn_between(&pyg_cloud(3), &pyg_cloud(2), 1), &["targets", "[3, 2]", "[3, 3]"]);
    assert_refused(knn_edges(&points([[0.0; 17]]), 1, Loops::With), &["17 columns", "at most 16"]);
}
