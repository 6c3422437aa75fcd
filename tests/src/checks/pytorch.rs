//! Exchanging weights with PyTorch, on the network of `fixtures/generate_spline.py`.

use burn::module::Module;
use burn::nn::{
    BatchNorm, BatchNormConfig, LayerNorm, LayerNormConfig, Linear, LinearConfig, PRelu,
    PReluConfig,
};
use burn::tensor::DType;
use burn_spline::{
    Edges, Error, PytorchOptions, Spline, SplineConv, SplineConvConfig, load_pytorch,
    load_pytorch_with, save_pytorch,
};
use tempfile::tempdir;

use crate::support::*;

checks![
    loads_each_way_of_saving,
    suggests_the_option_that_selects_a_state_dict,
    refuses_another_spline,
    lists_every_fault_and_changes_nothing,
    renames_and_ignores,
    keeps_what_is_trained_and_what_is_frozen,
    saves_what_pytorch_saves,
    reports_files_it_cannot_read_or_write,
];

#[derive(Module, Debug)]
struct Net {
    convs: Vec<SplineConv>,
    norm: BatchNorm,
    scale: LayerNorm,
    act: PRelu,
    head: Linear,
}

impl Net {
    fn new(on: &On) -> Self {
        Self::with_first_spline(on, &[3, 4], &[true, false])
    }

    fn with_first_spline(on: &On, sizes: &[usize], open: &[bool]) -> Self {
        let layers = [(2, Spline::new(sizes, open, 1)), (4, Spline::new(&[3, 3], &[true; 2], 2))];
        Self {
            convs: layers
                .map(|(inputs, spline)| {
                    SplineConvConfig::new(inputs, 4, spline.unwrap()).init(&on.device)
                })
                .into(),
            norm: BatchNormConfig::new(4).init(&on.device),
            scale: LayerNormConfig::new(4).init(&on.device),
            act: PReluConfig::new().with_num_parameters(4).init(&on.device),
            head: LinearConfig::new(4, 3).init(&on.device),
        }
    }

    #[track_caller]
    fn assert_gives_pytorchs_output(&self, on: &On) {
        let (net, case) = (self.valid(), pyg_case("net"));
        let edges = Edges::new(
            on.ints(case["edge_index"].clone()),
            on.floats::<2>(case["pseudo"].clone()),
            6,
        )
        .unwrap();
        let x = net
            .convs
            .iter()
            .fold(on.floats::<2>(case["x"].clone()).inner(), |x, conv| conv.forward(x, &edges));
        assert_values(
            net.head.forward(net.act.forward(net.scale.forward(net.norm.forward(x)))),
            case["out"].clone(),
        );
    }
}

fn load(model: &mut impl Module, name: &str, options: PytorchOptions) -> Result<(), Error> {
    load_pytorch_with(model, fixture_file(&tempdir().unwrap(), name), options)
}

fn saved(model: &impl Module) -> Results {
    let folder = tempdir().unwrap();
    save_pytorch(model, folder.path().join("net.safetensors")).unwrap();
    tensors(&std::fs::read(folder.path().join("net.safetensors")).unwrap(), "")
}

fn loads_each_way_of_saving(on: &On) {
    let options = PytorchOptions::default;
    let files =
        ["net-state.safetensors", "net-state.pt", "net-pyg1.pt", "net-half.pt", "net-whole.pt"]
            .map(|name| (name, options()));
    let wrapped = [
        ("net-parallel.pt", options().with_prefix("module.")),
        ("net-nested.pt", options().with_key("model").with_prefix("module.")),
    ];
    for (name, options) in files.into_iter().chain(wrapped) {
        let mut net = Net::new(on);
        load(&mut net, name, options).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(net.convs[0].weight.dtype(), DType::F32);
        net.assert_gives_pytorchs_output(on);
    }
}

