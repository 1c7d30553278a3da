//! The ports of Services and pods, and the way from one to the other.

use super::settled;
use crate::model::{Node, Object};

/// A port as a manifest gives it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PortId<'a> {
    Name(&'a str),
    Number(i64),
}

impl<'a> PortId<'a> {
    /// `None` for a hole, and for what is neither a number nor a port's name.
    pub fn of(node: Node<'a>) -> Option<Self> {
        let name = || {
            settled(node)
                .filter(|name| name.contains(char::is_alphabetic))
                .map(Self::Name)
        };
        node.int().map(Self::Number).or_else(name)
    }

    /// Whether an item of a container's or a Service's `ports` may be this one.
    pub fn may_be(self, port: Node<'_>) -> bool {
        match self {
            Self::Name(name) => {
                let own = port.get("name");
                !own.is_absent() && settled(own).is_none_or(|own| own == name)
            }
            Self::Number(number) => number_of(port).int().is_none_or(|own| own == number),
        }
    }

    pub fn may_be_among(self, ports: Node<'_>) -> bool {
        ports.is_open() || ports.items().any(|port| self.may_be(port))
    }

    /// Whether a Service, or some container of a workload, may have this port.
    pub fn may_be_on(self, object: &Object) -> bool {
        match object.pod() {
            Some(pod) => {
                ["containers", "initContainers"]
                    .iter()
                    .any(|key| pod.spec().get(key).is_open())
                    || pod
                        .containers()
                        .any(|container| self.may_be_among(container.get("ports")))
            }
            None => self.may_be_among(object.at("spec.ports")),
        }
    }

    /// Its number on a workload's pods.
    pub fn number_on(self, workload: &Object) -> Option<i64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Name(name) => number_of(
                declared(workload)
                    .into_iter()
                    .find(|it| it.get("name").is(name))?,
            )
            .int(),
        }
    }
}

impl std::fmt::Display for PortId<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Number(number) => number.fmt(f),
        }
    }
}

pub fn number_of(port: Node<'_>) -> Node<'_> {
    port.find("containerPort").unwrap_or(port.get("port"))
}

/// The items of a Service's `ports`, or of those of a workload's containers.
pub fn declared(object: &Object) -> Vec<Node<'_>> {
    match object.pod() {
        Some(pod) => pod
            .containers()
            .flat_map(|container| container.get("ports").items())
            .collect(),
        None => object.at("spec.ports").items().collect(),
    }
}

/// The node that says where one of a Service's ports sends to.
pub fn target_of(service_port: Node<'_>) -> Node<'_> {
    let target = service_port.get("targetPort");
    if target.is_empty() || target.int() == Some(0) {
        service_port.get("port")
    } else {
        target
    }
}

/// Whether an item of a NetworkPolicy's `ports` may open this number on a workload's pods.
pub fn may_open(opened: Node<'_>, number: i64, workload: &Object) -> bool {
    let end = opened.get("endPort");
    match PortId::of(opened.get("port")) {
        Some(PortId::Number(first)) if end.is_absent() => first == number,
        Some(PortId::Number(first)) => {
            first <= number && end.int().is_none_or(|last| number <= last)
        }
        Some(name) => name
            .number_on(workload)
            .map_or(name.may_be_on(workload), |own| own == number),
        None => true,
    }
}
