use burn::backend::Backend;
use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};

/// A change to the axes of a tensor.
#[derive(Clone, Debug)]
pub enum Rearrangement {
    /// Axis `i` becomes what axis `self.0[i]` was, and the result is contiguous.
    Permute(Vec<usize>),
    /// An axis of one element goes, without a copy where the backend has views.
    Remove(usize),
    /// The reverse of that.
    Insert(usize),
}

impl Rearrangement {
    /// What becomes of a value for each axis; a new axis gets `new`.
    pub(crate) fn apply<T: Copy>(&self, values: &[T], new: T) -> Vec<T> {
        match *self {
            Self::Permute(ref order) => order.iter().map(|&axis| values[axis]).collect(),
            Self::Remove(axis) => [&values[..axis], &values[axis + 1..]].concat(),
            Self::Insert(axis) => [&values[..axis], &[new], &values[axis..]].concat(),
        }
    }

    pub(super) fn inverse(&self) -> Self {
        match *self {
            Self::Permute(ref order) => {
                let mut inverse = order.clone();
                order.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
                Self::Permute(inverse)
            }
            Self::Remove(axis) => Self::Insert(axis),
            Self::Insert(axis) => Self::Remove(axis),
        }
    }
}

backend_trait! {
    [Autodiff]
    /// The kernel behind [`transpose`](crate::tensor::transpose).
    trait RearrangeOps: Backend {
        /// Of a float tensor.
        #[fusion(dtype = x, shape = how.apply(x, 1).into())]
        fn rearrange_floats(x: FloatTensor<Self>, how: Rearrangement) -> FloatTensor<Self>;

        /// Of an int tensor.
        #[fusion(dtype = x, shape = how.apply(x, 1).into())]
        fn rearrange_ints(x: IntTensor<Self>, how: Rearrangement) -> IntTensor<Self>;

        /// Of a bool tensor.
        #[fusion(dtype = x, shape = how.apply(x, 1).into())]
        fn rearrange_bools(x: BoolTensor<Self>, how: Rearrangement) -> BoolTensor<Self>;
    }
}

/// Implements [`RearrangeOps`] with one function, for a backend whose tensors are all of one type.
#[cfg(any(feature = "host", feature = "cube"))]
macro_rules! for_every_kind {
    ($rearrange:expr) => {
        for_every_kind!($rearrange; rearrange_floats rearrange_ints rearrange_bools);
    };
    ($rearrange:expr; $($method:ident)*) => {$(
        fn $method(x: FloatTensor<Self>, how: Rearrangement) -> FloatTensor<Self> {
            $rearrange(x, &how)
        }
    )*};
}
#[cfg(any(feature = "host", feature = "cube"))]
pub(super) use for_every_kind;
