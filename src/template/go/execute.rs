//! Runs a Go template on data that is all given, as Argo CD runs those of an ApplicationSet.
//!
//! Unlike `expand`, this gives one text, and takes a key that the data lacks for absent. The data may still have holes,
//! which `complete_data.rs` describes. What depends on one becomes a hole too.

use super::complete_data;
use super::eval::{Evaluator, enter_loop, enter_template};
use super::scan::parse;
use crate::template::context::{Context, Exhausted, Output, Term};
use crate::template::tree::{Arm, Node};
use crate::template::{Error, Vars, convert, hole};

/// The text of a template whose `.` is `data`. If the way through it is not known, all of the text is one hole.
pub fn execute(text: &str, data: &Vars) -> Result<String, Error> {
    let nodes = parse(text)?;
    let no_globals = Vars::new();
    let mut run = Run {
        text,
        evaluator: Evaluator::default(),
        context: Context::new(&no_globals),
        output: String::new(),
    };

    run.context.has_complete_data = true;
    let root = convert::from_json(&data.clone().into());
    enter_template(Term::known(root), &mut run.context);

    match run.nodes(&nodes) {
        Ok(_) => Ok(run.output),
        Err(Halt::Undecided(code)) => Ok(hole::marker(code)),
        Err(Halt::Fails) => Err(Error::syntax(0..text.len(), "the template calls `fail`")),
        Err(Halt::Exhausted) => Err(Error::limit(
            0..text.len(),
            "the template takes too many steps",
        )),
    }
}

struct Run<'a> {
    text: &'a str,
    evaluator: Evaluator<'a>,
    context: Context<'a>,
    output: String,
}

/// Why a run ends early.
enum Halt<'a> {
    /// What this code would do is not known.
    Undecided(&'a str),
    Fails,
    Exhausted,
}

impl From<Exhausted> for Halt<'_> {
    fn from(_: Exhausted) -> Self {
        Self::Exhausted
    }
}

/// Where a run goes on after a node.
#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Run<'a> {
    fn nodes(&mut self, nodes: &'a [Node<'a>]) -> Result<Flow, Halt<'a>> {
        for node in nodes {
            self.context.spend(1)?;

            match node {
                Node::Text(range) | Node::Break(range) => {
                    let text = self.text;
                    self.write(&text[range.clone()])?;
                }
                Node::Output(tag) => self.print(tag.code)?,
                Node::Statement(tag) if tag.keyword == "break" => return Ok(Flow::Break),
                Node::Statement(_) => return Ok(Flow::Continue),
                Node::Block(arms) => {
                    let flow = self.scoped(|run| run.block(arms))?;
                    if flow != Flow::Next {
                        return Ok(flow);
                    }
                }
            }
        }
        Ok(Flow::Next)
    }

    fn write(&mut self, text: &str) -> Result<(), Exhausted> {
        self.context.spend_bytes(text.len())?;
        self.output += text;
        Ok(())
    }

    fn print(&mut self, code: &'a str) -> Result<(), Halt<'a>> {
        match self.evaluator.output(code, &mut self.context)? {
            Output::Text(text) => self.write(&text)?,
            Output::Hole(..) | Output::Call { .. } => self.write(&hole::marker(code))?,
            Output::Fail => return Err(Halt::Fails),
        }
        Ok(())
    }

    /// Runs `body`, and then forgets the variables that it declared.
    fn scoped(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<Flow, Halt<'a>>,
    ) -> Result<Flow, Halt<'a>> {
        let mark = self.context.enter();
        let flow = body(self)?;

        let is_scoped = true;
        for assignment in self.context.leave(mark, is_scoped) {
            self.context.apply(assignment);
        }
        Ok(flow)
    }

    /// Runs the first arm of a block that applies.
    fn block(&mut self, arms: &'a [Arm<'a>]) -> Result<Flow, Halt<'a>> {
        for arm in arms {
            let code = arm.tag.code;

            match arm.tag.keyword {
                "else" => return self.nodes(&arm.body),
                "range" => {
                    let has_run = self.repeat(arm)?;
                    if has_run {
                        break;
                    }
                }
                keyword @ ("if" | "with") => {
                    let term = self.evaluator.term(code, &mut self.context)?;
                    let holds = term.condition().known().ok_or(Halt::Undecided(code))?;
                    if !holds {
                        continue;
                    }

                    if keyword == "with" {
                        self.context.declare(".", term);
                    }
                    return self.nodes(&arm.body);
                }
                _ => return Err(Halt::Undecided(code)),
            }
        }
        Ok(Flow::Next)
    }

    /// Runs a `range`, and says whether it had any item.
    fn repeat(&mut self, arm: &'a Arm<'a>) -> Result<bool, Halt<'a>> {
        let head = self.evaluator.loop_head(arm.tag.code, &mut self.context)?;
        let collection = head.collection.value.as_ref();
        let count = match &head.items {
            Some(items) if !collection.is_some_and(complete_data::is_open) => items.len(),
            _ => return Err(Halt::Undecided(arm.tag.code)),
        };

        for index in 0..count {
            self.context.spend(1)?;
            let flow = self.scoped(|run| {
                enter_loop(&head, index, &mut run.context);
                run.nodes(&arm.body)
            })?;
            if flow == Flow::Break {
                break;
            }
        }
        Ok(count > 0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(text: &str) -> String {
        let data = json!({
            "path": {"segments": ["apps", "My_Web"]},
            "ports": [80, 443],
            "server": hole::marker("server"),
            "labels": {"env": "prod", hole::marker(""): ""},
        });
        let text = execute(text, data.as_object().unwrap()).unwrap();
        hole::display(&text).into_owned()
    }

    #[test]
    fn a_key_that_the_data_lacks_is_absent() {
        assert_eq!(run(r#"{{ .team | default "shop" }}"#), "shop");
        assert_eq!(run(r#"{{ dig "a" "b" "none" . }}"#), "none");
        assert_eq!(run(r#"{{ if hasKey . "a" }}y{{ else }}n{{ end }}"#), "n");
    }

    #[test]
    fn blocks_and_functions_are_run() {
        assert_eq!(run("{{ range .ports }}{{ . }},{{ end }}"), "80,443,");
        assert_eq!(run("{{ index .path.segments 1 | normalize }}"), "my-web");
        assert_eq!(
            run("{{ $a := 1 }}{{ with .ports }}{{ $a = last . }}{{ end }}{{ $a }}"),
            "443"
        );
    }

    #[test]
    fn what_depends_on_a_hole_is_a_hole() {
        assert_eq!(run(r#"{{ index .labels "env" }}"#), "prod");
        assert_eq!(run("a-{{ .server | upper }}"), "a-{{ .server | upper }}");
        assert_eq!(
            run("a{{ if .labels.tier }}b{{ end }}"),
            "{{ .labels.tier }}"
        );
    }
}
