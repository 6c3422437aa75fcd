//! Choosing a device by name.

use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};

use anyhow::{Context, Result};
use burn::tensor::{Device, Tensor};
use clap::ValueEnum;

/// A backend, whether or not this build has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum DeviceName {
    /// The CPU, through Burn's Flex.
    #[default]
    Flex,
    /// The CPU, through Burn's NdArray.
    Ndarray,
    /// A GPU, through Vulkan, Metal or DirectX.
    Wgpu,
    /// An NVIDIA GPU.
    Cuda,
}

impl DeviceName {
    /// The name on the command line, which is also that of its Cargo feature.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// How to make the device, if this build has its backend.
    #[allow(
        deprecated,
        unreachable_patterns,
        reason = "NdArray is still served; which arms exist depends on the features"
    )]
    pub fn constructor(self) -> Option<fn() -> Device> {
        match self {
            #[cfg(feature = "flex")]
            Self::Flex => Some(Device::flex),
            #[cfg(feature = "ndarray")]
            Self::Ndarray => Some(Device::ndarray),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => Some(|| Device::wgpu(burn::tensor::DeviceKind::DefaultDevice)),
            #[cfg(feature = "cuda")]
            Self::Cuda => Some(|| Device::cuda(0)),
            _ => None,
        }
    }

    /// The device, once it has shown that it works.
    pub fn open(self) -> Result<Device> {
        let name = self.name();
        let make = self.constructor().with_context(|| {
            format!("this build has no {name} device; build with `--features {name}`")
        })?;
        working(make).with_context(|| {
            format!("no working {name} device was found; is its driver installed?")
        })
    }

    /// A device for each of `workers`: the first so many GPUs, or the CPU so many times.
    #[allow(
        unused_variables,
        clippy::match_single_binding,
        reason = "which arms exist depends on the features"
    )]
    pub fn open_several(self, workers: usize) -> Result<Vec<Device>> {
        let first = self.open()?;
        let nth = |index: usize| match self {
            #[cfg(feature = "wgpu")]
            Self::Wgpu if workers > 1 => Device::wgpu(burn::tensor::DeviceKind::DiscreteGpu(index)),
            #[cfg(feature = "cuda")]
            Self::Cuda => Device::cuda(index),
            _ => first.clone(),
        };
        let open = |index: usize| {
            working(|| nth(index)).with_context(|| {
                format!("--workers {workers} needs as many GPUs, but {index} were found")
            })
        };
        (0..workers).map(open).collect()
    }
}

/// Burn reports a missing driver or adapter only by panicking.
fn working(make: impl FnOnce() -> Device) -> Option<Device> {
    let hook = take_hook();
    set_hook(Box::new(|_| {}));
    let device = catch_unwind(AssertUnwindSafe(|| {
        Some(make()).filter(|device| Tensor::<1>::ones([1], device).try_into_data().is_ok())
    }));
    set_hook(hook);
    device.ok().flatten()
}
