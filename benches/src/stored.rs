//! A workload's inputs as a safetensors file, which is how they reach the peers and come back.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use burn::tensor::{DType, TensorData};
use burn_spline::{Aggregation, Spline};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::workloads::Inputs;

const TYPES: [(DType, Dtype); 3] =
    [(DType::F32, Dtype::F32), (DType::I64, Dtype::I64), (DType::U8, Dtype::U8)];
const AGGREGATIONS: [(Aggregation, &str); 3] =
    [(Aggregation::Sum, "sum"), (Aggregation::Mean, "mean"), (Aggregation::Max, "max")];

pub fn write(folder: &Path, name: &str, inputs: &Inputs) -> Result<()> {
    let mut views = Vec::new();
    for (name, data) in &inputs.tensors {
        let (_, dtype) = TYPES
            .into_iter()
            .find(|&(ours, _)| ours == data.dtype())
            .context("an unexpected type")?;
        views.push((name, TensorView::new(dtype, data.shape().to_vec(), data.as_bytes())?));
    }
    let (_, aggregation) = AGGREGATIONS
        .into_iter()
        .find(|&(ours, _)| ours == inputs.aggregation)
        .context("an unexpected aggregation")?;
    let settings = HashMap::from([
        ("aggr".into(), aggregation.into()),
        ("degree".into(), inputs.spline.degree().to_string()),
    ]);
    Ok(safetensors::serialize_to_file(
        views,
        Some(settings),
        &folder.join(format!("{name}.safetensors")),
    )?)
}

pub fn read(folder: &Path, name: &str) -> Result<Inputs> {
    let path = folder.join(format!("{name}.safetensors"));
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut tensors = BTreeMap::new();
    for (name, view) in SafeTensors::deserialize(&bytes)?.iter() {
        let (dtype, _) = TYPES
            .into_iter()
            .find(|&(_, stored)| stored == view.dtype())
            .context("an unexpected type")?;
        let data = TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype);
        tensors.insert(name.to_owned(), data);
    }
    let settings = SafeTensors::read_metadata(&bytes)?.1.metadata().clone().unwrap_or_default();
    let setting =
        |key: &str| settings.get(key).with_context(|| format!("no `{key}` in {}", path.display()));
    let list = |key: &str| {
        tensors
            .get(key)
            .map_or(Vec::new(), |data| data.iter::<i64>().map(|value| value as usize).collect())
    };
    let open: Vec<_> = list("is_open_spline").into_iter().map(|open| open != 0).collect();
    let spline = Spline::new(&list("kernel_size"), &open, setting("degree")?.parse()?)?;
    let aggregation = setting("aggr")?;
    let (aggregation, _) = AGGREGATIONS
        .into_iter()
        .find(|(_, name)| name == aggregation)
        .context("an unexpected aggregation")?;
    Ok(Inputs { spline, aggregation, tensors })
}
