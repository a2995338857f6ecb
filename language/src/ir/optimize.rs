//! Fewer instructions for the same results.

use super::instr::{Instr, Reg, Request, Use};
use super::lifetimes::lifetimes;
use super::op::Op;
use super::request::Action;
use super::unfinished::{Kind, Unfinished};
use rustc_hash::FxHashMap;

/// In instructions, from an op to the assignment of its result. A vector's are three apart.
const UPDATE_DISTANCE_MAX: usize = 8;

/// Removes what only leads to values that nothing reads.
pub fn remove_unused(routine: &mut Unfinished) {
    let (leaders, prologue_len) = (routine.leaders(), routine.prologue.len());
    let mut instrs = Vec::from_iter(routine.prologue.iter_mut().chain(&mut routine.body));
    let mut writers = vec![Vec::new(); leaders.len()];
    for (index, instr) in instrs.iter_mut().enumerate() {
        instr.visit(|reg, how| {
            writers[leaders[reg.index()]].extend((how == Use::Write).then_some(index));
        });
    }
    let mut wanted = Vec::from_iter((0..instrs.len()).filter(|it| !instrs[*it].is_pure()));
    routine.outputs.iter().for_each(|it| wanted.append(&mut writers[leaders[it.index()]]));
    let mut is_kept = vec![false; instrs.len()];
    while let Some(index) = wanted.pop() {
        if !std::mem::replace(&mut is_kept[index], true) {
            instrs[index].visit(|reg, how| {
                if how == Use::Read {
                    wanted.append(&mut writers[leaders[reg.index()]]);
                }
            });
        }
    }
    let (in_prologue, in_body) = is_kept.split_at(prologue_len);
    retain(&mut routine.prologue, in_prologue);
    retain(&mut routine.body, in_body);
}

/// Makes one instruction of a product and the sum that alone reads it. The product is left for
/// [`remove_unused`].
pub fn fuse_products(routine: &mut Unfinished) {
    let lifetimes = lifetimes(routine);
    // By register: the factors, and how many labels came before, so that no work moves into a loop.
    let (mut products, mut labels) = (vec![None; lifetimes.len()], 0);
    for instr in &mut routine.body {
        let Instr::Apply { op, to, from, .. } = instr else {
            labels += usize::from(matches!(instr, Instr::Label(_)));
            continue;
        };
        let product = |reg: Reg| {
            let (factors, before): ([Reg; 2], usize) = products[reg.index()]?;
            (before == labels && lifetimes[reg.index()].reads == 1).then_some(factors)
        };
        let [a, b, spare, _] = *from;
        match (*op, product(a), product(b)) {
            (Op::Multiply, ..) => products[to[0].index()] = Some(([a, b], labels)),
            (Op::Add, _, Some([c, d])) => (*op, *from) = (Op::AddProduct, [a, c, d, spare]),
            (Op::Add, Some([c, d]), _) => (*op, *from) = (Op::AddProduct, [b, c, d, spare]),
            (Op::Subtract, _, Some([c, d])) => {
                (*op, *from) = (Op::SubtractProduct, [a, c, d, spare]);
            }
            _ => {}
        }
    }
}

/// Reads the original in place of a copy, wherever both stay as they are.
pub fn remove_copies(routine: &mut Unfinished) {
    let (lifetimes, mut body) = (lifetimes(routine), std::mem::take(&mut routine.body));
    let mut originals = Vec::from_iter((0..lifetimes.len() as u32).map(Reg));
    let mut time = 0;
    body.retain_mut(|instr| {
        time += 1;
        instr.visit(|reg, _| *reg = originals[reg.index()]);
        match *instr {
            Instr::Copy { to, from } if routine.is_alone(to) && routine.is_alone(from) => {
                let (copy, writes) = (&lifetimes[to.index()], &lifetimes[from.index()].writes);
                let next_write = writes.get(writes.partition_point(|it| *it <= time));
                let is_needed =
                    copy.writes.len() > 1 || next_write.is_some_and(|it| *it <= copy.last);
                originals[to.index()] = if is_needed { to } else { from };
                is_needed
            }
            Instr::Assign { to, from } => to != from,
            _ => true,
        }
    });
    routine.outputs.iter_mut().for_each(|it| *it = originals[it.index()]);
    routine.body = body;
}

/// Lets an op write a variable itself. Not for strips, where it would write every entity's.
pub fn assign_directly(routine: &mut Unfinished) {
    let lifetimes = lifetimes(routine);
    let is_spare = |reg: Reg| {
        routine.registers[reg.index()].kind == Kind::Temporary && lifetimes[reg.index()].reads == 1
    };
    routine.body.dedup_by(|next, instr| match (instr, &*next) {
        (
            Instr::Apply { to: [result, _], .. } | Instr::Pick { to: result, .. },
            Instr::Assign { to, from } | Instr::Copy { to, from },
        ) if result == from && is_spare(*from) => {
            *result = *to;
            true
        }
        _ => false,
    });
}

/// The same for strips, where only an update heeds which entities are active.
pub fn update_directly(routine: &mut Unfinished) {
    let lifetimes = lifetimes(routine);
    // By register: the op that has made it from a variable, since the last jump or label.
    let mut made = FxHashMap::<Reg, usize>::default();
    let mut is_kept = vec![true; routine.body.len()];
    for (index, is_kept) in is_kept.iter_mut().enumerate() {
        match routine.body[index] {
            Instr::Apply { op, to: [result, _], .. } if op.is_update() => {
                _ = made.insert(result, index)
            }
            Instr::Assign { to, from } if let Some(earlier) = made.remove(&from) => {
                let Instr::Apply { op, from: [old, a, b, _], site, .. } = routine.body[earlier]
                else {
                    continue;
                };
                let mut is_touched = a == to || b == to;
                routine.body[earlier + 1..index]
                    .iter_mut()
                    .take(UPDATE_DISTANCE_MAX)
                    .for_each(|it| it.visit(|reg, _| is_touched |= *reg == to));
                if old == to
                    && !is_touched
                    && index - earlier <= UPDATE_DISTANCE_MAX
                    && routine.is_alone(to)
                    && lifetimes[from.index()].reads == 1
                {
                    (routine.body[earlier], *is_kept) =
                        (Instr::Update { op, to, from: [a, b], site }, false);
                }
            }
            Instr::Label(_) | Instr::Jump(_) | Instr::JumpIf { .. } | Instr::Repeat { .. } => {
                made = FxHashMap::default()
            }
            _ => {}
        }
    }
    retain(&mut routine.body, &is_kept);
}

/// Lets each search gather only what its loop reads.
pub fn trim_searches(routine: &mut Unfinished) {
    let lifetimes = lifetimes(routine);
    for instr in &mut routine.body {
        if let Instr::Request(request) = instr
            && let Request { action: Action::Next(search, words), to, .. } = &mut **request
        {
            let pairs = words.iter().copied().zip(to.split_off(1));
            let (read, regs): (Vec<_>, Vec<_>) =
                pairs.filter(|(_, reg)| lifetimes[reg.index()].reads > 0).unzip();
            to.extend(regs);
            words.clone_from(search.words.get_or_init(|| read));
        }
    }
}

fn retain(instrs: &mut Vec<Instr>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    instrs.retain(|_| is_kept.next() == Some(&true));
}
