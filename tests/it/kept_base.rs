//! The base that kcheck keeps: put the new release in place, sync, commit.

use crate::support::Severity::Error;
use crate::support::{Workspace, edit};

const BASE: &str = ".kcheck/app.base";
const RELEASE: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  mode: fast
  size: small
---
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: made-up-first
";

fn pair(upstream: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        "kcheck.toml",
        "version = 1\ndiscover = true\n[pairs.app]\nupstream = 'upstream'\nours = 'ours'\n",
    );
    workspace
        .write(upstream, RELEASE)
        .write("ours/app.yaml", edit(RELEASE, "small", "large"));
    workspace
}

fn started(upstream: &str) -> Workspace {
    let workspace = pair(upstream);
    workspace
        .kcheck("sync app --write")
        .exits(0)
        .says("had no base")
        .says("commit .kcheck/app.base");
    workspace
}

#[test]
fn check_and_compare_use_it_and_sync_moves_it() {
    let workspace = started("upstream/app.yaml");
    let first = workspace.read(BASE);
    workspace
        .kcheck_in("ours", "sync app --write")
        .exits(0)
        .says("this release already");
    workspace.edit("upstream/app.yaml", "fast", "safe");
    for command in [
        "check",
        "compare app",
        "compare upstream ours",
        "check .kcheck/app.base",
    ] {
        workspace
            .report(command)
            .finds(Error, "missed-upstream-change");
    }
    workspace
        .kcheck("sync app")
        .exits(0)
        .says("With --write, this release becomes the base");
    assert_eq!(workspace.read(BASE), first);

    let report = workspace
        .kcheck("sync app --write --format json")
        .exits(0)
        .json();
    assert_eq!(report["edits"]["bases"][0]["current"], true);
    assert_eq!(
        workspace.read("ours/app.yaml"),
        edit(&edit(RELEASE, "small", "large"), "fast", "safe")
    );
    assert_eq!(workspace.read(BASE), edit(&first, "fast", "safe"));
    workspace.kcheck("check").exits(0);
}

#[test]
fn it_stays_until_nothing_is_left_open() {
    for settle in [
        "sync app --take ours --write",
        "accept app --reason ours --path data.size",
    ] {
        let workspace = started("upstream/app.yaml");
        let first = workspace.read(BASE);
        workspace.edit("upstream/app.yaml", "fast", "safe").edit(
            "upstream/app.yaml",
            "small",
            "tiny",
        );
        for _ in 0..2 {
            workspace
                .kcheck("sync app --write")
                .exits(1)
                .says("stays until nothing is left open");
        }
        let config = workspace.read("kcheck.toml");
        for level in ["warning", "note"] {
            workspace.write(
                "kcheck.toml",
                format!("{config}[rules]\nupstream-conflict = '{level}'\n"),
            );
            workspace
                .kcheck("sync app --write")
                .exits(0)
                .says("stays until");
        }
        assert!(workspace.read("ours/app.yaml").contains("safe") && workspace.read(BASE) == first);

        workspace
            .write("kcheck.toml", config)
            .kcheck(settle)
            .exits(0);
        workspace.kcheck("sync app --write").exits(0);
        assert!(
            workspace.read(BASE).contains("tiny")
                && workspace.read("ours/app.yaml").contains("large")
        );
    }
}

#[test]
fn a_conflict_in_one_pair_does_not_hold_the_base_of_another() {
    let workspace = pair("upstream/app.yaml");
    let config =
        workspace.read("kcheck.toml") + "[pairs.'../b']\nupstream = 'upstream'\nours = 'b.yaml'\n";
    workspace
        .write("kcheck.toml", config)
        .write("b.yaml", RELEASE)
        .kcheck("sync --write")
        .exits(0);
    workspace
        .edit("upstream/app.yaml", "small", "tiny")
        .kcheck("sync --write")
        .exits(1);
    assert!(
        workspace.read(".kcheck/%2E%2E%2Fb.base").contains("tiny")
            && !workspace.read(BASE).contains("tiny")
    );
}

