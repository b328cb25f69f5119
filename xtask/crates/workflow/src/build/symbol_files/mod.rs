//! Other tools' label, map and debug files.

pub(super) mod compilers;
pub(super) mod enums;
pub(super) mod intel_hex;
pub(super) mod labels;
pub(super) mod ld65;
pub(super) mod sld;
pub(super) mod stale;

fn hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok()
}
