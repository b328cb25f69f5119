//! The PNG files of a program: handed to `retro_art`, with its refusals turned into errors.

use std::collections::BTreeSet;

use retro_art::{
    BackgroundPictures, Backgrounds, Layer, Matcher, Pattern, PatternTable, Picture, Png, Refusal,
    Sprites, TABLE_SIZE, Typeface,
};

use super::files::{Files, Result, keep, load, refused};
use super::{Animation, Assets, Frame, Metasprite, is_name};
use crate::{AssetId, AssetKind, Code, Diagnostic, Input};

/// Screens and levels are each numbered by one byte.
const MAX_PICTURES: usize = 256;

/// What is kept between the two rounds of loading.
#[derive(Clone, Debug, Default)]
pub(super) struct Art {
    tables: [PatternTable; 2],
    matcher: Matcher,
    /// The font that was given, unless it was refused.
    typeface: Option<Typeface>,
    screen_names: Vec<String>,
    level_names: Vec<String>,
}

impl Assets {
    /// The names of the screens, in their order.
    pub fn screen_names(&self) -> &[String] {
        &self.art.screen_names
    }

    /// The names of the levels, in their order.
    pub fn level_names(&self) -> &[String] {
        &self.art.level_names
    }

    /// The program's font, or the built-in one.
    pub fn typeface(&self) -> Typeface {
        self.art.typeface.clone().unwrap_or_else(Typeface::built_in)
    }

    /// Whether the program's font can show a character. The built-in one has printable ASCII.
    pub fn has_glyph(&self, character: char) -> bool {
        let typeface = self.art.typeface.as_ref();
        typeface.map_or((' '..='~').contains(&character), |typeface| typeface.has(character))
    }

    /// The number of a tile with this pattern, which is added to `chr` if need be. There is none
    /// if the table is full.
    pub fn add_tile(&mut self, layer: Layer, pattern: Pattern) -> Option<u8> {
        let table = usize::from(layer == Layer::Sprites && self.sprites_have_own_tiles);
        let tile = self.art.tables[table].add(pattern)?;
        self.write_chr();
        Some(tile)
    }

    pub(super) fn keep_placeholders(&mut self, tiles: &[u8]) {
        if self.chr.is_none() {
            self.art.tables[0] = PatternTable::starting_with(tiles);
        }
    }

    pub(super) fn background_pattern(&self, tile: u8) -> Pattern {
        self.art.tables[0].pattern(tile)
    }

    /// Loads what the checker needs: the names, the font and the sprite sheets.
    pub(super) fn load_art(
        &mut self,
        input: &Input,
        sprite_chr: Option<Vec<u8>>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let files = &input.assets;
        if let Some(chr) = &self.chr {
            self.art.tables = [0, 1].map(|it| PatternTable::starting_with(&chr[it * TABLE_SIZE..]));
        }
        self.sprites_have_own_tiles = files.sprite_chr.is_some() || !files.sprites.is_empty();
        match sprite_chr {
            Some(tiles) => keep(self.set_sprite_tiles(&tiles), errors),
            None if self.sprites_have_own_tiles => keep(self.move_metasprite_tiles(), errors),
            None => {}
        }
        self.art.screen_names = names(files, AssetKind::Screen, &[], errors);
        self.art.level_names = names(files, AssetKind::Level, &[], errors);
        let characters = input.layouts.font_characters.as_deref();
        let typeface = |name: &str, bytes: &[u8]| {
            Typeface::new(&picture(&mut self.art.matcher, name, bytes)?, characters)
                .map_err(refused)
        };
        self.art.typeface = keep(load(files, (AssetKind::Font, 0), typeface), errors);
        self.load_sheets(input, errors);
        if self.sprites_have_own_tiles {
            self.write_chr();
        }
    }

