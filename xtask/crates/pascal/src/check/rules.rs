//! What a call of a builtin must obey beyond its signature. Its entry says which rules apply.

use rustc_hash::FxHashSet;

use super::Checker;
use super::handles::Creation;
use super::names::Symbol;
use crate::builtins::{Builtin, Effect, Parameter, Rule};
use crate::diagnostic::Errors;
use crate::hir::{Argument, Expr, RoutineId};
use crate::syntax::ast;
use crate::{Code, Span};

pub(super) struct CallSite<'a, 'call> {
    pub span: Span,
    pub entry: &'static Builtin,
    pub syntax: &'a [ast::Expr<'a>],
    /// `None` for one with an error, and none at all if their number is wrong.
    pub arguments: &'call [Option<Argument>],
}

/// What the main block has set up so far.
#[derive(Default)]
pub(super) struct Outline {
    /// Whether a well-placed `nes.run` has been passed.
    pub has_run: bool,
    has_color: bool,
    has_background: bool,
    /// The first call that loads a level.
    level_load: Option<Span>,
    /// Each callback, and its name in the registration.
    pub update: Option<(RoutineId, Span)>,
    pub vblank: Option<(RoutineId, Span)>,
    after_vblank: Option<(RoutineId, Span)>,
    imported: FxHashSet<usize>,
    has_faulty_import: bool,
    /// Errors about what comes before `nes.run`, which mean nothing if it is missing.
    before_run: Errors,
}

impl CallSite<'_, '_> {
    fn value(&self, index: usize) -> Option<&Expr> {
        match self.arguments.get(index)? {
            Some(Argument::Value(value)) => Some(value),
            _ => None,
        }
    }

    fn fixed(&self, index: usize) -> Option<u8> {
        fixed(self.syntax.get(index)?, self.value(index)?)
    }
}

const MOVE_TO_TOP_LEVEL: &str = "move it directly into the main block, before `nes.run`";

/// Runs after the arguments are checked, even if they have errors.
pub(super) fn apply<'a>(checker: &mut Checker<'a>, call: &CallSite<'a, '_>) {
    match call.entry.effect {
        Effect::StartsFrames => run(checker, call),
        Effect::WaitsForFrame => wait_frame(checker, call),
        Effect::SetsBackdrop => background_color(checker, call),
        Effect::SetsSpriteZero => _ = checker.program.sprite_slots.insert(0),
        _ => {}
    }
    let Outline { update, vblank, .. } = checker.outline;
    for &rule in call.entry.rules {
        match rule {
            Rule::LoadsOnce => load_background(checker, call),
            Rule::RegistersUpdate => {
                checker.outline.update = callback(checker, call, update, Code::SecondUpdate)
            }
            Rule::RegistersVblank => {
                checker.outline.vblank = callback(checker, call, vblank, Code::SecondVblank)
            }
            Rule::RegistersAfterVblank => after_vblank(checker, call),
            Rule::Imports => import_metasprite(checker, call),
            Rule::CreatesSprite => _ = checker.creations.insert(call.span, Creation::Sprite),
            Rule::CreatesMetasprite => metasprite_create(checker, call),
            Rule::Coordinates(last, code) => coordinates(checker, call, code, last),
            Rule::NamesPalette => sprite_palette(checker, call),
            Rule::SameAsset => same_asset(checker, call),
            Rule::Standard | Rule::VblankSafe | Rule::HandleLast => {}
            Rule::ShowsStatusBar => _ = checker.outline.level_load.get_or_insert(call.span),
        }
    }
}

/// The value of an argument that is a bare literal or constant, rather than an expression.
pub fn fixed(syntax: &ast::Expr, value: &Expr) -> Option<u8> {
    value.constant().filter(|_| syntax.height == 0)?.try_into().ok()
}

fn run(checker: &mut Checker, call: &CallSite) {
    if require_top_level(checker, call) && std::mem::replace(&mut checker.outline.has_run, true) {
        checker.errors.add(Code::SecondRun, call.span, "this is a second `nes.run`", "remove it");
    }
}

fn wait_frame(checker: &mut Checker, call: &CallSite) {
    if checker.context.routine.is_some() {
        let fix = "wait in the main block, or let `nes.on_update` call the routine each frame";
        let message = "`nes.wait_frame` is inside a routine";
        checker.errors.add(Code::InsideRoutine, call.span, message, fix);
    } else if !checker.outline.has_run {
        let message = "there are no frames to wait for before `nes.run`";
        let fix = "move it after `nes.run`";
        checker.outline.before_run.add(Code::WaitBeforeRun, call.span, message, fix);
    }
}

