//! A layer's spline, made visible to module visitors.
//!
//! PyG keeps `kernel_size` and `is_open_spline` in its state dict, so loading and saving need them.
//! A visitor sees only parameters and names, and as parameters they could be overwritten by a
//! record. So the spline shows itself as an empty module whose name describes it.

use burn::module::{
    Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor,
};
use burn::tensor::Device;
use burn_spline_core::Spline;

const CONTAINER: &str = "Spline";

#[derive(Clone, Debug)]
pub(crate) struct SplineField(pub(crate) Spline);

impl SplineField {
    /// The spline that a visitor has just entered, if it has entered one.
    pub(crate) fn entered(name: &str, container: &str) -> Option<Spline> {
        (container == CONTAINER).then(|| serde_json::from_str(name).ok())?
    }
}

impl Module for SplineField {
    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        let name = serde_json::to_string(&self.0).expect("a spline is only numbers and flags");
        visitor.enter_module(&name, CONTAINER);
        visitor.exit_module(&name, CONTAINER);
    }

    fn map<M: ModuleMapper>(self, _: &mut M) -> Self {
        self
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        devices
    }

    fn fork(self, _: &Device) -> Self {
        self
    }

    fn to_device(self, _: &Device) -> Self {
        self
    }

    fn train(self) -> Self {
        self
    }

    fn valid(&self) -> Self {
        self.clone()
    }

    fn materialize(self) -> Self {
        self
    }
}

impl ModuleDisplayDefault for SplineField {
    fn content(&self, content: Content) -> Option<Content> {
        content.add_formatted(&format!("{:?}", self.0)).optional()
    }
}

impl ModuleDisplay for SplineField {}
