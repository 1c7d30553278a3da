//! What a file's bytes hold: manifests, or one document of data.

use std::sync::Arc;

use super::{Contents, PastLimit, SYNTAX_ERROR, documents, resemblance};
use crate::failure::{Failure, Result};
use crate::finding::Finding;
use crate::model::Document;
use crate::settings::Settings;
use crate::text::{self, Encoding, File, Place, has_only_returns, with_line_feeds};

/// Starts the file in which kcheck keeps a pair's base. Its objects are never applied.
pub const KEPT_BASE_MARK: &str = "# The base that kcheck keeps.";

pub fn manifests_in(file: &Arc<File>, settings: &Settings) -> Result<Contents> {
    if file.text.starts_with(KEPT_BASE_MARK) {
        return Ok(Contents::skipped(&file.name, "a base that kcheck keeps"));
    }
    if is_for_ytt(&file.text) {
        return Ok(Contents::unreadable(&file.name, "a template for ytt"));
    }
    let mut contents = documents::read(file, settings).unwrap_or_else(PastLimit::into_contents);
    contents.read_from(std::slice::from_ref(file));
    Ok(contents)
}

/// ytt keeps its code in comments, so its templates parse as YAML that lacks values and repeats keys.
fn is_for_ytt(text: &str) -> bool {
    const STATEMENTS: [&str; 4] = ["#@ load(", "#@load(", "#@ def ", "#@data/values"];

    let is_statement = |line: &str| STATEMENTS.iter().any(|start| line.starts_with(start));
    memchr::memmem::find(text.as_bytes(), b"#@").is_some() && text.lines().any(is_statement)
}

pub fn manifests(bytes: Vec<u8>, name: &str, settings: &Settings) -> Result<Contents> {
    let (text, offset, message) = match text::decode(bytes) {
        Ok((text, _)) if has_only_returns(&text) && text.contains("\r---") => (
            text,
            0,
            "lines end in a lone carriage return, so kubectl reads only the first document",
        ),
        Ok((text, encoding)) if !text.as_bytes().iter().take(2).any(|&byte| byte == 0) => {
            return manifests_in(&File::new(name, with_line_feeds(text), encoding), settings);
        }
        Ok((text, _)) => (
            text.replace('\0', ""),
            0,
            "this is UTF-32, or UTF-16 with no byte order mark, which kubectl cannot read",
        ),
        Err(bad) => (bad.lossy, bad.offset, "this is not UTF-8 or UTF-16 text"),
    };
    if !resemblance::is_manifest(&text.replace('\0', "")) {
        return Ok(Contents::unreadable(name, "not text"));
    }
    let file = File::new(name, text, Encoding::Utf8);
    let mut finding = Finding::new(SYNTAX_ERROR, Place::new(&file, offset..offset), message);
    finding.help("save the file as UTF-8, with LF or CRLF line ends");
    Ok(Contents {
        files: 1,
        has_gaps: true,
        findings: vec![finding],
        ..Contents::default()
    })
}

/// Parses a file that holds at most one YAML or JSON document, and no manifests. Any fault in it is a failure.
pub fn parse_data(file: &Arc<File>) -> Result<Option<Document>> {
    let mut documents = Document::all_in(file)
        .map_err(|(place, message)| Failure::new(format!("{place}: {message}")))?;
    documents.retain(|document| document.root().exists());
    match documents.get(1) {
        Some(second) => Err(Failure::new(format!(
            "{}: only one document is expected",
            second.root().place()
        ))),
        None => Ok(documents.pop()),
    }
}
