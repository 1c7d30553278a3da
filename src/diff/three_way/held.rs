//! Three-way comparison of upstream's objects that ours holds inside another object.
//!
//! The part of the holder is compared with the base's object and with upstream's, as if it stood alone. What it lacks
//! of upstream's changes is then due in the holder.

use foldhash::HashMap;

use super::changes::{MergeState, ThreeWay, UnmergedField};
use super::holders::{self, Extent, Match};
use crate::diff::address::address;
use crate::diff::comparison::{Comparison, Pair};
use crate::diff::context::Context;
use crate::diff::counterparts::Counterparts;
use crate::diff::delta::Delta;
use crate::diff::difference::Difference;
use crate::diff::fields::walk::{Trail, Walk};
use crate::diff::rbac::{self, Grant, Granted};
use crate::finding::Change;
use crate::model::{Bundle, Document, Family, Node, Object, Path, Shape};
use crate::yaml::Id;

/// One of upstream's objects, and the part of one of ours that stands for it.
pub struct Held<'a> {
    base: Family<'a>,
    /// Empty where upstream has removed it.
    upstream: Family<'a>,
    node: Node<'a>,
    /// From the holder to `node`.
    pub path: Path,
    extent: Extent,
    /// From the base to ours.
    own: Pair<'a>,
    /// From upstream to ours.
    now: Option<Pair<'a>>,
    /// Every object that this part stands for, itself included. One list of ours may hold the rules of several roles.
    pub sources: Vec<Source<'a>>,
    /// What upstream's other roles among them grant.
    shared: Vec<Granted<'a>>,
}

/// An object as it was in the base, and as it is upstream unless that has removed it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub base: &'a Object,
    pub upstream: Option<&'a Object>,
}

/// By the address of the base's object. `theirs` compares `base` with upstream, and `own` with ours.
pub fn find<'a>(
    theirs: &Comparison<'a>,
    own: &Comparison<'a>,
    base: &Bundle,
    context: &Context<'a>,
) -> HashMap<usize, Held<'a>> {
    let slots = if own.removed.is_empty() {
        Vec::new()
    } else {
        holders::slots(&own.added)
    };
    if slots.is_empty() {
        return HashMap::default();
    }

    let successors: HashMap<usize, Family<'a>> = theirs
        .pairs
        .iter()
        .map(|pair| (address(&pair.old[0]), pair.new))
        .collect();
    let mut all = Vec::new();
    for &was in &own.removed {
        let upstream = successors
            .get(&address(&was[0]))
            .copied()
            .unwrap_or_default();
        let versions: Vec<_> = was.first().into_iter().chain(upstream.first()).collect();
        let Some(found) = holders::find(&versions, base, &slots) else {
            continue;
        };
        all.push(Held {
            base: was,
            upstream,
            node: found.slot.node,
            path: found.slot.holder[0].path_of(found.slot.node),
            extent: found.slot.extent,
            own: compare(was, &found, context),
            now: (!upstream.is_empty()).then(|| compare(upstream, &found, context)),
            sources: Vec::new(),
            shared: Vec::new(),
        });
    }

    let mut sources = HashMap::<_, Vec<Source<'a>>>::default();
    for held in &all {
        let source = Source {
            base: &held.base[0],
            upstream: held.upstream.first(),
        };
        sources.entry(held.place()).or_default().push(source);
    }
    for held in &mut all {
        held.share_with(&sources[&held.place()]);
    }
    all.into_iter()
        .map(|held| (address(&held.base[0]), held))
        .collect()
}

/// The paths of its differences start at the held part.
fn compare<'a>(upstream: Family<'a>, found: &Match<'a>, context: &Context<'a>) -> Pair<'a> {
    let object = &upstream[0];
    let ours = found.slot.node;
    let shape = Shape::of(object, context.crds.schema_of(object));

    let delta = Delta::default();
    let mut walk = Walk {
        context,
        old: object,
        new: object,
        is_edited_copy: false,
        path: Vec::new(),
        delta,
    };
    let field = match found.slot.extent {
        Extent::Manifest => {
            walk.node(object.root(), ours, shape);
            None
        }
        Extent::Rules if walk.grants(object.root(), ours) => None,
        Extent::Rules => Some("rules"),
        Extent::Spec => Some("spec"),
    };
    if let Some(key) = field {
        walk.below(Trail::Key(key), |walk| {
            walk.node(object.at(key), ours.get(key), shape.field(key))
        });
    }

    let mut counterparts = Counterparts::default();
    counterparts.extend(&walk.delta.matches);
    Pair {
        old: upstream,
        new: found.slot.holder,
        differences: walk.delta.differences,
        bindings: walk.delta.bindings,
        is_edited_copy: false,
        is_doubtful: found.is_doubtful,
        counterparts,
        by_form: Vec::new(),
        left_to_holes: walk.delta.left_to_holes,
        changed_forms: None,
    }
}

