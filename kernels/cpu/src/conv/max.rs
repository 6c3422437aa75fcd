//! Maximum aggregation, which needs every edge's message on its own.

use std::sync::Arc;

use burn_spline_core::parallel;
use fearless_simd::dispatch;

use super::Conv;
use super::graph::{End, first_message};
use crate::matrix::{Matrix, rows_per_task, stream_cycles};
use crate::memory::{Scratch, write_once};
use crate::segments::{keep_won, take_largest};
use crate::sparse::Reach;
use crate::{Index, Real};

/// How messages and targets belong together.
struct Messages {
    /// The messages of the edges, in the order of the adjacency by target.
    by_target: Vec<u32>,
    /// Each message's target, and whether it is the root's.
    targets: Vec<(u32, bool)>,
}

impl<T: Real, I: Index> Conv<'_, T, I> {
    pub(super) fn forward_max(&self, bias: Option<&[T]>) -> (Vec<T>, Vec<i32>) {
        let ([inputs, outputs], targets) = (self.channels, self.graph.nodes[1]);
        let (by_source, by_target, order) =
            (self.graph.by(End::Source), self.graph.by(End::Target), self.messages());
        let first_of = |source| first_message(&by_source, source);
        let plan = self.plan(End::Source, false);
        let messages =
            self.pass(&plan).scatter(Matrix::dense(self.x, inputs), Reach::Own(&first_of), None);
        let (messages, count) = (messages.matrix(), order.targets.len());

        let (len, step) =
            (self.items * targets * outputs, rows_per_task(outputs * count.div_ceil(targets)));
        let mut winners = Vec::new();
        let out = write_once(len, |out| {
            winners = write_once(len, |winners| {
                let tasks = out.into_rows(outputs, step).zip(winners.into_rows(outputs, step));
                parallel::for_each(
                    stream_cycles(messages.data.len()),
                    tasks,
                    |((rows, mut out), (_, mut winners))| {
                        for row in rows {
                            let (item, target) = (row / targets, row % targets);
                            let messages = messages.rows(item * count..(item + 1) * count);
                            let (best, winners) = (out.zeros(outputs), winners.zeros(outputs));
                            let incoming = &order.by_target[by_target.places(target)];
                            dispatch!(self.isa.0, _ => take_largest(messages, incoming, best, winners));
                            let root = self.root.map(|_| messages.row(first_of(target + 1) - 1));
                            root.into_iter()
                                .chain(bias)
                                .for_each(|term| self.isa.add_rows(term, best));
                        }
                    },
                );
            });
        });
        (out, winners)
    }

    /// The gradient of every message, with the stride of `grad`: that of its target where it won.
    pub(super) fn route_to_winners(&self, grad: Matrix<'_, T>, winners: &[i32]) -> Scratch<T> {
        let (order, targets, Matrix { width, stride, .. }) =
            (self.messages(), self.graph.nodes[1], grad);
        let (count, step) = (order.targets.len(), rows_per_task(stride));
        let mut routed = Scratch::new(self.items * count * stride);
        parallel::for_each(
            stream_cycles(routed.len()),
            routed.chunks_mut(step * stride).enumerate(),
            |(part, routed)| {
                routed.fill(T::zero());
                for (row, routed) in (part * step..).zip(routed.chunks_exact_mut(stride)) {
                    let (item, message) = (row / count, row % count);
                    match order.targets[message] {
                        (_, true) if self.root.is_none() => {}
                        (node, true) => routed[..width]
                            .copy_from_slice(grad.row(item * targets + node as usize)),
                        (target, false) => {
                            let row = item * targets + target as usize;
                            let (grad, winners) = (grad.row(row), &winners[row * width..][..width]);
                            dispatch!(self.isa.0, _ => keep_won(grad, winners, message as i32, routed));
                        }
                    }
                }
            },
        );
        routed
    }

    fn messages(&self) -> Arc<Messages> {
        self.graph.cache.topology.get_or_make("messages", || {
            let by_source = self.graph.by(End::Source);
            let mut of_edge = vec![0; self.graph.edges()];
            let mut targets = Vec::with_capacity(first_message(&by_source, by_source.nodes()));
            for source in 0..by_source.nodes() {
                for place in by_source.places(source) {
                    of_edge[by_source.edges[place] as usize] = targets.len() as u32;
                    targets.push((by_source.others[place], false));
                }
                targets.push((source as u32, true));
            }
            let by_target = self
                .graph
                .by(End::Target)
                .edges
                .iter()
                .map(|&edge| of_edge[edge as usize])
                .collect();
            Messages { by_target, targets }
        })
    }
}
