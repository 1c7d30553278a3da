//! The cache of builds saves time, and never changes a report.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::cache_project::{OVERLAY, POD, Project, TEMPLATE, patch};
use crate::support::Workspace;

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn only_what_changed_is_built_again() {
    let project = Project::new();
    assert_eq!(project.builds("check --no-cache"), "helm kustomize");
    assert!(!project.folder().exists());
    assert_eq!(
        [project.builds("check"), project.builds("check")],
        ["helm kustomize", ""]
    );
    assert_eq!(project.builds("check --no-cache"), "helm kustomize");

    project
        .repository
        .write("prod/patch.yaml", patch("dnsPolicy: ClusterFirst"))
        .git("add -A");
    assert_eq!(
        [project.builds("check --staged"), project.builds("check")],
        ["kustomize", ""]
    );
    assert_eq!(project.builds("check --release-name other"), "helm");
    assert_eq!(
        project.builds("check --kustomize-arg=--reorder=none"),
        "kustomize"
    );
    project.home.write("version", "2");
    assert_eq!(project.builds("check"), "helm kustomize");

    assert!(project.report("cache clean").contains("Deleted"));
    assert_eq!(
        (project.entries().len(), project.builds("check")),
        (0, "helm kustomize".to_owned())
    );
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_build_that_files_do_not_decide_is_never_kept() {
    let remote = Workspace::new();
    remote
        .write("pod.yaml", POD)
        .write("kustomization.yaml", "resources: [pod.yaml]\n")
        .commit();
    let plugin = "apiVersion: example.com/v1\nkind: Make\nmetadata:\n  name: a\n  annotations:\n    \
                  config.kubernetes.io/function: 'exec: {path: ./make.sh}'\n";
    let remote_base = format!("resources: ['file://{}']\n", remote.path().display());
    let clock = TEMPLATE.replace("PORT", "{{ now | date \"2006\" }}");
    let cases = [
        ("prod", vec![("prod/kustomization.yaml", &remote_base[..])]),
        (
            "prod",
            vec![
                ("prod/kustomization.yaml", "generators: [make.yaml]\n"),
                ("prod/make.yaml", plugin),
            ],
        ),
        (
            "prod",
            vec![("prod/kustomization.yaml", "Resources: [../base]\n")],
        ),
        (
            "prod",
            vec![
                (
                    "prod/kustomization.yaml",
                    "secretGenerator: [{name: a, envs: [e]}]\n",
                ),
                ("prod/e", "HOME\n"),
            ],
        ),
        ("chart", vec![("chart/templates/all.yaml", &clock)]),
    ];
    for (folder, files) in cases {
        let project = Project::new();
        project.repository.write(
            "prod/make.sh",
            format!("#!/bin/sh\ncat >/dev/null\ncat <<END\n{POD}END\n"),
        );
        fs::set_permissions(
            project.repository.path().join("prod/make.sh"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        files
            .iter()
            .for_each(|(name, text)| _ = project.repository.write(name, text));
        let report = project.report(&format!(
            "lint {folder} --kustomize-arg=--enable-exec --kustomize-arg=--enable-alpha-plugins"
        ));
        assert!(report.starts_with("exit status: 0"), "{files:?}: {report}");
        assert_eq!(project.entries().len(), 0, "{files:?}");
    }
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_damaged_full_or_unusable_cache_costs_only_time() {
    let project = Project::new();
    project
        .repository
        .edit("chart/values.yaml", "80", "99999")
        .write("prod/patch.yaml", patch("dnsPolicy: Odd"));
    let expected = project.report("check --no-cache");
    assert_eq!(
        expected.matches("\"invalid-value\"").count(),
        2,
        "{expected}"
    );
    let together: Vec<String> = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| project.report("check")))
            .map(|run| run.join().unwrap())
            .into()
    });
    assert_eq!(together, [&expected[..]; 4]);

    assert_eq!(project.entries().len(), 2);
    for path in project.entries().into_iter().chain([project.folder()]) {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
    for path in project.entries() {
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() - 12]).unwrap();
    }
    assert_eq!(
        (project.report("check"), project.builds("check")),
        (expected.clone(), String::new())
    );

    fs::remove_dir_all(project.folder()).unwrap();
    let full = project
        .command("check")
        .env("KCHECK_CACHE_MB", "0")
        .output()
        .unwrap();
    assert_eq!((full.status.code(), project.entries().len()), (Some(1), 0));
    fs::remove_dir_all(project.folder()).unwrap();
    fs::write(project.folder(), "no folder").unwrap();
    assert_eq!(project.report("check"), expected);
}

