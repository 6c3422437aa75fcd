//! Geomview's OFF, as ModelNet has it.

use burn_spline::Error;

use super::mesh::{Mesh, add_polygon};
use super::text::Text;
use crate::Table;

/// The prefixes mean that a vertex goes on with texture coordinates, a colour or a normal.
const KEYWORDS: [&str; 8] =
    ["OFF", "COFF", "NOFF", "CNOFF", "STOFF", "STCOFF", "STNOFF", "STCNOFF"];

pub(super) fn parse(text: &Text) -> Result<Mesh, Error> {
    let mut lines = text.lines_without_comments();
    let mut next =
        |wanted: &str| lines.next().ok_or_else(|| text.error(format!("before {wanted}")));
    let mut header = next("the keyword OFF")?;
    // In many of ModelNet's files the counts follow the keyword without even a space.
    let rest = KEYWORDS.iter().find_map(|keyword| header.text.strip_prefix(keyword));
    header.text = rest.ok_or_else(|| header.unexpected(header.text, "the keyword OFF"))?;
    if header.text.is_empty() {
        header = next("the numbers of vertices and faces")?;
    }
    let counts = header.numbers::<i64, 2>(&mut header.words())?.map(usize::try_from);
    let [Ok(vertices), Ok(polygons)] = counts else {
        return Err(header.error("has a negative count"));
    };

    let (mut positions, mut faces, missing) =
        (Vec::new(), Vec::new(), format!("the last of {vertices} vertices and {polygons} faces"));
    for _ in 0..vertices {
        let line = next(&missing)?;
        positions.push(line.numbers::<f32, 3>(&mut line.words())?);
    }
    for _ in 0..polygons {
        let line = next(&missing)?;
        let mut words = line.words();
        let [count] = line.numbers::<i64, 1>(&mut words)?;
        let corners = (0..count)
            .map(|_| line.numbers(&mut words).map(|[corner]| corner))
            .collect::<Result<Vec<i64>, _>>()?;
        add_polygon(&mut faces, &corners, vertices).map_err(|reason| line.error(reason))?;
    }
    match lines.next() {
        Some(line) => Err(line.error(format!("comes after {missing}"))),
        None => Ok(Mesh { positions: Table::from_rows(positions), faces }),
    }
}
