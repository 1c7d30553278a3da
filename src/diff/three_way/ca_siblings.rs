//! Finds the siblings of each webhook that upstream adds: those of ours that call the same server.
//!
//! One server has one certificate, so a new webhook needs the CA that its siblings have, whatever upstream writes.
//! "Webhook" stands for all that the API server calls: admission and conversion webhooks, and aggregated APIs.
//!
//! The siblings serve twice. `sync` writes the new webhook as they are written. And once it is in ours, a CA that
//! differs from upstream's just as theirs does is no change that ours has missed.

use super::changes::{MergeState, ThreeWay, UnmergedField};
use crate::diff::comparison::Comparison;
use crate::diff::difference::Difference;
use crate::finding::Change;
use crate::model::{CA_INJECTORS, Node, Object, WebhookClient, pattern};

/// A webhook, and the object that it is in.
#[derive(Clone, Copy)]
pub struct Webhook<'a> {
    pub object: &'a Object,
    pub client: WebhookClient<'a>,
}

/// A field that says how a webhook gets its CA.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaField {
    Bundle,
    /// Only an APIService has it.
    SkipVerify,
    /// An annotation of the object, which asks a controller to fill in the bundle.
    Injector(&'static str),
}

/// One of our webhooks.
#[derive(Clone)]
pub struct Sibling<'a> {
    pub ours: Webhook<'a>,
    pub upstream: Option<Webhook<'a>>,
    /// The fields that we set, or leave out, in a way of our own.
    pub own_fields: Vec<CaField>,
}

/// A webhook of upstream's that ours is still to get.
#[derive(Clone)]
pub struct NewWebhook<'a> {
    pub upstream: Webhook<'a>,
    pub siblings: Vec<Sibling<'a>>,
    /// Whether some webhook of ours, to whichever server, has another caBundle than upstream gives it.
    pub ours_sets_bundles: bool,
}

impl CaField {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Bundle, Self::SkipVerify]
            .into_iter()
            .chain(CA_INJECTORS.map(Self::Injector))
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Bundle => "caBundle",
            Self::SkipVerify => "insecureSkipTLSVerify",
            Self::Injector(annotation) => annotation,
        }
    }
}

impl<'a> Webhook<'a> {
    fn all_in(object: &'a Object) -> impl Iterator<Item = Self> {
        object
            .webhook_clients()
            .into_iter()
            .map(move |client| Self { object, client })
    }

    pub fn get(self, field: CaField) -> Node<'a> {
        match field {
            CaField::Bundle | CaField::SkipVerify => self.client.config.get(field.key()),
            CaField::Injector(annotation) => self.object.annotation(annotation),
        }
    }

    fn namesake_in(self, object: &'a Object) -> Option<Self> {
        let exact = Self::all_in(object).find(|other| other.client.name == self.client.name);
        exact.or_else(|| {
            Self::all_in(object)
                .find(|other| pattern::may_equal(other.client.name, self.client.name))
        })
    }

    fn calls_same_server(self, other: Self) -> bool {
        let service = self.client.service();
        let other_service = other.client.service();
        if !service.exists() || !other_service.exists() {
            return self.host().is_some() && self.host() == other.host();
        }

        let name = service.get("name").text();
        let other_name = other_service.get("name").text();
        // A name that is all expression fits any Service, and so proves nothing.
        let is_named = name == other_name
            || pattern::literal_length(name) > 0 && pattern::may_equal(name, other_name);
        is_named
            && pattern::may_equal(
                service.get("namespace").text(),
                other_service.get("namespace").text(),
            )
    }

    fn host(self) -> Option<&'a str> {
        let (_, address) = self.client.config.get("url").text().split_once("://")?;
        address.split('/').next()
    }

    /// Whether it is this node, or lies below it.
    fn is_within(self, node: Node<'_>) -> bool {
        let mut ancestors = std::iter::successors(Some(self.client.config), |it| it.parent());
        node.is_written() && ancestors.any(|ancestor| ancestor.id() == node.id())
    }
}

impl<'a> Sibling<'a> {
    /// `webhook` is upstream's, so upstream's side of the sibling is the one that spells the server alike.
    fn is_sibling_of(&self, webhook: Webhook<'a>) -> bool {
        self.upstream
            .unwrap_or(self.ours)
            .calls_same_server(webhook)
    }
}

