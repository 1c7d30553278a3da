//! Picks at most 32 assignments of the undecided tests, so that each branch is seen without multiplying them out.
//!
//! An atom's values across all variants are the bits of one word, so a condition is evaluated for all at once.

use foldhash::{HashMap, HashSet};

use super::condition::{Condition, implies_subject};
use super::outline::Choice;

const EXHAUSTIVE_ATOMS: usize = 4;
const CODE_BITS: usize = 16;
const MAX_VARIANTS: usize = 32;
/// Keeps the search linear on an `elif` chain that is too long to cover anyway.
const SEARCH_STEPS_PER_CHOICE: usize = 2000;

pub struct Plan {
    pub count: usize,
    /// For each choice, the variants that take it.
    pub taken: Vec<u32>,
}

type Codes<'a> = HashMap<&'a str, u32>;
/// Each atom that compares something with a text, and that subject.
type Subjects<'a> = Vec<(&'a str, &'a str)>;

pub fn plan(choices: &[Choice]) -> Plan {
    let mut codes = Codes::default();
    let (mut atoms, mut subjects) = (Vec::new(), Subjects::new());
    // Blocks come first, so that an inline conditional changes nothing about how they are combined.
    let (inline, blocks): (Vec<_>, Vec<_>) = choices.iter().partition(|choice| choice.is_inline);
    for choice in blocks.into_iter().chain(inline) {
        collect_atoms(&choice.condition, &mut codes, &mut atoms, &mut subjects);
    }
    if atoms.len() <= EXHAUSTIVE_ATOMS {
        codes.extend(
            atoms
                .iter()
                .enumerate()
                .map(|(index, atom)| (*atom, hadamard_row(1 << index))),
        );
        reconcile(&mut codes, &subjects);
        return evaluate(choices, &codes, 1 << atoms.len());
    }
    codes.extend(atoms.iter().copied().zip(balanced_codes().cycle()));
    reconcile(&mut codes, &subjects);
    let first = evaluate(choices, &codes, CODE_BITS);
    let extras = cover(choices, &first.taken);
    let comparisons: HashSet<&str> = subjects.iter().map(|(atom, _)| *atom).collect();
    for (index, assignment) in extras.iter().enumerate() {
        for (atom, code) in &mut codes {
            let value = assignment
                .get(atom)
                .copied()
                .unwrap_or_else(|| !comparisons.contains(atom));
            *code |= u32::from(value) << (CODE_BITS + index);
        }
    }
    evaluate(choices, &codes, CODE_BITS + extras.len())
}

fn collect_atoms<'a>(
    condition: &'a Condition,
    seen: &mut Codes<'a>,
    atoms: &mut Vec<&'a str>,
    subjects: &mut Subjects<'a>,
) {
    match condition {
        Condition::Known(_) => {}
        Condition::Atom(atom) => atoms.extend(seen.insert(atom, 0).is_none().then_some(&**atom)),
        Condition::Is(atom, subject) => {
            if seen.insert(atom, 0).is_none() {
                atoms.push(atom);
                subjects.push((atom, &atom[..*subject]));
            }
        }
        Condition::Not(inner) => collect_atoms(inner, seen, atoms, subjects),
        Condition::Chain(_, operands) => operands
            .iter()
            .for_each(|operand| collect_atoms(operand, seen, atoms, subjects)),
    }
}

/// Leaves no variant in which a subject equals two texts, or is true or false against the text that it equals.
fn reconcile<'a>(codes: &mut Codes<'a>, subjects: &Subjects<'a>) {
    let mut bound = Codes::default();
    for &(atom, subject) in subjects {
        let possible = match codes.get(subject) {
            Some(&truth) if implies_subject(atom) => truth,
            Some(&truth) => !truth,
            None => u32::MAX,
        };
        let bound = bound.entry(subject).or_default();
        let code = codes.entry(atom).or_default();
        *code &= possible & !*bound;
        *bound |= *code;
    }
}

fn hadamard_row(row: usize) -> u32 {
    (0..CODE_BITS)
        .filter(|column| (row & column).count_ones().is_multiple_of(2))
        .map(|column| 1 << column)
        .sum()
}

/// Codes with half their bits set. All have bit 0, so none is another's complement, and any two atoms meet in all
/// four combinations.
fn balanced_codes() -> impl Iterator<Item = u32> + Clone {
    let rows: Vec<_> = (1..CODE_BITS).map(hadamard_row).collect();
    // An odd multiplier permutes the odd numbers, so that neighbouring atoms get unlike codes.
    let scattered = (1..1_u32 << CODE_BITS)
        .step_by(2)
        .map(|code| (code * 40_503) & 0xFFFF);
    rows.clone()
        .into_iter()
        .chain(scattered.filter(move |code| code.count_ones() == 8 && !rows.contains(code)))
}

