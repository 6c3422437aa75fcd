//! Random graphs with the shapes of published uses of SplineConv.

use std::f64::consts::TAU;

use delaunator::{Point, triangulate};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rand_distr::{Pareto, UnitSphere};
use rstar::RTree;
use rstar::primitives::GeomWithData;

type EdgeList = Vec<[usize; 2]>;

#[derive(Default)]
pub struct Graph {
    pub nodes: usize,
    pub edges: EdgeList,
    pub pseudo: Vec<f32>,
}

/// A triangulated sphere with as many vertices as a FAUST body.
pub fn mesh(rng: &mut StdRng) -> Graph {
    let mut points: Vec<[f64; 3]> = UnitSphere.sample_iter(rng).take(6889).collect();
    // Projecting from the pole turns the convex hull into a Delaunay triangulation.
    let (mut edges, hull) = delaunay(
        &points.iter().map(|&[x, y, z]| [x / (1.0 - z), y / (1.0 - z)]).collect::<Vec<_>>(),
    );
    edges.extend(hull.into_iter().map(|node| [node, points.len()]));
    points.push([0.0, 0.0, 1.0]);
    cartesian(&points, undirected(edges))
}

/// A batch of MNIST superpixel graphs.
pub fn superpixels(rng: &mut StdRng) -> Graph {
    batch(64, || {
        let points = cloud::<2>(rng, 75);
        cartesian(&points, nearest(&points, 18))
    })
}

/// The same under polar coordinates.
pub fn polar(rng: &mut StdRng) -> Graph {
    batch(64, || {
        let points = cloud::<2>(rng, 75);
        let edges = nearest(&points, 18);
        let offsets = edges
            .iter()
            .map(|&[source, target]| [0, 1].map(|d| points[target][d] - points[source][d]));
        let longest = offsets.clone().map(|[x, y]| x.hypot(y)).fold(0.0, f64::max);
        let pseudo =
            offsets.flat_map(|[x, y]| [x.hypot(y) / longest, (y.atan2(x) / TAU).rem_euclid(1.0)]);
        Graph { nodes: points.len(), pseudo: pseudo.map(|u| u as f32).collect(), edges }
    })
}

/// Cora's size, with heavy-tailed degrees, and the target's degree as the coordinate.
pub fn citation(rng: &mut StdRng) -> Graph {
    let nodes = 2708;
    let weights: Vec<f64> = Pareto::new(1.0, 2.0)
        .expect("both are positive")
        .sample_iter(&mut *rng)
        .take(nodes)
        .collect();
    let pick = WeightedIndex::new(weights).expect("all are positive");
    let mut edges: EdgeList = (0..5278).map(|_| [pick.sample(rng), pick.sample(rng)]).collect();
    edges.extend(edges.clone().into_iter().map(|[source, target]| [target, source]));
    let mut degrees = vec![0.0_f32; nodes];
    edges.iter().for_each(|&[_, target]| degrees[target] += 1.0);
    let largest = degrees.iter().copied().fold(0.0, f32::max);
    Graph {
        nodes,
        pseudo: edges.iter().map(|&[_, target]| degrees[target] / largest).collect(),
        edges,
    }
}

/// An event camera's stream, in time order, joined in space and time with coordinates in space.
pub fn events(rng: &mut StdRng) -> Graph {
    let mut points = cloud::<3>(rng, 50_000);
    points.sort_by(|a, b| a[2].total_cmp(&b[2]));
    cartesian(&points.iter().map(|&[x, y, _]| [x, y]).collect::<Vec<_>>(), nearest(&points, 16))
}

/// A cloud of points in `D` dimensions.
pub fn points<const D: usize>(rng: &mut StdRng) -> Graph {
    let points = cloud::<D>(rng, 10_000);
    cartesian(&points, nearest(&points, 16))
}

/// A batch of triangulated keypoints, as in graph matching.
pub fn keypoints(rng: &mut StdRng) -> Graph {
    batch(8, || {
        let points = cloud::<2>(rng, 20);
        cartesian(&points, undirected(delaunay(&points).0))
    })
}

/// A batch of short pen strokes.
pub fn strokes(rng: &mut StdRng) -> Graph {
    batch(64, || {
        cartesian(&cloud::<2>(rng, 8), undirected((0..7).map(|node| [node, node + 1]).collect()))
    })
}

/// One node joined both ways to all others.
pub fn hub(rng: &mut StdRng) -> Graph {
    cartesian(&cloud::<2>(rng, 100_001), undirected((1..=100_000).map(|node| [0, node]).collect()))
}

fn cloud<const D: usize>(rng: &mut StdRng, size: usize) -> Vec<[f64; D]> {
    (0..size).map(|_| std::array::from_fn(|_| rng.random())).collect()
}

fn nearest<const D: usize>(points: &[[f64; D]], k: usize) -> EdgeList {
    let tree = RTree::bulk_load(
        points.iter().zip(0..).map(|(&point, node)| GeomWithData::new(point, node)).collect(),
    );
    let incoming = |(point, target)| {
        tree.nearest_neighbor_iter(point).skip(1).take(k).map(move |source| [source.data, target])
    };
    points.iter().zip(0..).flat_map(incoming).collect()
}

/// The sides of the triangles, and the hull.
fn delaunay(points: &[[f64; 2]]) -> (EdgeList, Vec<usize>) {
    let result = triangulate(&points.iter().map(|&[x, y]| Point { x, y }).collect::<Vec<_>>());
    (
        result
            .triangles
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .collect(),
        result.hull,
    )
}

fn undirected(edges: EdgeList) -> EdgeList {
    let mut edges: EdgeList = edges.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn cartesian<const D: usize>(points: &[[f64; D]], edges: EdgeList) -> Graph {
    let positions =
        burn_spline_graph::Table::from_rows(points.iter().map(|point| point.map(|at| at as f32)));
    let ends: Vec<_> = edges.iter().map(|ends| ends.map(|node| node as u32)).collect();
    let pseudo =
        burn_spline_graph::cartesian(&positions, &ends).expect("the edges join these points");
    Graph { nodes: points.len(), edges, pseudo: pseudo.values().to_vec() }
}

fn batch(count: usize, mut make: impl FnMut() -> Graph) -> Graph {
    let mut all = Graph::default();
    for Graph { nodes, edges, pseudo } in (0..count).map(|_| make()) {
        all.edges.extend(edges.into_iter().map(|ends| ends.map(|node| node + all.nodes)));
        all.pseudo.extend(pseudo);
        all.nodes += nodes;
    }
    all
}
