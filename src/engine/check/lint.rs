//! Runs the rules on every object of a bundle.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::engine::workspace::Definitions;
use crate::finding::{Finding, Findings, Severity, Unchecked};
use crate::model::{Crds, Family, Object, extent_of};
use crate::outcome::Outcome;
use crate::progress;
use crate::read::Loaded;
use crate::rules::{self, Inputs};
use crate::settings::Settings;
use crate::template::hole;
use crate::text::list;

const HOLE: Unchecked = Unchecked {
    noun: "template hole",
    why: "",
};

/// What reading alone has to say.
pub fn reading(ours: &Loaded) -> Outcome {
    Outcome {
        findings: ours.findings.clone(),
        files: ours.bundle.files,
        objects: ours.bundle.families().len(),
        skipped: ours.bundle.skipped.clone(),
        ..Outcome::default()
    }
}

pub fn check(ours: &Loaded, inputs: &Inputs<'_>) -> Outcome {
    let families: Vec<Family<'_>> = ours.bundle.families().collect();
    let mut outcome = reading(ours);
    progress::plan(families.len());
    let checked: Vec<_> = families
        .par_iter()
        // A few large objects must not fall to one thread, and many small ones must not be handed out one by one.
        .with_max_len((families.len() / 256).max(4))
        .map(|family| check_family(family, inputs))
        .inspect(|_| progress::step())
        .collect();
    for ((findings, unchecked), family) in checked.into_iter().zip(&families) {
        outcome.unknown_groups.extend(
            unchecked
                .contains(&rules::NO_CRD)
                .then(|| family[0].group().to_owned()),
        );
        outcome.findings.extend(findings);
        unchecked
            .into_iter()
            .for_each(|what| *outcome.unchecked.entry(what).or_default() += 1);
    }
    outcome
}

/// The findings on an earlier or an edited version of our side.
pub fn findings(side: &Loaded, definitions: &Definitions, settings: &Settings) -> Vec<Finding> {
    let crds = definitions.for_bundle(&side.bundle);
    check(side, &Inputs::new(&side.bundle, &crds, settings)).findings
}

fn check_family(family: Family<'_>, inputs: &Inputs<'_>) -> (Vec<Finding>, Vec<Unchecked>) {
    let Findings {
        found,
        mut unchecked,
        ..
    } = check_form(&family[0], inputs);
    unchecked.extend(std::iter::repeat_n(HOLE, holes(&family[0])));
    if family.len() == 1 {
        return (found, unchecked);
    }
    let others = family[1..]
        .iter()
        .map(|form| check_form(form, inputs).found);
    (
        merge(family, std::iter::once(found).chain(others)),
        unchecked,
    )
}

/// A tree may hold several copies of a CRD, such as old releases or an experimental one, of which a cluster gets one.
fn check_form<'a>(form: &'a Object, inputs: &Inputs<'_>) -> Findings<'a> {
    let errors = |findings: &Findings<'_>| {
        findings
            .found
            .iter()
            .filter(|it| it.severity == Severity::Error)
            .count()
    };
    let mut findings = rules::check_object(form, inputs);
    let copies = if errors(&findings) > 0 {
        inputs.crds.copies(form)
    } else {
        Vec::new()
    };
    for copy in copies.into_iter().skip(1) {
        let mut crds = Crds::default();
        crds.add(copy);
        let second = rules::check_object(form, &Inputs::new(inputs.bundle, &crds, inputs.settings));
        let serves_it = copy
            .version(form.identity.version())
            .is_some_and(|version| version.served != Some(false));
        if inputs.settings.is_found && serves_it && errors(&second) < errors(&findings) {
            findings = second;
        } else if errors(&second) == 0 {
            let why = format!(
                "unless the CRD in {} is the one applied",
                copy.object.root().place().file.name
            );
            findings
                .found
                .iter_mut()
                .for_each(|finding| _ = finding.downgrade(&why));
        }
        if errors(&findings) == 0 {
            break;
        }
    }
    if inputs.settings.is_found {
        rules::excuse_patch(&mut findings);
    }
    findings
}

fn holes(object: &Object) -> usize {
    if object.document.has_holes {
        object
            .root()
            .descendants()
            .filter(|node| node.is_unknown())
            .count()
    } else {
        0
    }
}

/// Reports once what several forms share. A fault that needs separate conditionals to agree is no error.
fn merge(family: Family<'_>, by_form: impl Iterator<Item = Vec<Finding>>) -> Vec<Finding> {
    let mut merged: Vec<(Finding, u32)> = Vec::new();
    let mut positions = HashMap::default();
    for (form, findings) in family.iter().zip(by_form) {
        for finding in findings {
            let key = (finding.rule, finding.place.span, finding.full_message());
            let position = *positions.entry(key).or_insert(merged.len());
            if position == merged.len() {
                merged.push((finding, 0));
            }
            merged[position].1 |= form.variants;
        }
    }
    let all = family.iter().fold(0, |all, form| all | form.variants);
    let extent = extent_of(family);
    let template = family[0].document.provenance.template().zip(extent);
    let settle = |(mut finding, seen): (Finding, u32)| {
        let at = finding.place.range().start;
        if let Some(doubt) = template
            .as_ref()
            .and_then(|(template, extent)| template.doubt(seen, all, extent, at))
        {
            finding.downgrade(doubt);
        }
        finding
    };
    merged.into_iter().map(settle).collect()
}

/// Reports once what a source that is deployed to many namespaces has in each, since one edit mends them all.
pub fn fold_namespaces(findings: &mut Vec<Finding>) {
    let mut kept: Vec<(Finding, Vec<String>)> = Vec::new();
    let mut positions = HashMap::default();
    for finding in findings.drain(..) {
        let Some(object) = finding
            .object
            .clone()
            .filter(|object| !object.namespace.is_empty())
        else {
            kept.push((finding, Vec::new()));
            continue;
        };
        let place = (
            finding.place.file.name.clone(),
            finding.place.span,
            finding.path.clone(),
        );
        let message = finding
            .full_message()
            .replace(&format!(" {}/", object.namespace), " /");
        let key = (
            finding.rule,
            finding.severity,
            place,
            object.kind.clone(),
            object.name.clone(),
            message,
        );
        let position = *positions.entry(key).or_insert(kept.len());
        match kept.get_mut(position) {
            Some((first, _)) if first.object == finding.object => {}
            Some((_, others)) => others.push(hole::display(&object.namespace).into_owned()),
            None => kept.push((finding, Vec::new())),
        }
    }
    for (mut finding, mut others) in kept {
        if !others.is_empty() {
            others.sort();
            others.dedup();
            finding.note(format!("also in {}", list(&others, "and")));
        }
        findings.push(finding);
    }
}
