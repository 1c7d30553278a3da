//! Checks that the edited files, read again, differ from the old ones exactly as planned.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::diff::{Comparison, Pair, Pending};
use crate::model::{Identity, Object, Path, Step};
use crate::template::hole;

#[derive(Default)]
pub struct Expectation {
    changed: HashMap<Identity, Planned>,
    added: HashSet<Identity>,
    removed: HashSet<Identity>,
    pub count: usize,
}

struct Planned {
    upstream: Identity,
    /// Where it may differ from what it was.
    paths: BTreeSet<Path>,
    /// How many differences from upstream may be left.
    most_left: usize,
}

impl Planned {
    fn overlaps(&self, path: &Path) -> bool {
        self.paths.range(path..).next().is_some_and(|below| below.starts_with(path))
            || (0..path.0.len()).any(|length| self.paths.contains(&Path(path.0[..length].to_vec())))
    }
}

impl Expectation {
    pub fn changes(&mut self, pending: &Pending<'_>) {
        let pair = pending.pair;
        let new = || Planned {
            upstream: (*pair.upstream[0].identity).clone(),
            paths: BTreeSet::new(),
            most_left: pair.differences.len(),
        };
        let planned = self.changed.entry((*pair.ours[0].identity).clone()).or_insert_with(new);
        // Positions shift, rules regroup, and a Secret's value may be in either section.
        let is_loose = !pending.grants.is_empty()
            || pending.difference.upstream.is_secret()
            || pending.difference.ours.is_secret();
        let steps = pending.difference.path.0.iter().take(if is_loose { 1 } else { usize::MAX });
        planned.paths.insert(Path(steps.take_while(|step| !matches!(step, Step::Index(_))).cloned().collect()));
        if is_loose {
            planned.paths.extend(["data", "stringData"].map(Path::of));
        }
        // What is merged keeps our own part of the difference, and a rule that is split may show as several.
        planned.most_left = match () {
            () if !pending.grants.is_empty() => planned.most_left + pending.grants.len(),
            () if pending.is_text() && pending.is_edited => planned.most_left,
            () => planned.most_left - 1,
        };
        self.count += 1;
    }

    pub fn adds(&mut self, upstream: &Object) {
        self.count += usize::from(self.added.insert((*upstream.identity).clone()));
    }

    pub fn removes(&mut self, ours: &Object) {
        self.count += usize::from(self.removed.insert((*ours.identity).clone()));
    }

    pub fn objects(&self) -> impl Iterator<Item = &Identity> {
        self.changed.keys().chain(&self.added).chain(&self.removed)
    }

    /// The objects whose edits went wrong, or `None` if one that had none has changed. `edits` compares our old files
    /// with the new, and `now` upstream with the new.
    pub fn spoiled(&self, edits: &Comparison<'_>, now: &Comparison<'_>) -> Option<HashSet<Identity>> {
        let by_upstream: HashMap<&Identity, &Pair<'_>> =
            now.pairs.iter().map(|pair| (&*pair.upstream[0].identity, pair)).collect();
        let left = |upstream: &Identity| by_upstream.get(upstream).map_or(usize::MAX, |pair| pair.differences.len());
        let mut spoiled: HashSet<Identity> = self.added.iter().filter(|new| left(new) > 0).cloned().collect();
        spoiled.extend(
            self.changed
                .iter()
                .filter(|(_, planned)| left(&planned.upstream) > planned.most_left)
                .map(|(ours, _)| ours.clone()),
        );
        for pair in &edits.pairs {
            let ours = &*pair.upstream[0].identity;
            let planned = self.changed.get(ours);
            let is_planned = |path: &Path| planned.is_some_and(|planned| planned.overlaps(path));
            let is_sound = pair.differences.iter().all(|d| {
                is_planned(&d.path)
                    && (!is_json(d.upstream.text())
                        || is_json(d.ours.text())
                        || !d.upstream.is_unknown() && is_as_upstream(&d.path, planned, &by_upstream))
            });
            match planned {
                // It may have been taken for a new object under another name.
                _ if self.removed.contains(ours) => {
                    spoiled.extend((pair.ours[0].identity == pair.upstream[0].identity).then(|| ours.clone()))
                }
                _ if is_sound => {}
                Some(_) => _ = spoiled.insert(ours.clone()),
                None => return None,
            }
        }
        let mut lost =
            edits.removed.iter().map(|family| &*family[0].identity).filter(|ours| !self.removed.contains(ours));
        lost.all(|ours| self.changed.contains_key(ours)).then_some(spoiled)
    }
}

fn is_as_upstream(path: &Path, planned: Option<&Planned>, by_upstream: &HashMap<&Identity, &Pair<'_>>) -> bool {
    let pair = planned.and_then(|planned| by_upstream.get(&planned.upstream));
    pair.is_some_and(|pair| pair.differences.iter().all(|difference| !difference.path.overlaps(path)))
}

/// Merging by lines must not leave JSON with a comma too few or too many.
fn is_json(text: &str) -> bool {
    let filled = || {
        hole::pieces(text)
            .into_iter()
            .map(|piece| if let hole::Piece::Literal(text) = piece { text } else { "0" })
            .collect::<String>()
    };
    text.trim_start().starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(&filled()).is_ok()
}