impl<'a> ThreeWay<'a> {
    /// Gives each new webhook its siblings, and settles the CA of those that ours has taken. `now` compares upstream
    /// with ours.
    pub(super) fn match_webhooks(&mut self, now: &'a Comparison<'a>) {
        let ours = self.our_webhooks(now);
        let ours_sets_bundles = ours
            .iter()
            .any(|it| it.own_fields.contains(&CaField::Bundle));
        let with_siblings = |upstream: Webhook<'a>| NewWebhook {
            upstream,
            siblings: ours
                .iter()
                .filter(|it| it.is_sibling_of(upstream))
                .cloned()
                .collect(),
            ours_sets_bundles,
        };

        self.settle(|pending| is_as_siblings_have_it(pending, &ours));

        for new in &mut self.new_objects {
            new.webhooks = Webhook::all_in(&new.upstream[0])
                .map(with_siblings)
                .collect();
        }
        for pending in &mut self.fields {
            let difference = &pending.difference;
            if difference.change == Change::Removed {
                let (upstream, _) = pending.pair.forms_of(Some(difference));
                let added =
                    Webhook::all_in(upstream).filter(|webhook| webhook.is_within(difference.old));
                pending.webhooks = added.map(with_siblings).collect();
            }
        }
    }

    fn our_webhooks(&self, now: &'a Comparison<'a>) -> Vec<Sibling<'a>> {
        let paired = now
            .pairs
            .iter()
            .map(|pair| (pair.new, (!pair.is_doubtful).then_some(&pair.old[0])));
        let unpaired = now.added.iter().map(|family| (*family, None));

        let mut webhooks = Vec::new();
        for (family, counterpart) in paired.chain(unpaired) {
            for ours in family.iter().flat_map(Webhook::all_in) {
                let upstream = counterpart.and_then(|object| ours.namesake_in(object));
                let own_fields = CaField::all()
                    .filter(|field| self.is_own(*field, ours, upstream))
                    .collect();
                webhooks.push(Sibling {
                    ours,
                    upstream,
                    own_fields,
                });
            }
        }
        webhooks
    }

    fn is_own(&self, field: CaField, ours: Webhook<'a>, upstream: Option<Webhook<'a>>) -> bool {
        let node = ours.get(field);
        let upstream_text = upstream.map_or("", |webhook| webhook.get(field).text());
        let differs = node.text() != upstream_text;
        let is_computed =
            field == CaField::Bundle && node.is_written() && node.is_computed_by_chart();
        if is_computed || differs && node.exists() && node.is_unknown() {
            return true;
        }
        differs && !self.is_still_to_follow(ours.object, node)
    }

    /// Whether a field of ours differs from upstream's only because a change of upstream's has not been taken.
    fn is_still_to_follow(&self, object: &Object, field: Node<'_>) -> bool {
        if self
            .removed_objects
            .iter()
            .any(|it| !it.is_changed && it.ours[0].identity == object.identity)
        {
            return true;
        }

        let path = object.path_of(field);
        self.fields.iter().any(|pending| {
            let is_upstreams_doing =
                pending.state == MergeState::Missed || pending.change.change == Change::Added;
            is_upstreams_doing
                && pending.pair.new[0].identity == object.identity
                && pending.difference.path.overlaps(&path)
        })
    }
}

/// Whether all that differs in a webhook that upstream added is a CA field, which ours has as a sibling does.
fn is_as_siblings_have_it<'a>(pending: &UnmergedField<'a>, ours: &[Sibling<'a>]) -> bool {
    if pending.change.change != Change::Added {
        return false;
    }

    let difference = &pending.difference;
    let (upstream_object, our_object) = pending.pair.forms_of(Some(difference));
    for upstream in
        Webhook::all_in(upstream_object).filter(|webhook| webhook.is_within(pending.change.new))
    {
        let Some(taken) = upstream.namesake_in(our_object) else {
            continue;
        };
        let fields = fields_in(difference, upstream);
        let has_alike = |sibling: &Sibling<'a>, field: &CaField| {
            sibling.own_fields.contains(field)
                && sibling.ours.get(*field).text() == taken.get(*field).text()
        };
        for sibling in ours.iter().filter(|it| it.is_sibling_of(upstream)) {
            if !fields.is_empty() && fields.iter().all(|field| has_alike(sibling, field)) {
                return true;
            }
        }
    }
    false
}

/// The CA fields of upstream's webhook that a difference is about. Empty if it is about anything else too.
fn fields_in(difference: &Difference<'_>, upstream: Webhook<'_>) -> Vec<CaField> {
    let node = difference.old;
    let mut fields = Vec::new();
    for field in CaField::all() {
        let value = upstream.get(field);
        let is_within = value
            .parent()
            .is_some_and(|parent| parent.id() == node.id());
        if node.is_written() && value.is_written() && (value.id() == node.id() || is_within) {
            fields.push(field);
        }
    }
    if node.len() > fields.len() {
        Vec::new()
    } else {
        fields
    }
}
