//! What a call of a builtin must obey beyond its signature.

pub(crate) type Rule = fn();
pub(crate) fn none() {}
pub(crate) fn run() {}
pub(crate) fn wait_frame() {}
pub(crate) fn on_update() {}
pub(crate) fn on_vblank() {}
pub(crate) fn background_color() {}
pub(crate) fn load_background() {}
pub(crate) fn tile_coordinates() {}
pub(crate) fn attribute_coordinates() {}
pub(crate) fn sprite_create() {}
pub(crate) fn sprite_palette() {}
pub(crate) fn sprite_zero() {}
pub(crate) fn import_metasprite() {}
pub(crate) fn metasprite_create() {}
pub(crate) fn frame_of_same_asset() {}
pub(crate) fn animation_of_same_asset() {}
