//! All that one epoch hands to the next.

use anyhow::{Result, anyhow};
use burn::lr_scheduler::LrSchedulerRecord;
use burn::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::module::Module;
use burn::optim::ModuleOptimizer;
use burn::store::ModuleRecord;
use burn::tensor::Bytes;

use super::optimizer;
use crate::model::Network;
use crate::output::Checkpoint;
use crate::report::Epoch;
use crate::settings::Settings;

pub(crate) struct State {
    pub network: Network,
    pub optimizer: ModuleOptimizer,
    pub schedule: ModuleLrScheduler,
    pub history: Vec<Epoch>,
}

impl State {
    /// Before the first of `steps`.
    pub fn new(network: Network, settings: &Settings, steps: usize) -> Result<Self> {
        let optimizer = optimizer::of_kind(settings.optimizer, settings.weight_decay);
        let schedule = CosineAnnealingLrSchedulerConfig::new(settings.learning_rate, steps)
            .init()
            .map_err(|error| anyhow!(error))?;
        Ok(Self { network, optimizer, schedule, history: Vec::new() })
    }

    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let records = [
            self.network.clone().into_record().into_bytes()?,
            self.optimizer.into_bytes()?,
            self.schedule.to_record().into_bytes()?,
        ];
        Ok(Checkpoint {
            records: records.map(|bytes| bytes.to_vec()),
            history: self.history.clone(),
        })
    }

    pub fn restored(self, Checkpoint { records, history }: Checkpoint) -> Result<Self> {
        let [network, optimizer, schedule] = records.map(Bytes::from_bytes_vec);
        Ok(Self {
            network: self.network.try_load_record(ModuleRecord::from_bytes(network)?)?,
            optimizer: self.optimizer.from_bytes(optimizer)?,
            schedule: self.schedule.load_record(LrSchedulerRecord::from_bytes(schedule)?),
            history,
        })
    }
}
