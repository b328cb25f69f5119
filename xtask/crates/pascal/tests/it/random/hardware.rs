//! What the builtins and the service mean, by the manual.

use super::interpreter::Address;
use super::tree::{Expr, Pose, Program};
use crate::runtime::console::Frame;

const HIDDEN: u8 = 0xFF;
const QUEUE_LENGTH: usize = 4;

/// What the PPU has been given.
#[derive(Clone)]
pub struct Screen {
    pub sprites: [[u8; 4]; 64],
    /// Not known before the first service, which a routine's colours wait for.
    pub palette: [Option<u8>; 32],
    pub nametable: Vec<u8>,
    /// Not known after a callback that may have outlasted VBlank.
    pub scroll: Option<[u8; 2]>,
}

#[derive(Clone, Default)]
struct Instance {
    pose: Pose,
    position: [i32; 2],
    flipped: [bool; 2],
    is_visible: bool,
    /// With an animation, the steps left of this frame; 0 once it has finished.
    timer: Option<u8>,
}

#[derive(Clone)]
pub struct Hardware<'a> {
    program: &'a Program,
    pub screen: Screen,
    sprites: [[u8; 4]; 64],
    kept_y: [u8; 64],
    sprite_zero: Option<[u8; 4]>,
    instances: Vec<Instance>,
    palette: [Option<u8>; 32],
    scroll: [u8; 2],
    queue: Vec<(usize, u8)>,
    has_overflowed: bool,
    pads: [u8; 2],
    previous_pads: [u8; 2],
}

