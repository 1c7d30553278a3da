//! Finds the settings under which a condition holds.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::branch::Setting;
use super::condition::{Condition, Fact, ITEM, Overlay, Path, at_or_below};
use super::samples::Samples;
use super::walk::Demand;

/// How often the settings that meet a demand may raise further demands.
const MAX_ROUNDS: usize = 3;

#[derive(Default)]
pub struct Solution {
    pub settings: Vec<Setting>,
    /// The answers on which it rests.
    pub facts: Vec<Fact>,
}

#[derive(Clone, Default)]
struct State {
    settings: BTreeMap<Path, Value>,
    facts: Vec<Fact>,
}

pub struct Solver<'a> {
    defaults: &'a Value,
    samples: &'a Samples<'a>,
    demands: &'a [Demand],
    /// For each value, the demands that test it and that the defaults meet.
    demands_by_path: BTreeMap<Path, BTreeSet<usize>>,
}

impl<'a> Solver<'a> {
    pub fn new(defaults: &'a Value, samples: &'a Samples<'a>, demands: &'a [Demand]) -> Self {
        let settings = &BTreeMap::new();
        let mut demands_by_path: BTreeMap<Path, BTreeSet<usize>> = BTreeMap::new();
        for (index, demand) in demands.iter().enumerate() {
            if demand.unmet.holds(Overlay { defaults, settings }) != Some(false) {
                continue;
            }
            demand.unmet.for_each_path(&mut |path| {
                demands_by_path
                    .entry(path.clone())
                    .or_default()
                    .insert(index);
            });
        }

        Self {
            defaults,
            samples,
            demands,
            demands_by_path,
        }
    }

    /// `None` if no valid values are known to make it hold.
    pub fn open(&self, condition: &Condition) -> Option<Solution> {
        let mut state = State::default();
        if !self.make(condition, true, &mut state) {
            return None;
        }

        for _ in 0..MAX_ROUNDS {
            let count = state.settings.len();
            self.meet_demands(&mut state)?;
            if state.settings.len() == count {
                break;
            }
        }

        let settings = state.settings.into_iter();
        Some(Solution {
            settings: settings
                .map(|(path, value)| Setting { path, value })
                .collect(),
            facts: state.facts,
        })
    }

    fn values<'s>(&'s self, state: &'s State) -> Overlay<'s> {
        Overlay {
            defaults: self.defaults,
            settings: &state.settings,
        }
    }

    /// Adds what the chart asks for once these settings are made. `None` if Helm would refuse them.
    fn meet_demands(&self, state: &mut State) -> Option<()> {
        let mut touched: BTreeSet<usize> = BTreeSet::new();
        for path in state.settings.keys() {
            for (_, indexes) in at_or_below(&self.demands_by_path, path) {
                touched.extend(indexes);
            }
            for length in 1..path.len() {
                touched.extend(
                    self.demands_by_path
                        .get(&path[..length])
                        .into_iter()
                        .flatten(),
                );
            }
        }

        for index in touched {
            let Demand { unmet, stops_helm } = &self.demands[index];
            if *stops_helm {
                self.make(unmet, false, state).then_some(())?;
            } else if unmet.holds(self.values(state)) != Some(false)
                && let Condition::All(parts) = &**unmet
                && let Some(is_missing) = parts.last()
            {
                // An empty value may be harmless, so the branch is tried even without a sample.
                self.make(is_missing, false, state);
            }
        }
        Some(())
    }

    /// Makes a condition give an answer, or leaves the state as it was. What values do not decide is
    /// taken to go well.
    fn make(&self, condition: &Condition, answer: bool, state: &mut State) -> bool {
        match (condition, answer) {
            (Condition::Always(own), _) => *own == answer,
            (Condition::Unknown, _) => true,
            (Condition::Not(inner), _) => self.make(inner, !answer, state),
            (Condition::Value(path, test), _) => {
                let fact = Fact {
                    path: path.clone(),
                    test: test.clone(),
                    answer,
                };
                self.establish(fact, state)
            }
            (Condition::All(parts), true) | (Condition::Any(parts), false) => {
                self.make_each(parts, answer, state)
            }
            (Condition::All(parts) | Condition::Any(parts), _) => {
                let holds = |part: &&Rc<Condition>| part.holds(self.values(state)) == Some(answer);
                if let Some(part) = parts.iter().find(holds) {
                    return self.make(part, answer, state);
                }

                // The last part of a demand is the value that it asks for.
                if answer {
                    parts.iter().any(|part| self.make(part, answer, state))
                } else {
                    parts
                        .iter()
                        .rev()
                        .any(|part| self.make(part, answer, state))
                }
            }
        }
    }

    fn make_each(&self, parts: &[Rc<Condition>], answer: bool, state: &mut State) -> bool {
        let settings = state.settings.clone();
        let fact_count = state.facts.len();

        // An inner setting often fills the mapping that an outer condition tests, so it goes first.
        // What cannot be made at once, such as a field of a list's item, gets a second try.
        let mut postponed = Vec::new();
        for part in parts.iter().rev() {
            if !self.make(part, answer, state) {
                postponed.push(part);
            }
        }

        let has_progressed = state.settings.len() > settings.len();
        let is_made = postponed.is_empty()
            || has_progressed && postponed.iter().all(|part| self.make(part, answer, state));
        if !is_made {
            state.settings = settings;
            state.facts.truncate(fact_count);
        }
        is_made
    }

    fn establish(&self, fact: Fact, state: &mut State) -> bool {
        if fact.holds(self.values(state)) {
            if !state.facts.contains(&fact) {
                state.facts.push(fact);
            }
            return true;
        }

        // A setting cannot name an item.
        if fact.path.is_empty() || fact.path.iter().any(|key| key == ITEM) {
            return false;
        }
        let Some(settings) = self.samples.settings_for(&fact) else {
            return false;
        };

        let mut next = state.clone();
        next.facts.push(fact);
        for setting in settings {
            if !self
                .values(&next)
                .has_room_for(&setting.path, &setting.value)
            {
                return false;
            }
            next.settings.insert(setting.path, setting.value);
        }

        let is_consistent = next.facts.iter().all(|it| it.holds(self.values(&next)));
        if is_consistent {
            *state = next;
        }
        is_consistent
    }
}
