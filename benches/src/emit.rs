//! The GPU kernels as CUDA source, without CUDA.
//!
//! The operations run dry on any GPU device, and whatever they would launch is compiled, so a new
//! kernel of an operation joins the check by being launched.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use burn::backend::DispatchDevice;
use burn::tensor::Device;
use burn_spline_core::recurrent::{Batch, Cell, Parameters, Widths};
use burn_spline_core::{Aggregation, Encoding, Groups, Selection, Spline};
use burn_spline_cube::conv::Conv;
use burn_spline_cube::inspect::{TILINGS, force_tiling, watch};
use burn_spline_cube::recurrent::Layer;
use burn_spline_cube::segments::Segments;
use burn_spline_cube::weighting::Weighting;
use burn_spline_cube::{Gpu, basis, edges, topk, transpose};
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
    let gpu = Gpu::new(device.client()).with_most_shared_memory();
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
    let mut write = |label: &str, kind: FloatKind, launch_all: &dyn Fn(ElemType)| {
        for launch in watch(true, || launch_all(ElemType::Float(kind))).launches {
            if written.insert(launch.kernel.id()) {
                let compiled =
                    CppCompiler::<Cuda>::default().compile(launch.kernel.define(), &options);
                let name = format!("{}.{label}.{kind:?}.{}.cu", launch.name, written.len());
                std::fs::write(
                    folder.join(name),
                    compiled.map_err(|error| anyhow!("{}: {error}", launch.name))?.to_string(),
                )?;
            }
        }
        anyhow::Ok(())
    };
    for (workload, kind, tiling) in
        tilings.chain(typical.flat_map(|workload| kinds.map(|kind| (workload, kind, 0))))
    {
        let spline = workload.spline()?;
        force_tiling(Some(tiling));
        write(workload.name, kind, &|elem| launch_spline(&gpu, workload, &spline, elem))?;
    }
    let groups = Groups::new(vec![0; NODES], 2)?;
    for kind in kinds {
        write("recurrent", kind, &|elem| launch_recurrent(&gpu, elem))?;
        write("segments", kind, &|elem| launch_segments(&gpu, &groups, elem))?;
        write("helpers", kind, &|elem| launch_helpers(&gpu, elem))?;
    }
    Ok(())
}

fn launch_spline(gpu: &Gpu, workload: &Workload, spline: &Spline, elem: ElemType) {
    let [inputs, outputs] = workload.channels;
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
}

/// Both cells in a small layer with few and with many sequences and in a large one, and a projection.
fn launch_recurrent(gpu: &Gpu, elem: ElemType) {
    let both = [Cell::Lstm, Cell::Gru].into_iter();
    let layers =
        both.flat_map(|cell| [(cell, 1, 128, 128), (cell, 600, 64, 64), (cell, 64, 256, 256)]);
    for (cell, size, hidden, state) in layers.chain([(Cell::Lstm, 8, 256, 64)]) {
        let (batch, input, columns) = (
            &Batch { lengths: vec![2; size], steps: 2, batch_first: true },
            40,
            cell.gates() * hidden,
        );
        let floats = |rows, width| Some(gpu.matrix(rows, width, elem));
        let projection = floats(hidden, state).filter(|_| state < hidden);
        let own = Parameters::from([
            floats(input, columns),
            floats(state, columns),
            floats(1, columns),
            floats(1, columns),
            projection,
        ]);
        let (widths, x) =
            (Widths { input, hidden, state }, gpu.matrix(batch.places(), input, elem));
        let layer = Layer { gpu, cell, widths, batch, x, directions: &[own.clone(), own] };
        let (outputs, trails) = layer.forward([floats(2 * size, state).as_ref(), None]);
        layer.backward(trails, outputs.each_ref().map(Some), &[true; 13].into());
    }
}

fn launch_segments(gpu: &Gpu, groups: &Groups, elem: ElemType) {
    let segments = Segments::new(gpu.clone(), groups);
    for aggregation in [Aggregation::Sum, Aggregation::Mean, Aggregation::Max] {
        let (out, winners) = segments.forward(&gpu.matrix(NODES, 32, elem), aggregation);
        segments.backward(&out, winners.as_ref(), aggregation);
    }
}

fn launch_helpers(gpu: &Gpu, elem: ElemType) {
    for axes in [[(40, 1), (50, 40)], [(3, 1), (500, 3)]] {
        transpose::contiguous(gpu, &gpu.matrix(1, 2000, elem), axes.into_iter());
    }
    // Narrower types are widened first.
    let encodings = [Encoding::Float, Encoding::Signed].into_iter().filter(|_| elem.size() >= 4);
    for (encoding, largest) in encodings.flat_map(|encoding| [(encoding, true), (encoding, false)])
    {
        for (len, k) in [(10, 3), (100_000, 1000)] {
            topk::topk(
                gpu,
                &gpu.matrix(2, len, elem),
                encoding,
                Selection { k, largest, sorted: true },
                INDEX,
            );
        }
    }
}
