//! The parts of an Application that all its sources share: its name, its destination, and the list of sources.

use super::checkout::Checkout;
use super::cluster_secrets;
use crate::model::{Node, Object, variable};
use crate::project::gitops::deployed::Destination;
use crate::template::hole;

#[derive(Clone, Copy)]
pub struct Application<'a>(pub &'a Object);

impl<'a> Application<'a> {
    /// Argo CD takes the first of `sourceHydrator`, `sources` and `source` that is there.
    pub fn sources(self) -> Vec<Node<'a>> {
        let spec = self.0.at("spec");
        let to_hydrate = spec.at("sourceHydrator.drySource");
        if to_hydrate.exists() {
            return vec![to_hydrate];
        }

        let sources = spec.get("sources");
        if sources.len() > 0 {
            return sources.items().collect();
        }

        for source in [sources, spec.get("source")] {
            if source.is_unknown() || source.is_map() {
                return vec![source];
            }
        }
        Vec::new()
    }

    /// The destination's namespace, with a hole for each part that is unknown.
    pub fn namespace(self) -> Option<String> {
        let written = self.0.at("spec.destination.namespace").text();
        if written.is_empty() {
            return None;
        }
        Some(variable::as_holes(written).into_owned())
    }

    pub fn known_namespace(self) -> Option<String> {
        self.namespace()
            .filter(|namespace| !hole::has_holes(namespace))
    }

    /// A cluster that a Secret declares goes by that Secret's name, whether the Application gives its name or address.
    pub fn destination(self, checkout: Checkout<'_>) -> Destination {
        let destination = self.0.at("spec.destination");
        let key = if destination.get("server").text().is_empty() {
            "name"
        } else {
            "server"
        };
        let cluster = destination.get(key).text();

        for secret in cluster_secrets::all_in(checkout) {
            if !cluster.is_empty() && secret.value(key).as_deref() == Some(cluster) {
                if secret.is_local() {
                    return Destination::InCluster;
                }
                return Destination::named(secret.0.name());
            }
        }

        // A cluster that a generator stands in for is a hole, whose expression describes it.
        let name = match hole::pieces(cluster)[..] {
            [hole::Piece::Hole(expression)] => hole::decode(expression),
            _ => hole::display(cluster).into_owned(),
        };
        if cluster_secrets::is_local(&name) {
            return Destination::InCluster;
        }
        Destination::named(&name)
    }
}