impl<'a> Hardware<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (sprites, scroll) = ([[HIDDEN, 0, 0, 0]; 64], [0; 2]);
        let mut palette = [Some(0); 32];
        // Entry 16 is the backdrop again, and `set_sprite_zero` may bring three colours of its own.
        let own_colors = if program.text().contains("set_sprite_zero") { 3 } else { 0 };
        palette[16..=16 + own_colors].fill(None);
        let poses = program.instances.iter().map(|&(pose, _)| pose);
        Hardware {
            program,
            screen: Screen {
                sprites,
                palette: [None; 32],
                nametable: vec![0; 1024],
                scroll: Some(scroll),
            },
            sprites,
            kept_y: [0; 64],
            sprite_zero: None,
            instances: poses.map(|pose| Instance { pose, ..Instance::default() }).collect(),
            palette,
            scroll,
            queue: Vec::new(),
            has_overflowed: false,
            pads: [0; 2],
            previous_pads: [0; 2],
        }
    }

    pub fn switch_on(&mut self) {
        for (instance, (_, slots)) in self.instances.iter().zip(&self.program.instances) {
            slots.iter().for_each(|&slot| self.sprites[usize::from(slot)][0] = HIDDEN);
            let flips = u8::from(instance.flipped[0]) << 6 | u8::from(instance.flipped[1]) << 7;
            let components = &instance.frame(self.program).components;
            for (&slot, &(x, y, tile, attributes)) in slots.iter().zip(components) {
                let (left, top) = (instance.edge(0, x, 8), instance.edge(1, y, 8));
                if instance.is_visible && (0..=248).contains(&left) && (1..=232).contains(&top) {
                    let sprite = [top as u8 - 1, tile, attributes ^ flips, left as u8];
                    self.sprites[usize::from(slot)] = sprite;
                }
            }
        }
        self.screen.sprites = self.sprites;
    }

    /// The steps before the VBlank callback.
    pub fn serve(&mut self) {
        self.sprites[0] = self.sprite_zero.take().unwrap_or(self.sprites[0]);
        self.switch_on();
        self.screen.palette = self.palette;
        self.queue.drain(..).for_each(|(cell, value)| self.screen.nametable[cell] = value);
    }

    /// The step after it, and the poll.
    pub fn finish_service(&mut self, pads: [u8; 2], is_in_time: bool) {
        self.screen.scroll = is_in_time.then_some(self.scroll);
        self.previous_pads = std::mem::replace(&mut self.pads, pads);
    }

    pub fn step_animations(&mut self) {
        for instance in &mut self.instances {
            let Some(timer @ 1..) = instance.timer else { continue };
            instance.timer = Some(timer - 1);
            let pose = instance.pose;
            let (looping, frames) = &self.program.assets[pose.asset][pose.animation];
            if timer == 1 && (*looping || pose.frame + 1 < frames.len()) {
                instance
                    .play(Pose { frame: (pose.frame + 1) % frames.len(), ..pose }, self.program);
            }
        }
    }

    /// Gives the result, or 0.
    pub fn builtin(
        &mut self,
        name: &str,
        written: &[Expr],
        values: &[u8],
        rects: &[Address],
        memory: &mut [Vec<u8>],
    ) -> u8 {
        let number = |position: usize| usize::from(values[position]);
        let covered = |position: usize| {
            let (variable, start) = rects[position];
            valid([0, 1, 2, 3].map(|n| memory[variable][start + n].into()))
        };
        let set_rect = |memory: &mut [Vec<u8>], position: usize, fields: [u8; 4]| {
            let (variable, start) = rects[position];
            memory[variable][start..][..4].copy_from_slice(&fields);
        };
        let cell = || (values[0] < 32 && values[1] < 30).then(|| 32 * number(1) + number(0));
        let palette = || 4 * number(0) + if name.contains("sprite") { 16 } else { 0 };
        let held = |pads: [u8; 2]| pads[number(0) - 1] & values[1] != 0;
        match name {
            "controller_down" => return held(self.pads).into(),
            "controller_pressed" => return (held(self.pads) && !held(self.previous_pads)).into(),
            "controller_released" => return (!held(self.pads) && held(self.previous_pads)).into(),
            "set_background_color" => self.palette[0] = Some(values[0]),
            "set_background_palette" | "set_sprite_palette" => {
                (0..4).for_each(|index| self.set_color(palette(), index, values[1 + index]));
            }
            "set_background_palette_color" | "set_sprite_palette_color" => {
                self.set_color(palette(), number(1), values[2]);
            }
            "set_scroll" => self.scroll = [values[0], values[1]],
            "load_background" => self.screen.nametable.clone_from(&self.program.nametable),
            "set_tile" => cell().into_iter().for_each(|cell| self.enqueue(cell, values[2])),
            "set_attribute" if values[0] > 7 || values[1] > 7 => {}
            "set_attribute" => self.enqueue(960 + 8 * number(1) + number(0), values[2]),
            "get_tile" => return cell().map_or(0, |cell| self.screen.nametable[cell]),
            "clear_background_updates" => self.queue.clear(),
            "background_updates_overflowed" => return self.has_overflowed.into(),
            "clear_background_update_overflow" => self.has_overflowed = false,
            "set_sprite_zero" => self.sprite_zero = Some([1, 2, 3, 0].map(|n| values[n])),
            "point_in_rect" => return overlap([values[0], values[1], 1, 1], covered(2)).into(),
            "collides" => return overlap(covered(0), covered(1)).into(),
            "background_collision" => {
                let solid = self.program.solid.get(number(1) / 8 * 32 + number(0) / 8);
                return (solid == Some(&true)).into();
            }
            "sprite_bounds" => {
                let corner = [self.sprites[number(0)][3], self.kept_y[number(0)], 0, 0];
                let sum = |n: usize| i32::from(corner[n]) + i32::from(values[1 + n]);
                set_rect(memory, 5, valid([0, 1, 2, 3].map(sum)));
            }
            "metasprite_bounds" => {
                set_rect(memory, 1, self.instances[number(0)].bounds(self.program));
            }
            "metasprite_animation_finished" => {
                return (self.instances[number(0)].timer == Some(0)).into();
            }
            _ if name.starts_with("sprite_") => self.change_sprite(name, values),
            _ => self.instances[number(0)].change(name, written, values, self.program),
        }
        0
    }

    fn set_color(&mut self, palette: usize, index: usize, color: u8) {
        self.palette[if index == 0 { 0 } else { palette + index }] = Some(color);
    }

    fn enqueue(&mut self, cell: usize, value: u8) {
        match self.queue.len() {
            QUEUE_LENGTH => self.has_overflowed = true,
            _ => self.queue.push((cell, value)),
        }
    }

    fn change_sprite(&mut self, name: &str, values: &[u8]) {
        let (slot, last) = (usize::from(values[0]), values[values.len() - 1]);
        let ([y, tile, attributes, x], kept_y) = (&mut self.sprites[slot], &mut self.kept_y[slot]);
        let with_bits = |mask: u8, bits: u8| *attributes & !mask | bits;
        match name {
            "sprite_set_x" => *x = last,
            "sprite_set_y" | "sprite_set_position" => {
                if let &[_, new, _] = values {
                    *x = new;
                }
                *kept_y = last;
                if *y != HIDDEN {
                    *y = last;
                }
            }
            "sprite_set_tile" => *tile = last,
            "sprite_set_attributes" => *attributes = last,
            "sprite_set_palette" if last > 3 => {}
            "sprite_set_palette" => *attributes = with_bits(3, last),
            "sprite_set_behind_background" => *attributes = with_bits(0x20, last << 5),
            "sprite_set_flip_horizontal" => *attributes = with_bits(0x40, last << 6),
            "sprite_set_flip_vertical" => *attributes = with_bits(0x80, last << 7),
            "sprite_hide" if *y == HIDDEN => {}
            "sprite_hide" => *kept_y = std::mem::replace(y, HIDDEN),
            "sprite_show" => *y = *kept_y,
            _ => unreachable!("{name}"),
        }
    }
}

