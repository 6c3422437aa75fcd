//! Tensor helpers with PyTorch's meanings, where Burn lacks them or differs.
//!
//! A `dim` or an axis may be negative, and then counts from the end.
//!
//! ```
//! use burn::tensor::{Device, Tensor};
//! use burn_spline::tensor::{TopK, split_with_sizes, topk, transpose};
//!
//! let x = Tensor::<2>::from_data([[1.0, 5.0, 3.0], [9.0, 9.0, 2.0]], &Device::default());
//! let (values, indices) = topk(x.clone(), 2, -1, TopK::default());
//! assert_eq!(values.into_data().iter::<f32>().collect::<Vec<_>>(), [5.0, 3.0, 9.0, 9.0]);
//! assert_eq!(indices.into_data().iter::<i64>().collect::<Vec<_>>(), [1, 2, 0, 1]);
//! assert_eq!(transpose(x.clone(), None).dims(), [3, 2]);
//! assert_eq!(split_with_sizes(x, &[2, 0, 1], 1)[1].dims(), [2, 0]);
//! ```

mod backward;
pub(crate) mod nll;
pub(crate) mod rearrange;
mod shape;
pub(crate) mod split;
pub(crate) mod topk;

pub use backward::{backward_with, try_backward_with};
pub use nll::{Nll, Reduction, nll_loss, try_nll_loss};
pub use rearrange::{transpose, try_transpose};
pub use shape::ShapeExt;
pub use split::{
    chunk, split, split_with_sizes, try_chunk, try_split, try_split_with_sizes, try_unbind, unbind,
};
pub use topk::{TopK, topk, try_topk};

pub use crate::pointwise::elu;
