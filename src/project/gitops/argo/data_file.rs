//! Reads YAML or JSON that Argo CD takes as data: values, a source's overrides, or a generator's parameters.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::not_followed::{Followed, NotFollowed};
use crate::files::View;
use crate::model::{Document, Node, Obstacle, Provenance, variable};
use crate::redact;
use crate::text::File;
use crate::yaml::{self, Problem};

const HELP: &str = "mend the YAML";

/// The documents of a file.
pub fn read(path: &Path, view: &View) -> Followed<Vec<Document>> {
    let mut file = view
        .text(path)
        .map_err(|failure| NotFollowed::new(Obstacle::Failed, failure.message))?;
    if view.is_private_input(&path.to_string_lossy()) {
        file = redact::as_private(&file);
    }

    parse(&file).map_err(|problem| {
        let place = Provenance::Plain(Arc::clone(&file)).place(problem.span);
        let reason = format!("{} is not valid YAML: {}", file.name, problem.message);
        NotFollowed::refused(place, reason, HELP)
    })
}

/// The value of each document inside a string.
pub fn parse_text(string: Node<'_>) -> Followed<Vec<Value>> {
    let name = string.name();
    values_in(string.text()).map_err(|problem| {
        // Another tool may turn it into YAML before Argo CD sees it.
        if variable::is_in(string.text()) {
            return NotFollowed::unknown(&format!("`{name}`"));
        }
        let reason = format!("`{name}` is not valid YAML: {}", problem.message);
        NotFollowed::refused(string.place(), reason, HELP)
    })
}

/// The value of each document of a text, but for those that are empty.
pub fn values_in(text: &str) -> Result<Vec<Value>, Problem> {
    let documents = parse(&File::new("", text.to_owned(), Default::default()))?;
    let values = documents
        .iter()
        .map(|document| document.root().to_plain_json());
    Ok(values.filter(|value| !value.is_null()).collect())
}

/// Go's reader takes the last of two equal keys, so only a document that gives no tree is at fault.
fn parse(file: &Arc<File>) -> Result<Vec<Document>, Problem> {
    let mut documents = Vec::new();
    for chunk in yaml::split(&file.text) {
        let mut parsed = yaml::parse(&file.text, chunk);
        if parsed.trees.is_empty()
            && let Some(problem) = parsed.problems.pop()
        {
            return Err(problem);
        }

        for tree in parsed.trees {
            let provenance = Provenance::Plain(Arc::clone(file));
            documents.push(Document::new(tree, &file.text, provenance));
        }
    }
    Ok(documents)
}
