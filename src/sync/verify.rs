//! Checks that the edited files, read again, differ from the old ones exactly as planned.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Pass, Scope, Unmerged, Winner};
use crate::diff::rbac::{self, Grant};
use crate::diff::{Comparison, Difference, MergeState, Pair};
use crate::edit::{SpliceIndex, VerifyError};
use crate::finding::Change;
use crate::model::{Identity, Node, Object, Path, Step};
use crate::template::hole;

/// Where one object of ours may differ from what it was.
#[derive(Default)]
struct Allowance<'a> {
    paths: BTreeMap<Path, Vec<usize>>,
    grants: Vec<Grant<'a>>,
    edits: Vec<usize>,
    is_removed: bool,
    /// Whether upstream's text is not JSON either, at each path with a text.
    free_texts: HashSet<Path>,
}

impl<'a> Allowance<'a> {
    fn add(&mut self, due: Unmerged<'a>, edit: Option<usize>) {
        self.edits.extend(edit);
        self.is_removed |= matches!(due, Unmerged::RemovedObject(_));
        let Unmerged::Field(pending) = due else {
            return;
        };
        let difference = &pending.difference;
        self.grants.extend(&pending.grants);
        self.free_texts
            .extend((!is_json(difference.old.text())).then(|| difference.path.clone()));
        // Positions shift, rules regroup, and a Secret's value may be in either section.
        let steps = difference.path.0.iter().take(if pending.grants.is_empty() {
            usize::MAX
        } else {
            1
        });
        let path = Path(
            steps
                .take_while(|step| !matches!(step, Step::Index(_)))
                .cloned()
                .collect(),
        );
        if (difference.old.is_secret() || difference.new.is_secret()) && !path.is_root() {
            let in_section =
                |section: &str| Path([&[Step::Key(section.to_owned())], &path.0[1..]].concat());
            ["data", "stringData"].into_iter().for_each(|section| {
                self.paths
                    .entry(in_section(section))
                    .or_default()
                    .extend(edit)
            });
        }
        self.paths
            .entry(pending.in_our_names(&path))
            .or_default()
            .extend(edit);
        // An item whose key changes goes by its old key and by its new one.
        if let [list @ .., Step::Item(_), Step::Key(key)] = &path.0[..]
            && matches!(&key[..], "containerPort" | "port" | "protocol")
        {
            self.paths
                .entry(pending.in_our_names(&Path(list.to_vec())))
                .or_default()
                .extend(edit);
        }
        self.paths.entry(path).or_default().extend(edit);
    }

    /// The edits at, above or below a path. `None` if nothing was due there.
    fn edits_at(&self, path: &Path) -> Option<&[usize]> {
        let below = self
            .paths
            .range(path..)
            .next()
            .filter(|(below, _)| below.starts_with(path));
        let above = || {
            (0..path.0.len()).find_map(|length| self.paths.get(&Path(path.0[..length].to_vec())))
        };
        below
            .map(|(_, edits)| edits)
            .or_else(above)
            .map(Vec::as_slice)
    }

    fn allows(&self, made: &Difference<'_>) -> bool {
        let is_planned = |grant| {
            self.grants
                .iter()
                .any(|planned| rbac::may_equal(planned, grant))
        };
        let is_json_broken = is_json(made.old.text())
            && !is_json(made.new.text())
            && !self.free_texts.contains(&made.path);
        self.edits_at(&made.path).is_some()
            && !is_json_broken
            && (self.grants.is_empty() || made.grants.iter().all(is_planned))
    }
}

/// How many things are open for each of upstream's changes. A list's order shows only once its items are edited.
fn open_counts<'a>(dues: impl Iterator<Item = Unmerged<'a>>) -> HashMap<(usize, bool), usize> {
    let mut counts = HashMap::default();
    for due in dues.filter(|due| due.state() != MergeState::Expression) {
        *counts
            .entry((due.causes()[0], due.is_reordering()))
            .or_default() += 1;
    }
    counts
}

