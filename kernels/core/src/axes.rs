//! The axes of a strided tensor that is being copied into a contiguous one.

/// One axis of a copy. Strides are in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyAxis {
    /// The number of elements along it.
    pub extent: usize,
    /// The stride in the source.
    pub from: usize,
    /// The stride in the result.
    pub to: usize,
}

impl CopyAxis {
    /// The fewest axes that copy a tensor with these extents and strides, outermost first: those of
    /// one element are dropped, and neighbours that the source keeps together are merged.
    pub fn merged(
        extents_and_strides: impl DoubleEndedIterator<Item = (usize, usize)>,
    ) -> Vec<Self> {
        let (mut axes, mut to) = (Vec::<Self>::new(), 1);
        for (extent, from) in extents_and_strides.rev().filter(|&(extent, _)| extent != 1) {
            match axes.last_mut() {
                Some(inner) if inner.from * inner.extent == from => inner.extent *= extent,
                _ => axes.push(Self { extent, from, to }),
            }
            to *= extent;
        }
        axes.reverse();
        axes
    }

    /// The number of elements along all of `axes`.
    pub fn count(axes: &[Self]) -> usize {
        axes.iter().map(|axis| axis.extent).product()
    }
}
