//! Lint judges each object as if it were created. The server asks less of an update to a custom resource.

use super::{Inputs, check_object};
use crate::catalog::{KubeVersion, VersionSet};
use crate::finding::{Finding, Severity};
use crate::model::{Bundle, Crds, Node, Object};
use crate::validate::cel::{self, FAILED_RULE};
use crate::validate::{DUPLICATE_ENTRY, INVALID_VALUE, MISSING_FIELD, WRONG_TYPE};

/// From this version on, validation ratchets: an update may keep a stored value that the CRD no longer takes.
const RATCHETS: KubeVersion = KubeVersion::new(30);

/// The objects that ours are applied over.
#[derive(Clone, Copy)]
pub enum Stored<'a> {
    /// At an earlier commit.
    Ours(&'a Bundle),
    /// An invalid value of upstream's was stored only if its own CRD took it.
    Upstream(&'a Bundle),
}

impl Stored<'_> {
    /// Makes warnings of the errors that only a create would have.
    pub fn excuse(self, findings: &mut [Finding], inputs: &Inputs<'_>) {
        let (Self::Ours(stored) | Self::Upstream(stored)) = self;
        let rules = [
            INVALID_VALUE,
            WRONG_TYPE,
            MISSING_FIELD,
            DUPLICATE_ENTRY,
            FAILED_RULE,
        ];
        let own_crds = std::cell::LazyCell::new(|| Crds::new(&[stored]));
        for finding in findings
            .iter_mut()
            .filter(|it| it.severity == Severity::Error && rules.contains(&it.rule))
        {
            let Some(identity) = finding
                .object
                .clone()
                .filter(|_| !finding.path.is_under("metadata"))
            else {
                continue;
            };
            let mut forms = inputs
                .bundle
                .matching(identity.key())
                .filter(|form| form.identity == identity);
            let Some(new) = forms
                .next()
                .filter(|new| new.api.is_none() && forms.next().is_none())
            else {
                continue;
            };
            let old = stored
                .matching(identity.key())
                .find(|old| old.identity.version() == identity.version());
            let Some((old, schema)) = old.zip(inputs.crds.schema_of(new)) else {
                continue;
            };
            let was_taken = || match self {
                Self::Ours(_) => true,
                Self::Upstream(_) => {
                    let found =
                        check_object(old, &Inputs::new(stored, &own_crds, inputs.settings)).found;
                    own_crds.schema_of(old).is_some()
                        && found
                            .iter()
                            .all(|it| it.severity != Severity::Error || !rules.contains(&it.rule))
                }
            };
            let ratchets = inputs
                .versions(new)
                .is_some_and(|it| VersionSet::since(RATCHETS).covers(it));
            let judged = finding.node.map(|id| Node::new(&new.document, id));
            if finding.rule == FAILED_RULE && !cel::fails_whatever_the_status(new, schema, finding)
            {
                finding.downgrade("unless the stored status satisfies it");
            } else if ratchets
                && judged.is_some_and(|node| is_unchanged(node, [old, new], schema))
                && was_taken()
            {
                finding.downgrade("an update may keep it as it is stored, but a create is refused");
            }
        }
    }
}

/// The server matches list items by their keys. Of a list with none, it can only tell whether all of it is the same.
fn is_unchanged(node: Node<'_>, [old, new]: [&Object; 2], mut schema: Node<'_>) -> bool {
    let mut way: Vec<Node<'_>> = std::iter::successors(Some(node), |node| node.parent()).collect();
    way.retain(|step| step.id() > new.root().id());
    let (mut was, mut now) = (old.root(), new.root());
    for step in way.into_iter().rev() {
        let keys = schema.get("x-kubernetes-list-map-keys");
        let has_its_keys = |item: &Node<'_>| {
            keys.strings().all(|key| {
                item.find(key).map(Node::fingerprint) == step.find(key).map(Node::fingerprint)
            })
        };
        let (counterpart, below) = match step.key() {
            Some(key) => (
                was.find(key.text()),
                schema
                    .get("properties")
                    .find(key.text())
                    .unwrap_or(schema.get("additionalProperties")),
            ),
            None if keys.len() == 0 => break,
            None => (was.items().find(has_its_keys), schema.get("items")),
        };
        let Some(counterpart) = counterpart else {
            return false;
        };
        (was, now, schema) = (counterpart, step, below);
    }
    was.fingerprint() == now.fingerprint()
}
