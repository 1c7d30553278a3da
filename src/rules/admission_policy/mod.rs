//! Applies a bundle's ValidatingAdmissionPolicies to its objects.
//!
//! Each object is judged as a create, and so are the pods that a workload makes. Where there is an earlier form of the
//! object, it is judged as an update too. `validate/cel/` runs the expressions.

mod bindings;
mod matching;
mod params;
mod subject;
mod unapplied;

use super::{Inputs, Update};
use crate::finding::{Finding, Findings, Needs, Rule, Severity, Unchecked, rule};
use crate::model::Object;
use crate::validate::cel::{Admitted, Failure, Request, run_policy};
pub use bindings::Policies;
use bindings::{BINDING, Bound, GROUP};
use params::Params;
use subject::{Subject, admitted};

rule!(FAILED_POLICY = "failed-policy", Error);
rule!(FAILED_TRANSITION_POLICY = "failed-transition-policy", Error, needs: Needs::Before);
check!(Object, check_create);
check!(Object, check_params);
check!(Write, check_update);

const ONLY_ON_CREATE: &str = "when it is created";

const UNKNOWN_MATCH: Unchecked = Unchecked {
    noun: "policy match",
    why: "depending on what kcheck cannot know",
};
const UNKNOWN_PARAMS: Unchecked = Unchecked {
    noun: "policy match",
    why: "whose parameters kcheck cannot find",
};

/// Whether a finding says only that the object could not be created, which does not concern one that exists.
pub fn is_only_on_create(finding: &Finding) -> bool {
    finding.rule == FAILED_POLICY && finding.notes.iter().any(|note| note == ONLY_ON_CREATE)
}

fn check_create(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let bindings = bindings_for(object, inputs);
    if bindings.is_empty() {
        return;
    }

    let subject = Subject::of(object, inputs);
    let pods = Subject::pods_of(object, inputs);
    let exists = inputs.surroundings.had(object);

    for bound in bindings {
        let request = subject.request(None);
        let created = failures(bound, &request, inputs, &mut findings.unchecked);

        if !created.is_empty() {
            let updated = failures_of_any_update(bound, &subject, inputs);
            for failure in &created {
                if is_among(failure, &updated) {
                    report(FAILED_POLICY, failure, bound, &subject, inputs, findings);
                } else if !exists {
                    report(FAILED_POLICY, failure, bound, &subject, inputs, findings)
                        .note(ONLY_ON_CREATE);
                }
            }
        }

        // A policy that names the workload as well has had its say.
        if let Some(pods) = &pods
            && bound.matches(&request) == Some(false)
        {
            for failure in failures(bound, &pods.request(None), inputs, &mut findings.unchecked) {
                report(FAILED_POLICY, &failure, bound, pods, inputs, findings);
            }
        }
    }
}

fn check_update(update: &Update<'_>, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let (old, new) = (update.old, update.new);
    let bindings = bindings_for(new, inputs);
    if bindings.is_empty() || !update.is_in_place() || !update.is_whole {
        return;
    }

    let deployer = new.deployer.as_ref();
    if deployer.is_some_and(|deployer| !deployer.updates(new)) {
        return;
    }

    // Between versions, the old object is whatever the conversion makes of it.
    let old_object = if old.identity.api_version == new.identity.api_version {
        admitted(old, inputs)
    } else {
        Admitted::unknown()
    };
    let subject = Subject::of(new, inputs);

    for bound in bindings {
        let request = subject.request(Some(&old_object));
        let updated = failures(bound, &request, inputs, &mut findings.unchecked);
        if updated.is_empty() {
            continue;
        }

        // `check_create` reports what fails whether or not the object exists.
        let created = failures(bound, &subject.request(None), inputs, &mut Vec::new());
        let always = failures_of_any_update(bound, &subject, inputs);

        for failure in &updated {
            if !is_among(failure, &created) || !is_among(failure, &always) {
                report(
                    FAILED_TRANSITION_POLICY,
                    failure,
                    bound,
                    &subject,
                    inputs,
                    findings,
                );
            }
        }
    }
}

