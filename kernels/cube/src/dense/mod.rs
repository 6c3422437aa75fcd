//! Products, copies and sums of dense matrices whose rows are chosen by a list.
//!
//! Burn's own product may round to TF32, and sums in whichever order its tuning picked.

mod gather;
mod product;
mod sums;
mod view;

pub(crate) use gather::{converted, gather, zeros};
pub(crate) use product::{Product, outer};
pub(crate) use sums::column_sums;
pub(crate) use view::View;
