//! The front end on the example programs.

use std::fs;

use toml_edit::DocumentMut;

use crate::inputs::{accepted, in_repository, listed_input};

fn document(path: &str) -> DocumentMut {
    fs::read_to_string(in_repository(path)).unwrap().parse().unwrap()
}

#[test]
fn all_are_accepted_with_the_tree_depth_of_their_baseline() {
    let baseline = document("verification/baselines/0.5.13.toml");
    let mut compared = 0;
    for target in ["nes-workloads", "nes-games", "nes-conformance"] {
        let manifest = document(&format!("targets/{target}.toml"));
        for program in manifest["program"].as_array_of_tables().unwrap() {
            let checked = accepted(&listed_input(program));
            let name = program["name"].as_str().unwrap();
            if let Some(costs) = baseline["programs"].get(name) {
                assert_eq!(
                    costs["tree_depth"].as_integer(),
                    Some(checked.tree_depth.into()),
                    "{name}"
                );
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 24);
}
