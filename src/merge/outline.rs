//! Cuts a text into its top-level nodes, by indentation and by template blocks.
//!
//! A node is a slice of whole lines, and the nodes of a text join up to that text. What is inside a node is cut in the
//! same way when it is needed.

use super::identity;
use super::scan::{Line, Role, entry_of, is_collection, item_of, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Document,
    /// `key: value`
    Entry,
    /// `- item`, or an object in a JSON array.
    Item,
    /// From `{{ if }}` or the like to its `{{ end }}`.
    Block,
    /// The first line of a block that was taken apart.
    Opener,
    /// Its last line.
    Closer,
    /// Comments or blank lines that lead up to no node.
    Comment,
    Other,
}

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub kind: Kind,
    /// What tells it from its siblings: a key, an item's name, an object's kind and name. Not every node has one.
    pub name: Option<String>,
    /// The blank lines and comments just above it.
    pub lead: &'a str,
    /// The rest, which is `head`, `inner` and `tail`.
    pub body: &'a str,
    pub head: &'a str,
    pub inner: &'a str,
    /// The line that closes a block or a bracket.
    pub tail: &'a str,
}

impl<'a> Node<'a> {
    pub fn text(&self) -> String {
        [self.lead, self.body].concat()
    }

    pub fn line_count(&self) -> usize {
        self.lead.lines().count() + self.body.lines().count()
    }

    /// A node with nothing inside it.
    pub fn single(kind: Kind, name: Option<String>, lead: &'a str, body: &'a str) -> Self {
        Self {
            kind,
            name,
            lead,
            body,
            head: body,
            inner: "",
            tail: "",
        }
    }
}

/// The offsets of the `---` lines that are in no template block.
pub fn separators(text: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    let mut depth = 0;

    for line in scan(text) {
        if line.role == Role::Separator && depth == 0 {
            offsets.push(line.offset);
        }
        depth += line.opens;
    }

    offsets
}

/// The documents of a text that starts with `---`. That line is each one's head.
pub fn documents(text: &str) -> Vec<Node<'_>> {
    let mut bounds = separators(text);
    bounds.push(text.len());
    let mut nodes = Vec::new();

    for pair in bounds.windows(2) {
        let body = &text[pair[0]..pair[1]];
        let (head, inner) = body.split_at(body.find('\n').map_or(body.len(), |at| at + 1));
        let name = identity::objects(inner).into_iter().next();
        nodes.push(Node {
            kind: Kind::Document,
            name,
            lead: "",
            body,
            head,
            inner,
            tail: "",
        });
    }

    nodes
}

pub fn siblings(text: &str) -> Vec<Node<'_>> {
    let lines = scan(text);
    let offset = |index: usize| lines.get(index).map_or(text.len(), |line| line.offset);
    let slice = |from: usize, to: usize| &text[offset(from)..offset(to)];
    let skip = |from: usize, role: Role| {
        let is_skipped = |line: &&Line<'_>| line.role == role && line.opens == 0;
        from + lines[from..].iter().take_while(is_skipped).count()
    };
    let mut nodes = Vec::new();
    let mut start = 0;

    while start < lines.len() {
        let comments = skip(start, Role::Blank);
        let head = skip(comments, Role::Comment);
        if lines.get(head).is_none_or(|line| line.role == Role::Blank) {
            nodes.push(Node::single(
                Kind::Comment,
                None,
                slice(start, comments),
                slice(comments, head),
            ));
            start = head;
            continue;
        }

        let (kind, tail, end) = extent(&lines, head);
        let mut node = Node {
            kind,
            name: None,
            lead: slice(start, head),
            body: slice(head, end),
            head: slice(head, head + 1),
            inner: slice(head + 1, tail),
            tail: slice(tail, end),
        };
        node.name = identity::name(&node);
        nodes.push(node);
        start = end;
    }

    nodes
}

/// The kind of the node that starts at line `head`, where its tail starts, and where it ends.
fn extent(lines: &[Line<'_>], head: usize) -> (Kind, usize, usize) {
    let line = &lines[head];
    if let Some(end) = block_end(lines, head) {
        return (Kind::Block, end - 1, end);
    }
    if line.role != Role::Content {
        return (Kind::Other, head + 1, head + 1);
    }

    let kind = if item_of(line.text).is_some() || line.text.trim() == "{" {
        Kind::Item
    } else if entry_of(line.text).is_some() {
        Kind::Entry
    } else {
        Kind::Other
    };

    let end = children_end(lines, head);
    let opens_bracket = line.text.trim_end().ends_with(['{', '[']);
    let is_closed = lines
        .get(end)
        .is_some_and(|next| next.text.trim_start().starts_with(['}', ']']));
    (kind, end, end + usize::from(opens_bracket && is_closed))
}

/// The line after the template block that line `start` opens, if it opens one.
fn block_end(lines: &[Line<'_>], start: usize) -> Option<usize> {
    if lines[start].opens <= 0 {
        return None;
    }

    let mut depth = 0;
    for (index, line) in lines.iter().enumerate().skip(start) {
        depth += line.opens;
        if depth <= 0 {
            return Some(index + 1);
        }
    }
    None
}

fn children_end(lines: &[Line<'_>], head: usize) -> usize {
    let column = lines[head].column;
    // YAML lets a list stand in the same column as its key.
    let takes_list = entry_of(lines[head].text).is_some_and(|(_, value)| is_collection(value));
    let is_child = |line: &Line<'_>| {
        let is_listed = takes_list && line.column == column && item_of(line.text).is_some();
        line.column > column || is_listed
    };
    let mut end = head + 1;
    let mut next = end;

    while let Some(line) = lines.get(next) {
        if let Some(after) = block_end(lines, next) {
            if !lines[next..after]
                .iter()
                .filter(|inner| inner.writes())
                .all(is_child)
            {
                break;
            }
            if line.column > column || lines[next..after].iter().any(Line::writes) {
                end = after;
            }
            next = after;
            continue;
        }

        let leaves_block = line.opens != 0 || line.is_else;
        if leaves_block || line.role == Role::Separator || (line.writes() && !is_child(line)) {
            break;
        }
        next += 1;
        if line.role != Role::Blank && is_child(line) {
            end = next;
        }
    }

    end
}
