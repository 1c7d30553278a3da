//! Every guess that kcheck makes from a path about what a file or folder is for.
//!
//! A repository needs no set-up, so nobody says that `examples/` is not deployed or that `values-prod.yaml` is an
//! environment. The functions here go by where people keep such files and what they call them, and each gives the
//! reason for its guess. Names that a tool prescribes, such as `Chart.yaml`, are no guesses and stay with that tool.
//!
//! A parameter called `file_name` is a path as a report prints it: with forward slashes, and with `REVISION:` before it
//! if the file is of another commit.

use std::ffi::OsStr;
use std::path::Path;

use crate::files::View;
use crate::template::has_template_extension;

// Which files are read

/// Whether a file that is found in a folder is read, going by its name: `app.yaml`, `app.yaml.j2` and `app.yaml.in`
/// are, while `Makefile.in` and `README.md` are not.
pub fn may_hold_manifests(path: &Path) -> bool {
    const DATA: &[&str] = &["yaml", "yml", "json"];
    // These mark a template of any kind of file, so the extension before them decides.
    const GENERIC_TEMPLATES: &[&str] = &["in", "template", "envsubst"];

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return name == "Kustomization";
    };

    if let Some((_, inner_extension)) = stem.rsplit_once('.')
        && is_extension_among(extension, GENERIC_TEMPLATES)
    {
        return is_extension_among(inner_extension, DATA);
    }

    is_extension_among(extension, DATA) || has_template_extension(&name)
}

/// Whether a file is named as one that envsubst or its like may fill in, as `web.yaml.in` and `web.yaml.tmpl` are.
pub fn is_named_for_substitution(file_name: &str) -> bool {
    const ENDINGS: [&str; 5] = [".template", ".envsubst", ".in", ".tmpl", ".tpl"];
    ENDINGS.iter().any(|ending| file_name.ends_with(ending))
}

/// Whether a file lies where Ansible and other programs keep their templates, which often end in plain `.yaml`.
pub fn is_among_templates(file_name: &str) -> bool {
    is_below_folder_named(file_name, &["templates", "tasks", "playbooks", "molecule"])
}

/// The `:` ends the commit in a name such as `git:v1:test/web.yaml`.
fn is_below_folder_named(file_name: &str, names: &[&str]) -> bool {
    let mut folders = file_name.rsplit(['/', ':']).skip(1);
    folders.any(|folder| names.contains(&folder))
}

fn is_extension_among(extension: &str, known: &[&str]) -> bool {
    known
        .iter()
        .any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether a file may be a chart's template, which only Helm can turn into objects.
pub(super) fn is_in_templates_folder(path: &Path) -> bool {
    path.iter().any(|part| part == "templates")
}

/// Whether a file's name hints at Helm values or a patch. A HelmRelease or an Application may name a file with any
/// extension for those, such as `values.prod`.
pub(super) fn is_named_as_values_or_patch(path: &Path) -> bool {
    const HINTS: [&str; 4] = ["values", "patch", "yaml", "yml"];

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    HINTS.iter().any(|hint| name.contains(hint))
}

/// Whether a word of a values file's path says that each user keeps their own, outside git: `credentials-db.yaml`.
pub(super) fn is_named_as_private(path: &str) -> bool {
    let mut words = path.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| matches!(word, "secret" | "secrets" | "credentials" | "private"))
}

// Which folders are ignored

/// What a folder holds, if that is nothing which the repository deploys.
#[derive(Clone, Copy)]
pub(super) enum IgnoredFolder {
    /// Other people's code, which a package manager put there.
    Dependencies,
    /// The inputs of a program's tests, which are often wrong on purpose.
    TestData,
}

/// What package managers leave in or beside the `vendor` folder that they fill.
const PACKAGE_MANAGER_FILES: [&str; 6] = [
    "vendor/modules.txt",
    "Gopkg.lock",
    "glide.lock",
    "jsonnetfile.json",
    "composer.json",
    "vendor/bundle",
];

/// Why a folder is ignored, or `None` if it is read.
pub(super) fn ignored_folder(view: &View, folder: &Path) -> Option<IgnoredFolder> {
    let kind = ignored_folder_by_name(folder)?;

    // A `vendor` folder that no package manager fills holds manifests that somebody copied, and those are deployed.
    if folder.ends_with("vendor") && !is_filled_by_package_manager(view, folder) {
        return None;
    }
    Some(kind)
}

