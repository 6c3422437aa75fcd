use std::collections::BTreeMap;
use std::path::Path;

use burn::module::{Module, ModuleMapper, Param};
use burn::tensor::kind::Basic;
use burn::tensor::{Bool, Int, Tensor, TensorData};
use burn_spline_core::{Error, KeyMismatch};
use burn_store::burn_pack::Tensor as Stored;
use burn_store::{ModuleStore, PytorchStore, SafetensorsStore, bridge};

use super::PytorchOptions;
use super::layout::{Entry, Value, entries};

/// Loads PyTorch or PyG weights into `model`, which may hold these layers and Burn's own anywhere.
///
/// `path` is a `.safetensors` file, or else what `torch.save` wrote: a state dict or a whole model.
/// No code in the file runs. Values are converted to the model's types.
///
/// A missing, unused or misshapen key, or a spline that is not the layer's, is an error that lists
/// them all, and `model` is left as it was.
///
/// ```
/// use burn::tensor::Device;
/// use burn_spline::{GruConfig, load_pytorch, save_pytorch};
///
/// let [trained, mut model] = [(); 2].map(|()| GruConfig::new(4, 8).init(&Device::default()));
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("gru.safetensors");
/// save_pytorch(&trained, &path)?;
/// load_pytorch(&mut model, &path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn load_pytorch<M: Module>(model: &mut M, path: impl AsRef<Path>) -> Result<(), Error> {
    load_pytorch_with(model, path, PytorchOptions::default())
}

/// [`load_pytorch`] for a file whose keys differ from the model's.
pub fn load_pytorch_with<M: Module>(
    model: &mut M,
    path: impl AsRef<Path>,
    options: PytorchOptions,
) -> Result<(), Error> {
    let (path, entries) = (path.as_ref(), entries(model));
    let stored = read(path)?;
    let (mut faults, mut unused) = (KeyMismatch::default(), BTreeMap::new());
    for (key, tensor) in &stored {
        if let Some(name) = options.translate(key)
            && let Some((other, _)) = unused.insert(name.clone(), (key, tensor))
        {
            faults.mismatched.push(format!("{name} (both {other} and {key} in the file)"));
        }
    }

    let mut values = Vec::new();
    for entry in &entries {
        let ignored = options.ignores(&entry.key.name);
        let mut keys = std::iter::once(&entry.key).chain(&entry.aliases);
        let found =
            keys.find_map(|key| Some((key, unused.remove(&key.name)?.1))).filter(|_| !ignored);
        let data =
            |tensor: &Stored| bridge::to_data(tensor).map_err(|error| Error::file(path, error));
        match (&entry.value, found) {
            (Value::Parameter(..), None) if ignored => values.push(None),
            (Value::Parameter(..), None) => faults.missing.push(entry.key.name.clone()),
            (Value::Parameter(shape, _), Some((key, tensor))) => {
                let expected: Vec<_> = if key.transposed {
                    shape.iter().rev().copied().collect()
                } else {
                    shape.clone()
                };
                match tensor.shape.as_slice() == expected {
                    true => values.push(Some((data(tensor)?, key.transposed))),
                    false => faults.mismatched.push(differs(
                        &key.name,
                        "shape ",
                        tensor.shape.as_slice(),
                        &expected,
                    )),
                }
            }
            (Value::Setting(setting), Some((key, tensor))) => {
                let [given, expected] = [&data(tensor)?, setting]
                    .map(|data| data.iter::<f64>().map(|value| value as i64).collect::<Vec<_>>());
                if given != expected {
                    faults.mismatched.push(differs(&key.name, "", &given, &expected));
                }
            }
            _ => {}
        }
    }
    faults.unused = unused.into_values().map(|(key, _)| key.clone()).collect();
    if faults != KeyMismatch::default() {
        faults.hint = (!faults.missing.is_empty()).then(|| hint(&entries, &stored)).flatten();
        return Err(Error::Keys { path: path.to_owned(), keys: Box::new(faults) });
    }
    // Only now, because a clone shares its running statistics with the original.
    *model = model.clone().map(&mut Assign(values.into_iter()));
    Ok(())
}

fn read(path: &Path) -> Result<BTreeMap<String, Stored>, Error> {
    if super::is_safetensors(path) {
        let mut store = SafetensorsStore::from_file(path).map_indices_contiguous(false);
        store.get_all_tensors().cloned().map_err(|error| Error::file(path, error))
    } else {
        let mut store = PytorchStore::from_file(path).map_indices_contiguous(false);
        store.get_all_tensors().cloned().map_err(|error| Error::file(path, error))
    }
}

fn differs<T: std::fmt::Debug>(key: &str, what: &str, file: &[T], model: &[T]) -> String {
    format!("{key} ({what}{file:?} in the file, {model:?} in the model)")
}

/// The options under which the file would have all of the model's parameters, if some prefix does it.
fn hint(entries: &[Entry], stored: &BTreeMap<String, Stored>) -> Option<String> {
    let parameters = || entries.iter().filter(|entry| matches!(entry.value, Value::Parameter(..)));
    let names = |entry: &Entry| {
        std::iter::once(&entry.key)
            .chain(&entry.aliases)
            .map(|key| key.name.clone())
            .collect::<Vec<_>>()
    };
    let has_all = |prefix: &str| {
        parameters().all(|entry| {
            names(entry).iter().any(|name| stored.contains_key(&format!("{prefix}.{name}")))
        })
    };
    let first = names(parameters().next()?);
    let mut prefixes = stored
        .keys()
        .flat_map(|key| first.iter().filter_map(|name| key.strip_suffix(name)?.strip_suffix('.')));
    let option = match prefixes.find(|prefix| has_all(prefix))? {
        "module" => r#"with_prefix("module.")"#.to_owned(),
        prefix => match prefix.strip_suffix(".module") {
            Some(key) => format!(r#"with_key({key:?}).with_prefix("module.")"#),
            None => format!("with_key({prefix:?})"),
        },
    };
    Some(format!("call `load_pytorch_with` with `PytorchOptions::default().{option}`"))
}

/// Gives each parameter in turn its new value, if it has one, and whether that is transposed.
struct Assign(std::vec::IntoIter<Option<(TensorData, bool)>>);

impl Assign {
    fn next<const D: usize, K: Basic>(&mut self, old: &Tensor<D, K>) -> Option<Tensor<D, K>> {
        let (data, transposed) = self.0.next().flatten()?;
        let (device, dtype) = (old.device(), old.dtype());
        let tensor = Tensor::<D, K>::from_data(data.convert_dtype(dtype), (&device, dtype));
        // Read back, so that the parameter is contiguous rather than a view.
        Some(if transposed {
            Tensor::from_data(tensor.swap_dims(0, 1).into_data(), (&device, dtype))
        } else {
            tensor
        })
    }
}

impl ModuleMapper for Assign {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|old| {
            self.next(&old).map(|new| new.set_require_grad(old.is_require_grad())).unwrap_or(old)
        })
    }

    fn map_int<const D: usize>(&mut self, param: Param<Tensor<D, Int>>) -> Param<Tensor<D, Int>> {
        param.map(|old| self.next(&old).unwrap_or(old))
    }

    fn map_bool<const D: usize>(
        &mut self,
        param: Param<Tensor<D, Bool>>,
    ) -> Param<Tensor<D, Bool>> {
        param.map(|old| self.next(&old).unwrap_or(old))
    }
}
