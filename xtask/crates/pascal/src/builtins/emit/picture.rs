//! The palette and the scroll.

use super::all_at_once;
use crate::ir::Builder;
use crate::runtime::{BACKDROP, BuiltinUse, Runtime, palette_writes};

/// All five palette setters.
pub fn set_colors(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let writes = palette_writes(call);
    let stores = |builder: &mut Builder| {
        for &(entry, color) in &writes {
            for place in runtime.palette.places(runtime, entry, call.before_run) {
                builder.store(place, color);
            }
        }
        if !call.before_run && writes.iter().any(|&(entry, _)| entry != BACKDROP) {
            builder.store(runtime.place("palette_colors_changed"), 1);
        }
    };
    if writes.len() > 1 { all_at_once(runtime, builder, call, stores) } else { stores(builder) }
}

pub fn set_scroll(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let axes = [("SCROLL_X", "scroll_x"), ("SCROLL_Y", "scroll_y")];
    let stores = |builder: &mut Builder| {
        for (&(scrolls, variable), &value) in axes.iter().zip(&call.arguments) {
            if runtime.flag(scrolls) {
                builder.store(runtime.place(variable), value);
            }
        }
    };
    let both = axes.iter().all(|(scrolls, _)| runtime.flag(scrolls));
    if both { all_at_once(runtime, builder, call, stores) } else { stores(builder) }
}
