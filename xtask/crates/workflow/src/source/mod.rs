//! Source text, as far as it can be followed without assembling it.

pub(crate) mod includes;
pub(crate) mod pascal;
pub(crate) mod tokens;
