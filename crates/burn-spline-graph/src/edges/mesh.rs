//! Edges along the sides of triangles.

use burn_spline::{Aggregation, Error};
use burn_spline_core::parallel;
use delaunator::{Point, triangulate};

use super::{EdgeList, Links};
use crate::Points;

/// PyG's `FaceToEdge`: the sides of `faces` among `vertices`, both ways, ordered by source and then by target.
pub fn mesh_edges(faces: &[[u32; 3]], vertices: usize) -> Result<EdgeList, Error> {
    if let Some(face) =
        faces.iter().position(|face| face.iter().any(|&vertex| vertex as usize >= vertices))
    {
        return Err(Error::argument(
            "faces",
            format!("{:?} at face {face}", faces[face]),
            format!("vertices in 0..{vertices}"),
        ));
    }
    both_ways(faces.iter().copied().flat_map(sides).collect(), vertices)
}

/// The sides of each graph's Delaunay triangulation in the plane, both ways, ordered by source and
/// then by target.
///
/// Points on one line make a path. Of points that coincide, the first is triangulated and the others
/// are joined to it.
pub fn delaunay_edges(points: &Points) -> Result<EdgeList, Error> {
    let (table, graphs) = (points.table(), points.membership().ranges());
    if table.width() != 2 {
        return Err(Error::argument(
            "positions",
            format!("{} columns", table.width()),
            "2 for a triangulation",
        ));
    }
    // Adding 0 makes the two zeros one.
    let position = |node: u32| [0, 1].map(|axis| f64::from(table.row(node)[axis]) + 0.0);
    let triangulated = parallel::map_with(
        1000 * table.len(),
        graphs,
        || (),
        |(), nodes| {
            let mut nodes: Vec<_> = (nodes.start as u32..nodes.end as u32).collect();
            nodes.sort_unstable_by_key(|&node| (position(node).map(f64::to_bits), node));
            let places = || nodes.chunk_by(|&one, &other| position(one) == position(other));
            let mut edges: EdgeList =
                places().flat_map(|same| same[1..].iter().map(|&other| [same[0], other])).collect();

            let distinct: Vec<_> = places().map(|same| same[0]).collect();
            let result = triangulate(
                &distinct
                    .iter()
                    .map(|&node| position(node))
                    .map(|[x, y]| Point { x, y })
                    .collect::<Vec<_>>(),
            );
            edges.extend(
                result
                    .triangles
                    .as_chunks()
                    .0
                    .iter()
                    .flat_map(|face| sides(face.map(|point| distinct[point]))),
            );
            edges.extend(result.hull.windows(2).map(|ends| [distinct[ends[0]], distinct[ends[1]]]));
            edges
        },
    );
    both_ways(triangulated.concat(), table.len())
}

fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

fn both_ways(edges: EdgeList, nodes: usize) -> Result<EdgeList, Error> {
    Ok(Links::new(edges, nodes)?.undirected(Aggregation::Sum)?.into_edges())
}
