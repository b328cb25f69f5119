use crate::{Compiled, Diagnostic, Input, Options};

/// Compiles a program, or says everything that is wrong with it.
pub fn compile(input: &Input, _options: &Options) -> Result<Compiled, Vec<Diagnostic>> {
    crate::check(input)?;
    todo!()
}
