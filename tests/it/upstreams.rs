//! Pairs whose upstream has an address: `sync --to`, the lock file and `outdated`.

use serde_json::{Value, json};

use crate::chart_server::{FileServer, PASSWORD, Registry, USER};
use crate::editor_client::Editor;
use crate::support::{read, repository};
use crate::upstream_project::{Project, widgets};

const OURS: &str = "widgets/all.yaml";

#[test]
fn an_upgrade_changes_ours_the_version_and_the_lock() {
    let project = Project::new();
    let table = format!(
        "version = 1\r\n[pairs.widgets]\r\nours = 'widgets'\r\n[pairs.widgets.upstream]\r\n\
         version = 'v1.2.0' # was v1.2.0\r\ngit = '{}'\r\n",
        project.address()
    );
    let ours = &project.ours;
    ours.write("kcheck.toml", &table)
        .write(OURS, widgets("v1.2.0", 3))
        .commit();

    project.kcheck("sync widgets --to latest").exits(0);
    assert_eq!(ours.git("status --porcelain").trim(), "");

    project.kcheck("sync widgets --to latest --write").exits(0);
    assert_eq!(ours.read(OURS), widgets("v1.3.0", 3));
    assert_eq!(
        ours.read("kcheck.toml"),
        table.replace("'v1.2.0'", "'v1.3.0'")
    );
    assert!(project.is_locked_at("v1.3.0"));
    assert_eq!(ours.git("ls-files --others").trim(), "kcheck.lock");
}

#[test]
fn a_conflict_holds_the_lock_even_in_a_first_sync() {
    let project = Project::new();
    project.release("v1.4.0", &widgets("v1.4.0", 2));
    project.add_pair("widgets", &project.git_upstream("v1.2.0"));

    project.kcheck("sync widgets --to v1.4.0 --write").exits(1);
    project.kcheck("sync --write").exits(1);
    assert!(project.is_locked_at("v1.2.0"));

    project.kcheck("accept --reason zones").exits(0);
    project.kcheck("sync --write").exits(0);
    assert!(project.is_locked_at("v1.4.0"));
    assert_eq!(project.ours.read(OURS), widgets("v1.4.0", 3));
}

#[test]
fn a_version_that_moved_before_the_first_sync_is_still_merged() {
    let project = Project::new();
    project.add_pair("widgets", &project.git_upstream("v1.2.0"));
    let ours = project.ours.commit();
    ours.edit("kcheck.toml", "v1.2.0", "v1.3.0").commit();

    project.kcheck("sync --write").exits(0);
    assert_eq!(ours.read(OURS), widgets("v1.3.0", 3));
}

#[test]
fn check_and_the_hook_download_only_when_asked() {
    let project = Project::locked();
    project.ours.edit("kcheck.toml", "v1.2.0", "v1.3.0");
    project.ours.git("add -A");

    for command in ["check", "check --staged", "check --offline"] {
        let run = project.kcheck(command);
        run.exits(0).says("the pair widgets was not compared");
    }
    for command in ["sync", "compare", "fetch", "outdated", "check --fetch"] {
        let run = project.kcheck(&format!("{command} --offline"));
        run.exits(2).says("widgets").says("offline");
    }

    project.kcheck("fetch").exits(0);
    project.kcheck("check --offline").exits(1);
    project.kcheck("check --staged").exits(1);

    project.empty_store();
    project.kcheck("check --staged --fetch").exits(1);
}

#[test]
fn the_editor_compares_with_what_was_fetched() {
    let project = Project::locked();
    project.ours.edit("kcheck.toml", "v1.2.0", "v1.3.0");
    let rules = || {
        let mut editor = Editor::start_with(&project.ours, |command| {
            command.env("KCHECK_CACHE_DIR", project.home.path().join("cache"));
        });
        editor.open(OURS).rules(OURS)
    };

    assert!(rules().is_empty());
    project.kcheck("fetch").exits(0);
    assert!(rules().iter().any(|rule| rule.contains("upstream")));
}

