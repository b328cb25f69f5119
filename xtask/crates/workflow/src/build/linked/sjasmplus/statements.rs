//! Dividing a file at its colons and line ends, without its comments.

use crate::build::tokens::{Dialect, Token, operands, text_of, tokens};

#[derive(Clone)]
pub(super) struct Statement {
    pub line: u32,
    /// Without its colon. It is empty if there is none, and so is the text.
    pub label: String,
    pub text: String,
}

pub(super) fn split(text: &str) -> Vec<Statement> {
    let (mut statements, mut open_comments) = (Vec::new(), 0);
    for (written, line) in text.lines().zip(1..) {
        let code = without_block_comments(written, &mut open_comments);
        let all = tokens(&code, Dialect::Sjasmplus);
        // A label starts in the first column, and runs to a space, a colon or an `=`.
        let mut end = 0;
        let is_in_label = |token: &&Token| {
            std::mem::replace(&mut end, token.span().end) == token.start && !token.is(&[":", "="])
        };
        let (label, rest) = all.split_at(all.iter().take_while(is_in_label).count());
        let mut label = text_of(&code, label).to_owned();
        for part in rest.split(|token| token.text == ":").filter(|part| !part.is_empty()) {
            let (label, text) = (std::mem::take(&mut label), text_of(&code, part).into());
            statements.push(Statement { line, label, text });
        }
        if !label.is_empty() {
            statements.push(Statement { line, label, text: String::new() });
        }
    }
    statements
}

impl Statement {
    pub fn tokens(&self) -> Vec<Token<'_>> {
        tokens(&self.text, Dialect::Sjasmplus)
    }

    /// Its first word, in lower case and without a directive's dot.
    pub fn name(&self) -> String {
        let first = self.tokens().first().map_or("", |word| word.text);
        first.trim_start_matches('.').to_ascii_lowercase()
    }

    /// All that follows that word.
    pub fn rest(&self) -> &str {
        text_of(&self.text, self.tokens().get(1..).unwrap_or_default())
    }

    /// The same, divided at its commas.
    pub fn operands(&self) -> Vec<&str> {
        let all = self.tokens();
        let rest = all.get(1..).filter(|rest| !rest.is_empty());
        rest.into_iter().flat_map(operands).map(|it| text_of(&self.text, it)).collect()
    }

    /// Whether the lines after it cannot be understood without it.
    pub fn shapes_the_file(&self) -> bool {
        let name = self.name();
        self.opens_a_block()
            || name.starts_with("else")
            || ["lua", "ifused", "ifnused", "while"].contains(&&*name)
    }

    pub fn opens_a_block(&self) -> bool {
        let name = self.name();
        matches!(&*name, "dup" | "rept" | "macro" | "if" | "ifn" | "ifdef" | "ifndef")
    }

    pub fn closes_a_block(&self) -> bool {
        matches!(&*self.name(), "edup" | "endr" | "endm" | "endif")
    }
}

/// The line with a space for each `/* */`. They nest, and `open` counts those that a line starts in.
fn without_block_comments(mut line: &str, open: &mut usize) -> String {
    let mut code = String::new();
    while *open > 0 || line.contains("/*") {
        let next = if *open > 0 {
            ["/*", "*/"].iter().filter_map(|mark| line.find(mark)).min()
        } else {
            let mut slashes = tokens(line, Dialect::Sjasmplus).into_iter().map(|token| token.start);
            slashes.find(|at| line[*at..].starts_with("/*"))
        };
        let Some(at) = next else { break };
        if *open == 0 {
            code += &line[..at];
        }
        code.push(' ');
        *open = if line[at..].starts_with('/') { *open + 1 } else { *open - 1 };
        line = &line[at + 2..];
    }
    code + if *open == 0 { line } else { "" }
}
