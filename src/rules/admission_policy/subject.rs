//! What a request to admit an object is made of: its resource, its namespace, and the object as the server sees it.

use super::super::Inputs;
use crate::model::{Crd, Object, variable};
use crate::template::hole;
use crate::validate::cel::{Admitted, Home, Request};

pub struct Subject<'a> {
    pub object: &'a Object,
    /// Whether it stands for the pods that the object's controller makes.
    pub is_made_pod: bool,
    resource: Option<&'a str>,
    home: Home<'a>,
    admitted: Admitted<'a>,
    namespace: Option<Admitted<'a>>,
}

impl<'a> Subject<'a> {
    pub fn of(object: &'a Object, inputs: &'a Inputs<'_>) -> Self {
        let home = home_of(object, inputs);

        Self {
            object,
            is_made_pod: false,
            resource: resource_of(object, inputs),
            home,
            admitted: admitted(object, inputs),
            namespace: namespace_of(object, home, inputs),
        }
    }

    /// The pods that a built-in workload makes.
    pub fn pods_of(workload: &'a Object, inputs: &'a Inputs<'_>) -> Option<Self> {
        if workload.api.is_none() || matches!(workload.kind(), "Pod" | "PodTemplate") {
            return None;
        }

        let home = home_of(workload, inputs);
        Some(Self {
            object: workload,
            is_made_pod: true,
            resource: Some("pods"),
            home,
            admitted: Admitted::pod_of(workload, workload.pod()?.spec(), home),
            namespace: namespace_of(workload, home, inputs),
        })
    }

    /// An update of `old_object`, or with none a create.
    pub fn request<'r>(&'r self, old_object: Option<&'r Admitted<'a>>) -> Request<'r, 'a> {
        let object = self.object;
        let (group, version, kind) = if self.is_made_pod {
            ("", "v1", "Pod")
        } else {
            (object.group(), object.identity.version(), object.kind())
        };

        Request {
            group,
            version,
            kind,
            resource: self.resource,
            home: self.home,
            object: &self.admitted,
            old_object,
            namespace: self.namespace.as_ref(),
        }
    }
}

pub fn admitted<'a>(object: &'a Object, inputs: &'a Inputs<'_>) -> Admitted<'a> {
    Admitted::object(object, home_of(object, inputs), inputs.crds)
}

/// The plural name by which a rule names an object's kind.
pub fn resource_of<'a>(object: &Object, inputs: &'a Inputs<'_>) -> Option<&'a str> {
    match object.api {
        Some(api) => Some(api.plural),
        None => crd_of(object, inputs)?.object.at("spec.names.plural").str(),
    }
}

fn crd_of<'a>(object: &Object, inputs: &'a Inputs<'_>) -> Option<Crd<'a>> {
    let own = inputs.crds.defining(object);
    own.or_else(|| Crd::popular(object).map(|(crd, _)| crd))
}

pub fn home_of<'a>(object: &'a Object, inputs: &'a Inputs<'_>) -> Home<'a> {
    let is_namespaced = match object.api {
        Some(api) => Some(api.namespaced),
        None => crd_of(object, inputs).map(|crd| !crd.is_cluster_scoped()),
    };

    // A chart that nothing deploys is rendered for a namespace that kcheck chose.
    let name = object.namespace();
    let is_guessed = name == "default"
        && object.document.provenance.chart().is_some()
        && object.deployer.is_none()
        && inputs.settings.namespace.is_none();

    match is_namespaced {
        Some(false) => Home::Cluster,
        None if name.is_empty() => Home::Unknown,
        _ if name.is_empty() || is_guessed => Home::Unnamed,
        _ if hole::has_holes(name) || variable::is_in(name) => Home::Unnamed,
        _ => Home::Named(name),
    }
}

fn namespace_of<'a>(
    object: &Object,
    home: Home<'a>,
    inputs: &'a Inputs<'_>,
) -> Option<Admitted<'a>> {
    let name = match home {
        Home::Cluster => return None,
        Home::Named(name) => name,
        Home::Unnamed | Home::Unknown => return Some(Admitted::unseen_namespace(home)),
    };

    let copies = inputs.bundle.matching(("", "Namespace", "", name));
    let mut copies = copies.filter(|it| it.name() == name && inputs.are_together(object, it));

    // Where copies differ, either may be the one that the cluster has.
    if let Some(first) = copies.next()
        && copies.all(|it| it.root().fingerprint() == first.root().fingerprint())
    {
        return Some(admitted(first, inputs));
    }
    Some(Admitted::unseen_namespace(home))
}
