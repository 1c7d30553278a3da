//! Groups the branches that one render can open together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::Value;

use super::branch::Branch;
use super::condition::{Fact, Overlay, Path, at_or_below};

/// At most `most` groups of indexes into `branches`, the largest first. A branch that needs no
/// settings, or that cannot be opened, is in none.
pub fn pack(branches: &[&Branch], most: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..branches.len()).collect();
    order.retain(|&index| branches[index].can_open && !branches[index].settings.is_empty());

    // Switching something off shuts many branches, so those that do so choose their group last.
    order.sort_by_key(|&index| branches[index].settings.iter().any(|it| it.value == false));

    let mut groups: Vec<Group<'_>> = Vec::new();
    for index in order {
        let branch = branches[index];
        if !groups.iter_mut().any(|group| group.admit(index, branch)) {
            let mut group = Group::default();
            group.admit(index, branch);
            groups.push(group);
        }
    }

    groups.sort_by_key(|group| Reverse(group.members.len()));
    groups.into_iter().take(most).map(|it| it.members).collect()
}

#[derive(Default)]
struct Group<'a> {
    members: Vec<usize>,
    settings: BTreeMap<Path, Value>,
    /// What keeps the members open.
    facts: BTreeMap<Path, Vec<&'a Fact>>,
}

impl<'a> Group<'a> {
    /// Adds a branch if it fits.
    fn admit(&mut self, index: usize, branch: &'a Branch) -> bool {
        let values = self.values(branch);
        let mut settings = branch.settings.iter();
        if !settings.all(|it| values.has_room_for(&it.path, &it.value)) {
            return false;
        }

        let mut added = Vec::new();
        for setting in &branch.settings {
            if !self.settings.contains_key(&setting.path) {
                self.settings
                    .insert(setting.path.clone(), setting.value.clone());
                added.push(&setting.path);
            }
        }

        let values = self.values(branch);
        let is_open = branch.facts.iter().all(|fact| fact.holds(values));
        if !is_open || added.iter().any(|path| self.is_shut_at(path, values)) {
            for path in added {
                self.settings.remove(path);
            }
            return false;
        }

        for fact in &branch.facts {
            let known = self.facts.entry(fact.path.clone()).or_default();
            if !known.contains(&fact) {
                known.push(fact);
            }
        }
        self.members.push(index);
        true
    }

    fn values<'s>(&'s self, branch: &'s Branch) -> Overlay<'s> {
        Overlay {
            defaults: &branch.defaults,
            settings: &self.settings,
        }
    }

    /// Whether a new setting at this path shuts a member.
    fn is_shut_at(&self, path: &[String], values: Overlay<'_>) -> bool {
        let above = (1..path.len()).filter_map(|length| self.facts.get(&path[..length]));
        let below = at_or_below(&self.facts, path).map(|(_, facts)| facts);
        above.chain(below).flatten().any(|fact| !fact.holds(values))
    }
}
