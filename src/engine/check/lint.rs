//! Runs the rules on every object of a bundle (the objects that are applied together), in parallel.
//!
//! An object in a template has a *form* for each way that its `if` branches can go, and its forms are a *family*. Each
//! form is checked alone, and a finding that several share is reported once. A custom resource with errors is checked
//! again against any other copies of its CRD, since one of those may be the copy that is applied.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{foreign, guesses};
use crate::engine::workspace::Definitions;
use crate::finding::{Finding, Findings, Severity, Unchecked};
use crate::model::{Apart, Bundle, Crd, Crds, Family, Object, extent_of};
use crate::outcome::Outcome;
use crate::progress;
use crate::project::layout;
use crate::read::Loaded;
use crate::rules::{self, Inputs};
use crate::settings::Settings;

/// How the report counts a hole: a template expression whose value is not known.
const HOLE: Unchecked = Unchecked {
    noun: "template hole",
    why: "",
};

/// What the rules say of one object, in all its forms.
struct FamilyResult {
    findings: Vec<Finding>,
    /// What could not be checked in its first form.
    unchecked: Vec<Unchecked>,
}

/// A finding, and the variants of the template that have it, one bit for each. A variant is one choice of the
/// template's `if` branches.
struct SharedFinding {
    finding: Finding,
    variants: u32,
}

/// What reading alone has to say: syntax errors, failed builds, skipped files and the counts.
pub fn read_outcome(ours: &Loaded) -> Outcome {
    Outcome {
        findings: [&ours.findings[..], &ours.findings_apart].concat(),
        files: ours.bundle.files,
        objects: ours.bundle.families().len(),
        skipped: ours.bundle.skipped.clone(),
        other_data: ours.other_data.iter().cloned().collect(),
        coverage: ours.coverage(),
        ..Outcome::default()
    }
}

/// What reading and the rules have to say of a bundle.
pub fn check(ours: &Loaded, inputs: &Inputs<'_>) -> Outcome {
    let families: Vec<Family<'_>> = ours.bundle.families().collect();
    let mut outcome = read_outcome(ours);
    progress::plan(families.len());

    // A few large objects must not fall to one thread, and many small ones must not be handed out one by one.
    let batch_size = (families.len() / 256).max(4);
    let results: Vec<Vec<(Family<'_>, FamilyResult)>> = families
        .par_chunks(batch_size)
        .with_max_len(1)
        .map(|batch| check_batch(batch, inputs))
        .collect();

    for (family, result) in results.into_iter().flatten() {
        if result.unchecked.contains(&rules::NO_CRD) {
            outcome.unknown_groups.insert(family[0].group().to_owned());
        }
        outcome.findings.extend(result.findings);
        for unchecked in result.unchecked {
            *outcome.unchecked.entry(unchecked).or_default() += 1;
        }
    }

    guesses::excuse(&mut outcome.findings, ours, inputs, rule_findings);
    if inputs.settings.is_found {
        guesses::excuse_unset_values(&mut outcome.findings);
    }
    check_apart(ours, inputs, &mut outcome);
    foreign::excuse(&mut outcome, &ours.bundle);
    outcome
}

/// The families of which there is something to say, with what that is.
fn check_batch<'a>(batch: &[Family<'a>], inputs: &Inputs<'_>) -> Vec<(Family<'a>, FamilyResult)> {
    let mut results = Vec::new();

    for &family in batch {
        let result = check_family(family, inputs);
        if !result.findings.is_empty() || !result.unchecked.is_empty() {
            results.push((family, result));
        }
        progress::step();
    }
    results
}

/// Checks each object that no build made into output, as if nothing else were known.
fn check_apart(ours: &Loaded, inputs: &Inputs<'_>, outcome: &mut Outcome) {
    let check_one = |apart: &Apart| {
        let mut alone = Bundle::default();
        alone.push(apart.family.iter().cloned());
        alone.has_gaps = true;

        let inputs = Inputs::new(&alone, inputs.crds, inputs.settings);
        let mut findings = check_family(alone.objects(), &inputs).findings;
        rules::apart::narrow(apart, &mut findings);
        findings
    };

    let findings: Vec<Vec<Finding>> = ours.apart.par_iter().map(check_one).collect();
    outcome.findings.extend(findings.into_iter().flatten());
}

/// What the rules alone have to say of a bundle.
pub(super) fn rule_findings(side: &Loaded, inputs: &Inputs<'_>) -> Vec<Finding> {
    let families = side.bundle.families();
    families
        .flat_map(|family| check_family(family, inputs).findings)
        .collect()
}

/// The findings on an earlier or an edited version of the user's manifests. `definitions` has the CRDs from outside the
/// bundle.
pub fn findings(side: &Loaded, definitions: &Definitions, settings: &Settings) -> Vec<Finding> {
    let crds = definitions.for_bundle(&side.bundle);
    let inputs = Inputs::new(&side.bundle, &crds, settings);
    check(side, &inputs).findings
}

fn check_family(family: Family<'_>, inputs: &Inputs<'_>) -> FamilyResult {
    let first = check_form(&family[0], inputs);

    let mut unchecked = first.unchecked;
    unchecked.extend(std::iter::repeat_n(HOLE, count_holes(&family[0])));

    let mut findings = first.found;
    if family.len() > 1 {
        let other_forms = family[1..].iter();
        let others = other_forms.map(|form| check_form(form, inputs).found);
        let shared = merge_forms(family, std::iter::once(findings).chain(others));
        findings = downgrade_unsure(family, shared);
    }

    FamilyResult {
        findings,
        unchecked,
    }
}

