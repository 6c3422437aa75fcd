//! What the families of operations share in reaching a backend.

#[cfg(feature = "cube")]
pub(crate) mod cube;
#[cfg(feature = "host")]
#[macro_use]
pub(crate) mod host;
pub(crate) mod autodiff;
#[macro_use]
mod optional;

#[cfg(any(feature = "host", feature = "cube"))]
use burn::backend::DispatchDevice;
use burn::tensor::{Device, IntDType};

pub use optional::*;

/// Which kernels serve a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "which routes exist depends on the features")]
pub(crate) enum Route {
    Host,
    Gpu,
    Plain,
}

impl Route {
    pub(crate) fn of(device: &Device) -> Self {
        match device.clone().inner().as_dispatch() {
            #[cfg(feature = "flex")]
            DispatchDevice::Flex(_) => Self::Host,
            #[cfg(feature = "ndarray")]
            DispatchDevice::NdArray(_) => Self::Host,
            #[cfg(feature = "cube")]
            DispatchDevice::Cube(_) => Self::Gpu,
            _ => Self::Plain,
        }
    }
}

/// The type of indices on `device`: its default, unless that is too narrow.
pub(crate) fn index_dtype(device: &Device) -> IntDType {
    if device.settings().int_dtype == IntDType::I64 { IntDType::I64 } else { IntDType::I32 }
}

/// Declares a backend trait that `Dispatch` routes to every backend with kernels, and that Fusion
/// defers. Those with a backward pass are listed with `Autodiff`.
macro_rules! backend_trait {
    ($([$autodiff:ident])? $(#[$attribute:meta])* trait $($rest:tt)*) => {
        $(#[$attribute])*
        #[allow(unused_variables, reason = "a build may have no backend with kernels")]
        #[burn::backend::backend_extension(
            Flex: cfg(feature = "flex"),
            NdArray: cfg(feature = "ndarray"),
            Cube: cfg(feature = "cube"),
            Fusion: cfg(feature = "cube"),
            $($autodiff)?
        )]
        pub trait $($rest)*
    };
}
