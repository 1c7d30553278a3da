//! A new version of a remote chart is checked as an upgrade. The charts come from a `--charts` folder.

use crate::server::succeed;
use crate::support::{Report, Severity, Workspace, edit, line_of};

const VALUES: &str = "level: info\nreplicas: 1\n";

const SETTINGS: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  level: {{ .Values.level | quote }}
  replicas: {{ .Values.replicas | quote }}
";

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: 'web:{{ .Chart.Version }}'}]}
";

const CLAIM: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pages.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Page, plural: pages}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}}}
";

const SOURCE: &str = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: web, namespace: shop}
spec:
  interval: 1h
  url: oci://registry.example.com/charts/web
  ref:
    tag: 1.0.0
";

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: web}
  values:
    level: warn
";

const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  destination: {server: 'https://kubernetes.default.svc', namespace: shop}
  syncPolicy: {automated: {prune: true}}
  source:
    repoURL: https://charts.example.com
    chart: web
    targetRevision: 1.0.0
    helm:
      valuesObject:
        level: warn
";

const HELMFILE: &str = "\
repositories:
- {name: example, url: 'https://charts.example.com'}
releases:
- name: web
  namespace: shop
  chart: example/web
  version: 1.0.0
  values: [values.yaml]
";

const WRAPPER: &str = "\
apiVersion: v2
name: shop
version: 0.1.0
dependencies:
- name: web
  version: 1.0.0
  repository: https://charts.example.com
";

/// A repository that uses the chart `web`, and a folder of that chart's packages.
struct Shop {
    repository: Workspace,
    packages: Workspace,
}

impl Shop {
    fn new(files: &[(&str, &str)]) -> Self {
        let repository = Workspace::new();
        for (name, text) in files {
            repository.write(name, text);
        }
        repository.commit();

        let packages = Workspace::new();
        Self {
            repository,
            packages,
        }
    }

    fn of_flux() -> Self {
        Self::new(&[("source.yaml", SOURCE), ("release.yaml", RELEASE)])
    }

    /// Packages a version that has a ConfigMap of its values, and these files.
    fn publish(&self, version: &str, files: &[(&str, &str)]) -> &Self {
        let chart = format!("apiVersion: v2\nname: web\nversion: {version}\n");
        let usual = [
            ("Chart.yaml", chart.as_str()),
            ("values.yaml", VALUES),
            ("templates/settings.yaml", SETTINGS),
        ];
        for (name, text) in usual.iter().chain(files) {
            self.packages.write(&format!("{version}/{name}"), text);
        }

        succeed(self.packages.command("helm").args(["package", version]));
        self
    }

    fn stage(&self, file: &str, from: &str, to: &str) -> &Self {
        self.repository.edit(file, from, to).git("add -A");
        self
    }

    fn bump(&self, file: &str) -> Report {
        self.stage(file, "1.0.0", "2.0.0").report("check --staged")
    }

    fn with_charts(&self, command: &str) -> String {
        let charts = self.packages.path().display();
        format!("{command} --offline --charts {charts}")
    }

    fn report(&self, command: &str) -> Report {
        self.repository.report(&self.with_charts(command))
    }

    fn line(&self, file: &str, text: &str) -> Option<usize> {
        line_of(&self.repository.read(file), text)
    }
}

#[track_caller]
fn assert_silent(report: &Report) {
    assert!(report.findings.is_empty() && report.code == 0, "{report}");
    assert_eq!(report.summary["releases"]["rendered"], 1, "{report}");
}

/// Each way to use a chart: the files, the one with the version, and the one with the values.
fn each_way() -> Vec<(Shop, &'static str, &'static str)> {
    let helmfile = [
        ("helmfile.yaml", HELMFILE),
        ("values.yaml", "level: warn\n"),
    ];
    let wrapper = [
        ("shop/Chart.yaml", WRAPPER),
        ("shop/values.yaml", "web:\n  level: warn\n"),
    ];
    let application = [("web.yaml", APPLICATION)];

    vec![
        (Shop::of_flux(), "source.yaml", "release.yaml"),
        (Shop::new(&application), "web.yaml", "web.yaml"),
        (Shop::new(&helmfile), "helmfile.yaml", "values.yaml"),
        (Shop::new(&wrapper), "shop/Chart.yaml", "shop/values.yaml"),
    ]
}

