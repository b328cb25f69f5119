//! Metasprites at their limits, against a model written from the specification. A test pokes one
//! order a frame into the program's variables, and the update callback carries it out.

use fastrand::Rng;

use super::console::{Console, Frame, dot, metasprite, with_metasprites};

/// For each animation, whether it loops and its frames.
type Asset = Vec<(bool, Vec<Frame>)>;

#[derive(Default)]
struct Instance {
    asset: usize,
    slots: Vec<usize>,
    position: [i32; 2],
    flipped: [bool; 2],
    visible: bool,
    /// An animation of the asset, and a frame of that.
    frame: (usize, usize),
    playing: bool,
    timer: u8,
}

impl Instance {
    fn select(&mut self, asset: &Asset, animation: usize, frame: usize) {
        self.frame = (animation, frame);
        self.timer = asset[animation].1[frame].duration;
    }

    fn step(&mut self, asset: &Asset) {
        if self.playing && self.timer > 0 {
            self.timer -= 1;
            let ((animation, frame), due) = (self.frame, self.timer == 0);
            let (looping, frames) = &asset[animation];
            if due && (frame + 1 < frames.len() || *looping) {
                self.select(asset, animation, (frame + 1) % frames.len());
            }
        }
    }

    fn edge(&self, axis: usize, offset: i32, size: i32) -> i32 {
        self.position[axis] + if self.flipped[axis] { -offset - size } else { offset }
    }

    fn draw(&self, frame: &Frame, sprites: &mut [Option<[u8; 4]>]) {
        let flips = u8::from(self.flipped[0]) << 6 | u8::from(self.flipped[1]) << 7;
        for (&slot, &(x, y, tile, attributes)) in self.slots.iter().zip(&frame.components) {
            let (left, top) = (self.edge(0, x, 8), self.edge(1, y, 8));
            if self.visible && (0..=248).contains(&left) && (1..=232).contains(&top) {
                sprites[slot] = Some([top as u8 - 1, tile, attributes ^ flips, left as u8]);
            }
        }
    }

    fn bounds(&self, frame: &Frame) -> [u8; 4] {
        let Some([x, y, width, height]) = frame.bounds else { return [0; 4] };
        let (left, top) = (self.edge(0, x, width), self.edge(1, y, height));
        let valid = left >= 0 && top >= 0 && left + width <= 256 && top + height <= 256;
        if valid { [left, top, width, height].map(|field| field as u8) } else { [0; 4] }
    }
}

struct Case {
    /// For each asset: its animations, the frames of each, and the most components of a frame.
    assets: &'static [(usize, usize, usize)],
    /// The asset of each instance.
    instances: Vec<usize>,
    /// A slot that a single sprite claims.
    claimed: Option<usize>,
    /// How far components lie from the anchor.
    reach: i32,
    /// Whether the program flips horizontally, and vertically.
    flips: [bool; 2],
    frames: usize,
}

impl Default for Case {
    fn default() -> Case {
        let (assets, instances) = (&[(3, 3, 4)], vec![0]);
        Case { assets, instances, claimed: None, reach: 16, flips: [true; 2], frames: 600 }
    }
}

fn random_asset(random: &mut Rng, sizes: (usize, usize, usize), reach: i32) -> Asset {
    let (animations, frames, most) = sizes;
    let mut frame = |full: bool| {
        let count = if full || random.bool() { most } else { random.usize(..=most) };
        let duration = random.u8(1..=2);
        let mut offset = || random.i32(-reach..=reach - 8);
        let corner = [offset(), offset()].map(|offset| offset.clamp(-100, 80));
        let offsets: Vec<_> = (0..count).map(|_| (offset(), offset())).collect();
        let components = offsets.iter().map(|&(x, y)| (x, y, random.u8(..), random.u8(..) & 0xE3));
        let components = components.collect();
        let bounds = [corner[0], corner[1], random.i32(1..40), random.i32(1..40)];
        Frame { duration, components, bounds: (count > 0).then_some(bounds) }
    };
    (0..animations).map(|n| (n % 2 == 0, (0..frames).map(|f| frame(f == 0)).collect())).collect()
}

