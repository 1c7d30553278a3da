//! Reads a file's documents, as plain YAML or as a template.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::contents::{self, Contents};
use super::limit::{PAST_LIMIT, PastLimit};
use super::{holes, manifest, resemblance, transcript, unindented_block};
use crate::finding::{Finding, Rule, rule};
use crate::model::{Document, Expanded, Node, Object, Provenance, Skipped};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::template::{self, hole};
use crate::text::{self, File, Place};
use crate::yaml::{self, Problem, ProblemKind, Span};

rule!(pub SYNTAX_ERROR = "syntax-error", Error);
rule!(pub DUPLICATE_KEY = "duplicate-key", Error);
rule!(LOST_DOCUMENT = "lost-document", Error);

type Result<T> = std::result::Result<T, PastLimit>;

const MAX_DOCUMENTS: usize = 500_000;

/// In bytes. Sharing less among threads costs more than it gains.
const SMALL_FILE: usize = 16 << 10;

/// The text between two `---` lines.
pub struct Chunk {
    pub text: Arc<String>,
    pub range: Range<usize>,
    pub provenance: Provenance,
    /// The variants of the template that have it.
    pub variants: u32,
}

/// A finding, with the variants in which it occurs.
type Seen = (Finding, u32);

#[derive(Default)]
struct Read {
    objects: Vec<Object>,
    problems: Vec<Seen>,
    /// Documents that are no objects: where, why, and the finding to give if the file holds manifests.
    strays: Vec<(Place, String, Option<Seen>)>,
    configurations: Vec<Object>,
    has_gaps: bool,
    /// Whether one of the strays was meant as a manifest.
    has_stray_manifest: bool,
    /// Whether a document has named fields, which the page for a failed download does not.
    has_other_data: bool,
    /// The variants with text that was meant as a manifest and does not parse.
    broken: u32,
}

/// Whether a finding stands for text that was meant as an object and was not read as one.
pub fn loses_objects(finding: &Finding) -> bool {
    let joins_two = finding.rule == DUPLICATE_KEY && finding.path == crate::model::Path::of("kind");
    joins_two
        || [
            SYNTAX_ERROR,
            PAST_LIMIT,
            LOST_DOCUMENT,
            manifest::MISSING_TYPE,
        ]
        .contains(&finding.rule)
}

pub fn read(file: &Arc<File>, settings: &Settings) -> Result<Contents> {
    if template::has_template_extension(&file.name) {
        if template::makes_script_or_page(&file.name, &file.text) {
            let reason = "a template of a script or a page";
            return Ok(Contents::skipped(&file.name, reason));
        }
        return read_template(file, settings);
    }
    let chunks = chunks(&file.text, &Provenance::Plain(Arc::clone(file)));
    if chunks
        .par_iter()
        .with_min_len(16)
        .any(|chunk| template::has_tags_outside_strings(&file.text[chunk.range.clone()]))
    {
        return read_template(file, settings);
    }
    let plain = from_chunks(file, &chunks, settings)?;
    // Quotes inside a tag can break the string around it, as in `"{{ x | default("a") }}"`.
    let syntax_errors = |contents: &Contents| {
        contents
            .findings
            .iter()
            .filter(|f| f.rule == SYNTAX_ERROR)
            .count()
    };
    if syntax_errors(&plain) > 0 && (file.text.contains("{{") || file.text.contains("{%")) {
        let expanded = read_template(file, settings)?;
        if syntax_errors(&expanded) == 0 && expanded.families.len() > plain.families.len() {
            return Ok(expanded);
        }
    }
    Ok(plain)
}

/// The objects of a file, as far as it can be read. This is called while a lock is held, so it stays on one thread.
pub fn objects_in(file: &Arc<File>, settings: &Settings) -> Vec<Object> {
    let plain = || chunks(&file.text, &Provenance::Plain(Arc::clone(file)));
    let has_tags =
        template::has_tags_outside_strings(&file.text) || file.name.contains("templates/");
    let chunks = if has_tags {
        template_chunks(file, settings).unwrap_or_else(|_| plain())
    } else {
        plain()
    };
    chunks
        .iter()
        .filter_map(|chunk| read_chunk(chunk, settings).ok())
        .flat_map(|read| read.objects)
        .collect()
}

