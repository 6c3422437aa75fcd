//! Edges between pixels.

use burn_spline::Error;

use super::{EdgeList, Loops};
use crate::membership::check_nodes;

/// Joins each of `pixels`, given as row and column, to those that are at most `reach` rows and
/// columns away: `[1, 1]` gives the eight neighbours, and `[2, 2]` a window of 5 × 5. The edges are
/// ordered by source.
pub fn window_edges(pixels: &[[u32; 2]], [down, across]: [u32; 2], loops: Loops) -> EdgeList {
    let mut sorted: Vec<([u32; 2], u32)> = pixels.iter().copied().zip(0..).collect();
    sorted.sort_unstable();
    let mut edges = EdgeList::new();
    for (&[row, column], source) in pixels.iter().zip(0..) {
        let (left, right) = (column.saturating_sub(across), column.saturating_add(across));
        let mut rest =
            &sorted[sorted.partition_point(|&([other, _], _)| other < row.saturating_sub(down))..];
        while let Some(&([other_row, _], _)) =
            rest.first().filter(|([other, _], _)| *other <= row.saturating_add(down))
        {
            let (line, later) =
                rest.split_at(rest.partition_point(|&([other, _], _)| other == other_row));
            let window = line[line.partition_point(|&([_, other], _)| other < left)..]
                .iter()
                .take_while(|([_, other], _)| *other <= right);
            let targets = window
                .map(|&(_, target)| target)
                .filter(|&target| loops == Loops::With || target != source);
            edges.extend(targets.map(|target| [source, target]));
            rest = later;
        }
    }
    edges
}

/// [`window_edges`] for every pixel of an image, numbered row by row. PyG's `grid` has a reach of
/// `[1, 1]`, with loops.
pub fn grid_edges(
    [height, width]: [u32; 2],
    reach: [u32; 2],
    loops: Loops,
) -> Result<EdgeList, Error> {
    check_nodes("shape", (height as usize).saturating_mul(width as usize))?;
    let pixels: Vec<_> = (0..height * width).map(|pixel| [pixel / width, pixel % width]).collect();
    Ok(window_edges(&pixels, reach, loops))
}
