//! Keeps an error in a chart only if it holds whatever the inputs are that kcheck had to guess.
//!
//! For a chart that no deployer renders, those are the release's name and the empty values that the chart leaves to its
//! user. The chart is rendered again with the shortest name, and with those values unknown. An error that is gone then
//! becomes a note. A chart with no error is rendered only once.

use std::path::Path;

use foldhash::HashSet;

use crate::finding::{Finding, Rule, Severity};
use crate::helm::{self, Release};
use crate::load::manifest::MISSING_TYPE;
use crate::model::{Bundle, Expanded, Node, Object, Obstacle};
use crate::paths;
use crate::read::Loaded;
use crate::rules::Inputs;
use crate::validate::MISSING_FIELD;
use crate::yaml::Span;

/// What identifies an error in two renders of a chart, whose objects may have other names.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static Rule,
    kind: Option<String>,
    fields: Vec<String>,
    file: String,
    span: Span,
}

impl Key {
    fn new(finding: &Finding) -> Self {
        let in_template = finding.written_at.as_ref().unwrap_or(&finding.place);

        Self {
            rule: finding.rule,
            kind: finding.object.as_ref().map(|object| object.kind.clone()),
            fields: finding.path.keys().map(str::to_owned).collect(),
            file: in_template.file.name.clone(),
            span: in_template.span,
        }
    }
}

/// Makes a note of each error that another guess would mend. `lint` runs the rules on another render.
pub fn excuse(
    findings: &mut [Finding],
    ours: &Loaded,
    inputs: &Inputs<'_>,
    lint: fn(&Loaded, &Inputs<'_>) -> Vec<Finding>,
) {
    excuse_absent_dependencies(findings, &ours.bundle);

    for (view, release) in ours.guessed_releases() {
        let chart_name = view.name(&release.chart.folder);
        let mut errors = errors_in_chart(findings, &chart_name, &ours.bundle);
        if errors.is_empty() {
            continue;
        }

        let unfilled = helm::templates_lacking_mappings(release, view, inputs.settings);
        let is_unfilled = |error: &mut ChartError<'_>| {
            error.is_blank_field && unfilled.contains(&Key::new(error.finding).file)
        };
        errors
            .extract_if(.., is_unfilled)
            .for_each(ChartError::into_note);

        let may_be_name = errors.iter().any(|error| error.has_stand_in_name);
        for name in names_to_try(release, inputs, may_be_name) {
            let Some(other) = Loaded::of_other_guess(release, name, view, inputs.settings) else {
                continue;
            };

            let found = lint(&other, &inputs.for_bundle(&other.bundle));
            let lasting: HashSet<Key> = found
                .iter()
                .chain(&other.findings)
                .filter(|it| is_error(it))
                .map(Key::new)
                .collect();
            for mended in errors.extract_if(.., |it| !lasting.contains(&Key::new(it.finding))) {
                mended.into_note();
            }

            if !errors.iter().any(|error| error.has_stand_in_name) {
                break;
            }
        }
    }
}

/// A chart's templates can read the defaults of its dependencies, so without one a field may come out empty.
fn excuse_absent_dependencies(findings: &mut [Finding], bundle: &Bundle) {
    for record in &bundle.unrendered {
        let chart_yaml = Path::new(&record.file);
        if record.obstacle != Obstacle::RemoteChart || !chart_yaml.ends_with(helm::CHART) {
            continue;
        }

        let chart_name = paths::display_name(chart_yaml.parent().unwrap_or(chart_yaml));
        for error in errors_in_chart(findings, &chart_name, bundle) {
            if error.finding.rule == MISSING_FIELD {
                let why = "unless a dependency that is not at hand gives the value";
                error.finding.level(Severity::Note).note(why);
            }
        }
    }
}

/// Makes a note of what a template leaves out only when it is not given a value. Whoever renders it most often gives
/// one, as an Ansible role does in its defaults.
pub fn excuse_unset_values(findings: &mut [Finding]) {
    for finding in findings {
        let is_lack = [MISSING_FIELD, MISSING_TYPE].contains(&finding.rule);
        if is_lack
            && finding
                .notes
                .iter()
                .any(|it| it == Expanded::VALUE_NOT_GIVEN)
        {
            finding.level(Severity::Note);
        }
    }
}

/// An error in an object that a chart rendered.
struct ChartError<'f> {
    finding: &'f mut Finding,
    /// Whether the stand-in for the release's name is part of the faulty value.
    has_stand_in_name: bool,
    /// Whether it is about a required field that the template writes, and that came out with nothing in it.
    is_blank_field: bool,
}

impl ChartError<'_> {
    fn into_note(self) {
        let why = if self.has_stand_in_name {
            "unless the release has a shorter name"
        } else {
            "unless the chart's user gives a value"
        };
        self.finding.level(Severity::Note).note(why);
    }
}

fn errors_in_chart<'f>(
    findings: &'f mut [Finding],
    chart_name: &str,
    bundle: &Bundle,
) -> Vec<ChartError<'f>> {
    let mut errors = Vec::new();

    for finding in findings.iter_mut().filter(|it| is_error(it)) {
        let Some(identity) = &finding.object else {
            continue;
        };
        let is_of_chart = |it: &&Object| it.document.provenance.build() == Some(chart_name);
        let Some(object) = bundle.matching(identity.key()).find(is_of_chart) else {
            continue;
        };

        let node = object.node_at(&finding.path);
        let is_blank_field = finding.rule == MISSING_FIELD && node.is_some_and(is_blank);
        let value = node.map_or("", Node::text);
        let has_stand_in_name = [value, &finding.message]
            .iter()
            .any(|text| text.contains(helm::STAND_IN_NAME));
        errors.push(ChartError {
            finding,
            has_stand_in_name,
            is_blank_field,
        });
    }
    errors
}

/// Whether a node is null, or a mapping of nulls.
fn is_blank(node: Node<'_>) -> bool {
    !node.exists() || node.is_map() && node.entries().all(|(_, value)| !value.exists())
}

/// The release names for further renders. `None` leaves the name as it is.
fn names_to_try(release: &Release, inputs: &Inputs<'_>, may_be_name: bool) -> Vec<Option<String>> {
    if inputs.settings.release_name.is_some() || !may_be_name {
        return vec![None];
    }

    // Most charts put their own name after the release's, unless it is part of that. So it may give shorter names yet.
    let mut names = vec![Some("a".to_owned())];
    let folder = paths::absolute(&release.chart.folder);
    if let Some(name) = folder.file_name() {
        names.push(Some(name.to_string_lossy().into_owned()));
    }
    names
}

fn is_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error
}
