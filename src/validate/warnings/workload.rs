//! The kinds that hold a pod.

use super::{DEPRECATED_SETTING, SUSPECT_VALUE, pod, storage};
use crate::model::{Node, Object, Pod};
use crate::validate::check::{Check, subject};

pub fn check(object: &Object, pod: Pod<'_>, check: &mut Check<'_, '_>) {
    if !check.since(22) {
        return;
    }
    pod::check(pod, object.kind() != "Pod", check);
    let spec = object.at("spec");
    match object.kind() {
        "DaemonSet" | "PodTemplate" => return,
        "StatefulSet" => return stateful_set(spec, check),
        "Job" => job(spec, check),
        "CronJob" => cron_job(spec, check),
        _ => {}
    }
    let name = object.at("metadata.name");
    // How long a chart's names are depends on the release's.
    let is_too_long = |text: &str| text.len() > 63 && !name.is_computed_by_chart();
    if name
        .str()
        .is_some_and(|text| text.contains('.') || is_too_long(text))
        && check.since(27)
    {
        let message = format!(
            "{} goes into host names, and is no DNS label",
            subject(name)
        );
        check
            .warning(SUSPECT_VALUE, name, message)
            .help("use no dots, and at most 63 characters");
    }
}

fn stateful_set(spec: Node<'_>, check: &mut Check<'_, '_>) {
    spec.get("volumeClaimTemplates")
        .items()
        .for_each(|claim| storage::check_claim_spec(claim.get("spec"), check));
    let limit = spec.get("revisionHistoryLimit");
    if limit.int().is_some_and(i64::is_negative) && check.since(33) {
        let message = format!("{} is negative, which keeps every revision", subject(limit));
        check
            .warning(SUSPECT_VALUE, limit, message)
            .help("give the number to keep");
    }
}

fn job(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let exceeds = |field, most| spec.get(field).int().is_some_and(|count| count > most);
    let is_indexed = spec.get("completionMode").is("Indexed");
    if is_indexed
        && exceeds("completions", 100_000)
        && exceeds("parallelism", 10_000)
        && check.since(28)
    {
        let message = "an Indexed Job of this size may lose track of which indexes are done";
        let help = "keep completions to 100000, or parallelism to 10000";
        check
            .warning(SUSPECT_VALUE, spec.get("parallelism"), message)
            .help(help);
    }
}

fn cron_job(spec: Node<'_>, check: &mut Check<'_, '_>) {
    job(spec.at("jobTemplate.spec"), check);
    let schedule = spec.get("schedule");
    if schedule.str().is_some_and(|text| text.contains("TZ")) && check.since(23) {
        let message = "a time zone in schedule is not supported, and Kubernetes 1.29 refuses it";
        check
            .warning(DEPRECATED_SETTING, schedule, message)
            .help("set timeZone, which works from 1.25");
    }
}