/// Each animation of each asset, in the order of the program's `Choice`.
fn choices(assets: &[Asset]) -> Vec<(usize, usize)> {
    let of_asset =
        |(asset, animations): (usize, &Asset)| (0..animations.len()).map(move |n| (asset, n));
    assets.iter().enumerate().flat_map(of_asset).collect()
}

fn source(case: &Case, assets: &[Asset]) -> String {
    let choose = |setter: &str, suffix: &str| -> String {
        let arm = |(choice, (asset, n)): (usize, (usize, usize))| {
            format!("{choice}: nes.metasprite_set_{setter}(M, m{asset}.a{n}{suffix});\n")
        };
        choices(assets).into_iter().enumerate().map(arm).collect()
    };
    let flips = [(3, "horizontal"), (4, "vertical")].into_iter().zip(case.flips).filter(|f| f.1);
    let flips =
        flips.map(|((n, axis), _)| format!("{n}: nes.metasprite_set_flip_{axis}(M, Flag);"));
    let imports = (0..assets.len()).map(|asset| format!("nes.import_metasprite(m{asset});"));

    let creates = (0..)
        .zip(&case.instances)
        .map(|(n, asset)| format!("All[{n}] := nes.metasprite_create(m{asset}.a0_0);\n"));
    format!(
        "program T; {claim}
         var All: array[0..255] of metasprite; M: metasprite; Handle, Order, X, Y, Choice: byte;
           Flag, Finished: boolean; Box: nes_rect;
         procedure Update;
         begin
           M := All[Handle];
           case Order of
             1: nes.metasprite_set_position(M, X, Y);
             2: if Flag then nes.metasprite_show(M) else nes.metasprite_hide(M);
             {flips}
             5: case Choice of {frames} end;
             6: case Choice of {animations} end;
             7: nes.metasprite_restart_animation(M);
           end;
           nes.metasprite_bounds(M, Box); Finished := nes.metasprite_animation_finished(M);
         end;
         begin
           {set_up} Handle := 0; Order := 0; X := 0; Y := 0; Choice := 0; Flag := false;
           nes.set_background_color(0); nes.on_update(Update); nes.run
         end.",
        claim = case.claimed.map_or(String::new(), |slot| format!("const S: sprite = {slot};")),
        flips = flips.collect::<String>(),
        frames = choose("frame", "_0"),
        animations = choose("animation", ""),
        set_up = imports.chain(creates).collect::<String>(),
    )
}

fn check(case: Case) {
    let mut random = Rng::with_seed(7);
    let assets: Vec<Asset> =
        case.assets.iter().map(|&sizes| random_asset(&mut random, sizes, case.reach)).collect();
    let files = assets.iter().enumerate().map(|(n, asset)| metasprite(&format!("m{n}"), asset));
    let mut console = Console::start(&with_metasprites(&source(&case, &assets), files.collect()));

    let mut free = (0..64).filter(|&slot| Some(slot) != case.claimed);
    let mut create = |&asset: &usize| {
        let slots = free.by_ref().take(case.assets[asset].2).collect();
        Instance { asset, slots, ..Instance::default() }
    };
    let mut instances: Vec<Instance> = case.instances.iter().map(&mut create).collect();
    let frame_of = |it: &Instance| &assets[it.asset][it.frame.0].1[it.frame.1];
    let (choices, mut sprites, mut seen) = (choices(&assets), [None; 64], 0);
    for frame in 0..case.frames {
        instances.iter_mut().for_each(|instance| instance.step(&assets[instance.asset]));
        // The last few have the slots, and the highest handles.
        let handle = random.usize(instances.len().saturating_sub(4)..instances.len());
        let instance = &mut instances[handle];
        let long_animation = case.assets[instance.asset].1 > 128 && instance.playing;
        let order = if long_animation || random.bool() { 1 } else { random.u8(1..=7) };
        let far = random.usize(..6) == 0;
        let position = instance.position.map(|at| match random.usize(..3) {
            _ if far => random.u8(..),
            0 => at as u8,
            _ => (at + random.i32(-9..=9)) as u8,
        });
        let (flag, choice) = (random.usize(..4) > 0, random.usize(..choices.len()));
        let (asset, animation) = choices[choice];
        let own = &assets[instance.asset];
        match order {
            1 => instance.position = position.map(i32::from),
            2 => instance.visible = flag,
            3 => instance.flipped[0] = flag && case.flips[0],
            4 => instance.flipped[1] = flag && case.flips[1],
            5 | 6 if asset != instance.asset => {}
            6 if instance.playing && instance.frame.0 == animation => {}
            5 | 6 => {
                instance.select(own, animation, 0);
                instance.playing = order == 6;
            }
            _ if instance.playing => instance.select(own, instance.frame.0, 0),
            _ => {}
        }
        let (x, y) = (position[0], position[1]);
        let orders = [("Handle", handle as u8), ("Order", order), ("X", x), ("Y", y)];
        for (name, value) in
            orders.into_iter().chain([("Flag", flag.into()), ("Choice", choice as u8)])
        {
            console.set(name, &[value]);
        }
        console.run_frames(1);

        // The sprites lag a frame behind, as the service comes before the update.
        let oam = console.video().oam;
        let shown =
            oam.as_chunks().0.iter().map(|&slot: &[u8; 4]| (slot[0] != 0xFF).then_some(slot));
        assert_eq!(shown.collect::<Vec<_>>(), sprites, "frame {frame}");
        assert_eq!(
            console.bytes("variable_Box", 4),
            instance.bounds(frame_of(instance)),
            "{frame}"
        );
        let finished = instance.playing && instance.timer == 0;
        assert_eq!(console.get("Finished"), u8::from(finished), "frame {frame}");
        sprites = [None; 64];
        instances.iter().for_each(|instance| instance.draw(frame_of(instance), &mut sprites));
        seen += sprites.iter().flatten().count();
    }
    assert!(seen > 50, "only {seen} sprites were shown");
}

