//! Looks for a component's managed resources, watched objects and finalizers in the manifests.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::fields;
use super::model::{Component, Name, Resource, Spec};
use super::run_time::RunTime;
use super::verdict::{Verdict, contradiction};
use crate::diff::whole_object;
use crate::finding::{Change, Drift};
use crate::model::{Identity, Object, pattern, without_hash_suffix};
use crate::outcome::Status;
use crate::rules::Inputs;
use crate::template::hole;
use crate::text::closest;

/// The search for a similar name reads every object of a kind, so only this many entries get one.
const MOST_SEARCHES: usize = 50;

pub struct Resources<'a, 'i> {
    inputs: &'a Inputs<'i>,
    run_time: RunTime<'a, 'i>,
    /// By kind, and name without kustomize's hash.
    by_name: HashMap<(&'a str, &'a str), Vec<&'a Object>>,
    with_holes: Vec<&'a Object>,
    /// The namespaces in which the spec lists each kind and name.
    listed: HashMap<(&'a str, &'a str), Vec<&'a str>>,
    claimed: HashSet<&'a Identity>,
    searches: usize,
}

pub fn is_workload(object: &Object) -> bool {
    object.pod().is_some() && object.kind() != "PodTemplate"
}

fn may_share_namespace(a: &str, b: &str) -> bool {
    a.is_empty() || b.is_empty() || pattern::may_equal(a, b)
}

impl<'a, 'i> Resources<'a, 'i> {
    pub fn new(spec: &'a Spec<'_>, inputs: &'a Inputs<'i>) -> Self {
        let (mut by_name, mut with_holes) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for object in inputs.bundle.objects() {
            match hole::has_holes(object.name()) || hole::has_holes(object.kind()) {
                true => with_holes.push(object),
                false => by_name
                    .entry((object.kind(), without_hash_suffix(object.name())))
                    .or_default()
                    .push(object),
            }
        }
        let mut listed = HashMap::<_, Vec<_>>::default();
        for Resource { identity, .. } in spec
            .components
            .iter()
            .flat_map(|component| &component.resources)
        {
            listed
                .entry((&*identity.kind, &*identity.name))
                .or_default()
                .push(&*identity.namespace);
        }
        let (run_time, claimed) = (RunTime::new(inputs), HashSet::default());
        Self {
            inputs,
            run_time,
            by_name,
            with_holes,
            listed,
            claimed,
            searches: 0,
        }
    }

    pub fn check(&mut self, component: &Component<'_>, verdict: &mut Verdict) {
        let mut own = Vec::new();
        for entry in &component.resources {
            own.extend(self.check_entry(entry, component, "the spec lists it", verdict));
        }
        for entry in &component.watched {
            let Identity {
                kind,
                namespace,
                name,
                ..
            } = &*entry.identity;
            let mut namespaces = self
                .listed
                .get(&(kind.as_str(), name.as_str()))
                .into_iter()
                .flatten();
            if !namespaces.any(|listed| may_share_namespace(listed, namespace)) {
                self.check_entry(entry, component, "a steady-state check watches it", verdict);
            }
        }
        own.retain(|object| object.at("metadata.finalizers").exists());
        component
            .finalizers
            .iter()
            .for_each(|finalizer| check_finalizer(finalizer, &own, verdict));
    }

