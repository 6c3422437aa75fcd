//! A well-formed file of weights with any names, types and shapes, under any options. The file
//! formats themselves are parsed by `burn-store`.

#![no_main]

use std::collections::BTreeMap;

use burn::module::Module;
use burn::nn::{BatchNorm, BatchNormConfig};
use burn::tensor::Device;
use burn_spline::*;
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

const TYPES: [Dtype; 12] = {
    use Dtype::*;
    [BOOL, U8, I8, I16, U16, F16, BF16, I32, F32, F64, I64, U64]
};
const PARTS: [&str; 8] = ["", ".", "module.", "conv.", "lstm", "weight", "root", "0"];

#[derive(Module, Debug)]
struct Net {
    conv: SplineConv,
    lstm: Lstm,
    norm: BatchNorm,
}

type Entries = BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = load(&mut Unstructured::new(input));
});

fn load(choices: &mut Unstructured<'_>) -> Result<()> {
    let (device, spline) = (Device::default(), Spline::new(&[2, 2], &[true, false], 1).unwrap());
    let mut net = Net {
        conv: SplineConvConfig::new(2, 3, spline).init(&device),
        lstm: LstmConfig::new(3, 2).init(&device),
        norm: BatchNormConfig::new(2).init(&device),
    };
    let folder = tempfile::tempdir().unwrap();
    let [before, changed, after] = ["before", "changed", "after"]
        .map(|name| folder.path().join(format!("{name}.safetensors")));
    save_pytorch(&net, &before).unwrap();
    let saved = std::fs::read(&before).unwrap();
    let tensors = SafeTensors::deserialize(&saved).unwrap().tensors().into_iter();
    let mut entries: Entries = tensors
        .map(|(name, view)| (name, (view.dtype(), view.shape().to_vec(), view.data().to_vec())))
        .collect();
    let options = change(&mut entries, choices)?;
    let views = entries.iter().map(|(name, (dtype, shape, bytes))| {
        (name, TensorView::new(*dtype, shape.clone(), bytes).unwrap())
    });
    std::fs::write(&changed, safetensors::serialize(views, None).unwrap()).unwrap();

    let loaded = load_pytorch_with(&mut net, changed, options);
    save_pytorch(&net, &after).unwrap();
    assert!(
        loaded.is_ok() || std::fs::read(after).unwrap() == saved,
        "a failure changed the model"
    );
    Ok(())
}

fn change(entries: &mut Entries, choices: &mut Unstructured<'_>) -> Result<PytorchOptions> {
    let mut options = PytorchOptions::default();
    while !choices.is_empty() && !entries.is_empty() {
        let name = entries.keys().nth(choices.choose_index(entries.len())?).unwrap().clone();
        let (part, other) = (*choices.choose(&PARTS)?, *choices.choose(&PARTS)?);
        let (mut dtype, mut shape, _) = entries[&name].clone();
        match choices.int_in_range(0..=8)? {
            0 => drop(entries.remove(&name)),
            1 => drop(entries.insert(name.replacen(part, other, 1), entries[&name].clone())),
            2 => options = options.with_prefix(part),
            3 => options = options.with_key(part),
            4 => options = options.with_rename(part, other),
            5 => options = options.with_ignored(part),
            kind => {
                match kind {
                    6 => dtype = *choices.choose(&TYPES)?,
                    7 => shape.reverse(),
                    _ => {
                        shape = (0..choices.int_in_range(0..=3)?)
                            .map(|_| choices.int_in_range(0..=4))
                            .collect::<Result<_>>()?
                    }
                }
                let fill = if dtype == Dtype::BOOL { 1 } else { choices.arbitrary()? };
                let bytes = vec![fill; shape.iter().product::<usize>() * dtype.bitsize() / 8];
                entries.insert(name, (dtype, shape, bytes));
            }
        }
    }
    Ok(options)
}
