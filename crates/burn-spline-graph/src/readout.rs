//! One row for each graph of a batch, from the rows of its nodes.

use burn::tensor::Tensor;
use burn_spline::{Aggregation, Error, try_segment_reduce};
use burn_spline_core::or_panic;

use crate::Membership;

macro_rules! readouts {
    ($($name:ident, $try_name:ident, $aggregation:ident, $what:literal;)*) => {$(
        #[doc = concat!("The ", $what, " of each graph's rows of `x`, `[N, C]` or `[B, N, C]`; 0 for a graph of no nodes.")]
        ///
        /// # Panics
        ///
        #[doc = concat!("Where [`", stringify!($try_name), "`] returns an error.")]
        #[track_caller]
        pub fn $name<const D: usize>(x: Tensor<D>, membership: &Membership) -> Tensor<D> {
            or_panic($try_name(x, membership))
        }

        #[doc = concat!("[`", stringify!($name), "`], or an error if `x` does not have a row for each node.")]
        pub fn $try_name<const D: usize>(x: Tensor<D>, membership: &Membership) -> Result<Tensor<D>, Error> {
            try_segment_reduce(x, membership.groups(), Aggregation::$aggregation)
        }
    )*};
}

readouts! {
    global_sum_pool, try_global_sum_pool, Sum, "sum";
    global_mean_pool, try_global_mean_pool, Mean, "mean";
    global_max_pool, try_global_max_pool, Max, "maximum";
}