    /// The objects that may have this kind and name, in any namespace.
    fn namesakes(&self, wanted: &Identity) -> Vec<&'a Object> {
        let by_name: &HashMap<(&str, &str), Vec<&'a Object>> = &self.by_name;
        let named = by_name
            .get(&(wanted.kind.as_str(), without_hash_suffix(&wanted.name)))
            .into_iter()
            .flatten();
        let fitting = self.with_holes.iter().filter(|object| {
            pattern::may_equal(object.kind(), &wanted.kind)
                && pattern::may_equal(object.name(), &wanted.name)
        });
        named.chain(fitting).copied().collect()
    }

    fn check_entry(
        &mut self,
        entry: &Resource<'_>,
        component: &Component<'_>,
        why: &str,
        verdict: &mut Verdict,
    ) -> Option<&'a Object> {
        let wanted = &entry.identity;
        let (here, elsewhere): (Vec<&Object>, Vec<&Object>) = self
            .namesakes(wanted)
            .iter()
            .partition(|object| may_share_namespace(object.namespace(), &wanted.namespace));
        let judged = here
            .iter()
            .map(|object| (*object, fields::contradictions(entry, object)));
        if let Some((object, contradictions)) =
            judged.min_by_key(|(_, contradictions)| contradictions.len())
        {
            self.claimed
                .extend(here.iter().map(|object| &*object.identity));
            verdict.found(wanted.to_string(), &entry.place, contradictions);
            return Some(object);
        }
        if let Some(evidence) = self.run_time.evidence(wanted, component) {
            verdict.record(
                wanted.to_string(),
                &entry.place,
                Status::RunTime,
                Some(evidence),
            );
            return None;
        }
        let lack = if wanted.kind == "Secret" {
            "no manifest holds or supplies it"
        } else {
            "the manifests lack it"
        };
        let finding = verdict.missing(
            wanted.to_string(),
            &entry.place,
            format!("{why}, and {lack}"),
        )?;
        finding.object = Some(Arc::clone(wanted));
        let moved = elsewhere
            .first()
            .map(|object| (*object, "is in another namespace"));
        let supplier = || self.inputs.suppliers().find(&wanted.kind, "", &wanted.name);
        let moved =
            moved.or_else(|| supplier().map(|object| (object, "supplies it in another namespace")));
        if let Some((near, how)) =
            moved.or_else(|| Some((self.similar(wanted)?, "has a similar name")))
        {
            finding.message += &format!("; {} {how}", near.identity);
            finding.related(
                near.at("metadata.name").place(),
                format!("{} {how}", near.identity),
            );
            self.claimed.insert(&near.identity);
        }
        None
    }

    fn similar(&mut self, wanted: &Identity) -> Option<&'a Object> {
        self.searches += 1;
        (self.searches <= MOST_SEARCHES).then_some(())?;
        let unlisted = self.inputs.bundle.objects().iter().filter(|object| {
            object.kind() == wanted.kind
                && !self.listed.contains_key(&(object.kind(), object.name()))
        });
        let misspelt = closest(&wanted.name, unlisted.clone().map(Object::name));
        let is_affixed =
            |name: &str| name.starts_with(&wanted.name) || name.ends_with(&wanted.name);
        unlisted
            .into_iter()
            .find(|object| misspelt.map_or(is_affixed(object.name()), |name| name == object.name()))
    }

    pub fn unlisted_workloads(&self) -> impl Iterator<Item = Drift> {
        let is_unlisted = |family: &&[Object]| {
            is_workload(&family[0])
                && !family
                    .iter()
                    .any(|form| self.claimed.contains(&*form.identity))
        };
        self.inputs
            .bundle
            .families()
            .filter(is_unlisted)
            .map(|family| whole_object(Change::Added, &family[0]))
    }
}

/// Manifests can only confirm a finalizer, or contradict it by spelling it differently.
fn check_finalizer(finalizer: &Name, own: &[&Object], verdict: &mut Verdict) {
    let Name { text, place } = finalizer;
    let subject = format!("finalizer {text}");
    let written = own.iter().flat_map(|object| {
        object
            .at("metadata.finalizers")
            .items()
            .map(move |node| (object, node))
    });
    let near = closest(text, written.clone().filter_map(|(_, node)| node.str()));
    match written
        .into_iter()
        .find(|(_, node)| near == Some(node.text()))
    {
        Some((_, node)) if node.is(text) => verdict.found(subject, place, Vec::new()),
        Some((object, node)) => {
            let message = format!(
                "the finalizer is {}, and the spec says {text:?}",
                node.show()
            );
            verdict.found(
                subject,
                place,
                vec![contradiction(object, node, place, message)],
            );
        }
        None => verdict.record(
            subject,
            place,
            Status::Unchecked,
            Some("not checkable from manifests".into()),
        ),
    }
}
