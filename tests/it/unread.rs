//! A file that is hidden, empty or not at hand deletes nothing, prunes nothing and proves no pass.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::Workspace;

const CONFIG: &str = "version = 1\n[pairs.blog]\nupstream = 'theirs'\nours = 'ours'\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: theme}\ndata: {color: blue}\n";
const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: posts}\n\
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}\n";
const BROKEN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: broken}\ndta: {}\n";
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 140\n";
const THEIR_CLAIM: &str = "theirs/disk/app.yaml";

type Mishap = fn(&Workspace);

/// Each keeps upstream's claim from being read, and comes with the name that the report must give.
const MISHAPS: [(&str, Mishap); 8] = [
    (THEIR_CLAIM, |it| _ = it.write(THEIR_CLAIM, "")),
    (THEIR_CLAIM, |it| _ = it.write(THEIR_CLAIM, LFS_POINTER)),
    (THEIR_CLAIM, |it| {
        remove(it, THEIR_CLAIM);
        symlink("nowhere.yaml", it.path().join(THEIR_CLAIM)).unwrap();
    }),
    ("theirs/disk", |it| exclude(it, "theirs/disk")),
    ("theirs/disk", |it| {
        _ = it
            .write(".gitignore", "disk/\n")
            .git("rm -q --cached theirs/disk/app.yaml")
    }),
    ("theirs/disk", |it| {
        _ = it.git("sparse-checkout set --no-cone /* !/theirs/disk/")
    }),
    ("theirs/disk", |it| {
        it.git("rm -q theirs/disk/app.yaml");
        add_unfetched_submodule(it, "theirs/disk", '1');
    }),
    ("theirs/other", |it| {
        remove(it, THEIR_CLAIM);
        exclude(it.write("theirs/other/moved.yaml", CLAIM), "other/");
    }),
];

fn remove(workspace: &Workspace, name: &str) {
    fs::remove_file(workspace.path().join(name)).unwrap();
}

fn exclude(workspace: &Workspace, pattern: &str) {
    workspace.edit(
        "kcheck.toml",
        "version = 1\n",
        &format!("version = 1\nexclude = ['{pattern}']\n"),
    );
}

fn add_unfetched_submodule(workspace: &Workspace, path: &str, digit: char) {
    fs::create_dir_all(workspace.path().join(path)).unwrap();
    workspace.write(
        ".gitmodules",
        format!("[submodule \"part\"]\npath = {path}\nurl = ../part\n"),
    );
    workspace.git(&format!(
        "update-index --add --cacheinfo 160000,{},{path}",
        digit.to_string().repeat(40)
    ));
}

/// Upstream's two files have one name, which must not let one pass for the other.
fn pair(ours: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("kcheck.toml", CONFIG)
        .write("theirs/web/app.yaml", MAP)
        .write(THEIR_CLAIM, CLAIM);
    workspace
        .write("old/web/app.yaml", MAP)
        .write("old/disk/app.yaml", CLAIM)
        .write("ours/all.yaml", ours)
        .commit();
    workspace
}

#[test]
fn sync_removes_nothing_that_may_be_unread() {
    let ours = format!("{MAP}---\n{CLAIM}");
    for (name, mishap) in MISHAPS {
        let workspace = pair(&ours);
        workspace.kcheck("sync --write").exits(0);
        mishap(workspace.commit());

        for command in [
            "compare blog",
            "sync --write",
            "sync theirs ours --base old --write",
        ] {
            let run = workspace.kcheck(command);
            assert_ne!(run.says(name).never_says("take it with").code, 0, "{run}");
            assert_eq!(workspace.read("ours/all.yaml"), ours, "{run}");
        }
    }
}

#[test]
fn sync_follows_a_removal_beside_what_was_never_read() {
    let workspace = pair(&format!("{MAP}---\n{CLAIM}"));
    workspace
        .write("theirs/tests/app.yaml", BROKEN)
        .write("theirs/tests/kustomization.yaml", "resources: [app.yaml]\n");
    exclude(
        workspace
            .write("theirs/later.yaml", "")
            .write(".gitignore", "notes.yaml\n"),
        "tests/",
    );
    symlink("../LICENSE", workspace.path().join("theirs/LICENSE")).unwrap();
    workspace.commit().kcheck("sync --write").exits(0);

    remove(&workspace, THEIR_CLAIM);
    workspace
        .write("theirs/notes.yaml", BROKEN)
        .kcheck("sync --write")
        .exits(0);
    assert_eq!(workspace.read("ours/all.yaml"), MAP);
}

