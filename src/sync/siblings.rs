//! Chooses the object of ours (the user's copy of upstream) that a new object of upstream's is written after, and is
//! modelled on.
//!
//! The objects that both sides have are grouped by the kind and the file of upstream's version. A new object looks for
//! a group with its kind and its file, then with its kind, then with its file, and at last takes the group of all
//! objects. Within a file, the new object follows the same object as it does upstream.

use foldhash::HashMap;

use super::scope::Scope;
use crate::helm::CHART;
use crate::model::Object;
use crate::paths;

/// Our editable objects that have a counterpart upstream, in groups.
pub struct Siblings<'a> {
    /// Each group is sorted by `upstream_offset`.
    groups: HashMap<GroupKey<'a>, Vec<Member<'a>>>,
}

/// What upstream's objects in one group have in common. `None` matches any kind or file.
#[derive(PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    kind: Option<&'a str>,
    file: Option<&'a str>,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    /// Where upstream's object starts in its file.
    upstream_offset: u32,
    ours: &'a Object,
}

impl<'a> Siblings<'a> {
    pub fn new(scope: &Scope<'a>) -> Self {
        let mut groups: HashMap<GroupKey<'a>, Vec<Member<'a>>> = HashMap::default();

        for pair in &scope.comparison.pairs {
            let upstream = &pair.old[0];
            let ours = &pair.new[0];
            if !is_editable(ours, scope) {
                continue;
            }

            let member = Member {
                upstream_offset: upstream.root().span().start,
                ours,
            };

            // What a chart keeps in `crds/` or in a subchart is no model for other kinds.
            let is_only_for_its_kind = is_outside_templates(ours);
            for key in groups_of(upstream) {
                if key.kind.is_some() || !is_only_for_its_kind {
                    groups.entry(key).or_default().push(member);
                }
            }
        }

        for members in groups.values_mut() {
            members.sort_by_key(|member| member.upstream_offset);
        }
        Self { groups }
    }

    /// The object of ours that upstream's `new` object goes after. `None` if we have no object that may be edited.
    pub fn closest(&self, new: &'a Object, scope: &Scope<'a>) -> Option<&'a Object> {
        for key in groups_of(new) {
            let Some(members) = self.groups.get(&key) else {
                continue;
            };

            // Offsets can be compared only within one file.
            if key.file.is_some()
                && let Some(previous) = last_before(members, new)
            {
                return Some(previous.ours);
            }
            if let Some(last) = members.last() {
                return Some(last.ours);
            }
        }

        let mut only_ours = scope.comparison.added.iter().map(|family| &family[0]);
        only_ours.rfind(|ours| is_editable(ours, scope))
    }
}

/// The groups that an object of upstream's belongs to, from the narrowest to the widest.
fn groups_of(upstream: &Object) -> [GroupKey<'_>; 4] {
    let kind = Some(upstream.kind());
    let file = Some(&upstream.document.provenance.file().name[..]);

    [
        GroupKey { kind, file },
        GroupKey { kind, file: None },
        GroupKey { kind: None, file },
        GroupKey {
            kind: None,
            file: None,
        },
    ]
}

/// The last member that upstream's file has before the new object.
fn last_before<'a>(members: &[Member<'a>], new: &Object) -> Option<Member<'a>> {
    let offset = new.root().span().start;
    let count = members.partition_point(|member| member.upstream_offset < offset);
    members[..count].last().copied()
}

/// Whether an object can be added beside this object of ours. Nothing can be added beside the output of kustomize.
fn is_editable(ours: &Object, scope: &Scope<'_>) -> bool {
    if ours.is_built() && !is_from_chart(ours, scope) {
        return false;
    }
    scope.require_editable(ours.root()).is_ok()
}

/// Whether an object of ours is the output of a Helm chart.
pub fn is_from_chart(ours: &Object, scope: &Scope<'_>) -> bool {
    let Some(folder) = ours.document.provenance.build() else {
        return false;
    };
    (scope.has_file)(&format!("{folder}/{CHART}"))
}

/// Whether a chart builds this object from a file that is not in its own `templates` folder.
fn is_outside_templates(ours: &Object) -> bool {
    let provenance = &ours.document.provenance;
    let Some(chart_dir) = provenance.build() else {
        return false;
    };

    let templates = paths::absolute(chart_dir).join("templates");
    !paths::absolute(&provenance.file().name).starts_with(templates)
}
