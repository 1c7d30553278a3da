//! Ends a program together with those that it started, such as the git or Helm that kustomize runs.
//!
//! A process group of its own would be simpler, but a program in one cannot ask for a password on the terminal.

use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

struct Process {
    id: u32,
    parent: u32,
}

/// Kills these children of kcheck, and all that descend from them.
pub fn kill(children: Vec<u32>) {
    let mut found = Vec::new();
    let mut generation = children;
    while !generation.is_empty() {
        // A process that is paused starts no other while its children are looked for.
        for id in &generation {
            send(*id, Signal::STOP);
        }
        found.append(&mut generation);

        for process in processes() {
            if found.contains(&process.parent) && !found.contains(&process.id) {
                generation.push(process.id);
            }
        }
    }

    for id in found {
        send(id, Signal::KILL);
    }
}

fn send(id: u32, signal: Signal) {
    if let Some(pid) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        // It may have ended by itself just now.
        let _ = kill_process(pid, signal);
    }
}

/// Linux lists its processes in `/proc`, and a container may have no `ps`.
fn processes() -> Vec<Process> {
    if cfg!(target_os = "linux") {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        return entries
            .filter_map(|entry| from_proc(entry.file_name().to_str()?.parse().ok()?))
            .collect();
    }

    let Ok(output) = Command::new("ps")
        .args(["-A", "-o", "pid=", "-o", "ppid="])
        .output()
    else {
        return Vec::new();
    };
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(from_ps)
        .collect()
}

fn from_proc(id: u32) -> Option<Process> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    Some(Process {
        id,
        parent: parent.trim().parse().ok()?,
    })
}

fn from_ps(line: &str) -> Option<Process> {
    let (id, parent) = line.trim().split_once(' ')?;
    Some(Process {
        id: id.parse().ok()?,
        parent: parent.trim().parse().ok()?,
    })
}
