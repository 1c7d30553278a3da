//! Writes one variant's text, and lays out the holes that stand for whole lines.

use std::ops::Range;

use super::hole::SPLICE;
use super::layout::{Layout, Open};
use super::outline::{Content, Fragment, Hole, Outline};
use super::{Error, Located, SourceMap, Variant, tree};
use crate::text::indentation;

/// How many fragments to read ahead. The bound keeps a long run of holes linear.
const LOOKAHEAD: usize = 64;

pub fn emit(
    template: &str,
    outline: &Outline,
    taken: &[u32],
    variant: usize,
) -> Result<Variant, Error> {
    let is_taken = |fragment: &&Fragment| {
        fragment
            .choice
            .is_none_or(|choice| taken[choice] >> variant & 1 == 1)
    };
    let fragments: Vec<_> = outline.fragments.iter().filter(is_taken).collect();
    let mut writer = Writer {
        template,
        text: String::with_capacity(template.len()),
        ..Writer::default()
    };
    for (index, fragment) in fragments.iter().enumerate() {
        writer.origin = Located {
            source: fragment.source.clone(),
            literal: false,
            conditional: outline.is_conditional(fragment.choice),
            repeated: fragment.repeated,
            is_arm: fragment
                .choice
                .is_some_and(|choice| outline.choices[choice].is_inline),
            by_capability: fragment
                .choice
                .is_some_and(|choice| outline.choices[choice].under_capability),
        };
        let ahead = &fragments[index + 1..fragments.len().min(index + 1 + LOOKAHEAD)];
        match &fragment.content {
            Content::Literal => writer.copy(fragment.source.clone()),
            Content::Break(_) if writer.blank_line().is_some() => {}
            Content::Break(indent) => {
                writer.copy(fragment.source.clone());
                writer.write(&" ".repeat(*indent));
            }
            Content::Computed(text) => writer.write(text),
            Content::Hole(hole) => writer.hole(hole, ahead),
        }
        outline.check_size(writer.text.len(), &fragment.source)?;
    }
    writer.text.shrink_to_fit();
    writer.map.shrink_to_fit();
    Ok(Variant {
        text: writer.text,
        map: writer.map,
    })
}

#[derive(Default)]
struct Writer<'a> {
    template: &'a str,
    text: String,
    map: SourceMap,
    /// Where the fragment that is being written came from.
    origin: Located,
    layout: Layout,
    /// How much of `text` the layout has read. It catches up only when a hole needs it.
    read: usize,
    /// Where the last line starts, and whether it has more than blanks.
    line_start: usize,
    line_used: bool,
}