#[test]
fn prune_keeps_an_entry_whose_object_may_be_unread() {
    for ours in [
        MAP.to_owned(),
        format!("{MAP}---\n{}", CLAIM.replace("2Gi", "9Gi")),
    ] {
        for (name, mishap) in MISHAPS {
            let workspace = pair(&ours);
            workspace.kcheck("accept --reason ours").exits(0);
            let ledger = workspace.read("kcheck-drift.yaml");

            mishap(&workspace);
            workspace.kcheck("accept --prune").says(name);
            workspace
                .kcheck("check")
                .says(name)
                .never_says("stale-ledger-entry");
            assert_eq!(workspace.read("kcheck-drift.yaml"), ledger);
        }
    }
}

#[test]
fn prune_drops_an_entry_that_no_hidden_file_has() {
    let workspace = pair(MAP);
    exclude(workspace.write("theirs/tests/map.yaml", BROKEN), "tests/");
    workspace.kcheck("accept --reason ours").exits(0);

    remove(&workspace, THEIR_CLAIM);
    workspace.kcheck("accept --prune").exits(0).says("1 pruned");
}

#[test]
fn git_decides_what_is_ignored() {
    let workspace = Workspace::new();
    workspace
        .write(".gitignore", "live/\n")
        .write("shop/live/a.yaml", BROKEN)
        .write("shop/data/b.yaml", BROKEN);
    workspace.git("-C shop init -q");
    workspace.git("-C shop add -A");
    workspace
        .write("shop/.gitignore", "data/\n")
        .write("shop/data/scratch.yaml", BROKEN);
    workspace
        .write("shop/.git/info/exclude", "mine.yaml\n")
        .write("shop/live/mine.yaml", BROKEN);

    for (folder, command) in [
        ("shop", "check"),
        ("shop", "lint live data"),
        (".", "lint shop"),
        (".", "lint ."),
    ] {
        let run = workspace.kcheck_in(folder, command);
        run.exits(1)
            .says("live/a.yaml")
            .says("data/b.yaml")
            .never_says("scratch.yaml")
            .never_says("mine.yaml");
    }
}

#[test]
fn an_ignored_folder_is_read_when_it_is_named() {
    for pattern in ["out/\n", "out/*\n"] {
        let workspace = Workspace::new();
        workspace
            .write(".gitignore", pattern)
            .commit()
            .write("out/deep/er/a.yaml", BROKEN);
        for folder in ["out", "out/deep", "out/deep/er"] {
            workspace
                .kcheck(&format!("lint {folder}"))
                .exits(1)
                .says("a.yaml");
        }
    }
}

#[test]
fn a_claim_that_is_only_out_of_sight_is_not_lost() {
    let hide: [Mishap; 2] = [
        |it| exclude(it, "disk/"),
        |it| _ = it.git("sparse-checkout set web"),
    ];
    for hide in hide {
        let workspace = Workspace::new();
        workspace
            .write("kcheck.toml", "version = 1\n")
            .write("web/map.yaml", MAP)
            .write("disk/claim.yaml", CLAIM);
        hide(workspace.commit());
        workspace
            .kcheck("check --since HEAD")
            .exits(0)
            .says("Skipped disk");

        workspace.git("add -A");
        workspace.kcheck("check --staged").exits(0);
    }
}

#[test]
fn since_fails_where_a_change_cannot_be_read() {
    let workspace = Workspace::new();
    workspace
        .write("web/map.yaml", MAP)
        .write("disk/claim.yaml", CLAIM)
        .commit();
    workspace
        .edit("disk/claim.yaml", "2Gi", "1Gi")
        .commit()
        .git("sparse-checkout set web");
    workspace
        .kcheck("check --since HEAD~1")
        .exits(2)
        .says("disk")
        .says("sparse");
    workspace.git("sparse-checkout disable");

    add_unfetched_submodule(&workspace, "part", '1');
    workspace
        .commit()
        .kcheck("check --since HEAD")
        .exits(0)
        .says("Skipped part");
    add_unfetched_submodule(&workspace, "part", '2');
    workspace
        .kcheck("check --since HEAD")
        .exits(2)
        .says("submodule");
}

