//! What the trainer makes of data sets.

use std::sync::Arc;

use burn_spline_graph::Table;
use burn_spline_graph::read::Linqs;
use graph_classification::data::{Dataset, Split};
use graph_classification::feeder::{Feeder, Input};
use graph_classification::model::{Blueprint, Model};
use graph_classification::settings::{Options, Settings, Validation};
use node_classification::{Experiment, Recipe};

use crate::support::*;

checks![
    has_pygs_graphs_and_split,
    inspects_the_files,
    chooses_coordinates_by_what_there_is,
    splits_by_class_or_as_the_file_says,
    the_test_part_steers_nothing,
    ends_bad_input_with_one_line,
    classifies_nodes,
];

fn defaults() -> Settings {
    Options::default().complete(Model::Graph).unwrap()
}

/// The counts are those of `benches/peers/pyg_classifier.py`.
fn has_pygs_graphs_and_split(on: &On) {
    let dataset = Arc::new(Dataset::open("digits".as_ref()).unwrap());
    let Split { train, test, .. } = Split::all(&dataset, &defaults()).unwrap().remove(0);
    let blueprint = Blueprint::new(&dataset, &train, &defaults()).unwrap();
    let counts = [train, test].map(|part| {
        let input = Feeder::new(&dataset, &blueprint, &part, None)
            .unwrap()
            .input(&(0..part.len()).collect::<Vec<_>>(), &on.device);
        let Ok(Input::Graphs(batch)) = input else { panic!("digits are graphs") };
        [part.len(), batch.membership.nodes(), batch.edge_list().len()]
    });
    assert_eq!((counts, dataset.classes.len()), ([[1437, 46894, 255220], [360, 11842, 64564]], 10));
}

fn inspects_the_files(_: &On) {
    let summary = Desk::new().json("inspect data");
    assert_eq!(
        ["graphs", "nodes", "edges", "classes"].map(|key| summary[key].as_u64().unwrap()),
        [60, 180, 240, 2]
    );
}

fn chooses_coordinates_by_what_there_is(_: &On) {
    let desk = Desk::new();
    let chooses = |options: &str, words: &str| {
        let [_, progress] = desk.run(&format!("train data {SMALL} {options}"));
        assert!(progress.contains(words), "{progress}");
    };
    desk.write("data/P_edge_attributes.txt", "-5, 1\n300, 1\n".repeat(120));
    chooses("", "Cartesian, with the attributes [1, 2]");
    chooses(
        "--coordinates polar --degree 2 --aggregation max --optimizer sgd --jitter 0.1",
        "Polar",
    );
    chooses(
        "--positions 2 --optimizer adamw --weight-decay 0.1",
        "Cartesian, with the attributes [2]",
    );
    desk.remove("data/P_node_attributes.txt");
    chooses("", "2 edge attributes, rescaled");
    desk.write("data/P_edge_attributes.txt", "1, 2, 3, 4\n".repeat(240));
    desk.write("data/P_node_labels.txt", "5, 0\n-1, 0\n9, 1\n".repeat(60));
    chooses("", "5 label values and a constant; coordinates: the target's degree, up to 2");
}

fn splits_by_class_or_as_the_file_says(_: &On) {
    let desk = Desk::new();
    let splits = |settings: Settings| {
        Split::all(&Dataset::open(&desk.0.path().join("data")).unwrap(), &settings).unwrap()
    };
    let classes = |part: &[usize]| {
        [true, false].map(|across| part.iter().filter(|&item| (item % 3 == 2) == across).count())
    };
    let all = |parts: &[&Vec<usize>]| {
        parts.iter().copied().flatten().copied().collect::<std::collections::BTreeSet<_>>().len()
    };

    let Split { train, validation, test } =
        splits(Settings { validation: Some(Validation::Share(0.25)), ..defaults() }).remove(0);
    assert_eq!([&train, &validation, &test].map(|part| classes(part)), [[12, 24], [4, 8], [4, 8]]);
    assert_eq!(all(&[&train, &validation, &test]), 60);
    assert!(
        splits(defaults())[0].test == test
            && splits(Settings { seed: 1, ..defaults() })[0].test != test
    );
    let folds = splits(Settings { folds: Some(4), ..defaults() });
    assert!(folds.iter().all(|fold| classes(&fold.test) == [5, 10]
        && fold.train.len() == 45
        && all(&[&fold.train, &fold.test]) == 60));
    assert_eq!(all(&folds.iter().map(|fold| &fold.test).collect::<Vec<_>>()), 60);

    desk.write(
        "data/split.txt",
        ["\u{feff}", &"train\r\n".repeat(30), &"Validation\r\n".repeat(20), &"test\r\n".repeat(10)]
            .concat(),
    );
    assert!(splits(defaults())[0].train.iter().copied().eq(0..50));
    assert!(
        splits(Settings { validation: Some(Validation::Auto), ..defaults() })[0]
            .validation
            .iter()
            .copied()
            .eq(30..50)
    );
    assert!(
        splits(Settings { folds: Some(2), ..defaults() })
            .iter()
            .all(|fold| fold.validation.len() == 25 && fold.test.iter().copied().eq(50..60))
    );
}

