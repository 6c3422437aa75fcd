//! The example that runs a network from PyG on a mesh.

use burn::tensor::TensorData;
use burn_spline_graph::read::read_mesh;
use mesh_classification::{Net, SAMPLE};

use crate::support::*;

checks![gives_pygs_output];

fn gives_pygs_output(on: &On) {
    let [weights, mesh, (_, output)] = SAMPLE;
    let (folder, device) = (folder_of([weights, mesh]), on.device.clone().inner());
    let net = Net::load(&folder.path().join("net.pt"), &device).unwrap();
    let ours = net.forward(read_mesh(folder.path().join("torus.obj")).unwrap(), &device).unwrap();
    let right: Vec<f32> = serde_json::from_slice(output).unwrap();
    assert_values(ours, TensorData::new(right, [1, 3]));
}
