//! The negative log-likelihood, composed of Burn's own ops: it touches one element of each row.

use burn::tensor::{DType, FloatDType, Int, IntDType, Tensor};
use burn_spline_core::{Error, or_panic};

use crate::backend::Route;
use crate::check;

/// How the rows' losses are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// Their sum over that of their weights; NaN if no row counts, as in PyTorch.
    #[default]
    Mean,
    /// Their sum.
    Sum,
    /// Not at all: the result is `[N]`.
    None,
}

/// The options of [`nll_loss`].
#[derive(Clone, Debug)]
pub struct Nll {
    /// The weight of each class, `[C]`; by default all 1.
    pub weight: Option<Tensor<1>>,
    /// The target that marks a row to be left out; by default -100.
    pub ignore_index: i64,
    /// By default the mean.
    pub reduction: Reduction,
}

impl Default for Nll {
    fn default() -> Self {
        Self { weight: None, ignore_index: -100, reduction: Reduction::Mean }
    }
}

/// `−weight[target[n]] · log_probs[n, target[n]]` for each row of `log_probs`, `[N, C]`, reduced.
///
/// An ignored row adds nothing to the loss or its gradient, whatever it holds. Any other target
/// outside `0..C` is an error, except on a GPU, where checking would stall the stream: there it
/// makes the loss NaN.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use burn_spline::tensor::{Nll, nll_loss};
///
/// let device = Device::default();
/// let log_probs = Tensor::from_data([[-0.5, -1.0], [-2.0, -0.25]], &device);
/// let loss = nll_loss(log_probs, Tensor::from_data([1, 0], &device), Nll::default());
/// assert_eq!(loss.into_data().iter::<f32>().collect::<Vec<_>>(), [1.5]);
/// ```
///
/// # Panics
///
/// Where [`try_nll_loss`] returns an error.
#[track_caller]
pub fn nll_loss(log_probs: Tensor<2>, target: Tensor<1, Int>, options: Nll) -> Tensor<1> {
    or_panic(try_nll_loss(log_probs, target, options))
}

/// [`nll_loss`], or an error if the arguments do not fit together.
pub fn try_nll_loss(
    log_probs: Tensor<2>,
    target: Tensor<1, Int>,
    options: Nll,
) -> Result<Tensor<1>, Error> {
    check_arguments(&log_probs, &target, &options)?;
    let ([rows, classes], device, dtype) =
        (log_probs.dims(), log_probs.device(), log_probs.dtype());
    if rows == 0 {
        let (len, value) = match options.reduction {
            Reduction::Mean => (1, f32::NAN),
            Reduction::Sum => (1, 0.0),
            Reduction::None => (0, 0.0),
        };
        return Ok(Tensor::full([len], value, (&device, dtype)) + log_probs.sum());
    }

    let (wide, sums) = (
        target.dtype().size() == 8,
        if dtype == DType::F64 { FloatDType::F64 } else { FloatDType::F32 },
    );
    let target = target.cast(if wide { IntDType::I64 } else { IntDType::I32 });
    let ignored = match wide || i32::try_from(options.ignore_index).is_ok() {
        true => target.clone().equal_elem(options.ignore_index),
        false => target.clone().not_equal(target.clone()),
    };
    let class = target.clone().clamp(0, classes as i64 - 1);
    let picked = log_probs.gather(1, class.clone().unsqueeze_dim(1)).squeeze_dim::<1>(1).cast(sums);
    let picked = picked.mask_fill(class.clone().not_equal(target), f32::NAN);
    let weights = match options.weight {
        Some(weight) => weight.cast(sums).select(0, class),
        None => picked.ones_like(),
    };
    let weights = weights.mask_fill(ignored.clone(), 0);
    let losses = picked.neg().mask_fill(ignored, 0) * weights.clone();
    let loss = match options.reduction {
        Reduction::Mean => losses.sum() / weights.sum(),
        Reduction::Sum => losses.sum(),
        Reduction::None => losses,
    };
    Ok(loss.cast(FloatDType::from(dtype)))
}

fn check_arguments(
    log_probs: &Tensor<2>,
    target: &Tensor<1, Int>,
    options: &Nll,
) -> Result<(), Error> {
    let ([rows, classes], device) = (log_probs.dims(), log_probs.device());
    if classes == 0 {
        return Err(check::bad_shape("log_probs", &log_probs.shape(), "at least one class"));
    }
    check::addressable("log_probs", "a number of classes", &[classes])?;
    check::shape("target", &target.shape(), &[rows], "a class for each row of `log_probs`")?;
    check::same_device("target", &target.device(), "log_probs", &device)?;
    if let Some(weight) = &options.weight {
        check::shape("weight", &weight.shape(), &[classes], "one for each column of `log_probs`")?;
        check::same_device("weight", &weight.device(), "log_probs", &device)?;
    }
    if Route::of(&device) == Route::Gpu {
        return Ok(());
    }
    let targets = target.to_data();
    let is_bad =
        |class: i64| class != options.ignore_index && !(0..classes as i64).contains(&class);
    targets.iter::<i64>().enumerate().find(|&(_, class)| is_bad(class)).map_or(
        Ok(()),
        |(row, class)| {
            let expected =
                format!("a class in 0..{classes}, or the `ignore_index`, {}", options.ignore_index);
            Err(Error::argument("target", format!("{class} in row {row}"), expected))
        },
    )
}
