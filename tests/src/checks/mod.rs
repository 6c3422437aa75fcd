//! The checks, by topic.

/// Declares this module's checks, each a function of the device.
macro_rules! checks {
    ($($check:ident),* $(,)?) => {
        pub const CHECKS: &[(&str, super::Check)] = &[$((stringify!($check), $check)),*];
    };
}

mod backward;
mod basis;
mod batches;
mod clusters;
mod conv;
mod conv_case;
mod conv_input;
mod conv_module;
mod coordinates;
mod edge_lists;
mod edges;
mod finite_differences;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "gpu")]
mod gpu_direct;
mod host;
mod mesh_example;
mod mesh_readers;
mod neighbors;
mod nll;
mod pointwise;
mod pytorch;
mod readers;
mod recurrent;
mod recurrent_case;
mod recurrent_module;
mod segments;
mod shape;
mod spline;
mod split;
mod topk;
mod trainer;
mod trainer_data;
#[cfg(target_os = "linux")]
mod trainer_mishaps;
mod trainer_runs;
mod transpose;
mod weighting;

use graph_classification::device::DeviceName;

use crate::support::{On, Target};

pub type Check = fn(&On);

pub fn all(target: Target) -> Vec<(String, Check)> {
    let cpu = !target.is_gpu();
    // What touches no device needs only one.
    let once = target == Target::Kernels(DeviceName::Flex);
    let topics = [
        ("spline", spline::CHECKS, true),
        ("basis", basis::CHECKS, true),
        ("weighting", weighting::CHECKS, true),
        ("edges", edges::CHECKS, true),
        ("conv", conv::CHECKS, true),
        ("conv_input", conv_input::CHECKS, true),
        ("conv_module", conv_module::CHECKS, true),
        ("pytorch", pytorch::CHECKS, true),
        ("recurrent", recurrent::CHECKS, true),
        ("recurrent_module", recurrent_module::CHECKS, true),
        ("transpose", transpose::CHECKS, true),
        ("topk", topk::CHECKS, true),
        ("split", split::CHECKS, true),
        ("backward", backward::CHECKS, true),
        ("nll", nll::CHECKS, true),
        ("pointwise", pointwise::CHECKS, true),
        ("shape", shape::CHECKS, true),
        ("segments", segments::CHECKS, true),
        ("batches", batches::CHECKS, true),
        ("mesh_example", mesh_example::CHECKS, true),
        ("edge_lists", edge_lists::CHECKS, once),
        ("neighbors", neighbors::CHECKS, once),
        ("coordinates", coordinates::CHECKS, once),
        ("clusters", clusters::CHECKS, once),
        ("readers", readers::CHECKS, once),
        ("mesh_readers", mesh_readers::CHECKS, once),
        // WGSL has f64 only on some adapters.
        (
            "finite_differences",
            finite_differences::CHECKS,
            target != Target::Kernels(DeviceName::Wgpu),
        ),
        ("host", host::CHECKS, cpu),
        ("trainer", trainer::CHECKS, target != Target::Plain),
        ("trainer_data", trainer_data::CHECKS, once),
        #[cfg(target_os = "linux")]
        ("trainer_mishaps", trainer_mishaps::CHECKS, once),
        ("trainer_runs", trainer_runs::CHECKS, once),
        #[cfg(feature = "gpu")]
        ("gpu", gpu::CHECKS, !cpu),
        #[cfg(feature = "gpu")]
        ("gpu_direct", gpu_direct::CHECKS, !cpu),
    ];
    let chosen = topics.into_iter().filter(|&(_, _, applies)| applies);
    chosen
        .flat_map(|(topic, checks, _)| {
            checks.iter().map(move |&(name, check)| (format!("{topic}::{name}"), check))
        })
        .collect()
}
