//! Each program in `tests/rejected` has one error, whose code and place are in `index.json`.

use std::fs;

use retro_pascal::Diagnostic;
use serde::Deserialize;

use crate::inputs::{errors_of, in_tests, input};

#[derive(Deserialize)]
struct Sample {
    file: String,
    args: Vec<String>,
    code: String,
    line: u32,
    column: u32,
}

#[test]
fn each_sample_gets_its_error_and_no_other() {
    let folder = in_tests("rejected");
    let index = fs::read(folder.join("index.json")).unwrap();
    for sample in serde_json::from_slice::<Vec<Sample>>(&index).unwrap() {
        let flags: Vec<_> = sample.args.iter().map(String::as_str).collect();
        let input = input(fs::read(folder.join(&sample.file)).unwrap(), &folder, &flags);
        let errors = errors_of(&input);
        let report = Diagnostic::render_all(&errors, &input.source);
        let heading = format!("{} test.nsp:{}:{}\n", sample.code, sample.line, sample.column);
        assert!(report.starts_with(&heading) && errors.len() == 1, "{}:\n{report}", sample.file);
    }
}
