//! Multiplying each edge's features by its own blend of weight rows.

mod autodiff;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
pub(crate) mod ops;
pub(crate) mod plain;

use std::sync::Arc;

use burn::backend::Dispatch;
use burn::tensor::{FloatDType, Int, Tensor};
use burn_spline_core::{Error, or_panic};

use self::ops::{RowCheckOps, WeightingOps};
use crate::backend::Route;
use crate::check;

/// `out[e] = Σ basis[e, s] · x[e] · weight[index[e, s]]`.
///
/// `x` is `[E, in]`, `weight` `[K, in, out]`, `basis` and `index` `[E, S]`, and the result
/// `[E, out]`, in the type of `x`. The basis need not come from [`spline_basis`](crate::spline_basis).
/// Gradients flow to `x`, `weight` and `basis`.
///
/// An index outside `0..K` is an error, except on a GPU, where checking would stall the stream:
/// there it makes its edge's result NaN.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use burn_spline::{Spline, spline_basis, spline_weighting};
///
/// let device = Device::default();
/// let pseudo = Tensor::<1>::from_data([0.25], &device);
/// let (basis, index) = spline_basis(pseudo, &Spline::new(&[2], &[true], 1)?);
/// let weight = Tensor::from_data([[[4.0]], [[8.0]]], &device);
/// let out = spline_weighting(Tensor::ones([1, 1], &device), weight, basis, index);
/// assert_eq!(out.into_data().iter::<f32>().collect::<Vec<_>>(), [5.0]);
/// # Ok::<(), burn_spline::Error>(())
/// ```
///
/// # Panics
///
/// Where [`try_spline_weighting`] returns an error.
#[track_caller]
pub fn spline_weighting(
    x: Tensor<2>,
    weight: Tensor<3>,
    basis: Tensor<2>,
    index: Tensor<2, Int>,
) -> Tensor<2> {
    or_panic(try_spline_weighting(x, weight, basis, index))
}

/// [`spline_weighting`], or an error if the arguments do not fit together.
pub fn try_spline_weighting(
    x: Tensor<2>,
    weight: Tensor<3>,
    basis: Tensor<2>,
    index: Tensor<2, Int>,
) -> Result<Tensor<2>, Error> {
    let ([edges, _], [rows, inputs, outputs], [_, support]) =
        (x.dims(), weight.dims(), basis.dims());
    check::shape("x", &x.shape(), &[edges, inputs], "a column for each input of `weight`")?;
    check::shape("basis", &basis.shape(), &[edges, support], "a row for each row of `x`")?;
    check::shape("index", &index.shape(), &[edges, support], "the shape of `basis`")?;
    let (device, dtype) = (x.device(), FloatDType::from(x.dtype()));
    for (name, other) in
        [("weight", weight.device()), ("basis", basis.device()), ("index", index.device())]
    {
        check::same_device(name, &other, "x", &device)?;
    }
    let route = Route::of(&device);
    check::addressable("basis", "a basis", &[edges, support])?;
    check::addressable("weight", "a number of rows", &[rows])?;
    check::addressable_on(
        route,
        "x",
        &[("features", &[edges, inputs.max(outputs)]), ("weights", &weight.dims())],
    )?;
    check_rows(route, &index, rows)?;

    let (weight, basis) = (weight.cast(dtype), basis.cast(dtype));
    if route == Route::Plain {
        return Ok(plain::spline_weighting(x, weight, basis, index));
    }
    let (x, weight, basis) = (x.into_dispatch(), weight.into_dispatch(), basis.into_dispatch());
    Ok(Tensor::from_dispatch(Dispatch::spline_weighting(
        x,
        weight,
        basis,
        index.into_dispatch(),
        Arc::default(),
    )))
}

fn check_rows(route: Route, index: &Tensor<2, Int>, rows: usize) -> Result<(), Error> {
    let index = index.clone().without_autodiff();
    let support = index.dims()[1];
    let place = match route {
        Route::Gpu if rows > 0 => None,
        Route::Host => Dispatch::first_bad_row(index.clone().into_dispatch(), rows),
        _ => index.to_data().iter::<f64>().position(|row| row < 0.0 || row >= rows as f64),
    };
    place.map_or(Ok(()), |place| {
        let (edge, s) = (place / support, place % support);
        let row = index.slice([edge..=edge, s..=s]).into_scalar::<f64>();
        Err(Error::argument(
            "index",
            format!("{row} at [{edge}, {s}]"),
            format!("a row of `weight`, in 0..{rows}"),
        ))
    })
}
