//! The engine's edits as the protocol's code actions.

use lsp_types::{
    CodeAction, CodeActionKind, Diagnostic, DocumentChanges, NumberOrString, OneOf,
    OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextEdit, WorkspaceEdit,
};
use similar::{Algorithm, DiffTag};

use super::diagnostics::Locator;
use super::documents::Documents;
use super::lines::Lines;
use crate::engine::Action;
use crate::text::printable;

/// `shown` has the diagnostics that the editor asked about. With `has_versions`, it refuses an edit to text that has
/// changed since.
pub fn code_action(
    action: &Action,
    shown: &[Diagnostic],
    documents: &Documents,
    has_versions: bool,
) -> Option<CodeAction> {
    let mut files = Vec::new();
    for (old, new) in &action.files {
        let path = documents.path_of_name(&old.name);
        files.push((
            documents.uri(&path)?,
            documents.open.get(&path).map(|it| it.version),
            edits(&old.text, &new.text),
        ));
    }
    let versioned = |(uri, version, edits): (_, _, Vec<TextEdit>)| TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
        edits: edits.into_iter().map(OneOf::Left).collect(),
    };
    let edit = match has_versions {
        true => WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(
                files.into_iter().map(versioned).collect(),
            )),
            ..WorkspaceEdit::default()
        },
        false => WorkspaceEdit::new(
            files
                .into_iter()
                .map(|(uri, _, edits)| (uri, edits))
                .collect(),
        ),
    };
    let answered = action.answers.as_ref().map(|(rule, place)| {
        let (code, at) = (
            NumberOrString::String(rule.to_string()),
            Locator::new(documents).locate(place),
        );
        let is_it = |it: &&Diagnostic| {
            it.code.as_ref() == Some(&code) && at.as_ref().is_some_and(|at| at.range == it.range)
        };
        shown.iter().filter(is_it).cloned().collect()
    });
    Some(CodeAction {
        title: printable(&action.title).into_owned(),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: answered,
        edit: Some(edit),
        is_preferred: action.is_fix.then_some(true),
        ..CodeAction::default()
    })
}

/// One edit for each run of changed lines, so that the editor keeps its marks in the rest.
fn edits(old: &str, new: &str) -> Vec<TextEdit> {
    let starts = |text: &str| -> Vec<usize> {
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            Some(*end + line.len()).inspect(|next| *end = *next)
        });
        std::iter::once(0).chain(ends).collect()
    };
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (
        old.split_inclusive('\n').collect(),
        new.split_inclusive('\n').collect(),
    );
    let (diff, lines) = (
        crate::text::align(Algorithm::Myers, &old_lines, &new_lines),
        Lines::new(old),
    );
    let (old_starts, new_starts) = (starts(old), starts(new));
    let changed = diff
        .iter()
        .map(|op| op.as_tag_tuple())
        .filter(|(tag, ..)| *tag != DiffTag::Equal);
    changed
        .map(|(_, from, to)| {
            let text = &new[new_starts[to.start]..new_starts[to.end]];
            TextEdit::new(
                lines.range(old_starts[from.start]..old_starts[from.end]),
                text.to_owned(),
            )
        })
        .collect()
}
