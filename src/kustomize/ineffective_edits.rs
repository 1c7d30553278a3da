//! kustomize says nothing of a patch or an `images` entry that matches nothing, and the base then runs as it is.

use super::patch::Target;
use super::trace::Origins;
use crate::finding::{Finding, rule};
use crate::kustomize::Kustomization;
use crate::load::documents;
use crate::model::{Node, Object};
use crate::settings::Settings;
use crate::text::closest;

rule!(pub INEFFECTIVE_EDIT = "ineffective-edit", Warning);

pub fn find(kustomization: &Kustomization, origins: &Origins, built: &[&Object]) -> Vec<Finding> {
    // What a chart, a plugin or a remote base gave is known only as it came out.
    let has_unseen_sources = !kustomization.remotes.is_empty() || !kustomization.trees.is_empty();
    let mut findings = Vec::new();
    // A component is shared, and one build may need what another does not.
    for root in origins
        .kustomizations()
        .filter(|root| !root.get("kind").is("Component") && !root.get("spec").exists())
    {
        let patches = root
            .get("patches")
            .items()
            .chain(root.get("patchesJson6902").items());
        let targets = patches
            .filter(|patch| !has_unseen_sources || !may_delete(*patch))
            .filter_map(|patch| patch.find("target"));
        findings.extend(targets.filter_map(|target| of_target(target, origins, built)));
        findings.extend(
            root.get("images")
                .items()
                .filter_map(|entry| of_image(entry, origins, built, has_unseen_sources)),
        );
    }
    findings
}

fn may_delete(patch: Node<'_>) -> bool {
    patch.get("path").exists() || patch.get("patch").text().contains("delete")
}

fn of_target(node: Node<'_>, origins: &Origins, built: &[&Object]) -> Option<Finding> {
    let target = Target::new(node);
    if built
        .iter()
        .any(|object| target.selects(object.root(), &[]))
        || origins.may_select(&target, built)
    {
        return None;
    }
    let (kind, name) = (node.get("kind").text(), node.get("name").text());
    if is_renamed_and_deleted(kind, name, origins, built) {
        return None;
    }
    let of_kind = || built.iter().filter(|object| object.kind() == kind);
    let (at, meant) = match of_kind().next() {
        None if !kind.is_empty() => (
            node.get("kind"),
            closest(kind, built.iter().map(|object| object.kind())),
        ),
        _ if of_kind().any(|object| object.name() == name) || name.is_empty() => (node, None),
        _ => (
            node.get("name"),
            closest(name, of_kind().map(|object| object.name())),
        ),
    };
    let mut finding = Finding::new(
        INEFFECTIVE_EDIT,
        at.place(),
        format!(
            "the target {} matches no object, so its patch is not applied",
            node.show()
        ),
    );
    finding.help(meant.map_or(
        "name an object of this build, or remove the patch".to_owned(),
        |it| format!("did you mean {it}?"),
    ));
    Some(finding)
}

/// An object that is deleted after a base gave it a prefix or a suffix has that name in no file and in no output.
fn is_renamed_and_deleted(kind: &str, name: &str, origins: &Origins, built: &[&Object]) -> bool {
    let bare = origins.kustomizations().fold(name, |name, root| {
        let name = name
            .strip_prefix(root.get("namePrefix").text())
            .unwrap_or(name);
        name.strip_suffix(root.get("nameSuffix").text())
            .unwrap_or(name)
    });
    let is_of_kind = |object: &Object| kind.is_empty() || object.kind() == kind;
    let files = origins.manifests().filter(|file| file.text.contains(bare));
    bare != name
        && !built
            .iter()
            .any(|it| is_of_kind(it) && it.name().contains(bare))
        && files
            .flat_map(|file| documents::objects_in(file, &Settings::default()))
            .any(|it| is_of_kind(&it) && it.name() == bare)
}

/// An image's name, without its tag and digest.
pub fn image_name(image: &str) -> &str {
    let image = image.split('@').next().unwrap_or(image);
    image
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(image, |(name, _)| name)
}

fn of_image(
    entry: Node<'_>,
    origins: &Origins,
    built: &[&Object],
    has_unseen_sources: bool,
) -> Option<Finding> {
    let name = image_name(
        entry
            .get("name")
            .str()
            .filter(|name| !name.contains(['*', '$', '(', '[']))?,
    );
    let is_edge =
        |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "\"':@=,{}[]".contains(c));
    let mentions = |text: &str| {
        text.match_indices(name).any(|(at, _)| {
            is_edge(text[..at].chars().next_back())
                && is_edge(text[at + name.len()..].chars().next())
        })
    };
    let is_entry = |node: Node<'_>| {
        node.name() == "name"
            && node
                .parent()
                .and_then(Node::parent)
                .is_some_and(|it| it.name() == "images")
    };
    let is_own = |node: Node<'_>| {
        std::ptr::eq(node.document(), entry.document())
            && node.parent().is_some_and(|it| it.id() == entry.id())
    };
    let mut in_kustomizations = origins
        .kustomizations()
        .flat_map(Node::descendants)
        .filter(|node| !is_entry(*node) && !is_own(*node));
    let images = || {
        built
            .iter()
            .flat_map(|it| it.root().keys_named("image"))
            .filter_map(|key| key.parent()?.find("image"))
            .map(|it| image_name(it.text()))
    };
    let result = entry.get("newName").str().map_or(name, image_name);
    if origins.manifests().any(|file| mentions(&file.text))
        || in_kustomizations.any(|node| mentions(node.text()))
        || has_unseen_sources
            && images()
                .any(|image| image == result || image.rsplit('/').next() == name.rsplit('/').next())
    {
        return None;
    }
    let meant = images()
        .find(|image| image.rsplit('/').next() == name.rsplit('/').next())
        .or_else(|| closest(name, images()));
    let mut finding = Finding::new(
        INEFFECTIVE_EDIT,
        entry.get("name").place(),
        format!("no container has the image {name}, so this entry changes nothing"),
    );
    finding.help(meant.map_or(
        "name an image of this build, or remove the entry".to_owned(),
        |it| format!("did you mean {it}?"),
    ));
    Some(finding)
}