impl<'a> Held<'a> {
    fn place(&self) -> (*const Document, Id) {
        (std::ptr::from_ref(self.node.document()), self.node.id())
    }

    /// Takes out of our surplus what the other roles in the same rules still need.
    fn share_with(&mut self, sources: &[Source<'a>]) {
        self.sources = sources.to_vec();
        for other in sources
            .iter()
            .filter(|source| !std::ptr::eq(source.base, &self.base[0]))
        {
            self.shared.extend(
                other
                    .upstream
                    .and_then(|role| Granted::by(role.at("rules"))),
            );
        }

        let Some(now) = &mut self.now else { return };
        now.differences.retain_mut(|difference| {
            if difference.change != Change::Added || difference.grants.is_empty() {
                return true;
            }
            difference
                .grants
                .retain(|grant| !self.shared.iter().any(|other| other.spells_out(*grant)));
            !difference.grants.is_empty()
        });
    }

    /// What only ours has, once upstream has removed the object: the held part, or the role's grants in each rule.
    fn leftovers(&self) -> Vec<Difference<'a>> {
        let gap = self.base[0].root().lacking("");
        let removed = |ours: Node<'a>, grants| {
            let path = self.own.new[0].path_of(ours);
            Difference {
                change: Change::Added,
                path,
                old: gap,
                new: ours,
                shown: None,
                grants,
            }
        };
        if self.extent != Extent::Rules {
            return vec![removed(self.node, Vec::new())];
        }

        let had: Vec<Grant<'a>> = self.base[0]
            .at("rules")
            .items()
            .flat_map(rbac::grants_of)
            .collect();
        let mut leftovers = Vec::new();
        for rule in self.node.get("rules").items() {
            let mut grants = rbac::grants_of(rule);
            grants.retain(|grant| {
                had.contains(grant) && !self.shared.iter().any(|other| other.spells_out(*grant))
            });
            if !grants.is_empty() {
                leftovers.push(removed(rule, grants));
            }
        }
        leftovers
    }
}

impl<'a> ThreeWay<'a> {
    /// Sorts the changes of an object that ours holds. `moved` compares the base with upstream.
    pub(super) fn add_changed_in_holder(&mut self, held: &'a Held<'a>, moved: &'a Pair<'a>) {
        let Some(now) = &held.now else { return };
        let first_pending = self.fields.len();
        let first_change = self.changes.len();
        self.add_changed(now, moved, Some(&held.own));

        for pending in &mut self.fields[first_pending..] {
            pending
                .difference
                .path
                .0
                .splice(..0, held.path.0.iter().cloned());
            pending.whole = None;
            pending.held = Some(held);
        }

        // The holder has no place for the rest of the object, such as its labels.
        let field = match held.extent {
            Extent::Manifest => return,
            Extent::Spec => "spec",
            Extent::Rules => "rules",
        };
        for change in &mut self.changes[first_change..] {
            change.is_in_dropped |= !change.difference.path.is_under(field);
        }
    }

    /// Notes what is left in its holder of an object that upstream removed, by the change with the number `cause`.
    pub(super) fn add_removed_from_holder(&mut self, held: &'a Held<'a>, cause: usize) {
        let is_edited = held.extent != Extent::Rules && !held.own.differences.is_empty();
        let verdict = if is_edited {
            MergeState::Conflict
        } else {
            MergeState::Missed
        };

        for difference in held.leftovers() {
            let change = Difference {
                path: difference.path.clone(),
                ..self.changes[cause].difference.clone()
            };
            let grants = difference.grants.clone();
            let pending = UnmergedField::new(verdict, &held.own, difference, change, vec![cause]);
            self.fields.push(UnmergedField {
                grants,
                held: Some(held),
                ..pending
            });
        }
    }
}
