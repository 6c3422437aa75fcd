//! The readers of meshes.

use burn_spline::Error;
use burn_spline_graph::Table;
use burn_spline_graph::read::{Mesh, read_mesh};

use crate::support::*;

checks![each_format_gives_the_same_mesh, reads_binary_ply, names_file_and_line];

const POSITIONS: [[f32; 3]; 5] =
    [[9.0, 9.0, 9.0], [0.0, 0.0, 0.0], [1.0, 0.0, -0.25], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
const OBJ: &str = "# a quad\nmtllib a.mtl\nv 9 9 9\nv 0 0 0 1\nv 1 0 -2.5e-1\nv 1 1 0\nv 0 1 0\nvn 0 0 1\nf 2/1/1 3//1 -2 5 # end\n";
const OFF: &str =
    "OFF\n# a quad\n5 1 0\n9 9 9\n0 0 0\n1 0 -2.5e-1\n1 1 0\n0 1 0\n4 1 2 3 4 255 0 0\n";
const PLY_HEADER: &str = "ply\nformat ascii 1.0\ncomment a quad\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n";
const PLY_BODY: &str = "9 9 9\n0 0 0\n1 0 -2.5e-1\n1 1 0\n0 1 0\n4 1 2 3 4\n";

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Mesh, Error> {
    read_mesh(folder_of([(name, content)]).path().join(name))
}

fn quad() -> Mesh {
    Mesh { positions: Table::from_rows(POSITIONS), faces: vec![[1, 2, 3], [1, 3, 4]] }
}

fn each_format_gives_the_same_mesh(_: &On) {
    let (ply, modelnet) = (format!("{PLY_HEADER}{PLY_BODY}"), OFF.replace("\n# a quad\n", ""));
    for (name, text) in [("a.obj", OBJ), ("a.OFF", OFF), ("a.off", &modelnet), ("a.ply", &ply)] {
        assert_eq!(read(name, text).unwrap(), quad(), "{name}");
        RESAVINGS
            .iter()
            .for_each(|resave| assert_eq!(read(name, resave(text)).unwrap(), quad(), "{name}"));
    }
}

fn reads_binary_ply(_: &On) {
    for (order, bytes) in
        [("little", u32::to_le_bytes as fn(u32) -> [u8; 4]), ("big", u32::to_be_bytes)]
    {
        let mut file = PLY_HEADER.replace("ascii", &format!("binary_{order}_endian")).into_bytes();
        file.extend(POSITIONS.as_flattened().iter().flat_map(|value| bytes(value.to_bits())));
        file.extend([4].into_iter().chain([1, 2, 3, 4].into_iter().flat_map(bytes)));
        assert_eq!(read("a.ply", &file).unwrap(), quad());
        (0..file.len()).for_each(|len| assert_refused(read("a.ply", &file[..len]), &["a.ply"]));
    }
    let header = PLY_HEADER
        .replace("ascii", "binary_little_endian")
        .replace("vertex 5", "vertex 0")
        .replace("uchar", "uint");
    assert_refused(read("a.ply", [header.as_bytes(), &[255; 8]].concat()), &["face 1 of 1"]);
}

fn names_file_and_line(_: &On) {
    let ply = format!("{PLY_HEADER}{PLY_BODY}");
    let faults = [
        ("a.obj", OBJ.replace("v 1 1 0", "v 1 1"), "line 6"),
        ("a.obj", OBJ.replace("v 1 1 0", "v 1,5 1 0"), "line 6 has \"1,5\""),
        ("a.obj", OBJ.replace("-2 5", "0 5"), "line 9"),
        ("a.obj", OBJ.replace("-2 5", "4 6"), "none of the 5 vertices"),
        ("a.obj", "<html>".into(), "line 1"),
        ("a.off", OFF.replace("5 1 0", "5 4000000000000 0"), "ends at line 9"),
        ("a.off", OFF.replace("5 1 0", "5 0 0"), "line 9 comes after"),
        ("a.off", OFF.replace("4 1 2", "99999999999 1 2"), "line 9"),
        ("a.ply", ply.replace("vertex 5", "vertex 4000000000000"), "line 16"),
        ("a.ply", ply.replace("1 1 0\n", "1 nan 0\n"), "line 14"),
        ("a.ply", ply.replace("1 1 0\n", "1 1 0 7\n"), "line 14"),
        ("a.ply", ply.replace("4 1 2 3 4", "3 1 2 3 4"), "line 16"),
        ("a.ply", ply.replace("4 1 2 3 4", "255 1 2 -3"), "line 16"),
        ("a.stl", String::new(), ".obj, .off or .ply"),
    ];
    faults
        .into_iter()
        .for_each(|(name, text, words)| assert_refused(read(name, text), &[name, words]));
}
