//! The readers of data sets.

use std::io::Write;

use burn::tensor::TensorData;
use burn_spline::Error;
use burn_spline_graph::Table;
use burn_spline_graph::read::*;
use flate2::write::GzEncoder;

use crate::support::*;

checks![
    tu_keeps_what_the_files_have,
    tu_reads_resaved_files,
    tu_names_file_and_line,
    linqs_reads_resaved_files,
    linqs_names_file_and_line,
    idx_reads_plain_and_gzipped,
    idx_refuses_what_the_file_does_not_back
];

/// A repeated edge and a loop; a graph of no nodes; and last ones of no edges and of no nodes.
const TU: [(&str, &str); 6] = [
    ("T_A.txt", "1, 2\n1, 2\n2, 2\n4, 3\n"),
    ("T_graph_indicator.txt", "1\n1\n3\n3\n4\n"),
    ("T_graph_labels.txt", "1\n-1\n7\n1\n-1\n"),
    ("T_node_attributes.txt", "0.5, 1\n-2e-1, 3\n4, 5\n6, 7\n8, 9.25\n"),
    ("T_node_labels.txt", "0\n1\n2.000e+00\n3\n4\n"),
    ("T_edge_attributes.txt", "1\n2\n3\n4\n"),
];
const LINQS: [(&str, &str); 2] =
    [("c.content", "p7\t0\t1\tRule Learning\n35\t1\t0.5\tCase_Based\n"), ("c.cites", "35\tp7\n")];

fn with<'a>(files: &[(&'a str, &'a str)], name: &'a str, content: &'a str) -> tempfile::TempDir {
    folder_of(files.iter().copied().chain([(name, content)]))
}

fn tu_keeps_what_the_files_have(_: &On) {
    let TuDataset { name, graphs, classes } = read_tu(folder_of(TU)).unwrap();
    assert_eq!((name.as_str(), classes), ("T", vec![-1, 1, 7]));
    let summary: Vec<_> =
        graphs.iter().map(|graph| (graph.nodes, graph.edges.len(), graph.class.unwrap())).collect();
    assert_eq!(summary, [(2, 3, 1), (0, 0, 0), (2, 1, 2), (1, 0, 1), (0, 0, 0)]);
    assert_eq!(
        (&graphs[0].edges, &graphs[2].edges),
        (&vec![[0, 1], [0, 1], [1, 1]], &vec![[1, 0]])
    );
    assert_eq!(graphs[0].edge_attributes, Some(Table::from_rows([[1.0], [2.0], [3.0]])));
    assert_eq!(graphs[0].node_attributes, Some(Table::from_rows([[0.5, 1.0], [-0.2, 3.0]])));
    assert_eq!(graphs[2].node_labels, Some(Table::from_rows([[2], [3]])));
}

fn tu_reads_resaved_files(_: &On) {
    let right = read_tu(folder_of(TU)).unwrap();
    let from_a_spreadsheet = "\"1\";\"2\";\n1;2;\n;;\n2;2;\n4;3;\n";
    assert_eq!(read_tu(with(&TU, "T_A.txt", from_a_spreadsheet)).unwrap(), right);
    for resave in RESAVINGS {
        assert_eq!(read_tu(folder_of(TU.map(|(name, text)| (name, resave(text))))).unwrap(), right);
    }
    assert_eq!(
        read_tu(folder_of(TU.map(|(name, text)| (format!("raw/{name}"), text)))).unwrap(),
        right
    );
}

