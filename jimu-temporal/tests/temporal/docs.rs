//! The commands in docs/temporal.md, with a free port in place of the usual one.

use crate::cluster::{Cluster, ready};
use crate::pages::{blocks, user_with_the_example};
use crate::user::Running;

#[test]
fn the_manuals_sessions_run() {
    let mut cluster = Cluster::without_server(user_with_the_example());
    let [server, worker, client, native] = blocks("docs/temporal.md", "sh").try_into().unwrap();
    cluster.start_server_by(&server.replace("7233", &cluster.port.to_string()));
    let _worker = ready(Running::start(cluster.shell(&format!("exec {worker}"))));
    Running::start(cluster.shell(&client)).end().exits(0).says("Run words: passed");
    assert!(
        cluster.read("target/jimu-example/report.md").starts_with("# The most frequent word is")
    );
    Running::start(cluster.shell(&native)).end().exits(0).says(r#""status":"passed""#);
    cluster.jimu("status words").exits(0).says("Attempt 2: passed");
    cluster.temporal("workflow result --workflow-id jimu/words").exits(0);
}
