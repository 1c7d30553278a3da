//! Hands Helm's side of kcheck some values that were put together from several places, so that a finding about one of
//! them still points at the line which the user wrote.

use std::sync::Arc;

use super::value::Value;
use crate::helm::Values;
use crate::model::{BuildTracer, Document, Node, Provenance};
use crate::template::hole;
use crate::text::{File, Place};
use crate::yaml;

/// The values of a map, as a release takes them. `None` if they pass a limit of the YAML reader.
pub fn inline_values(map: &Value) -> Option<Values> {
    let text = Arc::new(map.to_json().to_string());
    let tree = yaml::parse(&text, 0..text.len()).trees.pop()?;

    let mut places = Vec::new();
    collect_places(map, &mut places);
    let origins = Origins {
        whole: map.place.clone(),
        places,
    };

    let mut document = Document::new(tree, &text, Provenance::Built(Arc::new(origins)));
    document.has_holes = hole::has_holes(&text);
    Some(Values::Inline(Arc::new(document), 0))
}

/// Adds a place for each node, in the order in which a document numbers them. A key comes just before its value.
fn collect_places(value: &Value, places: &mut Vec<Place>) {
    places.push(value.written_at().clone());

    for child in value.children() {
        if value.is_map() {
            places.push(child.place.clone());
        }
        collect_places(child, places);
    }
}

struct Origins {
    whole: Place,
    /// By the node's id.
    places: Vec<Place>,
}

/// Only the places are known. No node of a source is offered, so nothing is ever edited through these values.
impl BuildTracer for Origins {
    fn build_name(&self) -> &str {
        &self.whole.file.name
    }

    fn file(&self) -> &Arc<File> {
        &self.whole.file
    }

    fn place(&self, node: Node<'_>) -> Place {
        let own = self.places.get(node.id() as usize);
        own.unwrap_or(&self.whole).clone()
    }

    fn gives_to_secret(&self, _value: &str) -> bool {
        false
    }
}
