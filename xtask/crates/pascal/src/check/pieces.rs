//! The strings that are given to the sound builtins.

use rustc_hash::FxHashMap;

use super::Checker;
use super::passages::Passage;
use crate::sound::{self, Mistake, Playing, Vocabulary};
use crate::syntax::ast;
use crate::{Code, Span};

#[derive(Default)]
pub struct Repertoire {
    numbers: FxHashMap<(Passage, Playing), u8>,
    vocabulary: Vocabulary,
}

impl<'a> Checker<'a> {
    /// The position in the program's pieces of the one that `syntax` spells out.
    pub(super) fn piece(&mut self, syntax: &'a ast::Expr<'a>, playing: Playing) -> Option<u8> {
        let passage = self.exactly(|checker| checker.passage(syntax))?;
        if let Some(&number) = self.repertoire.numbers.get(&(passage, playing)) {
            return Some(number);
        }
        if self.errors.is_full() {
            return None;
        }
        let piece = match sound::read(&self.passages.characters(passage), playing) {
            Ok(piece) => piece,
            Err(mistake) => return self.wrong_note(mistake, passage, syntax.span),
        };
        let pieces = &mut self.program.pieces;
        let number = pieces.iter().position(|known| *known == piece).unwrap_or(pieces.len());
        if number == pieces.len() {
            let mut vocabulary = self.repertoire.vocabulary.clone();
            vocabulary.add(&piece);
            if let Some((what, most)) = vocabulary.excess() {
                let message = format!("with this, the program's sounds have over {most} {what}");
                let fix = "use fewer, or play a tracker's tunes through `external`";
                return self.errors.report(Code::TooMuchSound, syntax.span, message, fix);
            }
            self.repertoire.vocabulary = vocabulary;
            pieces.push(piece);
        }
        self.repertoire.numbers.insert((passage, playing), number as u8);
        Some(number as u8)
    }

    /// A constant that is played in several places is blamed once.
    fn wrong_note<T>(&mut self, mistake: Mistake, passage: Passage, argument: Span) -> Option<T> {
        let spans = self.passages.spans(passage, self.source.text());
        let adjacent = spans[mistake.at].chunk_by(|one, next| one.end == next.start).next();
        let span = adjacent.map_or(argument, |run| run[0].to(run[run.len() - 1]));
        if !self.errors.has_one_at(span) {
            self.errors.add(Code::BadNotes, span, mistake.message, mistake.fix);
        }
        None
    }
}
