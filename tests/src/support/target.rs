use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_spline_cpu::Isa;
use clap::ValueEnum;
use graph_classification::device::DeviceName;

/// A device to check.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Kernels(DeviceName),
    /// NdArray in a build without our `ndarray` feature: a backend that has no kernels.
    Plain,
}

impl Target {
    pub fn all(only: Option<DeviceName>) -> Vec<Self> {
        let built = DeviceName::value_variants()
            .iter()
            .copied()
            .filter(|name| name.constructor().is_some());
        let plain = (!cfg!(feature = "ndarray")).then_some(Self::Plain);
        only.map_or_else(
            || built.map(Self::Kernels).chain(plain).collect(),
            |name| vec![Self::Kernels(name)],
        )
    }

    pub fn name(self) -> String {
        match self {
            Self::Kernels(name) => name.name(),
            Self::Plain => "plain".into(),
        }
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Kernels(DeviceName::Wgpu | DeviceName::Cuda))
    }

    pub fn open(self) -> On {
        // Autotuning each of the checks' many shapes would take most of their time.
        #[cfg(feature = "gpu")]
        burn_spline_cube::inspect::force_tiling(Some(0));
        match self {
            Self::Kernels(name) => {
                On::new(self, name.constructor().expect("this build lacks the device")())
            }
            Self::Plain => On::reference(DType::F32),
        }
    }
}

/// A device with autodiff, and the float type that tensors are made in.
#[derive(Clone)]
pub struct On {
    pub target: Target,
    pub device: Device,
    pub dtype: DType,
}

impl On {
    fn new(target: Target, device: Device) -> Self {
        Self { target, device: device.autodiff(), dtype: DType::F32 }
    }

    /// Where the plain versions work out the right answers.
    #[allow(deprecated, reason = "it is the one backend that every build of the tests has")]
    pub fn reference(dtype: DType) -> Self {
        Self::new(Target::Plain, Device::ndarray()).with(dtype)
    }

    /// The CPU kernels in `dtype`, or the plain versions in a build that has none.
    pub fn kernels_in(dtype: DType) -> Self {
        let device = DeviceName::Flex
            .constructor()
            .map(|make| Self::new(Target::Kernels(DeviceName::Flex), make()));
        device.map_or_else(|| Self::reference(dtype), |on| on.with(dtype))
    }

    pub fn with(&self, dtype: DType) -> Self {
        Self { dtype, ..self.clone() }
    }

    /// The device under each other float type that it has. Every one of ours has at least one.
    pub fn other_float_types(&self) -> Vec<Self> {
        let types = [DType::F64, DType::F16, DType::BF16]
            .into_iter()
            .filter(|&dtype| self.device.supports_dtype(dtype));
        let others: Vec<_> = types.map(|dtype| self.with(dtype)).collect();
        assert!(!others.is_empty(), "this device has only f32");
        others
    }

    pub fn floats<const D: usize>(&self, data: impl Into<TensorData>) -> Tensor<D> {
        Tensor::from_data(data.into().convert_dtype(self.dtype), (&self.device, self.dtype))
    }

    /// A tensor that gradients are wanted for.
    pub fn leaf<const D: usize>(&self, data: impl Into<TensorData>) -> Tensor<D> {
        self.floats(data).require_grad()
    }

    pub fn ints<const D: usize>(&self, data: impl Into<TensorData>) -> Tensor<D, Int> {
        Tensor::from_data(data.into(), &self.device)
    }

    /// Runs `check` once for each way that the kernels can do the same work: each instruction set
    /// of a CPU, and on a GPU one of the tilings, taken in turn by `seed`.
    pub fn each_variant(&self, seed: u64, mut check: impl FnMut(&str)) {
        match self.target {
            Target::Plain => check(&format!("seed {seed}")),
            #[cfg(feature = "gpu")]
            target if target.is_gpu() => {
                use burn_spline_cube::inspect::{TILINGS, force_tiling};
                force_tiling(Some(seed as usize % TILINGS));
                check(&format!("seed {seed}"));
            }
            _ => Isa::available()
                .into_iter()
                .for_each(|(name, isa)| isa.run(|| check(&format!("seed {seed}, {name}")))),
        }
    }

    /// How many random cases to try: each new shape costs a GPU several compilations.
    pub fn seeds(&self, on_a_cpu: u64) -> std::ops::Range<u64> {
        0..if self.target.is_gpu() { on_a_cpu.div_ceil(3) } else { on_a_cpu }
    }
}
