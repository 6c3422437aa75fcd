//! A matrix as kernels see it.

use cubecl::prelude::*;

/// Four neighbouring channels: the unit of every load, product and store.
pub(crate) type Quad<A> = Vector<A, Const<4>>;

/// A matrix read or written `N` elements at a time: 4 where its rows allow it, or else 1.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Rows<F: Scalar, N: Size> {
    data: Box<[Vector<F, N>]>,
    pub width: usize,
    pitch: usize,
}

/// A matrix read or written by element.
pub(crate) type Table<F> = Rows<F, Const<1>>;

#[cube]
impl<F: Scalar, N: Size> Rows<F, N> {
    /// One element, where `N` is 1.
    pub fn get(&self, row: usize, column: usize) -> F {
        self.data[row * self.pitch + column].extract(0usize)
    }

    /// Sets one element, where `N` is 1.
    pub fn set(&mut self, row: usize, column: usize, value: F) {
        self.data[row * self.pitch + column] = Vector::new(value);
    }

    /// Quad `quad` of `row`, which starts within it; with zeros past its end. There is no branch, so
    /// that the delays of several loads overlap.
    pub fn quad<A: Numeric>(&self, row: usize, quad: usize) -> Quad<A> {
        let size = N::value();
        if comptime![size == 4] {
            Quad::<A>::cast_from(self.data[row * (self.pitch / 4) + quad])
        } else {
            let (start, last) = (row * self.pitch + 4 * quad, self.width - 4 * quad - 1);
            let mut value = Quad::<A>::new(A::cast_from(self.data[start].extract(0usize)));
            #[unroll]
            for lane in 1..4usize {
                let element = A::cast_from(self.data[start + last.min(lane)].extract(0usize));
                value.insert(lane, select(lane <= last, element, A::from_int(0)));
            }
            value
        }
    }

    /// Stores as much of quad `quad` as `row` has room for.
    pub fn set_quad<A: Numeric>(&mut self, row: usize, quad: usize, value: Quad<A>) {
        let size = N::value();
        let (start, column) = (row * self.pitch, quad * 4);
        if comptime![size == 4] {
            if column < self.width {
                self.data[start / 4 + quad] = Vector::<F, N>::cast_from(value);
            }
        } else {
            #[unroll]
            for lane in 0..4usize {
                if column + lane < self.width {
                    self.set(row, column + lane, F::cast_from(value.extract(lane)));
                }
            }
        }
    }
}

#[cube]
pub(crate) fn zero_quad<A: Float>() -> Quad<A> {
    Quad::<A>::new(A::from_int(0))
}

/// `count` quads of zeros, in registers.
#[cube]
pub(crate) fn zero_quads<A: Float>(#[comptime] count: usize) -> Array<Quad<A>> {
    let mut quads = Array::<Quad<A>>::new(count);
    #[unroll]
    for i in 0..count {
        quads[i] = zero_quad::<A>();
    }
    quads
}

#[cube]
pub(crate) fn is_nan<A: Float>(value: A) -> bool {
    bool::cast_from(value.is_nan())
}
