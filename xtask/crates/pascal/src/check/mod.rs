//! From an [`Input`] to a checked [`Program`].
//!
//! The checker goes on after an error. A function that gives `None` has reported one, or has met
//! something whose declaration was reported, and its callers stay quiet about it.

mod builtin_calls;
mod call_graph;
mod calls;
mod comparisons;
mod constants;
mod declarations;
mod definite_assignment;
mod expressions;
mod handles;
mod names;
mod operators;
mod passages;
mod pictures;
mod pieces;
mod places;
mod printing;
mod random;
mod repeated_creation;
mod rules;
mod standard;
mod statements;
mod strings;
mod symbols;
mod types;
mod vblank;
mod width;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::assets::{Assets, Usage};
use crate::builtins::Part;
use crate::diagnostic::{Errors, MAX_DIAGNOSTICS};
use crate::hir::{Array, ArrayId, Block, Place, Program, RoutineId, TableId, Type, VariableId};
use crate::syntax::{self, ast};
use crate::{Diagnostic, Input, Source, Span};

/// Checks a program and its assets, and reports every independent error: first those of tokens,
/// then syntax, CHR and metasprite files, meaning, and the remaining assets.
///
/// The deepest nesting allowed takes a few MiB of stack, more than a spawned thread's default.
pub fn check(input: &Input) -> Result<Program, Vec<Diagnostic>> {
    let lower_case = input.source.code();
    let (tree, mut diagnostics) = syntax::parse(&input.source, &lower_case);
    let whole = diagnostics.is_empty();
    let mut assets = Assets::default();
    assets.load_graphics(input, &mut diagnostics);
    let mut program = match &tree {
        Some(tree) => {
            let (program, errors) = Checker::new(input, tree, assets, whole).run();
            diagnostics.extend(errors.into_text_order());
            program
        }
        None => Program::default(),
    };
    let usage = whole.then(|| Usage {
        nametable: program.needs(Part::Nametable),
        collision_map: program.needs(Part::CollisionMap),
        characters: program.printed.clone(),
        placeholder_tiles: crate::runtime::placeholder_tiles(&program),
    });
    program.assets.load_rest(input, usage, &mut diagnostics);
    diagnostics.truncate(MAX_DIAGNOSTICS);
    if diagnostics.is_empty() { Ok(program) } else { Err(diagnostics) }
}

/// The types, constants and variables of a program whose assets are not to be had. Nothing, if the
/// source has a mistake of its own.
pub fn declarations(input: &Input) -> Option<Program> {
    let lower_case = input.source.code();
    let (tree, diagnostics) = syntax::parse(&input.source, &lower_case);
    let tree = tree.filter(|_| diagnostics.is_empty())?;
    let checker = Checker::new(input, &tree, Assets::default(), true);
    let (program, errors) = Checker { assets_known: false, ..checker }.run();
    errors.into_text_order().is_empty().then_some(program)
}

/// What is known so far about the program being checked.
struct Checker<'a> {
    source: &'a Source,
    tree: &'a ast::Program<'a>,
    /// The result. After an error it has gaps and stand-ins, and serves only to find more errors.
    program: Program,
    errors: Errors,
    warnings: Errors,
    width: width::Width,
    /// False if a statement was lost to a syntax error, so that nothing can be said to be missing.
    whole: bool,
    /// False if an error hid what some statement assigns.
    assignments_known: bool,
    /// False if a metasprite file was refused, so that any asset or symbol might exist.
    assets_known: bool,
    globals: names::Scope<'a>,
    locals: names::Scope<'a>,
    /// The unknown names that have been reported.
    unknown: FxHashMap<&'a str, names::Unknown>,
    /// The key of the type that is being declared.
    declaring: Option<&'a str>,
    /// The greatest length of a bare `string`, where one may be written.
    string_capacity: Option<usize>,
    array_ids: FxHashMap<Array, ArrayId>,
    /// How many levels each record and array type has.
    depths: FxHashMap<Type, usize>,
    unnamed_tables: FxHashMap<(Type, Vec<u8>), TableId>,
    passages: passages::Passages,
    repertoire: pieces::Repertoire,
    /// `RandSeed`, if the program has a use for it.
    seed: Option<VariableId>,
    /// The `const` parameters.
    read_only: FxHashSet<VariableId>,
    /// The statements that copy a whole record or array.
    copies: FxHashSet<Span>,
    /// The calls of functions that are written with no parentheses.
    bare_calls: FxHashSet<Span>,
    signatures: Vec<declarations::Signature>,
    /// Each routine's calls.
    calls: Vec<Vec<(Span, RoutineId)>>,
    context: Context,
    outline: rules::Outline,
    /// The `create` calls, with the first frame of each metasprite.
    creations: FxHashMap<Span, handles::Creation>,
}

/// Where the statement being checked stands.
#[derive(Default)]
struct Context {
    routine: Option<RoutineId>,
    /// The enclosing `if` and `case` statements.
    branches: usize,
    loops: usize,
    /// The variables of the enclosing `for` loops.
    counters: Vec<VariableId>,
    /// The records of the enclosing `with` statements; `None` for one with an error.
    withs: Vec<Option<Place>>,
    /// The enclosing `and`, `or` and `xor` operators.
    conjunctions: usize,
    /// The routine's locals so far.
    locals: Vec<VariableId>,
    /// What the routine's declarations do before its first statement.
    opening: Block,
}

impl<'a> Checker<'a> {
    fn new(input: &'a Input, tree: &'a ast::Program<'a>, assets: Assets, whole: bool) -> Self {
        Checker {
            source: &input.source,
            tree,
            errors: Errors::default(),
            warnings: Errors::default(),
            width: width::Width::default(),
            whole,
            assignments_known: whole,
            assets_known: assets.metasprites.len()
                == input.assets.metasprites.len() + input.assets.sprites.len(),
            program: Program {
                name: tree.name.text.to_owned(),
                end: tree.end,
                tree_depth: tree.tree_depth,
                assets,
                ..Program::default()
            },
            globals: names::Scope::default(),
            locals: names::Scope::default(),
            unknown: FxHashMap::default(),
            declaring: None,
            string_capacity: None,
            array_ids: FxHashMap::default(),
            depths: FxHashMap::default(),
            unnamed_tables: FxHashMap::default(),
            passages: passages::Passages::default(),
            repertoire: pieces::Repertoire::default(),
            seed: None,
            read_only: FxHashSet::default(),
            copies: FxHashSet::default(),
            bare_calls: FxHashSet::default(),
            signatures: Vec::new(),
            calls: vec![Vec::new(); tree.routines.len()],
            context: Context::default(),
            outline: rules::Outline::default(),
            creations: FxHashMap::default(),
        }
    }

    fn run(mut self) -> (Program, Errors) {
        self.declare_globals();
        for (index, routine) in self.tree.routines.iter().enumerate() {
            self.routine(RoutineId(index), routine);
        }
        self.program.main = self.block(&self.tree.main);
        self.finish_outline();
        self.order_routines();
        self.check_vblank_code();
        if self.assignments_known {
            let Checker { program, source, outline, errors, .. } = &mut self;
            definite_assignment::check(program, source, outline, errors);
        }
        self.find_printed_characters();
        self.allocate_handles();
        self.program.warnings = self.warnings.into_text_order();
        (self.program, self.errors)
    }
}
