//! `kcheck fetch`, `--fetch` and the store.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use crate::chart_server::{Fault, FileServer, PASSWORD, Registry, USER, at_home};
use crate::editor_client::Editor;
use crate::server::succeed;
use crate::support::{Run, Workspace};

/// A repository, and a home with its user's logins and store.
struct Project {
    files: Workspace,
    home: Workspace,
}

impl Project {
    fn new() -> Self {
        let (files, home) = (Workspace::new(), Workspace::new());
        files.git("init -q");
        Self { files, home }
    }

    fn with_repository(address: &str) -> Self {
        let project = Self::new();
        project.source("HelmRepository", &format!("url: '{address}'"));
        project
    }

    fn source(&self, kind: &str, spec: &str) {
        let text = format!(
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: charts, namespace: shop}}\n\
             spec: {{interval: 1h, {spec}}}\n"
        );
        self.files.write("source.yaml", text);
    }

    fn release(&self, name: &str, chart: &str, version: &str) -> &Self {
        let source = "sourceRef: {kind: HelmRepository, name: charts}";
        let chart =
            format!("chart: {{spec: {{chart: '{chart}', version: '{version}', {source}}}}}");
        self.release_with(name, &chart)
    }

    fn release_with(&self, name: &str, chart: &str) -> &Self {
        let text = format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: shop}}\n\
             spec:\n  interval: 1h\n  {chart}\n  values:\n    level: warn\n"
        );
        self.files.write(&format!("{name}.yaml"), text);
        self
    }

    fn kcheck(&self, arguments: &str) -> Run {
        let command = self.files.command(env!("CARGO_BIN_EXE_kcheck"));
        Run::of(at_home(command, &self.home), arguments)
    }

    /// The files below one of the store's folders.
    fn stored(&self, part: &str) -> Vec<PathBuf> {
        let folder = self.home.path().join("cache/kcheck/remote").join(part);
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files.map(walkdir::DirEntry::into_path).collect()
    }
}

fn server_with(charts: &[(&str, &str)]) -> FileServer {
    let server = FileServer::start();
    for (name, version) in charts {
        server.publish(name, version);
    }
    server
}

#[test]
#[ignore = "extra: needs helm"]
fn each_chart_and_the_index_are_downloaded_once_and_only_when_asked() {
    let server = server_with(&[("web", "1.0.0"), ("queue", "2.0.0")]);
    let project = Project::with_repository(&server.address);
    project
        .release("front", "web", "1.0.0")
        .release("back", "web", "1.x")
        .release("jobs", "queue", "2.0.0");
    project.files.commit();

    project.kcheck("check").exits(0).says("Run `kcheck fetch`");
    project.kcheck("fetch --offline").exits(2).says("jobs.yaml");
    assert_eq!(server.state().requests, 0);

    project.kcheck("fetch").exits(0);
    project.kcheck("check --fetch").says("3 of 3 releases");
    project.kcheck("fetch --offline").exits(0);
    for name in ["index.yaml", "web-1.0.0.tgz", "queue-2.0.0.tgz"] {
        assert_eq!(server.times_sent(name), 1, "{name}");
    }
    assert_eq!(project.files.git("status --porcelain --ignored"), "");

    project.kcheck("cache clean").exits(0);
    project.kcheck("check").says("0 of 3 releases");
}

