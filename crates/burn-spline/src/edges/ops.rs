use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};

backend_trait! {
    trait EdgeOps: Backend {
        /// One `i32`: the first edge with a bad end or coordinate, or else the number of edges.
        #[fusion(dtype = burn::tensor::DType::I32, shape = burn::tensor::Shape::new([1]))]
        fn first_bad_edge(index: IntTensor<Self>, pseudo: FloatTensor<Self>, nodes: [usize; 2]) -> IntTensor<Self>;
    }
}