/// Reports, once for a binding, that the parameters which it insists on are missing.
fn check_params(binding: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !binding.is(GROUP, BINDING) || !inputs.is_whole() {
        return;
    }
    let reference = binding.at("spec.paramRef");
    if !reference.get("parameterNotFoundAction").is("Deny") {
        return;
    }

    let mut all_bound = inputs.policies().bound.iter();
    let Some(bound) = all_bound.find(|it| std::ptr::eq(it.binding, binding)) else {
        return;
    };
    if bound.policy.at("spec.failurePolicy").str_or("Fail") != Some("Fail") {
        return;
    }

    let refused = inputs.bundle.objects().iter().find(|object| {
        !is_exempt(object)
            && bound.reaches(object, inputs)
            && matches!(
                params::find(bound, subject::home_of(object, inputs), inputs),
                Params::Missing
            )
            && bound.matches(&Subject::of(object, inputs).request(None)) == Some(true)
    });

    if let Some(refused) = refused {
        let message = "the policy's parameters are missing, so all that it matches is denied";
        findings
            .report(FAILED_POLICY, reference, message)
            .related(refused.place(), "it matches this")
            .help("add the parameters, or set parameterNotFoundAction to Allow")
            .downgrade("unless something else makes them");
    }
}

fn bindings_for<'i, 'a>(object: &Object, inputs: &'i Inputs<'a>) -> Vec<&'i Bound<'a>> {
    let all_bound = inputs.policies().bound.iter();
    all_bound
        .filter(|bound| !is_exempt(object) && bound.reaches(object, inputs))
        .collect()
}

/// No policy applies to policies, so that a bad one can always be mended.
fn is_exempt(object: &Object) -> bool {
    object.group() == GROUP && object.kind().contains("AdmissionPolicy")
}

fn failures<'a>(
    bound: &Bound<'a>,
    request: &Request<'_, 'a>,
    inputs: &'a Inputs<'_>,
    unchecked: &mut Vec<Unchecked>,
) -> Vec<Failure<'a>> {
    let matches = bound.matches(request);
    if matches == Some(false) {
        return Vec::new();
    }

    let all_params = match params::find(bound, request.home, inputs) {
        Params::Unused => vec![None],
        Params::Found(all) => all.iter().map(|it| Some(admitted(it, inputs))).collect(),
        Params::Missing | Params::Unknown => {
            unchecked.push(UNKNOWN_PARAMS);
            return Vec::new();
        }
    };

    let mut failures = Vec::new();
    for params in all_params {
        let verdict = run_policy(bound.policy.at("spec"), request, params.as_ref());
        failures.extend(verdict.failures);
        unchecked.extend(verdict.unchecked);
    }

    // Whether the policy applies matters only to an object that breaks it.
    if matches.is_none() && !failures.is_empty() {
        unchecked.push(UNKNOWN_MATCH);
        failures.clear();
    }
    failures
}

/// What fails on an update, whatever the cluster holds.
fn failures_of_any_update<'a>(
    bound: &Bound<'a>,
    subject: &Subject<'a>,
    inputs: &'a Inputs<'_>,
) -> Vec<Failure<'a>> {
    let old_object = Admitted::unknown();
    failures(
        bound,
        &subject.request(Some(&old_object)),
        inputs,
        &mut Vec::new(),
    )
}

fn is_among(failure: &Failure<'_>, others: &[Failure<'_>]) -> bool {
    let id = failure.expression.id();
    others.iter().any(|other| other.expression.id() == id)
}

fn report<'f>(
    rule: &'static Rule,
    failure: &Failure<'_>,
    bound: &Bound<'_>,
    subject: &Subject<'_>,
    inputs: &Inputs<'_>,
    findings: &'f mut Findings<'_>,
) -> &'f mut Finding {
    let severity = bound.severity();
    let verb = match severity {
        Severity::Error => "denies",
        Severity::Warning => "warns of",
        Severity::Note => "audits",
    };
    let what = if subject.is_made_pod {
        "its pods"
    } else {
        "this"
    };
    let name = bound.policy.at("metadata.name").show();
    let message = format!("policy {name} {verb} {what}: {}", failure.message);

    let object = subject.object;
    let finding = findings.report(rule, failure.field.unwrap_or(object.root()), message);
    finding.level(severity);
    finding.related(failure.expression.place(), "the policy's expression");

    if let Some(mutator) = inputs.policies().mutator_of(&subject.request(None)) {
        finding.downgrade(&format!("unless a {} changes it first", mutator.kind()));
    } else if subject.is_made_pod {
        finding.downgrade("unless the cluster adds to them first");
    } else if bound.has_rival {
        finding.downgrade("unless another form of the policy or its binding applies");
    } else if object.is_encrypted() {
        finding.downgrade("unless it holds once the values are decrypted");
    } else if inputs.settings.finishing.adds_fields && !object.is_deployed() {
        finding.downgrade("unless a deployer's patches complete it");
    }
    finding
}
