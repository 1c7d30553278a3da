//! Adds text to a chart where no written collection can take it: beside an expression, or as a file of its own.

use serde_json::Value;

use super::editor::Edited;
use super::{Editor, Refusal, SourceNode};
use crate::text::File;

impl<'a> Editor<'a> {
    /// Adds `entry`, a mapping or list of one, after the lines that an expression writes.
    pub fn insert_beside(&mut self, expression: SourceNode<'a>, entry: &Value) -> Edited {
        let (document, node) = (expression.0.document(), expression.0);
        let after_key = document
            .text
            .get(node.span().start as usize..)
            .filter(|_| node.is_splice());
        let line = after_key.and_then(|text| text.lines().find(|line| line.contains(node.text())));
        let column = line
            .and_then(|line| line.find('#'))
            .ok_or(Refusal("an expression writes what should hold it"))?;
        let depth = expression.tags().depth(expression.entry().start);
        let offset = expression.outside_blocks(expression.end_in_any_branch(), depth);
        self.splice(
            expression,
            offset..offset,
            self.formatter(expression, offset).block(entry, column),
        )
    }

    /// Adds an object right after another's document, under the same switches.
    pub fn add_object_within(&mut self, kin: SourceNode<'a>, object: &Value) -> Edited {
        let offset = kin.outside_blocks(kin.end_in_any_branch(), kin.depth());
        self.splice(
            kin,
            offset..offset,
            format!("---\n{}", self.formatter(kin, offset).block(object, 0)),
        )
    }

    /// Makes a file for an object, laid out as another's is. `switches` are the `if` tags to put around it.
    pub fn add_file(
        &mut self,
        name: String,
        kin: SourceNode<'a>,
        switches: &[&str],
        object: &Value,
    ) {
        let opening: String = switches.iter().flat_map(|tag| [tag, "\n"]).collect();
        let text = opening
            + &self.formatter(kin, 0).block(object, 0)
            + &"{{- end }}\n".repeat(switches.len());
        let text = kin.file().with_own_line_endings(&text).into_owned();
        self.push_to(
            File::new(name, String::new(), Default::default()),
            kin.dialect(),
            0..0,
            text,
            false,
        );
    }
}
