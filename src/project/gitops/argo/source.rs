//! Follows one source of an Application to the files, kustomization or release that it deploys.

use std::path::{Path, PathBuf};

use super::application::Application;
use super::build_variables::BuildVariables;
use super::checkout::Checkout;
use super::derived::OwnedNode;
use super::helm_options::Installation;
use super::not_followed::{Followed, NotFollowed, known_text};
use super::source_type::{self, SourceType};
use super::values_files::ValuesFiles;
use super::{data_file, directory, kustomize_options};
use crate::helm::{CHART, Values};
use crate::helm::{Release, RemoteRelease};
use crate::model::{Node, Obstacle, Renderable};
use crate::project::gitops::deployed::GitOpsContext;
use crate::project::gitops::this_repository::{Confidence, Target};
use crate::project::source::{Build, Source};
use crate::remote::RemoteChart;

/// What one source comes to.
pub struct Resolution {
    /// Whether it is a release or a build.
    pub what: Renderable,
    /// A directory has a part for each file. Any other source has one.
    pub parts: Vec<Followed<Source>>,
    /// The paths that decide the parts, besides those that the parts read.
    pub looked_at: Vec<PathBuf>,
}

/// Whether a source deploys anything. One that only lends its files to others, by `ref`, does not.
pub fn deploys(source: Node<'_>) -> bool {
    let only_lends = !source.get("ref").is_empty()
        && source.get("path").is_empty()
        && source.get("chart").is_empty();
    !only_lends && !source.get("repoURL").is_empty()
}

/// The folder of this repository that a source names. It need not exist.
pub fn target<'a>(source: Node<'a>, checkout: Checkout<'_>) -> Followed<Target<'a>> {
    let confidence = checkout.recognize_source(source)?;
    let node = source.get("path");
    let path = known_text(node, "the path")?;
    if path.is_empty() {
        return Err(NotFollowed::new(Obstacle::Failed, "it names no path"));
    }

    let Some(folder) = checkout.resolve(checkout.top(), path) else {
        let reason = format!("{path} is outside the repository");
        let help = "name a folder of this repository, from its top";
        return Err(NotFollowed::refused(node.place(), reason, help));
    };
    Ok(Target {
        node,
        folder,
        confidence,
    })
}

pub fn resolve(
    application: Application<'_>,
    source: Node<'_>,
    context: GitOpsContext<'_>,
) -> Resolution {
    let is_chart = source.get("chart").exists() || source.get("helm").exists();
    let mut resolver = Resolver {
        application,
        context,
        checkout: Checkout::of(context),
        what: if is_chart {
            Renderable::Release
        } else {
            Renderable::Build
        },
        looked_at: Vec::new(),
    };

    let parts = resolver.parts(source).unwrap_or_else(|why| vec![Err(why)]);
    Resolution {
        what: resolver.what,
        parts,
        looked_at: resolver.looked_at,
    }
}

struct Resolver<'a> {
    application: Application<'a>,
    context: GitOpsContext<'a>,
    checkout: Checkout<'a>,
    what: Renderable,
    looked_at: Vec<PathBuf>,
}