impl Writer<'_> {
    fn copy(&mut self, source: Range<usize>) {
        self.append(&self.template[source], true);
    }

    fn write(&mut self, text: &str) {
        self.append(text, false);
    }

    fn append(&mut self, text: &str, literal: bool) {
        if text.is_empty() {
            return;
        }
        let last_line = memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1);
        if last_line > 0 {
            (self.line_start, self.line_used) = (self.text.len() + last_line, false);
        }
        self.line_used |= !text[last_line..].trim_ascii_start().is_empty();
        self.map.push(
            self.text.len(),
            Located {
                literal,
                ..self.origin.clone()
            },
        );
        self.text += text;
    }

    /// The width of the current line, if it is blank so far.
    fn blank_line(&self) -> Option<usize> {
        (!self.line_used).then_some(self.text.len() - self.line_start)
    }

    fn hole(&mut self, hole: &Hole, ahead: &[&Fragment]) {
        let padding = if hole.indent.first {
            hole.indent.width
        } else {
            0
        };
        let own_line = hole.multiline && hole.alone.is_some();
        let column = match self.blank_line() {
            _ if hole.indent.newline => Some(padding),
            Some(width) => Some(width + padding),
            // `{{- include … }}` on a line of its own must bring its own line break.
            None if own_line => hole
                .alone
                .map(|column| if padding > 0 { padding } else { column }),
            None if hole.multiline => self.shared_item(ahead),
            None => None,
        };
        let Some(column) = column else {
            // In `key: {{- tpl … }}` the value must bring the white space that the tag took away.
            let lost_space = hole.multiline
                && self.text.ends_with(':')
                && self.template[..self.origin.source.start].ends_with(' ');
            return self.inline(hole, padding.max(usize::from(lost_space)));
        };
        if self.line_used {
            self.write("\n");
        }
        self.text.truncate(self.line_start);
        self.map.truncate(self.line_start);
        let resumes_at = self.resumes_at(ahead);
        let ends_line = self.ends_line(ahead);
        if hole.quote.is_some()
            || !(ends_line || own_line || hole.indent.newline && resumes_at.is_some())
        {
            return self.inline(hole, column);
        }
        self.catch_up();
        let column = match self.layout.open {
            Open::Block(content) => self.column_in_block(column, content, ahead),
            // A comment would cut a plain scalar in two.
            Open::Plain
                if !hole.multiline && self.layout.floor > 0 && self.continues(column, ahead) =>
            {
                return self.inline(hole, column);
            }
            _ => column,
        };
        self.write(&format!(
            "{:column$}#{SPLICE}{}",
            "",
            hole.marker,
            column = column.min(usize::from(u16::MAX))
        ));
        if !ends_line {
            self.write(&format!("\n{}", " ".repeat(resumes_at.unwrap_or(column))));
        }
    }

    fn catch_up(&mut self) {
        for line in self.text[self.read..self.line_start].lines() {
            self.layout.feed(line);
        }
        self.read = self.line_start;
    }

    /// The column of a list item that starts with this hole and has more keys below, as in `- {{ toYaml . }}`.
    fn shared_item(&mut self, ahead: &[&Fragment]) -> Option<usize> {
        let line = &self.text[self.line_start..];
        let column = line.len();
        let shared = line.ends_with(' ') && line.trim_ascii() == "-" && self.ends_line(ahead);
        self.catch_up();
        let in_text = matches!(self.layout.open, Open::Block(_)) && column >= self.layout.floor + 2;
        (shared && !in_text && self.next_indentation(ahead) == Some(column)).then_some(column)
    }

    fn inline(&mut self, hole: &Hole, padding: usize) {
        let mut text = " ".repeat(padding);
        text.extend(hole.quote);
        text += &hole.marker;
        text.extend(hole.quote);
        self.write(&text);
    }

    fn text_of<'f>(&'f self, fragment: &'f Fragment) -> Result<&'f str, &'f Hole> {
        match &fragment.content {
            Content::Literal | Content::Break(_) => Ok(&self.template[fragment.source.clone()]),
            Content::Computed(text) => Ok(text),
            Content::Hole(hole) => Err(hole),
        }
    }

    /// Whether nothing but a comment follows on this line.
    fn ends_line(&self, ahead: &[&Fragment]) -> bool {
        for fragment in ahead {
            match self
                .text_of(fragment)
                .map(|text| text.trim_start_matches([' ', '\t', '\r']))
            {
                Ok("") => {}
                Ok(text) => return text.starts_with(['\n', '#']),
                Err(hole) => return hole.indent.newline || hole.multiline && hole.alone.is_some(),
            }
        }
        true
    }

    /// The column that the next text has in the template, if it starts a line there and `-}}` pulled it up.
    fn resumes_at(&self, ahead: &[&Fragment]) -> Option<usize> {
        tree::column(self.template, ahead.first()?.source.start)
    }

    /// The indentation of the next line that has known text.
    fn next_indentation(&self, ahead: &[&Fragment]) -> Option<usize> {
        let mut width = None;
        for text in ahead
            .iter()
            .filter_map(|fragment| self.text_of(fragment).ok())
        {
            for (index, line) in text.split('\n').enumerate() {
                width =
                    if index > 0 { Some(0) } else { width }.map(|width| width + indentation(line));
                if width.is_some() && !line.trim_ascii_start().is_empty() {
                    return width;
                }
            }
        }
        None
    }

    /// Whether both this line and the next carry on the open plain scalar.
    fn continues(&self, column: usize, ahead: &[&Fragment]) -> bool {
        column >= self.layout.floor
            && self
                .next_indentation(ahead)
                .is_some_and(|next| next >= self.layout.floor)
    }

    /// A column that neither ends a block scalar early nor sets an indentation that its other lines lack.
    fn column_in_block(&self, column: usize, content: Option<usize>, ahead: &[&Fragment]) -> usize {
        let floor = self.layout.floor;
        let next = self.next_indentation(ahead).filter(|&next| next >= floor);
        match (content, next) {
            (Some(content), _) if column >= floor || next.is_some() => column.max(content),
            (Some(_), _) => column,
            (None, Some(next)) => next,
            (None, None) if column < floor => floor + 1,
            (None, None) => column,
        }
    }
}
