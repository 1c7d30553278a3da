//! The findings that a team already had, so that only new ones fail. Its paths start from its own folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::ledger::{fault, only};
use crate::build::BUILD_FAILED;
use crate::failure::Result;
use crate::files::{self, View};
use crate::finding::{FailureCause, Finding, Severity};
use crate::load;
use crate::model::Node;
use crate::outcome::Outcome;
use crate::read::Loaded;
use crate::text::{atomic, to_yaml};

const HEADER: &str = "# Findings that kcheck hides. `--write-baseline` replaces this file.\n";
const SEVERITIES: [Severity; 3] = [Severity::Note, Severity::Warning, Severity::Error];
const KEY_FIELDS: [&str; 4] = ["file", "object", "path", "rule"];

/// The values of `KEY_FIELDS`. Lines and messages are left out, since they change while the fault stays.
type Key = [String; 4];

pub struct Baseline {
    folder: PathBuf,
    counts: BTreeMap<(Key, Severity), usize>,
}

impl Baseline {
    fn empty(path: &str) -> Self {
        let local = files::path_of(path);
        Self {
            folder: local.parent().unwrap_or(&local).to_owned(),
            counts: BTreeMap::new(),
        }
    }

    pub fn read(view: &View, path: &str) -> Result<Self> {
        let file = view
            .input(path)
            .map_err(|failure| failure.help("`--write-baseline FILE` records a baseline"))?;
        let document = load::parse_data(&file)?;
        let root = document.as_ref().map(|document| document.root());
        super::check_version(
            &file.name,
            root.and_then(|root| root.get("version").int()),
            1,
            "version: 1",
        )?;
        let mut baseline = Self::empty(path);
        if let Some(root) = root {
            only(root, &["version", "findings"])?;
            let list = root.get("findings");
            if list.exists() && !list.is_list() {
                return Err(fault(list, "findings must be a list"));
            }
            list.items().try_for_each(|entry| baseline.add(entry))?;
        }
        Ok(baseline)
    }

    fn add(&mut self, entry: Node<'_>) -> Result<()> {
        only(entry, &[&KEY_FIELDS[..], &["severity", "count"]].concat())?;
        let severity = SEVERITIES
            .into_iter()
            .find(|severity| entry.get("severity").str() == Some(severity.name()));
        let (Some(severity), Some(_), Some(_)) =
            (severity, entry.get("file").str(), entry.get("rule").str())
        else {
            return Err(fault(
                entry,
                "an entry needs a file, a rule and a severity (note, warning or error)",
            ));
        };
        let count = entry.get("count");
        let times = if count.exists() {
            count.int().and_then(|times| usize::try_from(times).ok())
        } else {
            Some(1)
        };
        let times = times.ok_or_else(|| fault(count, "count must be a whole number"))?;
        let key = KEY_FIELDS.map(|field| entry.get(field).str().unwrap_or_default().to_owned());
        let total = self.counts.entry((key, severity)).or_default();
        *total = total.saturating_add(times);
        Ok(())
    }

    /// Replaces the file with one that holds just the outcome's findings, and hides them.
    pub fn record(path: &str, outcome: &mut Outcome) -> Result<()> {
        let mut baseline = Self::empty(path);
        for finding in outcome.findings.iter().filter(|finding| can_hold(finding)) {
            *baseline
                .counts
                .entry((baseline.key(finding), finding.severity))
                .or_default() += 1;
        }
        let entries = baseline.counts.iter().map(|((key, severity), &count)| {
            let fields = KEY_FIELDS
                .into_iter()
                .zip(key)
                .filter(|(_, text)| !text.is_empty());
            let mut entry: Map<_, _> = fields
                .map(|(field, text)| (field.to_owned(), json!(text)))
                .collect();
            entry.insert("severity".into(), severity.name().into());
            entry.extend((count > 1).then(|| ("count".into(), count.into())));
            Value::Object(entry)
        });
        let text = to_yaml(&json!({"version": 1, "findings": entries.collect::<Value>()}));
        atomic::write(Path::new(path), format!("{HEADER}{text}").into_bytes())?;
        outcome.baselined = baseline.hide(&mut outcome.findings, &[]);
        Ok(())
    }

    /// Drops the findings that it holds, and says how many. One that has grown graver is new.
    pub fn hide(&self, findings: &mut Vec<Finding>, sides: &[&Loaded]) -> usize {
        let (before, mut left) = (findings.len(), self.counts.clone());
        // An entry goes to a finding of its own severity before it goes to a milder one.
        for steps_up in 0..SEVERITIES.len() {
            findings.retain(|finding| {
                let recorded = SEVERITIES
                    .into_iter()
                    .filter(|severity| *severity >= finding.severity)
                    .nth(steps_up);
                let count =
                    recorded.and_then(|severity| left.get_mut(&(self.key(finding), severity)));
                count
                    .filter(|count| **count > 0)
                    .map(|count| *count -= 1)
                    .is_none()
            });
        }
        // Which of a build's files a finding points at may change from one release of kcheck to the next.
        left.retain(|_, count| *count > 0);
        findings.retain(|finding| {
            let (key, file) = (self.key(finding), files::path_of(&finding.place.file.name));
            let has_moved = |(own, severity): &(Key, Severity)| {
                let shares_build =
                    |side: &&Loaded| side.builds_from_both(&self.folder.join(&own[0]), &file);
                own[1..] == key[1..]
                    && finding.object.is_some()
                    && *severity >= finding.severity
                    && sides.iter().any(shares_build)
            };
            left.iter_mut()
                .find(|(entry, count)| **count > 0 && has_moved(entry))
                .map(|(_, count)| *count -= 1)
                .is_none()
        });
        before - findings.len()
    }

    fn key(&self, finding: &Finding) -> Key {
        // Builds share files, so a failure goes by its build and not by the line that it stopped at.
        let place = match &finding.failed_build {
            Some(build) => &build.root,
            None => &finding.place,
        };

        [
            files::name_from(&self.folder, &place.file.name),
            finding
                .object
                .as_ref()
                .map(|object| object.lasting_name())
                .unwrap_or_default(),
            finding.path.to_string(),
            finding.rule.to_string(),
        ]
    }
}

/// Of the failures, a baseline holds only a build that its program or its deployer refuses. To hold a missing program or a
/// network fault would hide builds that work.
fn can_hold(finding: &Finding) -> bool {
    match finding.failure_cause() {
        Some(cause) => cause == FailureCause::Files,
        None => !finding.rule.is_failure || finding.rule == BUILD_FAILED,
    }
}
