//! What PyTorch's state dict of a Burn module looks like.

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::kind::Basic;
use burn::tensor::{Bool, Int, Tensor, TensorData};

use crate::conv::spline_field::SplineField;

const NORMS: [&str; 5] = [
    "Struct:BatchNorm",
    "Struct:LayerNorm",
    "Struct:GroupNorm",
    "Struct:InstanceNorm",
    "Struct:RmsNorm",
];

const RECURRENT: &str = "Struct:RecurrentWeights";

/// One key of a state dict.
pub(super) struct Entry {
    /// The name that it is saved under.
    pub key: Key,
    /// Other names that it may have in a file.
    pub aliases: Vec<Key>,
    pub value: Value,
}

pub(super) struct Key {
    pub name: String,
    /// Whether the file holds the transpose of Burn's matrix.
    pub transposed: bool,
}

pub(super) enum Value {
    /// A parameter or running statistic: its shape in Burn, and how to read it in the file's layout.
    Parameter(Vec<usize>, Box<dyn Fn() -> TensorData>),
    /// A setting of the layer, which a file may leave out but must not contradict.
    Setting(TensorData),
    /// Something that PyTorch keeps and Burn does not, with a value to save.
    Extra(TensorData),
}

/// The entries of `model`, its parameters in the order that visitors and mappers meet them.
pub(super) fn entries(model: &impl Module) -> Vec<Entry> {
    let mut layout = Layout::default();
    model.visit(&mut layout);
    layout.entries
}

#[derive(Default)]
struct Layout {
    /// The field entered at each level, and the type that has it.
    path: Vec<(String, String)>,
    entries: Vec<Entry>,
}

impl Layout {
    /// The key of `name` in the module that lies `up` levels above the current field.
    fn key(&self, up: usize, name: &str) -> Key {
        // A PyTorch module has no level for the variant of an enum.
        let fields = self.path[..self.path.len().saturating_sub(up)]
            .iter()
            .filter(|(_, owner)| !owner.starts_with("Enum:"));
        let name =
            fields.map(|(field, _)| field.as_str()).chain([name]).collect::<Vec<_>>().join(".");
        Key { name, transposed: false }
    }

    /// PyG wraps PyTorch's norms in a module of its own.
    fn norm_entry(&self, name: &str, value: Value) -> Entry {
        Entry {
            key: self.key(1, name),
            aliases: vec![self.key(1, &format!("module.{name}"))],
            value,
        }
    }

    fn parameter<const D: usize, K: Basic + 'static>(&mut self, tensor: Tensor<D, K>) {
        let named = self.path.iter().rposition(|(_, owner)| !owner.starts_with("Enum:"));
        let (field, owner) = named.map_or(("weight", ""), |level| {
            (self.path[level].0.as_str(), self.path[level].1.as_str())
        });
        let up = self.path.len() - named.unwrap_or(0);
        let transposed =
            D == 2 && matches!((owner, field), ("Struct:Linear", "weight") | (RECURRENT, _));
        let read = move |tensor: Tensor<D, K>| {
            if transposed { tensor.swap_dims(0, 1).into_data() } else { tensor.into_data() }
        };
        let value =
            Value::Parameter(tensor.dims().to_vec(), Box::new(move || read(tensor.clone())));

        if let (RECURRENT, [.., (_, module), (layer, _), (direction, _), _]) =
            (owner, &self.path[..])
            && ["Struct:Lstm", "Struct:Gru"].contains(&module.as_str())
        {
            // PyTorch keeps all layers and directions in the module itself.
            let name =
                format!("{field}_l{layer}{}", if direction == "0" { "" } else { "_reverse" });
            let key = Key { transposed, ..self.key(4, &name) };
            return self.entries.push(Entry { key, aliases: Vec::new(), value });
        }
        let name = match (owner, field) {
            (norm, "gamma") if NORMS.contains(&norm) => "weight",
            (norm, "beta") if NORMS.contains(&norm) => "bias",
            ("Struct:PRelu", "alpha") => "weight",
            _ => field,
        };
        let mut entries = vec![match NORMS.contains(&owner) {
            true => self.norm_entry(name, value),
            false => {
                Entry { key: Key { transposed, ..self.key(up, name) }, aliases: Vec::new(), value }
            }
        }];
        if transposed
            && self.path.iter().rev().nth(1).is_some_and(|(_, owner)| owner == "Struct:SplineConv")
        {
            // PyG 1.x kept the root weight in the layer itself, laid out as Burn does.
            entries[0].aliases.push(self.key(2, "root"));
        }
        if (owner, field) == ("Struct:BatchNorm", "running_var") {
            entries.push(self.norm_entry(
                "num_batches_tracked",
                Value::Extra(TensorData::new(vec![0_i64], [0_usize; 0])),
            ));
        }
        self.entries.extend(entries);
    }
}

impl ModuleVisitor for Layout {
    fn enter_module(&mut self, name: &str, container: &str) {
        if let Some(spline) = SplineField::entered(name, container) {
            let sizes: Vec<_> = spline.axes().iter().map(|axis| axis.knots as i64).collect();
            let open: Vec<_> = spline.axes().iter().map(|axis| u8::from(axis.open)).collect();
            let shape = [spline.dims()];
            for (name, data) in [
                ("kernel_size", TensorData::new(sizes, shape)),
                ("is_open_spline", TensorData::new(open, shape)),
            ] {
                self.entries.push(Entry {
                    key: self.key(1, name),
                    aliases: Vec::new(),
                    value: Value::Setting(data),
                });
            }
        }
        self.path.push((name.to_owned(), container.to_owned()));
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.parameter(param.val().without_autodiff());
    }

    fn visit_int<const D: usize>(&mut self, param: &Param<Tensor<D, Int>>) {
        self.parameter(param.val());
    }

    fn visit_bool<const D: usize>(&mut self, param: &Param<Tensor<D, Bool>>) {
        self.parameter(param.val());
    }
}
