//! A caBundle that held a certificate, or a variable, must not be dropped or collapse to a placeholder.

use super::injector::{self, Injector};
use super::invalid_ca_bundle::INVALID_CA_BUNDLE;
use super::{Inputs, Update};
use crate::finding::{Findings, Needs, Remedy, Severity, rule};
use crate::model::certificate::{CaBundle, Certificate};
use crate::model::{Object, WebhookClient, pattern, variable};
use crate::template::hole;

rule!(pub CA_BUNDLE_LOST = "ca-bundle-lost", Error, needs: Needs::Before, supersedes: &[INVALID_CA_BUNDLE]);
check!(Change, check);

fn check(update: &Update<'_>, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let earlier = update.old.webhook_clients();
    for client in update.new.webhook_clients() {
        let namesake = |other: &&WebhookClient<'_>| pattern::may_equal(other.name, client.name);
        let Some(was) = earlier
            .iter()
            .find(|other| other.name == client.name)
            .or_else(|| earlier.iter().find(namesake))
        else {
            continue;
        };
        let (was, now) = (was.ca_bundle(), client.ca_bundle());
        let held = match CaBundle::read(was) {
            // No call was verified with it, so the CA comes from elsewhere if at all.
            CaBundle::Certificates(all) if all.iter().all(Certificate::has_expired) => continue,
            CaBundle::Certificates(_) => "a certificate".into(),
            CaBundle::Unknown if was.exists() => hole::display(was.text()),
            CaBundle::Placeholder(_) if variable::is_in(was.text()) => was.text().into(),
            _ => continue,
        };
        let path = update.new.path_of(now);
        let is_different = update
            .differences
            .iter()
            .any(|difference| difference.path.overlaps(&path));
        let finding = match CaBundle::read(now) {
            CaBundle::Placeholder(cause) if !variable::is_in(now.text()) => findings
                .report(
                    CA_BUNDLE_LOST,
                    now,
                    format!("caBundle was {held}, and now holds no certificate"),
                )
                .label(cause),
            CaBundle::Absent if is_different => {
                let finding = findings.report(
                    CA_BUNDLE_LOST,
                    now,
                    format!("caBundle was {held}, and is now gone"),
                );
                if let Some(why) = excuse(update.new, client, inputs) {
                    finding.downgrade(why);
                }
                finding
            }
            _ => continue,
        };
        if was.is_unknown() && finding.severity == Severity::Error {
            finding.remedy(Remedy::restore(was, true));
        }
        finding
            .related(was.place(), "it was set here")
            .help("put the certificate or the variable back");
    }
}

fn excuse(object: &Object, client: WebhookClient<'_>, inputs: &Inputs<'_>) -> Option<&'static str> {
    if matches!(injector::of(object, inputs), Injector::Ready(_)) {
        Some("an injector fills it once applied")
    } else if !client.service().exists() || client.config.get("insecureSkipTLSVerify").is_true() {
        Some("which is fine if the server needs no CA of yours")
    } else {
        None
    }
}