pub fn chunks(text: &Arc<String>, provenance: &Provenance) -> Vec<Chunk> {
    let chunk = |range| Chunk {
        text: Arc::clone(text),
        range,
        provenance: provenance.clone(),
        variants: 1,
    };
    transcript::trim(text, yaml::split(text))
        .into_iter()
        .map(chunk)
        .collect()
}

pub fn read_template(file: &Arc<File>, settings: &Settings) -> Result<Contents> {
    match template_chunks(file, settings) {
        Ok(chunks) => {
            let mut contents = from_chunks(file, &chunks, settings)?;
            contents.findings.extend(unindented_block::find(file));
            Ok(contents)
        }
        Err(error) => unreadable_template(file, error),
    }
}

fn template_chunks(
    file: &Arc<File>,
    settings: &Settings,
) -> std::result::Result<Vec<Chunk>, template::Error> {
    let dialect = template::dialect(&file.name, &file.text);
    Ok(expanded_chunks(
        file,
        dialect,
        template::expand(&file.text, dialect, &settings.vars)?,
    ))
}

/// What a file or template says, without its comments and layout. `None` if it is not well formed.
pub fn meaning(file: &Arc<File>) -> Option<Vec<serde_json::Value>> {
    let documents = match template::has_template_extension(&file.name)
        || template::has_tags_outside_strings(&file.text)
    {
        true => {
            let dialect = template::dialect(&file.name, &file.text);
            of_expansion(
                file,
                dialect,
                template::expand(&file.text, dialect, &template::Vars::new()).ok()?,
            )
        }
        false => Document::all_in(file).ok()?,
    };
    let roots = documents
        .iter()
        .map(Document::root)
        .filter(|root| root.exists());
    Some(roots.map(Node::to_plain_json).collect())
}

/// Every document of every variant, whether or not it is an object.
pub fn of_expansion(
    file: &Arc<File>,
    dialect: template::Dialect,
    expansion: template::Expansion,
) -> Vec<Document> {
    let mut documents = Vec::new();
    for Chunk {
        text,
        range,
        provenance,
        ..
    } in expanded_chunks(file, dialect, expansion)
    {
        for tree in yaml::parse(&text, range.clone()).trees {
            let document = Document::new(tree, &text, provenance.clone());
            documents.push(holes::resolve(
                document,
                range.clone(),
                &template::Vars::new(),
            ));
        }
    }
    documents
}

fn expanded_chunks(
    file: &Arc<File>,
    dialect: template::Dialect,
    expansion: template::Expansion,
) -> Vec<Chunk> {
    let (branches, tags) = (Arc::new(expansion.branches), Arc::new(expansion.tags));
    let mut every = Vec::new();
    for (index, variant) in expansion.variants.into_iter().enumerate() {
        let (branches, tags) = (Arc::clone(&branches), Arc::clone(&tags));
        let expanded = Expanded {
            file: Arc::clone(file),
            dialect,
            map: variant.map,
            branches,
            tags,
        };
        let chunks = chunks(
            &Arc::new(variant.text),
            &Provenance::Expanded(Arc::new(expanded)),
        );
        every.extend(chunks.into_iter().map(|chunk| Chunk {
            variants: 1 << index,
            ..chunk
        }));
    }
    merge_equal(every)
}

/// Most documents read the same in every variant, and are parsed once.
pub fn merge_equal(chunks: Vec<Chunk>) -> Vec<Chunk> {
    let mut variants = vec![0; chunks.len()];
    let mut first_seen = HashMap::default();
    for (index, chunk) in chunks.iter().enumerate() {
        let start = chunk.provenance.place(span(&chunk.range)).span.start;
        let first = *first_seen
            .entry((start, &chunk.text[chunk.range.clone()]))
            .or_insert(index);
        let kept = if variants[first] & chunk.variants == 0 {
            first
        } else {
            index
        };
        variants[kept] |= chunk.variants;
    }
    let merged = chunks
        .into_iter()
        .zip(variants)
        .filter(|(_, variants)| *variants != 0);
    merged
        .map(|(chunk, variants)| Chunk { variants, ..chunk })
        .collect()
}

