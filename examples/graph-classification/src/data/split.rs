//! Which graphs are trained on, and which are held out.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use burn_spline_graph::read::Part;
use rand::prelude::*;

use super::Dataset;
use crate::settings::{Settings, Validation};

const VALIDATION_SHARE: f64 = 0.1;
const MOST_FOLDS: usize = 100;

/// The items of a data set in three parts, each in ascending order.
#[derive(Clone, Debug)]
pub struct Split {
    /// Those to learn from.
    pub train: Vec<usize>,
    /// Those that are scored after each epoch.
    pub validation: Vec<usize>,
    /// Those that are scored once, at the end.
    pub test: Vec<usize>,
}

impl Split {
    /// One split, or one for each fold.
    pub fn all(dataset: &Dataset, settings: &Settings) -> Result<Vec<Self>> {
        let labels = dataset.labels.as_ref().context("it has no labels")?;
        let given = |part: Part| {
            (0..labels.len())
                .filter(|&item| dataset.parts.as_ref().is_some_and(|parts| parts[item] == part))
                .collect::<Vec<_>>()
        };
        let (mut test, mut rng) = (given(Part::Test), StdRng::seed_from_u64(settings.seed));
        let mut rest = without(&(0..labels.len()).collect::<Vec<_>>(), &test);

        let splits = if let Some(folds) = settings.folds {
            ensure!(
                folds <= rest.len().min(MOST_FOLDS),
                "--folds can be at most {}",
                rest.len().min(MOST_FOLDS)
            );
            let order = by_class(&rest, labels, &mut rng);
            let split = |fold: usize| {
                let held = ascending(order.iter().copied().skip(fold).step_by(folds));
                let train = without(&rest, &held);
                if test.is_empty() {
                    Self { train, validation: Vec::new(), test: held }
                } else {
                    Self { train, validation: held, test: test.clone() }
                }
            };
            (0..folds).map(split).collect()
        } else {
            if test.is_empty() {
                let free = without(&rest, &given(Part::Validation));
                test = share_of(&by_class(&free, labels, &mut rng), settings.test_share);
                rest = without(&rest, &test);
            }
            let validation = match (settings.validation, given(Part::Validation)) {
                (None, _) => Vec::new(),
                (Some(Validation::Auto), named) if !named.is_empty() => named,
                (Some(Validation::Auto), _) => {
                    share_of(&by_class(&rest, labels, &mut rng), VALIDATION_SHARE)
                }
                (Some(Validation::Share(share)), _) => {
                    share_of(&by_class(&rest, labels, &mut rng), share)
                }
            };
            vec![Self { train: without(&rest, &validation), validation, test }]
        };
        for Self { train, .. } in &splits {
            let first = train.first().context("no graphs are left to train on")?;
            ensure!(
                train.iter().any(|&item| labels[item] != labels[*first]),
                "the graphs to train on are all of one class"
            );
        }
        Ok(splits)
    }
}

/// Class after class, each in random order, so that any even sample of it keeps their proportions.
fn by_class(items: &[usize], labels: &[u32], rng: &mut StdRng) -> Vec<usize> {
    let mut classes = BTreeMap::<u32, Vec<usize>>::new();
    items.iter().for_each(|&item| classes.entry(labels[item]).or_default().push(item));
    classes.values_mut().for_each(|members| members.shuffle(rng));
    classes.into_values().flatten().collect()
}

/// Evenly spaced items of `order`, at least one if it has any.
fn share_of(order: &[usize], share: f64) -> Vec<usize> {
    let count = ((order.len() as f64 * share).round() as usize).max(1).min(order.len());
    ascending((0..count).map(|taken| order[(2 * taken + 1) * order.len() / (2 * count)]))
}

fn ascending(items: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items
}

fn without(items: &[usize], others: &[usize]) -> Vec<usize> {
    items.iter().copied().filter(|item| others.binary_search(item).is_err()).collect()
}
