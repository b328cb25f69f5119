//! The tables for the metasprite frames that the program can reach, which are its *poses*.

use std::collections::BTreeSet;

use super::packing::share;
use super::{BuiltinUse, Imports};
use crate::assets::{Assets, Bounds, Component, Frame};
use crate::builtins::Parameter;
use crate::hir;
use crate::symbols::{Immediate, Symbols};

/// One index register reaches this many components of shapes.
const INDEXED_COMPONENTS: usize = 255;
/// The bit of an instance's state that shows it.
const VISIBLE: u8 = 0x02;

#[derive(Default)]
pub struct Poses {
    /// Indexes into [`Assets::frames`], ascending, so each animation's stay together.
    frames: Vec<usize>,
    /// The number of the first pose: 1, which leaves 0 to mean "none", unless there are 256.
    first: u8,
}

impl Poses {
    pub fn plan(
        program: &hir::Program,
        uses: &[BuiltinUse],
        symbols: &mut Symbols,
        imports: &mut Imports,
    ) -> Poses {
        let assets = &program.assets;
        let named = |kind| -> BTreeSet<usize> {
            let calls = uses.iter().filter(|call| call.id.entry().parameters.get(1) == Some(&kind));
            calls.map(|call| call.fixed(1).into()).collect()
        };
        let animations = named(Parameter::Animation);
        let mut frames = named(Parameter::Frame);
        frames.extend(program.instances.iter().map(|instance| usize::from(instance.first_frame)));
        frames.extend(animations.iter().flat_map(|&index| assets.animations[index].frames.clone()));

        let poses = Poses { first: u8::from(frames.len() < 256), frames: Vec::from_iter(frames) };
        let frames: Vec<&Frame> = poses.frames.iter().map(|&frame| &assets.frames[frame]).collect();
        poses.pictures(&frames, symbols, imports);
        poses.timing(assets, &animations, imports);
        poses.boxes(&frames, imports);
        poses
    }

    pub fn of_frame(&self, frame: usize) -> u8 {
        self.first + self.frames.binary_search(&frame).expect("the frame is reachable") as u8
    }

    fn table(&self, imports: &mut Imports, name: &'static str, bytes: impl Iterator<Item = u8>) {
        imports.table(name, self.first, bytes.map(Immediate::Number));
    }

    /// A shape or a list of tiles is stored once, however many poses have it.
    fn pictures(&self, frames: &[&Frame], symbols: &mut Symbols, imports: &mut Imports) {
        let centre = |offset: i8| (offset + 4) as u8;
        let (mut shapes, mut tiles) = (Vec::new(), Vec::new());
        let (mut shape_starts, mut tile_starts) = (Vec::new(), Vec::new());
        for frame in frames {
            let shape = |part: &Component| [centre(part.x), centre(part.y), part.attributes];
            shape_starts.push(share(&mut shapes, frame.components.iter().map(shape).collect()));
            tile_starts.push(share(&mut tiles, frame.components.iter().map(|c| c.tile).collect()));
        }
        let list = |field: usize| shapes.iter().map(move |component| component[field]);
        imports.number("SHAPES_SIZE", shapes.len());
        if shapes.len() > INDEXED_COMPONENTS {
            imports.bytes("shapes", (0..3).flat_map(list));
            let names = ["pose_shape_low", "pose_shape_high"];
            imports.pointers(names, self.first, symbols.label("shapes"), &shape_starts);
            shape_starts.fill(0);
        } else {
            // A program whose poses are all empty still needs something at these labels.
            for (field, name) in ["shape_x", "shape_y", "shape_attributes"].into_iter().enumerate()
            {
                imports.bytes(name, list(field).chain(shapes.is_empty().then_some(0)));
            }
            self.table(imports, "pose_shape_start", shape_starts.iter().map(|&start| start as u8));
        }

        let counts = || frames.iter().map(|frame| frame.components.len() as u8);
        self.table(imports, "pose_size", counts());
        self.table(imports, "pose_can_show", counts().map(|count| count.min(1) * VISIBLE));
        imports.flag("ONE_POSE_SIZE", counts().min() == counts().max());
        imports.flag("EMPTY_POSES", counts().any(|count| count == 0));

        let set_back: Vec<_> = tile_starts.iter().zip(&shape_starts).map(|(t, s)| t - s).collect();
        let names = ["pose_tiles_low", "pose_tiles_high"];
        imports.pointers(names, self.first, symbols.label("tiles"), &set_back);
        imports.bytes("tiles", tiles);
    }

    fn timing(&self, assets: &Assets, played: &BTreeSet<usize>, imports: &mut Imports) {
        let mut after = vec![None; assets.frames.len()];
        for animation in played.iter().map(|&index| &assets.animations[index]) {
            for frame in animation.frames.clone() {
                let is_last = frame + 1 == animation.frames.end;
                let wrapped = animation.looping.then_some(animation.frames.start);
                after[frame] = if is_last { wrapped } else { Some(frame + 1) };
            }
        }
        let after = || self.frames.iter().map(|&frame| after[frame].map(|f| self.of_frame(f)));
        self.table(imports, "pose_after", after().map(|pose| pose.unwrap_or(0)));
        self.table(imports, "pose_goes_on", after().map(|pose| pose.is_some().into()));
        let durations = self.frames.iter().map(|&frame| assets.frames[frame].duration);
        self.table(imports, "pose_duration", durations);
        imports.flag("SOME_FINISH", played.iter().any(|&index| !assets.animations[index].looping));
        imports.flag("ALL_POSE_NUMBERS", self.first == 0);
    }

    fn boxes(&self, frames: &[&Frame], imports: &mut Imports) {
        let mut field = |name, of: fn(Bounds) -> u8| {
            self.table(imports, name, frames.iter().map(|frame| frame.bounds.map_or(0, of)));
        };
        field("collision_box_x", |bounds| bounds.x as u8);
        field("collision_box_y", |bounds| bounds.y as u8);
        field("collision_box_width", |bounds| bounds.width);
        field("collision_box_height", |bounds| bounds.height);
        field("collision_box_flip_x", |bounds| changed_by_flip(bounds.x, bounds.width));
        field("collision_box_flip_y", |bounds| changed_by_flip(bounds.y, bounds.height));
    }
}

/// The bits in which an offset differs from its mirror image.
fn changed_by_flip(offset: i8, size: u8) -> u8 {
    offset as u8 ^ (offset as u8).wrapping_neg().wrapping_sub(size)
}
