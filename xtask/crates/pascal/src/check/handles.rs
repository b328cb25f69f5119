//! Shares out the OAM slots, and replaces each `create` call with its handle.

use rustc_hash::FxHashMap;

use super::Checker;
use super::repeated_creation::{self, is_creation};
use crate::hir::{Expr, ExprKind, Instance, Place, Scalar, Statement};
use crate::{Code, Span};

const OAM_SLOTS: u8 = 64;
const MAX_INSTANCES: usize = 256;

#[derive(Clone, Copy)]
pub enum Creation {
    Sprite,
    Metasprite { first_frame: u8 },
}

/// What takes the place of each `create` call.
struct Handles(FxHashMap<Span, ExprKind>);

impl Checker<'_> {
    pub(super) fn allocate_handles(&mut self) {
        let Some(handles) = self.allocate() else { return };
        for routine in &mut self.program.routines {
            handles.resolve_block(&mut routine.body);
        }
        handles.resolve_block(&mut self.program.main);
    }

    /// Claims come first, then sprites in text order, then metasprites in text order.
    fn allocate(&mut self) -> Option<Handles> {
        if self.creations.is_empty() {
            return None;
        }
        let mut elements = repeated_creation::elements(&self.program, &mut self.errors);
        let mut creations = Vec::from_iter(self.creations.drain());
        creations.sort_by_key(|(span, creation)| (!matches!(creation, Creation::Sprite), *span));
        let mut free =
            Vec::from_iter((0..OAM_SLOTS).filter(|slot| !self.program.sprite_slots.contains(slot)));
        let mut handles = FxHashMap::default();
        for (span, creation) in creations {
            let Some((count, indexes)) = elements.remove(&span) else {
                let handle = self.create(creation, &mut free, span)?;
                handles.insert(span, ExprKind::Constant(handle.into()));
                continue;
            };
            let bytes = (0..count).map(|_| self.create(creation, &mut free, span));
            let bytes = bytes.collect::<Option<Vec<u8>>>()?;
            let element = match creation {
                Creation::Sprite => Scalar::Sprite.into(),
                Creation::Metasprite { .. } => Scalar::Metasprite.into(),
            };
            let ty = self.array_type(Scalar::Exact, 0..=count as i32 - 1, element, false);
            let place = Place { indexes, ty: element, ..self.unnamed_table(ty, bytes, span) };
            handles.insert(span, ExprKind::Read(place));
        }
        Some(Handles(handles))
    }

    fn create(&mut self, creation: Creation, free: &mut Vec<u8>, span: Span) -> Option<u8> {
        let Creation::Metasprite { first_frame } = creation else {
            let slot = self.take_slots(free, 1, span)?[0];
            self.program.sprite_slots.insert(slot);
            return Some(slot);
        };
        let Ok(handle) = u8::try_from(self.program.instances.len()) else {
            let message = format!("a program has at most {MAX_INSTANCES} metasprites");
            return self.errors.report(
                Code::BadCreation,
                span,
                message,
                "create fewer, and reuse them",
            );
        };
        let asset = self.program.assets.frames[usize::from(first_frame)].asset;
        let wanted = self.program.assets.metasprites[asset].slot_count;
        let slots = self.take_slots(free, wanted, span)?;
        self.program.instances.push(Instance { asset, first_frame, slots });
        Some(handle)
    }

    fn take_slots(&mut self, free: &mut Vec<u8>, wanted: usize, span: Span) -> Option<Vec<u8>> {
        if wanted > free.len() {
            let message = format!(
                "this needs {wanted} of the {OAM_SLOTS} OAM slots, with {} left",
                free.len()
            );
            let fix =
                "each `create` in the text keeps its slots for good: create fewer, and reuse them";
            return self.errors.report(Code::OamFull, span, message, fix);
        }
        Some(free.drain(..wanted).collect())
    }
}

impl Handles {
    fn resolve_block(&self, block: &mut [Statement]) {
        for Statement { kind, .. } in block {
            kind.values_mut().into_iter().for_each(|value| self.resolve(value));
            kind.blocks_mut().into_iter().for_each(|block| self.resolve_block(block));
        }
    }

    fn resolve(&self, value: &mut Expr) {
        match self.0.get(&value.span) {
            Some(handle) if is_creation(value) => value.kind = handle.clone(),
            _ => value.kind.values_mut().into_iter().for_each(|part| self.resolve(part)),
        }
    }
}
