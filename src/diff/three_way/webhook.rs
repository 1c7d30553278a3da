//! The types that describe a webhook, the fields that give it its CA, and the webhooks in ours (the user's copy of
//! upstream) that call the same server.
//!
//! "Webhook" here means all that the API server calls: admission and conversion webhooks, and aggregated APIs.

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
    /// An annotation of the object, which asks a controller to fill in the `caBundle`.
    Injector(&'static str),
}

/// One of our webhooks. It is a sibling of each new webhook that calls the same server.
#[derive(Clone)]
pub struct Sibling<'a> {
    pub ours: Webhook<'a>,
    /// The same webhook in upstream's object, if there is one.
    pub upstream: Option<Webhook<'a>>,
    /// The fields that we set, or leave out, in a way of our own.
    pub our_choices: Vec<CaField>,
}

/// A webhook of upstream's that ours is still to get.
#[derive(Clone)]
pub struct NewWebhook<'a> {
    pub upstream: Webhook<'a>,
    pub siblings: Vec<Sibling<'a>>,
    /// Whether some webhook of ours, to whichever server, has another caBundle than upstream gives
    /// it.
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
    pub(super) fn all_in(object: &'a Object) -> impl Iterator<Item = Self> {
        let clients = object.webhook_clients().into_iter();
        clients.map(move |client| Self { object, client })
    }

    pub fn get(self, field: CaField) -> Node<'a> {
        match field {
            CaField::Bundle | CaField::SkipVerify => self.client.config.get(field.key()),
            CaField::Injector(annotation) => self.object.annotation(annotation),
        }
    }

    /// The webhook of another object that has the same name, or else a name whose template expressions could make it
    /// the same.
    pub(super) fn namesake_in(self, object: &'a Object) -> Option<Self> {
        let name = self.client.name;
        if let Some(exact) = Self::all_in(object).find(|other| other.client.name == name) {
            return Some(exact);
        }

        Self::all_in(object).find(|other| pattern::may_equal(other.client.name, name))
    }

    /// Whether it is this node, or lies below it.
    pub(super) fn is_within(self, node: Node<'_>) -> bool {
        let mut ancestors = self.client.config.ancestors();
        node.is_written() && ancestors.any(|ancestor| ancestor.id() == node.id())
    }

    /// Whether both name the same Service, or else the same host in their URLs.
    fn calls_same_server(self, other: Self) -> bool {
        let service = self.client.service();
        let other_service = other.client.service();
        if !service.exists() || !other_service.exists() {
            return self.host().is_some() && self.host() == other.host();
        }

        // A name that is all expression fits any Service, and so proves nothing.
        let name = service.get("name").text();
        let other_name = other_service.get("name").text();
        let names_agree = name == other_name
            || (pattern::literal_length(name) > 0 && pattern::may_equal(name, other_name));

        let namespace = service.get("namespace").text();
        let other_namespace = other_service.get("namespace").text();
        names_agree && pattern::may_equal(namespace, other_namespace)
    }

    /// The host and port of its `url`.
    fn host(self) -> Option<&'a str> {
        let (_, address) = self.client.config.get("url").text().split_once("://")?;
        address.split('/').next()
    }
}

impl<'a> Sibling<'a> {
    pub(super) fn is_sibling_of(&self, upstream_webhook: Webhook<'a>) -> bool {
        // We may have renamed the Service, so upstream's side of this webhook is the side whose spelling of the server
        // can match the new webhook's.
        let webhook = self.upstream.unwrap_or(self.ours);
        webhook.calls_same_server(upstream_webhook)
    }
}

impl<'a> NewWebhook<'a> {
    /// Picks its siblings from all of our webhooks.
    pub(super) fn new(upstream: Webhook<'a>, our_webhooks: &[Sibling<'a>]) -> Self {
        let siblings = our_webhooks
            .iter()
            .filter(|ours| ours.is_sibling_of(upstream));
        let sets_bundle = |ours: &Sibling<'a>| ours.our_choices.contains(&CaField::Bundle);

        Self {
            upstream,
            siblings: siblings.cloned().collect(),
            ours_sets_bundles: our_webhooks.iter().any(sets_bundle),
        }
    }
}
