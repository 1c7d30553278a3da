//! Compares upstream's objects with the parts of our objects that hold them, such as a Deployment
//! with its entry in a ClusterServiceVersion.
//!
//! Each object of the base that ours seems to have dropped is looked for in the objects that only
//! ours has. The part that is found is compared with the base's object and with upstream's, as if
//! it stood alone.
//!
//! Ours is the user's copy of upstream, and the base is the release of upstream that it last followed. The outer object
//! is called the holder.

use foldhash::HashMap;

use super::holders::{self, Extent, Match, Source};
use crate::diff::address::address;
use crate::diff::comparison::{Comparison, Pair};
use crate::diff::context::Context;
use crate::diff::counterparts::Counterparts;
use crate::diff::delta::Delta;
use crate::diff::fields::walk::{Trail, Walk};
use crate::diff::rbac::{Grant, Granted};
use crate::finding::Change;
use crate::model::{Bundle, Document, Family, Node, Object, Path, Shape};
use crate::yaml::Id;

/// The objects that ours holds inside others, by the address of the base's version.
pub type HeldObjects<'a> = HashMap<usize, Held<'a>>;

/// One of upstream's objects, and the part of our holder that corresponds to it.
pub struct Held<'a> {
    pub(super) source: Source<'a>,
    /// The part of the holder.
    pub(super) node: Node<'a>,
    /// From the holder to `node`.
    pub path: Path,
    pub(super) extent: Extent,
    pub(super) base_to_ours: Pair<'a>,
    /// `None` where upstream has removed the object.
    pub(super) upstream_to_ours: Option<Pair<'a>>,
    /// Every object that this part corresponds to, including `source`. One list of ours may hold the rules of several
    /// roles.
    pub sources: Vec<Source<'a>>,
    /// What the other roles in `sources` grant upstream.
    other_roles: Vec<Granted<'a>>,
}

/// Finds the base's objects that ours holds inside others, and compares them.
pub fn find<'a>(
    base_to_upstream: &Comparison<'a>,
    base_to_ours: &Comparison<'a>,
    base: &Bundle,
    context: &Context<'a>,
) -> HeldObjects<'a> {
    if base_to_ours.removed.is_empty() {
        return HeldObjects::default();
    }
    let slots = holders::slots(&base_to_ours.added);
    if slots.is_empty() {
        return HeldObjects::default();
    }

    let mut upstream_by_base = HashMap::default();
    for pair in &base_to_upstream.pairs {
        upstream_by_base.insert(address(&pair.old[0]), pair.new);
    }

    let mut all = Vec::new();
    for &in_base in &base_to_ours.removed {
        let upstream = upstream_by_base.get(&address(&in_base[0])).copied();
        let source = Source {
            base: &in_base[0],
            upstream: upstream.map(|family| &family[0]),
        };
        let Some(found) = holders::find(source, base, &slots) else {
            continue;
        };

        all.push(Held {
            source,
            node: found.slot.node,
            path: found.slot.holder[0].path_of(found.slot.node),
            extent: found.slot.extent,
            base_to_ours: compare_with_part(in_base, found, context),
            upstream_to_ours: upstream.map(|upstream| compare_with_part(upstream, found, context)),
            sources: Vec::new(),
            other_roles: Vec::new(),
        });
    }

    link_shared_parts(&mut all);
    all.into_iter()
        .map(|held| (address(held.source.base), held))
        .collect()
}

/// Tells each held object about the others that the same part corresponds to.
fn link_shared_parts<'a>(all: &mut [Held<'a>]) {
    let mut sources_by_part: HashMap<_, Vec<Source<'a>>> = HashMap::default();
    for held in all.iter() {
        sources_by_part
            .entry(held.part_key())
            .or_default()
            .push(held.source);
    }

    for held in all {
        held.share_with(&sources_by_part[&held.part_key()]);
    }
}

/// Compares the base's or upstream's object with the part of ours that holds it. The paths of the
/// differences start at that part.
fn compare_with_part<'a>(old: Family<'a>, found: Match<'a>, context: &Context<'a>) -> Pair<'a> {
    let delta = walk_part(&old[0], found.slot.node, found.slot.extent, context);

    let mut counterparts = Counterparts::default();
    counterparts.extend(&delta.matches);

    Pair {
        old,
        new: found.slot.holder,
        differences: delta.differences,
        bindings: delta.bindings,
        is_same_template: false,
        is_doubtful: found.is_doubtful,
        counterparts,
        by_form: Vec::new(),
        left_to_holes: delta.left_to_holes,
        changed_forms: None,
    }
}

/// Walks as much of an object as the part spells out.
fn walk_part<'a>(
    object: &'a Object,
    part: Node<'a>,
    extent: Extent,
    context: &Context<'a>,
) -> Delta<'a> {
    let shape = Shape::of(object, context.crds.schema_of(object));
    let mut walk = Walk {
        context,
        old: object,
        new: object,
        is_same_template: false,
        path: Vec::new(),
        delta: Delta::default(),
    };

    let Some(key) = extent.field() else {
        walk.node(object.root(), part, shape);
        return walk.delta;
    };

    // Rules that cannot be compared as grants are compared as any other list is.
    let is_compared = extent == Extent::Rules && walk.grants(object.root(), part);
    if !is_compared {
        walk.below(Trail::Key(key), |walk| {
            walk.node(object.at(key), part.get(key), shape.field(key));
        });
    }
    walk.delta
}

impl<'a> Held<'a> {
    /// Whether another of upstream's roles, which the same rules of ours correspond to, has this grant.
    pub(super) fn is_needed_by_other_role(&self, grant: Grant<'_>) -> bool {
        any_spells_out(&self.other_roles, grant)
    }

    /// A map key that is the same for the objects which one part corresponds to.
    fn part_key(&self) -> (*const Document, Id) {
        (std::ptr::from_ref(self.node.document()), self.node.id())
    }

    /// Notes all objects that this part corresponds to. What the other roles among them grant no longer counts as ours
    /// alone.
    fn share_with(&mut self, sources: &[Source<'a>]) {
        self.sources = sources.to_vec();

        for other in sources {
            if !std::ptr::eq(other.base, self.source.base)
                && let Some(role) = other.upstream
                && let Some(granted) = Granted::by(role.at("rules"))
            {
                self.other_roles.push(granted);
            }
        }

        let Some(upstream_to_ours) = &mut self.upstream_to_ours else {
            return;
        };
        upstream_to_ours.differences.retain_mut(|difference| {
            let grants = &mut difference.grants;
            if difference.change != Change::Added || grants.is_empty() {
                return true;
            }

            grants.retain(|grant| !any_spells_out(&self.other_roles, *grant));
            !grants.is_empty()
        });
    }
}

fn any_spells_out(roles: &[Granted<'_>], grant: Grant<'_>) -> bool {
    roles.iter().any(|role| role.spells_out(grant))
}
