mod contracts;
mod expressions;
mod mutations;
mod random;
mod support;