fn unreadable_template(file: &Arc<File>, error: template::Error) -> Result<Contents> {
    let error = template::Error {
        message: Redacted::new(file).syntax_error(&error.message, &error.span),
        ..error
    };
    let place = Place::new(file, error.span);
    if error.limit {
        return Err(PastLimit::new(place, error.message));
    }
    if !resemblance::is_manifest(&file.text) {
        return Ok(Contents::unreadable(
            &file.name,
            &format!("no manifest; line {}: {}", place.line(), error.message),
        ));
    }
    let finding = match text::conflict_marker(&file.text) {
        Some(at) => Finding::new(SYNTAX_ERROR, Place::new(file, at..at), text::CONFLICT),
        None => Finding::new(SYNTAX_ERROR, place, error.message),
    };
    Ok(Contents {
        files: 1,
        has_gaps: true,
        findings: vec![finding],
        ..Contents::default()
    })
}

pub fn from_chunks(file: &Arc<File>, chunks: &[Chunk], settings: &Settings) -> Result<Contents> {
    if chunks.len() > MAX_DOCUMENTS {
        let message = format!("more than the limit of {MAX_DOCUMENTS} documents");
        return Err(PastLimit::new(Place::new(file, 0..0), message));
    }
    let read = |chunk| read_chunk(chunk, settings);
    let reads: Vec<Result<Read>> = match chunks.first() {
        Some(chunk) if chunk.text.len() > SMALL_FILE => {
            chunks.par_iter().with_max_len(4).map(read).collect()
        }
        _ => chunks.iter().map(read).collect(),
    };
    let mut all = Read::default();
    for read in reads {
        let read = read?;
        all.objects.extend(read.objects);
        all.problems.extend(read.problems);
        all.strays.extend(read.strays);
        all.configurations.extend(read.configurations);
        all.has_gaps |= read.has_gaps;
        all.has_stray_manifest |= read.has_stray_manifest;
        all.has_other_data |= read.has_other_data;
        all.broken |= read.broken;
    }
    let is_manifest = |chunk: &Chunk| resemblance::is_manifest(&chunk.text[chunk.range.clone()]);
    let has_manifests = !all.objects.is_empty()
        || all.broken != 0 && chunks.iter().all(|chunk| chunk.variants & !all.broken == 0)
        || !all.problems.is_empty() && all.strays.is_empty() && chunks.iter().any(is_manifest)
        || all.has_stray_manifest;
    if !has_manifests {
        let reason = match (all.strays.first(), all.problems.first()) {
            (Some((_, reason, _)), _) => reason.clone(),
            (_, Some((problem, _))) => format!(
                "no manifest; line {}: {}",
                problem.place.line(),
                problem.message
            ),
            _ if all.has_gaps => "only template expressions".to_owned(),
            _ => "empty".to_owned(),
        };
        let skip = if all.has_other_data && !all.has_gaps {
            Contents::skipped
        } else {
            Contents::unreadable
        };
        return Ok(Contents {
            configurations: all.configurations,
            ..skip(&file.name, &reason)
        });
    }
    let mut contents = Contents {
        files: 1,
        has_gaps: all.has_gaps,
        configurations: all.configurations,
        ..Contents::default()
    };
    for (place, reason, finding) in all.strays {
        match finding {
            Some(finding) => all.problems.push(finding),
            None => contents.skipped.push(Skipped {
                file: place.file.name.clone(),
                reason: format!("the document at line {}: {reason}", place.line()),
            }),
        }
    }
    contents.findings = settle(all.problems, chunks);
    contents.skipped.extend(
        chunks
            .first()
            .and_then(|chunk| chunk.provenance.template())
            .and_then(unchecked_branches),
    );
    contents.families = contents::families(all.objects);
    Ok(contents)
}

