//! The example that runs a network from PyG on a mesh.

use burn::tensor::TensorData;
use burn_spline_graph::read::read_mesh;
use mesh_classification::Net;

use crate::support::*;

checks![gives_pygs_output];

macro_rules! data {
    ($name:literal) => {
        (
            $name,
            include_bytes!(concat!("../../../examples/mesh-classification/data/", $name))
                .as_slice(),
        )
    };
}

fn gives_pygs_output(on: &On) {
    let (folder, device) =
        (folder_of([data!("net.pt"), data!("torus.obj")]), on.device.clone().inner());
    let net = Net::load(&folder.path().join("net.pt"), &device).unwrap();
    let ours = net.forward(read_mesh(folder.path().join("torus.obj")).unwrap(), &device).unwrap();
    let right: Vec<f32> = serde_json::from_slice(data!("torus.json").1).unwrap();
    assert_values(ours, TensorData::new(right, [1, 3]));
}
