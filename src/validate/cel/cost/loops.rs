//! The cost of macros, which the server expands into loops that fill an accumulator.

use super::super::schema::Type;
use super::super::typing::Typed;
use super::calls::sorting;
use super::path::PathStep;
use super::size::{EntrySizes, Size};
use super::{Estimate, Estimator, NEW_LIST, NEW_MAP, sum};

impl<'e> Estimator<'_, 'e> {
    pub(super) fn repeat(
        &mut self,
        name: &str,
        target: &Typed<'_, 'e>,
        variables: &'e [String],
        body: &[Typed<'_, 'e>],
    ) -> Estimate<'e> {
        if name.starts_with("opt") {
            return self.map_optional(name, target, variables, body);
        }
        let range = if name == "sortBy" {
            self.operand(target)
        } else {
            self.estimate(target)
        };
        let outer = self.locals.len();
        self.bind(variables, &range, &target.of);
        let parts: Vec<_> = body.iter().map(|part| self.operand(part)).collect();
        let made = match (name, variables, parts.last()) {
            ("filter", [item], _) => self.size(&self.variable(item)),
            (.., last) => last.map_or(Size::UNKNOWN, |last| self.size(last)),
        };
        self.locals.truncate(outer);

        let (once, each_round) = match name {
            "all" => (1, 3),
            "exists" => (1, 4),
            "exists_one" | "existsOne" => (2, 2),
            "filter" => (NEW_LIST + 1, NEW_LIST + 3),
            "transformMap" => (NEW_MAP + 1, 3),
            "transformMapEntry" => (NEW_MAP + 1, 2),
            _ => (NEW_LIST + 1, NEW_LIST + 2),
        };
        let rounds = self.size(&range);
        let each_round = sum(parts.iter().map(|part| part.cost).chain([each_round]));
        let cost = sum([range.cost, once, rounds.most.saturating_mul(each_round)]);
        match name {
            "sortBy" => {
                let sorted = sorting(rounds, body.last().map_or(&Type::Any, |key| &key.of));
                Estimate {
                    cost: sum([cost, NEW_LIST + 2, sorted.cost]),
                    ..sorted
                }
            }
            // Before 1.30 the list that a loop makes has no size.
            "map" | "filter" if self.minor < 30 => Estimate::costing(cost),
            "map" | "filter" | "transformList" => {
                let entries = Some(EntrySizes {
                    is_list: true,
                    keys: Size::ONE,
                    values: Size::up_to(made.most),
                });
                Estimate {
                    entries,
                    ..Estimate::sized(cost, rounds)
                }
            }
            _ if name.starts_with("transform") || !self.tracks_entries() => {
                Estimate::sized(cost, rounds)
            }
            _ => Estimate::sized(cost, Size::ONE),
        }
    }

    fn bind(&mut self, variables: &'e [String], range: &Estimate<'e>, of: &Type<'_>) {
        let is_list = range
            .entries
            .map_or(matches!(of, Type::List(_)), |entries| entries.is_list);
        for (position, variable) in variables.iter().enumerate() {
            let is_member = position == 1 || is_list && variables.len() == 1;
            let step = match (is_member, is_list) {
                (true, _) => PathStep::Member,
                (false, true) => PathStep::Index,
                (false, false) => PathStep::Key,
            };
            let path = match of {
                _ if self.tracks_entries() => range.path.then(step),
                Type::List(_) | Type::Map(..) => range.path.later(step),
                _ => Default::default(),
            };
            let fallback = range.entries.map(|entries| {
                if is_member {
                    entries.values
                } else {
                    entries.keys
                }
            });
            self.locals.push((
                variable,
                Estimate {
                    path,
                    fallback,
                    ..Estimate::default()
                },
            ));
        }
    }

    /// It reads its target twice: to test it, and to take its value.
    fn map_optional(
        &mut self,
        name: &str,
        target: &Typed<'_, 'e>,
        variables: &'e [String],
        body: &[Typed<'_, 'e>],
    ) -> Estimate<'e> {
        let read = self.operand(target).cost.saturating_add(1);
        let outer = self.locals.len();
        if self.tracks_entries() {
            self.locals.extend(
                variables
                    .iter()
                    .map(|variable| (variable.as_str(), Estimate::default())),
            );
        }
        let made = sum(body.iter().map(|part| self.estimate(part).cost));
        self.locals.truncate(outer);
        Estimate::costing(sum([read, read, NEW_LIST, made, (name == "optMap").into()]))
    }
}
