//! Reads one source. A file is parsed, a chart or a kustomization is built, and what Flux or Argo CD deploys is read
//! with the namespace and the variables that they give it. A source that is not to be read yields only a record that it
//! was left out.

use std::path::Path;
use std::sync::Arc;

use super::{builds, post_render};
use crate::failure::Result;
use crate::files::{self, Cause, Gap, View};
use crate::finding::{Finding, Severity};
use crate::load::{self, Contents, PastLimit};
use crate::model::variable::UNLESS_REPLACED;
use crate::model::{Obstacle, Renderable, Standing, Tool, Unrendered};
use crate::project::{Build, Placement, Source, UNUSED, Unlisted};
use crate::settings::Settings;
use crate::text::{self, File, Place};

/// The objects of a source, and what was wrong with its text.
pub fn read(source: &Source, view: &View, settings: &Settings) -> Result<Contents> {
    match source {
        Source::File(path) => read_undeployed_file(path, view, settings),
        Source::Build(build) => Ok(builds::undeployed_contents_of(build, view, settings)),
        Source::Unlisted(file) => Ok(read_unlisted(file, view, settings)),
        Source::Placed(source, placement) => read_placed(source, placement, view, settings),
        Source::Stdin => load::manifests(files::stdin()?, files::STDIN_NAME, settings),
        Source::Skipped(skipped) => Ok(Contents::skipped(&skipped.file, &skipped.reason)),
        Source::Unrendered(unrendered) => Ok(Contents {
            unrendered: vec![unrendered.clone()],
            ..Contents::default()
        }),
        Source::Refused(finding) => Ok(Contents {
            findings: vec![Finding::clone(finding)],
            has_gaps: true,
            ..Contents::default()
        }),
        Source::Gap(gap) => Ok(Contents {
            gaps: vec![gap.clone()],
            ..Contents::default()
        }),
    }
}

/// Reads a file with any edits that `view` holds in memory for it.
fn read_file(path: &Path, view: &View, settings: &Settings) -> Result<Contents> {
    let contents = match view.edited(path) {
        Some(file) => load::manifests_in(&file, settings)?,
        None => read_unedited_file(path, view, settings)?,
    };

    let holds_manifests = contents.files > 0;
    if holds_manifests {
        view.note_input(path);
    }
    Ok(contents)
}

/// Reads a file that may go through `envsubst` first. Until then, `{app: ${NAME}}` is no YAML.
fn read_undeployed_file(path: &Path, view: &View, settings: &Settings) -> Result<Contents> {
    let mut contents = read_file(path, view, settings)?;
    if !settings.is_found {
        return Ok(contents);
    }

    for finding in &mut contents.findings {
        if finding.rule == load::SYNTAX_ERROR && is_at_brace_of_variable(&finding.place) {
            finding.downgrade(UNLESS_REPLACED);
        }
    }
    Ok(contents)
}

fn is_at_brace_of_variable(place: &Place) -> bool {
    let halves = place.file.text.split_at_checked(place.range().start);
    halves.is_some_and(|(before, after)| before.ends_with('$') && after.starts_with('{'))
}

/// Reads a file that its kustomization does not list. It is often applied by hand, but may be a draft or an old patch. So
/// nothing in it is an error, and it is no part of the bundle.
fn read_unlisted(file: &Unlisted, view: &View, settings: &Settings) -> Contents {
    let name = view.name(&file.path);
    let mut contents = Contents::skipped(&name, UNUSED);
    let Ok(read) = read_file(&file.path, view, settings) else {
        return contents;
    };

    contents.commented = read.commented;
    for mut finding in read.findings {
        if finding.rule == load::SYNTAX_ERROR && finding.severity == Severity::Error {
            finding.downgrade("if this file is applied");
            contents.findings_apart.push(finding);
        }
    }

    for mut family in read.families {
        // Whatever applies the file may fill in a `${NAME}`.
        for object in &mut family {
            if let Some(with_holes) = object.with_substitutions_as_holes() {
                *object = with_holes;
            }
        }
        contents.add_apart(family, Standing::Unlisted(file.kustomization.clone()));
    }
    contents
}

