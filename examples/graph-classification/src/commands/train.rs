use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::data::{DIGITS, Dataset, Split};
use crate::device::DeviceName;
use crate::output::{Record, RunFolder};
use crate::progress::note;
use crate::report::Report;
use crate::settings::{Options, Settings};
use crate::train::Job;

#[derive(clap::Args)]
pub struct Train {
    /// `digits`, a TUDataset folder or an MNIST-style folder [default: digits].
    dataset: Option<PathBuf>,
    /// Keeps the model, checkpoints, metrics and pictures in this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Goes on with the run in that folder, whose data set and options need not be given again.
    #[arg(long, requires = "out")]
    resume: bool,
    /// Replaces the run in that folder.
    #[arg(long, requires = "out", conflicts_with = "resume")]
    overwrite: bool,
    /// Where to compute.
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
    /// Prints the result as one JSON object. Progress always goes to standard error.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Train {
    /// Whatever can be wrong with the input is found before the folder is touched.
    pub fn run(self) -> Result<()> {
        let earlier =
            self.out.as_deref().filter(|_| self.resume).map(Record::read).transpose()?.flatten();
        let path = self
            .dataset
            .or_else(|| earlier.as_ref().map(|run| run.dataset.clone()))
            .unwrap_or(DIGITS.into());
        let dataset = Arc::new(Dataset::open(&path)?);
        let settings = match &earlier {
            Some(run) => self.options.confirm(&run.settings)?,
            None => self.options.complete(Settings::model_for(&dataset))?,
        };
        let record = Record::new(&path, &dataset, settings)?;
        ensure!(
            earlier.as_ref().is_none_or(|run| run.checksum == record.checksum),
            "{} is not the data that the run started on",
            path.display()
        );

        let (settings, devices) =
            (&record.settings, self.device.open_several(record.settings.workers)?);
        let splits = Split::all(&dataset, settings)
            .with_context(|| format!("cannot train on {}", path.display()))?;
        let jobs = splits
            .into_iter()
            .map(|split| Job::new(&dataset, split, settings))
            .collect::<Result<Vec<_>>>()?;
        let claim =
            |path: &PathBuf| RunFolder::claim(path, &record, earlier.is_some(), self.overwrite);
        let root = self.out.as_ref().map(claim).transpose()?;

        note(format_args!("found {}", dataset.summary()));
        let mut runs = Vec::new();
        for (job, fold) in jobs.iter().zip(1..) {
            let folder = root
                .as_ref()
                .map(|root| root.of_model(settings.folds.map(|_| fold)))
                .transpose()?;
            settings.folds.inspect(|folds| note(format_args!("fold {fold}/{folds}")));
            runs.push(job.run(&devices, folder.as_ref())?);
        }
        let report = Report::new(runs, settings);
        root.map_or(Ok(()), |root| root.write_report(&report))?;
        super::print(&report, self.json)
    }
}
