//! Threads on a CPU.

use burn_spline::{Aggregation, LstmConfig};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::conv_case::{Case, Sizes};
use super::recurrent_case;
use crate::support::*;

checks![
    any_number_of_threads_gives_the_same_bits,
    one_graph_serves_a_pool_of_callers,
    recurrent_layers_ignore_the_number_of_threads
];

fn any_number_of_threads_gives_the_same_bits(on: &On) {
    let cases =
        [(Aggregation::Mean, [9, 5]), (Aggregation::Sum, [70, 2]), (Aggregation::Max, [6, 5])];
    for case in cases
        .map(|(aggregation, channels)| Case::small(aggregation, Sizes::new(1100, 3000, channels)))
    {
        assert_threads_change_nothing(|| case.run(on));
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

/// Threads take sequences of the first, and columns of the second.
fn recurrent_layers_ignore_the_number_of_threads(on: &On) {
    for (sizes, hidden) in [([23, 9], 40), ([3, 3], 700)] {
        for is_lstm in [true, false] {
            let config = LstmConfig::new(9, hidden).with_bidirectional(hidden < 100);
            let mut case = recurrent_case::Case::new(is_lstm, config, sizes, &mut Random::new(0));
            case.lengths = Some((0..sizes[0]).map(|sequence| sizes[1] - sequence % 3).collect());
            assert_threads_change_nothing(|| case.run(on));
        }
    }
}

fn assert_threads_change_nothing(run: impl Fn() -> Results + Sync) {
    let [one, many] = [1, 5].map(|threads| {
        ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&run)
    });
    assert_same_bits("one thread and five", &one, &many);
}
