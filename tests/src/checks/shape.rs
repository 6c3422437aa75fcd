//! Burn's `Shape` and `ShapeExt` together.

use burn::tensor::Shape;
use burn_spline::tensor::ShapeExt;

use crate::support::*;

checks![works_at_every_rank, refuses_other_ranks_and_overflow];

fn works_at_every_rank(_: &On) {
    for (rank, factorial) in (1..=9).zip([1, 2, 6, 24, 120, 720, 5040, 40_320, 362_880]) {
        let extents: Vec<usize> = (1..=rank).collect();
        let shape = Shape::from(extents.clone());
        assert_eq!(
            (shape.rank(), shape.element_count(), shape.to_string()),
            (rank, factorial, format!("{extents:?}"))
        );
        assert_eq!((shape.extent(0), shape.extent(-1)), (1, rank));
        assert_eq!(
            shape.plus(&shape).to_vec(),
            extents.iter().map(|extent| 2 * extent).collect::<Vec<_>>()
        );
        assert_eq!(shape.times(&shape).element_count(), factorial * factorial);
        assert_ne!(shape.with_extent(-1, 0), shape);
        assert_eq!(shape.with_extent(-1, 0).with_extent(rank as isize - 1, rank), shape);
    }
    assert_eq!(Shape::new([4, 5]).to_array(), [4, 5]);
}

fn refuses_other_ranks_and_overflow(_: &On) {
    let (small, huge) = (Shape::new([2, 3]), Shape::new([usize::MAX, 2]));
    assert_refused(small.try_extent(2), &["`dim`", "-2..2"]);
    assert_refused(small.try_with_extent(-3, 1), &["`dim`", "axis -3"]);
    assert_refused(small.try_plus(&Shape::new([1])), &["`other`", "rank 2"]);
    assert_refused(small.try_plus(&huge), &["overflow"]);
    assert_refused(small.try_times(&huge), &["overflow"]);
    assert_refused(huge.try_element_count(), &["overflow"]);
    assert_refused(small.try_to_array::<1>(), &["[2, 3]", "rank 1"]);
    assert_eq!(Shape::new([usize::MAX, 2, 0]).element_count(), 0);
}
