//! Choosing a product's tiling on the user's own device.
//!
//! The candidates trade registers against occupancy, and reuse of the weights against empty rows.
//! They add in the same order, so the choice never changes a bit. The key leaves the graph out, so
//! that graphs of changing size are not tuned for again.

use std::fmt;

use cubecl::ir::ElemType;
use cubecl::tune::{AutotuneKey, CloneInputGenerator, LocalTuner, Tunable, TunableSet};
use serde::{Deserialize, Serialize};

use super::{Pass, by_edge, by_node};

/// The rows of the tile that layouts are first made for.
pub(super) const ROWS: usize = 32;
/// A tile's rows, and a patch's rows and quads.
const CANDIDATES: [[usize; 3]; 3] = [[ROWS, 8, 2], [64, 8, 2], [16, 4, 2]];
/// The number of tilings that autotuning chooses among.
#[cfg(feature = "inspect")]
pub const TILINGS: usize = CANDIDATES.len();

static TUNER: LocalTuner<Key, String> = LocalTuner::new(module_path!());

/// Launches that can be repeated, in any tiling.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
pub(super) enum Product {
    ByEdge(by_edge::Product),
    ByNode(by_node::Product),
}

impl Product {
    pub fn launch_tuned(self) {
        #[cfg(feature = "inspect")]
        if let Some(candidate) = crate::inspect::forced_tiling() {
            return self.launch(CANDIDATES[candidate]);
        }
        let client = self.pass().gpu.client.clone();
        let device = &client.properties().identity.fingerprint;
        let candidates = TUNER.init(device, || {
            let none = TunableSet::<Key, Self, ()>::new(Self::key, CloneInputGenerator);
            CANDIDATES.into_iter().fold(none, |set, tiling| {
                set.with(Tunable::new(&format!("{tiling:?}"), move |product: Self| {
                    product.launch(tiling);
                    Ok::<(), String>(())
                }))
            })
        });
        TUNER.execute(device, &client, candidates, self);
    }

    fn launch(&self, tiling: [usize; 3]) {
        match self {
            Self::ByEdge(product) => product.launch(tiling),
            Self::ByNode(product) => product.launch(tiling),
        }
    }

    fn pass(&self) -> &Pass {
        match self {
            Self::ByEdge(product) => &product.pass,
            Self::ByNode(product) => product.pass(),
        }
    }

    fn key(&self) -> Key {
        let Pass { stencil, weight, inputs, features, backward, .. } = self.pass();
        Key {
            weight: [stencil.rows, *inputs, weight.width],
            support: stencil.support(),
            elem: weight.elem,
            by_node: matches!(self, Self::ByNode(_)),
            backward: *backward,
            masked: features.winners.is_some(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    weight: [usize; 3],
    support: usize,
    elem: ElemType,
    by_node: bool,
    backward: bool,
    masked: bool,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl AutotuneKey for Key {}
