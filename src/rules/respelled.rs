//! Finds what the server takes for a change of an immutable field, though the field means the same.
//!
//! The server compares what it stores. To it, items in another order are a change. So are JSON or YAML in a string that
//! is laid out anew, and a default that is spelled out where the server would have stored nothing.

use crate::catalog::Type;
use crate::diff::{Difference, Update, join};
use crate::finding::Change;
use crate::model::Node;
use crate::validate::cel::is_stored_only_if_written;

/// The changes under `field` that are not among the update's differences.
pub fn changes<'a>(update: &Update<'a>, field: &'a str) -> Vec<Difference<'a>> {
    let Some(api) = update.new.api.filter(|_| update.is_whole) else {
        return Vec::new();
    };

    let mut walk = Walk {
        kind: api.kind,
        changed: Vec::new(),
    };
    let (was, now) = (update.old.at(field), update.new.at(field));

    if field != "spec.completions" {
        let root = Type::Struct(api.schema());
        walk.compare(was, now, field.split('.').fold(root, type_of_field));
    } else if default_changes_completions(update) {
        walk.changed.push((was, now));
    }

    let mut changes = Vec::new();
    for (old, new) in walk.changed {
        let path = update.new.path_of(new);
        let is_known =
            |it: &Difference<'_>| it.path == path || !new.is_list() && it.path.overlaps(&path);

        if !update.differences.iter().any(is_known) {
            changes.push(Difference {
                change: Change::Changed,
                path,
                old,
                new,
                shown: None,
                grants: Vec::new(),
            });
        }
    }
    changes
}

/// A Job's `completions` defaults to 1 only while `parallelism` is unset too. An apply unsets `parallelism` only if the
/// old manifest had it. Otherwise the Job keeps the 1 that the server gave it.
fn default_changes_completions(update: &Update<'_>) -> bool {
    let (old, new) = (update.old.at("spec"), update.new.at("spec"));
    let (was, now) = (old.get("completions"), new.get("completions"));

    if was.is_absent() {
        let drops_parallelism =
            old.get("parallelism").is_known() && new.get("parallelism").is_absent();
        drops_parallelism && !now.is_unknown()
    } else {
        was.is_known() && now.is_absent() && old.get("parallelism").is_absent()
    }
}

struct Walk<'a> {
    kind: &'static str,
    /// The old and the new node of each change.
    changed: Vec<(Node<'a>, Node<'a>)>,
}

impl<'a> Walk<'a> {
    fn compare(&mut self, was: Node<'a>, now: Node<'a>, ty: Type) {
        if was.is_list() && now.is_list() {
            self.compare_lists(was, now, ty);
        } else if was.is_map() && now.is_map() {
            for (_, was, now) in join(was, now) {
                if self.is_added_or_dropped(was, now, ty) {
                    self.changed.push((was, now));
                } else {
                    self.compare(was, now, type_of_field(ty, now.name()));
                }
            }
        } else if let (Some(old_text), Some(new_text)) = (was.str(), now.str())
            && old_text != new_text
            && is_data(old_text)
            && is_data(new_text)
        {
            self.changed.push((was, now));
        }
    }

    fn compare_lists(&mut self, was: Node<'a>, now: Node<'a>, ty: Type) {
        if is_reordered(was, now) {
            if !self.ignores_order(now.name()) {
                self.changed.push((was, now));
            }
            return;
        }

        let item_type = match ty {
            Type::List(item) => *item,
            _ => Type::Any,
        };
        for (old_item, new_item) in was.items().zip(now.items()) {
            if old_item.get("name").text() == new_item.get("name").text() {
                self.compare(old_item, new_item, item_type);
            }
        }
    }

    fn ignores_order(&self, list: &str) -> bool {
        matches!(
            (self.kind, list),
            ("Pod", "tolerations" | "schedulingGates") | ("ResourceQuota", "scopes")
        )
    }

    /// Whether only one side has a field of `owner`, and the server stores it only where it is written.
    fn is_added_or_dropped(&self, was: Node<'_>, now: Node<'_>, owner: Type) -> bool {
        let written = match (was.is_absent(), now.is_absent()) {
            (true, false) => now,
            (false, true) => was,
            _ => return false,
        };

        match owner {
            Type::Struct(owner) => {
                let has_default = owner
                    .field(written.name())
                    .is_some_and(|it| it.default.is_some());
                has_default && is_stored_only_if_written(self.kind, owner, written)
            }
            _ => false,
        }
    }
}

fn type_of_field(owner: Type, name: &str) -> Type {
    match owner {
        Type::Struct(owner) => owner.field(name).map_or(Type::Any, |field| field.ty),
        _ => Type::Any,
    }
}

/// Whether two lists have the same items in another order.
fn is_reordered(was: Node<'_>, now: Node<'_>) -> bool {
    let [Some(mut old), Some(mut new)] = [was, now].map(item_identities) else {
        return false;
    };
    if old == new {
        return false;
    }

    old.sort_unstable();
    new.sort_unstable();
    old == new
}

/// For each item, a hash of its name or else of all of it. `None` if a hole decides one.
fn item_identities(list: Node<'_>) -> Option<Vec<u64>> {
    let mut identities = Vec::new();
    for item in list.items() {
        let identity = item.find("name").unwrap_or(item);
        if !identity.is_fully_known() {
            return None;
        }

        // One volume can be mounted at several paths.
        let mount_path = item.get("mountPath").fingerprint();
        identities.push(identity.fingerprint().wrapping_add(mount_path));
    }
    Some(identities)
}

fn is_data(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) || text.contains('\n') && text.contains(':')
}
