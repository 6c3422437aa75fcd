//! The GPU kernels as CUDA source, without CUDA.
//!
//! The operations run dry on any GPU device, and whatever they would launch is compiled, so a new
//! kernel joins the check by being launched.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use burn::backend::DispatchDevice;
use burn::tensor::Device;
use burn_spline_cube::conv::Conv;
use burn_spline_cube::inspect::{TILINGS, force_tiling, watch};
use burn_spline_cube::weighting::Weighting;
use burn_spline_cube::{Gpu, basis, edges};
use cubecl::Compiler;
use cubecl::ir::{ElemType, FloatKind, IntKind};
use cubecl_cpp::shared::{CompilationOptions, CppCompiler};
use cubecl_cpp::target::Cuda;

use crate::workloads::{STANDARD, UNTUNED, Workload};

/// Kernels are not specialised to the graph; this one is just large enough to need them all.
const NODES: usize = 1000;
const EDGES: usize = 20_000;
const INDEX: ElemType = ElemType::Int(IntKind::I32);

pub fn write_sources(folder: &Path, device: &Device) -> Result<()> {
    let DispatchDevice::Cube(device) = device.as_dispatch() else {
        bail!("this needs a GPU device")
    };
    let gpu = Gpu::new(device.client());
    let mut options = CompilationOptions::default();
    (options.supports_features.fast_math, options.supports_features.grid_constants) = (true, true);
    std::fs::create_dir_all(folder)?;

    // Every tiling of the standard workloads; and the other types, for a sum, a maximum and odd widths.
    let tilings = STANDARD
        .iter()
        .flat_map(|workload| (0..TILINGS).map(move |tiling| (workload, FloatKind::F32, tiling)));
    let typical = STANDARD
        .iter()
        .chain(UNTUNED)
        .filter(|workload| ["mesh", "matching", "odd-widths"].contains(&workload.name));
    let kinds = [FloatKind::F32, FloatKind::F16, FloatKind::BF16, FloatKind::F64];
    let mut written = HashSet::new();
    for (workload, kind, tiling) in
        tilings.chain(typical.flat_map(|workload| kinds.map(|kind| (workload, kind, 0))))
    {
        force_tiling(Some(tiling));
        let mut launched = Ok(());
        let trace = watch(true, || launched = launch_all(&gpu, workload, ElemType::Float(kind)));
        launched?;
        for launch in trace.launches {
            if written.insert(launch.kernel.id()) {
                let compiled =
                    CppCompiler::<Cuda>::default().compile(launch.kernel.define(), &options);
                let name =
                    format!("{}.{}.{kind:?}.{}.cu", launch.name, workload.name, written.len());
                std::fs::write(
                    folder.join(name),
                    compiled.map_err(|error| anyhow!("{}: {error}", launch.name))?.to_string(),
                )?;
            }
        }
    }
    Ok(())
}

fn launch_all(gpu: &Gpu, workload: &Workload, elem: ElemType) -> Result<()> {
    let (spline, [inputs, outputs]) = (&workload.spline()?, workload.channels);
    let floats = |rows: usize, width: usize| gpu.matrix(rows, width, elem);
    let (index, pseudo, weight) = (
        gpu.matrix(2, EDGES, INDEX),
        floats(EDGES, spline.dims()),
        floats(spline.rows() * inputs, outputs),
    );
    edges::first_bad_edge(gpu, &index, &pseudo, [NODES; 2]);

    let [basis, rows] = basis::forward(gpu, spline, &pseudo, [elem, INDEX]);
    basis::backward(gpu, spline, &pseudo, &basis);
    let cache = &Default::default();
    let weighting = Weighting {
        gpu,
        x: floats(EDGES, inputs),
        weight: weight.clone(),
        rows: spline.rows(),
        basis,
        index: rows,
        cache,
    };
    weighting.backward(&weighting.forward(), [true; 3]);

    let (x, root, cache) =
        (floats(NODES, inputs), Some(floats(inputs, outputs)), &Default::default());
    let conv = Conv {
        gpu,
        index,
        pseudo,
        nodes: [NODES; 2],
        cache,
        spline,
        aggregation: workload.aggregation,
        items: 1,
        x,
        weight,
        root,
    };
    let (out, winners) = conv.forward(Some(&floats(1, outputs)));
    conv.backward(&out, winners.as_ref(), [true; 5]);
    Ok(())
}
