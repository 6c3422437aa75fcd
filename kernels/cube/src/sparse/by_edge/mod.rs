//! Products over links that are listed by cell. A cube takes a run of one cell's links, which all
//! meet the same weight rows.

mod dots;
mod outer;
mod product;
mod runs;
mod stage;

pub(super) use product::Product;
