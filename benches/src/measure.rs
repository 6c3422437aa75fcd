//! Taking and printing measurements, by the same rules as `peers/run.py`.

use std::io::Write;
use std::time::Instant;

use anyhow::Result;
use burn::tensor::{DType, Device};
use clap::ValueEnum;
use peak_alloc::PeakAlloc;
use serde_json::json;

#[global_allocator]
pub static HEAP: PeakAlloc = PeakAlloc;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Float {
    #[default]
    F32,
    F64,
    F16,
    Bf16,
}

impl From<Float> for DType {
    fn from(float: Float) -> Self {
        match float {
            Float::F32 => Self::F32,
            Float::F64 => Self::F64,
            Float::F16 => Self::F16,
            Float::Bf16 => Self::BF16,
        }
    }
}

/// Measures one workload on one device.
#[derive(Clone)]
pub struct Reporter {
    pub workload: String,
    /// Who is measured: a device's name, or `burn` for Burn's own version.
    pub name: String,
    /// Whether Burn's own version is measured too.
    pub with_stock: bool,
    pub device: Device,
    pub dtype: DType,
}

impl Reporter {
    /// The reporter for Burn's own version, if that is wanted.
    pub fn stock(&self) -> Option<Self> {
        self.with_stock.then(|| Self { name: "burn".into(), ..self.clone() })
    }

    pub fn variant(&self, variant: &str) -> Self {
        Self { workload: format!("{variant}-{}", self.workload), ..self.clone() }
    }

    /// Prints the median time of `work` after one warm-up, over half a second or 200 runs.
    pub fn time<R>(&self, mode: &str, mut work: impl FnMut() -> R) -> Result<()> {
        let mut once = || -> Result<f64> {
            let start = Instant::now();
            // Held until the device is done, or Fusion would skip what nothing reads.
            let result = work();
            self.device.sync()?;
            drop(result);
            Ok(start.elapsed().as_secs_f64() * 1e3)
        };
        once()?;
        let mut times = Vec::new();
        while times.len() < 3 || (times.iter().sum::<f64>() < 500.0 && times.len() < 200) {
            times.push(once()?);
        }
        times.sort_by(f64::total_cmp);
        self.print(mode, "ms", times[times.len() / 2])
    }

    pub fn print(&self, mode: &str, unit: &str, value: f64) -> Result<()> {
        let line = json!({"workload": self.workload, "peer": self.name, "mode": mode, unit: value});
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}
