//! The table of what well-known operators make for a custom resource, and name after it.

use crate::model::Object;
use crate::template::hole;

const SECRET: &str = "Secret";
const SERVICE: &str = "Service";
const ACCOUNT: &str = "ServiceAccount";

/// A custom resource's group and kind, then a kind that its operator makes, and the names of those. `NAME` stands for
/// the resource's name, and `*` for any text.
#[rustfmt::skip]
const PRODUCTS: &[(&str, &str, &str, &[&str])] = &[
    ("postgresql.cnpg.io", "Cluster", SECRET, &["NAME-app", "NAME-superuser", "NAME-ca", "NAME-server", "NAME-replication"]),
    ("postgresql.cnpg.io", "Cluster", SERVICE, &["NAME-rw", "NAME-ro", "NAME-r", "NAME-any"]),
    ("postgresql.cnpg.io", "Cluster", ACCOUNT, &["NAME"]),
    ("postgresql.cnpg.io", "Pooler", SERVICE, &["NAME"]),
    ("acid.zalan.do", "postgresql", SECRET, &["*.NAME.credentials*"]),
    ("acid.zalan.do", "postgresql", SERVICE, &["NAME", "NAME-repl", "NAME-pooler"]),
    ("postgres-operator.crunchydata.com", "PostgresCluster", SECRET, &["NAME-pguser-*", "NAME-cluster-cert"]),
    ("postgres-operator.crunchydata.com", "PostgresCluster", SERVICE, &["NAME-primary", "NAME-replicas", "NAME-pgbouncer"]),
    ("kafka.strimzi.io", "Kafka", SECRET, &["NAME-cluster-ca-cert", "NAME-clients-ca-cert"]),
    ("kafka.strimzi.io", "Kafka", SERVICE, &["NAME-kafka-*"]),
    ("kafka.strimzi.io", "KafkaUser", SECRET, &["NAME"]),
    ("elasticsearch.k8s.elastic.co", "Elasticsearch", SECRET, &["NAME-es-elastic-user", "NAME-es-http-certs-public"]),
    ("elasticsearch.k8s.elastic.co", "Elasticsearch", SERVICE, &["NAME-es-*"]),
    ("kibana.k8s.elastic.co", "Kibana", SERVICE, &["NAME-kb-http"]),
    ("rabbitmq.com", "RabbitmqCluster", SECRET, &["NAME-default-user"]),
    ("rabbitmq.com", "RabbitmqCluster", SERVICE, &["NAME", "NAME-nodes"]),
    ("objectbucket.io", "ObjectBucketClaim", SECRET, &["NAME"]),
    ("objectbucket.io", "ObjectBucketClaim", "ConfigMap", &["NAME"]),
    ("onepassword.com", "OnePasswordItem", SECRET, &["NAME"]),
    ("monitoring.coreos.com", "Prometheus", SERVICE, &["prometheus-operated"]),
    ("monitoring.coreos.com", "Alertmanager", SERVICE, &["alertmanager-operated"]),
    ("grafana.integreatly.org", "Grafana", SECRET, &["NAME-admin-credentials"]),
    ("grafana.integreatly.org", "Grafana", SERVICE, &["NAME-service"]),
    ("grafana.integreatly.org", "Grafana", ACCOUNT, &["NAME-sa"]),
    ("k8s.keycloak.org", "Keycloak", SECRET, &["NAME-initial-admin"]),
    ("k8s.keycloak.org", "Keycloak", SERVICE, &["NAME-service"]),
    ("argoproj.io", "ArgoCD", SECRET, &["NAME-cluster"]),
    ("argoproj.io", "ArgoCD", SERVICE, &["NAME-server"]),
    ("argoproj.io", "ArgoCD", ACCOUNT, &["NAME-argocd-*"]),
];

/// The kind and name of each object that an operator makes for this one. A name may have holes.
pub fn of(object: &Object) -> Vec<(&'static str, String)> {
    let mut products = Vec::new();

    for (group, kind, product, names) in PRODUCTS {
        if !object.is(group, kind) {
            continue;
        }

        for name in *names {
            let name = name.replace('*', &hole::marker(""));
            products.push((*product, name.replace("NAME", object.name())));
        }
    }
    products
}
