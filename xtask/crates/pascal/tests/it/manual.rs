//! The manual's examples compile, and its lists are complete.

use std::fs;

use retro_pascal::builtins;
use retro_pascal::{AssetFile, Code, Input, Source};
use strum::IntoEnumIterator;

use crate::inputs::{errors_of, in_repository};
use crate::runtime::paintings::{BACKDROP, Painting};

fn page(name: &str) -> String {
    fs::read_to_string(in_repository(&format!("docs/pascal-{name}.md"))).unwrap()
}

fn code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// An example is a whole program, or the declarations of one. A line that ends in a comment such as
/// `// E3008` must get that error.
#[test]
fn every_example_gets_only_the_errors_that_it_shows() {
    for page in [
        page("language"),
        page("runtime"),
        page("errors"),
        page("sound"),
        page("assembly"),
        page("screens"),
    ] {
        let examples = Vec::from_iter(code_blocks(&page, "pascal"));
        assert!(!examples.is_empty());
        for example in examples {
            let text = match example.trim_start().starts_with("program") {
                true => example.to_owned(),
                false => {
                    format!("program T; {example} begin nes.set_background_color(0); nes.run end.")
                }
            };
            let mut input = Input::new(Source::new("example.nsp", text));
            for asset in
                code_blocks(&page, "json").filter(|_| example.contains("import_metasprite"))
            {
                input.assets.chr = Some(AssetFile::new("example.chr", Ok(vec![0; 8192])));
                input.assets.metasprites.push(AssetFile::new("example.json", Ok(asset.into())));
            }
            if example.contains("load_level") {
                let plain = |name| vec![Painting::new(256, 240, |_, _| BACKDROP).file(name)];
                (input.assets.screens, input.assets.levels) = (plain("title"), plain("meadow"));
            }
            let shown = (1..).zip(example.lines()).filter_map(|(line, text)| {
                Some((line, format!("E{}", text.split_once("// E")?.1)))
            });
            let found = errors_of(&input)
                .into_iter()
                .map(|it| (input.source.line(it.span), it.code.to_string()));
            assert_eq!(Vec::from_iter(found), Vec::from_iter(shown), "{example}");
        }
    }
}

#[test]
fn every_builtin_is_described() {
    let page = page("runtime") + &page("sound") + &page("screens");
    for name in builtins::with_names().map(|entry| entry.name) {
        assert!(
            page.contains(&format!("`{name}(")) || page.contains(&format!("`{name}`")),
            "{name}"
        );
    }
}

#[test]
fn every_code_is_listed() {
    let page = page("errors");
    for code in Code::iter() {
        assert!(page.contains(&format!("| {code} ")), "{code}");
    }
}