fn unchecked_branches(template: &Expanded) -> Option<Skipped> {
    let mut missed = template
        .branches
        .iter()
        .filter(|branch| branch.variants == 0 && !branch.source.is_empty());
    let line = template.file.line_of(missed.next()?.source.start);
    let others = match missed.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let reason = format!(
        "the branch at line {line}{others}: no combination that was tried takes it; choose it with --var"
    );
    Some(Skipped {
        file: template.file.name.clone(),
        reason,
    })
}

/// Reports each problem once, and as an error only where the template is sure to meet it.
fn settle(problems: Vec<Seen>, chunks: &[Chunk]) -> Vec<Finding> {
    let all = chunks.iter().fold(0, |all, chunk| all | chunk.variants);
    let mut seen = HashMap::<(&Rule, Span), u32>::default();
    problems.iter().for_each(|(finding, variants)| {
        *seen.entry((finding.rule, finding.place.span)).or_default() |= variants
    });
    let template = chunks.first().and_then(|chunk| chunk.provenance.template());
    let settled = problems.into_iter().filter_map(|(mut finding, _)| {
        let variants = seen.remove(&(finding.rule, finding.place.span))?;
        let at = finding.place.range().start;
        if let Some(doubt) =
            template.and_then(|template| template.doubt(variants, all, &(0..usize::MAX), at))
        {
            finding.downgrade(doubt);
        }
        Some(finding)
    });
    settled.collect()
}

fn read_chunk(chunk: &Chunk, settings: &Settings) -> Result<Read> {
    let parsed = yaml::parse(&chunk.text, chunk.range.clone());
    let text = &chunk.text[chunk.range.clone()];
    let mut read = Read {
        has_gaps: parsed.trees.is_empty() && text.contains(hole::SPLICE),
        ..Read::default()
    };
    let document = |tree| {
        let document = Document::new(tree, &chunk.text, chunk.provenance.clone());
        Arc::new(holes::resolve(
            document,
            chunk.range.clone(),
            &settings.vars,
        ))
    };
    let documents: Vec<Arc<Document>> = parsed.trees.into_iter().map(document).collect();
    for document in &documents {
        let root = document.root();
        read.has_other_data |= root.is_list()
            || root
                .entries()
                .any(|(key, _)| key.starts_with(char::is_alphabetic));
        for found in manifest::objects(document, chunk.variants, settings) {
            match found {
                Ok(object) => read.objects.push(object),
                Err(stray) => {
                    read.has_gaps |= stray.may_be_object;
                    read.has_stray_manifest |= stray.is_manifest;
                    read.configurations.extend(stray.configuration);
                    read.strays.push((
                        stray.place,
                        stray.reason,
                        stray.finding.map(|finding| (finding, chunk.variants)),
                    ));
                }
            }
        }
    }
    let is_unread = |problem: &Problem| {
        matches!(
            problem.kind,
            ProblemKind::Syntax | ProblemKind::LostDocument
        )
    };
    if parsed.problems.iter().any(is_unread) && resemblance::is_manifest(text) {
        read.broken = chunk.variants;
    }
    for problem in parsed.problems {
        read.has_gaps |= matches!(problem.kind, ProblemKind::Syntax);
        let finding = problem_finding(problem, chunk, &documents, &read.objects)?;
        read.problems
            .extend(finding.map(|finding| (finding, chunk.variants)));
    }
    Ok(read)
}