#[test]
#[ignore = "extra: needs helm"]
fn only_the_fetch_command_resolves_a_range_again() {
    let server = server_with(&[("web", "1.9.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "^1.0.0");
    project.kcheck("show --fetch").says("web 1.9.0");

    for version in ["1.10.0", "1.11.0-rc.1", "2.0.0"] {
        server.publish("web", version);
    }
    project.kcheck("show --fetch").says("web 1.9.0");

    let packages = server.files.path().join("www");
    let with_packages = format!("show --charts {}", packages.display());
    project.kcheck(&with_packages).says("web 1.10.0");
    project.kcheck("show --charts absent").exits(2);

    project.kcheck("fetch").exits(0);
    project.kcheck("show").says("web 1.10.0");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_wrong_download_is_named_and_not_stored_and_stops_no_other() {
    let names = ["cut", "page", "altered", "other", "good"];
    let server = server_with(&names.map(|name| (name, "1.0.0")));
    let package = |name: &str| server.files.path().join(format!("www/{name}-1.0.0.tgz"));

    std::fs::copy(package("good"), package("other")).unwrap();
    let mut altered = std::fs::read(package("altered")).unwrap();
    // gzip's checksum does not cover the time in its header.
    altered[4] ^= 1;
    std::fs::write(package("altered"), altered).unwrap();
    server.state().faults.extend([
        ("cut-1.0.0.tgz".to_owned(), Fault::CutOff),
        ("page-1.0.0.tgz".to_owned(), Fault::WebPage),
    ]);

    let project = Project::with_repository(&server.address);
    for name in names {
        project.release(name, name, "1.0.0");
    }
    project.release("future", "good", "9.0.0");

    project
        .kcheck("check --fetch")
        .exits(2)
        .says("for cut.yaml: ")
        .says("for page.yaml: the download is not a whole packaged chart")
        .says("for altered.yaml: the download does not have the digest")
        .says("for other.yaml: the download is the chart good 1.0.0")
        .says("for future.yaml: the repository has no such version; its latest is 1.0.0")
        .says("1 of 6 releases");
    assert_eq!(project.stored("files").len(), 1);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_busy_server_is_left_alone_for_as_long_as_it_asks() {
    let server = server_with(&[("web", "1.0.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0");
    let be_busy_for = |seconds| {
        let fault = Fault::BusyUntil(Instant::now() + Duration::from_secs(seconds));
        server.state().faults.insert("index.yaml".to_owned(), fault);
    };

    be_busy_for(3600);
    project.kcheck("fetch").exits(2).says("asks to wait");

    // That is longer than all of kcheck's own pauses.
    be_busy_for(7);
    project.kcheck("fetch").exits(0);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_login_comes_from_helm_or_the_address_and_is_neither_printed_nor_stored() {
    let server = server_with(&[("web", "1.0.0")]);
    server.state().needs_login = true;

    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0");
    project.kcheck("fetch").exits(2).says("401");

    let mut helm = at_home(project.home.command("helm"), &project.home);
    helm.args(["repo", "add", "ours", &server.address]);
    succeed(helm.args(["--username", USER, "--password", PASSWORD]));
    project.kcheck("fetch").exits(0);

    for (login, code) in [
        (format!("nobody:{PASSWORD}"), 2),
        (format!("{USER}:{PASSWORD}"), 0),
    ] {
        let address = server.address.replace("://", &format!("://{login}@"));
        let project = Project::with_repository(&address);
        project.release("front", "web", "1.0.0");
        project.kcheck("fetch").exits(code).never_says(PASSWORD);

        for file in project.stored("") {
            let bytes = std::fs::read(file).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains(PASSWORD));
        }
    }
}

#[test]
#[ignore = "extra: needs helm and docker-registry"]
fn a_registry_gives_a_chart_by_tag_range_or_digest_to_whoever_is_logged_in() {
    let registry = Registry::start();
    let digest = registry.publish("web", "1.0.0");
    registry.publish("web", "1.1.0");
    registry.publish("web", "2.0.0");

    let project = Project::new();
    project.release_with("front", "chartRef: {kind: OCIRepository, name: charts}");
    let ask_for = |login: &str, reference: &str| {
        let url = format!("oci://{login}{}/charts/web", registry.host);
        let spec = format!("url: '{url}', insecure: true, ref: {{{reference}}}");
        project.source("OCIRepository", &spec);
        project.kcheck("fetch")
    };

    ask_for("", "tag: 2.0.0").exits(2).never_says("no such");
    ask_for(&format!("nobody:{PASSWORD}@"), "tag: 2.0.0")
        .exits(2)
        .never_says(PASSWORD);
    ask_for(&format!("{USER}:{PASSWORD}@"), "tag: 2.0.0").exits(0);
    project.kcheck("show").says("web 2.0.0");

    registry.log_in(&project.home);
    ask_for("", "tag: 3.0.0").exits(2).says("no such version");
    ask_for("", &format!("digest: '{digest}'")).exits(0);
    project.kcheck("show").says("web 1.0.0");

    for _ in 0..2 {
        ask_for("", "semver: '1.0 - 1.5 || 0.x'").exits(0);
        project.kcheck("show").says("web 1.1.0");
    }
    registry.publish("web", "1.2.0");
    project.kcheck("fetch").exits(0);
    project.kcheck("show").says("web 1.2.0");
}

#[test]
#[ignore = "extra: needs helm"]
fn both_sides_of_a_change_are_fetched_and_a_mended_version_does_not_fail_it() {
    let server = server_with(&[("web", "1.0.0"), ("web", "1.1.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0").files.commit();
    project.release("front", "web", "1.1.0").files.git("add -A");

    for command in ["fetch --since HEAD", "check --staged --fetch"] {
        project.kcheck("cache clean");
        project.kcheck(command).exits(0);
        assert_eq!(project.stored("files").len(), 2, "{command}");
    }

    project.release("front", "web", "1.0.9").files.commit();
    project.release("front", "web", "1.1.0");
    project.kcheck("check --fetch --since HEAD").exits(0);
}

#[test]
#[ignore = "extra: needs helm"]
fn the_config_file_can_ask_to_fetch_unless_the_run_is_offline() {
    let server = server_with(&[("web", "1.0.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0");
    let config = "version = 1\nfetch = true\n";
    project.files.write("kcheck.toml", config);

    project.kcheck("check --offline").exits(0);
    assert_eq!(server.state().requests, 0);
    project.kcheck("check").exits(0).says("1 of 1 release");
}

#[test]
#[ignore = "extra: needs helm"]
fn runs_share_the_store_and_replace_what_is_damaged_and_drop_what_is_long_unused() {
    let server = server_with(&[("web", "1.0.0"), ("web", "1.1.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0");

    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| project.kcheck("fetch").exits(0).code);
        }
    });

    for part in ["files", "records"] {
        let [file] = &project.stored(part)[..] else {
            panic!("{part} should hold one file");
        };
        std::fs::write(file, "damaged\n").unwrap();
        project.kcheck("check").exits(0).says("0 of 1 release");
        project.kcheck("check --fetch").says("1 of 1 release");
    }

    let old = project.stored("files").remove(0);
    let file = std::fs::File::open(&old).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    project.release("front", "web", "1.1.0");
    project.kcheck("fetch").exits(0);
    assert!(!old.exists());
}

#[test]
#[ignore = "extra: needs helm"]
fn no_text_of_a_repository_or_an_index_becomes_a_flag_or_a_transport() {
    let server = server_with(&[("web", "1.0.0")]);
    let folder = format!("file://{}/www", server.files.path().display());

    for address in [&folder[..], "--help", "plugin://charts"] {
        let project = Project::with_repository(address);
        project.release("front", "web", "1.0.0");
        project.kcheck("fetch").exits(2).says("it is not an http");
    }

    let project = Project::with_repository(&server.address);
    project.release("flag", "--help", "1.0.0");
    project.release("front", "web", "1.0.0");
    server
        .files
        .edit("www/index.yaml", &server.address, &folder);
    project
        .kcheck("fetch")
        .says("for flag.yaml: that is not the name of a chart")
        .says("for front.yaml: the index gives an address that is not http");
}

#[test]
#[ignore = "extra: needs helm"]
fn the_editor_notices_a_fetch() {
    let server = server_with(&[("web", "1.0.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0");
    project.files.edit("front.yaml", "warn", "3");

    let mut editor = Editor::start_with(&project.files, |command| {
        command.env("KCHECK_CACHE_DIR", project.home.path().join("cache"));
    });
    editor.open("front.yaml").await_rules("front.yaml", &[]);

    project.kcheck("fetch").exits(0);
    editor.await_rules("front.yaml", &["wrong-type"]);
}

fn account(name: &str) -> String {
    format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}}}}}\n")
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_branch_is_fetched_again_and_a_tag_is_not_and_no_link_leads_out() {
    let outside = Workspace::new();
    outside.write("private.yaml", account("private"));

    let upstream = Workspace::new();
    upstream
        .write("base/kustomization.yaml", "resources: [link.yaml]\n")
        .write("base/account.yaml", account("first"));
    let link = |target: PathBuf, name| {
        std::os::unix::fs::symlink(target, upstream.path().join(name)).unwrap();
    };
    link("../base/account.yaml".into(), "base/link.yaml");
    link(outside.path().join("private.yaml"), "base/out.yaml");
    upstream.commit().git("tag v1");

    let project = Project::new();
    for (folder, query) in [("tagged", "?ref=v1"), ("moving", "")] {
        let base = format!("file://{}//base{query}", upstream.path().display());
        let text = format!("namePrefix: {folder}-\nresources: ['{base}']\n");
        project
            .files
            .write(&format!("{folder}/kustomization.yaml"), text);
    }
    project.kcheck("fetch").exits(0).says("Fetched 2");

    let stored = project.stored("trees");
    assert_eq!(stored.len(), 3, "{stored:?}");
    assert!(!stored.iter().any(|path| path.ends_with("out.yaml")));

    let file = stored.iter().find(|path| path.ends_with("account.yaml"));
    std::fs::write(file.unwrap(), account("damaged")).unwrap();
    project.kcheck("fetch --offline").exits(2);
    project.kcheck("show --fetch").says("tagged-first");

    upstream
        .write("base/account.yaml", account("second"))
        .commit();
    project.kcheck("fetch").exits(0).says("Fetched 1");
    project
        .kcheck("show --offline")
        .says("tagged-first")
        .says("moving-second");
}

#[test]
#[ignore = "extra: needs kustomize and curl"]
fn a_file_is_stored_only_when_it_is_whole() {
    let server = FileServer::start();
    server.files.write("www/1.0.0.yaml", account("remote"));
    server.state().needs_login = true;

    let login = format!("://{USER}:{PASSWORD}@");
    let address = server.address.replace("://", &login);
    let project = Project::new();
    let text = format!("resources: ['{address}/1.0.0.yaml']\n");
    project.files.write("kustomization.yaml", text);

    let spoil = |fault| server.state().faults.insert("1.0.0.yaml".to_owned(), fault);
    for fault in [Fault::CutOff, Fault::WebPage] {
        spoil(fault);
        project
            .kcheck("fetch")
            .exits(2)
            .says("for kustomization.yaml")
            .never_says(PASSWORD);
        assert!(project.stored("files").is_empty());
    }

    spoil(Fault::BusyUntil(Instant::now() + Duration::from_secs(5)));
    project.kcheck("fetch").exits(0);
    project.kcheck("fetch").exits(0);
    project.kcheck("show --offline").says("name: remote");
    assert_eq!(server.times_sent("1.0.0.yaml"), 1);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_version_that_does_not_exist_fails_only_the_change_that_names_it() {
    let server = server_with(&[("web", "1.0.0")]);
    let project = Project::with_repository(&server.address);
    project.release("front", "web", "1.0.0").files.commit();
    project.release("front", "web", "1.0.1").files.git("add -A");
    project.kcheck("check --staged").exits(0);

    project.kcheck("fetch --since HEAD").exits(2);
    for command in ["check --staged", "check --since HEAD"] {
        let run = project.kcheck(&format!("{command} --format short"));
        run.exits(1).says("front.yaml:6:").says("has no web 1.0.1");
    }
    project.kcheck("check").exits(0);

    project.files.commit().edit("front.yaml", "warn", "error");
    project.kcheck("check --since HEAD").exits(0);
}

#[test]
#[ignore = "extra: needs helm, kustomize and curl"]
fn no_report_shows_the_password_of_a_download_that_failed() {
    let server = FileServer::start();
    let login = format!("://{USER}:{PASSWORD}@");
    let address = server.address.replace("://", &login);

    let project = Project::with_repository(&address);
    project.release("front", "web", "1.0.0");
    for (folder, path) in [("file", "absent.yaml"), ("base", "absent.git//base")] {
        let text = format!("resources: ['{address}/{path}']\n");
        project
            .files
            .write(&format!("{folder}/kustomization.yaml"), text);
    }

    for format in ["human", "json", "html"] {
        for (flag, code) in [("--fetch", 2), ("--offline", 0)] {
            let run = project.kcheck(&format!("check {flag} --format {format}"));
            run.exits(code).never_says(PASSWORD);
        }
    }
    let shown = project.kcheck("show source.yaml");
    shown.says("reader:(hidden)@").never_says(PASSWORD);
}
