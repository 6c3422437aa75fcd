//! Fork and join on `rayon`'s pool, with the calling thread taking part.
//!
//! A parallel iterator would put the caller to sleep and wake it again, which takes as long as a
//! whole small layer. How work is cut never depends on the number of threads, so neither do results.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::Yield;

/// How long the caller stays awake for the other threads to finish.
const PATIENCE: Duration = Duration::from_micros(500);

/// Work, in processor cycles, below which waking another thread costs more than it saves.
pub const WORTH_A_THREAD: usize = 60_000;

/// Runs `work` on every task, handing it a state that `init` makes once for each thread.
///
/// `cycles` is a rough cost of all the tasks together.
pub fn for_each_with<T: Send, S>(
    cycles: usize,
    mut tasks: impl ExactSizeIterator<Item = T>,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) + Sync,
) {
    let useful = tasks.len().min(cycles / WORTH_A_THREAD);
    let threads = if useful < 2 { 1 } else { useful.min(rayon::current_num_threads()) };
    let run = |tasks: &mut dyn Iterator<Item = T>| {
        let mut state = None;
        tasks.for_each(|task| work(state.get_or_insert_with(&init), task));
    };
    if threads == 1 {
        return run(&mut tasks);
    }

    // A thread starts on the same stretch in every call, so that what it wrote last time is still
    // in its own cache. When that is done it takes from the far ends of the others.
    let count = tasks.len();
    let share = |thread: usize| (thread + 1) * count / threads - thread * count / threads;
    let queues: Vec<Mutex<VecDeque<T>>> = (0..threads)
        .map(|thread| Mutex::new(tasks.by_ref().take(share(thread)).collect()))
        .collect();
    let queue =
        |thread: usize| queues[thread % threads].lock().unwrap_or_else(PoisonError::into_inner);
    let busy = AtomicUsize::new(threads);
    let drain = |thread: usize| {
        let own = std::iter::from_fn(|| queue(thread).pop_front());
        let others = (1..threads)
            .flat_map(|step| std::iter::from_fn(move || queue(thread + step).pop_back()));
        run(&mut own.chain(others));
        busy.fetch_sub(1, Ordering::Relaxed);
    };
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|thread| scope.spawn(move |_| drain(thread)));
        drain(0);
        // The scope would wait by sleeping, and the helpers are about to finish.
        let deadline = Instant::now() + PATIENCE;
        while busy.load(Ordering::Relaxed) > 0 && Instant::now() < deadline {
            if rayon::yield_local() != Some(Yield::Executed) {
                std::thread::yield_now();
            }
        }
    });
}

/// [`for_each_with`] for tasks that need no state.
pub fn for_each<T: Send>(
    cycles: usize,
    tasks: impl ExactSizeIterator<Item = T>,
    work: impl Fn(T) + Sync,
) {
    for_each_with(cycles, tasks, || (), |(), task| work(task));
}

/// [`for_each_with`], returning the tasks' results in order.
pub fn map_with<T: Send, S, R: Send>(
    cycles: usize,
    tasks: impl ExactSizeIterator<Item = T>,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<Option<R>> = (0..tasks.len()).map(|_| None).collect();
    for_each_with(cycles, tasks.zip(&mut results), init, |state, (task, result)| {
        *result = Some(work(state, task))
    });
    results.into_iter().flatten().collect()
}
