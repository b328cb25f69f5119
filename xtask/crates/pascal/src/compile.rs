//! The phases, in order.

use std::{panic, thread};

use crate::assets::COLLISION_MAP_SIZE;
use crate::ir::{Inspector, Role};
use crate::m6502::{self, Unit};
use crate::output::{Image, PRG_START};
use crate::symbols::SymbolId;
use crate::{Code, Compiled, Diagnostic, Input, Options};
use crate::{codegen, entry_points, hir, layout, lower, opt, overflow, probing};

/// The phases recurse over statements, expressions and calls, whose depth the checker limits.
const HOST_STACK_BYTES: usize = 64 << 20;

/// A shared sequence adds a return address to the main program's stack, and one to the NMI's.
const OUTLINING_STACK_BYTES: usize = 4;
/// Power-on leaves the stack pointer this far below the top of its page.
const RESET_STACK_BYTES: usize = 2;
/// A program that does not fit is compiled again with more thrift, up to this.
const MOST_THRIFT: u8 = 2;

/// Compiles a program, or says everything that is wrong with it.
pub fn compile(input: &Input, options: &Options) -> Result<Compiled, Vec<Diagnostic>> {
    let phases = || {
        let mut thrift = 0;
        loop {
            match back_end(crate::check(input)?, input, options, &mut thrift) {
                Err(error) if error.code == Code::RomFull && thrift < MOST_THRIFT => thrift += 1,
                outcome => return outcome.map_err(|error| vec![error]),
            }
        }
    };
    thread::scope(|scope| {
        let thread =
            thread::Builder::new().stack_size(HOST_STACK_BYTES).spawn_scoped(scope, phases);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

/// `thrift` is raised if the program looks large.
fn back_end(
    mut program: hir::Program,
    input: &Input,
    options: &Options,
    thrift: &mut u8,
) -> Result<Compiled, Diagnostic> {
    let probes = options.probing.map(|it| probing::insert(&mut program, &input.source, it));
    let (mut ir, mut names) = lower::lower(&program, &input.source, options);
    let mut inspector = Inspector::new(options);
    ir.thrift = *thrift;
    let (runtime, initial) = opt::optimise(&mut ir, &program, &mut names, &mut inspector)?;
    *thrift = ir.thrift;
    let chr = runtime.chr();
    let mut unit = runtime.link()?;
    unit.tables.append(&mut names.tables);
    let (conventions, frames) = codegen::generate(&mut ir, &mut unit);

    let kept = ir.functions.iter().filter(|function| function.role == Role::Kept);
    let kept: Vec<SymbolId> = kept.map(|function| function.label).collect();
    let mut symbols = ir.symbols;
    m6502::save_registers(&mut unit, &mut symbols);
    m6502::drop_unreachable(&mut unit, &kept);
    m6502::inline_single_calls(&mut unit, &kept, &mut symbols);
    m6502::drop_unreachable(&mut unit, &kept);

    let mut ram = layout::allocate(&unit, &frames, &initial, &program.variables, &symbols)
        .map_err(|error| overflow::ram(error, &program, &names, &symbols))?;
    layout::fill_start_up(&mut unit, &initial, &mut ram, &mut symbols);
    let size_of = |item| ram.size_of(item);
    match overflow::check_stack(&unit, &program, &names)?.checked_sub(RESET_STACK_BYTES) {
        None => m6502::use_whole_stack(&mut unit),
        Some(OUTLINING_STACK_BYTES..) => m6502::outline(&mut unit, &size_of, &mut symbols),
        Some(_) => {}
    }
    let stored: Vec<Vec<SymbolId>> =
        kept.iter().map(|&label| entry_points::stored_by(label, &unit)).collect();
    let Unit { routines, mut tables, nmi, reset } = unit;
    let mut code = m6502::place_code(routines, &size_of, &mut symbols);
    let code_bytes = layout::order_code(&mut code, PRG_START, &size_of);
    layout::Loads::of(code.iter()).order_tables(&mut tables, PRG_START + code_bytes);

    let declared = &names.declared;
    let image =
        Image { symbols: &symbols, ram: &ram, code: &code, tables: &tables, nmi, reset, declared };
    overflow::check_rom(&image, &program)?;
    let entry_points = kept.iter().zip(&stored).filter_map(|(&label, stored)| {
        entry_points::describe(label, stored, &image, &program, &names, &conventions)
    });
    let live_temporaries = frames.iter().map(|frame| frame.most_live_temporaries);
    let has_map = tables.iter().any(|table| symbols[table.label].name == "collision_map");
    Ok(Compiled {
        assembly: image.assembly(&program.name, &input.source, program.assets.mirroring),
        chr,
        linker_config: image.linker_config(),
        ram_map: image.ram_map(),
        entry_points: entry_points.collect(),
        spans: image.spans(),
        max_live_temporaries: live_temporaries.max().unwrap_or(0),
        collision_map_bytes: if has_map { COLLISION_MAP_SIZE } else { 0 },
        external: options.external.room(|name| ram.address(symbols.find(name)?)),
        ir: inspector.listing,
        probes: probes.unwrap_or_default(),
        program,
    })
}
