//! Checks that several public functions share.

use burn::tensor::{Device, Shape};
use burn_spline_core::Error;

use crate::backend::Route;

/// The most elements that 32-bit indices address: the limit on an operation's terms, and on any of
/// its tensors on a GPU.
pub(crate) const MAX_ELEMENTS: usize = i32::MAX as usize;

/// Refuses `given` unless it is `expected`, whose extents are explained by `meaning`.
pub(crate) fn shape(
    name: &'static str,
    given: &Shape,
    expected: &[usize],
    meaning: &str,
) -> Result<(), Error> {
    match given.as_slice() == expected {
        true => Ok(()),
        false => Err(bad_shape(name, given, format!("{expected:?} ({meaning})"))),
    }
}

pub(crate) fn bad_shape(
    name: &'static str,
    given: &Shape,
    expected: impl std::fmt::Display,
) -> Error {
    Error::argument(name, format!("shape {:?}", given.as_slice()), expected)
}

/// The axis that `axis` stands for among `rank`, counting from the end if it is negative.
pub(crate) fn axis(name: &'static str, axis: isize, rank: usize) -> Result<usize, Error> {
    let index = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) };
    let refused =
        || Error::argument(name, format!("axis {axis}"), format!("one in -{rank}..{rank}"));
    index.filter(|&index| index < rank).ok_or_else(refused)
}

/// Refuses a tensor on `given` unless that is where `other` is.
pub(crate) fn same_device(
    name: &'static str,
    given: &Device,
    other: &str,
    expected: &Device,
) -> Result<(), Error> {
    let (given, expected) = (given.clone().inner(), expected.clone().inner());
    match given == expected {
        true => Ok(()),
        false => Err(Error::argument(
            name,
            format!("a tensor on {given:?}"),
            format!("one on {expected:?}, like `{other}`"),
        )),
    }
}

/// Refuses `extents` whose product is past [`MAX_ELEMENTS`].
pub(crate) fn addressable(name: &'static str, what: &str, extents: &[usize]) -> Result<(), Error> {
    match extents.iter().fold(1_usize, |count, &extent| count.saturating_mul(extent))
        <= MAX_ELEMENTS
    {
        true => Ok(()),
        false => Err(Error::argument(
            name,
            format!("{what} of {extents:?}"),
            format!("at most {MAX_ELEMENTS} elements"),
        )),
    }
}

/// As [`addressable`], for tensors that only a GPU indexes with 32 bits.
pub(crate) fn addressable_on(
    route: Route,
    name: &'static str,
    tensors: &[(&str, &[usize])],
) -> Result<(), Error> {
    let mut on_gpu = tensors.iter().filter(|_| route == Route::Gpu);
    on_gpu.try_for_each(|(what, extents)| addressable(name, &format!("{what} on a GPU"), extents))
}
