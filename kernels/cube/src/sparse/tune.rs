//! Choosing a product's tiling on the user's own device.
//!
//! The candidates trade registers against occupancy, and shared memory against barriers. They add
//! in the same order, so the choice never changes a bit. The key leaves the graph out, so that
//! graphs of changing size are not tuned for again.

use cubecl::tune::{CloneInputGenerator, LocalTuner, Tunable, TunableSet, local_tuner};

use super::patch::Shape;
use super::product::Product;

/// The owners of a patch, and the bytes of the steps staged for one owner.
pub(super) const CANDIDATES: [(usize, usize); 4] = [(4, 512), (8, 512), (4, 1024), (8, 1024)];
/// The number of tilings that autotuning chooses among.
pub const TILINGS: usize = CANDIDATES.len();

static TUNER: LocalTuner<String, String> = local_tuner!();

impl Product {
    pub(super) fn launch_tuned(self) {
        #[cfg(feature = "inspect")]
        if let Some(candidate) = crate::inspect::forced_tiling() {
            return self.launch(self.shape(candidate));
        }
        let client = self.pass.gpu.client.clone();
        let device = client.properties().identity.fingerprint.clone();
        let candidates = TUNER.init(&device, || {
            (0..TILINGS).fold(
                TunableSet::<String, Self, ()>::new(Self::key, CloneInputGenerator),
                |set, candidate| {
                    set.with(Tunable::new(
                        &format!("{:?}", CANDIDATES[candidate]),
                        move |product: Self| {
                            product.launch(product.shape(candidate));
                            Ok::<(), String>(())
                        },
                    ))
                },
            )
        });
        TUNER.execute(&device, &client, candidates, self);
    }

    /// Tiling `candidate`, with a shorter stage if the device has too little shared memory for it.
    fn shape(&self, candidate: usize) -> Shape {
        let elem_size = self.pass.plan.coefficients.elem.size();
        let shape = Shape::new(
            [self.pass.others.width, self.out.width],
            self.transposed,
            elem_size,
            CANDIDATES[candidate],
        );
        let bytes = shape.shared_quads() * 4 * elem_size + shape.stage * size_of::<u32>();
        match bytes <= self.pass.gpu.client.properties().hardware.max_shared_memory_size {
            true => shape,
            false => Shape { stage: (shape.stage / 2).max(shape.slices), ..shape },
        }
    }

    fn key(&self) -> String {
        let (from, masked) = (&self.pass.others, self.pass.winners.is_some());
        format!(
            "{} by {} of {}, transposed {}, masked {masked}",
            from.width, self.out.width, from.elem, self.transposed
        )
    }
}