#[test]
fn a_moved_tag_fails_until_the_lock_names_its_old_commit() {
    let project = Project::locked();
    let old_commit = project.upstream.git("rev-parse v1.2.0");
    project.release("v1.2.0", &widgets("rebuilt", 1));
    project.empty_store();

    for command in ["fetch", "check", "sync --write", "sync --to v1.3.0 --write"] {
        let run = project.kcheck(command);
        run.exits(2).says("has changed since it was locked");
    }
    assert_eq!(project.ours.git("status --porcelain").trim(), "");

    let ours = &project.ours;
    ours.edit("kcheck.lock", "v1.2.0", old_commit.trim());
    project.kcheck("sync --write").exits(0);
    assert_eq!(ours.read(OURS), widgets("rebuilt", 3));
    assert!(project.is_locked_at("v1.2.0"));
}

#[test]
fn a_kept_base_serves_until_the_lock_takes_its_place() {
    let project = Project::new();
    project.release("v1.4.0", &widgets("v1.4.0", 2));
    project.add_pair("widgets", "\"vendor\"");
    let ours = project.ours.write("vendor/all.yaml", widgets("v1.2.0", 1));
    project.kcheck("sync --write").exits(0);

    std::fs::remove_dir_all(ours.path().join("vendor")).unwrap();
    ours.edit("kcheck.toml", "\"vendor\"", &project.git_upstream("v1.4.0"));
    project.kcheck("sync --write").exits(1);
    assert!(!ours.path().join("kcheck.lock").exists());

    project.kcheck("sync --take ours --write").exits(0);
    assert_eq!(ours.read(OURS), widgets("v1.4.0", 3));
    assert!(project.is_locked_at("v1.4.0"));
    assert!(!ours.path().join(".kcheck").exists());
}

#[test]
fn the_base_survives_a_new_name_and_a_new_path() {
    let project = Project::locked();
    let ours = project.ours.edit("kcheck.toml", "pairs.widgets", "pairs.w");
    ours.edit("kcheck.toml", "v1.2.0", "v1.3.0").commit();
    project.kcheck("sync --write").exits(0);
    assert_eq!(ours.read(OURS), widgets("v1.3.0", 3));
    assert!(!ours.read("kcheck.lock").contains("pairs.widgets"));

    project.upstream.git("mv deploy config");
    let moved = project.upstream.write("config/all.yaml", widgets("v3", 1));
    moved.commit().git("tag v3.0.0");
    ours.edit("kcheck.toml", "\"deploy\"", "\"config\"");
    project.kcheck("sync --to v3.0.0 --write").exits(0);
    assert_eq!(ours.read(OURS), widgets("v3", 3));
}

#[test]
fn a_pair_that_fails_stops_no_other() {
    let project = Project::locked();
    project.add_pair("absent", &project.git_upstream("v0.0.1"));
    project.add_pair("unread", "\"nowhere\"");
    project.add_pair("broken", &project.git_upstream("v1.2.0"));
    let unreadable = widgets("v1.2.0", 3) + "  paused: [\n";
    let ours = project.ours.write("broken/bad.yaml", unreadable);

    let run = project.kcheck("sync --to latest --write");
    run.exits(2)
        .says("the pair absent: cannot fetch")
        .says("the pair unread: ")
        .says("the pair broken: ");
    assert_eq!(ours.read(OURS), widgets("v1.3.0", 3));
    assert_eq!(ours.read("broken/all.yaml"), widgets("v1.2.0", 3));
    assert_eq!(ours.read("kcheck.toml").matches("v1.3.0").count(), 1);
    assert_eq!(ours.read("kcheck.lock").matches("[pairs.").count(), 1);

    let run = project.kcheck("check --fetch --format json");
    let skipped = run.exits(2).json()["summary"]["skipped"].to_string();
    assert!(skipped.contains("the pair absent failed"), "{skipped}");
}

