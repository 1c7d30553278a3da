//! The rules: each judges an object or a change, and has a page in `rules/`.

/// A rule with its page. Name the checks that it has: `object`, `change` or `comparison`.
macro_rules! rule {
    ($id:literal $(, $stage:ident: $check:expr)*) => {
        $crate::rules::Rule {
            id: $id,
            page: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/", $id, ".md")),
            $($stage: Some($check),)*
            ..$crate::rules::Rule::BLANK
        }
    };
}

mod api_lifecycle;
mod ca_bundle_lost;
mod certificate_name;
mod crd_schema;
mod crd_versions;
mod custom_version;
mod duplicate_object;
mod expired_certificate;
mod hardcoded_variable;
mod immutable_field;
mod inconsistent_variable;
mod injector;
mod inputs;
mod invalid_ca_bundle;
mod missing_port;
mod references;
mod server_verdict;
mod service_selector;
mod suppliers;
mod too_large_to_apply;
mod transition_rule;
mod unexpanded_variable;
mod unknown_api;
pub mod upstream_change;

use rayon::prelude::*;

use crate::diff::{Comparison, Pair};
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Findings};
use crate::model::Object;
use crate::text::closest;
pub use inputs::Inputs;
pub use suppliers::supplies;
pub use transition_rule::drop_creation_findings;

type ObjectCheck = fn(&Object, &Inputs<'_>, &mut Findings<'_>);
type ChangeCheck = fn(&Update<'_>, &Inputs<'_>, &mut Findings<'_>);
type ComparisonCheck = fn(&Comparison<'_>) -> Vec<Finding>;

pub struct Rule {
    pub id: &'static str,
    pub page: &'static str,
    object: Option<ObjectCheck>,
    change: Option<ChangeCheck>,
    comparison: Option<ComparisonCheck>,
}

/// A rule with no check of its own is raised while reading, by the check of the rule above it, or by the engine.
/// Those that need a second side, or a spec, come last.
pub const RULES: &[Rule] = &[
    rule!("syntax-error"),
    rule!("duplicate-key"),
    rule!("lost-document"),
    rule!("missing-type"),
    rule!("unused-suppression"),
    rule!("invalid-suppression"),
    rule!("unknown-api", object: unknown_api::check),
    rule!("api-removed", object: api_lifecycle::check),
    rule!("api-not-yet-served"),
    rule!("api-off-by-default"),
    rule!("api-deprecated"),
    rule!("custom-version-not-served", object: custom_version::check),
    rule!("unknown-field", object: server_verdict::check),
    rule!("wrong-type"),
    rule!("missing-field"),
    rule!("invalid-value"),
    rule!("duplicate-entry"),
    rule!("invalid-crd"),
    rule!("invalid-crd-rule"),
    rule!("failed-rule"),
    rule!("failed-transition-rule", change: transition_rule::check),
    rule!("invalid-ca-bundle", object: invalid_ca_bundle::check),
    rule!("expired-certificate", object: expired_certificate::check),
    rule!("duplicate-object", object: duplicate_object::check),
    rule!("dangling-reference", object: references::check),
    rule!("missing-key"),
    rule!("missing-port", object: missing_port::check),
    rule!("selector-matches-nothing", object: service_selector::check),
    rule!("certificate-name-mismatch", object: certificate_name::check),
    rule!("unexpanded-variable", object: unexpanded_variable::check),
    rule!("too-large-to-apply", object: too_large_to_apply::check),
    rule!("ca-bundle-lost", change: ca_bundle_lost::check),
    rule!("hardcoded-variable", change: hardcoded_variable::check),
    rule!("inconsistent-variable", comparison: inconsistent_variable::check),
    rule!("immutable-field", change: immutable_field::check),
    rule!("crd-version-removed", change: crd_versions::check_removed),
    rule!("crd-storage-changed", change: crd_versions::check_storage),
    rule!("crd-scope-changed", change: crd_versions::check_scope),
    rule!("crd-schema-tightened", change: crd_schema::check),
    rule!("crd-field-pruned"),
    rule!("missed-upstream-change"),
    rule!("upstream-conflict"),
    rule!("unaccepted-drift"),
    rule!("stale-ledger-entry"),
    rule!("spec-missing"),
    rule!("spec-mismatch"),
    rule!("spec-inconsistent"),
    rule!("spec-unreadable"),
];

impl Rule {
    const BLANK: Self = Self { id: "", page: "", object: None, change: None, comparison: None };

    pub fn named(id: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.id == id)
    }

    /// The rule that the user named.
    pub fn require(id: &str) -> Result<&'static Self> {
        Self::named(id).ok_or_else(|| {
            let meant = closest(id, RULES.iter().map(|rule| rule.id));
            let help = meant.map_or("`kcheck explain` lists the rules".to_owned(), |id| format!("did you mean {id}?"));
            Failure::new(format!("there is no rule {id}")).help(help)
        })
    }

    /// Whether it needs a second side, or a spec.
    pub fn compares(&self) -> bool {
        RULES.iter().skip_while(|rule| rule.change.is_none()).any(|rule| rule.id == self.id)
    }

    /// The sentence under the page's title.
    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }
}

/// An object that differs between the two sides.
pub struct Update<'a> {
    pub before: &'a Object,
    pub after: &'a Object,
    pub pair: &'a Pair<'a>,
}

pub fn check_object<'a>(object: &'a Object, inputs: &Inputs<'_>) -> Findings<'a> {
    let mut findings = Findings::new(object);
    for (rule, check) in RULES.iter().filter_map(|rule| Some((rule.id, rule.object?))) {
        findings.rule = rule;
        check(object, inputs, &mut findings);
    }
    findings
}

pub fn check_comparison(comparison: &Comparison<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let changed = comparison.pairs.par_iter().filter(|pair| !pair.differences.is_empty());
    let mut findings: Vec<Finding> = changed.flat_map_iter(|pair| check_change(pair, inputs)).collect();
    findings.extend(RULES.iter().filter_map(|rule| rule.comparison).flat_map(|check| check(comparison)));
    findings
}

fn check_change(pair: &Pair<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let (before, after) = pair.forms();
    let mut findings = Findings::new(after);
    for (rule, check) in RULES.iter().filter_map(|rule| Some((rule.id, rule.change?))) {
        findings.rule = rule;
        check(&Update { before, after, pair }, inputs, &mut findings);
    }
    for finding in findings.found.iter_mut().filter(|finding| finding.causes.is_empty()) {
        finding.causes.push(finding.path.clone());
    }
    findings.found
}
