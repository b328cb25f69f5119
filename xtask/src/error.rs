//! Exit statuses, and the errors that stop a whole command.

use std::{fmt::Display, io};

use retro_workflow::{Diagnostic, Diagnostics};
use serde_json::json;

use crate::{
    invocation::in_typed_form,
    output,
    report::{Format, json},
};

pub const PASSED: u8 = 0;
/// A build, a check or a cost gate failed.
pub const FAILED: u8 = 1;
/// Bad usage, a bad manifest, or nothing selected.
pub const REFUSED: u8 = 2;

/// The exit status of a command that ran to its end.
pub type Outcome = Result<u8, Error>;

/// Why a command could not do its job at all.
pub struct Error(Diagnostics);

impl Error {
    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Diagnostic::error(message).with_help(help).into()
    }

    pub fn io(action: &str, subject: impl Display, error: io::Error) -> Self {
        Diagnostic::error(format!("cannot {action} `{subject}`: {error}")).into()
    }

    /// Tells the user, and gives the exit status.
    pub fn report(mut self, format: Format) -> u8 {
        for diagnostic in &mut self.0.0 {
            diagnostic.message = in_typed_form(&diagnostic.message);
            diagnostic.help = diagnostic.help.as_deref().map(in_typed_form);
        }
        output::print_error(&self.0.to_string());
        if format == Format::Json {
            // Standard error has the message already, should this fail too.
            let _ = output::print(&json::render(json!({ "errors": self.0 })));
        }
        REFUSED
    }
}

impl<T: Into<Diagnostics>> From<T> for Error {
    fn from(diagnostics: T) -> Self {
        Self(diagnostics.into())
    }
}