#[test]
fn one_instance_with_each_set_of_flips() {
    for flips in [[false, false], [true, false], [false, true], [true, true]] {
        check(Case { flips, ..Case::default() });
    }
}

#[test]
fn several_assets_that_end_at_the_last_slot() {
    check(Case {
        assets: &[(2, 3, 2), (3, 2, 30)],
        instances: vec![1, 0, 1, 0],
        ..Case::default()
    });
}

#[test]
fn slots_that_are_not_adjacent() {
    check(Case { instances: vec![0; 3], claimed: Some(5), ..Case::default() });
}

#[test]
fn sixty_four_components_as_far_out_as_they_go() {
    for flips in [[false; 2], [true; 2]] {
        check(Case { assets: &[(4, 3, 64)], reach: 124, flips, ..Case::default() });
    }
}

#[test]
fn an_animation_of_255_frames() {
    check(Case { assets: &[(1, 255, 2)], frames: 900, ..Case::default() });
}

#[test]
fn all_256_frames_in_few_animations_and_in_256() {
    check(Case { assets: &[(64, 4, 1)], instances: vec![0; 2], ..Case::default() });
    check(Case { assets: &[(256, 1, 1)], instances: vec![0; 2], ..Case::default() });
}

#[test]
fn many_instances_most_of_them_without_slots() {
    let mut instances = vec![0; 140];
    instances[137..].fill(1);
    check(Case { assets: &[(1, 2, 0), (2, 2, 3)], instances, ..Case::default() });
}

#[test]
fn the_256th_instance_works() {
    let slotless = Frame { duration: 1, components: Vec::new(), bounds: None };
    let text = format!(
        "program T; var M: metasprite;
         procedure Update;
         begin
           nes.metasprite_set_position(M, 40, 50); nes.metasprite_show(M);
           nes.metasprite_set_flip_horizontal(M, true); nes.metasprite_set_flip_vertical(M, true);
         end;
         begin
           nes.import_metasprite(none); nes.import_metasprite(dot);
           {} M := nes.metasprite_create(dot.a0_0);
           nes.set_background_color(0); nes.on_update(Update); nes.run
         end.",
        "M := nes.metasprite_create(none.a0_0);".repeat(255)
    );
    let assets = vec![metasprite("none", &[(true, vec![slotless])]), dot()];
    let mut console = Console::start(&with_metasprites(&text, assets));
    console.run_frames(3);
    assert_eq!(console.video().oam[..5], [41, 7, 0xC0, 32, 0xFF]);
}
