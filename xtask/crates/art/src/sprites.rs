//! Sprite sheets: cut into frames, and each frame into hardware sprites.

use std::ops::Range;

use crate::color::{ColorSet, Rgb, TRANSPARENT, hex};
use crate::matching::Matcher;
use crate::ordering::Goal;
use crate::picture::{Picture, corners, wrong_size};
use crate::png_file::Png;
use crate::refusal::{Refusal, Result, Rule};
use crate::scene::{Area, Scene};
use crate::tiles::{Layer, PatternTable};

/// Frames are numbered by one byte, across all of a program's sprites.
pub const MAX_FRAMES: usize = 256;
const MAX_SIDE: usize = 128;
const MAX_COMPONENTS: usize = 64;
const DEFAULT_DURATION: u8 = 8;
/// No NES colour is near this one, and editors without transparency use it to mean "no colour".
const MAGENTA: Rgb = [0xFF, 0x00, 0xFF];

/// How a sheet is cut up. Places are counted from a frame's top left corner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SheetLayout {
    /// The width and height of a frame. The default is the whole picture.
    pub frame: Option<[u16; 2]>,
    /// The point that a position means, and that flips turn about. The default is the centre.
    pub anchor: Option<[u16; 2]>,
    /// Left, top, width and height. The default is the box round all that an animation draws.
    pub collision_box: Option<[u16; 4]>,
    /// A colour that stands for no colour.
    pub transparent: Option<[u8; 3]>,
    /// If there are none, there is one called `all`, of every frame up to the last that is drawn.
    pub animations: Vec<AnimationLayout>,
}

/// Some frames of a sheet, under a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnimationLayout {
    /// What a program calls it.
    pub name: String,
    /// Counted from 0, in reading order.
    pub frames: Vec<u16>,
    /// None for the default, one for all the frames, or one for each.
    pub durations: Vec<u8>,
    /// Whether it returns to its first frame.
    pub looping: bool,
}

/// The converted sheets of one program.
#[derive(Clone, Debug)]
pub struct Sprites {
    /// The animations of each sheet.
    pub sheets: Vec<Vec<Animation>>,
    /// Colours 1 to 3 of the palettes that they use, from palette 0.
    pub palettes: Vec<[u8; 3]>,
}

/// A run of frames.
#[derive(Clone, Debug)]
pub struct Animation {
    /// As in its layout.
    pub name: String,
    /// 1 to 255 of them.
    pub frames: Vec<Frame>,
    /// As in its layout.
    pub looping: bool,
    /// The collision box of each of its frames, unless nothing is drawn.
    pub bounds: Option<Bounds>,
}

/// One picture of an animation.
#[derive(Clone, Debug)]
pub struct Frame {
    /// 1 to 255.
    pub duration: u8,
    /// One for each of its tiles that is not empty: at most 64.
    pub components: Vec<Component>,
}

/// One hardware sprite of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Component {
    /// The offset of its left edge from the anchor: -128 to 120.
    pub x: i8,
    /// The offset of its top edge from the anchor: -128 to 120.
    pub y: i8,
    /// Its OAM tile byte.
    pub tile: u8,
    /// Its OAM attribute byte.
    pub attributes: u8,
}

/// A frame's box. On each axis the flipped offset, `-offset - size`, fits an `i8` too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The offset of its left edge from the anchor.
    pub x: i8,
    /// The offset of its top edge from the anchor.
    pub y: i8,
    /// At least 1.
    pub width: u8,
    /// At least 1.
    pub height: u8,
}