fn the_test_part_steers_nothing(_: &On) {
    let desk = Desk::new();
    desk.write("data/split.txt", "test\n".repeat(3) + &"train\n".repeat(57));
    desk.run(&format!("train data {SMALL} --validation --out one"));
    let replace = |file: &str, start: &str| {
        desk.write(
            file,
            start.lines().chain(desk.text(file).lines().skip(3)).collect::<Vec<_>>().join("\n"),
        )
    };
    replace("data/P_graph_labels.txt", "3\n3\n7");
    replace("data/P_node_attributes.txt", "90, 90\n-70, 5\n0, 0");
    desk.run(&format!("train data {SMALL} --validation --out two"));
    ["model.json", "model.safetensors"].iter().for_each(|file| {
        assert!(desk.read(&format!("one/{file}")) == desk.read(&format!("two/{file}")))
    });
}

fn ends_bad_input_with_one_line(_: &On) {
    let desk = Desk::new();
    desk.write("other/notes.txt", "");
    desk.write("cora/cora.content", "");
    let faults = [
        ("letters", "unknown data set \"letters\""),
        ("other", "neither"),
        ("cora", "node-classification"),
        ("data --model mnist", "takes images"),
        ("data --coordinates spherical", "from 2 columns"),
        ("data --coordinates edge-attributes", "no edge attributes"),
        ("data --positions 3", "among the 2"),
        ("data --widths 8,0", "--widths"),
        ("data --widths 99999,99999", "over the limit"),
        ("data --degree 4", "degree"),
        ("data --dropout nan", "finite"),
        ("data --epochs 0", "--epochs"),
        ("data --folds 61", "at most 60"),
        ("data --validation 1", "--validation"),
        ("digits --jitter 0.1", "not for images"),
    ];
    faults.iter().for_each(|(arguments, words)| {
        desk.assert_refused(&format!("train {arguments} --out run"), words)
    });
    desk.write("data/split.txt", "train\ntset\n");
    desk.assert_refused("train data --out run", "split.txt: line 2");
    desk.remove("data/split.txt");
    desk.write("data/P_graph_labels.txt", "1\n".repeat(60));
    desk.assert_refused("train data --out run", "one class");
    desk.remove("data/P_graph_labels.txt");
    desk.assert_refused("train data --out run", "no labels");
    desk.remove("data/P_graph_indicator.txt");
    desk.assert_refused("train data --out run", "P_graph_indicator.txt");
    assert!(!desk.0.path().join("run").exists());
}

/// The papers to score have no features, so only their citations can tell their class.
fn classifies_nodes(on: &On) {
    let papers = Linqs {
        ids: Vec::new(),
        features: Table::from_rows(
            (0..60).map(|paper| [0, 1].map(|class| f32::from(paper < 40 && paper % 2 == class))),
        ),
        labels: (0..60).map(|paper| paper % 2).collect(),
        classes: vec!["even".into(), "odd".into()],
        edges: (2..60)
            .map(|paper| [paper, if paper < 40 { paper - 2 } else { paper - 40 }])
            .collect(),
    };
    let experiment =
        |train| Experiment::new(papers.clone(), Recipe { train, test: 20, epochs: 60 }, &on.device);
    alone(on, "trainer_data::classifies_nodes", || {
        assert_eq!(experiment(40).unwrap().run(0).unwrap(), 1.0)
    });
    assert!(experiment(41).is_err_and(|error| error.to_string().contains("of 60 papers")));
}