fn problem_finding(
    problem: Problem,
    chunk: &Chunk,
    documents: &[Arc<Document>],
    objects: &[Object],
) -> Result<Option<Finding>> {
    let place = chunk.provenance.place(problem.span);
    let message = hole::display(&problem.message);
    let message = match problem.kind {
        // Only a duplicate key's message quotes any text, and a slip can make a value part of a key.
        ProblemKind::DuplicateKey { .. } => {
            Redacted::new(&place.file).syntax_error(&message, &place.range())
        }
        _ => message.into_owned(),
    };
    let mut finding = Finding::new(SYNTAX_ERROR, place, message);
    match problem.kind {
        ProblemKind::Limit => return Err(PastLimit::new(finding.place, finding.message)),
        ProblemKind::Syntax if follows_hole(&chunk.text, problem.span.start as usize) => {
            finding.downgrade("unless the template expression before it mends that");
        }
        // No line above would make a tab right.
        ProblemKind::Syntax if is_indented_by_tab(&chunk.text, problem.span.start as usize) => {}
        ProblemKind::Syntax => {
            let before = chunk
                .text
                .get(..problem.span.start as usize)
                .and_then(|before| before.rsplit_once('\n'));
            let above = before.and_then(|(lines, _)| lines.trim_end().rfind(':'));
            soften_if_apart(&mut finding, chunk, above);
        }
        ProblemKind::LostDocument => {
            finding.rule = LOST_DOCUMENT;
            finding.help("start the document with a line of ---");
        }
        ProblemKind::DuplicateKey { first, map, tree } => {
            let key = &chunk.text[problem.span.start as usize..problem.span.end as usize];
            if hole::has_holes(key)
                || hole_may_part(
                    &chunk.text,
                    first.start as usize..problem.span.start as usize,
                )
            {
                return Ok(None);
            }
            soften_if_apart(&mut finding, chunk, Some(first.start as usize));
            finding.rule = DUPLICATE_KEY;
            let name = key.trim_matches(['"', '\'']);
            if chunk.provenance.build().is_none() {
                finding.related(
                    chunk.provenance.place(first),
                    "kubectl drops this one without a word",
                );
            } else if let Some(document) = documents.get(tree) {
                // Only a node of built output can be traced to its source, and the dropped key is no node.
                let kept = Node::new(document, map).get(name);
                finding.place = kept.key().unwrap_or(kept).place();
                finding.foreign_source = kept.key().unwrap_or(kept).foreign_source();
            }
            finding.help(match key {
                "apiVersion" | "kind" | "metadata" if map == 0 => {
                    "put a line of --- between two objects"
                }
                _ => "keep one of the two, or merge them",
            });
            let within = |object: &&Object| {
                let root = object.root();
                documents
                    .get(tree)
                    .is_some_and(|document| Arc::ptr_eq(document, &object.document))
                    && (root.id()..object.document.tree.end(root.id())).contains(&map)
            };
            if let Some(object) = objects.iter().find(within) {
                finding.object = Some(Arc::clone(&object.identity));
                finding.path = object.path_of(Node::new(&object.document, map).get(name));
            }
        }
    }
    Ok(Some(finding))
}

/// `other` is the offset of the text that the finding's own clashes with.
fn soften_if_apart(finding: &mut Finding, chunk: &Chunk, other: Option<usize>) {
    if let Some((template, other)) = chunk.provenance.template().zip(other)
        && template.are_apart(
            template.map.locate(other..other + 1).source.start,
            finding.place.range().start,
        )
    {
        finding.downgrade(Expanded::TWO_CONDITIONALS);
    }
}

/// Whether a hole between two keys stands to their left, where it may start another mapping.
fn hole_may_part(text: &str, between: Range<usize>) -> bool {
    const MOST_LINES: usize = 64;
    let mut lines = text
        .get(between)
        .unwrap_or_default()
        .rsplit('\n')
        .take(MOST_LINES);
    let column = lines.next().map_or(0, str::len);
    lines.any(|line| {
        line.find(hole::SPLICE)
            .is_some_and(|at| at <= column && line.trim_start().starts_with('#'))
    })
}

/// Whether the line before this offset is left to a hole, which could be anything, such as a key or a `|`.
fn follows_hole(text: &str, offset: usize) -> bool {
    let before = text
        .get(..offset)
        .and_then(|before| before.rsplit_once('\n'))
        .map_or("", |(lines, _)| lines);
    before
        .trim_end()
        .rsplit('\n')
        .next()
        .is_some_and(|line| line.contains(hole::SPLICE))
}

/// Whether the line at this offset starts with a tab.
fn is_indented_by_tab(text: &str, offset: usize) -> bool {
    let before = text.get(..offset).unwrap_or_default();
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    text[line_start..].starts_with('\t')
}

fn span(range: &Range<usize>) -> Span {
    Span {
        start: range.start as u32,
        end: range.end as u32,
    }
}