#[test]
fn it_holds_no_secret_and_still_tells_who_changed_one() {
    let copy = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: copy}\ndata:\n  url: db://me:made-up-first@db\n";
    for (name, more) in [
        ("upstream/app.yaml", ""),
        (
            "upstream/app.yaml.j2",
            "  user: {{ u | default('made-up') }}\n",
        ),
    ] {
        let workspace = pair(name);
        workspace
            .write(name, format!("{RELEASE}{more}{copy}"))
            .kcheck("sync app --write")
            .exits(0);
        assert!(
            !workspace.read(BASE).contains("made-up"),
            "{}",
            workspace.read(BASE)
        );

        workspace
            .edit("ours/app.yaml", "made-up-first", "made-up-ours")
            .report("compare app")
            .has_no_errors();
        workspace.write(
            name,
            workspace
                .read(name)
                .replace("made-up-first", "made-up-second"),
        );
        workspace
            .report("compare app")
            .finds(Error, "upstream-conflict");
        workspace
            .kcheck("compare app")
            .never_says("made-up-first")
            .never_says("made-up-ours");

        workspace.edit(
            "ours/app.yaml",
            "stringData:\n  password: made-up-ours",
            "data:\n  password: bWFkZS11cC1maXJzdA==",
        );
        workspace
            .report("compare app")
            .finds(Error, "missed-upstream-change");
        workspace.edit(
            "ours/app.yaml",
            "data:\n  password: bWFkZS11cC1maXJzdA==",
            "stringData:\n  password: made-up-first",
        );
        workspace.kcheck("sync app --write").exits(0);
        assert!(workspace.read("ours/app.yaml").contains("made-up-second"));
        assert!(!workspace.read(BASE).contains("made-up"));
    }
}

#[test]
fn variables_are_neither_stored_nor_taken_for_a_change_of_upstreams() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  priority: ${RANK}\n  containers: [{name: app, image: 'app:${TAG}'}]\n";
    let template = "{% if debug %}\napiVersion: v1\nkind: Namespace\nmetadata: {name: {{ TAG }}}\n{% endif %}\n";
    let workspace = pair("upstream/app.yaml");
    workspace
        .write("upstream/pod.yaml", pod)
        .write("upstream/debug.yaml.j2", template);
    workspace
        .kcheck("sync app --write --var RANK=7 --var TAG=made-up --var debug=false")
        .exits(0);
    assert!(!workspace.read(BASE).contains("made-up"));
    workspace
        .kcheck("sync app --var RANK=8 --var TAG=next --var debug=true")
        .exits(0)
        .says("Upstream made 0 changes");
}

#[test]
fn the_first_sync_starts_from_the_committed_release_or_the_one_given() {
    let workspace = pair("upstream/app.yaml");
    workspace
        .commit()
        .edit("upstream/app.yaml", "fast", "safe")
        .edit("upstream/app.yaml", "small", "tiny");
    workspace
        .kcheck("sync app --write")
        .exits(1)
        .says("as HEAD has it")
        .says("Kept the older release");
    assert!(workspace.read("ours/app.yaml").contains("safe"));
    workspace
        .commit()
        .report("sync app")
        .finds(Error, "upstream-conflict");

    let workspace = pair("upstream/app.yaml");
    workspace
        .write("old.txt", edit(RELEASE, "small", "tiny"))
        .kcheck("sync app --base old.txt --write")
        .exits(1);
    workspace
        .report("sync app")
        .finds(Error, "upstream-conflict");
}

#[test]
fn a_base_in_the_config_is_used_and_none_is_kept() {
    let workspace = pair("upstream/app.yaml");
    workspace
        .write(
            "kcheck.toml",
            workspace.read("kcheck.toml") + "base = 'old.yaml'\n",
        )
        .write("old.yaml", RELEASE);
    workspace
        .edit("upstream/app.yaml", "fast", "safe")
        .kcheck("sync app --write")
        .exits(0);
    assert!(
        workspace.read("ours/app.yaml").contains("safe")
            && !workspace.path().join(".kcheck").exists()
    );
}

#[test]
fn it_is_never_linted() {
    let workspace = pair("upstream/app.yaml");
    workspace
        .edit("upstream/app.yaml", "data:\n  mode", "dta:\n  mode")
        .kcheck("sync app --write")
        .exits(0);
    workspace
        .kcheck("lint .kcheck/app.base")
        .exits(2)
        .says("a base that kcheck keeps");
    workspace
        .kcheck("show --units")
        .exits(0)
        .never_says(".kcheck");
    assert!(
        workspace
            .report("check")
            .findings
            .iter()
            .all(|finding| finding.file != BASE)
    );
}