fn background_color(checker: &mut Checker, call: &CallSite) {
    if checker.is_setting_up() && std::mem::replace(&mut checker.outline.has_color, true) {
        let message = "the starting background colour is set twice";
        let fix = "keep one before `nes.run`";
        checker.outline.before_run.add(Code::StartingColor, call.span, message, fix);
    }
}

fn load_background(checker: &mut Checker, call: &CallSite) {
    if !require_top_level(checker, call) {
        return;
    }
    if checker.outline.has_run {
        let message = "the background cannot be loaded once the screen is on";
        checker.errors.add(Code::LoadAfterRun, call.span, message, "move it before `nes.run`");
    } else if std::mem::replace(&mut checker.outline.has_background, true) {
        let message = "the background is loaded twice";
        checker.errors.add(Code::SecondLoad, call.span, message, "remove this call");
    }
}

fn require_top_level(checker: &mut Checker, call: &CallSite) -> bool {
    let (code, place) = match &checker.context {
        context if context.routine.is_some() => (Code::InsideRoutine, "a routine"),
        context if context.loops > 0 => (Code::InsideLoop, "a loop"),
        context if context.branches > 0 => (Code::InsideBranch, "an `if` or a `case`"),
        _ => return true,
    };
    let message = format!("`nes.{}` is inside {place}", call.entry.name);
    checker.errors.add(code, call.span, message, "move it directly into the main block");
    false
}

/// The callback after this registration, given the one before.
fn callback<'a>(
    checker: &mut Checker<'a>,
    call: &CallSite<'a, '_>,
    earlier: Option<(RoutineId, Span)>,
    repeated: Code,
) -> Option<(RoutineId, Span)> {
    if !checker.is_setting_up() {
        let message = "a callback is chosen once, when the program is compiled";
        checker.errors.add(Code::LateCallback, call.span, message, MOVE_TO_TOP_LEVEL);
        return earlier;
    }
    if earlier.is_some() {
        let message = format!("this is a second `nes.{}`", call.entry.name);
        checker.errors.add(repeated, call.span, message, "register one procedure that calls both");
        return earlier;
    }
    let name = call.syntax.first()?.as_name()?;
    let (code, problem) = match checker.global(name) {
        None => {
            return checker.undeclared(Code::UnknownCallback, name, "procedure", |each| {
                matches!(each, Symbol::Routine(_))
            });
        }
        Some(Symbol::Invalid) => return None,
        Some(Symbol::Routine(routine)) if checker.signatures[routine.0].result.is_none() => {
            if checker.signatures[routine.0].parameters.is_empty() {
                return Some((routine, name.span));
            }
            (Code::CallbackParameters, "has parameters")
        }
        Some(_) => (Code::UnknownCallback, "is not a procedure"),
    };
    let fix = "name a procedure without parameters";
    checker.errors.report(code, name.span, format!("`{}` {problem}", name.text), fix)
}

fn after_vblank<'a>(checker: &mut Checker<'a>, call: &CallSite<'a, '_>) {
    let earlier = checker.outline.after_vblank;
    checker.outline.after_vblank = callback(checker, call, earlier, Code::SecondVblank);
    if let (None, Some((routine, span))) = (earlier, checker.outline.after_vblank)
        && checker.tree.routines[routine.0].external.is_none()
    {
        let fix = "give a Pascal procedure to `nes.on_vblank`";
        checker.errors.add(Code::NotExternal, span, "this procedure is not `external`", fix);
    }
}

fn coordinates(checker: &mut Checker, call: &CallSite, code: Code, last: [u8; 2]) {
    if let Some(axis) = (0..2).find(|&axis| call.fixed(axis) > Some(last[axis])) {
        let message = format!("the {} is outside the nametable", ["column", "row"][axis]);
        checker.errors.add(code, call.span, message, format!("use 0 to {}", last[axis]));
    }
}

fn sprite_palette(checker: &mut Checker, call: &CallSite) {
    if let Some(palette @ 4..) = call.fixed(1) {
        let message = format!("there is no sprite palette {palette}");
        checker.errors.add(Code::NoSuchPalette, call.syntax[1].span, message, "use 0 to 3");
    }
}

fn metasprite_create(checker: &mut Checker, call: &CallSite) {
    if let Some(first_frame) = call.value(0).and_then(Expr::constant) {
        checker
            .creations
            .insert(call.span, Creation::Metasprite { first_frame: first_frame as u8 });
    }
}

