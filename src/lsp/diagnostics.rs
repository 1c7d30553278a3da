//! Findings and failures as the protocol's diagnostics, file by file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    Position, Range,
};

use super::documents::Documents;
use super::lines::Lines;
use crate::failure::Failure;
use crate::files;
use crate::finding::{Rule, Severity};
use crate::report::Alert;
use crate::text::{File, Place, printable};

pub type Diagnostics = BTreeMap<PathBuf, Vec<Diagnostic>>;

const SOURCE: &str = "kcheck";

/// Turns places into locations, going through each file's lines once.
pub struct Locator<'a> {
    documents: &'a Documents,
    files: HashMap<*const File, (PathBuf, Lines<'a>)>,
}

impl<'a> Locator<'a> {
    pub fn new(documents: &'a Documents) -> Self {
        Self {
            documents,
            files: HashMap::default(),
        }
    }

    /// A place in another commit has no range in today's file.
    fn find(&mut self, place: &'a Place) -> (PathBuf, Option<Range>) {
        let File { name, text, .. } = &*place.file;
        let entry = self.files.entry(Arc::as_ptr(&place.file));
        let (path, lines) =
            entry.or_insert_with(|| (self.documents.path_of_name(name), Lines::new(text)));
        // An empty range would be underlined nowhere.
        let bytes = Some(place.range())
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| place.file.line_range(place.line()));
        (
            path.clone(),
            files::split_revision(name)
                .is_none()
                .then(|| lines.range(bytes)),
        )
    }

    pub fn locate(&mut self, place: &'a Place) -> Option<Location> {
        let (path, range) = self.find(place);
        Some(Location::new(self.documents.uri(&path)?, range?))
    }
}

pub fn of_alerts(alerts: &[Alert], documents: &Documents) -> Diagnostics {
    let (mut all, mut locator) = (Diagnostics::new(), Locator::new(documents));
    for alert in alerts {
        let (path, range) = locator.find(&alert.location.place);
        let Some(own) = documents
            .uri(&path)
            .map(|uri| Location::new(uri, range.unwrap_or_default()))
        else {
            continue;
        };
        let related = alert
            .related
            .iter()
            .map(|(at, message)| match locator.locate(&at.place) {
                Some(location) => DiagnosticRelatedInformation {
                    location,
                    message: message.clone(),
                },
                None => DiagnosticRelatedInformation {
                    location: own.clone(),
                    message: format!("{}: {message}", at.name),
                },
            });
        let severity = match alert.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        };
        let diagnostic = Diagnostic {
            code: Some(NumberOrString::String(alert.rule.to_owned())),
            related_information: Some(related.collect::<Vec<_>>())
                .filter(|related| !related.is_empty()),
            ..diagnostic(
                own.range,
                severity,
                &alert.headline(),
                alert.help.as_deref(),
            )
        };
        // A failed build is reported in the file that broke it, and the user may be in its chart or kustomization.
        let is_failure = Rule::named(alert.rule).is_some_and(|rule| rule.is_failure);
        for (at, _) in alert.related.iter().filter(|_| is_failure) {
            let (path, range) = locator.find(&at.place);
            let mirrored = range.map(|range| Diagnostic {
                range,
                related_information: None,
                ..diagnostic.clone()
            });
            let own = all.entry(path).or_default();
            own.extend(mirrored.filter(|mirrored| !own.contains(mirrored)));
        }
        all.entry(path).or_default().push(diagnostic);
    }
    all
}

/// The file and the 1-based line that a failure's message starts with.
pub fn named_in(failure: &Failure, documents: &Documents) -> Option<(PathBuf, u32)> {
    let exists = |path: &PathBuf| documents.open.contains_key(path) || path.is_file();
    let (path, rest) = failure
        .message
        .match_indices([':', ' '])
        .find_map(|(end, _)| {
            Some((
                Some(documents.path_of_name(&failure.message[..end])).filter(exists)?,
                &failure.message[end + 1..],
            ))
        })?;
    Some((
        path,
        rest.split(':')
            .next()
            .and_then(|line| line.parse().ok())
            .unwrap_or(1),
    ))
}

/// At the line that it names, or else at the top of each of `others`.
pub fn add_failure(
    all: &mut Diagnostics,
    failure: &Failure,
    others: &[&Path],
    documents: &Documents,
) {
    let at_tops = || others.iter().map(|path| (path.to_path_buf(), 1)).collect();
    for (path, line) in named_in(failure, documents).map_or_else(at_tops, |named| vec![named]) {
        let range = Range::new(
            Position::new(line.saturating_sub(1), 0),
            Position::new(line, 0),
        );
        let diagnostic = diagnostic(
            range,
            DiagnosticSeverity::ERROR,
            &failure.message,
            failure.help.as_deref(),
        );
        let own = all.entry(path).or_default();
        own.extend((!own.contains(&diagnostic)).then_some(diagnostic));
    }
}

fn diagnostic(
    range: Range,
    severity: DiagnosticSeverity,
    message: &str,
    help: Option<&str>,
) -> Diagnostic {
    let lines = message
        .lines()
        .map(str::to_owned)
        .chain(help.map(|help| format!("help: {help}")));
    let message = lines
        .map(|line| printable(&line).into_owned())
        .collect::<Vec<_>>()
        .join("\n");
    Diagnostic {
        range,
        severity: Some(severity),
        source: Some(SOURCE.to_owned()),
        message,
        ..Diagnostic::default()
    }
}
