//! The assembler's errors and warnings, in terms of the user's source and of nothing else.

use asm198x::{MultiFileError, Warning};

use super::{Job, ca65, loader::Loader, shifts, sjasmplus};
use crate::build::{
    includes::SourceFile,
    tokens::{Dialect, sjasmplus_statements, tokens},
};
use crate::{Diagnostic, Place};

/// The assembler's words for its own parts, and ours. A longer one precedes any that it contains.
const REWORDINGS: &[(&str, &str)] = &[
    (" (Lang198x's PasmoNext front end)", ""),
    (" — the source is valid and the gap is ours", ""),
    ("is not a directive ca65 has", "is not a directive that the linked assembler has"),
    ("is outside this bounded reader", "is not supported"),
    ("; one fill byte per image is the bound", ""),
    ("config: ", "in the linker configuration, "),
    ("PasmoNext 0.1.3", "pasmo"),
    ("PasmoNext", "pasmo"),
    ("asm198x", "the linked assembler"),
    ("Asm198x", "the linked assembler"),
    // It joins the parts of a scoped or local name with these.
    ("\u{1}cheap-ref\u{1}", ""),
    ("\u{1}", ""),
    ("\u{2}", "::"),
];

pub(super) fn explain(failure: &MultiFileError, job: &Job, loader: &Loader) -> Diagnostic {
    let (error, names) = (&failure.error, failure.source_map.file_table());
    let files = loader.files(&names);
    let span = error.span.as_ref();
    let (file, line) = span.map_or((0, error.line as u32), |span| (span.file.0, span.line));
    let sources = loader.sources();
    let written_line = |file: u32, line| sources.written_line(names.get(file as usize), line);
    let line = written_line(file, line);
    let file = files.get(file as usize).filter(|_| line > 0);
    let mut place = match file {
        Some(file) => Place::line(&file.path, &file.text, line),
        None => Place::file(&job.source.path),
    };
    if let Some(failure) = loader.failure_behind(&error.message) {
        return failure.or_at(place);
    }
    let is_respelt = file.is_some_and(|file| loader.is_respelt(file.path.as_str(), line));
    if let Some(column) = span.map(|span| span.col).filter(|column| *column > place.column)
        && !is_respelt
    {
        let width = (place.column + place.width).saturating_sub(column);
        place = place.columns(column, width);
    }
    let mut error = shifts::refusal(&error.message, &sources).unwrap_or_else(|| {
        let mut message = loader.restore(&reword(&error.message));
        if job.dialect == Dialect::Ca65 {
            message = as_written(message, &place.source_line);
        }
        let help = match job.dialect {
            Dialect::Ca65 if is_import(&files, &message) => Some(ca65::LINK_MORE),
            Dialect::Ca65 => Some(ca65::OR_USE_REAL),
            _ if message.contains("by zero") => Some("a divisor has to be defined above its use"),
            Dialect::Sjasmplus => Some(sjasmplus::OR_USE_REAL),
            Dialect::Pasmo => other_assembler(&files, &message, &place.source_line),
        };
        Diagnostic { help: help.map(Into::into), ..Diagnostic::error(message) }
    });
    for frame in span.iter().flat_map(|span| &span.expansion_frames).take(3) {
        if let Some(file) = files.get(frame.invoked_at.file.0 as usize) {
            let name = loader.restore(&frame.macro_name);
            let line = written_line(frame.invoked_at.file.0, frame.invoked_at.line);
            error.message += &format!("\nin the macro `{name}`, used at {}:{line}", file.path);
        }
    }
    error.at(place)
}

/// The assembler calls `@skip` under `reset` by the two names joined, without the `@`.
fn as_written(message: String, line: &str) -> String {
    let Some(name) = message.split('`').nth(1) else { return message };
    let words: Vec<_> = tokens(line, Dialect::Ca65).iter().map(|word| word.text).collect();
    let is_meant = |word: &&str| word.strip_prefix('@').is_some_and(|own| name.ends_with(own));
    match words.iter().copied().filter(is_meant).max_by_key(|word| word.len()) {
        Some(cheap) if !words.contains(&name) => {
            message.replace(&format!("`{name}`"), &format!("`{cheap}`"))
        }
        _ => message,
    }
}

/// Whether an error is about a name that another object has to supply.
fn is_import(files: &[SourceFile], message: &str) -> bool {
    let name = message.split('`').nth(1);
    let imports = |line: &str| match &tokens(line, Dialect::Ca65)[..] {
        [word, names @ ..] if word.is(&[".import", ".importzp", ".global", ".globalzp"]) => {
            names.iter().any(|each| Some(each.text) == name)
        }
        _ => false,
    };
    files.iter().flat_map(|file| file.text.lines()).any(imports)
}

/// The manifest's line for a source that fails because it is not in plain pasmo's syntax.
fn other_assembler(files: &[SourceFile], message: &str, line: &str) -> Option<&'static str> {
    let is_sjasmplus = |line: &str| {
        let own = ["device", "module", "struct", "savesna", "savetap", "savebin", "dup", "align"];
        let tokens = tokens(line, Dialect::Sjasmplus);
        sjasmplus_statements(&tokens).any(|it| it.len() > 1 && it[0].is(&own))
    };
    let repeated = Some(line.trim_start()).filter(|_| message.contains("previously defined"));
    if files.iter().flat_map(|file| file.text.lines()).any(is_sjasmplus)
        || repeated.is_some_and(|name| name.starts_with('.'))
    {
        return Some("this source looks like sjasmplus's; if so, add `syntax = \"sjasmplus\"`");
    }
    repeated.filter(|name| name.starts_with('_')).map(|_| {
        "if names that start with `_` are local, add `toolchain = \"pasmo\"` and `args = [\"--alocal\"]`"
    })
}

pub(super) fn reword_warnings(warnings: &mut Vec<Warning>, loader: &Loader) {
    warnings.retain(|warning| !is_third_pass(warning));
    for warning in warnings {
        warning.message = loader.restore(&reword(&warning.message));
    }
}

pub(super) fn reword(message: &str) -> String {
    let mut text = message.to_owned();
    let is_ours = |text: &&str| shifts::has_correction(text) || text.contains(ca65::LOW_32_BITS);
    for quoted in message.split('`').skip(1).step_by(2).filter(is_ours) {
        text = text.replace(&format!("`{quoted}`"), "this expression");
    }
    // Some of its messages have the indentation of their own source in them.
    while let Some(at) = text.find("        ") {
        text = format!("{} {}", &text[..at], text[at..].trim_start());
    }
    REWORDINGS.iter().fold(text, |text, (its, ours)| text.replace(its, ours))
}

/// The assembler's notice that some value changed after the first pass.
pub(super) fn is_third_pass(warning: &Warning) -> bool {
    warning.message == "Switching to 3 pass mode"
}
