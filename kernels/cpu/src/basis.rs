//! The B-spline basis and its gradient.
//!
//! Points are taken [`LANES`] at a time, one to a lane, so every step is a plain loop over lanes
//! that the compiler turns into vector code for the chosen instruction set.

use burn_spline_core::plan::LANES;
use burn_spline_core::{Axis, Spline, parallel};
use fearless_simd::dispatch;

use crate::memory::write_once;
use crate::{Index, Isa, Real};

/// One value for each point of a group.
pub(crate) type Line<T> = [T; LANES];

const TERMS_PER_TASK: usize = 1 << 13;
const CYCLES_PER_TERM: usize = 3;

/// The basis values and weight rows, `[E, S]` each, of the points `pseudo`, `[E, D]`.
pub fn forward<T: Real, I: Index>(spline: &Spline, pseudo: &[T]) -> (Vec<T>, Vec<I>) {
    let (isa, dims, support) = (Isa::current(), spline.dims(), spline.support());
    let (terms, step) = (pseudo.len() / dims * support, points_per_task(spline));
    let mut index = Vec::new();
    let basis = write_once(terms, |basis| {
        index = write_once(terms, |index| {
            let tasks = basis.into_rows(support, step).zip(index.into_rows(support, step));
            let lines = || (vec![[T::zero(); LANES]; support], vec![[0; LANES]; support]);
            parallel::for_each_with(
                terms * CYCLES_PER_TERM,
                tasks,
                lines,
                |(values, rows), task| {
                    let ((points, mut basis), (_, mut index)) = task;
                    for points in
                        pseudo[points.start * dims..points.end * dims].chunks(LANES * dims)
                    {
                        let count = points.len() / dims;
                        evaluate(
                            isa,
                            spline,
                            [T::one(); LANES],
                            |d| column(points, dims, d),
                            values,
                            rows,
                        );
                        by_point(values, basis.zeros(count * support), |value| value);
                        by_point(rows, index.zeros(count * support), I::of);
                    }
                },
            );
        });
    });
    (basis, index)
}

/// The gradient of `pseudo`, `[E, D]`, given that of its basis, `[E, S]`.
pub fn backward<T: Real>(spline: &Spline, pseudo: &[T], grad_basis: &[T]) -> Vec<T> {
    let (isa, dims, support) = (Isa::current(), spline.dims(), spline.support());
    write_once(pseudo.len(), |result| {
        let tasks = result.into_rows(dims, points_per_task(spline));
        let lines = || [support, support, dims].map(|count| vec![[T::zero(); LANES]; count]);
        let cycles = grad_basis.len() * CYCLES_PER_TERM;
        parallel::for_each_with(
            cycles,
            tasks,
            lines,
            |[incoming, space, slopes], (points, mut result)| {
                let incomings = grad_basis[points.start * support..points.end * support]
                    .chunks(LANES * support);
                for (points, by_point_incoming) in
                    pseudo[points.start * dims..].chunks(LANES * dims).zip(incomings)
                {
                    for (s, line) in incoming.iter_mut().enumerate() {
                        *line = column(by_point_incoming, support, s);
                    }
                    dispatch!(isa.0, _ => differentiate(spline, points, incoming, space, slopes));
                    by_point(
                        slopes,
                        result.zeros(by_point_incoming.len() / support * dims),
                        |slope| slope,
                    );
                }
            },
        );
    })
}

fn points_per_task(spline: &Spline) -> usize {
    (TERMS_PER_TASK / spline.support()).max(1).next_multiple_of(LANES)
}

/// Column `which` of up to [`LANES`] rows of `width`.
#[inline(always)]
pub(crate) fn column<T: Copy + Default>(rows: &[T], width: usize, which: usize) -> Line<T> {
    let mut line = [T::default(); LANES];
    line.iter_mut().zip(rows.chunks_exact(width)).for_each(|(to, row)| *to = row[which]);
    line
}

/// Transposes `lines` into as many rows as `to` has room for.
fn by_point<A: Copy, B>(lines: &[Line<A>], to: &mut [B], convert: impl Fn(A) -> B) {
    for (lane, row) in (0..LANES).zip(to.chunks_exact_mut(lines.len())) {
        row.iter_mut().zip(lines).for_each(|(to, line)| *to = convert(line[lane]));
    }
}

/// Fills S lines of `values`, times `scale`, and of `rows`, for the points whose coordinates `coordinate` gives.
pub(crate) fn evaluate<T: Real>(
    isa: Isa,
    spline: &Spline,
    scale: Line<T>,
    coordinate: impl Fn(usize) -> Line<T>,
    values: &mut [Line<T>],
    rows: &mut [Line<u32>],
) {
    (values[0], rows[0]) = (scale, [0; LANES]);
    let mut done = 1;
    for (d, axis) in spline.axes().iter().enumerate() {
        let coordinate = coordinate(d);
        dispatch!(isa.0, _ => extend(spline, axis, &coordinate, done, values, rows));
        done *= spline.degree() + 1;
    }
}