/// The part of `ignored_folder` that needs no look at the files. A folder for which this returns `None` is never
/// ignored.
pub(super) fn ignored_folder_by_name(folder: &Path) -> Option<IgnoredFolder> {
    match folder.file_name()?.to_str()? {
        "vendor" | "node_modules" | "site-packages" | "bower_components" | ".terraform"
        | ".terragrunt-cache" => Some(IgnoredFolder::Dependencies),
        "testdata" | "test-data" | "test_data" | "test-fixtures" | "testfixtures"
        | "__fixtures__" | "__snapshot__" | "__snapshots__" => Some(IgnoredFolder::TestData),
        "data" | "fixture" | "fixtures" | "golden" | "snapshots" if is_in_test_folder(folder) => {
            Some(IgnoredFolder::TestData)
        }
        _ => None,
    }
}

/// Whether a folder lies right in one of tests, so that `tests/data` says in two names what `testdata` says in one.
fn is_in_test_folder(folder: &Path) -> bool {
    let parent_name = folder.parent().and_then(Path::file_name);
    let parent_name = parent_name.and_then(OsStr::to_str);
    matches!(parent_name, Some("test" | "tests" | "__tests__" | "spec"))
}

/// Whether a file makes its folder a test case: Chainsaw's `chainsaw-test.yaml`, or kuttl's `01-assert.yaml`.
pub(super) fn marks_test_case(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(stem) = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")) else {
        return false;
    };

    let mut words = stem.split('-');
    let is_step = words.next().is_some_and(|it| it.parse::<u32>().is_ok());
    stem == "chainsaw-test" || is_step && words.next() == Some("assert")
}

fn is_filled_by_package_manager(view: &View, vendor_folder: &Path) -> bool {
    PACKAGE_MANAGER_FILES
        .iter()
        .any(|name| view.kind(&vendor_folder.with_file_name(name)).is_some())
}

/// Whether adding or deleting a file may change if a `vendor` folder is ignored.
pub(super) fn is_package_manager_file(path: &Path) -> bool {
    path.ancestors().any(|ancestor| {
        PACKAGE_MANAGER_FILES
            .iter()
            .any(|name| ancestor.ends_with(name))
    })
}

// Clusters and environments

/// The folder that identifies a cluster whose manifests start in `folder`. Flux's guides keep each cluster in
/// `clusters/NAME`, so `clusters/prod/flux-system` gives `clusters/prod`. Any other folder is returned as it is.
pub(super) fn cluster_folder(folder: &Path) -> &Path {
    for ancestor in folder.ancestors() {
        let parent_name = ancestor.parent().and_then(Path::file_name);
        if parent_name.is_some_and(|name| name == "clusters") {
            return ancestor;
        }
    }
    folder
}

/// Whether a file holds a chart's values for one environment. From the chart's folder, those are `values-prod.yaml`,
/// `prod.values.yaml`, `ci/prod.yaml`, `envs/prod/values.yaml` and the like.
pub fn is_environment_values_file(chart_folder: &Path, file: &Path) -> bool {
    // Values files that are named for secrets are encrypted, and files with the other words are not meant to be
    // installed as they are.
    const NOT_INSTALLABLE: [&str; 9] = [
        "secret", "secrets", "sops", "enc", "schema", "template", "tmpl", "example", "sample",
    ];

    let Some(in_chart) = file.strip_prefix(chart_folder).ok().and_then(Path::to_str) else {
        return false;
    };
    let Some(stem) = in_chart
        .strip_suffix(".yaml")
        .or(in_chart.strip_suffix(".yml"))
    else {
        return false;
    };

    let parts: Vec<&str> = stem.split(['/', '\\']).collect();
    let words: Vec<&str> = stem.split(['/', '\\', '-', '_', '.']).collect();
    let is_named_as_values = match parts[..] {
        [_] => matches!(words[..], ["values", _, ..] | [_, .., "values"]),
        ["ci" | "values" | "env" | "envs" | "environments", _] => true,
        ["env" | "envs" | "environments", _, "values"] => true,
        _ => false,
    };

    is_named_as_values && !words.iter().any(|word| NOT_INSTALLABLE.contains(word))
}

/// Whether a file of a chart holds values for its tests, which install it in a cluster that is then thrown away.
/// Helm's chart-testing tool looks for those in `ci/`.
pub fn is_chart_test_values(file_name: &str) -> bool {
    let folder = Path::new(file_name).parent();
    folder.is_some_and(|folder| folder.ends_with("ci"))
}

