use burn::tensor::{Int, Tensor};
use burn_spline_core::{Axis, Spline};

use crate::backend::index_dtype;

/// The definition of [`spline_basis`](crate::spline_basis): the tensor product, over the
/// dimensions, of each one's polynomial pieces.
pub fn spline_basis(pseudo: Tensor<2>, spline: &Spline) -> (Tensor<2>, Tensor<2, Int>) {
    let ([points, _], device) = (pseudo.dims(), pseudo.device());
    let index_dtype = index_dtype(&device);
    if points == 0 {
        // Burn's `cat` would leave empty tensors out of the autodiff graph; their sum stays in it.
        let shape = [0, spline.support()];
        let basis = Tensor::zeros(shape, (&device, pseudo.dtype())) + pseudo.sum().unsqueeze();
        return (basis, Tensor::zeros(shape, (&device, index_dtype.into())));
    }
    let mut basis = Tensor::<2>::ones([points, 1], (&device, pseudo.dtype()));
    let mut index = Tensor::<2, Int>::zeros([points, 1], (&device, index_dtype.into()));
    for (d, axis) in spline.axes().iter().enumerate() {
        let (cell, f) = locate(pseudo.clone().narrow(1, d, 1), axis);
        let cell: Tensor<2, Int> = cell.cast(index_dtype);
        let (mut values, mut rows) = (Vec::new(), Vec::new());
        for (j, &[c0, c1, c2, c3]) in spline.pieces().iter().enumerate() {
            let value = ((f.clone() * c3 + c2) * f.clone() + c1) * f.clone() + c0;
            let knot = (cell.clone() + j as i64).remainder_scalar(axis.knots as i64);
            values.push(basis.clone() * value);
            rows.push(index.clone() + knot * axis.stride as i64);
        }
        (basis, index) = (Tensor::cat(values, 1), Tensor::cat(rows, 1));
    }
    (basis, index)
}

/// Each coordinate's cell, and its place in it.
fn locate(u: Tensor<2>, axis: &Axis) -> (Tensor<2>, Tensor<2>) {
    let inside = match axis.open {
        true => u.clone().mask_fill(u.clone().lower_elem(0), 0).mask_fill(u.greater_elem(1), 1),
        false => u.clone() - u.detach().floor(),
    };
    let position = inside * axis.cells as f64;
    let known = position.clone().detach().mask_fill(position.clone().is_nan(), 0);
    let cell = known.floor().clamp_max(axis.last_cell() as f64);
    (cell.clone(), position - cell)
}