fn suggests_the_option_that_selects_a_state_dict(on: &On) {
    let attempt = |name| load(&mut Net::new(on), name, PytorchOptions::default());
    assert_refused(
        attempt("net-parallel.pt"),
        &["missing: convs.0.weight", r#"default().with_prefix("module.")"#],
    );
    assert_refused(
        attempt("net-nested.pt"),
        &["optimizer", r#"default().with_key("model").with_prefix("module.")"#],
    );
}

fn refuses_another_spline(on: &On) {
    let attempt = |sizes, open| {
        load(
            &mut Net::with_first_spline(on, sizes, open),
            "net-state.pt",
            PytorchOptions::default(),
        )
    };
    assert_refused(
        attempt(&[4, 3], &[true, false]),
        &["convs.0.kernel_size ([3, 4] in the file, [4, 3] in the model)"],
    );
    assert_refused(
        attempt(&[3, 4], &[true, true]),
        &["convs.0.is_open_spline ([1, 0] in the file, [1, 1] in the model)"],
    );
}

fn lists_every_fault_and_changes_nothing(on: &On) {
    let mut net =
        Net { head: LinearConfig::new(4, 5).with_bias(false).init(&on.device), ..Net::new(on) };
    net.convs.push(net.convs[1].clone());
    let before = saved(&net);
    let Err(Error::Keys { keys, .. }) =
        load(&mut net, "net-state.safetensors", PytorchOptions::default())
    else {
        panic!("the keys should not have matched");
    };
    assert_eq!(keys.missing, ["convs.2.weight", "convs.2.lin.weight", "convs.2.bias"]);
    assert_eq!(keys.unused, ["head.bias"]);
    assert_eq!(keys.mismatched, ["head.weight (shape [3, 4] in the file, [5, 4] in the model)"]);
    assert_same_bits("after the error", &saved(&net), &before);
}

fn renames_and_ignores(on: &On) {
    #[derive(Module, Debug)]
    enum Layer {
        Conv(SplineConv),
    }
    #[derive(Module, Debug)]
    struct Part {
        first: Layer,
        head: Linear,
    }
    let mut part = Part {
        first: Layer::Conv(Net::new(on).convs.remove(0)),
        head: LinearConfig::new(4, 9).init(&on.device),
    };
    let (before, file) = (saved(&part), tensors(fixture_bytes("net-state.safetensors"), ""));
    let options = PytorchOptions::default().with_rename("convs.0", "first");
    let options = ["convs", "norm", "scale", "act", "head"]
        .into_iter()
        .fold(options, PytorchOptions::with_ignored);
    assert_refused(
        load(&mut part, "net-state.pt", options.clone().with_rename("convs.1", "first")),
        &["both convs.0.weight and convs.1.weight"],
    );
    load(&mut part, "net-state.pt", options).unwrap();
    let after = saved(&part);
    assert_close("the loaded weight", &after["first.lin.weight"], &file["convs.0.lin.weight"], 0.0);
    assert_close("the ignored weight", &after["head.weight"], &before["head.weight"], 0.0);
}

fn keeps_what_is_trained_and_what_is_frozen(on: &On) {
    let mut net = Net::new(on);
    net.head = net.head.no_grad();
    let id = net.convs[0].weight.id;
    load(&mut net, "net-state.pt", PytorchOptions::default()).unwrap();
    assert!(net.convs[0].weight.is_require_grad() && !net.head.weight.is_require_grad());
    assert_eq!(net.convs[0].weight.id, id);
}

fn saves_what_pytorch_saves(on: &On) {
    let mut net = Net::new(on);
    load(&mut net, "net-state.pt", PytorchOptions::default()).unwrap();
    // Burn's norm is PyTorch's own, not PyG's wrapper of it, and does not count batches.
    let file = tensors(fixture_bytes("net-state.safetensors"), "");
    let mut right: Results =
        file.into_iter().map(|(name, data)| (name.replace("norm.module", "norm"), data)).collect();
    right.get_mut("norm.num_batches_tracked").unwrap().as_mut_slice::<i64>().unwrap().fill(0);
    let ours = saved(&net);
    assert_same_bits("the saved file", &ours, &right);
    assert!(
        ours.iter().all(|(name, data)| (data.shape(), data.dtype())
            == (right[name].shape(), right[name].dtype()))
    );
}

fn reports_files_it_cannot_read_or_write(on: &On) {
    let (mut net, folder) = (Net::new(on), tempdir().unwrap());
    for name in ["net-state.pt", "net-state.safetensors"] {
        let (path, bytes) = (folder.path().join(name), fixture_bytes(name));
        assert_refused(load_pytorch(&mut net, &path), &[name]);
        for length in [0, 5, bytes.len() / 2, bytes.len() - 30] {
            std::fs::write(&path, &bytes[..length]).unwrap();
            assert_refused(load_pytorch(&mut net, &path), &[name]);
        }
    }
    assert_refused(
        save_pytorch(&net, folder.path().join("absent/net.safetensors")),
        &["net.safetensors"],
    );
    assert_refused(save_pytorch(&net, folder.path().join("net.pt")), &["net.pt", ".safetensors"]);
}
