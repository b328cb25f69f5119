//! Random conditions that tie 64 bits of inputs together, against listing the inputs one by one.

use fastrand::Rng;
use retro_prover::Cpu::Z80;
use retro_prover::expr::{Expr, Int, Path};
use retro_prover::{ContractError, Count, Limits, Verdict, prove};

use crate::exhaustive::{BY_RUNNING, BY_SWEEP};
use crate::random::{expression, seeds};
use crate::support::Program;

const NAMES: [&str; 4] = ["m", "n", "p", "q"];
const INPUTS: &str = "in m = bc; in n = de; in p = ix; in q = iy";
const ROUTINE: &str = "ld a,c / add a,ixl / xor iyh / ret";
const ORACLE: &str = "(m + p) % 256 ^ q >> 8";

type Input = [i64; 4];
/// The values that one name may have, given those before it.
type Values = Box<dyn Fn(&Input) -> Vec<i64>>;

/// An input that the prover leaves out by mistake would be a false proof, so the oracle is made
/// wrong for just one of them.
#[test]
fn every_allowed_input_is_tried_and_no_other() {
    let (program, mut decided) = (Program::new(Z80, ROUTINE), 0);
    let image = program.image();
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let (requires, candidates) = relation(&mut rng);
        let expr = Expr::parse(&requires).unwrap();
        let (allowed, refused): (Vec<Input>, Vec<Input>) =
            candidates.iter().partition(|input| !value(&expr, input).unwrap().is_zero());
        let is_wrong = rng.bool() && !allowed.is_empty();
        let [m, n, p, q] = *rng.choice(if is_wrong { &allowed } else { &refused }).unwrap();
        let oracle = format!("({ORACLE}) ^ (m == {m} && n == {n} && p == {p} && q == {q})");
        let clauses = format!("{INPUTS}; requires {requires}; out a = {oracle}");
        let contract = program.contract(&image, "start", &clauses).unwrap();
        // No diagram of a product fits in so few nodes.
        let limits = Limits { counting_nodes: 20_000, ..[BY_SWEEP, BY_RUNNING][seed as usize % 2] };
        let outcome = match prove(&contract, limits) {
            Err(ContractError::Unsatisfiable) if allowed.is_empty() => continue,
            outcome => outcome.expect(&clauses),
        };
        assert!(outcome.inputs.iter().all(|it| *it == allowed.len().into()), "{clauses}");
        match outcome.verdict {
            Verdict::Proved(_) => assert!(!is_wrong, "{clauses}"),
            Verdict::Failed(it) => {
                assert!(is_wrong && *it.failing_inputs.least() == 1_u8.into(), "{clauses}");
                let is_exact = matches!(it.failing_inputs, Count::Exactly(_));
                assert!(is_exact || outcome.inputs.is_none(), "{clauses}");
            }
            Verdict::NotProved(..) => continue,
        }
        decided += 1;
    }
    assert!(decided * 2 > seeds(60).end, "only {decided} were decided");
}

/// A `requires`, and inputs that include all that it allows and one that it does not.
fn relation(rng: &mut Rng) -> (String, Vec<Input>) {
    let (mut conjuncts, mut inputs) = (Vec::new(), vec![[0; 4]]);
    let mut order = [0, 1, 2, 3];
    rng.shuffle(&mut order);
    for (place, index) in order.into_iter().enumerate() {
        let (name, earlier) = (NAMES[index], &order[..place]);
        let values: Values = if place > 1 && rng.u8(..3) == 0 {
            let (text, sign) = (total(rng, earlier), rng.choice(["", " as i16"]).unwrap());
            let text = format!("{text} % {}", rng.choice([7, 40_000, 70_000]).unwrap());
            let mut sides = [format!("({name}{sign})"), text.clone()];
            rng.shuffle(&mut sides);
            conjuncts.push(sides.join(" == "));
            let expr = Expr::parse(&text).unwrap();
            Box::new(move |input| vec![value(&expr, input).unwrap().to_i64().unwrap() & 0xFFFF])
        } else {
            // Each of these changes every bit, so that none is fixed.
            let (below, above) = (rng.i64(1..6), rng.i64(1..6));
            let middle = rng.choice([0, 0x8000]).unwrap();
            let (first, last) = ((middle - below) & 0xFFFF, middle + above);
            let joint = if middle == 0 { "||" } else { "&&" };
            conjuncts.push(format!("({name} >= {first} {joint} {name} < {last})"));
            Box::new(move |_| (middle - below..last).map(|it| it & 0xFFFF).collect())
        };
        let each = |input: Input| {
            values(&input).into_iter().map(move |value| {
                std::array::from_fn(|other| if other == index { value } else { input[other] })
            })
        };
        inputs = inputs.into_iter().flat_map(each).collect();
    }
    let test = rng.choice(["% 3 != 1", "> 5", "< 900", "& 2 == 0"]).unwrap();
    conjuncts.push(format!("({} + m * n) {test}", total(rng, &order)));
    rng.shuffle(&mut conjuncts);
    inputs.push([1000; 4]);
    (conjuncts.join(" && "), inputs)
}

/// An expression in two of these names that has a value for every input.
fn total(rng: &mut Rng, names: &[usize]) -> String {
    let [first, second] = [(); 2].map(|()| NAMES[*rng.choice(names).unwrap()]);
    let texts = std::iter::repeat_with(|| expression(rng, 2));
    let text = texts.into_iter().find(|it| !it.contains(['/', '%']) && !it.contains(">>")).unwrap();
    let words = text.split_inclusive(|it: char| !it.is_alphanumeric());
    let renamed = words.map(|word| match word.trim_end_matches(|it: char| !it.is_alphanumeric()) {
        "m" => word.replacen('m', first, 1),
        "n" => word.replacen('n', second, 1),
        _ => word.to_owned(),
    });
    format!("({})", String::from_iter(renamed))
}

fn value(expr: &Expr, input: &Input) -> Option<Int> {
    let of = |name: &str| input[NAMES.iter().position(|it| *it == name).unwrap()];
    expr.eval(&mut |path: Path| Ok(of(path.name).into())).ok()
}
