//! The files that the scripts in `fixtures` wrote, embedded so that the GPU pack has them.

use std::path::PathBuf;

use burn::tensor::{DType, TensorData};
use burn_spline::Spline;
use safetensors::{Dtype, SafeTensors};
use tempfile::TempDir;

use super::Results;

pub const FIXTURE_SPLINES: [&str; 4] = ["linear", "mixed", "quadratic", "cubic"];

macro_rules! embed {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../fixtures/", $name)).as_slice())),*]
    };
}
const FILES: [(&str, &[u8]); 16] = embed!(
    "run-v1/model.json",
    "run-v1/model.safetensors",
    "run-v1/run.json",
    "run-v1/checkpoint.safetensors",
    "graph.safetensors",
    "tensor.safetensors",
    "recurrent.safetensors",
    "tagger.pt",
    "pyg.safetensors",
    "net-state.safetensors",
    "net-state.pt",
    "net-pyg1.pt",
    "net-parallel.pt",
    "net-nested.pt",
    "net-half.pt",
    "net-whole.pt"
);

pub fn fixture_bytes(name: &str) -> &'static [u8] {
    FILES.into_iter().find(|(file, _)| *file == name).expect("no such fixture").1
}

/// A copy of the fixture `name` in `folder`.
pub fn fixture_file(folder: &TempDir, name: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, fixture_bytes(name)).unwrap();
    path
}

/// The tensors of a safetensors file whose names start with `prefix`, without it.
pub fn tensors(bytes: &[u8], prefix: &str) -> Results {
    let file = SafeTensors::deserialize(bytes).unwrap();
    let convert = |(name, view): (&str, safetensors::tensor::TensorView<'_>)| {
        let dtype = match view.dtype() {
            Dtype::F32 => DType::F32,
            Dtype::I64 => DType::I64,
            Dtype::U8 => DType::U8,
            other => panic!("no fixture has {other}"),
        };
        Some((
            name.strip_prefix(prefix)?.to_owned(),
            TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype),
        ))
    };
    file.iter().filter_map(convert).collect()
}

/// One of PyG's cases: its inputs, output and gradients.
pub fn pyg_case(name: &str) -> Results {
    tensors(fixture_bytes("pyg.safetensors"), &format!("{name}/"))
}

/// One of PyTorch's cases for the tensor helpers.
pub fn tensor_case(name: &str) -> Results {
    tensors(fixture_bytes("tensor.safetensors"), &format!("{name}/"))
}

/// One of PyG's cases for graphs.
pub fn graph_case(name: &str) -> Results {
    tensors(fixture_bytes("graph.safetensors"), &format!("{name}/"))
}

pub fn spline_of(case: &Results) -> Spline {
    let list =
        |name: &str| case[name].iter::<i64>().map(|value| value as usize).collect::<Vec<_>>();
    let open: Vec<_> = list("is_open_spline").into_iter().map(|open| open != 0).collect();
    Spline::new(&list("kernel_size"), &open, list("degree")[0]).unwrap()
}
