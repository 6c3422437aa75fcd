//! Sorting edges and merging those that repeat.

use burn_spline_core::parallel;

use super::EdgeList;

/// The edges of one task.
const TASK: usize = 1 << 15;
/// The sources of a range, few enough for their counts and their edges to stay in the cache.
const RANGE_BITS: u32 = 10;

/// The distinct ones among what `map` makes of `edges`, ordered by source and then by target. All
/// sources are below `nodes`.
///
/// Tasks first deal their edges out to ranges of sources. Each range is then counting-sorted by
/// source, which leaves only each source's few targets to be compared.
pub(super) fn distinct(
    edges: &[[u32; 2]],
    nodes: usize,
    map: impl Fn([u32; 2]) -> Option<[u32; 2]> + Sync,
) -> EdgeList {
    let (ranges, cycles) = (nodes.div_ceil(1 << RANGE_BITS), 20 * edges.len());
    let dealt = parallel::map_with(
        cycles,
        edges.chunks(TASK.max(16 * ranges)),
        Vec::new,
        |mapped, edges| {
            mapped.clear();
            mapped.extend(edges.iter().copied().filter_map(&map));
            bucketed(&[mapped], ranges, |[source, _]| source >> RANGE_BITS, |ends| ends)
        },
    );
    let sorted = parallel::map_with(
        cycles,
        0..ranges,
        || (),
        |(), range| {
            let parts: Vec<_> = dealt
                .iter()
                .map(|(starts, edges)| &edges[starts[range]..starts[range + 1]])
                .collect();
            let first = (range << RANGE_BITS) as u32;
            let (starts, mut targets) = bucketed(
                &parts,
                (nodes - first as usize).min(1 << RANGE_BITS),
                |[source, _]| source - first,
                |[_, target]| target,
            );
            let mut edges = EdgeList::with_capacity(targets.len());
            for (source, ends) in (first..).zip(starts.windows(2)) {
                let targets = &mut targets[ends[0]..ends[1]];
                targets.sort_unstable();
                edges.extend(targets.chunk_by(u32::eq).map(|same| [source, same[0]]));
            }
            edges
        },
    );
    sorted.concat()
}

/// A counting sort: where each of `count` keys starts, followed by the length, and the values.
pub(crate) fn bucketed<E: Copy, V: Copy + Default>(
    parts: &[&[E]],
    count: usize,
    key: impl Fn(E) -> u32,
    value: impl Fn(E) -> V,
) -> (Vec<usize>, Vec<V>) {
    // Shifted by one, so that the cursors end up as the starts.
    let mut starts = vec![0; count + 1];
    let (cursors, all) = (&mut starts[1..], || parts.iter().copied().flatten().copied());
    all().for_each(|entry| cursors[key(entry) as usize] += 1);
    let mut values =
        vec![
            V::default();
            cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start))
        ];
    all().for_each(|entry| {
        let cursor = &mut cursors[key(entry) as usize];
        values[*cursor] = value(entry);
        *cursor += 1;
    });
    (starts, values)
}
