//! What the three formats of meshes share.

use std::path::Path;

use burn_spline::Error;

use super::text::Text;
use super::{obj, off, ply};
use crate::{EdgeList, Table, mesh_edges};

/// A triangle mesh, or with no faces a point cloud.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    /// A row of three for each vertex, in the file's order, whether or not a face has it.
    pub positions: Table,
    /// The triangles. A larger polygon becomes a fan around its first vertex.
    pub faces: Vec<[u32; 3]>,
}

impl Mesh {
    /// Its [`mesh_edges`].
    pub fn edges(&self) -> Result<EdgeList, Error> {
        mesh_edges(&self.faces, self.positions.len())
    }
}

/// Reads an OBJ, OFF or PLY file, by its extension. Colours, normals and textures are passed over.
pub fn read_mesh(path: impl AsRef<Path>) -> Result<Mesh, Error> {
    let path = path.as_ref();
    match path
        .extension()
        .and_then(|extension| extension.to_str())
        .map(str::to_ascii_lowercase)
        .as_deref()
    {
        Some("obj") => obj::parse(&Text::read(path)?),
        Some("off") => off::parse(&Text::read(path)?),
        Some("ply") => ply::read(path),
        _ => Err(Error::file(path, "is not named .obj, .off or .ply")),
    }
}

/// Adds the triangles of a polygon whose `corners` count from 0, or says what is wrong with it.
pub(super) fn add_polygon(
    faces: &mut Vec<[u32; 3]>,
    corners: &[i64],
    vertices: usize,
) -> Result<(), String> {
    if corners.len() < 3 {
        return Err(format!("has a face of {} corners", corners.len()));
    }
    if let Some(corner) = corners
        .iter()
        .position(|corner| !(0..vertices.min(i32::MAX as usize) as i64).contains(corner))
    {
        return Err(format!(
            "has a face whose corner {} is none of the {vertices} vertices",
            corner + 1
        ));
    }
    faces.extend(
        corners[1..]
            .windows(2)
            .map(|side| [corners[0], side[0], side[1]].map(|corner| corner as u32)),
    );
    Ok(())
}
