//! Keeps long proofs in the project's cache, and passes on their progress.

use std::sync::Once;

use retro_prover::{Failure, Host, Pass};

use super::words::Words;
use crate::cache::Slot;
use crate::event::ProofProgress;
use crate::{Dependencies, Program, Project};

/// Hears of progress, on any thread.
pub(crate) type Tell<'a> = dyn Fn(ProofProgress) + Sync + 'a;

/// Where a program's proofs are made.
#[derive(Clone, Copy)]
pub(crate) struct Desk<'a> {
    pub project: &'a Project,
    pub program: &'a Program,
    pub tell: &'a Tell<'a>,
}

pub(super) struct Clerk<'a> {
    pub desk: Desk<'a>,
    pub words: Words<'a>,
    pub first_failure: Once,
}

impl Host for Clerk<'_> {
    fn recall(&self, question: &[u8]) -> Option<Vec<u8>> {
        Slot::of_question(self.desk.project, question).get()
    }

    fn keep(&self, question: &[u8], answer: Vec<u8>) {
        Slot::of_question(self.desk.project, question).put(&Dependencies::default(), &answer);
    }

    fn progress(&self, pass: Pass, percent: u8) {
        self.tell(pass, percent, None);
    }
}

impl Clerk<'_> {
    pub fn refuted(&self, failure: &Failure) {
        self.first_failure.call_once(|| {
            let breach = [self.words.breach(&failure.breach)].into_iter();
            let parts: Vec<_> = breach.chain(self.words.circumstances(failure)).collect();
            self.tell(Pass::CountingFailures, 0, Some(parts.join(", ")));
        });
    }

    fn tell(&self, pass: Pass, percent: u8, failure: Option<String>) {
        let purpose = match pass {
            Pass::Proving => "proving",
            Pass::Counting => "counting inputs of",
            Pass::CountingFailures => "counting the failing inputs of",
            Pass::Timing => "timing",
        };
        let (program, routine) = (self.desk.program.name.to_string(), self.words.name.to_owned());
        (self.desk.tell)(ProofProgress { program, routine, purpose, percent, failure });
    }
}
