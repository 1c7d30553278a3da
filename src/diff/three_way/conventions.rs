//! A label that upstream stamps on its objects, and that we drop or set ourselves, leaves nothing to decide when it moves.

use foldhash::{HashMap, HashSet};

use super::changes::{MergeState, ThreeWay, UnmergedField};
use crate::model::Step;

/// Labels and annotations that say which release an object came with. Nothing acts on them.
const STAMPS: [&str; 4] = [
    "app.kubernetes.io/version",
    "helm.sh/chart",
    "chart",
    "controller-gen.kubebuilder.io/version",
];
/// A label with an effect is for one or two kinds. One that is on this many only describes.
const KINDS_OF_A_STAMP: usize = 3;

/// The key of the label or annotation that upstream changed, if ours differs in just that.
fn key_of<'p>(pending: &'p UnmergedField<'_>) -> Option<&'p str> {
    match &pending.difference.path.0[..] {
        [.., Step::Key(owner), Step::Key(map), Step::Key(key)]
            if owner == "metadata" && matches!(&map[..], "labels" | "annotations") =>
        {
            Some(key)
        }
        _ => None,
    }
}

fn is_stamp(key: &str, uses: &[&UnmergedField<'_>]) -> bool {
    let kinds: HashSet<&str> = uses.iter().map(|it| it.pair.new[0].kind()).collect();
    let values =
        |it: &UnmergedField<'_>| [it.change.old, it.change.new].map(|node| node.fingerprint());
    let names_a_version = key.ends_with("version") || key.ends_with("release");
    STAMPS.contains(&key)
        || kinds.len() >= KINDS_OF_A_STAMP - usize::from(names_a_version)
            && uses.iter().all(|it| values(it) == values(uses[0]))
}

impl ThreeWay<'_> {
    /// Counts the conflicts over a stamp as changes to what we have dropped.
    pub(super) fn settle_conventions(&mut self) {
        let mut conflicts = HashMap::<&str, Vec<&UnmergedField<'_>>>::default();
        for pending in self
            .fields
            .iter()
            .filter(|it| it.state == MergeState::Conflict && !it.pair.is_doubtful)
        {
            key_of(pending)
                .into_iter()
                .for_each(|key| conflicts.entry(key).or_default().push(pending));
        }
        let mut settled = HashSet::default();
        for (_, uses) in conflicts
            .into_iter()
            .filter(|(key, uses)| is_stamp(key, uses))
        {
            // A value of our own on one object alone is a choice about that object.
            let mut holders = HashMap::<&str, HashSet<_>>::default();
            for it in &uses {
                holders
                    .entry(it.difference.new.text())
                    .or_default()
                    .insert(it.pair.new.as_ptr());
            }
            let is_habit = |it: &&&UnmergedField<'_>| {
                !it.difference.new.is_written() || holders[it.difference.new.text()].len() > 1
            };
            settled.extend(
                uses.iter()
                    .filter(is_habit)
                    .map(|it| (it.causes[0], it.difference.path.clone())),
            );
        }
        self.settle(|it| {
            it.state == MergeState::Conflict
                && settled.contains(&(it.causes[0], it.difference.path.clone()))
        });
    }
}
