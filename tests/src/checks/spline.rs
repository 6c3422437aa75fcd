use burn_spline::Spline;

use crate::support::*;

checks![counts_rows_and_support, refuses_bad_definitions, checks_what_it_reads_back];

fn counts_rows_and_support(_: &On) {
    let fine = Spline::new(&[25, 25, 25], &[true; 3], 1).unwrap();
    assert_eq!((fine.rows(), fine.support()), (15_625, 8));
    let cubic = Spline::new(&[3, 1, 4, 5], &[true, false, true, false], 3).unwrap();
    assert_eq!((cubic.rows(), cubic.support()), (60, 256));
}

fn refuses_bad_definitions(_: &On) {
    assert_refused(Spline::new(&[], &[], 1), &["kernel_size", "at least one dimension"]);
    assert_refused(Spline::new(&[5, 5], &[true], 1), &["open", "1 entries", "2"]);
    assert_refused(Spline::new(&[5], &[true], 0), &["degree", "0", "1, 2 or 3"]);
    assert_refused(Spline::new(&[5], &[true], 4), &["degree", "4"]);
    assert_refused(Spline::new(&[5, 0], &[true, false], 1), &["[5, 0]", "dimension 1"]);
    assert_refused(Spline::new(&[2], &[true], 3), &["[2]", "at least 3", "open"]);
    assert_refused(Spline::new(&[2; 13], &[true; 13], 1), &["13 dimensions", "4096"]);
    assert_refused(Spline::new(&[usize::MAX, usize::MAX], &[true; 2], 1), &["product of at most"]);
}

fn checks_what_it_reads_back(_: &On) {
    let spline = Spline::new(&[4, 3], &[false, true], 2).unwrap();
    let text = serde_json::to_string(&spline).unwrap();
    assert_eq!(serde_json::from_str::<Spline>(&text).unwrap(), spline);
    let error = serde_json::from_str::<Spline>(&text.replace(":2", ":7")).unwrap_err();
    assert!(error.to_string().contains("degree"));
}
