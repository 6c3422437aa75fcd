use burn::tensor::TensorData;
use burn_spline::Spline;
use rand::prelude::*;

/// 1, primes, whole vectors and tiles, and one past them.
pub const AWKWARD_WIDTHS: [usize; 14] = [1, 2, 3, 4, 5, 8, 13, 16, 17, 32, 33, 49, 65, 131];

/// Seeded inputs. Values are multiples of 1/128, which every float type holds exactly.
pub struct Random(pub StdRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    /// Values in [-1, 1].
    pub fn values(&mut self, shape: &[usize]) -> TensorData {
        self.fill(shape, |rng| f64::from(rng.random_range(-128..=128)) / 128.0)
    }

    /// Coordinates in [0, 1], the ends included. None lies on an inner knot of a spline of up to
    /// seven cells, where the slope of degree 1 has two values.
    pub fn coordinates(&mut self, points: usize, dims: usize) -> TensorData {
        self.fill(&[points, dims], |rng| {
            (f64::from(rng.random_range(-1..=64) * 2 + 1) / 128.0).clamp(0.0, 1.0)
        })
    }

    /// Up to 256 points, of which no two share or mirror a coordinate. Their messages could be equal,
    /// and rounding would then choose the maximum.
    pub fn distinct_coordinates(&mut self, points: usize, dims: usize) -> TensorData {
        let columns: Vec<_> =
            (0..dims).map(|_| rand::seq::index::sample(&mut self.0, 256, points)).collect();
        let value = |at: usize| (4 * columns[at % dims].index(at / dims) + 1) as f64 / 1024.0;
        TensorData::new((0..points * dims).map(value).collect(), [points, dims])
    }

    pub fn indices(&mut self, shape: &[usize], below: usize) -> TensorData {
        self.fill(shape, |rng| rng.random_range(0..below) as f64).convert::<i64>()
    }

    pub fn edge_index(&mut self, edges: usize, nodes: [usize; 2]) -> TensorData {
        let ends = nodes
            .into_iter()
            .flat_map(|count| self.indices(&[edges], count).try_into_vec::<i64>().unwrap());
        TensorData::new(ends.collect(), [2, edges])
    }

    /// A spline of up to `support` terms, with every mix of open and closed and the smallest sizes.
    pub fn spline(&mut self, support: usize) -> Spline {
        let degree = self.0.random_range(1..=3);
        let dims = self.0.random_range(1..=support.ilog(degree + 1) as usize);
        let open: Vec<bool> = (0..dims).map(|_| self.0.random_bool(0.6)).collect();
        let sizes: Vec<_> = open
            .iter()
            .map(|&open| self.0.random_range(0..4) + if open { degree } else { 1 })
            .collect();
        Spline::new(&sizes, &open, degree).unwrap()
    }

    fn fill(&mut self, shape: &[usize], mut value: impl FnMut(&mut StdRng) -> f64) -> TensorData {
        TensorData::new(
            (0..shape.iter().product()).map(|_: usize| value(&mut self.0)).collect(),
            shape.to_vec(),
        )
    }
}
