//! The files that Argo CD applies from a plain directory. It runs neither kustomize nor Helm on anything below one.

use std::path::Path;

use super::checkout::Checkout;
use super::glob::{Glob, Syntax};
use super::not_followed::{Followed, NotFollowed, known_text};
use crate::kustomize::kustomization;
use crate::load::{self, resemblance};
use crate::model::{Node, Obstacle};
use crate::paths;
use crate::project::gitops::deployed::GitOpsContext;
use crate::project::layout;
use crate::project::source::Source;
use crate::template;

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

/// A file that has this anywhere in it is left out.
const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// A source for each manifest that the `directory` options select, or why a selected file is not followed.
pub fn files(
    options: Node<'_>,
    folder: &Path,
    context: GitOpsContext<'_>,
) -> Followed<Vec<Followed<Source>>> {
    let include = filter(options.get("include"))?;
    let exclude = filter(options.get("exclude"))?;
    let recurses = options.get("recurse").is_true();
    let takes_any_extension = options.get("disableExtensionFilter").is_true();

    let listing = context.view.list(folder, context.excludes);
    let listing = listing.map_err(|failure| NotFollowed::new(Obstacle::Failed, failure.message))?;

    let mut files = Vec::new();
    for path in listing.files {
        let name = paths::display_name(path.strip_prefix(folder).unwrap_or(&path));
        let has_extension = EXTENSIONS.iter().any(|extension| name.ends_with(extension));

        let is_selected = (recurses || !name.contains('/'))
            && (has_extension || takes_any_extension)
            && include.as_ref().is_none_or(|glob| glob.matches(&name))
            && !exclude.as_ref().is_some_and(|glob| glob.matches(&name));
        if is_selected {
            files.extend(manifest(&path, options, context).transpose());
        }
    }
    Ok(files)
}

fn filter(pattern: Node<'_>) -> Followed<Option<Glob>> {
    let pattern = known_text(pattern, "the choice of files")?;
    Ok((!pattern.is_empty()).then(|| Glob::new(pattern, Syntax::Filter)))
}

/// `None` for a file that Argo CD passes over.
fn manifest(
    path: &Path,
    options: Node<'_>,
    context: GitOpsContext<'_>,
) -> Followed<Option<Source>> {
    let name = paths::display_name(path);
    if !Checkout::of(context).holds(path) {
        let reason = format!("{name} is a link to a file outside the repository");
        let help = "put the file itself there, or add it to `directory.exclude`";
        return Err(NotFollowed::refused(options.place(), reason, help));
    }

    // Why a file cannot be read is reported when it is read to be checked.
    let Ok(file) = context.view.text(path) else {
        return Ok(Some(Source::File(path.to_owned())));
    };

    if file.text.contains(SKIP_MARKER) {
        return Ok(None);
    }
    if name.ends_with(".jsonnet") {
        let reason = format!("kcheck does not run Jsonnet, which {name} is");
        return Err(NotFollowed::new(Obstacle::Plugin, reason));
    }

    let help = "`directory` options turn kustomize and Helm off: remove them, or add this file to `exclude`";
    if kustomization::is_kustomization_file(path) {
        // Without a kind, it is passed over as any other YAML that is no manifest.
        let document = load::parse_data(&file).ok().flatten();
        let kind = document
            .as_ref()
            .map(|document| document.root().get("kind"));
        if kind.is_some_and(|kind| kind.is("Kustomization") || kind.is("Component"))
            && file.text.contains("kustomize.config.k8s.io/")
        {
            let reason =
                format!("{name} would be applied as a manifest, and no cluster has its kind");
            return Err(NotFollowed::refused(options.place(), reason, help));
        }
    }

    if !resemblance::is_manifest(&file.text) {
        return Ok(None);
    }
    if layout::is_in_templates_folder(path) && template::has_tags_outside_strings(&file.text) {
        let reason = format!("{name} is a template, which would be read as it is");
        return Err(NotFollowed::new(Obstacle::Failed, reason));
    }
    Ok(Some(Source::File(path.to_owned())))
}
