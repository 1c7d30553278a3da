//! What a spec must agree on with itself: its totals and its dependencies.

use foldhash::HashMap;

use super::model::{Counted, Spec};
use crate::finding::{Finding, Needs, Severity, rule};
use crate::text::{closest, count, list};

rule!(SPEC_INCONSISTENT = "spec-inconsistent", Error, needs: Needs::Spec);

pub fn check(spec: &Spec<'_>) -> Vec<Finding> {
    let mut findings = dependencies(spec);
    // A row that could not be read already explains a wrong total.
    if spec.problems.is_empty() {
        findings.extend(totals(spec));
    }
    findings
}

fn totals(spec: &Spec<'_>) -> Vec<Finding> {
    let mut kinds = HashMap::<&str, usize>::default();
    for resource in spec
        .components
        .iter()
        .flat_map(|component| &component.resources)
    {
        *kinds.entry(&resource.identity.kind).or_default() += 1;
    }
    let all = kinds.values().sum();
    let by_kind = spec
        .totals
        .iter()
        .filter(|total| matches!(total.of, Counted::Kind(_)));
    let stated_by_kind = by_kind.fold(0, |sum: usize, total| sum.saturating_add(total.stated));
    let mut findings = Vec::new();
    let mut has_wrong_kind = false;
    for total in &spec.totals {
        let (noun, listed) = match &total.of {
            Counted::Components => ("component", spec.components.len()),
            Counted::Resources if has_wrong_kind && total.stated == stated_by_kind => continue,
            Counted::Resources => ("resource", all),
            Counted::Kind(kind) => (
                kind.as_str(),
                kinds.get(kind.as_str()).copied().unwrap_or(0),
            ),
        };
        if listed != total.stated {
            has_wrong_kind |= matches!(total.of, Counted::Kind(_));
            let message = format!(
                "the spec counts {}, and lists {listed}",
                count(total.stated, noun)
            );
            findings.push(Finding::new(
                SPEC_INCONSISTENT,
                total.place.clone(),
                message,
            ));
        }
    }
    findings
}

/// A depth-first walk with its own stack, which a long chain cannot overflow.
fn dependencies(spec: &Spec<'_>) -> Vec<Finding> {
    let components = &spec.components;
    let positions: HashMap<&str, usize> = components
        .iter()
        .map(|component| component.name.as_str())
        .zip(0..)
        .collect();
    let mut followed = vec![0; components.len()];
    let mut depths = vec![None; components.len()];
    let mut findings = Vec::new();
    for start in 0..components.len() {
        let mut trail = vec![start];
        while let Some(&current) = trail.last() {
            depths[current] = Some(trail.len() - 1);
            let Some(dependency) = components[current].dependencies.get(followed[current]) else {
                depths[current] = None;
                trail.pop();
                continue;
            };
            followed[current] += 1;
            let (name, place) = (&dependency.text, dependency.place.clone());
            match positions
                .get(name.as_str())
                .map(|&next| (next, depths[next]))
            {
                Some((next, None)) => trail.push(next),
                Some((_, Some(depth))) => {
                    let names: Vec<_> = trail[depth..]
                        .iter()
                        .map(|&member| &components[member].name)
                        .collect();
                    let message = format!(
                        "the dependencies form a cycle through {}",
                        list(&names, "and")
                    );
                    findings.push(Finding::new(SPEC_INCONSISTENT, place, message));
                }
                None => {
                    let message = format!("the dependency {name} is no component of this spec");
                    let mut finding = Finding::new(SPEC_INCONSISTENT, place, message);
                    finding.level(Severity::Warning);
                    let meant = closest(
                        name,
                        components
                            .iter()
                            .take(100)
                            .map(|component| component.name.as_str()),
                    );
                    finding.help(meant.map_or("it may be another operator's".into(), |it| {
                        format!("did you mean {it}?")
                    }));
                    findings.push(finding);
                }
            }
        }
    }
    findings
}