/// `made` compares our old files with the new, and `after` is what is due with the new.
pub fn verify(
    pass: &Pass<'_>,
    scope: &Scope<'_>,
    made: &Comparison<'_>,
    after: &[Unmerged<'_>],
) -> Vec<VerifyError> {
    let (open_before, open_after) = (
        open_counts(pass.decisions.iter().map(|(due, _)| *due)),
        open_counts(after.iter().copied()),
    );
    let mut by_cause = HashMap::<(usize, bool), Vec<usize>>::default();
    // A text that keeps our side of a conflict stays in conflict.
    let keeps_ours = |due: &Unmerged<'_>| {
        due.state() == MergeState::Conflict
            && scope.take.is_some_and(|(winner, _)| winner == Winner::Ours)
    };
    for (due, edit) in pass
        .edits()
        .filter(|(due, _)| !keeps_ours(due) && due.state() != MergeState::Expression)
    {
        by_cause
            .entry((due.causes()[0], due.is_reordering()))
            .or_default()
            .push(edit);
    }
    by_cause.retain(|cause, edits| {
        open_after.get(cause).unwrap_or(&0) + edits.len() > open_before[cause]
    });
    // Branches that read the same are one form until the first is edited, and then the next has its turn.
    let forms = |due: Unmerged<'_>| {
        if let Unmerged::Field(pending) = due {
            pending.pair.new.len()
        } else {
            1
        }
    };
    let forms_before: HashMap<usize, usize> = pass
        .edits()
        .map(|(due, _)| (due.causes()[0], forms(due)))
        .collect();
    let is_next_branch = |due: &&Unmerged<'_>| {
        due.state() == MergeState::Missed
            && forms_before
                .get(&due.causes()[0])
                .is_some_and(|it| *it < forms(**due))
    };
    after
        .iter()
        .filter(is_next_branch)
        .for_each(|due| _ = by_cause.remove(&(due.causes()[0], due.is_reordering())));
    let mut blamed: Vec<Vec<usize>> = by_cause.into_values().collect();
    blamed.sort();

    // One edit of an anchor, a helper or a variable may carry in several of upstream's changes.
    let mut allowances = HashMap::<&Identity, Allowance<'_>>::default();
    let is_carried_in = |due: &Unmerged<'_>| {
        due.state() == MergeState::Missed
            && !open_after.contains_key(&(due.causes()[0], due.is_reordering()))
    };
    let alongside = pass.refused().filter(is_carried_in).map(|due| (due, None));
    for (due, edit) in pass
        .edits()
        .map(|(due, edit)| (due, Some(edit)))
        .chain(alongside)
    {
        allowances
            .entry(&due.object().identity)
            .or_default()
            .add(due, edit);
    }
    let (splices, nothing) = (SpliceIndex::new(&pass.splices), Allowance::default());
    let allowance = |identity: &Identity| allowances.get(identity).unwrap_or(&nothing);
    for pair in &made.pairs {
        let allowance = allowance(&pair.old[0].identity);
        // What was removed may have been taken for a new object under another name.
        let is_gone =
            |pair: &Pair<'_>| allowance.is_removed && pair.new[0].identity != pair.old[0].identity;
        let is_stray =
            |it: &&Difference<'_>| !allowance.allows(it) && !follows(it, &pair.old[0], pass, scope);
        for stray in pair
            .differences
            .iter()
            .filter(|it| !is_gone(pair) && is_stray(it))
        {
            let at_node = splices.edits_in(stray.old);
            let candidates = [
                &at_node[..],
                allowance.edits_at(&stray.path).unwrap_or_default(),
                &allowance.edits,
            ];
            blamed.push(
                candidates
                    .into_iter()
                    .find(|edits| !edits.is_empty())
                    .unwrap_or_default()
                    .to_vec(),
            );
        }
    }
    for lost in made.removed.iter().map(|family| &family[0]) {
        let allowance = allowance(&lost.identity);
        let is_renamed = ["metadata.name", "metadata.namespace", "kind", "apiVersion"]
            .iter()
            .any(|keys| allowance.edits_at(&Path::of(keys)).is_some());
        blamed.extend(
            (!allowance.is_removed && !is_renamed)
                .then(|| [splices.edits_in(lost.root()), allowance.edits.clone()].concat()),
        );
    }
    let planned = pass.edits().filter(|(due, _)| due.path().is_root());
    let gain: isize = planned
        .map(|(due, _)| {
            if due.change() == Change::Removed {
                1
            } else {
                -1
            }
        })
        .sum();
    let is_count_off = made.added.len() as isize - made.removed.len() as isize != gain;
    blamed.extend((is_count_off && blamed.is_empty()).then(Vec::new));
    blamed
        .into_iter()
        .map(|edits| VerifyError { edits, why: None })
        .collect()
}

/// Whether a difference in one of our objects only follows from a planned one: a chart's checksum of another object,
/// or a further use of a value that was changed, such as a version label, where upstream does not keep the old text.
fn follows(made: &Difference<'_>, object: &Object, pass: &Pass<'_>, scope: &Scope<'_>) -> bool {
    let (old, new) = (made.old, made.new);
    let is_digest = |node: Node<'_>| {
        node.text().len() >= 40 && node.text().bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    if is_digest(old)
        && is_digest(new)
        && new.parent().is_some_and(|map| map.name() == "annotations")
    {
        return new.is_computed_by_chart();
    }
    let is_kept_upstream = || {
        let mut pairs = scope
            .comparison
            .pairs
            .iter()
            .filter(|pair| pair.new[0].identity == object.identity);
        pairs.any(|pair| {
            pair.old[0]
                .root()
                .descendants()
                .any(|it| it.name() == old.name() && it.is(old.text()))
        })
    };
    let reassigned =
        pass.assigned
            .iter()
            .fold(old.text().to_owned(), |text, (was, now)| {
                match text == new.text() {
                    true => text,
                    false => text.replace(was, now),
                }
            });
    made.change == Change::Changed
        && old.text() != new.text()
        && reassigned == new.text()
        && !made.path.is_under("metadata.name")
        && made.path.keys().all(|key| key != "selector")
        && !is_kept_upstream()
}

/// Merging by lines must not leave JSON with a comma too few or too many.
fn is_json(text: &str) -> bool {
    let filled = || {
        hole::pieces(text)
            .into_iter()
            .map(|piece| {
                if let hole::Piece::Literal(text) = piece {
                    text
                } else {
                    "0"
                }
            })
            .collect::<String>()
    };
    text.trim_start().starts_with('{')
        && serde_json::from_str::<serde::de::IgnoredAny>(&filled()).is_ok()
}