impl Sprites {
    /// Adds the tiles to `table`. The program has `frames_before` frames from elsewhere.
    pub fn convert(
        sheets: Vec<(Png, SheetLayout)>,
        frames_before: usize,
        table: &mut PatternTable,
    ) -> Result<Sprites> {
        let mut matcher = Matcher::default();
        let sheets = sheets.into_iter().map(|(png, layout)| Sheet::new(png, layout, &mut matcher));
        let sheets = sheets.collect::<Result<Vec<_>>>()?;
        let backdrops = vec![ColorSet::of(&[TRANSPARENT])];
        let mut scene = Scene { layer: Layer::Sprites, areas: Vec::new(), backdrops };
        let (mut converted, mut frames) = (Vec::new(), frames_before);
        for sheet in &sheets {
            let layouts = &sheet.layout.animations;
            frames += layouts.iter().map(|animation| animation.frames.len()).sum::<usize>();
            if frames > MAX_FRAMES {
                let problem = format!("it takes the frames of all sprites past {MAX_FRAMES}");
                return Err(sheet.refusal(problem, "remove some frames from its animations"));
            }
            let animations = layouts.iter().map(|it| sheet.animation(it, &mut scene.areas));
            converted.push(animations.collect::<Result<Vec<_>>>()?);
        }

        scene.check_areas().map_err(|refusal| suggest_transparent(refusal, &sheets))?;
        let attempts = [Goal::Looks, Goal::FewestTiles];
        let shown = table.fill(attempts, |table, goal| scene.show(table, None, goal))?;
        let frames = converted.iter_mut().flatten().flat_map(|animation| &mut animation.frames);
        for (component, area) in frames.flat_map(|it| &mut it.components).zip(&shown.areas) {
            let (tile, flip) = area.tiles[0];
            (component.tile, component.attributes) = (tile, flip | area.palette);
        }
        let palettes = shown.palettes.colors[..shown.palettes_used].to_vec();
        Ok(Sprites { sheets: converted, palettes })
    }
}

/// A sheet with too many colours and no transparent pixel most likely has a colour that means none.
fn suggest_transparent(refusal: Refusal, sheets: &[Sheet]) -> Refusal {
    let sheet = sheets.iter().find(|sheet| sheet.picture.name == refusal.file);
    let Some(paper) = sheet.and_then(|sheet| sheet.paper).map(hex) else { return refusal };
    let fix =
        format!("if {paper} stands for no colour, give the sheet `transparent = \"{paper}\"`");
    Refusal { fix, ..refusal }
}

/// A picture with a layout that suits it.
struct Sheet {
    picture: Picture,
    /// The colour at its corner, if nothing is transparent.
    paper: Option<Rgb>,
    layout: SheetLayout,
    size: (usize, usize),
    anchor: (usize, usize),
    frame_corners: Vec<(usize, usize)>,
}

impl Sheet {
    fn new(mut png: Png, layout: SheetLayout, matcher: &mut Matcher) -> Result<Sheet> {
        if let Some(color) = layout.transparent {
            if !png.erase(color) {
                let problem = format!("no pixel has the `transparent` colour {}", hex(color));
                return Err(Rule::Layout.broken_by(&png.name, problem, "copy it from the picture"));
            }
        } else if !png.pixels.contains(&None) {
            png.erase(MAGENTA);
        }
        let whole = (png.width, png.height);
        let pair = |[x, y]: [u16; 2]| (usize::from(x), usize::from(y));
        let size @ (width, height) = layout.frame.map_or(whole, pair);
        if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
            let problem = format!("a frame is {width}×{height}, and a side can be 1 to {MAX_SIDE}");
            let fix = "give the size of one frame, as in `frame = [16, 16]`";
            return Err(Rule::Size.broken_by(&png.name, problem, fix));
        }
        if !whole.0.is_multiple_of(width) || !whole.1.is_multiple_of(height) {
            let rule = format!("that is no whole number of {width}×{height} frames");
            return Err(wrong_size(&png.name, whole, &rule));
        }
        let anchor = layout.anchor.map_or((width / 2, height / 2), pair);
        let frame_corners = corners(whole, size).collect();
        let picture = matcher.picture(&png)?;
        let paper = png.pixels[0].filter(|_| !png.pixels.contains(&None));
        let mut sheet = Sheet { picture, paper, layout, size, anchor, frame_corners };

