//! Wavefront OBJ. The crates for it are made for drawing: they renumber the vertices, whose order is
//! the label in shape correspondence, and their errors name no line.

use burn_spline::Error;

use super::mesh::{Mesh, add_polygon};
use super::text::Text;
use crate::Table;

/// The statements that say nothing of vertices or faces.
const PASSED_OVER: [&str; 14] = [
    "vt", "vn", "vp", "g", "o", "s", "l", "p", "mg", "mtllib", "usemtl", "maplib", "usemap", "lod",
];

pub(super) fn parse(text: &Text) -> Result<Mesh, Error> {
    let total =
        text.lines_without_comments().filter(|line| line.words().next() == Some("v")).count();
    let (mut positions, mut faces, mut corners) =
        (Vec::with_capacity(total), Vec::new(), Vec::new());
    for line in text.lines_without_comments() {
        let mut words = line.words();
        match words.next().unwrap_or_default() {
            "v" => {
                positions.push(line.numbers::<f32, 3>(&mut words)?);
                // A weight or a colour may follow.
                words.try_for_each(|word| line.number::<f32>(word).map(drop))?;
            }
            "f" => {
                corners.clear();
                for word in words {
                    let number: i64 = line.number(word.split('/').next().unwrap_or_default())?;
                    corners.push(if number < 0 {
                        positions.len() as i64 + number
                    } else {
                        number - 1
                    });
                }
                add_polygon(&mut faces, &corners, total).map_err(|reason| line.error(reason))?;
            }
            keyword if PASSED_OVER.contains(&keyword) => {}
            keyword => return Err(line.unexpected(keyword, "a statement of a polygon mesh")),
        }
    }
    if positions.is_empty() {
        return Err(text.error("with no vertices"));
    }
    Ok(Mesh { positions: Table::from_rows(positions), faces })
}
