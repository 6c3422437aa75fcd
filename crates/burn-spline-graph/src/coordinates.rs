use burn_spline::Error;

use crate::Table;
use crate::graph::check_ends;

/// PyG's `Cartesian`: each edge's source minus its target, scaled so that the graph's largest
/// offset reaches 0 or 1. Where all offsets are zero, every coordinate is 0.5.
pub fn cartesian(positions: &Table, edges: &[[u32; 2]]) -> Result<Table, Error> {
    check_ends(edges, positions.len())?;
    let offset = |&[source, target]: &[u32; 2]| {
        positions.row(source).iter().zip(positions.row(target)).map(|(from, to)| from - to)
    };
    let offsets: Vec<f32> = edges.iter().flat_map(offset).collect();
    if let Some(place) = offsets.iter().position(|offset| !offset.is_finite()) {
        let given =
            format!("an offset of {} at edge {}", offsets[place], place / positions.width());
        return Err(Error::argument("positions", given, "finite numbers"));
    }
    let longest =
        offsets.iter().fold(f32::MIN_POSITIVE, |longest, offset| longest.max(offset.abs()));
    Table::new(
        offsets.into_iter().map(|offset| offset / longest / 2.0 + 0.5).collect(),
        positions.width(),
    )
}
