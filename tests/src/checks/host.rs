//! Threads on a CPU.

use burn_spline::Aggregation;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::conv_case::{Case, Sizes};
use crate::support::*;

checks![any_number_of_threads_gives_the_same_bits, one_graph_serves_a_pool_of_callers];

fn any_number_of_threads_gives_the_same_bits(on: &On) {
    let cases =
        [(Aggregation::Mean, [9, 5]), (Aggregation::Sum, [70, 2]), (Aggregation::Max, [6, 5])];
    for case in cases
        .map(|(aggregation, channels)| Case::small(aggregation, Sizes::new(1100, 3000, channels)))
    {
        let [one, many] = [1, 5].map(|threads| {
            ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| case.run(on))
        });
        assert_same_bits("one thread and five", &one, &many);
    }
}

/// The callers race to make the plan, from inside the pool that planning itself uses.
fn one_graph_serves_a_pool_of_callers(on: &On) {
    let case = Case::small(Aggregation::Mean, Sizes::new(1100, 4000, [4, 3]));
    let (conv, edges, x) = (case.layer(on), case.edges(on), case.tensor::<3>(on, "x"));
    let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let outputs: Vec<_> = pool.install(|| {
        (0..8).into_par_iter().map(|_| conv.forward(x.clone(), &edges).into_data()).collect()
    });
    let right = conv.forward(x, &case.edges(on)).into_data();
    assert!(outputs.iter().all(|out| out.as_bytes() == right.as_bytes()));
}