#[test]
fn addresses_on_the_command_line_need_no_config() {
    let project = Project::new();
    let ours = project.ours.write(OURS, widgets("v1.2.0", 3));
    let at = |version: &str| format!("git+{}@{version}:deploy", project.address());
    let store = project.home.path().display().to_string();

    for format in ["human", "json", "sarif", "markdown", "html"] {
        let run = project.kcheck(&format!(
            "compare {} widgets --no-config --format {format}",
            at("latest")
        ));
        run.exits(0).never_says(&store).never_says("remote/trees");
    }
    project
        .kcheck(&format!(
            "compare {} {} --format json",
            at("v1.2.0"),
            at("v1.3.0")
        ))
        .exits(0)
        .says(&format!("{}/all.yaml", at("v1.3.0")))
        .never_says(&store);

    let (old, new) = (at("v1.2.0"), at("v1.3.0"));
    let into_download = project.kcheck(&format!("sync {new} {old} --base {old} --write"));
    into_download.exits(2).says("cannot edit git+");

    let sync = project.kcheck(&format!("sync {new} widgets --base {old} --write"));
    sync.exits(0);
    assert_eq!(ours.read(OURS), widgets("v1.3.0", 3));
    assert!(!ours.path().join("kcheck.lock").exists());
}

#[test]
fn a_faulty_upstream_or_lock_is_refused() {
    let branch = Project::new();
    branch.upstream.git("branch next");
    branch.add_pair("widgets", &branch.git_upstream("next"));
    branch.kcheck("sync").exits(2).says("next is a branch");

    for (upstream, message) in [
        (
            "{ git = '../a', version = 'v1' }",
            "git must be an https://",
        ),
        (
            "{ git = 'file:///a', version = '-x' }",
            "is not the version",
        ),
        (
            "{ git = 'file:///a', path = '..', version = '1' }",
            "the path",
        ),
        (
            "{ git = 'file:///a', verison = '1' }",
            "did you mean version?",
        ),
        (
            "{ chart = 'web', version = '1.0.0' }",
            "needs its repository",
        ),
        ("{ version = '1.0.0' }", "exactly one of git, url and chart"),
    ] {
        let config = format!("version = 1\n[pairs.a]\nupstream = {upstream}\nours = 'a'\n");
        branch.ours.write("kcheck.toml", config);
        let run = branch.kcheck("check");
        run.exits(2).says("kcheck.toml:3").says(message);
    }

    let project = Project::locked();
    let ours = &project.ours;
    ours.edit("kcheck.lock", "version = 1\n", "version = 2\n");
    project
        .kcheck("sync --write")
        .exits(2)
        .says("upgrade kcheck");
}

#[test]
fn outdated_lists_what_the_lock_lacks() {
    let project = Project::locked();
    project.add_pair("current", &project.git_upstream("v1.3.0"));
    project.add_pair("local", "\"vendor\"");
    project.ours.edit("kcheck.toml", "v1.2.0", "v1.3.0");

    let run = project.kcheck("outdated");
    run.exits(0).says("widgets: v1.2.0 → v1.3.0");

    let report = project.kcheck("outdated --format json").exits(0).json();
    let behind = json!([{
        "pair": "widgets",
        "version": "v1.3.0",
        "locked": "v1.2.0",
        "latest": "v1.3.0",
        "upstream": format!("git+{}@v1.3.0:deploy", project.address()),
    }]);
    assert_eq!(report["outdated"], behind);
    assert_eq!(report["current"], 1);
    assert_eq!(report["skipped"][0]["pair"], "local");

    let schema = read(repository().join("schemas/outdated.schema.json"));
    let schema: Value = serde_json::from_str(&schema).unwrap();
    assert!(jsonschema::is_valid(&schema, &report));
}

