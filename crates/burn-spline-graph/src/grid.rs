use crate::EdgeList;

/// Joins each of `pixels`, given as row and column, to the others that are at most `reach` rows
/// and columns away: a reach of 1 gives the eight neighbours. The edges are ordered by source.
pub fn window_edges(pixels: &[[u32; 2]], reach: u32) -> EdgeList {
    let mut sorted: Vec<([u32; 2], u32)> = pixels.iter().copied().zip(0..).collect();
    sorted.sort_unstable();
    let mut edges = EdgeList::new();
    for (&[row, column], source) in pixels.iter().zip(0..) {
        let (left, right) = (column.saturating_sub(reach), column.saturating_add(reach));
        let mut rest =
            &sorted[sorted.partition_point(|&([other, _], _)| other < row.saturating_sub(reach))..];
        while let Some(&([other_row, _], _)) =
            rest.first().filter(|([other, _], _)| *other <= row.saturating_add(reach))
        {
            let (line, later) =
                rest.split_at(rest.partition_point(|&([other, _], _)| other == other_row));
            let window = line[line.partition_point(|&([_, other], _)| other < left)..]
                .iter()
                .take_while(|([_, other], _)| *other <= right);
            edges.extend(
                window
                    .filter(|&&(_, target)| target != source)
                    .map(|&(_, target)| [source, target]),
            );
            rest = later;
        }
    }
    edges
}
