use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::TensorData;
use burn_spline_cpu::check::{first_bad_coordinate, first_bad_index};

use super::ops::EdgeOps;
use crate::backend::host::Host;

impl<B: Host> EdgeOps for B {
    fn first_bad_edge(
        index: IntTensor<B>,
        pseudo: FloatTensor<B>,
        nodes: [usize; 2],
    ) -> IntTensor<B> {
        let ([edges, dims], index) = (pseudo.shape().dims(), B::indices(&index));
        let faults = [
            first_bad_index(&index[..edges], nodes[0]),
            first_bad_index(&index[edges..], nodes[1]),
            with_real!(pseudo, |T| first_bad_coordinate::<T>(&B::floats(&pseudo)))
                .map(|place| place / dims),
        ];
        let first = faults.into_iter().flatten().min().unwrap_or(edges);
        B::int_from_data(TensorData::from([first as i32]), &pseudo.device())
    }
}