#[test]
#[ignore = "extra: needs curl"]
fn a_release_file_is_locked_by_its_digest_and_without_its_password() {
    let server = FileServer::start();
    server.state().needs_login = true;
    for version in ["v1.2.0", "v1.3.0"] {
        let name = format!("www/{version}.yaml");
        server.files.write(&name, widgets(version, 1));
    }

    let project = Project::new();
    let address = server
        .address
        .replace("://", &format!("://{USER}:{PASSWORD}@"));
    let upstream = format!("{{ url = \"{address}/{{version}}.yaml\", version = \"v1.2.0\" }}");
    project.add_pair("widgets", &upstream);

    for version in ["latest", "v9.9.9"] {
        let run = project.kcheck(&format!("sync --to {version} --write"));
        run.exits(2).never_says(PASSWORD);
    }
    project
        .kcheck("sync --to v1.3.0 --write")
        .exits(0)
        .says(&format!("{}/v1.3.0.yaml", server.address))
        .never_says(PASSWORD);
    assert_eq!(project.ours.read(OURS), widgets("v1.3.0", 3));
    assert!(!project.ours.read("kcheck.lock").contains(PASSWORD));

    project.empty_store();
    project.kcheck("check --fetch").exits(0);

    server.files.write("www/v1.3.0.yaml", widgets("other", 1));
    project.empty_store();
    let run = project.kcheck("check --fetch");
    run.exits(2).says("has changed").never_says(PASSWORD);
}

/// Takes a copy of the chart `web` from 1.2.0 to the latest of these versions.
fn upgrade_chart(keys: &str, publish: impl Fn(&str)) {
    for version in ["1.2.0", "1.10.0", "2.0.0-rc.1", "1.9.0"] {
        publish(version);
    }

    let project = Project::new();
    project.add_pair(
        "web",
        &format!("{{ chart = 'web', {keys}, version = '1.2.0' }}"),
    );
    project.kcheck("outdated").exits(0).says("1.2.0 → 1.10.0");

    project.kcheck("sync --write").exits(0);
    project.kcheck("sync --to latest --write").exits(0);
    let lock = project.ours.read("kcheck.lock");
    assert!(lock.contains("\"1.10.0\" }\ndigest = \"sha256:"), "{lock}");

    project.empty_store();
    let run = project.kcheck("compare --format json");
    run.says("/web@1.10.0:templates/settings.yaml")
        .never_says("remote/trees");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_of_a_repository_moves_to_its_latest_release() {
    let server = FileServer::start();
    let keys = format!("repository = '{}'", server.address);
    upgrade_chart(&keys, |version| server.publish("web", version));
}

#[test]
#[ignore = "extra: needs helm and docker-registry"]
fn a_chart_of_a_registry_moves_to_its_latest_release() {
    let registry = Registry::start();
    let keys = format!(
        "repository = 'oci://{USER}:{PASSWORD}@{}/charts', plain-http = true",
        registry.host
    );
    upgrade_chart(&keys, |version| drop(registry.publish("web", version)));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_kustomization_reaches_beside_its_top_and_not_out_of_its_repository() {
    let project = Project::new();
    let upstream = &project.upstream;
    upstream
        .write("deploy/kustomization.yaml", "resources: [all.yaml]\n")
        .write("top/kustomization.yaml", "resources: [../deploy]\n")
        .write("out/kustomization.yaml", "resources: [../../../trees]\n")
        .write("bad/kustomization.yaml", "resources: [absent.yaml]\n")
        .commit()
        .git("tag v3.0.0");
    project.ours.write(OURS, widgets("v1.2.0", 1));

    let address = project.address();
    let compare = |path| project.kcheck(&format!("compare git+{address}@v3.0.0:{path} widgets"));
    compare("top").exits(0).says("1 difference");
    compare("out").exits(2).never_says("remote/trees");
    compare("bad").exits(2).never_says("remote/trees");
    compare("none").exits(2).says("no such path");
}