fn tu_names_file_and_line(_: &On) {
    let faults = [
        ("T_A.txt", "1, 2\r\n\r\n1, x\r\n", "line 3 has \"x\""),
        ("T_A.txt", "1, 2\n1, 6\n", "line 2 has 6"),
        ("T_A.txt", "0, 1\n", "line 1 has 0"),
        ("T_A.txt", "1, 2\n2, 3\n", "line 2 joins graph 1 to graph 3"),
        ("T_A.txt", "1, 2, 1\n", "line 1 has 3 values"),
        ("T_graph_indicator.txt", "1\n1\n3\n3\n4000000000\n", "line 5"),
        ("T_node_labels.txt", "1\n2\n", "2 rows for 5 nodes"),
        ("T_node_labels.txt", "1\n1.5\n", "line 2 has \"1.5\""),
        ("T_node_attributes.txt", "1, 2\n3\n", "line 2 has 1 values"),
        ("T_node_attributes.txt", "0,5;1,5\n", "line 1 has \"0,5\""),
        ("T_node_attributes.txt", "1, nan\n", "line 1 has \"nan\""),
        ("T_edge_attributes.txt", "1\n2\n3\n4\n5\n", "line 5 is past"),
    ];
    faults.into_iter().for_each(|(name, text, words)| {
        assert_refused(read_tu(with(&TU, name, text)), &[name, words])
    });
    assert_refused(read_tu(folder_of([TU[0]])), &["T_graph_indicator.txt"]);
    assert_refused(read_tu(folder_of(LINQS)), &["_A.txt"]);
    assert_refused(read_tu(with(&TU, "U_A.txt", "")), &["T and U"]);
}

fn linqs_reads_resaved_files(_: &On) {
    let right = Linqs {
        ids: vec!["p7".into(), "35".into()],
        features: Table::from_rows([[0.0, 1.0], [1.0, 0.5]]),
        labels: vec![1, 0],
        classes: vec!["Case_Based".into(), "Rule Learning".into()],
        edges: vec![[0, 1]],
    };
    assert_eq!(read_linqs(folder_of(LINQS), UnknownPapers::Refuse).unwrap(), right);
    assert_eq!(
        read_linqs(with(&LINQS, "c.cites", "9 35\n35 p7"), UnknownPapers::Skip).unwrap(),
        right
    );
    for resave in RESAVINGS {
        let ours = read_linqs(
            folder_of(LINQS.map(|(name, text)| (name, resave(text)))),
            UnknownPapers::Refuse,
        )
        .unwrap();
        assert_eq!(Linqs { classes: right.classes.clone(), ..ours }, right);
    }
}

fn linqs_names_file_and_line(_: &On) {
    let faults = [
        ("c.cites", "35 p7\n35 p8\n", "line 2 has \"p8\""),
        ("c.cites", "35\n", "line 1"),
        ("c.content", "a 1 0 x\nb 1 x\n", "line 2 has 1 features"),
        ("c.content", "a 1 x\na 1 x\n", "a new id"),
        ("c.content", "\n", "no papers"),
    ];
    for (name, text, words) in faults {
        assert_refused(read_linqs(with(&LINQS, name, text), UnknownPapers::Refuse), &[name, words]);
    }
}

fn idx(bytes: &[u8]) -> Result<TensorData, Error> {
    read_idx(folder_of([("data", bytes)]).path().join("data"))
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

const IMAGE: [u8; 18] = [0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 3, 1, 2, 3, 4, 5, 255];

fn idx_reads_plain_and_gzipped(_: &On) {
    let right = TensorData::from([[1_u8, 2, 3], [4, 5, 255]]);
    assert_eq!([idx(&IMAGE).unwrap(), idx(&gzipped(&IMAGE)).unwrap()], [right.clone(), right]);
    assert_eq!(numbers(&idx(&[0, 0, 12, 1, 0, 0, 0, 1, 0, 1, 2, 3]).unwrap()), [0x01_02_03]);
}

fn idx_refuses_what_the_file_does_not_back(_: &On) {
    let packed = gzipped(&IMAGE);
    (0..IMAGE.len()).for_each(|len| assert_refused(idx(&IMAGE[..len]), &["data"]));
    (0..packed.len()).for_each(|len| assert_refused(idx(&packed[..len]), &["data"]));
    assert_refused(idx(&[&IMAGE[..], &[0]].concat()), &["goes on after the 6 bytes"]);
    assert_refused(idx(&[0, 0, 8, 1, 255, 255, 255, 255, 7]), &["ends after 1 of the 4294967295"]);
    assert_refused(idx(&[&[0, 0, 8, 3][..], &[255; 12]].concat()), &["over the limit"]);
    assert_refused(idx(b"<html>"), &["magic number"]);
}
