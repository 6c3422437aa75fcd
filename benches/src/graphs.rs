//! Random graphs with the shapes of published uses of SplineConv.

use burn_spline::Aggregation::Sum;
use burn_spline_graph::*;
use delaunator::{Point, triangulate};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rand_distr::{Pareto, UnitSphere};

const VALID: &str = "a workload is a valid graph";

pub struct Graph {
    pub nodes: usize,
    pub edges: EdgeList,
    pub pseudo: Table,
}

/// A triangulated sphere with as many vertices as a FAUST body.
pub fn mesh(rng: &mut StdRng) -> Graph {
    let mut points: Vec<[f64; 3]> = UnitSphere.sample_iter(rng).take(6889).collect();
    // Projecting from the pole turns the convex hull into a Delaunay triangulation.
    let flat = points.iter().map(|&[x, y, z]| Point { x: x / (1.0 - z), y: y / (1.0 - z) });
    let result = triangulate(&flat.collect::<Vec<_>>());
    let sides =
        result.triangles.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let edges = sides.chain(result.hull.iter().map(|&node| [node, points.len()]));
    let edges = undirected(edges.map(|ends| ends.map(|node| node as u32)), points.len() + 1);
    points.push([0.0, 0.0, 1.0]);
    let positions = Table::from_rows(points.iter().map(|point| point.map(|at| at as f32)));
    cartesian(&Points::new(positions).expect(VALID), edges)
}

/// A batch of MNIST superpixel graphs.
pub fn superpixels(rng: &mut StdRng) -> Graph {
    let points = clouds(rng, 64, 75, 2);
    cartesian(&points, nearest(&points, 18))
}

/// The same under polar coordinates.
pub fn polar(rng: &mut StdRng) -> Graph {
    let points = clouds(rng, 64, 75, 2);
    under(Coordinates::polar(), &points, nearest(&points, 18))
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
    let mut edges: EdgeList =
        (0..5278).map(|_| [(); 2].map(|()| pick.sample(rng) as u32)).collect();
    edges.extend(edges.clone().into_iter().map(|[source, target]| [target, source]));
    let degrees = Membership::from_sizes(&[nodes])
        .and_then(|all| target_degree(&edges, &all, Scale::PerGraph));
    Graph { nodes, pseudo: degrees.expect(VALID), edges }
}

/// An event camera's stream, in time order, joined in space and time with coordinates in space.
pub fn events(rng: &mut StdRng) -> Graph {
    let mut events: Vec<[f32; 3]> = (0..50_000).map(|_| rng.random()).collect();
    events.sort_by(|a, b| a[2].total_cmp(&b[2]));
    let events = Points::new(Table::from_rows(events)).expect(VALID);
    cartesian(
        &events.table().columns(0..2).and_then(Points::new).expect(VALID),
        nearest(&events, 16),
    )
}

/// A cloud of points in `D` dimensions.
pub fn points<const D: usize>(rng: &mut StdRng) -> Graph {
    let points = clouds(rng, 1, 10_000, D);
    cartesian(&points, nearest(&points, 16))
}

/// A batch of triangulated keypoints, as in graph matching.
pub fn keypoints(rng: &mut StdRng) -> Graph {
    let points = clouds(rng, 8, 20, 2);
    cartesian(&points, delaunay_edges(&points).expect(VALID))
}

/// A batch of short pen strokes.
pub fn strokes(rng: &mut StdRng) -> Graph {
    let steps = (0..64 * 8).filter(|node| node % 8 < 7).map(|node| [node, node + 1]);
    cartesian(&clouds(rng, 64, 8, 2), undirected(steps, 64 * 8))
}

/// One node joined both ways to all others.
pub fn hub(rng: &mut StdRng) -> Graph {
    cartesian(&clouds(rng, 1, 100_001, 2), undirected((1..=100_000).map(|node| [0, node]), 100_001))
}

/// The mesh in the file that the variable `MESH` names.
pub fn scan(_: &mut StdRng) -> Graph {
    let path = std::env::var_os("MESH").expect("MESH names a mesh file");
    let mesh = read::read_mesh(path).expect("MESH names a mesh file");
    let edges = mesh.edges().expect(VALID);
    cartesian(&Points::new(mesh.positions).expect(VALID), edges)
}

/// A path of six nodes.
pub fn path(rng: &mut StdRng) -> Graph {
    cartesian(&clouds(rng, 1, 6, 2), undirected((0..5).map(|node| [node, node + 1]), 6))
}

/// `N` points in a plane, in clouds of a thousand, with 16 edges each.
pub fn crowd<const N: usize>(rng: &mut StdRng) -> Graph {
    let points = clouds(rng, N / 1000, 1000, 2);
    cartesian(&points, nearest(&points, 16))
}

/// `count` clouds of `size` points in the unit cube.
pub fn clouds(rng: &mut StdRng, count: usize, size: usize, dims: usize) -> Points {
    let positions =
        Table::new(rng.random_iter().take(count * size * dims).collect(), dims).expect(VALID);
    Membership::from_sizes(&vec![size; count])
        .and_then(|sizes| Points::batched(positions, sizes))
        .expect(VALID)
}

fn nearest(points: &Points, k: usize) -> EdgeList {
    knn_edges(points, k, Loops::Without).expect(VALID)
}

fn undirected(edges: impl Iterator<Item = [u32; 2]>, nodes: usize) -> EdgeList {
    Links::new(edges.collect(), nodes)
        .and_then(|links| links.undirected(Sum))
        .expect(VALID)
        .into_edges()
}

fn cartesian(points: &Points, edges: EdgeList) -> Graph {
    under(Coordinates::cartesian(), points, edges)
}

fn under(coordinates: Coordinates, points: &Points, edges: EdgeList) -> Graph {
    Graph {
        nodes: points.table().len(),
        pseudo: coordinates.of(points, &edges).expect(VALID),
        edges,
    }
}