#[test]
fn an_emptied_file_of_upstreams_removes_nothing() {
    let workspace = pair("upstream/app.yaml");
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    workspace
        .write("upstream/more.yaml", namespace)
        .write("ours/more.yaml", namespace);
    workspace.kcheck("sync app --write").exits(0);
    workspace
        .write("upstream/more.yaml", "message: Not Found\n")
        .kcheck("sync app --write")
        .exits(1);
    assert_eq!(workspace.read("ours/more.yaml"), namespace);
}

#[test]
fn one_that_cannot_be_trusted_is_refused_and_left_alone() {
    let workspace = started("upstream/app.yaml");
    let whole = workspace.read(BASE);
    for (text, said) in [
        (
            edit(&whole, "version: 1\n", "version: 3\nshiny: true\n"),
            "has format version 3",
        ),
        (
            whole[..whole.rfind("---").unwrap()].to_owned(),
            "is damaged",
        ),
        (
            format!("{whole}<<<<<<< ours\n=======\n>>>>>>> theirs\n"),
            "conflict",
        ),
        (String::new(), "has no format version"),
    ] {
        for command in ["sync app --write", "check"] {
            workspace
                .write(BASE, &text)
                .kcheck(command)
                .exits(2)
                .says(said);
        }
        assert_eq!(workspace.read(BASE), text);
    }
    workspace
        .write(BASE, whole.replace('\n', "\r\n"))
        .kcheck("sync app --write")
        .exits(0)
        .says("this release already");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn upstream_may_be_a_kustomization_or_a_chart() {
    let varying = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster}\n\
        data: {minor: '{{ .Capabilities.KubeVersion.Minor }}', id: '{{ randAlpha 20 }}'}\n";
    for (file, marker, text) in [
        (
            "upstream/app.yaml",
            "upstream/kustomization.yaml",
            "resources: [app.yaml]\n",
        ),
        (
            "upstream/templates/app.yaml",
            "upstream/Chart.yaml",
            "apiVersion: v2\nname: app\nversion: 1.0.0\n",
        ),
    ] {
        let workspace = pair(file);
        workspace
            .write(marker, text)
            .write("upstream/templates/varying.yaml", varying);
        let sync = || workspace.kcheck("sync app --write --kube-version 1.30..1.32");
        sync().exits(0);
        sync()
            .exits(0)
            .says("Upstream made 0 changes")
            .says("this release already");
        workspace
            .edit(file, "fast", "safe")
            .edit(file, "made-up-first", "made-up-second");
        sync().exits(0).says("2 taken");
        assert!(
            workspace.read("ours/app.yaml").contains("made-up-second")
                && !workspace.read(BASE).contains("made-up")
        );
    }
}

const FIRST_RELEASE: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widgets
spec:
  selector:
    matchLabels:
      app: widgets
  template:
    metadata:
      labels:
        app: widgets
    spec:
      containers:
        - name: manager
          image: example.com/widgets:1.0.0
          args:
            - --leader-elect
          env:
            - name: MODE
              value: fast
          ports:
            - name: web
              containerPort: 8080
