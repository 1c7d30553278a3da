//! What the formats for CI share: findings and failing drift as one list, with paths from the repository's root.

use std::cmp::Reverse;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::{Options, drift, summary, values};
use crate::files::{self, STDIN_NAME};
use crate::finding::{Drift, Finding, Related, Severity};
use crate::model::{Identity, Path};
use crate::outcome::Outcome;
use crate::paths;
use crate::template::hole;
use crate::text::{Place, printable};

/// Stands where a rule's id would, for a difference that fails the run.
pub const DRIFT: &str = "drift";

/// Its text is printable, and on one line.
pub struct Alert {
    pub rule: &'static str,
    pub severity: Severity,
    pub title: String,
    pub help: Option<String>,
    pub subject: String,
    pub location: Location,
    pub related: Vec<(Location, String)>,
    pub fingerprint: String,
}

pub struct Location {
    pub path: String,
    /// Line and column. `None` for standard input and other commits, whose lines are not the checkout's.
    pub position: Option<(usize, usize)>,
    /// The place for a reader, which names the commit too.
    pub name: String,
    pub place: Place,
}

impl Alert {
    /// The title, with the place if its line cannot be pointed at.
    pub fn headline(&self) -> String {
        match self.location.position {
            Some(_) => self.title.clone(),
            None => format!("{} (at {})", self.title, self.location.name),
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let related = self
            .related
            .iter()
            .map(|(location, message)| format!("{}: {message}", location.name));
        std::iter::once(self.headline())
            .chain(related)
            .chain(self.help.iter().map(|help| format!("help: {help}")))
            .collect()
    }
}

pub struct Root(PathBuf);

impl Root {
    pub fn find() -> Self {
        let here = paths::absolute(".");
        Self(
            here.ancestors()
                .find(|folder| folder.join(".git").exists())
                .unwrap_or(&here)
                .to_owned(),
        )
    }

    pub fn locate(&self, place: &Place) -> Location {
        let (name, line) = (place.file.name.as_str(), place.line());
        let path = files::name_from(&self.0, name);
        let label = files::split_revision(name).map(|(revision, _)| format!("git:{revision}:"));
        let is_downloaded = paths::aliases::path_of(name).is_some();
        let is_in_work_tree = label.is_none() && !is_downloaded && name != STDIN_NAME;
        let position = is_in_work_tree.then(|| (line, place.column()));
        Location {
            name: clean(&format!("{}{path}:{line}", label.unwrap_or_default())),
            path,
            position,
            place: place.clone(),
        }
    }
}

pub fn clean(text: &str) -> String {
    printable(&hole::display(text)).into_owned()
}

/// The gravest first, because consumers keep only so many.
pub fn all(outcome: &Outcome, options: Options) -> Vec<Alert> {
    let mut maker = Maker {
        root: Root::find(),
        seen: HashMap::default(),
    };
    let mut alerts: Vec<Alert> = outcome
        .findings
        .iter()
        .map(|finding| maker.of_finding(finding))
        .collect();
    if options.fails_on_drift {
        let errors = outcome
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error);
        let told: HashSet<_> = errors
            .filter_map(|error| Some((error.object.as_ref()?, &error.path)))
            .collect();
        let untold = drift::split(outcome)
            .1
            .into_iter()
            .filter(|drift| !told.contains(&(&drift.object, &drift.path)));
        alerts.extend(untold.filter_map(|drift| maker.of_drift(drift)));
    }
    alerts.sort_by_key(|alert| Reverse(alert.severity));
    alerts
}

/// A difference on one line.
pub fn describe(drift: &Drift) -> String {
    let (inline, lines) = values::describe(drift);
    let lines = lines
        .iter()
        .take(4)
        .map(|(change, line)| format!(" {} {line}", drift::sign(*change)));
    let values = format!("{inline}{}", lines.collect::<String>());
    let colon = if values.is_empty() { "" } else { ": " };
    clean(&format!(
        "{} {}{colon}{}",
        subject(Some(&drift.object), &drift.path),
        drift.change.name(),
        values.trim()
    ))
}

fn subject(object: Option<&Identity>, path: &Path) -> String {
    format!(
        "{} {path}",
        object.map(Identity::lasting_name).unwrap_or_default()
    )
    .trim()
    .to_owned()
}

struct Maker {
    root: Root,
    seen: HashMap<String, usize>,
}

impl Maker {
    fn of_finding(&mut self, finding: &Finding) -> Alert {
        let subject = subject(finding.object.as_deref(), &finding.path);
        let related =
            |related: &Related| (self.root.locate(&related.place), clean(&related.message));
        Alert {
            related: finding.related.iter().map(related).collect(),
            severity: finding.severity,
            help: finding.help.as_deref().map(clean),
            ..self.error(
                finding.rule.id.spelling(),
                &finding.place,
                &subject,
                clean(&summary::title(finding)),
            )
        }
    }

    fn of_drift(&mut self, drift: &Drift) -> Option<Alert> {
        let upstream = drift.upstream.iter().filter(|_| drift.ours.is_some());
        Some(Alert {
            related: upstream
                .map(|side| {
                    (
                        self.root.locate(&side.place),
                        "upstream has it here".to_owned(),
                    )
                })
                .collect(),
            ..self.error(
                DRIFT,
                drift.place()?,
                &subject(Some(&drift.object), &drift.path),
                describe(drift),
            )
        })
    }

    fn error(&mut self, rule: &'static str, place: &Place, subject: &str, title: String) -> Alert {
        let location = self.root.locate(place);
        let key = format!("{rule}\0{}\0{subject}", location.path);
        let occurrence = self.seen.entry(key.clone()).or_default();
        *occurrence += 1;
        let fingerprint = fnv1a(&format!("{key}\0{occurrence}"));
        let (severity, subject) = (Severity::Error, clean(subject));
        Alert {
            rule,
            severity,
            title,
            help: None,
            subject,
            location,
            related: Vec::new(),
            fingerprint,
        }
    }
}

/// FNV-1a of 128 bits. Services keep these between runs, so neither the hash nor what goes into it may change.
fn fnv1a(text: &str) -> String {
    const BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const PRIME: u128 = (1 << 88) + 0x13b;
    format!(
        "{:032x}",
        text.bytes()
            .fold(BASIS, |hash, byte| (hash ^ u128::from(byte))
                .wrapping_mul(PRIME))
    )
}
