//! Keeps a long proof under its contract, with the bytes that it rests on.

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use super::Finding;
use super::prover::room_beside;
use crate::image::Kind;
use crate::symbolic::Footprint;
use crate::{Contract, Cpu, Host, Limits, Proof, Verdict};

#[derive(Serialize, Deserialize)]
struct Kept {
    proof: Proof,
    inputs: Option<BigUint>,
    footprint: Footprint,
    ran_everything: bool,
    grounds: Grounds,
}

/// All that a proof can learn from the image about each address of its footprint.
type Grounds = Vec<(Kind, bool, u8)>;

pub(super) fn keep(host: &dyn Host, contract: &Contract, limits: Limits, finding: &Finding) {
    // A counterexample may lead anywhere, so it has no footprint.
    let Finding { verdict: Verdict::Proved(proof), inputs, footprint, ran_everything } = finding
    else {
        return;
    };
    let kept = Kept {
        proof: proof.clone(),
        inputs: inputs.clone(),
        footprint: footprint.clone(),
        ran_everything: *ran_everything,
        grounds: grounds(contract, footprint),
    };
    host.remember(&question(contract, limits), &kept);
}

pub(super) fn recall(host: &dyn Host, contract: &Contract, limits: Limits) -> Option<Finding> {
    let Kept { proof, inputs, footprint, ran_everything, grounds: old } =
        host.recalled(&question(contract, limits))?;
    let room = room_beside(contract, &footprint, ran_everything).len();
    let holds = old == grounds(contract, &footprint) && room >= proof.stack_bytes as usize + 2;
    holds.then_some(Finding { verdict: Verdict::Proved(proof), inputs, footprint, ran_everything })
}

fn question(contract: &Contract, limits: Limits) -> Vec<u8> {
    let question = ("proof", contract.image.cpu() == Cpu::Z80, contract, limits);
    postcard::to_stdvec(&question).expect("a contract is plain data")
}

fn grounds(contract: &Contract, footprint: &Footprint) -> Grounds {
    let image = contract.image;
    let touched = footprint.touched.union(&footprint.touched_by_reference);
    let addresses = touched.chain(&footprint.consulted);
    addresses.map(|at| (image.kind(*at), image.is_changing(*at), image.byte(*at))).collect()
}
