//! LSTM and GRU as modules: settings, dropout, bad input and PyTorch's weights.

use burn::module::{Module, Param};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::Tensor;
use burn_spline::{Gru, GruConfig, Lstm, LstmConfig, load_pytorch, save_pytorch};

use super::recurrent_case::{Case, Net};
use crate::support::*;

checks![
    starts_as_pytorch_does,
    prints_its_settings,
    survives_a_record,
    an_empty_batch_is_ordinary,
    dropout_is_for_training_and_follows_the_seed,
    refuses_bad_settings,
    refuses_bad_input,
    exchanges_weights_with_pytorch,
];

fn starts_as_pytorch_does(on: &On) {
    let lstm = LstmConfig::new(50, 100).with_proj_size(Some(30)).init(&on.device);
    assert_eq!(lstm.num_params(), 400 * (50 + 30 + 2) + 100 * 30);
    let own = &lstm.layers[0][0];
    let bias = own.bias_hh.as_ref().unwrap().val().unsqueeze();
    for values in [own.weight_ih.val(), own.weight_hr.as_ref().unwrap().val(), bias] {
        let [least, most] = [values.clone().min(), values.max()].map(Tensor::into_scalar::<f32>);
        assert!(
            (-0.1..-0.08).contains(&least) && (0.08..=0.1).contains(&most),
            "{least} to {most}"
        );
    }
}

fn prints_its_settings(on: &On) {
    let text =
        GruConfig::new(3, 4).with_num_layers(2).with_dropout(0.5).init(&on.device).to_string();
    let settings = "input_size: 3, hidden_size: 4, num_layers: 2, bias: true, dropout: 0.5";
    assert_eq!(
        text,
        format!("Gru {{{settings}, bidirectional: false, batch_first: true, params: 228}}")
    );
}

fn survives_a_record(on: &On) {
    let case = Case::small(true, [2, 3], 4);
    let record = case.net(on).into_record();
    let net = Net::new(true, &case.config, on).unwrap().load_record(record).to_device(&on.device);
    let output = |net: Net| net.run(case.inputs(on).0, None, [None, None]).unwrap().0.into_data();
    assert_eq!(output(net), output(case.net(on)));
}

fn an_empty_batch_is_ordinary(on: &On) {
    let (mut net, x) = (Case::small(true, [1, 1], 4).net(on), Tensor::zeros([0, 5, 3], &on.device));
    let (y, [h, c]) = net.run(x, Some(&[]), [None, None]).unwrap();
    assert_eq!([y.dims(), h.unwrap().dims(), c.unwrap().dims()], [[0, 5, 8], [4, 0, 4], [4, 0, 4]]);
    assert_eq!(net.layers().len(), 2);
}

fn dropout_is_for_training_and_follows_the_seed(on: &On) {
    // The generator is the process's, so this runs where no other check draws from it.
    alone(on, "recurrent_module::dropout_is_for_training_and_follows_the_seed", || {
        let mut case = Case::small(false, [3, 4], 6);
        let (x, without) = (case.inputs(on).0, case.net(on));
        case.config.dropout = 0.5;
        let output = |net: &Net, x: &Tensor<3>, seed| {
            on.device.seed(seed);
            net.run(x.clone(), None, [None, None]).unwrap().0.into_data()
        };
        let (net, plain) = (case.net(on), output(&without, &x, 0));
        assert_eq!(output(&net.valid(), &x.clone().inner(), 1), plain);
        assert_eq!(output(&net, &x, 1), output(&net, &x, 1));
        assert_ne!(output(&net, &x, 1), output(&net, &x, 2));
        assert!(
            output(&net, &x, 1).iter::<f32>().all(|y| y != 0.0),
            "the last layer has no dropout"
        );
    });
}

