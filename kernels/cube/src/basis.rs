//! The B-spline basis and its gradient. The kernels are specialised to the spline.

use burn_spline_core::{Axis, Spline};
use cubecl::ir::ElemType;
use cubecl::prelude::*;

use crate::device::{Table, accumulator, element, is_nan, launch};
use crate::{Gpu, Matrix};

/// The basis values and weight rows, `[E, S]` each and of the types `elems`, of the points `pseudo`.
pub fn forward(gpu: &Gpu, spline: &Spline, pseudo: &Matrix, elems: [ElemType; 2]) -> [Matrix; 2] {
    pseudo.assert_is([pseudo.rows, spline.dims()], pseudo.elem);
    let [basis, index] = elems.map(|elem| gpu.matrix(pseudo.rows, spline.support(), elem));
    let (terms, types) = (
        pseudo.rows * spline.support(),
        [pseudo.elem, accumulator(basis.elem), basis.elem, index.elem],
    );
    launch!(
        gpu,
        spline_basis[terms](
            pseudo.rows(),
            basis.buffer(),
            index.buffer(),
            terms,
            spline.clone(),
            types
        )
    );
    [basis, index]
}

/// The gradient of `pseudo`, given that of its basis.
pub fn backward(gpu: &Gpu, spline: &Spline, pseudo: &Matrix, grad: &Matrix) -> Matrix {
    pseudo.assert_is([pseudo.rows, spline.dims()], pseudo.elem);
    grad.assert_is([pseudo.rows, spline.support()], grad.elem);
    let result = gpu.matrix(pseudo.rows, pseudo.width, pseudo.elem);
    let (count, types) =
        (pseudo.rows * pseudo.width, [pseudo.elem, accumulator(grad.elem), grad.elem]);
    launch!(
        gpu,
        spline_slopes[count](
            pseudo.rows(),
            grad.rows(),
            result.buffer(),
            count,
            spline.clone(),
            types
        )
    );
    result
}

/// One unit for each term, so that the stores are contiguous.
#[cube(launch, create_dummy_kernel)]
fn spline_basis<P: Float, A: Float, F: Float, I: Int>(
    pseudo: &Table<P>,
    basis: &mut [F],
    index: &mut [I],
    terms: usize,
    #[comptime] spline: Spline,
    #[define(P, A, F, I)] _types: [ElemType; 4],
) {
    let (term, support, order) =
        (element(), comptime![spline.support()], comptime![spline.degree() + 1]);
    if term < terms {
        let (mut digits, mut value, mut row) = (term % support, A::from_int(1), 0usize);
        #[unroll]
        for d in 0..comptime![spline.dims()] {
            let axis = comptime![spline.axes()[d]];
            let (cell, fraction) = locate::<A>(A::cast_from(pseudo.get(term / support, d)), axis);
            value *= piece::<A>(digits % order, fraction, comptime![spline.clone()], false);
            row += (cell + digits % order) % comptime![axis.knots] * comptime![axis.stride];
            digits /= order;
        }
        basis[term] = F::cast_from(value);
        index[term] = I::cast_from(row);
    }
}

/// `slopes[e, d] = Σ grad[e, s] · ∂basis[e, s]/∂pseudo[e, d]`, one unit for each.
#[cube(launch, create_dummy_kernel)]
fn spline_slopes<P: Float, A: Float, G: Float>(
    pseudo: &Table<P>,
    grad: &Table<G>,
    slopes: &mut [P],
    count: usize,
    #[comptime] spline: Spline,
    #[define(P, A, G)] _types: [ElemType; 3],
) {
    let (place, dims, order) =
        (element(), comptime![spline.dims()], comptime![spline.degree() + 1]);
    if place < count {
        let (point, along) = (place / dims, place % dims);
        let (mut fractions, mut scale) = (Array::<A>::new(dims), A::from_int(0));
        #[unroll]
        for d in 0..dims {
            let (axis, u) = (comptime![spline.axes()[d]], A::cast_from(pseudo.get(point, d)));
            let (_, fraction) = locate::<A>(u, axis);
            fractions[d] = fraction;
            let clamped =
                comptime![axis.open].runtime() && (u < A::from_int(0) || u > A::from_int(1));
            scale =
                select(along == d && !clamped, A::from_int(comptime![axis.cells as i64]), scale);
        }
        let mut sum = A::from_int(0);
        for s in 0..comptime![spline.support()] {
            let (mut digits, mut product) = (s, A::cast_from(grad.get(point, s)));
            #[unroll]
            for d in 0..dims {
                let slope =
                    piece::<A>(digits % order, fractions[d], comptime![spline.clone()], true);
                product *= select(
                    along == d,
                    slope,
                    piece::<A>(digits % order, fractions[d], comptime![spline.clone()], false),
                );
                digits /= order;
            }
            sum += product;
        }
        slopes[place] = P::cast_from(sum * scale);
    }
}

/// A coordinate's cell and its place in it. NaN has cell 0 and place NaN.
#[cube]
fn locate<A: Float>(u: A, #[comptime] axis: Axis) -> (usize, A) {
    let (zero, one) = (A::from_int(0), A::from_int(1));
    let inside = if comptime![axis.open] {
        select(u < zero, zero, select(u > one, one, u))
    } else {
        u - u.floor()
    };
    let position = inside * A::from_int(comptime![axis.cells as i64]);
    let cell =
        usize::cast_from(select(position >= zero, position, zero)).min(comptime![axis.last_cell()]);
    // Shader compilers may turn the clamp into a minimum and a maximum, which drop NaN.
    (cell, select(is_nan::<A>(u), u, position - A::cast_from(cell)))
}

/// Piece `j` of the spline at `f`, or its `slope` there.
#[cube]
fn piece<A: Float>(j: usize, f: A, #[comptime] spline: Spline, #[comptime] slope: bool) -> A {
    let mut value = A::from_int(0);
    #[unroll]
    for candidate in 0..comptime![spline.degree() + 1] {
        let mut sum = A::from_int(0);
        #[unroll]
        for step in 0..comptime![spline.degree() + 1] {
            let coefficient = comptime! {
                let (piece, power) = (spline.pieces()[candidate], spline.degree() - step);
                if slope { piece.get(power + 1).map_or(0.0, |next| next * (power + 1) as f64) } else { piece[power] }
            };
            sum = if comptime![step == 0] {
                A::cast_from(coefficient)
            } else {
                sum * f + A::cast_from(coefficient)
            };
        }
        value = select(j == candidate, sum, value);
    }
    value
}
