//! From text to a syntax tree.

mod advice;
pub(crate) mod ast;
mod declarations;
mod expressions;
mod lexer;
mod parser;
mod statements;
mod strings;
mod types;

use crate::diagnostic::Errors;
use crate::source::MAX_SOURCE_BYTES;
use crate::{Code, Diagnostic, Source};

/// Parses `source`, given its [`Source::code`]. Token errors come before syntax errors.
///
/// There is a tree unless the file is refused outright. It leaves out what the errors spoilt, so
/// that checking it finds only independent errors.
pub(crate) fn parse<'a>(
    source: &'a Source,
    lower_case: &'a str,
) -> (Option<ast::Program<'a>>, Vec<Diagnostic>) {
    let text = source.text();
    let refuse = |code, message: &str, fix| (None, vec![Diagnostic::unplaced(code, message, fix)]);
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!("the source is larger than {} MiB", MAX_SOURCE_BYTES >> 20);
        return refuse(Code::SourceTooLarge, &message, "check that this is the right file");
    }
    if text.chars().take(4).any(|character| character == '\0') {
        return refuse(Code::BadToken, "the source is UTF-16, or is not text", "save it as UTF-8");
    }
    if let Some(it) = source.mistake() {
        return (None, vec![Diagnostic::new(it.code, it.span, &it.message, it.fix)]);
    }
    let mut token_errors = Errors::default();
    let tokens = lexer::tokenize(lower_case, &mut token_errors);
    let mut parser = parser::Parser::new(text, lower_case, tokens);
    let program = parser.program();
    let mut diagnostics = token_errors.into_text_order();
    diagnostics.extend(parser.errors.into_text_order());
    (Some(program), diagnostics)
}
