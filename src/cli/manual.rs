//! Shell completions and the man page, made from the flags' own definitions.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Cli;
use crate::failure::{Failure, Result};

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::help::command(), "kcheck", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with a section for each command in place of a page for each.
pub fn man_page() -> Result<String> {
    let mut page = Vec::new();
    write_page(&mut page).map_err(|error| Failure::io("write", "the man page", &error))?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

fn write_page(page: &mut Vec<u8>) -> std::io::Result<()> {
    let top = Cli::command();
    let man = Man::new(top.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_options_section(page)?;
    for command in top.get_subcommands() {
        let nested = command.get_subcommands().map(|inner| {
            (
                format!("{} {}", command.get_name(), inner.get_name()),
                inner,
            )
        });
        for (name, command) in nested
            .chain((!command.has_subcommands()).then(|| (command.get_name().to_owned(), command)))
        {
            let mut section = Vec::new();
            let man = Man::new(
                command
                    .clone()
                    .bin_name(format!("kcheck {name}"))
                    .disable_help_flag(true),
            );
            man.render_synopsis_section(&mut section)?;
            man.render_description_section(&mut section)?;
            man.render_options_section(&mut section)?;
            let body = String::from_utf8_lossy(&section).into_owned();
            let lines = body
                .lines()
                .map(|line| if line.starts_with(".SH") { ".PP" } else { line });
            page.extend(
                format!(
                    ".SH \"KCHECK {}\"\n{}\n",
                    name.to_uppercase(),
                    lines.collect::<Vec<_>>().join("\n")
                )
                .bytes(),
            );
        }
    }
    man.render_extra_section(page)
}