impl Resolver<'_> {
    fn parts(&mut self, written: Node<'_>) -> Followed<Vec<Followed<Source>>> {
        if !written.is_map() {
            return Err(NotFollowed::unknown("the source"));
        }
        let source = OwnedNode::new(&self.application.0.document, written);
        if !written.get("chart").text().is_empty() {
            return Ok(vec![self.remote_chart(&source)]);
        }

        // A registry's chart may also be named by its whole address, with the path `.`.
        let url = written.get("repoURL").str().unwrap_or_default();
        if url.starts_with("oci://")
            && written.get("helm").exists()
            && written.get("path").is(".")
            && let Some(version) = written.get("targetRevision").str()
        {
            return Ok(vec![
                self.release_of(RemoteChart::at_address(url, version), &source),
            ]);
        }

        let target = match target(written, self.checkout) {
            Ok(target) => target,
            Err(why) if why.obstacle == Obstacle::RemoteSource && written.get("helm").exists() => {
                self.check_values_of_remote(&source)?;
                return Err(why);
            }
            Err(why) => return Err(why),
        };

        let mut parts = self
            .in_folder(source, &target.folder)
            .unwrap_or_else(|why| vec![Err(why)]);
        if target.confidence == Confidence::Likely {
            // What is wrong here may be right in the fork or mirror that Argo CD reads.
            for why in parts.iter_mut().filter_map(|part| part.as_mut().err()) {
                why.fault = None;
            }
        }
        Ok(parts)
    }

    /// A source that names a chart of a Helm repository or a registry, by `repoURL`, `chart` and `targetRevision`.
    fn remote_chart(&mut self, source: &OwnedNode) -> Followed<Source> {
        self.check_values_of_remote(source)?;

        let node = source.node();
        let revision = node.get("targetRevision");
        if [node.get("chart"), revision]
            .iter()
            .any(|it| it.is_unknown())
        {
            return Err(NotFollowed::unknown("its chart or the chart's version"));
        }

        // Argo CD takes an address with no scheme for a registry's.
        let url = node.get("repoURL").str().unwrap_or_default();
        let scheme = if url.is_empty() || url.contains("://") {
            ""
        } else {
            "oci://"
        };
        let chart = RemoteChart {
            repository: format!("{scheme}{url}"),
            name: node.get("chart").text().to_owned(),
            version: revision.text().to_owned(),
            ..RemoteChart::default()
        };
        self.release_of(chart, source)
    }

    fn release_of(&mut self, chart: RemoteChart, source: &OwnedNode) -> Followed<Source> {
        let application = self.application.0;
        let node = source.node();
        let line = node.find("targetRevision").unwrap_or(node);
        let remote = RemoteRelease::new(
            chart,
            application.identity.to_string(),
            line,
            application.place(),
        );

        let installation = self.installation(source, None)?;
        let release = installation.of_chart(Release::of_remote(remote));
        Ok(Source::Build(Build::Chart(release)))
    }

    /// Helm is not run on a chart from elsewhere, so this is where a values file of this repository that it gets is
    /// found to be gone or broken. Only what Argo CD would fail on is an `Err`.
    fn check_values_of_remote(&mut self, source: &OwnedNode) -> Followed<()> {
        let installation = match self.installation(source, None) {
            Ok(installation) => installation,
            Err(why) if why.fault.is_some() => return Err(why),
            Err(_) => return Ok(()),
        };

        for values in &installation.values {
            if let Values::File(path) = values {
                data_file::read(path, self.checkout.view)?;
            }
        }
        Ok(())
    }

    fn installation(
        &mut self,
        source: &OwnedNode,
        chart_folder: Option<&Path>,
    ) -> Followed<Installation> {
        let files = ValuesFiles {
            checkout: self.checkout,
            variables: BuildVariables {
                application: self.application,
                source: source.node(),
            },
            chart_folder,
        };
        Installation::read(files, &source.document, &mut self.looked_at)
    }

    fn in_folder(&mut self, source: OwnedNode, folder: &Path) -> Followed<Vec<Followed<Source>>> {
        let view = self.checkout.view;
        let name = self.checkout.name_of(folder);
        if !view.is_folder(folder) {
            // The rule `missing-path` reports this.
            let reason = format!("this repository has no folder {name}");
            return Err(NotFollowed::new(Obstacle::Failed, reason));
        }

        let mut override_files = source_type::override_files(folder, self.application.0.name());
        override_files.retain(|path| self.checkout.holds(path));
        self.looked_at.extend_from_slice(&override_files);
        let source = source_type::overridden(source, &override_files, view)?;
        let options = source.node();

        let build = match source_type::of(options, folder, view)? {
            SourceType::Directory => {
                return directory::files(options.get("directory"), folder, self.context);
            }
            SourceType::Plugin => {
                let reason = format!("a plugin renders {name}");
                return Err(NotFollowed::new(Obstacle::Plugin, reason));
            }
            SourceType::Kustomize => {
                let variables = BuildVariables {
                    application: self.application,
                    source: options,
                };
                Build::Kustomization(kustomize_options::kustomization(
                    variables,
                    folder,
                    self.checkout,
                )?)
            }
            SourceType::Helm => {
                self.what = Renderable::Release;
                if !view.is_file_as_spelled(&folder.join(CHART)) {
                    let reason = format!("{name} has no {CHART}");
                    let help = "name a chart's folder, or remove the `helm` options";
                    return Err(NotFollowed::refused(
                        options.get("helm").place(),
                        reason,
                        help,
                    ));
                }
                Build::Chart(
                    self.installation(&source, Some(folder))?
                        .of_chart(Release::of_chart_at(folder)),
                )
            }
        };
        Ok(vec![Ok(Source::Build(build))])
    }
}
