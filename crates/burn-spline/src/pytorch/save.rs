use std::collections::HashMap;
use std::path::Path;

use burn::module::Module;
use burn::tensor::{BoolStore, DType, TensorData};
use burn_spline_core::{Error, write_whole};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::layout::{Value, entries};

/// Saves `model` as a `.safetensors` file that PyTorch's `load_state_dict` accepts, strictly.
///
/// An existing file is replaced only once the new one is complete.
pub fn save_pytorch<M: Module>(model: &M, path: impl AsRef<Path>) -> Result<(), Error> {
    let path = path.as_ref();
    if !super::is_safetensors(path) {
        return Err(Error::file(
            path,
            "weights are saved as safetensors, so the name must end in `.safetensors`",
        ));
    }
    let tensors: Vec<(String, TensorData)> = entries(model)
        .into_iter()
        .map(|entry| {
            let data = match entry.value {
                Value::Parameter(_, read) => read(),
                Value::Setting(data) | Value::Extra(data) => data,
            };
            (
                entry.key.name,
                if data.dtype().is_bool() {
                    data.convert_dtype(DType::Bool(BoolStore::Native))
                } else {
                    data
                },
            )
        })
        .collect();
    let views = tensors.iter().map(|(name, data)| {
        let dtype = stored_dtype(data.dtype()).ok_or_else(|| {
            Error::file(path, format!("{name} is quantised, which safetensors cannot hold"))
        })?;
        let view = TensorView::new(dtype, data.shape().to_vec(), data.as_bytes());
        Ok((name, view.map_err(|error| Error::file(path, error))?))
    });
    let metadata = HashMap::from([("format".to_owned(), "pt".to_owned())]);
    let bytes = safetensors::serialize(views.collect::<Result<Vec<_>, Error>>()?, Some(metadata));
    write_whole(path, &bytes.map_err(|error| Error::file(path, error))?)
}

fn stored_dtype(dtype: DType) -> Option<Dtype> {
    Some(match dtype {
        DType::F64 => Dtype::F64,
        DType::F32 | DType::Flex32 => Dtype::F32,
        DType::F16 => Dtype::F16,
        DType::BF16 => Dtype::BF16,
        DType::I64 => Dtype::I64,
        DType::I32 => Dtype::I32,
        DType::I16 => Dtype::I16,
        DType::I8 => Dtype::I8,
        DType::U64 => Dtype::U64,
        DType::U32 => Dtype::U32,
        DType::U16 => Dtype::U16,
        DType::U8 => Dtype::U8,
        DType::Bool(_) => Dtype::BOOL,
        DType::QFloat(_) => return None,
    })
}
