//! Ingress: v1 nests a backend's service, and needs a type for each path.

use serde_json::json;

use super::items;
use crate::fix::edits::{FixEdits, Planned, decide};
use crate::model::Node;

pub fn migrate<'a>(spec: Node<'a>, changes: &mut FixEdits<'a>) -> Planned {
    spelled_out(spec)?;
    changes.rename(spec.get("backend"), "defaultBackend");
    backend(spec.get("backend"), changes)?;
    for rule in items(spec.get("rules"))? {
        spelled_out(rule)?;
        spelled_out(rule.get("http"))?;
        for path in items(rule.at("http.paths"))? {
            changes.keep_defaults(
                path,
                &json!({"pathType": "ImplementationSpecific"}),
                &["pathType"],
            )?;
            backend(path.get("backend"), changes)?;
        }
    }
    Ok(())
}

fn spelled_out(map: Node<'_>) -> Planned {
    if map.is_open() {
        decide("a template expression may write a backend, so move what it gives too")
    } else {
        Ok(())
    }
}

fn backend<'a>(backend: Node<'a>, changes: &mut FixEdits<'a>) -> Planned {
    spelled_out(backend)?;
    let (name, port) = (backend.get("serviceName"), backend.get("servicePort"));
    if !name.exists() {
        return Ok(());
    }
    let field = match (port.int(), port.str()) {
        (Some(_), _) => "number",
        (_, Some(text)) if text.contains(char::is_alphabetic) => "name",
        _ => return decide("v1 has port.number and port.name, so choose which servicePort is"),
    };
    let service = json!({"name": changes.take(name)?, "port": {field: changes.take(port)?}});
    changes.add_after(name, "service", service);
    Ok(())
}