/// A file that git knows of but has not fetched or checked out is recorded as missing, and does not fail the run.
fn read_unedited_file(path: &Path, view: &View, settings: &Settings) -> Result<Contents> {
    let missing = |cause| Contents::missing(Gap::new(view, path, cause));

    match view.bytes(path) {
        Ok(bytes) if is_lfs_pointer(&bytes) => Ok(missing(Cause::LfsPointer)),
        Ok(bytes) => load::manifests(bytes, &view.name(path), settings),
        Err(_) if view.is_withheld(path) => Ok(missing(Cause::Sparse)),
        Err(failure) if failure == text::too_large(&view.name(path)) => {
            let file = File::new(view.name(path), String::new(), Default::default());
            Ok(PastLimit::new(Place::new(&file, 0..0), failure.message).into_contents())
        }
        Err(failure) => Err(failure),
    }
}

/// Whether a file is the few lines that Git LFS leaves in place of a file that it has not downloaded.
fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// Reads a source as its deployer applies it. What that says wins over the user's settings.
fn read_placed(
    source: &Source,
    placement: &Placement,
    view: &View,
    settings: &Settings,
) -> Result<Contents> {
    let mut settings = settings.clone();
    if let Some(namespace) = &placement.namespace {
        settings.namespace = Some(namespace.clone());
    }

    // Flux fills in all variables at once. The user's own stand in for those that only the cluster has.
    let mut substitution = placement.substitution.clone();
    if let Some(substitution) = &mut substitution {
        substitution.add_missing(std::mem::take(&mut settings.vars));
    }

    let mut contents = match source {
        Source::Build(Build::Chart(release)) if placement.lacks_values => {
            let mut release = release.clone();
            release.has_partial_values = true;
            builds::contents_of(&Build::Chart(release), view, &settings)
        }
        // Flux runs no plugin, so a build that needs one fails there too.
        Source::Build(build) if placement.deployer.tool == Tool::FluxKustomization => {
            builds::contents_of(build, view, &settings)
        }
        Source::Build(build) => builds::contents_or_plugin_skip(build, view, &settings),
        Source::File(path) => read_file(path, view, &settings)?,
        _ => read(source, view, &settings)?,
    };
    if placement.lacks_values && contents.findings.iter().any(|it| it.rule.is_failure) {
        return Ok(for_lack_of_values(placement, view));
    }
    if matches!(source, Source::Refused(_)) && placement.deployer.tool == Tool::FluxKustomization {
        contents.unrendered.push(refused_by_flux(placement, view));
    }
    post_render::apply(&mut contents, placement, view, &settings);

    for object in contents.families.iter_mut().flatten() {
        if let Some(filled) = substitution.as_ref().and_then(|it| it.fill_object(object)) {
            *object = filled;
        }
        object.deployer = Some(Arc::clone(&placement.deployer));
    }
    Ok(contents)
}

/// The contents of a release that does not render with those of its values that the repository has.
fn for_lack_of_values(placement: &Placement, view: &View) -> Contents {
    let unrendered = Unrendered {
        what: Renderable::Release,
        name: placement.deployer.name.clone(),
        file: view.name(&placement.file),
        namespace: placement.namespace.clone(),
        obstacle: Obstacle::UnknownInput,
        reason: "it needs values that are not in this repository".to_owned(),
    };

    Contents {
        unrendered: vec![unrendered],
        ..Contents::default()
    }
}

/// The record of a folder of which Flux applies nothing, because of one of its files.
fn refused_by_flux(placement: &Placement, view: &View) -> Unrendered {
    Unrendered {
        what: Renderable::Build,
        name: placement.deployer.name.clone(),
        file: view.name(&placement.file),
        namespace: placement.namespace.clone(),
        obstacle: Obstacle::Failed,
        reason: "Flux fails on a file in its folder".to_owned(),
    }
}