fn check_form<'a>(form: &'a Object, inputs: &Inputs<'_>) -> Findings<'a> {
    let mut findings = rules::check_object(form, inputs);

    if count_errors(&findings) > 0 {
        try_other_crds(form, inputs, &mut findings);
    }
    if inputs.settings.is_found {
        doubt_crd_of_tests(form, inputs, &mut findings);
        rules::excuse_patch(&mut findings, inputs);
        rules::excuse_unapplied(&mut findings, inputs);
    }
    findings
}

/// Checks a form that has errors against the other copies of its CRD.
///
/// A tree may hold several copies, such as old releases or an experimental one, and a cluster gets only one of them.
/// Among files that kcheck found by itself, the copy that gives the fewest errors is used, if it serves the form's
/// version. Any other copy that accepts the form downgrades the errors to warnings.
fn try_other_crds<'a>(form: &'a Object, inputs: &Inputs<'_>, findings: &mut Findings<'a>) {
    // The first copy is the one that gave `findings`.
    for copy in inputs.crds.copies(form).into_iter().skip(1) {
        let mut crds = Crds::default();
        crds.add(copy);
        let with_copy = rules::check_object(form, &inputs.with_crds(&crds));
        let errors = count_errors(&with_copy);

        if inputs.settings.is_found && serves(copy, form) && errors < count_errors(findings) {
            *findings = with_copy;
        } else if errors == 0 {
            let file = &copy.object.root().place().file.name;
            let why = format!("unless the CRD in {file} is the one applied");
            for finding in &mut findings.found {
                finding.downgrade(&why);
            }
        }

        if count_errors(findings) == 0 {
            return;
        }
    }
}

/// Downgrades the errors that rest on a CRD which only the tests have, in a resource that is not the tests' own.
fn doubt_crd_of_tests(form: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // `test` may also be the name of an environment, which a kustomization or a deployer then shows.
    let is_for_tests = |object: &Object| {
        let file = object.document.provenance.file();
        !object.is_built() && !object.is_deployed() && layout::is_among_tests(&file.name)
    };
    if count_errors(findings) == 0 || is_for_tests(form) {
        return;
    }
    let copies = inputs.crds.copies(form);
    if copies.is_empty() || !copies.iter().all(|copy| is_for_tests(copy.object)) {
        return;
    }

    let no_crds = Crds::default();
    let lasting = rules::check_object(form, &inputs.with_crds(&no_crds)).found;
    let file = &copies[0].object.root().place().file.name;
    let why = format!("if the cluster's CRD is like the one in {file}");
    for finding in &mut findings.found {
        let is_same = |other: &Finding| other.rule == finding.rule && other.node == finding.node;
        if !lasting
            .iter()
            .any(|it| it.severity == Severity::Error && is_same(it))
        {
            finding.downgrade(&why);
        }
    }
}

/// Whether a CRD serves the API version of this resource.
fn serves(crd: Crd<'_>, resource: &Object) -> bool {
    match crd.version(resource.identity.version()) {
        Some(version) => version.served != Some(false),
        None => false,
    }
}

fn count_errors(findings: &Findings<'_>) -> usize {
    let all = findings.found.iter();
    all.filter(|finding| finding.severity == Severity::Error)
        .count()
}

/// How many of an object's values are template expressions whose result is unknown.
fn count_holes(object: &Object) -> usize {
    if !object.document.has_holes {
        return 0;
    }
    let nodes = object.root().descendants();
    nodes.filter(|node| node.is_unknown()).count()
}

/// Merges the findings that several forms share into one each. `by_form` has the findings of each form, in order.
fn merge_forms(
    family: Family<'_>,
    by_form: impl Iterator<Item = Vec<Finding>>,
) -> Vec<SharedFinding> {
    let mut shared: Vec<SharedFinding> = Vec::new();
    let mut positions = HashMap::default();

    for (form, findings) in family.iter().zip(by_form) {
        for finding in findings {
            let key = (finding.rule, finding.place.span, finding.full_message());
            let position = *positions.entry(key).or_insert(shared.len());

            match shared.get_mut(position) {
                Some(first) => first.variants |= form.variants,
                None => shared.push(SharedFinding {
                    finding,
                    variants: form.variants,
                }),
            }
        }
    }
    shared
}

/// Downgrades to a warning each error that arises only when separate `if` conditions go a certain way together, since
/// that combination may never occur.
fn downgrade_unsure(family: Family<'_>, shared: Vec<SharedFinding>) -> Vec<Finding> {
    let template = family[0].document.provenance.template();
    let extent = extent_of(family);

    let mut all_variants = 0;
    for form in family {
        all_variants |= form.variants;
    }

    let mut findings = Vec::with_capacity(shared.len());
    for SharedFinding {
        mut finding,
        variants,
    } in shared
    {
        let start = finding.place.range().start;
        if let Some(template) = &template
            && let Some(extent) = &extent
            && let Some(doubt) = template.doubt(variants, all_variants, extent, start)
        {
            finding.downgrade(doubt);
        }
        findings.push(finding);
    }
    findings
}
