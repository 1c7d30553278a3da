//! Answers a request about a place in an open file.

use std::path::Path;

use lsp_types::request::{CodeActionRequest, HoverRequest, Request as _};
use lsp_types::{CodeActionParams, TextDocumentPositionParams};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::diagnostics::Locator;
use super::documents::Documents;
use super::{actions, hover};
use crate::engine::Session;
use crate::failure::{Failure, Result};

pub struct Asked<'a> {
    pub live: &'a Session,
    pub documents: &'a Documents,
    pub path: &'a Path,
    /// Whether the editor takes edits that name the version of their text.
    pub has_versions: bool,
}

pub enum Answer {
    Ready(Value),
    /// It may run kustomize or Helm.
    Slow(Box<dyn FnOnce() -> Result<Value> + Send>),
}

/// `method` asks for code actions, a hover or a definition.
pub fn answer(
    method: &str,
    params: Value,
    Asked {
        live,
        documents,
        path,
        has_versions,
    }: Asked<'_>,
) -> Result<Answer> {
    let Some(document) = documents.open.get(path) else {
        return Ok(Answer::Ready(Value::Null));
    };
    if method == CodeActionRequest::METHOD {
        let CodeActionParams { range, context, .. } = read(params)?;
        let offer = live.offer(
            path,
            document.offset(range.start)..document.offset(range.end),
        );
        if offer.is_empty() {
            return Ok(Answer::Ready(json!([])));
        }
        let documents = documents.clone();
        return Ok(Answer::Slow(Box::new(move || {
            let all = offer.actions()?;
            let translate = |action| {
                actions::code_action(action, &context.diagnostics, &documents, has_versions)
            };
            Ok(json!(all.iter().filter_map(translate).collect::<Vec<_>>()))
        })));
    }
    let offset = document.offset(read::<TextDocumentPositionParams>(params)?.position);
    if method == HoverRequest::METHOD {
        return Ok(Answer::Ready(json!(hover::of(&live.notes(path, offset)))));
    }
    let (places, mut locator) = (live.definitions(path, offset), Locator::new(documents));
    Ok(Answer::Ready(json!(
        places
            .iter()
            .filter_map(|place| locator.locate(place))
            .collect::<Vec<_>>()
    )))
}

fn read<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(params)
        .map_err(|error| Failure::new(format!("the request is malformed: {error}")))
}
