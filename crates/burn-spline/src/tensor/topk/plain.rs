use burn::tensor::kind::Ordered;
use burn::tensor::{Int, Tensor, TensorData};

/// The first `k` along `dim` under a stable sort, and their indices. Burn's own sort is not stable
/// and treats NaN otherwise, so the order is worked out on the host.
pub fn topk<const D: usize, K: Ordered>(
    x: Tensor<D, K>,
    k: usize,
    dim: usize,
    largest: bool,
) -> (Tensor<D, K>, Tensor<D, Int>) {
    let rows = x.clone().swap_dims(dim, D - 1);
    let (mut shape, data) = (rows.dims(), rows.into_data());
    let keys: Vec<i128> = match data.dtype() {
        dtype if dtype.is_uint() => data.iter::<u64>().map(i128::from).collect(),
        dtype if dtype.is_int() => data.iter::<i64>().map(i128::from).collect(),
        _ => data.iter::<f64>().map(float_key).collect(),
    };
    let first = |row: &[i128]| {
        let mut order: Vec<i64> = (0..row.len() as i64).collect();
        order
            .sort_by_key(|&index| if largest { -row[index as usize] } else { row[index as usize] });
        order.into_iter().take(k)
    };
    let indices = keys.chunks(std::mem::replace(&mut shape[D - 1], k)).flat_map(first).collect();
    let indices = Tensor::<D, Int>::from_data(TensorData::new(indices, shape), &x.device())
        .swap_dims(dim, D - 1);
    (x.gather(dim, indices.clone()), indices)
}

fn float_key(value: f64) -> i128 {
    let size = i128::from(value.abs().to_bits());
    if value.is_nan() {
        i128::MAX
    } else if value < 0.0 {
        -size
    } else {
        size
    }
}
