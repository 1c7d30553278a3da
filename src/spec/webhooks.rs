//! Holds the manifests' admission webhooks against the spec's.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::model::{Webhook, webhook_type};
use super::verdict::{Verdict, contradiction};
use crate::finding::{Change, Drift, Finding, Side};
use crate::model::{Bundle, Identity, Node, Object, pattern};
use crate::template::hole;
use crate::text::closest;

/// The search for a similar name reads every webhook, so only this many entries get one.
const MOST_SEARCHES: usize = 50;

#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub object: &'a Object,
    pub node: Node<'a>,
}

impl<'a> Declared<'a> {
    pub fn all(bundle: &'a Bundle) -> impl Iterator<Item = Self> {
        let configurations = bundle
            .objects()
            .iter()
            .filter(|object| object.is_webhook_configuration());
        let all = configurations.flat_map(|object| {
            object
                .at("webhooks")
                .items()
                .map(move |node| Self { object, node })
        });
        all.filter(|webhook| !webhook.name().is_empty())
    }

    pub fn name(self) -> &'a str {
        self.node.get("name").text()
    }

    pub fn is_mutating(self) -> bool {
        self.object.kind().starts_with("Mutating")
    }

    /// The node that gives the path, and the path if it is known.
    pub fn path(self) -> (Node<'a>, Option<&'a str>) {
        let (url, path) = (
            self.node.at("clientConfig.url"),
            self.node.at("clientConfig.service.path"),
        );
        match url.exists() {
            true => (
                url,
                url.str().map(|url| {
                    url.match_indices('/')
                        .nth(2)
                        .map_or("/", |(at, _)| &url[at..])
                }),
            ),
            false if path.is_empty() => (path, Some("/")),
            false => (path, path.exists().then(|| path.text())),
        }
    }

    fn contradiction(self, entry: &Webhook) -> Option<Finding> {
        let (mut node, path) = self.path();
        let mut faults = Vec::new();
        if self.is_mutating() != entry.is_mutating {
            let [actual, wanted] = [self.is_mutating(), entry.is_mutating].map(webhook_type);
            faults.push(format!("is {actual}, and the spec says {wanted}"));
            node = self.node.get("name");
        }
        if let Some(path) = path.filter(|path| !pattern::may_equal(path, &entry.path)) {
            faults.push(format!(
                "has the path {path}, and the spec says {}",
                entry.path
            ));
        }
        let message = || format!("webhook {} {}", entry.name, faults.join("; it "));
        (!faults.is_empty()).then(|| contradiction(self.object, node, &entry.place, message()))
    }
}

pub struct Webhooks<'a> {
    all: Vec<Declared<'a>>,
    by_name: HashMap<&'a str, Vec<Declared<'a>>>,
    named_by_holes: Vec<Declared<'a>>,
    /// Whether a template may add webhooks that kcheck cannot see.
    is_open: bool,
    claimed: HashSet<(&'a str, bool)>,
    searches: usize,
}

impl<'a> Webhooks<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let all: Vec<_> = Declared::all(bundle).collect();
        let mut by_name = HashMap::<_, Vec<_>>::default();
        all.iter()
            .for_each(|webhook| by_name.entry(webhook.name()).or_default().push(*webhook));
        let named_by_holes = all
            .iter()
            .copied()
            .filter(|webhook| hole::has_holes(webhook.name()))
            .collect();
        let is_open = bundle
            .objects()
            .iter()
            .any(|object| object.is_webhook_configuration() && object.at("webhooks").is_open());
        Self {
            all,
            by_name,
            named_by_holes,
            is_open,
            claimed: HashSet::default(),
            searches: 0,
        }
    }

    pub fn check(&mut self, entry: &Webhook, verdict: &mut Verdict) {
        let subject = format!("{} webhook {}", webhook_type(entry.is_mutating), entry.name);
        let fitting = self
            .named_by_holes
            .iter()
            .filter(|webhook| pattern::may_equal(webhook.name(), &entry.name));
        let candidates = self
            .by_name
            .get(entry.name.as_str())
            .into_iter()
            .flatten()
            .chain(fitting);
        let best = candidates
            .map(|webhook| (*webhook, webhook.contradiction(entry)))
            .min_by_key(|(webhook, fault)| {
                let is_claimed = self
                    .claimed
                    .contains(&(webhook.name(), webhook.is_mutating()));
                (
                    fault.is_some(),
                    webhook.is_mutating() != entry.is_mutating,
                    is_claimed,
                )
            });
        if let Some((webhook, fault)) = best {
            self.claimed.insert((webhook.name(), webhook.is_mutating()));
            return verdict.found(subject, &entry.place, fault.into_iter().collect());
        }
        let message = format!("the spec lists the {subject}, and the manifests lack it");
        let Some(finding) = verdict.missing(subject, &entry.place, message) else {
            return;
        };
        if self.is_open {
            finding.downgrade("unless a template adds it");
        }
        let kind = if entry.is_mutating {
            "MutatingWebhookConfiguration"
        } else {
            "ValidatingWebhookConfiguration"
        };
        finding.object = Some(Arc::new(Identity {
            api_version: "admissionregistration.k8s.io/v1".into(),
            kind: kind.into(),
            namespace: String::new(),
            name: entry.name.clone(),
        }));
        if let Some((near, how)) = self.near_miss(entry) {
            finding.related(
                near.node.get("name").place(),
                format!("{} {how}", near.name()),
            );
        }
    }

    fn near_miss(&mut self, entry: &Webhook) -> Option<(Declared<'a>, &'static str)> {
        self.searches += 1;
        (self.searches <= MOST_SEARCHES).then_some(())?;
        if let Some(webhook) = self
            .all
            .iter()
            .find(|webhook| webhook.path().1 == Some(&entry.path))
        {
            return Some((*webhook, "has the same path"));
        }
        let name = closest(&entry.name, self.by_name.keys().copied())?;
        Some((*self.by_name.get(name)?.first()?, "has a similar name"))
    }

    pub fn unlisted(self) -> impl Iterator<Item = Drift> {
        let mut seen = self.claimed;
        self.all.into_iter().filter(move |webhook| seen.insert((webhook.name(), webhook.is_mutating()))).map(
            |webhook| {
                let value = json!({"name": hole::display(webhook.name()), "path": webhook.path().1.map(hole::display)});
                Drift {
                    change: Change::Added,
                    object: Arc::clone(&webhook.object.identity),
                    path: webhook.object.path_of(webhook.node),
                    upstream: None,
                    ours: Some(Side { value, place: webhook.node.get("name").place() }),
                    accepted: false,
                    unit: None,
                }
            },
        )
    }
}
