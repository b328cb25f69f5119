mod contracts;
mod exhaustive;
mod expressions;
mod mutations;
mod random;
mod relations;
mod support;
mod undeclared;
