//! What every form of a spec is read into.

use std::sync::Arc;

use crate::finding::{Finding, Needs, rule};
use crate::model::{Identity, Node};
use crate::text::Place;

rule!(pub SPEC_UNREADABLE = "spec-unreadable", Error, needs: Needs::Spec);

#[derive(Default)]
pub struct Spec<'a> {
    pub components: Vec<Component<'a>>,
    pub totals: Vec<Total>,
    /// The entries that could not be read.
    pub problems: Vec<Finding>,
}

#[derive(Default)]
pub struct Component<'a> {
    pub name: String,
    pub resources: Vec<Resource<'a>>,
    pub webhooks: Vec<Webhook>,
    pub finalizers: Vec<Name>,
    pub dependencies: Vec<Name>,
    /// The objects of the steady-state checks, whose apiVersion may be empty.
    pub watched: Vec<Resource<'a>>,
}

pub struct Name {
    pub text: String,
    pub place: Place,
}

pub struct Resource<'a> {
    pub identity: Arc<Identity>,
    pub place: Place,
    pub labels: Option<Node<'a>>,
    pub expected_spec: Option<Node<'a>>,
}

pub struct Webhook {
    pub name: String,
    pub is_mutating: bool,
    pub path: String,
    pub place: Place,
}

pub struct Total {
    pub of: Counted,
    pub stated: usize,
    pub place: Place,
}

pub enum Counted {
    Components,
    Resources,
    Kind(String),
}

impl Spec<'_> {
    pub fn unreadable(&mut self, place: Place, message: impl Into<String>) {
        self.problems
            .push(Finding::new(SPEC_UNREADABLE, place, message));
    }
}

impl Resource<'_> {
    pub fn new([api_version, kind, namespace, name]: [&str; 4], place: Place) -> Self {
        let identity = Identity {
            api_version: api_version.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        };
        Self {
            identity: Arc::new(identity),
            place,
            labels: None,
            expected_spec: None,
        }
    }
}

impl Webhook {
    pub fn new([name, kind, path]: [&str; 3], place: Place) -> Result<Self, String> {
        let is_mutating = kind.eq_ignore_ascii_case("mutating");
        if !is_mutating && !kind.eq_ignore_ascii_case("validating") {
            return Err(format!(
                "a webhook's type is mutating or validating, not {kind:?}"
            ));
        }
        Ok(Self {
            name: name.into(),
            is_mutating,
            path: path.into(),
            place,
        })
    }
}

pub fn webhook_type(is_mutating: bool) -> &'static str {
    if is_mutating {
        "mutating"
    } else {
        "validating"
    }
}