        let is_inside = |x: usize, y: usize| x <= width && y <= height;
        let fix = "count pixels from the top left corner of a frame";
        if !is_inside(anchor.0, anchor.1) {
            return Err(sheet.refusal(format!("`anchor` is outside a {width}×{height} frame"), fix));
        }
        if let Some([x, y, across, down]) = sheet.layout.collision_box.map(|it| it.map(usize::from))
            && (across == 0 || down == 0 || !is_inside(x + across, y + down))
        {
            let problem = format!("`box` is empty, or reaches outside a {width}×{height} frame");
            return Err(sheet.refusal(problem, "write it as [left, top, width, height]"));
        }
        if sheet.layout.animations.is_empty() {
            let is_drawn = |&corner: &(usize, usize)| sheet.drawn(corner).next().is_some();
            let last = sheet.frame_corners.iter().rposition(is_drawn).unwrap_or(0);
            let frames = (0..=u16::try_from(last).unwrap_or(u16::MAX)).collect();
            let all =
                AnimationLayout { name: "all".into(), frames, durations: vec![], looping: true };
            sheet.layout.animations.push(all);
        }
        Ok(sheet)
    }

    /// Adds an area for each component, whose tile and attributes are left for later.
    fn animation<'a>(
        &'a self,
        layout: &AnimationLayout,
        areas: &mut Vec<Area<'a>>,
    ) -> Result<Animation> {
        let AnimationLayout { name, frames: numbers, durations, looping } = layout;
        if !(1..MAX_FRAMES).contains(&numbers.len()) {
            let problem = format!("the animation `{name}` has {} frames", numbers.len());
            return Err(self.refusal(problem, "give it 1 to 255"));
        }
        if durations.contains(&0) || durations.len() > 1 && durations.len() != numbers.len() {
            let problem = format!("the `duration` of `{name}` does not suit its frames");
            return Err(
                self.refusal(problem, "give one number from 1 to 255, or one for each frame")
            );
        }
        let (mut frames, mut drawn) = (Vec::new(), Vec::new());
        for (step, &number) in numbers.iter().enumerate() {
            let Some(&corner) = self.frame_corners.get(usize::from(number)) else {
                let last = self.frame_corners.len() - 1;
                let problem = format!("`{name}` has frame {number}, and the last frame is {last}");
                return Err(self.refusal(problem, "count frames from 0, and check `frame`"));
            };
            let duration = durations.get(step).or(durations.first());
            let duration = duration.copied().unwrap_or(DEFAULT_DURATION);
            frames.push(Frame { duration, components: self.components(corner, areas)? });
            drawn.extend(self.drawn(corner));
        }
        let axes = match self.layout.collision_box.map(|it| it.map(usize::from)) {
            Some([x, y, width, height]) => Some((x..x + width, y..y + height)),
            None => span(drawn.iter().map(|it| it.0)).zip(span(drawn.iter().map(|it| it.1))),
        };
        let bounds = axes.map(|(across, down)| {
            let (x, y) = self.offset((across.start, down.start));
            Bounds { x, y, width: across.len() as u8, height: down.len() as u8 }
        });
        Ok(Animation { name: name.clone(), frames, looping: *looping, bounds })
    }

    fn components<'a>(
        &'a self,
        (left, top): (usize, usize),
        areas: &mut Vec<Area<'a>>,
    ) -> Result<Vec<Component>> {
        let mut components = Vec::new();
        for (x, y) in corners(self.size, (8, 8)) {
            let corner = (left + x, top + y);
            let mut pixels = self.picture.tile(corner);
            // A frame whose side is no multiple of 8 must not take in its neighbour.
            let outside = |at: &usize| x + at % 8 >= self.size.0 || y + at / 8 >= self.size.1;
            (0..64).filter(outside).for_each(|at| pixels[at] = TRANSPARENT);
            if pixels == [TRANSPARENT; 64] {
                continue;
            }
            if components.len() == MAX_COMPONENTS {
                let problem =
                    format!("this frame needs more than the NES's {MAX_COMPONENTS} sprites");
                let fix = "make it smaller, or give the size of one frame as `frame`";
                return Err(Rule::Size.broken_by(&self.picture.name, problem, fix).at(corner));
            }
            areas.push(Area::new(&self.picture.name, corner, vec![pixels]));
            let (x, y) = self.offset((x, y));
            components.push(Component { x, y, tile: 0, attributes: 0 });
        }
        Ok(components)
    }

    /// The places in a frame that are not transparent.
    fn drawn(&self, (left, top): (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
        let Picture { pixels, width, .. } = &self.picture;
        corners(self.size, (1, 1))
            .filter(move |(x, y)| pixels[(top + y) * width + left + x] != TRANSPARENT)
    }

    fn offset(&self, (x, y): (usize, usize)) -> (i8, i8) {
        (x.wrapping_sub(self.anchor.0) as i8, y.wrapping_sub(self.anchor.1) as i8)
    }

    fn refusal(&self, problem: String, fix: &str) -> Refusal {
        Rule::Layout.broken_by(&self.picture.name, problem, fix)
    }
}

fn span(places: impl Iterator<Item = usize> + Clone) -> Option<Range<usize>> {
    Some(places.clone().min()?..places.max()? + 1)
}
