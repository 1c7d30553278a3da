//! A throwaway kube-apiserver on loopback. It has no nodes and no controllers, and stops when it is dropped.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::server::succeed;
use crate::support::Workspace;

pub struct Server {
    programs: Vec<Child>,
    home: Workspace,
}

impl Server {
    pub fn start() -> Self {
        let mut server = Self {
            programs: Vec::new(),
            home: Workspace::new(),
        };
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, store, peer] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let token = format!("{:032x}", fastrand::u128(..));
        let cluster = json!({
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority": server.home.path().join("certs/apiserver.crt"),
        });
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        server
            .home
            .write("kubeconfig", config.to_string())
            .write("tokens", format!("{token},test,1,system:masters\n"));
        succeed(
            server
                .home
                .command("openssl")
                .args(["genrsa", "-out", "signing.key", "2048"]),
        );
        let store = format!("http://127.0.0.1:{store}");
        server.spawn(&format!(
            "etcd --unsafe-no-fsync --listen-client-urls={store} --advertise-client-urls={store} \
             --listen-peer-urls=http://127.0.0.1:{peer}"
        ));
        // Without the ServiceAccount plugin, a pod needs no account that a controller would have made.
        server.spawn(&format!(
            "kube-apiserver --etcd-servers={store} --secure-port={port} --cert-dir=certs --token-auth-file=tokens \
             --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
             --service-account-issuer=test --service-account-key-file=signing.key \
             --service-account-signing-key-file=signing.key --service-cluster-ip-range=10.96.0.0/16 \
             --authorization-mode=RBAC --allow-privileged --disable-admission-plugins=ServiceAccount"
        ));
        ["/readyz", "/api/v1/namespaces/default"]
            .into_iter()
            .for_each(|path| server.await_answer(path));
        server
    }

    fn spawn(&mut self, command: &str) {
        let (program, arguments) = command.split_once(' ').unwrap();
        let log = std::fs::File::create(self.home.path().join(format!("{program}.log"))).unwrap();
        let child = self
            .home
            .command(program)
            .args(arguments.split(' '))
            .stdout(Stdio::null())
            .stderr(log)
            .spawn();
        self.programs
            .push(child.unwrap_or_else(|error| panic!("cannot run {program}: {error}")));
    }

    fn await_answer(&mut self, path: &str) {
        let (start, mut kubectl) = (Instant::now(), self.home.command("kubectl"));
        kubectl.args([
            "--kubeconfig=kubeconfig",
            "--request-timeout=5s",
            "get",
            "--raw",
            path,
        ]);
        while !kubectl
            .output()
            .expect("kubectl is on PATH")
            .status
            .success()
        {
            let is_running = self
                .programs
                .iter_mut()
                .all(|program| program.try_wait().unwrap().is_none());
            let logs = || self.home.read("etcd.log") + &self.home.read("kube-apiserver.log");
            assert!(
                is_running && start.elapsed() < Duration::from_secs(180),
                "{}",
                logs()
            );
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.home.path().join("kubeconfig")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.programs
            .iter_mut()
            .for_each(|program| _ = program.kill().and_then(|()| program.wait()));
    }
}
