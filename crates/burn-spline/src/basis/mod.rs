//! The B-spline basis of points in the unit cube.

mod autodiff;
#[cfg(feature = "cube")]
mod cube;
#[cfg(feature = "host")]
mod host;
pub(crate) mod ops;
pub(crate) mod plain;

use burn::backend::Dispatch;
use burn::tensor::{Int, Tensor};
use burn_spline_core::{Error, Spline, or_panic};

use self::ops::BasisOps;
use crate::backend::{Route, index_dtype};
use crate::check;

/// The basis values of `spline` at the points `pseudo`, and the weight row that each belongs to.
///
/// `pseudo` is `[E, D]`, or `[E]` for a spline of one dimension. Both results are `[E, S]`, S being
/// [`Spline::support`]; a point's values sum to 1. Gradients flow to `pseudo`.
///
/// Any coordinate is accepted. An open dimension clamps it to [0, 1], with slope 0 outside, and a
/// closed one wraps it into [0, 1). NaN gives NaN values with valid rows.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use burn_spline::{Spline, spline_basis};
///
/// let spline = Spline::new(&[5], &[true], 1).unwrap();
/// let (basis, index) = spline_basis(Tensor::<1>::from_data([0.3125], &Device::default()), &spline);
/// assert_eq!(basis.try_into_vec_as::<f32>().unwrap(), [0.75, 0.25]);
/// assert_eq!(index.try_into_vec_as::<i32>().unwrap(), [1, 2]);
/// ```
///
/// # Panics
///
/// Where [`try_spline_basis`] returns an error.
#[track_caller]
pub fn spline_basis<const D: usize>(
    pseudo: Tensor<D>,
    spline: &Spline,
) -> (Tensor<2>, Tensor<2, Int>) {
    or_panic(try_spline_basis(pseudo, spline))
}

/// [`spline_basis`], or an error if `pseudo` does not have the spline's dimensions.
pub fn try_spline_basis<const D: usize>(
    pseudo: Tensor<D>,
    spline: &Spline,
) -> Result<(Tensor<2>, Tensor<2, Int>), Error> {
    let (shape, device) = (pseudo.shape(), pseudo.device());
    let pseudo = as_points(pseudo)?;
    let [points, dims] = pseudo.dims();
    if dims != spline.dims() {
        let expected = format!("[E, {}], a column for each dimension of the spline", spline.dims());
        return Err(check::bad_shape("pseudo", &shape, expected));
    }
    check::addressable("pseudo", "a basis", &[points, spline.support()])?;
    if Route::of(&device) == Route::Plain {
        return Ok(plain::spline_basis(pseudo, spline));
    }
    let (basis, index) =
        Dispatch::spline_basis(pseudo.into_dispatch(), spline.clone(), index_dtype(&device));
    Ok((Tensor::from_dispatch(basis), Tensor::from_dispatch(index)))
}

/// `pseudo` as `[E, D]`.
pub(crate) fn as_points<const D: usize>(pseudo: Tensor<D>) -> Result<Tensor<2>, Error> {
    match D {
        1 => Ok(Tensor::<1>::from_dispatch(pseudo.into_dispatch()).unsqueeze_dim(1)),
        2 => Ok(Tensor::from_dispatch(pseudo.into_dispatch())),
        _ => Err(check::bad_shape("pseudo", &pseudo.shape(), "[E, D] or [E]")),
    }
}
