//! The files that a program can be given. This is the one place that lists them.

use strum::{EnumIter, IntoEnumIterator};

/// One `T` for each asset of a program: a path as written, a file that has been read, and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetList<T> {
    /// The pattern tables.
    pub chr: Option<T>,
    /// The whole background.
    pub nametable: Option<T>,
    /// The background's tiles alone.
    pub nametable_tiles: Option<T>,
    /// The background's attributes alone.
    pub nametable_attributes: Option<T>,
    /// The solid cells.
    pub collision_map: Option<T>,
    /// The metasprites, in the order given.
    pub metasprites: Vec<T>,
    /// The sprites' own pattern table.
    pub sprite_chr: Option<T>,
    /// The pictures that fill the screen.
    pub screens: Vec<T>,
    /// The pictures that scroll.
    pub levels: Vec<T>,
    /// The sheet that numbers the levels' blocks.
    pub blocks: Option<T>,
    /// The picture above the levels.
    pub status_bar: Option<T>,
    /// The letters.
    pub font: Option<T>,
    /// The sprite sheets.
    pub sprites: Vec<T>,
}

/// A field of an [`AssetList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum AssetKind {
    Chr,
    Nametable,
    NametableTiles,
    NametableAttributes,
    CollisionMap,
    Metasprite,
    SpriteChr,
    Screen,
    Level,
    Blocks,
    StatusBar,
    Font,
    Sprites,
}

/// One asset of an [`AssetList`]: its kind, and its position among those of that kind.
pub type AssetId = (AssetKind, usize);

impl<T> AssetList<T> {
    /// Asks `given` for the assets of each kind. Where there can be only one, the last counts.
    pub fn from_fn(mut given: impl FnMut(AssetKind) -> Vec<T>) -> Self {
        AssetList {
            chr: given(AssetKind::Chr).pop(),
            nametable: given(AssetKind::Nametable).pop(),
            nametable_tiles: given(AssetKind::NametableTiles).pop(),
            nametable_attributes: given(AssetKind::NametableAttributes).pop(),
            collision_map: given(AssetKind::CollisionMap).pop(),
            metasprites: given(AssetKind::Metasprite),
            sprite_chr: given(AssetKind::SpriteChr).pop(),
            screens: given(AssetKind::Screen),
            levels: given(AssetKind::Level),
            blocks: given(AssetKind::Blocks).pop(),
            status_bar: given(AssetKind::StatusBar).pop(),
            font: given(AssetKind::Font).pop(),
            sprites: given(AssetKind::Sprites),
        }
    }

    /// The assets of one kind.
    pub fn of_kind(&self, kind: AssetKind) -> &[T] {
        match kind {
            AssetKind::Chr => self.chr.as_slice(),
            AssetKind::Nametable => self.nametable.as_slice(),
            AssetKind::NametableTiles => self.nametable_tiles.as_slice(),
            AssetKind::NametableAttributes => self.nametable_attributes.as_slice(),
            AssetKind::CollisionMap => self.collision_map.as_slice(),
            AssetKind::Metasprite => &self.metasprites,
            AssetKind::SpriteChr => self.sprite_chr.as_slice(),
            AssetKind::Screen => &self.screens,
            AssetKind::Level => &self.levels,
            AssetKind::Blocks => self.blocks.as_slice(),
            AssetKind::StatusBar => self.status_bar.as_slice(),
            AssetKind::Font => self.font.as_slice(),
            AssetKind::Sprites => &self.sprites,
        }
    }

    /// Every asset, whatever its kind.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        AssetKind::iter().flat_map(|kind| self.of_kind(kind))
    }

    /// Which assets there are.
    pub(crate) fn ids(&self) -> impl Iterator<Item = AssetId> {
        AssetKind::iter().flat_map(|kind| (0..self.of_kind(kind).len()).map(move |at| (kind, at)))
    }

    /// The same list, with each asset converted.
    pub fn map<U>(&self, mut convert: impl FnMut(AssetKind, &T) -> U) -> AssetList<U> {
        AssetList::from_fn(|kind| self.of_kind(kind).iter().map(|it| convert(kind, it)).collect())
    }
}

impl<T> Default for AssetList<T> {
    fn default() -> Self {
        AssetList::from_fn(|_| Vec::new())
    }
}

impl AssetKind {
    /// The command-line flag that gives it.
    pub fn flag(self) -> &'static str {
        match self {
            AssetKind::Chr => "--chr",
            AssetKind::Nametable => "--nametable",
            AssetKind::NametableTiles => "--nametable-tiles",
            AssetKind::NametableAttributes => "--nametable-attributes",
            AssetKind::CollisionMap => "--collision-map",
            AssetKind::Metasprite => "--metasprite",
            AssetKind::SpriteChr => "--sprite-chr",
            AssetKind::Screen => "--screen",
            AssetKind::Level => "--level",
            AssetKind::Blocks => "--blocks",
            AssetKind::StatusBar => "--status-bar",
            AssetKind::Font => "--font",
            AssetKind::Sprites => "--sprites",
        }
    }

    /// Whether it is text, so that line ends and a byte-order mark make no difference.
    pub fn is_text(self) -> bool {
        matches!(self, AssetKind::CollisionMap | AssetKind::Metasprite)
    }
}
