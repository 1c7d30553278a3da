//! From a kept base to a bundle.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::seal::{self, Found, Hidden, Seal};
use super::{KeptBase, Record, advise, damaged, mask};
use crate::catalog::{KubeVersion, VersionSet};
use crate::failure::{Failure, Result};
use crate::load::{self, Contents, documents};
use crate::model::{Bundle, Document, Object, Skipped};
use crate::read::Loaded;
use crate::settings::Settings;
use crate::text::{File, Secrets};

impl KeptBase {
    /// A hidden value comes back if upstream or ours still has it. That tells who changed it, as the value would.
    pub fn load(&self, sides: [&Bundle; 2], settings: &Settings) -> Result<Loaded> {
        let found = self.hidden_values(sides);
        let mut contents = self.contents(&found, settings)?;

        let objects = contents
            .families
            .iter()
            .flatten()
            .chain(sides.iter().flat_map(|side| side.objects()));
        if let Some((twin_settings, stand_ins)) =
            load::hidden_vars::with_stand_ins(settings, objects)
        {
            let twins = self.contents(&found, &twin_settings).unwrap_or_default();
            load::private::mark(&mut contents.families, &twins.families, &stand_ins);
        }

        let mut loaded = Loaded::default();
        loaded.findings = contents.findings;
        contents
            .families
            .into_iter()
            .for_each(|family| loaded.bundle.push(family));
        let skipped = self.header.skipped.iter().map(|file| Skipped {
            file: file.clone(),
            reason: String::new(),
        });
        (loaded.bundle.files, loaded.bundle.skipped) = (1, skipped.collect());
        loaded.former_files.clone_from(&self.header.files);
        Ok(loaded)
    }

    /// Refuses a file that was cut short. A merge of two branches may leave more documents than a header counts.
    fn require_whole(&self, documents: usize) -> Result<()> {
        match self.header.documents {
            Some(counted) if documents >= counted => Ok(()),
            _ => self.require_end_mark(),
        }
    }

    fn contents(&self, found: &Found, settings: &Settings) -> Result<Contents> {
        let file = self.with_values(found);
        let parsed = Document::all_in(&file)
            .map_err(|(place, why)| advise(Failure::new(format!("{place}: {why}"))))?;
        self.require_whole(parsed.len().saturating_sub(1))?;

        let mut all = Contents::default();
        let mut rest = parsed.into_iter().skip(1);
        while let Some(document) = rest.next() {
            let root = document.root();
            if root.get("kind").exists() {
                all.families.push(vec![object(document, 1, settings)]);
                continue;
            }
            let line = root.place().line();
            let fault = || damaged(&file, format!("the document at line {line} cannot be read"));
            match serde_json::from_value(root.to_plain_json()).map_err(|_| fault())? {
                Record::Template { name, text } => {
                    let template = restored(
                        format!("{}/{name}", file.name),
                        &text,
                        found.put_back(&text, true),
                    );
                    let contents = documents::read_template(&template, settings)?;
                    all.findings.extend(contents.findings);
                    all.families.extend(contents.families);
                }
                Record::Forms(forms) => {
                    let form = |(bit, versions): (u32, &Vec<String>)| {
                        let versions: VersionSet = versions
                            .iter()
                            .flat_map(|it| it.parse::<KubeVersion>())
                            .collect();
                        let mut form = object(rest.next()?, 1 << bit, settings);
                        form.rendered_for = Some(versions);
                        Some(form)
                    };
                    let family: Option<Vec<Object>> =
                        (0..u32::BITS).zip(&forms).map(form).collect();
                    all.families.push(
                        family
                            .filter(|family| !family.is_empty())
                            .ok_or_else(fault)?,
                    );
                }
            }
        }
        Ok(all)
    }

    fn hidden_values(&self, sides: [&Bundle; 2]) -> Found {
        let list = |bundle: &Bundle, [of_crds, is_recoded]: [bool; 2]| {
            let values = mask::hidden_values(bundle, of_crds);
            // One side may have under `data` what another has under `stringData`.
            let recoded =
                |it: &Hidden| [Some(STANDARD.encode(&it.value)), mask::decoded(&it.value)];
            if is_recoded {
                values
                    .iter()
                    .flat_map(recoded)
                    .flatten()
                    .map(|it| Hidden::new(&it))
                    .collect()
            } else {
                values
            }
        };
        // CRDs are most of a large bundle, and hardly ever hold such a value.
        let ways = [[false, false], [false, true], [true, false]];
        let lists = ways
            .into_iter()
            .flat_map(|way| sides.map(|side| move || list(side, way)));
        Seal {
            salt: &self.header.salt,
        }
        .find(self.text_of_objects(), lists)
    }

    fn with_values(&self, found: &Found) -> Arc<File> {
        let stored = self.text_of_objects();
        restored(
            self.file.name.clone(),
            stored,
            found.put_back(stored, false),
        )
    }
}

/// A file in which no report shows a line that had a token. Both texts have the same lines.
pub fn restored(name: String, stored: &str, text: String) -> Arc<File> {
    let file = File::new(name, text, Default::default());
    let hidden = stored
        .lines()
        .zip(1..)
        .filter(|(line, _)| seal::has_token(line));
    let lines: Vec<_> = hidden.map(|(_, number)| file.line_range(number)).collect();
    file.secrets.get_or_init(|| Secrets {
        block_lines: lines.clone(),
        lines,
        ..Secrets::default()
    });
    file
}

fn object(mut document: Document, variants: u32, settings: &Settings) -> Object {
    let span = document.root().span();
    let range = span.start as usize..span.end as usize;
    document.has_holes &= document
        .text
        .get(range.clone())
        .is_none_or(crate::template::hole::has_holes);
    let document = load::resolve_holes(document, range, &settings.vars);
    Object::new(
        Arc::new(document),
        0,
        variants,
        settings.namespace.as_deref(),
    )
}
