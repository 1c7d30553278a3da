//! Talks to `kcheck lsp` as an editor does.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId};
use lsp_types::Url;
use serde_json::{Value, json};

use crate::support::{Workspace, edit};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Editor<'a> {
    workspace: &'a Workspace,
    server: Child,
    messages: Receiver<Message>,
    /// By file name, the text and its version.
    buffers: BTreeMap<String, (String, i64)>,
    /// By URI, what was published last.
    published: BTreeMap<String, Value>,
    requests: i32,
}

/// Of the start of `needle`, as the protocol counts.
#[track_caller]
pub fn position(text: &str, needle: &str) -> Value {
    position_at(
        text,
        text.find(needle)
            .unwrap_or_else(|| panic!("no {needle:?} in:\n{text}")),
    )
}

fn position_at(text: &str, offset: usize) -> Value {
    let column = text[..offset]
        .rsplit('\n')
        .next()
        .unwrap()
        .encode_utf16()
        .count();
    json!({"line": text[..offset].matches('\n').count(), "character": column})
}

impl<'a> Editor<'a> {
    pub fn start(workspace: &'a Workspace) -> Self {
        Self::start_with(workspace, |_| {})
    }

    pub fn start_with(workspace: &'a Workspace, adjust: impl FnOnce(&mut Command)) -> Self {
        let mut command = workspace.command(env!("CARGO_BIN_EXE_kcheck"));
        // Editors start a server in any folder.
        adjust(
            command
                .arg("lsp")
                .current_dir("/")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped()),
        );
        let mut server = command.spawn().unwrap();
        let (mut output, (sender, messages)) = (
            BufReader::new(server.stdout.take().unwrap()),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?)
                .all(|message| sender.send(message).is_ok())
        });
        let (buffers, published) = Default::default();
        let mut editor = Self {
            workspace,
            server,
            messages,
            buffers,
            published,
            requests: 0,
        };
        editor.ask(
            "initialize",
            json!({"rootUri": editor.uri(""), "capabilities": {}}),
        );
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.workspace.path().join(name))
            .unwrap()
            .to_string()
    }

    fn name(&self, uri: &str) -> String {
        let path = Url::parse(uri).unwrap().to_file_path().unwrap();
        path.strip_prefix(self.workspace.path())
            .unwrap()
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn text(&self, name: &str) -> &str {
        &self.buffers[name].0
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    /// The whole response, with its `result` or `error`.
    pub fn respond_to(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = RequestId::from(self.requests);
        let request = Request::new(id.clone(), method.to_owned(), params);
        Message::from(request)
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            match self.receive() {
                Message::Response(response) if response.id == id => return json!(response),
                _ => {}
            }
        }
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let response = self.respond_to(method, params);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(PATIENCE);
        let message = message.unwrap_or_else(|error| {
            panic!("{error}; it has published {:#}", json!(self.published))
        });
        if let Message::Notification(Notification { params, .. }) = &message {
            self.published
                .insert(params["uri"].as_str().unwrap().to_owned(), params.clone());
        }
        message
    }

    pub fn open(&mut self, name: &str) -> &mut Self {
        self.open_with(name, &self.workspace.read(name))
    }

    pub fn open_with(&mut self, name: &str, text: &str) -> &mut Self {
        self.buffers.insert(name.to_owned(), (text.to_owned(), 1));
        let item = json!({"uri": self.uri(name), "languageId": "yaml", "version": 1, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": item}));
        self
    }

    pub fn close(&mut self, name: &str) -> &mut Self {
        self.buffers.remove(name);
        self.tell(
            "textDocument/didClose",
            json!({"textDocument": {"uri": self.uri(name)}}),
        );
        self
    }

    /// Types `to` over the one occurrence of `from`.
    #[track_caller]
    pub fn replace(&mut self, name: &str, from: &str, to: &str) -> &mut Self {
        let (old, new) = (self.text(name), edit(self.text(name), from, to));
        let range = json!({"start": position(old, from), "end": position_at(old, old.find(from).unwrap() + from.len())});
        self.change(name, new, json!([{"range": range, "text": to}]))
    }

    fn change(&mut self, name: &str, text: String, changes: Value) -> &mut Self {
        let version = self.buffers[name].1 + 1;
        self.buffers.insert(name.to_owned(), (text, version));
        let document = json!({"uri": self.uri(name), "version": version});
        self.tell(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
        self
    }

    /// Of an open file's latest text.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let (uri, version) = (self.uri(name), self.buffers[name].1);
        while self
            .published
            .get(&uri)
            .is_none_or(|last| last["version"] != version)
        {
            self.receive();
        }
        self.published[&uri]["diagnostics"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn rules(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name)
            .iter()
            .map(|it| it["code"].as_str().unwrap_or_default().to_owned())
            .collect()
    }

    /// Waits until any file, open or not, has diagnostics of just these rules.
    pub fn await_rules(&mut self, name: &str, rules: &[&str]) -> Vec<Value> {
        loop {
            let last = self
                .published
                .get(&self.uri(name))
                .and_then(|last| last["diagnostics"].as_array());
            match last {
                Some(all)
                    if all
                        .iter()
                        .map(|it| it["code"].as_str().unwrap_or_default())
                        .eq(rules.iter().copied()) =>
                {
                    return all.clone();
                }
                _ => self.receive(),
            };
        }
    }

    #[track_caller]
    fn ask_at(&mut self, method: &str, name: &str, needle: &str) -> Value {
        let (document, at) = (
            json!({"uri": self.uri(name)}),
            position(self.text(name), needle),
        );
        let range = json!({"start": at, "end": at});
        self.ask(
            method,
            json!({"textDocument": document, "position": at, "range": range, "context": {"diagnostics": []}}),
        )
    }

    #[track_caller]
    pub fn hover(&mut self, name: &str, needle: &str) -> String {
        self.ask_at("textDocument/hover", name, needle)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// Each as `file:line`.
    #[track_caller]
    pub fn definitions(&mut self, name: &str, needle: &str) -> Vec<String> {
        let found = self.ask_at("textDocument/definition", name, needle);
        let describe = |it: &Value| {
            let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{}:{line}", self.name(it["uri"].as_str().unwrap()))
        };
        found.as_array().unwrap().iter().map(describe).collect()
    }

    #[track_caller]
    pub fn actions(&mut self, name: &str, needle: &str) -> Vec<Value> {
        self.ask_at("textDocument/codeAction", name, needle)
            .as_array()
            .unwrap()
            .clone()
    }

    /// Applies the one action whose title starts like this, opening the files that it edits.
    #[track_caller]
    pub fn apply(&mut self, name: &str, needle: &str, title: &str) -> &mut Self {
        let actions = self.actions(name, needle);
        let meant: Vec<&Value> = actions
            .iter()
            .filter(|it| it["title"].as_str().unwrap().starts_with(title))
            .collect();
        assert_eq!(meant.len(), 1, "{title:?} among {actions:#?}");
        for (uri, edits) in meant[0]["edit"]["changes"].as_object().unwrap() {
            let name = &self.name(uri);
            if !self.buffers.contains_key(name) {
                self.open(name);
            }
            let mut text = self.text(name).to_owned();
            for edit in edits.as_array().unwrap().iter().rev() {
                let offset = |end: &str| {
                    let mut offsets = (0..=text.len()).filter(|at| text.is_char_boundary(*at));
                    offsets
                        .find(|at| position_at(&text, *at) == edit["range"][end])
                        .unwrap()
                };
                text.replace_range(
                    offset("start")..offset("end"),
                    edit["newText"].as_str().unwrap(),
                );
            }
            self.change(name, text.clone(), json!([{"text": text}]));
        }
        self
    }

    /// The exit code.
    pub fn exit(mut self) -> Option<i32> {
        self.tell("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}
