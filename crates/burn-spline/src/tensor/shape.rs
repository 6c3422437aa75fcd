//! What Burn's `Shape` lacks.

use burn::tensor::Shape;
use burn_spline_core::{Error, or_panic};

use crate::check;

/// Checked arithmetic and conversions for Burn's [`Shape`], which itself builds from a list, compares,
/// prints, and gives its rank and a `Vec`. Each `try_` form returns the error that the other panics with.
///
/// ```
/// use burn::tensor::Shape;
/// use burn_spline::tensor::ShapeExt;
///
/// let image = Shape::from(vec![3, 28, 28]);
/// let padded = image.plus(&Shape::new([0, 2, 2])).times(&Shape::new([1, 2, 2]));
/// assert_eq!(padded.with_extent(-3, 1).to_array(), [1, 60, 60]);
/// assert!(image.try_to_array::<2>().is_err());
/// ```
pub trait ShapeExt: Sized {
    /// The extent of axis `dim`, or an error if there is none.
    fn try_extent(&self, dim: isize) -> Result<usize, Error>;

    /// This shape with another extent for axis `dim`, or an error if there is none.
    fn try_with_extent(&self, dim: isize, extent: usize) -> Result<Self, Error>;

    /// The sum of each two extents, or an error if the ranks differ or one overflows.
    fn try_plus(&self, other: &Self) -> Result<Self, Error>;

    /// The product of each two extents, or an error if the ranks differ or one overflows.
    fn try_times(&self, other: &Self) -> Result<Self, Error>;

    /// The number of elements, or an error if it overflows, where `num_elements` may wrap.
    fn try_element_count(&self) -> Result<usize, Error>;

    /// The extents, or an error if they are not `D`, where `dims` may drop some.
    fn try_to_array<const D: usize>(&self) -> Result<[usize; D], Error>;

    /// See [`try_extent`](Self::try_extent).
    #[track_caller]
    fn extent(&self, dim: isize) -> usize {
        or_panic(self.try_extent(dim))
    }

    /// See [`try_with_extent`](Self::try_with_extent).
    #[track_caller]
    fn with_extent(&self, dim: isize, extent: usize) -> Self {
        or_panic(self.try_with_extent(dim, extent))
    }

    /// See [`try_plus`](Self::try_plus).
    #[track_caller]
    fn plus(&self, other: &Self) -> Self {
        or_panic(self.try_plus(other))
    }

    /// See [`try_times`](Self::try_times).
    #[track_caller]
    fn times(&self, other: &Self) -> Self {
        or_panic(self.try_times(other))
    }

    /// See [`try_element_count`](Self::try_element_count).
    #[track_caller]
    fn element_count(&self) -> usize {
        or_panic(self.try_element_count())
    }

    /// See [`try_to_array`](Self::try_to_array).
    #[track_caller]
    fn to_array<const D: usize>(&self) -> [usize; D] {
        or_panic(self.try_to_array())
    }
}

impl ShapeExt for Shape {
    fn try_extent(&self, dim: isize) -> Result<usize, Error> {
        Ok(self[check::axis("dim", dim, self.rank())?])
    }

    fn try_with_extent(&self, dim: isize, extent: usize) -> Result<Self, Error> {
        let mut shape = self.clone();
        shape[check::axis("dim", dim, self.rank())?] = extent;
        Ok(shape)
    }

    fn try_plus(&self, other: &Self) -> Result<Self, Error> {
        combine(self, other, "sums", usize::checked_add)
    }

    fn try_times(&self, other: &Self) -> Result<Self, Error> {
        combine(self, other, "products", usize::checked_mul)
    }

    fn try_element_count(&self) -> Result<usize, Error> {
        let product = self.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent));
        let count = product.or(self.contains(&0).then_some(0));
        count.ok_or_else(|| {
            check::bad_shape("self", self, "one whose number of elements does not overflow")
        })
    }

    fn try_to_array<const D: usize>(&self) -> Result<[usize; D], Error> {
        self.as_slice().try_into().map_err(|_| check::bad_shape("self", self, format!("rank {D}")))
    }
}

fn combine(
    left: &Shape,
    right: &Shape,
    results: &str,
    operation: fn(usize, usize) -> Option<usize>,
) -> Result<Shape, Error> {
    if left.rank() != right.rank() {
        return Err(check::bad_shape("other", right, format!("rank {}, like {left}", left.rank())));
    }
    let extents: Option<Vec<_>> =
        left.iter().zip(right.iter()).map(|(&left, &right)| operation(left, right)).collect();
    let overflow = || {
        check::bad_shape("other", right, format!("one whose {results} with {left} do not overflow"))
    };
    extents.map(|extents| Shape::new_raw(extents.into())).ok_or_else(overflow)
}
