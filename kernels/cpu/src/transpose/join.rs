//! Copying several tensors side by side into one.

use std::borrow::Cow;

use burn_spline_core::{CopyAxis, parallel};

use super::{Bits, contiguous};
use crate::memory::write_once;

const ELEMENTS_OF_A_TASK: usize = 1 << 15;

/// A tensor as rows: one for each position along the axes before the one that is joined.
pub struct Part<'a, E: Bits> {
    data: Cow<'a, [E]>,
    width: usize,
    stride: usize,
}

impl<'a, E: Bits> Part<'a, E> {
    /// A tensor to be joined along `axis`. It is copied only if its rows are not evenly spaced runs.
    pub fn new(data: Cow<'a, [E]>, shape: &[usize], strides: &[usize], axis: usize) -> Self {
        let axes = || shape.iter().copied().zip(strides.iter().copied());
        let (rows, row) =
            (CopyAxis::merged(axes().take(axis)), CopyAxis::merged(axes().skip(axis)));
        let width = CopyAxis::count(&row);
        match (&rows[..], &row[..]) {
            ([], [] | [CopyAxis { from: 1, .. }]) => Self { data, width, stride: width },
            ([rows], [] | [CopyAxis { from: 1, .. }]) => Self { data, width, stride: rows.from },
            _ => Self { data: contiguous(&data, axes()).into(), width, stride: width },
        }
    }
}

/// Each of `rows` rows of all `parts` in turn. No part is empty.
pub fn join<E: Bits>(parts: &[Part<'_, E>], rows: usize) -> Vec<E> {
    let mut starts = vec![0];
    parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.width));
    let width = starts[parts.len()];
    write_once(rows * width, |out| {
        let tasks = out.into_rows(1, ELEMENTS_OF_A_TASK);
        parallel::for_each(rows * width, tasks, |(range, mut out)| {
            let (mut row, column, mut left) =
                (range.start / width, range.start % width, range.len());
            let mut index = starts.partition_point(|&start| start <= column) - 1;
            let mut skipped = column - starts[index];
            while left > 0 {
                let part = &parts[index];
                let len = left.min(part.width - skipped);
                out.push(&part.data[row * part.stride + skipped..][..len]);
                (left, skipped) = (left - len, 0);
                (row, index) =
                    if index + 1 < parts.len() { (row, index + 1) } else { (row + 1, 0) };
            }
        });
    })
}
