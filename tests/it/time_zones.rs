//! Time zones come from the built-in tz database.

use crate::support::lint;

#[test]
fn a_cron_job_needs_a_zone_that_exists() {
    for (zone, errors) in [
        ("Asia/Tokyo", 0),
        ("Europe/Kiev", 0),
        ("UTC", 0),
        ("Asia/Osaka", 1),
        ("asia/tokyo", 1),
        ("Local", 1),
    ] {
        let pod = "{restartPolicy: Never, containers: [{name: c, image: 'c:1'}]}";
        let spec = format!(
            "schedule: '@daily', timeZone: {zone}, jobTemplate: {{spec: {{template: {{spec: {pod} }} }} }}"
        );
        let manifest = format!(
            "apiVersion: batch/v1\nkind: CronJob\nmetadata: {{name: a}}\nspec: {{{spec}}}\n"
        );
        assert_eq!(lint(&manifest, "").errors().len(), errors, "{zone}");
    }
}
