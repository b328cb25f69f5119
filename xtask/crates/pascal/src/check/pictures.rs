//! The names of screens and levels.

use super::Checker;
use crate::Code;
use crate::builtins::Parameter;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    /// The index of the screen or level that `syntax` names. No variable can hide the name.
    pub(super) fn picture_number(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        parameter: Parameter,
    ) -> Option<u8> {
        let (what, names) = match parameter {
            Parameter::Screen => ("screen", self.program.assets.screen_names()),
            _ => ("level", self.program.assets.level_names()),
        };
        let Some(name) = syntax.as_name() else {
            let fix = "write the stem of its file, such as `title` for `title.png`";
            let message = format!("this is not the name of a {what}");
            return self.errors.report(Code::ArtName, syntax.span, message, fix);
        };
        if let Some(index) = names.iter().position(|it| it.eq_ignore_ascii_case(name.key)) {
            return u8::try_from(index).ok();
        }
        if !self.assets_known {
            return None;
        }
        let otherwise = format!("add `{}.png` to `{what}s`, or give it with `--{what}`", name.text);
        let fix = self.errors.did_you_mean(name.text, names, &otherwise);
        let message = format!("there is no {what} `{}`", name.text);
        self.errors.report(Code::ArtName, syntax.span, message, fix)
    }
}