/// The instance's asset is known only where the handle is itself a `create` call.
fn same_asset(checker: &mut Checker, call: &CallSite) {
    let assets = &checker.program.assets;
    let Some(number) = call.value(1).and_then(Expr::constant).map(|it| it as usize) else { return };
    let (asset, code) = match call.entry.parameters[1] {
        Parameter::Frame => (assets.frames[number].asset, Code::ForeignFrame),
        _ => (assets.animations[number].asset, Code::BadAnimation),
    };
    if let Some(&Creation::Metasprite { first_frame }) = checker.creations.get(&call.syntax[0].span)
    {
        let own = assets.frames[usize::from(first_frame)].asset;
        if own != asset {
            let fix = format!("use one of `{}`", assets.metasprites[own].name);
            checker.errors.add(code, call.syntax[1].span, "this belongs to another asset", fix);
        }
    }
}

fn import_metasprite(checker: &mut Checker, call: &CallSite) {
    let was_faulty = std::mem::replace(&mut checker.outline.has_faulty_import, true);
    let [argument] = call.syntax else { return };
    let Some(name) = argument.as_name() else {
        let fix = "write the `name` from the asset's file, as in `nes.import_metasprite(hero)`";
        let message = "this does not import one name";
        return checker.errors.add(Code::BadImport, call.span, message, fix);
    };
    if !checker.is_setting_up() {
        let message = "an asset is imported when the program is compiled";
        return checker.errors.add(Code::BadImport, call.span, message, MOVE_TO_TOP_LEVEL);
    }
    match checker.asset_named(name) {
        Some(asset) if checker.outline.imported.insert(asset) => {
            checker.outline.has_faulty_import = was_faulty;
        }
        Some(_) => {
            let message = format!("`{}` is imported twice", name.text);
            checker.errors.add(Code::SecondImport, name.span, message, "remove this call");
        }
        None if checker.assets_known => {
            let given = checker.program.assets.metasprites.iter().map(|asset| &asset.name);
            let fix =
                checker.errors.did_you_mean(name.text, given, "give its file with `--metasprite`");
            let message = format!("there is no asset `{}`", name.text);
            checker.errors.add(Code::BadImport, name.span, message, fix);
        }
        None => {}
    }
}

impl Checker<'_> {
    /// Whether the statement is directly in the main block, before `nes.run`.
    fn is_setting_up(&self) -> bool {
        let context = &self.context;
        context.routine.is_none() && context.loops + context.branches == 0 && !self.outline.has_run
    }

    /// Reports what the main block left out, and settles the callbacks.
    pub(super) fn finish_outline(&mut self) {
        if let (Some((update, _)), Some((vblank, span))) =
            (self.outline.update, self.outline.vblank)
            && update == vblank
        {
            let message = format!("`{}` is the update callback too", self.program[update].name);
            let fix = "give each callback its own procedure";
            self.errors.add(Code::SharedCallback, span, message, fix);
            self.outline.vblank = None;
        }
        self.program.on_update = self.outline.update.map(|(routine, _)| routine);
        self.program.after_vblank = self.outline.after_vblank.map(|(routine, _)| routine);
        self.program.on_vblank = self.outline.vblank.map(|(routine, _)| routine);
        if self.outline.has_run {
            self.errors.append(std::mem::take(&mut self.outline.before_run));
        }
        if let Some(span) = self.outline.level_load.filter(|_| self.program.assets.has_status_bar)
            && !self.program.sprite_slots.insert(0)
        {
            let message = "the status bar needs sprite 0, which the program uses too";
            let fix = "get sprites from `nes.sprite_create()`, or number them from 1";
            self.errors.add(Code::SpriteZeroTaken, span, message, fix);
        }
        if !self.whole {
            return;
        }
        let end = self.program.end;
        if !self.program.mentions(Effect::StartsFrames) {
            let fix = "add `nes.run;` to the main block, after the setting up";
            self.errors.add(Code::NoRun, end, "the program never turns the screen on", fix);
        }
        if !self.outline.has_color && !self.program.mentions(Effect::LoadsPicture) {
            let fix =
                "add `nes.set_background_color($0F);` directly to the main block, before `nes.run`";
            let message = "the program has no starting background colour";
            self.errors.add(Code::StartingColor, end, message, fix);
        }
        for (index, asset) in self.program.assets.metasprites.iter().enumerate() {
            if asset.needs_import
                && !self.outline.has_faulty_import
                && !self.outline.imported.contains(&index)
            {
                let fix = format!("add `nes.import_metasprite({});` before `nes.run`", asset.name);
                let message = format!("the asset `{}` is never imported", asset.name);
                self.errors.add(Code::BadImport, end, message, fix);
            }
        }
    }
}
