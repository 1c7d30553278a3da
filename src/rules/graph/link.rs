//! What a row of the table of references can say.

use crate::model::Node;

/// Where a row's path starts.
#[derive(Clone, Copy)]
pub enum Source {
    /// At the root of these kinds of one group.
    Kinds(&'static str, &'static [&'static str]),
    /// At the pod spec of any workload.
    Pod,
    Container,
}

/// How a reference may name another kind than the row's.
#[derive(Clone, Copy)]
pub enum Typing {
    Fixed,
    /// By the keys for the group and for the kind.
    Keys(&'static str, &'static str),
    ApiVersion,
}

/// When a target that the inputs lack is worth a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Reported,
    /// Not if it is named after a custom resource, whose operator may make it.
    UnlessOperated,
    /// Only if the pods have a headless Service of another name.
    IfPodsHaveAnother,
    /// Only if something shows a slip, since the target is often made by hand or by a controller.
    IfSlip,
    Ignored,
}

/// Which of a Service's ports a reference names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Port {
    /// A Service port, by name or number.
    Own,
    /// A Service port, or 443 when none is given.
    OwnOrHttps,
    /// A Service port by its name, or the number that the pods listen on.
    Endpoint,
}

pub struct Link {
    pub source: Source,
    /// The path to the mapping that holds the name.
    pub at: &'static str,
    /// The key of the name. It is empty where the path leads to the name itself.
    pub name: &'static str,
    pub group: &'static str,
    pub kind: &'static str,
    pub typing: Typing,
    /// Whether a `namespace` may stand beside the name.
    pub crosses_namespaces: bool,
    /// Whether another namespace has to consent with a ReferenceGrant.
    pub needs_grant: bool,
    pub is_optional: bool,
    pub absence: Absence,
    /// The paths at which the port may be: from the mapping, or after `/` from the root.
    pub port: Option<(Port, &'static [&'static str])>,
    /// Whether the mapping is no reference after all.
    pub is_exempt: fn(Node<'_>) -> bool,
}

pub const fn link(
    source: Source,
    at: &'static str,
    (group, kind): (&'static str, &'static str),
) -> Link {
    Link {
        source,
        at,
        name: "name",
        group,
        kind,
        typing: Typing::Fixed,
        crosses_namespaces: false,
        needs_grant: false,
        is_optional: false,
        absence: Absence::Reported,
        port: None,
        is_exempt: |_| false,
    }
}

impl Link {
    /// Whether the API server calls the target: a webhook or an aggregated API.
    pub fn is_called_by_server(&self) -> bool {
        matches!(self.port, Some((Port::OwnOrHttps, _)))
    }

    pub const fn by(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub const fn typed(self, typing: Typing) -> Self {
        Self { typing, ..self }
    }

    pub const fn anywhere(self) -> Self {
        Self {
            crosses_namespaces: true,
            ..self
        }
    }

    pub const fn granted(self) -> Self {
        Self {
            needs_grant: true,
            ..self.anywhere()
        }
    }

    pub const fn optional(self) -> Self {
        Self {
            is_optional: true,
            ..self
        }
    }

    pub const fn absent(self, absence: Absence) -> Self {
        Self { absence, ..self }
    }

    pub const fn port(self, port: Port, paths: &'static [&'static str]) -> Self {
        Self {
            port: Some((port, paths)),
            ..self
        }
    }

    pub const fn unless(self, is_exempt: fn(Node<'_>) -> bool) -> Self {
        Self { is_exempt, ..self }
    }
}