impl Instance {
    fn frame<'a>(&self, program: &'a Program) -> &'a Frame {
        &program.assets[self.pose.asset][self.pose.animation].1[self.pose.frame]
    }

    fn edge(&self, axis: usize, offset: i32, size: i32) -> i32 {
        self.position[axis] + if self.flipped[axis] { -offset - size } else { offset }
    }

    fn play(&mut self, pose: Pose, program: &Program) {
        self.pose = pose;
        self.timer = Some(self.frame(program).duration);
    }

    fn bounds(&self, program: &Program) -> [u8; 4] {
        let frame = self.frame(program);
        let around_components = || {
            let xs = frame.components.iter().map(|component| component.0);
            let ys = frame.components.iter().map(|component| component.1);
            let (x, y) = (xs.clone().min()?, ys.clone().min()?);
            Some([x, y, xs.max()? + 8 - x, ys.max()? + 8 - y])
        };
        let [x, y, width, height] = frame.bounds.or_else(around_components).unwrap_or_default();
        valid([self.edge(0, x, width), self.edge(1, y, height), width, height])
    }

    fn change(&mut self, name: &str, written: &[Expr], values: &[u8], program: &Program) {
        match (name, written.get(1)) {
            (_, Some(Expr::Frame(pose) | Expr::Animation(pose)))
                if pose.asset != self.pose.asset => {}
            (_, Some(&Expr::Frame(pose))) => (self.pose, self.timer) = (pose, None),
            (_, Some(&Expr::Animation(pose))) => {
                if self.timer.is_none() || self.pose.animation != pose.animation {
                    self.play(Pose { frame: 0, ..pose }, program);
                }
            }
            ("metasprite_restart_animation", _) if self.timer.is_none() => {}
            ("metasprite_restart_animation", _) => {
                self.play(Pose { frame: 0, ..self.pose }, program)
            }
            ("metasprite_set_position", _) => self.position = [values[1].into(), values[2].into()],
            ("metasprite_show", _) => self.is_visible = true,
            ("metasprite_hide", _) => self.is_visible = false,
            ("metasprite_set_flip_horizontal", _) => self.flipped[0] = values[1] == 1,
            ("metasprite_set_flip_vertical", _) => self.flipped[1] = values[1] == 1,
            _ => unreachable!("{name}"),
        }
    }
}

/// The rectangle if it is valid, or else an empty one.
fn valid(rect @ [x, y, width, height]: [i32; 4]) -> [u8; 4] {
    let fits = |start: i32, size: i32| start >= 0 && size >= 1 && start + size <= 256;
    if fits(x, width) && fits(y, height) { rect.map(|field| field as u8) } else { [0; 4] }
}

fn overlap(one: [u8; 4], other: [u8; 4]) -> bool {
    let [one, other] = [one, other].map(|rect| rect.map(i32::from));
    (0..2).all(|n| one[n].max(other[n]) < (one[n] + one[n + 2]).min(other[n] + other[n + 2]))
}