    /// Converts the screens and levels, which share their tiles with the letters that are `printed`.
    pub(super) fn load_backgrounds(
        &mut self,
        files: &Files,
        printed: &BTreeSet<char>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let errors_before = errors.len();
        let mut judge = |name: &str, bytes: &[u8]| picture(&mut self.art.matcher, name, bytes);
        // The blocks go first, so that the levels' colours are matched as theirs are.
        let [blocks, levels, status_bar, screens] =
            [AssetKind::Blocks, AssetKind::Level, AssetKind::StatusBar, AssetKind::Screen]
                .map(|kind| load_each(files, kind, &mut judge, errors));
        for kind in [AssetKind::Blocks, AssetKind::StatusBar] {
            if let ([file], []) = (files.of_kind(kind), &files.levels[..]) {
                let message = format!("`{}` is for levels, and there are none", file.name);
                let error = Diagnostic::unplaced(
                    Code::ArtLayout,
                    message,
                    "add one to `levels`, or give it with `--level`",
                );
                errors.push(error.of_asset((kind, 0)));
            }
        }
        if errors.len() > errors_before || screens.len() + levels.len() + printed.len() == 0 {
            return;
        }
        let typeface = self.typeface();
        let pictures = BackgroundPictures {
            screens: &screens,
            levels: &levels,
            blocks: blocks.first(),
            status_bar: status_bar.first(),
            text: (!printed.is_empty()).then_some((&typeface, printed)),
        };
        match Backgrounds::convert(pictures, &mut self.art.tables[0]) {
            Ok(Backgrounds { screens, levels, font, blank_tile }) => {
                (self.screens, self.levels) = (screens, levels);
                (self.font, self.blank_tile) = (font, blank_tile);
                self.write_chr();
            }
            Err(refusal) => errors.push(blame(files, refusal)),
        }
    }

    fn set_sprite_tiles(&mut self, tiles: &[u8]) -> Result<()> {
        if self.art.tables[1].bytes().any(|byte| byte != 0) {
            let message =
                "the sprites' tiles are given twice, since the CHR file has over 256 tiles";
            let fix = "leave the second half of the CHR file blank";
            let error = Diagnostic::unplaced(Code::TooManyTiles, message, fix);
            return Err(error.of_asset((AssetKind::SpriteChr, 0)));
        }
        self.art.tables[1] = PatternTable::starting_with(tiles);
        Ok(())
    }

    /// A metasprite file numbers the tiles of the first table, which the sprites are leaving.
    fn move_metasprite_tiles(&mut self) -> Result<()> {
        let [first, second] = &mut self.art.tables;
        for component in self.frames.iter_mut().flat_map(|frame| &mut frame.components) {
            component.tile = second.add(first.pattern(component.tile)).ok_or_else(|| {
                let message =
                    "the sprites' 256 tiles have no room for those of the metasprite files";
                let fix = "leave blank tiles at the end of the CHR file";
                Diagnostic::unplaced(Code::TooManyTiles, message, fix)
            })?;
        }
        Ok(())
    }

    fn load_sheets(&mut self, input: &Input, errors: &mut Vec<Diagnostic>) {
        let (files, errors_before) = (&input.assets, errors.len());
        let taken = Vec::from_iter(self.metasprites.iter().map(|asset| asset.name.clone()));
        let names = names(files, AssetKind::Sprites, &taken, errors);
        let decode = |name: &str, bytes: &[u8]| Png::decode(name, bytes).map_err(refused);
        let pictures = load_each(files, AssetKind::Sprites, decode, errors);
        if pictures.is_empty() || errors.len() > errors_before {
            return;
        }
        let layout = |sheet| input.layouts.sheets.get(sheet).cloned().unwrap_or_default();
        let sheets = pictures.into_iter().zip((0..).map(layout)).collect();
        let sprites = match Sprites::convert(sheets, self.frames.len(), &mut self.art.tables[1]) {
            Ok(sprites) => sprites,
            Err(refusal) => return errors.push(blame(files, refusal)),
        };
        self.sprite_palettes = sprites.palettes;
        for (position, (name, animations)) in names.into_iter().zip(sprites.sheets).enumerate() {
            let added = self.add_sheet(name, animations);
            keep(added.map_err(|error| error.of_asset((AssetKind::Sprites, position))), errors);
        }
    }

