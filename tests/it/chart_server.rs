//! Servers on loopback to fetch from: one for files, which can misbehave, and a real OCI registry.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::server::succeed;
use crate::support::Workspace;

pub const USER: &str = "reader";
pub const PASSWORD: &str = "plum-orchard";
const PASSWORD_BCRYPT: &str = "$2b$04$abcdefghijklmnopqrstuuu6IZZEmWvASYkg2./BDWFSjvVFYcrSO";

const TEMPLATE: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  made: {{ .Chart.Name }} {{ .Chart.Version }}
  level: {{ .Values.level }}
";

#[derive(Clone, Copy)]
pub enum Fault {
    CutOff,
    WebPage,
    /// Answers 429 until then.
    BusyUntil(Instant),
}

#[derive(Default)]
pub struct State {
    pub needs_login: bool,
    /// By file name.
    pub faults: BTreeMap<String, Fault>,
    /// The names of the files that were sent whole.
    pub sent: Vec<String>,
    pub requests: usize,
}

/// Serves the folder `www` of its own workspace.
pub struct FileServer {
    pub files: Workspace,
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl FileServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            files: Workspace::new(),
            address: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };

        let (folder, state) = (server.files.path().join("www"), server.state.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(&stream, &folder, &mut state.lock().unwrap());
            }
        });
        server
    }

    pub fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn times_sent(&self, name: &str) -> usize {
        self.state().sent.iter().filter(|it| *it == name).count()
    }

    /// Adds a chart to the index, whose addresses are whole ones, as most are.
    pub fn publish(&self, name: &str, version: &str) {
        package(&self.files, name, version);
        let index = ["repo", "index", "www", "--url", &self.address];
        succeed(self.files.command("helm").args(index));
    }
}

/// Writes `www/NAME-VERSION.tgz`.
fn package(workspace: &Workspace, name: &str, version: &str) {
    let chart = format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
    workspace
        .write("source/Chart.yaml", chart)
        .write("source/values.yaml", "level: info\n")
        .write("source/templates/settings.yaml", TEMPLATE);

    let arguments = ["package", "source", "-d", "www"];
    succeed(workspace.command("helm").args(arguments));
}

fn answer(mut stream: &TcpStream, folder: &std::path::Path, state: &mut State) {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let Some((method, rest)) = request.first().and_then(|line| line.split_once(" /")) else {
        return;
    };
    let name = rest.split([' ', '?']).next().unwrap();
    state.requests += 1;

    let login = STANDARD.encode(format!("{USER}:{PASSWORD}"));
    let is_refused = state.needs_login && !request.iter().any(|line| line.ends_with(&login));

    let mut headers = String::new();
    let mut is_cut_off = false;
    let (status, mut body) = match (std::fs::read(folder.join(name)), state.faults.get(name)) {
        _ if is_refused => ("401 Unauthorized", Vec::new()),
        (Err(_), _) => ("404 Not Found", Vec::new()),
        (_, Some(Fault::WebPage)) => ("200 OK", b"<html>Back soon</html>".to_vec()),
        (_, Some(Fault::BusyUntil(end))) if Instant::now() < *end => {
            let seconds = end.duration_since(Instant::now()).as_secs() + 1;
            headers = format!("Retry-After: {seconds}\r\n");
            ("429 Too Many Requests", Vec::new())
        }
        (Ok(bytes), fault) => {
            is_cut_off = matches!(fault, Some(Fault::CutOff));
            if method == "GET" && !is_cut_off {
                state.sent.push(name.to_owned());
            }
            ("200 OK", bytes)
        }
    };

    let length = body.len();
    if is_cut_off {
        body.truncate(length / 2);
    }
    let head = format!(
        "HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    let _ = stream.write_all(head.as_bytes());
    if method == "GET" {
        let _ = stream.write_all(&body);
    }
}

/// Debian's `docker-registry`, over plain HTTP and with a login.
pub struct Registry {
    files: Workspace,
    pub host: String,
    process: Child,
}

impl Registry {
    pub fn start() -> Self {
        let free_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let host = free_port.unwrap().to_string();

        let files = Workspace::new();
        let config = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: {}/data}}}}\nhttp: {{addr: '{host}'}}\n\
             auth: {{htpasswd: {{realm: charts, path: users}}}}\n",
            files.path().display()
        );
        files
            .write("config.yaml", config)
            .write("users", format!("{USER}:{PASSWORD_BCRYPT}\n"));

        let mut command = files.command("docker-registry");
        command.args(["serve", "config.yaml"]);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let registry = Self {
            process: process.expect("docker-registry is installed"),
            files,
            host,
        };

        let start = Instant::now();
        while TcpStream::connect(&registry.host).is_err() {
            assert!(start.elapsed().as_secs() < 60, "the registry did not start");
            std::thread::sleep(Duration::from_millis(50));
        }
        registry.log_in(&registry.files);
        registry
    }

    /// Logs in the Helm whose configuration is in this home.
    pub fn log_in(&self, home: &Workspace) {
        let login = ["registry", "login", "--plain-http", &self.host];
        let mut helm = at_home(home.command("helm"), home);
        succeed(helm.args(login).args(["-u", USER, "-p", PASSWORD]));
    }

    /// Returns the digest of the chart's manifest.
    pub fn publish(&self, name: &str, version: &str) -> String {
        package(&self.files, name, version);

        let mut helm = at_home(self.files.command("helm"), &self.files);
        helm.args(["push", "--plain-http", &format!("www/{name}-{version}.tgz")]);
        succeed(helm.arg(format!("oci://{}/charts", self.host)));

        self.files.read(&format!(
            "data/docker/registry/v2/repositories/charts/{name}/_manifests/tags/{version}/current/link"
        ))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Gives a command a home of its own, so that it has no login, cache or proxy of whoever runs the tests.
pub fn at_home(mut command: std::process::Command, home: &Workspace) -> std::process::Command {
    for (name, folder) in [
        ("HOME", ""),
        ("HELM_CONFIG_HOME", "helm"),
        ("HELM_CACHE_HOME", "helm-cache"),
        ("DOCKER_CONFIG", "docker"),
        ("KCHECK_CACHE_DIR", "cache"),
    ] {
        command.env(name, home.path().join(folder));
    }
    command.envs([("no_proxy", "127.0.0.1"), ("NO_PROXY", "127.0.0.1")]);
    command.env_remove("KCHECK_OFFLINE");
    command
}
