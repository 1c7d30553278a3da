//! A mock, on loopback, of the parts of GitHub's and GitLab's APIs that keep the comments of one pull request, and that
//! open pull requests on GitHub.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

pub const TOKEN: &str = "token-of-the-test";
/// The owner of the token.
pub const BOT: &str = "github-actions[bot]";
pub const MOST_CHARACTERS: usize = 65_536;

const GITHUB_COMMENTS: &str = "/api/v3/repos/acme/shop/issues/7/comments";
const GITHUB_COMMENT: &str = "/api/v3/repos/acme/shop/issues/comments";
const GITHUB_PULLS: &str = "/api/v3/repos/acme/shop/pulls";
const GITLAB_NOTES: &str = "/api/v4/projects/3/merge_requests/7/notes";

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub author: &'static str,
    pub body: String,
}

#[derive(Default)]
pub struct State {
    /// A comment's id is its index.
    pub comments: Vec<Comment>,
    /// Each as it was asked for.
    pub pull_requests: Vec<Value>,
    pub is_read_only: bool,
    pub is_listing_broken: bool,
    pub requests: usize,
}

pub struct CommentServer {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl CommentServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::default()));

        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming() {
                serve(&stream.unwrap(), &shared);
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn comments(&self) -> Vec<Comment> {
        self.state().comments.clone()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader)
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));

    let length = header("Content-Length: ").map_or(0, |length| length.parse().unwrap());
    let mut payload = vec![0; length];
    reader.read_exact(&mut payload).unwrap();
    let payload = serde_json::from_slice(&payload).unwrap_or(Value::Null);

    let mut state = state.lock().unwrap();
    state.requests += 1;
    let token = header("Authorization: Bearer ").or(header("PRIVATE-TOKEN: "));
    let (status, answer) = if token == Some(TOKEN) {
        let words: Vec<&str> = head[0].split(' ').collect();
        state.answer(words[0], words[1], &payload)
    } else {
        (401, json!({}))
    };

    let answer = answer.to_string();
    write!(
        stream,
        "HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}",
        answer.len()
    )
    .unwrap();
}

impl State {
    fn answer(&mut self, method: &str, target: &str, payload: &Value) -> (u16, Value) {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (parent, id) = path.rsplit_once('/').unwrap();
        match (method, path, parent) {
            ("POST", "/api/graphql", _) => (200, json!({"data": {"viewer": {"login": BOT}}})),
            ("GET", "/api/v4/user", _) => (200, json!({"id": user_id(BOT)})),
            ("GET", GITHUB_COMMENTS | GITLAB_NOTES, _) => self.list(query),
            ("POST", GITHUB_COMMENTS | GITLAB_NOTES, _) => self.save(None, payload),
            ("PATCH", _, GITHUB_COMMENT) | ("PUT", _, GITLAB_NOTES) => {
                self.save(Some(id.parse().unwrap()), payload)
            }
            ("GET", GITHUB_PULLS, _) => self.list_pull_requests(query),
            ("POST", GITHUB_PULLS, _) if self.is_read_only => (403, json!({})),
            ("POST", GITHUB_PULLS, _) => {
                self.pull_requests.push(payload.clone());
                (201, json!({}))
            }
            _ => (404, json!({})),
        }
    }

    fn list_pull_requests(&self, query: &str) -> (u16, Value) {
        let mut found = self.pull_requests.clone();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if name == "head" {
                found.retain(|pull| pull["head"].as_str() == value.strip_prefix("acme:"));
            }
        }
        (200, Value::Array(found))
    }

    fn list(&self, query: &str) -> (u16, Value) {
        if self.is_listing_broken {
            return (502, json!({}));
        }

        let number = |name: &str| -> Option<usize> {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name))?;
            value.parse().ok()
        };
        let size = number("per_page=").unwrap_or(30).min(100);
        let start = (number("page=").unwrap_or(1) - 1) * size;

        let mut page = Vec::new();
        for (id, comment) in self.comments.iter().enumerate().skip(start).take(size) {
            page.push(json!({
                "id": id,
                "body": comment.body,
                "user": {"login": comment.author},
                "author": {"id": user_id(comment.author)},
            }));
        }
        (200, Value::Array(page))
    }

    fn save(&mut self, id: Option<usize>, payload: &Value) -> (u16, Value) {
        if self.is_read_only {
            return (403, json!({}));
        }
        let body = payload["body"].as_str().unwrap_or_default().to_owned();
        if body.is_empty() || body.chars().count() > MOST_CHARACTERS {
            return (422, json!({}));
        }

        // As on GitHub, a token that can write can edit anyone's comment.
        if let Some(id) = id {
            self.comments[id].body = body;
            return (200, json!({}));
        }
        self.comments.push(Comment { author: BOT, body });
        (201, json!({}))
    }
}

fn user_id(login: &str) -> u32 {
    if login == BOT { 1 } else { 2 }
}
