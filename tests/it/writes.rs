//! No write harms a file.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use crate::support::Workspace;

const UNQUOTED: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  port: 80\n";

#[test]
fn no_output_replaces_an_input() {
    let workspace = Workspace::new();
    workspace
        .write("deploy/web.yaml", UNQUOTED)
        .write("vars.yaml", "a: b\n")
        .write("kcheck.toml", "version = 1\n");
    symlink("deploy/web.yaml", workspace.path().join("link")).unwrap();
    for arguments in [
        "lint deploy -o link",
        "lint deploy --format json=deploy/web.yaml",
        "lint deploy --vars vars.yaml --write-baseline vars.yaml",
        "show deploy -o kcheck.toml",
        "fix deploy --write -o deploy/web.yaml",
    ] {
        workspace.kcheck(arguments).exits(2).says("is an input");
    }
    assert_eq!(
        [
            workspace.read("deploy/web.yaml"),
            workspace.read("vars.yaml")
        ],
        [UNQUOTED, "a: b\n"]
    );
    for _ in 0..2 {
        workspace
            .kcheck("lint deploy --format json -o deploy/report.json")
            .exits(1);
    }
}

#[test]
fn an_edited_file_keeps_its_owner_and_mode() {
    let workspace = Workspace::new();
    let path = workspace
        .write("web.yaml", UNQUOTED)
        .path()
        .join("web.yaml");
    // Only root can give a file away. For anyone else, the mode is what is tested.
    let _ = chown(&path, Some(4321), Some(4321));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o660)).unwrap();
    let state = || {
        path.metadata()
            .map(|it| (it.uid(), it.gid(), it.mode()))
            .unwrap()
    };
    let before = state();
    workspace.kcheck("fix web.yaml --write").exits(0);
    assert!(state() == before && workspace.read("web.yaml").contains("\"80\""));
}

#[test]
fn more_files_are_written_than_can_be_open() {
    let workspace = Workspace::new();
    (0..100).for_each(|number| {
        _ = workspace.write(
            &format!("{number}.yaml"),
            UNQUOTED.replace("web", &format!("w{number}")),
        )
    });
    let script = format!(
        "ulimit -n 40 && exec '{}' fix . --write",
        env!("CARGO_BIN_EXE_kcheck")
    );
    assert!(
        workspace
            .command("sh")
            .args(["-c", &script])
            .output()
            .unwrap()
            .status
            .success()
    );
    workspace.kcheck("lint .").exits(0);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_folder_behind_a_link_takes_a_new_file_and_a_changed_one() {
    let web = UNQUOTED.replace("80", "http");
    let workspace = Workspace::new();
    for side in ["old", "ours"] {
        workspace
            .write(
                &format!("{side}/kustomization.yaml"),
                "resources: [web.yaml]\n",
            )
            .write(&format!("{side}/web.yaml"), &web);
    }
    workspace
        .write(
            "new/kustomization.yaml",
            "resources: [web.yaml, api.yaml]\n",
        )
        .write("new/web.yaml", web.replace("http", "https"))
        .write("new/api.yaml", web.replace("web", "api"));
    symlink("ours", workspace.path().join("link")).unwrap();

    workspace
        .kcheck("sync new link --base old --write")
        .exits(0);

    for name in ["web.yaml", "api.yaml"] {
        assert_eq!(
            workspace.read(&format!("ours/{name}")),
            workspace.read(&format!("new/{name}"))
        );
    }
}
