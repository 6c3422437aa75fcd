//! Any bytes, as any file that there is a reader for. The first byte picks the reader, and in a set
//! of several files `|` starts the next.

#![no_main]

use burn_spline_graph::read::*;

const TU: [&str; 9] = [
    "P_A.txt",
    "P_graph_indicator.txt",
    "P_graph_labels.txt",
    "P_node_attributes.txt",
    "P_node_labels.txt",
    "P_edge_attributes.txt",
    "P_edge_labels.txt",
    "P_graph_attributes.txt",
    "split.txt",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&kind, content)) = input.split_first() else { return };
    let folder = tempfile::tempdir().unwrap();
    let write = |names: &[&str]| {
        for (name, bytes) in names.iter().zip(content.splitn(names.len(), |&byte| byte == b'|')) {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        folder.path().join(names[0])
    };
    let mesh = |name| {
        if let Ok(mesh) = read_mesh(write(&[name])) {
            assert!(
                mesh.faces
                    .as_flattened()
                    .iter()
                    .all(|&corner| (corner as usize) < mesh.positions.len())
            );
            mesh.edges().unwrap();
        }
    };
    match kind % 8 {
        0 => mesh("mesh.obj"),
        1 => mesh("mesh.off"),
        2 => mesh("mesh.ply"),
        3 => drop(read_idx(write(&["images"]))),
        4 => drop(read_split(write(&["split.txt"]), 3)),
        5 => drop(read_tu(write(&TU).parent().unwrap())),
        odd => {
            let unknown = if odd == 6 { UnknownPapers::Refuse } else { UnknownPapers::Skip };
            drop(read_linqs(write(&["P.content", "P.cites"]).parent().unwrap(), unknown));
        }
    }
});
