//! Where one of the user's objects may differ from what it was, once a pass (a round of edits) has edited it.
//!
//! Each planned change allows differences at, above and below its path. The path is widened where a comparison may
//! report the same edit elsewhere, such as at another index of a list. Within those paths, a role may differ only by
//! the planned grants (single RBAC permissions), and a text that was JSON must stay JSON.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::de::IgnoredAny;

use crate::diff::rbac::{self, Grant};
use crate::diff::{Difference, UnmergedField};
use crate::model::{Path, Step};
use crate::sync::unmerged::Unmerged;
use crate::template::hole::{self, Piece};

/// The fields that say which object a manifest is.
const IDENTITY_FIELDS: [&str; 4] = ["metadata.name", "metadata.namespace", "kind", "apiVersion"];

/// What a pass may change in one object.
#[derive(Default)]
pub struct Allowance<'a> {
    /// The numbers of all the edits that were made for the object.
    pub edits: Vec<usize>,
    /// Whether the whole object is to be removed.
    pub is_removed: bool,
    /// The paths that may differ, each with the numbers of the edits there.
    paths: BTreeMap<Path, Vec<usize>>,
    /// The grants that a role is to gain or lose.
    grants: Vec<Grant<'a>>,
    /// The paths at which upstream's value is not JSON, so that ours need not stay JSON.
    non_json_paths: HashSet<Path>,
}

impl<'a> Allowance<'a> {
    /// Allows one change. `edit` is `None` if an edit for another change has carried it in.
    pub fn add(&mut self, unmerged: Unmerged<'a>, edit: Option<usize>) {
        if let Some(edit) = edit {
            self.edits.push(edit);
        }

        match unmerged {
            Unmerged::Field(field) => self.add_field(field, edit),
            Unmerged::RemovedObject(_) => self.is_removed = true,
            Unmerged::NewObject(_) => {}
        }

        if let Some(place) = unmerged.bundle_place() {
            for entry in &place.entries {
                self.add_path(without_indexes(&place.holder.path_of(entry.list())), edit);
            }
        }
    }

    fn add_field(&mut self, field: &UnmergedField<'a>, edit: Option<usize>) {
        let difference = &field.upstream_to_ours;

        self.grants.extend(&field.grants);
        if !is_json(difference.old.text()) {
            self.non_json_paths.insert(difference.path.clone());
        }

        let path = stable_path(field);

        // A Secret's value may be under `data` or `stringData`.
        let is_secret = difference.old.is_secret() || difference.new.is_secret();
        if is_secret && !path.is_root() {
            self.add_path(in_section(&path, "data"), edit);
            self.add_path(in_section(&path, "stringData"), edit);
        }

        self.add_path(field.in_our_names(&path), edit);

        // An item whose key changes goes by its old key and by its new one, so all of its list may differ.
        if let [list @ .., Step::Item(_), Step::Key(key)] = &path.0[..]
            && matches!(&key[..], "containerPort" | "port" | "protocol")
        {
            let list = Path(list.to_vec());
            self.add_path(field.in_our_names(&list), edit);
        }

        self.add_path(path, edit);
    }

    fn add_path(&mut self, path: Path, edit: Option<usize>) {
        let edits = self.paths.entry(path).or_default();
        if let Some(edit) = edit {
            edits.push(edit);
        }
    }

    /// The edits of the first allowed path at or below `path`, or else of the outermost above it. `None` if nothing may
    /// differ there.
    pub fn edits_at(&self, path: &Path) -> Option<&[usize]> {
        if let Some((next, edits)) = self.paths.range(path..).next()
            && next.starts_with(path)
        {
            return Some(edits);
        }

        for length in 0..path.0.len() {
            let above = Path(path.0[..length].to_vec());
            if let Some(edits) = self.paths.get(&above) {
                return Some(edits);
            }
        }
        None
    }

    /// Whether the object may have another name, namespace, kind or API version after the pass.
    pub fn may_change_identity(&self) -> bool {
        IDENTITY_FIELDS
            .iter()
            .any(|keys| self.edits_at(&Path::of(keys)).is_some())
    }

    /// Whether a difference between the object and its edited self was planned.
    pub fn allows(&self, difference: &Difference<'_>) -> bool {
        if self.edits_at(&difference.path).is_none() || self.breaks_json(difference) {
            return false;
        }

        let mut changed_grants = difference.grants.iter();
        self.grants.is_empty() || changed_grants.all(|grant| self.allows_grant(grant))
    }

    fn allows_grant(&self, grant: &Grant<'_>) -> bool {
        self.grants
            .iter()
            .any(|planned| rbac::may_equal(planned, grant))
    }

    /// Whether a text is no longer JSON, as when a merge by lines leaves a comma too few or too many.
    fn breaks_json(&self, difference: &Difference<'_>) -> bool {
        is_json(difference.old.text())
            && !is_json(difference.new.text())
            && !self.non_json_paths.contains(&difference.path)
    }
}

/// The start of a field's path that an edit leaves as it is. It ends before the first list index, since positions
/// shift. For grants it is just `rules`, since rules regroup.
fn stable_path(field: &UnmergedField<'_>) -> Path {
    let mut path = without_indexes(&field.upstream_to_ours.path);

    if !field.grants.is_empty() {
        path.0.truncate(1);
    }
    path
}

/// The part of a path before its first list index.
fn without_indexes(path: &Path) -> Path {
    let steps = path.0.iter();
    let before_index = steps.take_while(|step| !matches!(step, Step::Index(_)));
    Path(before_index.cloned().collect())
}

/// A path into a Secret with another first key: `data.token` becomes `stringData.token`.
fn in_section(path: &Path, section: &str) -> Path {
    let mut steps = vec![Step::Key(section.to_owned())];
    steps.extend_from_slice(&path.0[1..]);
    Path(steps)
}

/// Whether a text is a JSON object once each of its holes, the markers for template expressions, is filled with a
/// number.
fn is_json(text: &str) -> bool {
    if !text.trim_start().starts_with('{') {
        return false;
    }

    let mut filled = String::new();
    for piece in hole::pieces(text) {
        match piece {
            Piece::Literal(literal) => filled += literal,
            Piece::Hole(_) => filled += "0",
        }
    }
    serde_json::from_str::<IgnoredAny>(&filled).is_ok()
}
