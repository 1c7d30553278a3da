//! A CRD's group and names.

use crate::model::Crd;
use crate::validate::check::Check;
use crate::validate::{MISSING_FIELD, format};

const APPROVAL: &str = "api-approved.kubernetes.io";

pub fn check(crd: Crd<'_>, check: &mut Check<'_, '_>) {
    let (group, names) = (crd.object.at("spec.group"), crd.object.at("spec.names"));
    let (plural, kind, list_kind) = (
        names.get("plural"),
        names.get("kind"),
        names.get("listKind"),
    );
    for required in [group, plural, kind] {
        check.require(required);
    }
    check.format(group, |group| {
        format::dns_subdomain(group)
            .or_else(|| (!group.contains('.')).then(|| "must have a dot".to_owned()))
    });
    let listed = names
        .get("shortNames")
        .items()
        .chain(names.get("categories").items());
    for name in [plural, names.get("singular")].into_iter().chain(listed) {
        check.format(name, format::dns_1035_label);
    }
    for kind in [kind, list_kind] {
        check.format(kind, |kind| {
            format::dns_1035_label(&kind.to_lowercase())
                .map(|fault| fault.replace("lower-case ", ""))
        });
    }
    if list_kind.is_empty()
        && kind
            .str()
            .is_some_and(|kind| (60..64).contains(&kind.len()))
    {
        check.invalid(
            kind,
            "is too long for the default listKind, which adds List to it",
        );
    }
    if kind
        .str()
        .is_some_and(|kind| !kind.is_empty() && list_kind.is(kind))
    {
        check.invalid(list_kind, "must differ from kind");
    }
    let name = crd.object.at("metadata.name");
    if let (Some(actual), Some(plural), Some(group)) = (name.str(), plural.str(), group.str()) {
        let wanted = format!("{plural}.{group}");
        if actual != wanted && ![actual, plural, group].contains(&"") {
            let finding = check.invalid(
                name,
                format!("must be {wanted}: the plural, a dot and the group"),
            );
            if wanted.contains("${") || wanted.contains("{{") {
                finding.downgrade("unless the variable in it is replaced before it is applied");
            }
        }
    }
    if !crd.is_v1beta1() && group.str().is_some_and(is_protected) {
        approval(crd, check);
    }
}

fn is_protected(group: &str) -> bool {
    let stems = ["k8s.io", "kubernetes.io"]
        .into_iter()
        .filter_map(|domain| group.strip_suffix(domain));
    stems
        .into_iter()
        .any(|stem| stem.is_empty() || stem.ends_with('.'))
}

fn approval(crd: Crd<'_>, check: &mut Check<'_, '_>) {
    let approval = crd.object.annotation(APPROVAL);
    let is_url = |text: &str| {
        text.split_once("://").is_some_and(|(scheme, rest)| {
            !scheme.is_empty()
                && !scheme.contains(' ')
                && !rest.is_empty()
                && !rest.starts_with('/')
        })
    };
    if approval.is_empty() {
        let message =
            format!("a group under k8s.io or kubernetes.io needs the annotation {APPROVAL}");
        check
            .error(MISSING_FIELD, approval, message)
            .help("use a domain of your own");
    } else if approval
        .str()
        .is_some_and(|text| !text.starts_with("unapproved") && !is_url(text))
    {
        check.invalid(
            approval,
            "must be the URL of the approval, or start with \"unapproved\"",
        );
    }
}