fn refuses_bad_settings(on: &On) {
    let good = || LstmConfig::new(3, 4);
    let cases = [
        (LstmConfig::new(0, 4), "`input_size`: got 0"),
        (LstmConfig::new(3, 0), "`hidden_size`: got 0"),
        (LstmConfig::new(3, usize::MAX), "`hidden_size`"),
        (good().with_num_layers(0), "`num_layers`: got 0"),
        (good().with_dropout(1.0), "`dropout`: got 1"),
        (good().with_dropout(-0.1), "`dropout`: got -0.1"),
        (good().with_dropout(f64::NAN), "`dropout`: got NaN"),
        (good().with_proj_size(Some(4)), "`proj_size`: got 4"),
        (good().with_proj_size(Some(0)), "`proj_size`: got 0"),
    ];
    for (config, words) in cases {
        assert_refused(Net::new(true, &config, on), &[words]);
        if config.proj_size.is_none() {
            assert_refused(Net::new(false, &config, on), &[words]);
        }
    }
}

fn refuses_bad_input(on: &On) {
    let case = Case::small(true, [2, 5], 4);
    let (mut net, (x, [h, c]), zeros) =
        (case.net(on), case.inputs(on), |shape: [usize; 3]| Tensor::zeros(shape, &on.device));
    assert_refused(
        net.run(zeros([2, 5, 7]), None, [None, None]),
        &["`x`", "[2, 5, 7]", "[2, 5, 3]"],
    );
    assert_refused(net.run(zeros([2, 0, 3]), None, [None, None]), &["`x`", "at least one step"]);
    assert_refused(net.run(x.clone(), None, [Some(zeros([2, 2, 4])), c]), &["`h0`", "[4, 2, 4]"]);
    assert_refused(net.run(x.clone(), None, [h, Some(zeros([4, 3, 4]))]), &["`c0`", "[4, 3, 4]"]);
    for (lengths, words) in
        [(&[5][..], "1 of them"), (&[5, 0], "0 for sequence 1"), (&[6, 1], "6 for sequence 0")]
    {
        assert_refused(net.run(x.clone(), Some(lengths), [None, None]), &["`lengths`", words]);
    }
    net.layers()[1][1].weight_hh = Param::from_tensor(Tensor::zeros([4, 12], &on.device));
    assert_refused(net.run(x.clone(), None, [None, None]), &["`weight_hh`", "[4, 16]"]);
    net.layers()[1].pop();
    assert_refused(net.run(x, None, [None, None]), &["`layers`", "[2, 1]"]);
}

#[derive(Module, Debug)]
struct Tagger {
    encoder: Lstm,
    decoders: Vec<Gru>,
    head: Linear,
}

fn exchanges_weights_with_pytorch(on: &On) {
    let (folder, device) = (tempfile::tempdir().unwrap(), &on.device);
    let encoder =
        LstmConfig::new(4, 6).with_num_layers(2).with_bidirectional(true).with_proj_size(Some(3));
    let mut tagger = Tagger {
        encoder: encoder.init(device),
        decoders: vec![GruConfig::new(6, 5).init(device)],
        head: LinearConfig::new(5, 2).init(device),
    };
    let (path, fixture) = (fixture_file(&folder, "tagger.pt"), |prefix| {
        tensors(fixture_bytes("recurrent.safetensors"), prefix)
    });
    load_pytorch(&mut tagger, &path).unwrap();
    let (encoded, _) = tagger.encoder.forward(on.floats(fixture("tagger/")["x"].clone()), None);
    assert_values(
        tagger.head.forward(tagger.decoders[0].forward(encoded, None).0),
        fixture("tagger/")["out"].clone(),
    );

    let saved = folder.path().join("saved.safetensors");
    save_pytorch(&tagger, &saved).unwrap();
    assert_eq!(tensors(&std::fs::read(&saved).unwrap(), ""), fixture("tagger/state."));

    save_pytorch(&tagger.encoder, &saved).unwrap();
    assert_eq!(tensors(&std::fs::read(&saved).unwrap(), ""), fixture("tagger/state.encoder."));
    let mut one_way = encoder.with_bidirectional(false).init(device);
    assert_refused(
        load_pytorch(&mut one_way, &saved),
        &["unused: ", "weight_hr_l1_reverse", "weight_ih_l1 (shape [24, 6]"],
    );
}