/// Each file has few texts, mostly of one size, so that earlier states come back and only content tells them apart.
#[test]
#[ignore = "extra: needs kustomize and helm"]
fn random_edits_give_the_same_report_with_and_without_the_cache() {
    let generator = format!("{OVERLAY}configMapGenerator: [{{name: a, envs: [a.env]}}]\n");
    let [good_patch, bad_patch] = ["dnsPolicy: Default", "dnsPolicy: Defaulx"].map(patch);
    let [by_value, by_file] =
        ["{{ .Values.port }}", "{{ .Files.Get \"port\" }}"].map(|it| TEMPLATE.replace("PORT", it));
    let bad_pod = POD.replace("image", "imagz");
    let required = TEMPLATE.replace("PORT", "{{ required \"no port\" .Values.port }}");
    let by_sibling = "{{ (.Files.Get \"values-prod.yaml\" | fromYaml).port }}";
    let by_sibling = TEMPLATE.replace("PORT", by_sibling);
    let stray_patch = good_patch.replace("web", "wex");
    const ABSENT: &str = "";
    const DEAD_LINK: &str = "link";
    let texts = [
        ("base/pod.yaml", vec![POD, &bad_pod]),
        (
            "base/kustomization.yml",
            vec![ABSENT, ABSENT, "resources: []\n"],
        ),
        (
            "prod/patch.yaml",
            vec![&good_patch, &bad_patch, &stray_patch, ABSENT],
        ),
        ("prod/kustomization.yaml", vec![OVERLAY, &generator]),
        ("prod/a.env", vec!["A=1\n", "B=1\n"]),
        (
            "chart/values.yaml",
            vec!["port: 10000\n", "port: 99999\n", "{}\n"],
        ),
        (
            "chart/values-prod.yaml",
            vec!["port: 10001\n", "port: 99998\n", "port: [\n"],
        ),
        ("chart/port", vec!["10000", "99999", DEAD_LINK]),
        (
            "chart/templates/all.yaml",
            vec![&by_value, &by_file, &required, &by_sibling],
        ),
        ("chart/.helmignore", vec![ABSENT, "port\n"]),
    ];
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(16));
    let mut reports = std::collections::HashSet::new();
    for step in 0..70 {
        let (name, choices) = &texts[random.usize(..texts.len())];
        let path = project.repository.path().join(name);
        let _ = fs::remove_file(&path);
        match choices[random.usize(..choices.len())] {
            ABSENT => {}
            DEAD_LINK => symlink("nowhere", path).unwrap(),
            text => fs::write(path, text).unwrap(),
        }
        if random.bool() {
            project.repository.git("add -A");
        }
        let arguments = ["check", "check --staged", "check --since HEAD"][random.usize(..3)];
        let report = project.report(arguments);
        assert_eq!(
            report,
            project.report(&format!("{arguments} --no-cache")),
            "step {step}: {arguments}"
        );
        reports.insert(report);
    }
    assert!(reports.len() > 10, "{} reports", reports.len());
    assert!(project.entries().len() > 5);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_build_with_a_packaged_chart_runs_again_only_for_another_package_or_helm() {
    let project = Project::new();
    let chart = "helmCharts: [{name: web, repo: 'https://example.invalid', version: 1.0.0}]\n";
    project.repository.write("front/kustomization.yaml", chart);

    let package = || {
        let mut helm = project.home.command("helm");
        helm.arg("package")
            .arg(project.repository.path().join("chart"));
        assert!(helm.output().unwrap().status.success());
    };
    package();

    // kustomize asks Helm for its version, so that must be one that it takes.
    project.home.write("version", "v3.0.0");
    let show = format!("show front --charts {}", project.home.path().display());
    assert!(project.builds(&show).contains("kustomize"));
    assert_eq!(project.builds(&show), "");

    project.repository.write("chart/values.yaml", "port: 81\n");
    package();
    assert!(project.builds(&show).contains("kustomize"));
    assert_eq!(project.builds(&show), "");

    let wrapper = project.home.read("bin/helm");
    project
        .home
        .write("bin/helm", format!("{wrapper}# Another release.\n"));
    assert!(project.builds(&show).contains("kustomize"));
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_failure_that_the_files_decide_is_kept() {
    let project = Project::new();
    project
        .repository
        .write("chart/templates/all.yaml", "{{ nothing }}\n")
        .write("prod/patch.yaml", patch("").replace("web", "other"));

    let first = project.report("check");
    assert_eq!(first.matches("\"build-failed\"").count(), 2, "{first}");
    assert_eq!(project.builds("check"), "");
    assert_eq!(project.report("check"), first);

    project.repository.git("checkout .");
    assert!(project.report("check").starts_with("exit status: 0"));
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_failure_of_the_machine_is_not_kept() {
    let faults = [
        "echo 'Error: write: no space left on device' >&2; exit 1",
        "echo 'Error: dial tcp: no route to host' >&2; exit 1",
        "echo 'Error: stopped' >&2; kill -9 $$",
        "echo 'Error: stopped' >&2; exit 137",
        "echo 'panic: nil map' >&2; exit 2",
        "exec sleep 60",
    ];

    for fault in faults {
        let project = Project::new();
        let source_fault = format!(". {:?}/fault\nexec ", project.home.path());
        for name in ["bin/helm", "bin/kustomize"] {
            let wrapper = project.home.read(name);
            let wrapper = wrapper.replace("\nexec ", &format!("\n{source_fault}"));
            project.home.write(name, wrapper);
        }

        project.home.write("fault", fault);
        let report = project.report("check --timeout 2");
        assert!(!report.starts_with("exit status: 0"), "{fault}: {report}");

        project.home.write("fault", "");
        assert_eq!(project.builds("check"), "helm kustomize", "{fault}");
    }
}

/// A chart with five values files, and with words that only look like random functions.
fn project_with_environments() -> Project {
    let project = Project::new();
    for index in 0..5 {
        let name = format!("chart/values-env{index}.yaml");
        project.repository.write(&name, format!("port: 8{index}\n"));
    }

    project
        .repository
        .write("chart/README.md", "Try {{ now }} or .Capabilities.\n")
        .write(
            "chart/values.yaml",
            "# A random agent, for now.\nport: 80\n",
        )
        .commit();
    project
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn an_edit_of_one_values_file_renders_only_its_release() {
    let project = project_with_environments();
    project.report("check");
    project
        .repository
        .write("chart/values-env3.yaml", "port: 90\n")
        .git("add -A");

    assert_eq!(project.builds("check --staged"), "helm");
    assert_eq!(project.builds("check"), "");
    assert_eq!(project.builds("check --staged --no-cache"), "helm helm");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn an_edit_of_one_clusters_values_checks_only_that_cluster() {
    let project = project_with_environments();
    for index in 0..5 {
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web{index}, namespace: argocd}}\n\
             spec:\n  project: default\n  destination: {{name: env{index}, namespace: web}}\n  source:\n    \
             repoURL: https://example.com/shop.git\n    path: chart\n    \
             helm: {{valueFiles: [values-env{index}.yaml], valuesObject: {{}}}}\n"
        );
        let name = format!("clusters/env{index}/web.yaml");
        project.repository.write(&name, application);
    }
    project
        .repository
        .git("remote add origin https://example.com/shop.git");
    project.repository.commit();

    project.report("check");
    project
        .repository
        .write("chart/values-env3.yaml", "port: 99999\n")
        .git("add -A");
    assert_eq!(project.builds("check --staged"), "helm");
    assert_eq!(project.builds("check --staged --no-cache"), "helm helm");

    let report = project.report("check --staged");
    assert!(report.starts_with("exit status: 1"), "{report}");
    assert!(report.contains("99999"), "{report}");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_values_file_that_a_template_reads_affects_every_release() {
    for path in ["\"values-env3.yaml\"", "(print \"values-env\" 3 \".yaml\")"] {
        let project = project_with_environments();

        // Only another release than that of the edited file goes wrong.
        let port = format!(
            "{{{{ if eq (int .Values.port) 81 }}}}{{{{ (.Files.Get {path} | fromYaml).port }}}}0{{{{ else }}}}1{{{{ end }}}}"
        );
        project
            .repository
            .write("chart/templates/all.yaml", TEMPLATE.replace("PORT", &port))
            .commit();
        project.report("check");

        project
            .repository
            .write("chart/values-env3.yaml", "port: 9999\n")
            .git("add -A");
        let report = project.report("check --staged");
        assert!(report.contains("99990"), "{path}: {report}");
    }
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn versions_that_a_chart_cannot_tell_apart_share_a_render() {
    let cases = [
        (".Capabilities.APIVersions.Has \"example.com/v1\"", 1),
        (
            ".Capabilities.APIVersions.Has \"flowcontrol.apiserver.k8s.io/v1beta3\"",
            2,
        ),
        (".Capabilities.KubeVersion.Minor", 4),
    ];

    let project = Project::new();
    for (condition, renders) in cases {
        let port = format!("{{{{ if {condition} }}}}80{{{{ else }}}}81{{{{ end }}}}");
        project
            .repository
            .write("chart/templates/all.yaml", TEMPLATE.replace("PORT", &port));

        let builds = project.builds("lint chart --kube-version 1.30..1.33");
        assert_eq!(builds, vec!["helm"; renders].join(" "), "{condition}");
    }
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_file_that_helm_ignores_is_no_input() {
    let project = Project::new();
    let port = "{{ len (.Files.Glob \"**\") }}";
    project
        .repository
        .write("chart/templates/all.yaml", TEMPLATE.replace("PORT", port))
        .write("chart/.helmignore", "node_modules/\n");
    assert_eq!(project.builds("lint chart"), "helm");

    project.repository.write("chart/node_modules/a.js", "a\n");
    assert_eq!(project.builds("lint chart"), "");

    project.repository.write("chart/modules/a.js", "a\n");
    assert_eq!(project.builds("lint chart"), "helm");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_chart_with_many_idle_files_fails_where_helm_does() {
    let project = Project::new();
    let repository = &project.repository;
    for index in 0..30 {
        repository.write(&format!("chart/docs/{index}.md"), "Words.\n");
    }
    let exits = |code: i32| {
        let report = project.report("check");
        assert!(
            report.starts_with(&format!("exit status: {code}")),
            "{report}"
        );
    };
    exits(0);

    let link = repository.path().join("chart/docs/link");
    symlink("nowhere", &link).unwrap();
    exits(2);

    fs::remove_file(link).unwrap();
    repository.write("chart/charts/old/README.md", "No chart is here.\n");
    exits(2);
}