#[test]
#[ignore = "extra: needs helm"]
fn a_moved_key_is_reported_at_the_key_and_a_selector_at_the_version() {
    let values = edit(VALUES, "level", "logLevel");
    let settings = edit(SETTINGS, ".level", ".logLevel");
    let deployment = DEPLOYMENT.replace("app:", "name:");

    for (shop, version_file, values_file) in each_way() {
        shop.publish("1.0.0", &[("templates/web.yaml", DEPLOYMENT)]);
        shop.publish(
            "2.0.0",
            &[
                ("values.yaml", &values),
                ("templates/settings.yaml", &settings),
                ("templates/web.yaml", &deployment),
            ],
        );

        for report in [shop.bump(version_file), shop.report("check --since HEAD")] {
            report
                .finds(Severity::Warning, "unread-value")
                .is_at(values_file, shop.line(values_file, "level"))
                .says("the bump of web from 1.0.0 to 2.0.0")
                .says("logLevel in its place");
            report
                .finds(Severity::Error, "immutable-field")
                .is_at(version_file, shop.line(version_file, "2.0.0"))
                .says("spec.selector");
        }
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_key_that_was_unread_before_neither_shows_nor_hides_a_lost_one() {
    let release = format!("{RELEASE}    colour: blue\n");
    let shop = Shop::new(&[("source.yaml", SOURCE), ("release.yaml", &release)]);
    let settings = edit(SETTINGS, ".Values.level", "\"info\"");
    shop.publish("1.0.0", &[]).publish(
        "2.0.0",
        &[
            ("values.yaml", "replicas: 1\n"),
            ("templates/settings.yaml", &settings),
        ],
    );

    shop.bump("source.yaml")
        .finds(Severity::Warning, "unread-value")
        .is_at("release.yaml", line_of(&release, "level"))
        .says("release notes");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_is_lost_when_a_new_default_switches_off_what_reads_it() {
    let settings = format!("{{{{ if .Values.enabled }}}}\n{SETTINGS}{{{{ end }}}}\n");
    let publish = |shop: &Shop, version, is_enabled: bool| {
        let values = format!("{VALUES}enabled: {is_enabled}\n");
        let files = [
            ("values.yaml", values.as_str()),
            ("templates/settings.yaml", &settings),
            ("templates/web.yaml", DEPLOYMENT),
        ];
        shop.publish(version, &files);
    };

    let shop = Shop::of_flux();
    publish(&shop, "1.0.0", true);
    publish(&shop, "2.0.0", false);
    shop.bump("source.yaml")
        .finds(Severity::Warning, "unread-value")
        .is_at("release.yaml", line_of(RELEASE, "level"));

    // What the user switches off in the same commit is not the bump's doing.
    shop.stage("release.yaml", "warn", "warn\n    enabled: false");
    assert_silent(&shop.report("check --staged"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_routine_bump_is_silent() {
    let generated = "\
{{ $old := lookup \"v1\" \"Secret\" .Release.Namespace \"web\" }}
apiVersion: v1
kind: Secret
metadata: {name: web}
immutable: true
data:
  password: {{ randAlphaNum 16 | b64enc }}
  salt: {{ if $old }}{{ $old.data.salt }}{{ else }}{{ .Chart.Version | b64enc }}{{ end }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: 'migrate-{{ .Release.Revision }}'}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: a, image: 'web:{{ .Chart.Version }}'}]}
";
    let stricter = edit(CRD, "type: integer", "type: integer, maximum: 5");
    let encoded = edit(SETTINGS, ".level |", ".level | b64enc |");

    let shop = Shop::of_flux();
    let both = [
        ("templates/web.yaml", DEPLOYMENT),
        ("templates/generated.yaml", generated),
    ];
    let changed = [
        ("templates/crd.yaml", stricter.as_str()),
        ("templates/settings.yaml", &encoded),
    ];
    shop.publish("1.0.0", &[both[0], both[1], ("templates/crd.yaml", CRD)]);
    shop.publish("2.0.0", &[both, changed].concat());

    assert_silent(&shop.bump("source.yaml"));
    assert_silent(&shop.report("check --since HEAD"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_fault_of_the_chart_stops_only_the_bump_that_brings_it() {
    let faulty = edit(DEPLOYMENT, "name: web, image", "name: Web, image");
    let shop = Shop::of_flux();
    shop.publish("1.0.0", &[("templates/web.yaml", DEPLOYMENT)])
        .publish("2.0.0", &[("templates/web.yaml", &faulty)])
        .publish("2.0.1", &[("templates/web.yaml", &faulty)]);

    shop.bump("source.yaml")
        .finds(Severity::Error, "invalid-value")
        .is_at("source.yaml", line_of(SOURCE, "tag"));

    shop.repository.commit();
    shop.stage("source.yaml", "2.0.0", "2.0.1");
    assert_silent(&shop.report("check --staged"));
    shop.report("check --since HEAD").has_no_errors();
}

#[test]
#[ignore = "extra: needs helm"]
fn a_stricter_crd_is_reported_at_the_object_that_it_breaks() {
    let page = "\
apiVersion: example.com/v1
kind: Page
metadata: {name: home, namespace: shop}
spec: {size: 9}
";
    let shop = Shop::new(&[
        ("source.yaml", SOURCE),
        ("release.yaml", RELEASE),
        ("page.yaml", page),
    ]);
    let stricter = edit(CRD, "type: integer", "type: integer, maximum: 5");
    shop.publish("1.0.0", &[("templates/crd.yaml", CRD)])
        .publish("2.0.0", &[("templates/crd.yaml", &stricter)]);

    shop.bump("source.yaml")
        .never_finds("crd-schema-tightened")
        .finds(Severity::Warning, "invalid-value")
        .is_at("page.yaml", line_of(page, "size"));
}

#[test]
#[ignore = "extra: needs helm"]
fn what_goes_is_an_error_only_if_helm_deletes_it() {
    let kept = edit(
        CLAIM,
        "name: data",
        "name: data, annotations: {helm.sh/resource-policy: keep}",
    );

    for (path, text, is_deleted) in [
        ("templates/claim.yaml", CLAIM, true),
        ("templates/crd.yaml", CRD, true),
        ("templates/claim.yaml", &kept, false),
        ("crds/crd.yaml", CRD, false),
    ] {
        let shop = Shop::of_flux();
        shop.publish("1.0.0", &[(path, text)]).publish("2.0.0", &[]);

        let report = shop.bump("source.yaml");
        if is_deleted {
            let finding = report.finds(Severity::Error, "data-loss");
            finding.is_at("source.yaml", line_of(SOURCE, "tag"));
        } else {
            assert_silent(&report);
        }
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn the_crds_folder_is_upgraded_only_if_flux_is_told_to() {
    let shop = Shop::of_flux();
    shop.publish("1.0.0", &[("crds/crd.yaml", CRD)]).publish(
        "2.0.0",
        &[("crds/crd.yaml", &edit(CRD, "name: v1", "name: v2"))],
    );
    assert_silent(&shop.bump("source.yaml"));

    let policy = "  upgrade: {crds: CreateReplace}\n  values:";
    shop.stage("release.yaml", "  values:", policy)
        .report("check --staged")
        .finds(Severity::Error, "crd-version-removed")
        .is_at("source.yaml", line_of(SOURCE, "tag"));
}

#[test]
#[ignore = "extra: needs helm"]
fn accept_lets_a_meant_bump_through_and_force_does_not() {
    let release = edit(RELEASE, "  values:", "  upgrade: {force: true}\n  values:");
    let shop = Shop::new(&[("source.yaml", SOURCE), ("release.yaml", &release)]);
    let old = [
        ("templates/web.yaml", DEPLOYMENT),
        ("templates/claim.yaml", CLAIM),
    ];
    let deployment = DEPLOYMENT.replace("app:", "name:");
    shop.publish("1.0.0", &old)
        .publish("2.0.0", &[("templates/web.yaml", &deployment)]);

    let report = shop.bump("source.yaml");
    report.finds(Severity::Error, "data-loss").says("--charts");
    let selector = report.finds(Severity::Error, "immutable-field");
    selector.says("upgrade.force does not");

    let accept = shop.with_charts("accept --since HEAD --reason planned");
    shop.repository.kcheck(&accept).exits(0);
    shop.repository.git("add -A");
    assert_silent(&shop.report("check --staged"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_bump_with_one_chart_at_hand_is_named_as_not_checked() {
    for version in ["1.0.0", "2.0.0"] {
        for (shop, version_file, _) in each_way() {
            shop.publish(version, &[("templates/claim.yaml", CLAIM)]);
            shop.bump(version_file).has_no_errors();

            let hook = shop.with_charts("check --staged --quiet");
            shop.repository.kcheck(&hook).exits(0).says(
                "the bump of web from 1.0.0 to 2.0.0 was not checked; `kcheck fetch --since HEAD`",
            );
        }
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_commit_of_a_source_or_of_values_alone_checks_the_release() {
    let repository = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {interval: 1h, url: 'https://charts.example.com'}
";
    let release = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 1h
  chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom:
  - {kind: ConfigMap, name: values}
  - {kind: ConfigMap, name: count, valuesKey: count, targetPath: replicas}
";
    let map = |name: &str, data: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: shop}}\ndata:\n  {data}\n"
        )
    };
    let shop = Shop::new(&[
        ("sources/charts.yaml", repository),
        ("web/release.yaml", release),
        (
            "web/map.yaml",
            &map("values", "values.yaml: |\n    level: warn"),
        ),
        ("web/count.yaml", &map("count", "count: '2'")),
    ]);
    shop.publish("1.0.0", &[]);

    for (file, from, to) in [
        ("sources/charts.yaml", "charts.example", "mirror.example"),
        ("web/count.yaml", "'2'", "'3'"),
        ("web/map.yaml", "warn", "error"),
    ] {
        assert_silent(&shop.stage(file, from, to).report("check --staged"));
        shop.repository.commit();
    }

    shop.stage("web/map.yaml", "level", "levle")
        .report("check --staged")
        .finds(Severity::Warning, "unread-value")
        .is_at("web/map.yaml", shop.line("web/map.yaml", "levle"));
}