fn holds(condition: &Condition, codes: &Codes) -> u32 {
    match condition {
        Condition::Known(true) => u32::MAX,
        Condition::Known(false) => 0,
        Condition::Atom(atom) | Condition::Is(atom, _) => {
            codes.get(&**atom).copied().unwrap_or_default()
        }
        Condition::Not(inner) => !holds(inner, codes),
        Condition::Chain(true, operands) => operands
            .iter()
            .fold(u32::MAX, |all, next| all & holds(next, codes)),
        Condition::Chain(false, operands) => operands
            .iter()
            .fold(0, |any, next| any | holds(next, codes)),
    }
}

fn evaluate(choices: &[Choice], codes: &Codes, count: usize) -> Plan {
    let all = u32::MAX >> (MAX_VARIANTS - count);
    let (mut taken, mut passed) = (Vec::<u32>::new(), Vec::<u32>::new());
    for choice in choices {
        let reached = match choice.previous {
            Some(previous) => passed[previous],
            None => choice.parent.map_or(all, |parent| taken[parent]),
        };
        let holds = holds(&choice.condition, codes);
        taken.push(reached & holds);
        passed.push(reached & !holds);
    }
    Plan { count, taken }
}

/// Partial assignments that reach the choices not yet taken, each packed into the first that it fits.
fn cover<'a>(choices: &'a [Choice], taken: &[u32]) -> Vec<HashMap<&'a str, bool>> {
    let mut extras = vec![Assignment::default(); MAX_VARIANTS - CODE_BITS];
    for index in (0..choices.len()).filter(|&index| taken[index] == 0) {
        let mut steps = SEARCH_STEPS_PER_CHOICE;
        for extra in &mut extras {
            let was_empty = extra.trail.is_empty();
            if extra.reach(choices, index, &mut steps) || was_empty {
                break;
            }
        }
    }
    extras
        .into_iter()
        .map(|extra| extra.values)
        .filter(|values| !values.is_empty())
        .collect()
}

#[derive(Clone, Default)]
struct Assignment<'a> {
    values: HashMap<&'a str, bool>,
    trail: Vec<&'a str>,
}

/// Conditions that must each have the given value.
type Goals<'a> = Vec<(&'a Condition, bool)>;

impl<'a> Assignment<'a> {
    fn reach(&mut self, choices: &'a [Choice], index: usize, steps: &mut usize) -> bool {
        let path = std::iter::successors(Some(index), |&index| choices[index].parent);
        let goals = path.flat_map(|arm| {
            let siblings = std::iter::successors(Some(arm), |&index| choices[index].previous);
            siblings.map(move |index| (&choices[index].condition, index == arm))
        });
        self.solve(goals.take(*steps + 1).collect(), steps)
    }

    /// Whether the atom has this value, which it gets if it has none.
    fn set(&mut self, atom: &'a str, wanted: bool) -> bool {
        let value = self.values.entry(atom).or_insert_with(|| {
            self.trail.push(atom);
            wanted
        });
        *value == wanted
    }

    /// Meets all the goals, or changes nothing. What is forced goes first, then each alternative in turn.
    fn solve(&mut self, mut goals: Goals<'a>, steps: &mut usize) -> bool {
        let mark = self.trail.len();
        let mut open = Goals::new();
        let mut consistent = *steps > goals.len();
        *steps = steps.saturating_sub(goals.len() + 1);
        while consistent && let Some((condition, wanted)) = goals.pop() {
            match condition {
                Condition::Known(value) => consistent = *value == wanted,
                Condition::Is(atom, subject) if wanted && !self.values.contains_key(&**atom) => {
                    // The atom up to its operator stands for "equals some text".
                    let bound = &atom[..subject + " ==".len()];
                    consistent = !self.values.contains_key(bound)
                        && self.set(bound, true)
                        && self.set(atom, true)
                        && self.set(&atom[..*subject], implies_subject(atom));
                }
                Condition::Atom(atom) | Condition::Is(atom, _) => {
                    consistent = self.set(atom, wanted)
                }
                Condition::Not(inner) => goals.push((inner, !wanted)),
                Condition::Chain(all, operands) if *all == wanted => {
                    goals.extend(operands.iter().map(|c| (c, wanted)))
                }
                Condition::Chain(..) => open.push((condition, wanted)),
            }
        }
        if consistent && let Some((Condition::Chain(_, operands), wanted)) = open.pop() {
            consistent = operands
                .iter()
                .any(|one| *steps > 0 && self.solve([&open[..], &[(one, wanted)]].concat(), steps));
        }
        if !consistent {
            for atom in self.trail.drain(mark..) {
                self.values.remove(atom);
            }
        }
        consistent
    }
}
