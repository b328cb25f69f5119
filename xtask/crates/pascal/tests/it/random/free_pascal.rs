//! The interpreter against the real Free Pascal, on programs that mean the same in both.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::interpreter::{self, Sample};
use super::print::{Dialect, Printer, join};
use super::tree::{Kind, Program, Variable};
use super::{generate, seeds, shrink};

/// Each program is a unit, so that one run of `fpc` takes many.
const BATCH: usize = 100;

/// Sets a variable from hexadecimal text, and writes one out.
const SUPPORT: &str = "unit Support; {$H+}
interface
type nes_color = byte;
procedure Put(var V; const Text: string);
procedure Show(const Name: string; var V; Size: word);
function Unfolded(N: int64): int64;
implementation
function Unfolded(N: int64): int64; begin Unfolded := N end;
procedure Put(var V; const Text: string); var I: word;
begin for I := 1 to length(Text) div 2 do val('$' + copy(Text, 2 * I - 1, 2), PByte(@V)[I - 1]) end;
procedure Show(const Name: string; var V; Size: word); var I: word;
begin write(Name, ' '); for I := 1 to Size do write(hexstr(PByte(@V)[I - 1], 2)); writeln end;
end.";

#[test]
#[ignore = "needs Free Pascal's fpc"]
fn the_interpreter_does_what_free_pascal_does() {
    let seeds = Vec::from_iter(seeds());
    for batch in seeds.chunks(BATCH) {
        let programs = Vec::from_iter(batch.iter().copied().map(generate::portable_program));
        let difference = first_difference(&programs).unwrap_or_else(|errors| panic!("{errors}"));
        let Some((position, _)) = difference else { continue };
        let alone = |program: &Program| first_difference(std::slice::from_ref(program)).ok()?;
        let program = shrink::shrink(programs[position].clone(), |it| alone(it).is_some());
        let (_, difference) = alone(&program).expect("it fails alone too");
        panic!("seed {}, {}/u0.pas: {difference}", batch[position], folder().display());
    }
    println!("{} programs agree", seeds.len());
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("free_pascal")
}

/// Gives the errors if `fpc` refuses a program.
fn first_difference(programs: &[Program]) -> Result<Option<(usize, String)>, String> {
    let samples = Vec::from_iter(programs.iter().map(interpreter::samples));
    let printed = run(programs, &samples)?;
    let mut lines = printed.lines();
    for (position, (program, samples)) in programs.iter().zip(&samples).enumerate() {
        for (round, sample) in samples.iter().enumerate() {
            for (id, Variable { name, .. }) in globals(program) {
                let (actual, expected) =
                    (lines.next(), format!("{name} {}", hex(&sample.memory[id])));
                if actual != Some(&expected) {
                    let actual = actual.unwrap_or("nothing");
                    let cause = format!("after round {round}, fpc gives {actual}, not {expected}");
                    return Ok(Some((position, cause)));
                }
            }
        }
    }
    Ok(None)
}

fn run(programs: &[Program], samples: &[Vec<Sample>]) -> Result<String, String> {
    let folder = folder();
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
    write("support.pas", SUPPORT);
    for (number, (program, samples)) in programs.iter().zip(samples).enumerate() {
        write(&format!("u{number}.pas"), &unit(number, program, samples.len()));
    }
    let units = join(0..programs.len(), ", ", |number| format!("U{number}"));
    write("main.pas", &format!("uses {units}; begin end."));
    let built = Command::new("fpc").args(["-v0e", "main.pas"]).current_dir(&folder).output();
    let built = built.expect("fpc is installed");
    if !built.status.success() {
        return Err(String::from_utf8_lossy(&built.stdout).into());
    }
    Ok(String::from_utf8(Command::new(folder.join("main")).output().unwrap().stdout).unwrap())
}

/// It runs only as far as the interpreter went.
fn unit(number: usize, program: &Program, samples: usize) -> String {
    let printer = Printer::new(program, Dialect::FreePascal);
    let show = join(globals(program), "", |(_, Variable { name, .. })| {
        format!("  Show('{name}', {name}, SizeOf({name}));\n")
    });
    let rounds = program.rounds.iter().map(|settings| {
        let put = |(id, bytes): &(usize, Vec<u8>)| {
            format!("  Put({}, '{}');\n", program.variables[*id].name, hex(bytes))
        };
        join(settings, "", put) + &join(program.on_update, "", |update| format!("  R{update};\n"))
    });
    let work = std::iter::once(printer.block(&program.main)).chain(rounds).take(samples);
    format!(
        "unit U{number}; {{$H+}} {{$PACKRECORDS 1}} {{$PACKENUM 1}}\ninterface\nimplementation\n\
         uses Support;\n{}procedure ShowAll;\nbegin\n{show}end;\nbegin\n{}end.\n",
        printer.declarations(),
        join(work, "", |work| work + "  ShowAll;\n"),
    )
}

fn globals(program: &Program) -> impl Iterator<Item = (usize, &Variable)> {
    program.variables.iter().enumerate().filter(|(_, variable)| variable.kind == Kind::Global)
}

fn hex(bytes: &[u8]) -> String {
    join(bytes, "", |byte| format!("{byte:02X}"))
}