// Which files are applied together

/// Whether two plain files lie side by side, so that one `kubectl apply -f FOLDER` applies both.
pub fn are_in_one_folder(file_name: &str, other_file_name: &str) -> bool {
    Path::new(file_name).parent() == Path::new(other_file_name).parent()
}

/// Whether a folder is a collection of samples, of which a user applies one at a time: `config/samples`, `examples/tls`.
pub fn is_sample_folder(folder: &str) -> bool {
    folder
        .split('/')
        .any(|name| matches!(name, "sample" | "samples" | "example" | "examples"))
}

/// Whether a file is named as a variant of a file beside it, to be applied in its place: `app-arm.yaml` of `app.yaml`.
/// `app-copy.yaml` is more likely a slip. Both names are without their folder.
pub fn is_named_as_variant(variant: &str, original: &str) -> bool {
    let stem = original.split('.').next().unwrap_or(original);
    let Some(suffix) = variant.strip_prefix(stem) else {
        return false;
    };
    suffix.starts_with(['-', '_']) && !is_named_as_copy(suffix)
}

/// Whether a file is named as people name a copy that they did not mean to keep: `app-copy.yaml`, `app copy 2.yaml`.
pub fn is_named_as_copy(file_name: &str) -> bool {
    let own_name = file_name.rsplit('/').next().unwrap_or(file_name);
    own_name.to_lowercase().contains("copy")
}

// Which files are not deployed as they are

/// Whether a file is likely there to show or test something, so that no cluster which matters has its objects.
/// Only the whole name of a folder counts, since `docserver` and `demographics` may be real applications.
pub fn is_example(file_name: &str) -> bool {
    const FOLDERS: [&str; 10] = [
        "example",
        "examples",
        "sample",
        "samples",
        "demo",
        "demos",
        "docs",
        "e2e",
        "tutorial",
        "tutorials",
    ];

    is_below_folder_named(file_name, &FOLDERS)
}

/// Whether a file lies among a program's tests, which keep copies of other projects' CRDs and seldom update them.
pub fn is_among_tests(file_name: &str) -> bool {
    is_below_folder_named(file_name, &["test", "tests", "e2e"])
}

/// Whether a file's name or the whole name of a folder says that it is a patch, which need not be a whole object:
/// `replicas-patch.yaml`, `overlays/prod/web.yaml`.
pub fn is_named_as_patch(file_name: &str) -> bool {
    let path = file_name.to_lowercase();
    let mut names = path.rsplit(['/', ':']);

    let own_name = names.next().unwrap_or_default();
    let mut words = own_name.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| matches!(word, "patch" | "patches"))
        || names.any(|folder| matches!(folder, "patch" | "patches" | "overlay" | "overlays"))
}

/// Whether a word of a file's path says that its objects are to be deleted: `to-remove.yaml`, `uninstall/web.yaml`.
pub fn is_named_for_deletion(file_name: &str) -> bool {
    const WORDS: [&str; 9] = [
        "remove",
        "removal",
        "delete",
        "deletion",
        "deletions",
        "cleanup",
        "uninstall",
        "absent",
        "prune",
    ];

    let mut words = file_name.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| WORDS.contains(&word))
}

/// Whether a file lies where Go programs keep their code and what they embed. An operator completes such a manifest
/// before it applies it.
pub fn is_among_program_sources(file_name: &str) -> bool {
    file_name
        .to_lowercase()
        .split('/')
        .any(|folder| matches!(folder, "pkg" | "internal" | "assets" | "bindata"))
}

// Upstreams and their copies

/// Whether one part of a path is named as people name the place for someone else's manifests: `upstream-v2`, `vendor`.
pub fn is_named_as_upstream(name: &OsStr) -> bool {
    const VENDOR_NAMES: [&str; 4] = ["vendor", "vendored", "third_party", "third-party"];

    let name = name.to_string_lossy().to_lowercase();
    name.contains("upstream") || VENDOR_NAMES.contains(&name.as_str())
}

/// The folder of the Ansible role that a template may belong to. A role keeps its templates in `templates/`, so
/// `roles/web/templates/app.yaml.j2` gives `roles/web`.
pub fn ansible_role_folder(template: &Path) -> Option<&Path> {
    let mut folders = template.ancestors();
    folders
        .find(|folder| folder.ends_with("templates"))?
        .parent()
}