";

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_goes_through_three_releases_with_the_routine_alone() {
    let template = edit(
        FIRST_RELEASE,
        "  name: widgets\n",
        "  name: {{ .Release.Name }}-widgets\n",
    );
    let template = edit(
        &template,
        "spec:\n  selector",
        "spec:\n  replicas: {{ .Values.replicas }}\n  selector",
    );
    let template = edit(
        &template,
        "widgets:1.0.0",
        "widgets:{{ .Chart.AppVersion }}",
    );
    let labels = "-widgets\n  labels:\n    app.kubernetes.io/version: {{ .Chart.AppVersion }}\n";
    let template = edit(&template, "-widgets\n", labels);
    let origin = Workspace::new();
    origin
        .write("upstream/all.yaml", FIRST_RELEASE)
        .write("chart/templates/deployment.yaml", &template);
    origin.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: widgets\nversion: 0.1.0\nappVersion: 1.0.0\n",
    );
    origin
        .write("chart/values.yaml", "replicas: 3\n")
        .kcheck("init")
        .exits(0)
        .says("[pairs.chart]");
    origin.kcheck("sync chart --write").exits(0);
    origin.kcheck("accept chart --reason ours").exits(0);
    origin.commit();

    let releases: [&[(&str, &str)]; 3] = [
        &[(
            "- --leader-elect\n",
            "- --leader-elect\n            - --metrics\n",
        )],
        &[(
            "value: fast\n",
            "value: safe\n            - name: ZONE\n              value: north\n",
        )],
        &[
            ("            - --leader-elect\n", ""),
            (
                "8080\n",
                "8080\n            - name: stats\n              containerPort: 9090\n",
            ),
        ],
    ];
    let (mut upstream, mut expected, mut previous) = (FIRST_RELEASE.to_owned(), template, origin);
    for (minor, changes) in (1..).zip(releases) {
        let version = format!("1.{minor}.0");
        for (from, to) in changes {
            (upstream, expected) = (edit(&upstream, from, to), edit(&expected, from, to));
        }
        let clone = Workspace::new();
        clone.git(&format!(
            "clone -q --depth 1 file://{} .",
            previous.path().display()
        ));
        // Once the release is committed too, only the kept base tells what is new.
        clone
            .write("upstream/all.yaml", edit(&upstream, "1.0.0", &version))
            .commit();
        clone
            .kcheck("check")
            .exits(1)
            .says("missed-upstream-change");
        clone
            .kcheck("sync chart --write")
            .exits(0)
            .says("is now this release");
        assert_eq!(clone.read("chart/templates/deployment.yaml"), expected);
        assert!(
            clone
                .read("chart/Chart.yaml")
                .contains(&format!("appVersion: {version}"))
        );
        clone.git("add -A");
        clone.kcheck("check --staged").exits(0);
        clone
            .commit()
            .kcheck("sync chart --write")
            .exits(0)
            .says("Upstream made 0 changes");
        assert_eq!(clone.git("status --porcelain"), "");
        previous = clone;
    }
}

#[test]
fn an_accepted_secret_does_not_settle_what_upstream_changes_in_it_later() {
    let workspace = started("upstream/app.yaml");
    workspace
        .edit("ours/app.yaml", "made-up-first", "made-up-ours")
        .kcheck("accept --reason ours")
        .exits(0);
    workspace.kcheck("check").exits(0);
    let first = workspace.read(BASE);

    workspace.edit("upstream/app.yaml", "made-up-first", "made-up-second");
    workspace
        .report("check")
        .finds(Error, "upstream-conflict")
        .says("move the base on");
    workspace.kcheck("sync --write").exits(1);
    assert_eq!(workspace.read(BASE), first);

    workspace.kcheck("sync --take ours --write").exits(0);
    workspace.kcheck("check").exits(0);
    assert!(workspace.read("ours/app.yaml").contains("made-up-ours"));
}

#[test]
fn the_first_sync_carries_what_upstream_did_since_ours_last_changed() {
    for is_vendored_later in [false, true] {
        let workspace = pair("upstream/app.yaml");
        if is_vendored_later {
            workspace.git("init -q");
            workspace.git("add ours");
            workspace.git("commit -qm ours");
        }
        workspace
            .commit()
            .edit("upstream/app.yaml", "fast", "safe")
            .commit();
        workspace.write("notes.txt", "unrelated").commit();

        workspace.kcheck_in("ours", "sync --write").exits(0);
        assert_eq!(
            workspace.read("ours/app.yaml"),
            edit(&edit(RELEASE, "small", "large"), "fast", "safe")
        );
    }
}

#[test]
fn a_renamed_pair_takes_its_base_along() {
    let workspace = started("upstream/app.yaml");
    let first = workspace.read(BASE);
    workspace
        .edit("upstream/app.yaml", "small", "tiny")
        .commit()
        .edit("kcheck.toml", "pairs.app", "pairs.shop");
    workspace.git("add -A");
    for command in ["check", "check --staged", "sync --write"] {
        workspace.report(command).finds(Error, "upstream-conflict");
    }
    assert_eq!(workspace.read(".kcheck/shop.base"), first);
    assert!(!workspace.path().join(BASE).exists());
}

#[test]
fn a_new_pair_takes_no_base_of_another_project_and_no_guess_between_two() {
    let workspace = started("upstream/app.yaml");
    let first = workspace.read(BASE);
    workspace
        .edit("kcheck.toml", "pairs.app", "pairs.shop")
        .write(".kcheck/other.base", &first);
    workspace
        .kcheck("check")
        .exits(2)
        .says("rename the right one to .kcheck/shop.base");

    let unrelated = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    workspace
        .write("upstream/app.yaml", unrelated)
        .write("ours/app.yaml", unrelated);
    workspace
        .kcheck("sync --write")
        .exits(0)
        .never_says("takes over");
    assert_eq!(workspace.read(BASE), first);
}
