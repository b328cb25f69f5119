//! Assembles a job, and puts the result through the guards of its dialect.

use super::{
    Assembled, Job, addressing,
    assembler::Assembler,
    hazards,
    loader::Loader,
    messages, records, sjasmplus,
    sources::{Rewrites, Sources},
};
use crate::build::tokens::{Dialect, tokens};
use crate::{Diagnostic, Reader};

/// `before_run` is told of each run, with the most bytes that the image can hold.
pub(super) fn assemble(
    job: &Job,
    before_run: &dyn Fn(usize),
) -> (Result<Assembled, Diagnostic>, Reader) {
    let loader = Loader::new(job);
    let assembled = Assembler::new(job, &loader, before_run).and_then(|it| guarded(job, &it));
    (assembled, loader.into_reader())
}

fn guarded(job: &Job, assembler: &Assembler) -> Result<Assembled, Diagnostic> {
    let mut result = assembler.run(Rewrites::new())?;
    let sources = assembler.loader.sources();
    let hazards = match job.dialect {
        Dialect::Pasmo => hazards::find(&result, &sources, assembler),
        Dialect::Ca65 => {
            let mut corrections = addressing::corrections(&sources, assembler)?;
            if !corrections.is_empty() {
                match assembler.run(corrections.clone()) {
                    Ok(corrected) => result = corrected,
                    // ca65's choice does not fit, so it makes no bytes to differ from.
                    Err(_) => corrections.clear(),
                }
            }
            Vec::from_iter(moved_labels(&result.bytes, &sources, corrections, assembler))
        }
        Dialect::Sjasmplus => {
            assembler.loader.restater().check_conditions(&result.symbols)?;
            sjasmplus::lay_out(&mut result, &sources)?;
            let overlap = hazards::overlap(&records::outputs(&result, &sources), &sources);
            Vec::from_iter(overlap.map(|(at, hazard)| hazard.at(sources.place(at))))
        }
    };
    messages::reword_warnings(&mut result.warnings, assembler.loader);
    let files = assembler.loader.files(&result.files);
    Ok(Assembled { hazards, ..records::read(result, files) })
}

/// Refuses `.org` unless the image is the same without it. Labels after one that has an effect
/// would be listed, and looked at by checks, where their segment has them.
fn moved_labels(
    image: &[u8],
    sources: &Sources,
    mut rewrites: Rewrites,
    assembler: &Assembler,
) -> Option<Diagnostic> {
    let mut first = None;
    let has_org = |text: &str| text.to_ascii_lowercase().contains(".org");
    for (index, file) in sources.files.iter().enumerate().filter(|(_, it)| has_org(&it.prepared)) {
        for (line, number) in file.prepared.lines().zip(1..).filter(|(line, _)| has_org(line)) {
            if let Some(org) = tokens(line, Dialect::Ca65).iter().find(|it| it.is(&[".org"])) {
                first.get_or_insert((index, number));
                rewrites.insert((index, number), line[..org.start].into());
            }
        }
    }
    let at = first.filter(|_| !assembler.run(rewrites).is_ok_and(|other| other.bytes == image))?;
    let error = Diagnostic::error("`.org` gives labels addresses other than their segment's");
    let help =
        "segments place the bytes, so remove `.org`; or add `toolchain = \"ca65\"` to keep it";
    Some(error.at(sources.place(at)).with_help(help))
}