    fn add_sheet(&mut self, name: String, animations: Vec<retro_art::Animation>) -> Result<()> {
        let mut seen = BTreeSet::new();
        let mut names = animations.iter().map(|animation| &animation.name);
        if let Some(bad) = names.find(|it| !is_name(it) || !seen.insert(it.to_ascii_lowercase())) {
            let message = format!("`{bad}` cannot be the name of an animation of `{name}`");
            let fix = "use a letter followed by letters, digits and `_`, unlike the other names";
            return Err(Diagnostic::unplaced(Code::ArtName, message, fix));
        }
        let asset = self.metasprites.len();
        let (first_frame, first_animation) = (self.frames.len(), self.animations.len());
        for retro_art::Animation { name, frames, looping, bounds } in animations {
            let first = self.frames.len();
            self.frames.extend(frames.into_iter().map(|frame| Frame {
                asset,
                duration: frame.duration,
                components: frame.components,
                bounds,
            }));
            self.animations.push(Animation {
                name,
                asset,
                frames: first..self.frames.len(),
                looping,
            });
        }
        let sizes = self.frames[first_frame..].iter().map(|frame| frame.components.len());
        self.metasprites.push(Metasprite {
            name,
            frames: first_frame..self.frames.len(),
            animations: first_animation..self.animations.len(),
            slot_count: sizes.max().unwrap_or(0),
            needs_import: false,
        });
        Ok(())
    }

    fn write_chr(&mut self) {
        self.chr = Some(self.art.tables.iter().flat_map(PatternTable::bytes).collect());
    }
}

fn picture(matcher: &mut Matcher, name: &str, bytes: &[u8]) -> Result<Picture> {
    Png::decode(name, bytes).and_then(|png| matcher.picture(&png)).map_err(refused)
}

/// The files of one kind that `judge` accepts.
fn load_each<T>(
    files: &Files,
    kind: AssetKind,
    mut judge: impl FnMut(&str, &[u8]) -> Result<T>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<T> {
    let positions = 0..files.of_kind(kind).len();
    positions
        .filter_map(|position| keep(load(files, (kind, position), &mut judge), errors))
        .collect()
}

/// What a program calls the files of one kind: their stems, with `_` for `-` and spaces.
fn names(
    files: &Files,
    kind: AssetKind,
    taken: &[String],
    errors: &mut Vec<Diagnostic>,
) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (position, file) in files.of_kind(kind).iter().map(|file| &file.name).enumerate() {
        let last = file.rsplit(['/', '\\']).next().unwrap_or(file);
        let name = last.rsplit_once('.').map_or(last, |it| it.0).replace(['-', ' '], "_");
        let problem = if !is_name(&name) {
            Some((
                "that is no Pascal name",
                "rename it to a letter followed by letters, digits and `_`",
            ))
        } else if names.iter().chain(taken).any(|other| other.eq_ignore_ascii_case(&name)) {
            Some(("so is another asset", "rename one of the two files"))
        } else {
            (position == MAX_PICTURES)
                .then_some(("it is the 257th of its kind", "give at most 256"))
        };
        errors.extend(problem.map(|(problem, fix)| {
            let message =
                format!("`{file}` would be called `{name}` in the program, and {problem}");
            Diagnostic::unplaced(Code::ArtName, message, fix).of_asset((kind, position))
        }));
        names.push(name);
    }
    names
}

/// Marks a refusal as belonging to the asset that it names.
fn blame(files: &Files, refusal: Refusal) -> Diagnostic {
    let is_it = |&(kind, position): &AssetId| files.of_kind(kind)[position].name == refusal.file;
    Diagnostic { asset: files.ids().find(is_it), ..refused(refusal.clone()) }
}
