//! Hands changes to the editor, each once: the forms of a template, and the overlays of a base, share their text.

use foldhash::HashMap;
use serde_json::json;

use super::edits::{Action, COPY, COPY_LENGTH};
use super::{Fix, FixEdits};
use crate::edit::{Editor, Refusal, SourceNode, Splice, Variables};
use crate::model::Node;

/// A file, an offset, and the field there that an action is about.
type Spot<'a> = (&'a str, usize, &'a str, std::mem::Discriminant<Action>);

pub struct Script<'a> {
    editor: Editor<'a>,
    done: HashMap<Spot<'a>, &'a Action>,
    copies: HashMap<&'a str, &'a str>,
}

impl<'a> Script<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        Self {
            editor: Editor::new(variables),
            done: HashMap::default(),
            copies: HashMap::default(),
        }
    }

    /// Says whether every change of a fix can be made.
    pub fn rehearse(fix: &Fix<'_>, owns_file: &dyn Fn(&str) -> bool) -> Result<(), Refusal> {
        let variables = Variables::default();
        let mut script = Script::new(&variables);
        fix.by_form
            .iter()
            .try_for_each(|changes| script.add(0, changes))?;
        let is_ours = script.done.keys().all(|(file, ..)| owns_file(file));
        is_ours
            .then_some(())
            .ok_or(Refusal("its file is outside the paths that were given"))
    }

    pub fn add(&mut self, number: usize, changes: &'a FixEdits<'a>) -> Result<(), Refusal> {
        self.copies.extend(
            changes
                .copies
                .iter()
                .map(|(stand_in, (text, _))| (&stand_in[..], &text[..])),
        );
        for (node, action) in &changes.actions {
            let source = SourceNode::of(
                node.parent()
                    .filter(|_| !node.is_written())
                    .unwrap_or(*node),
            )?;
            let field = if let Action::Follow(key, _) = action {
                key
            } else {
                node.name()
            };
            let offset = source.key().unwrap_or(source).range().start;
            match self.done.insert(
                (
                    &source.file().name,
                    offset,
                    field,
                    std::mem::discriminant(action),
                ),
                action,
            ) {
                None => self
                    .editor
                    .numbered(number, |editor| edit(editor, *node, source, action))?,
                Some(earlier) if earlier == action => {}
                Some(_) => {
                    return Err(Refusal("the branches of the template need different edits"));
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Vec<Splice> {
        let mut splices = self.editor.finish();
        for Splice { text, .. } in &mut splices {
            let stand_ins = text
                .match_indices(COPY)
                .filter_map(|(at, _)| text.get(at..at + COPY_LENGTH));
            let copies: Vec<_> = stand_ins
                .filter_map(|stand_in| self.copies.get_key_value(stand_in))
                .collect();
            for (stand_in, copied) in copies {
                *text = text
                    .replace(&format!("\"{stand_in}\""), copied)
                    .replace(stand_in, copied);
            }
        }
        splices
    }
}

fn edit<'a>(
    editor: &mut Editor<'a>,
    node: Node<'a>,
    source: SourceNode<'a>,
    action: &Action,
) -> Result<(), Refusal> {
    match action {
        Action::Set(value) => editor.set(node, value),
        Action::Follow(key, value) => {
            let map = node.parent().ok_or(Refusal("its parent is no mapping"))?;
            editor.insert(map, Some(node), json!({*key: value}))
        }
        Action::Rename(key) => editor.rename(node, key),
        Action::Remove => editor.remove_with_tags(node),
        Action::Write(text, _) if node.exists() => {
            editor.splice_with_tags(source, source.range(), text.clone())
        }
        Action::Write(text, _) if node.is_written() => {
            editor.splice(source, source.entry(), format!("{}: {text}", node.name()))
        }
        Action::Write(text, _) => {
            let start = source
                .children()
                .first()
                .ok_or(Refusal("its parent is empty"))?
                .entry()
                .start;
            let gap = if source.is_flow() {
                ", ".to_owned()
            } else {
                format!("\n{:1$}", "", source.column(start))
            };
            editor.splice(
                source,
                start..start,
                format!("{}: {text}{gap}", node.name()),
            )
        }
    }
}