#[test]
fn since_fails_in_a_partial_clone_and_fetches_nothing() {
    let workspace = Workspace::new();
    workspace
        .write("web/map.yaml", MAP)
        .write("disk/claim.yaml", CLAIM)
        .commit();
    workspace
        .edit("web/map.yaml", "blue", "green")
        .commit()
        .git("config uploadpack.allowFilter true");
    workspace.git(&format!(
        "clone -q --sparse --filter=blob:none file://{} clone",
        workspace.path().display()
    ));
    workspace.git("-C clone sparse-checkout set web");

    let objects = workspace.git("-C clone count-objects -v");
    workspace
        .kcheck_in("clone", "check --since HEAD~1")
        .exits(2)
        .says("HEAD~1")
        .says("partial clone");
    assert_eq!(workspace.git("-C clone count-objects -v"), objects);

    // The claim was never fetched, and has not changed.
    workspace.kcheck_in("clone", "check --since HEAD").exits(0);
    workspace
        .edit("clone/web/map.yaml", "\ndata:", "\ndta:")
        .git("-C clone add -A");
    workspace
        .kcheck_in("clone", "check --staged")
        .exits(1)
        .says("dta");
}

#[test]
#[ignore = "extra: needs helm"]
fn an_emptied_template_of_upstreams_chart_removes_nothing() {
    let ours = format!("{MAP}---\n{CLAIM}");
    let workspace = Workspace::new();
    workspace
        .write("kcheck.toml", CONFIG)
        .write("ours/all.yaml", &ours);
    workspace.write(
        "theirs/Chart.yaml",
        "apiVersion: v2\nname: blog\nversion: 1.0.0\n",
    );
    workspace
        .write("theirs/templates/map.yaml", MAP)
        .write("theirs/templates/claim.yaml", CLAIM);
    workspace.kcheck("sync --write").exits(0);

    workspace
        .write("theirs/templates/claim.yaml", "")
        .kcheck("sync --write")
        .exits(1)
        .says("templates/claim.yaml");
    assert_eq!(workspace.read("ours/all.yaml"), ours);
}

#[test]
#[ignore = "extra: needs helm"]
fn the_hook_sees_a_deleted_values_file_of_any_name() {
    let workspace = Workspace::new();
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: blog}\nspec:\n  \
        project: default\n  syncPolicy: {automated: {prune: true}}\n  \
        destination: {server: 'https://kubernetes.default.svc', namespace: blog}\n  \
        source: {repoURL: 'https://example.com/blog.git', path: chart, helm: {valueFiles: [../settings/live.conf]}}\n";
    workspace
        .write("apps/blog.yaml", application)
        .write("settings/live.conf", "disk: true\n");
    workspace.write("settings/README", "Values.\n").write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: a\nversion: 1.0.0\n",
    );
    workspace.write(
        "chart/templates/claim.yaml",
        format!("{{{{ if .Values.disk }}}}\n{CLAIM}{{{{ end }}}}\n"),
    );
    workspace
        .commit()
        .git("remote add origin https://example.com/blog.git");

    workspace.git("rm -q settings/live.conf");
    let run = workspace.kcheck("check --staged");
    assert_ne!(run.code, 0, "{run}");
}

#[test]
fn an_unread_file_of_ours_is_no_choice_to_go_without_its_objects() {
    let mishaps: [Mishap; 2] = [
        |workspace| exclude(workspace, "ours/app.yaml"),
        |workspace| _ = workspace.write("ours/app.yaml", ""),
    ];

    for mishap in mishaps {
        let workspace = pair(CLAIM);
        workspace
            .write("ours/app.yaml", MAP)
            .kcheck("sync --write")
            .exits(0);
        let base = workspace.commit().read(".kcheck/blog.base");

        mishap(&workspace);
        workspace.kcheck("sync --write").exits(0);

        workspace.edit("theirs/web/app.yaml", "blue", "green");
        workspace
            .kcheck("sync --write")
            .exits(1)
            .says("may be in ours/app.yaml");
        assert_eq!(workspace.read(".kcheck/blog.base"), base);

        workspace.kcheck("accept --reason unused").exits(0);
        workspace.kcheck("sync --write").exits(0);
    }
}

#[test]
fn an_object_that_we_commented_out_stays_dropped() {
    let workspace = pair(CLAIM);
    workspace
        .write("ours/app.yaml", "# kind: ConfigMap\n")
        .kcheck("sync --write")
        .exits(0);

    workspace
        .commit()
        .edit("theirs/web/app.yaml", "blue", "green");
    workspace
        .kcheck("sync --write")
        .exits(0)
        .says("1 kept as we chose");
}
