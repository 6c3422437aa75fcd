//! Exchanging weights with PyTorch and PyG, under their names and layouts.

mod layout;
mod load;
mod options;
mod save;

pub use load::{load_pytorch, load_pytorch_with};
pub use options::PytorchOptions;
pub use save::save_pytorch;

fn is_safetensors(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("safetensors"))
}