/// Takes the tensor product of the first `done` lines with one more dimension.
#[inline(always)]
fn extend<T: Real>(
    spline: &Spline,
    axis: &Axis,
    u: &Line<T>,
    done: usize,
    values: &mut [Line<T>],
    rows: &mut [Line<u32>],
) {
    let (cells, fractions) = locate(axis, u);
    let (knots, stride) = (axis.knots as u32, axis.stride as u32);
    // Downwards, because knot 0 overwrites the lines that the others read.
    for (j, piece) in spline.pieces().iter().enumerate().rev() {
        let (factors, step) = (polynomial(piece, &fractions), j as u32 % knots);
        let mut offsets = cells;
        for offset in &mut offsets {
            let knot = *offset + step;
            *offset = knot.min(knot.wrapping_sub(knots)) * stride;
        }
        for s in 0..done {
            let (mut value, mut row) = (values[s], rows[s]);
            for lane in 0..LANES {
                value[lane] *= factors[lane];
                row[lane] += offsets[lane];
            }
            (values[j * done + s], rows[j * done + s]) = (value, row);
        }
    }
}

/// `slopes[d] = Σ incoming[s] · ∂basis[s]/∂u[d]`, by contracting one dimension at a time.
#[inline(always)]
fn differentiate<T: Real>(
    spline: &Spline,
    points: &[T],
    incoming: &[Line<T>],
    space: &mut [Line<T>],
    slopes: &mut [Line<T>],
) {
    let (dims, pieces) = (spline.dims(), spline.pieces());
    for (d, slope) in slopes.iter_mut().enumerate() {
        space.copy_from_slice(incoming);
        let mut left = incoming.len();
        for (e, axis) in spline.axes().iter().enumerate() {
            let u = column(points, dims, e);
            let (_, fractions) = locate(axis, &u);
            let mut factors = [[T::zero(); LANES]; 4];
            for (factor, piece) in factors.iter_mut().zip(pieces) {
                *factor = if e == d {
                    derivative(axis, piece, &u, &fractions)
                } else {
                    polynomial(piece, &fractions)
                };
            }
            left /= pieces.len();
            for s in 0..left {
                let mut sum = [T::zero(); LANES];
                for (line, factor) in space[s * pieces.len()..][..pieces.len()].iter().zip(&factors)
                {
                    for lane in 0..LANES {
                        sum[lane] += line[lane] * factor[lane];
                    }
                }
                space[s] = sum;
            }
        }
        *slope = space[0];
    }
}

/// Each coordinate's cell and its place in it. NaN has cell 0 and place NaN.
#[inline(always)]
fn locate<T: Real>(axis: &Axis, u: &Line<T>) -> (Line<u32>, Line<T>) {
    let (scale, last) = (T::of(axis.cells as f64), T::of(axis.last_cell() as f64));
    let (mut cells, mut fractions) = ([0; LANES], [T::zero(); LANES]);
    for lane in 0..LANES {
        let u = u[lane];
        let inside =
            if axis.open { num_traits::clamp(u, T::zero(), T::one()) } else { u - u.floor() };
        let position = inside * scale;
        let cell = if position >= T::zero() { position.floor() } else { T::zero() };
        let cell = if cell < last { cell } else { last };
        (cells[lane], fractions[lane]) = (cell.to_index(), position - cell);
    }
    (cells, fractions)
}

#[inline(always)]
fn polynomial<T: Real>(coefficients: &[f64; 4], at: &Line<T>) -> Line<T> {
    let ([c0, c1, c2, c3], mut values) = (coefficients.map(T::of), *at);
    for f in &mut values {
        *f = ((c3 * *f + c2) * *f + c1) * *f + c0;
    }
    values
}

/// The slope of `piece` with respect to `u`, which is 0 where an open dimension clamps.
#[inline(always)]
fn derivative<T: Real>(axis: &Axis, piece: &[f64; 4], u: &Line<T>, fractions: &Line<T>) -> Line<T> {
    let cells = axis.cells as f64;
    let mut slopes = polynomial(
        &[cells * piece[1], 2.0 * cells * piece[2], 3.0 * cells * piece[3], 0.0],
        fractions,
    );
    for (slope, &u) in slopes.iter_mut().zip(u) {
        *slope = if axis.open && (u < T::zero() || u > T::one()) { T::zero() } else { *slope };
    }
    slopes
}
