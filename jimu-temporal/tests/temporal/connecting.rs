//! Servers that are missing, silent or behind TLS.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::server::TlsStream;

use crate::cluster::{Cluster, point};
use crate::user::{RUN, User};

#[test]
fn a_server_that_has_stopped_or_is_silent_is_an_error_and_no_hang() {
    let mut cluster = Cluster::new();
    cluster.jimu("list --namespace elsewhere").exits(2).says("elsewhere is not found");
    cluster.kill_server();
    for line in [RUN, "status r --json", "worker --any-command"] {
        cluster.jimu(line).exits(2).says("cannot reach Temporal at 127.0.0.1:").says("refused");
    }
    cluster.jimu("check plan.json").exits(0);
    let _silent = TcpListener::bind(("127.0.0.1", cluster.port)).unwrap();
    cluster.jimu("list --patience 1").exits(2).says("no answer in 1s");
}

/// Takes TLS connections on a port of its own, which `user` is pointed at. Its certificate is `ca.pem`.
fn serve_tls<Served: Future<Output = ()> + Send>(
    user: &mut User,
    serve: impl Fn(TlsStream<TcpStream>) -> Served + Clone + Send + 'static,
) -> (tokio::runtime::Runtime, u16) {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    user.write("ca.pem", issued.cert.pem());
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "it takes the provider that the SDK has compiled in")]
    let mut config = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![issued.cert.der().clone()], key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let (acceptor, runtime) =
        (TlsAcceptor::from(Arc::new(config)), tokio::runtime::Runtime::new().unwrap());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let port = listener.local_addr().unwrap().port();
    point(user, port);
    runtime.spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (handshake, serve) = (acceptor.accept(socket), serve.clone());
            tokio::spawn(async move {
                if let Ok(stream) = handshake.await {
                    serve(stream).await;
                }
            });
        }
    });
    (runtime, port)
}

#[test]
fn a_run_passes_over_tls_with_settings_from_temporals_file() {
    let mut cluster = Cluster::new();
    let port = cluster.port;
    let _proxy = serve_tls(&mut cluster.user, move |mut client| async move {
        let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    });
    cluster.write("temporal.toml", "[profile.default]\napi_key = 'the-key'\n");
    cluster.jimu("list").exits(2).says("cannot reach Temporal");
    cluster.write(
        "temporal.toml",
        "[profile.default]\napi_key = 'the-key'\ntls.server_ca_cert_path = 'ca.pem'\n",
    );
    let _worker = cluster.worker("");
    cluster.run("").exits(0);
}

/// The development server takes no keys, so this one only notes what it is sent.
#[test]
fn an_api_key_is_sent_only_over_tls_and_is_never_shown() {
    let (mut user, seen) = (User::new(), Arc::new(Mutex::new(Vec::new())));
    let noted = seen.clone();
    let (_server, port) = serve_tls(&mut user, move |client| {
        let noted = noted.clone();
        async move {
            let mut connection = h2::server::handshake(client).await.unwrap();
            while let Some(Ok((request, mut respond))) = connection.accept().await {
                noted.lock().unwrap().push(request.headers()["authorization"].clone());
                let refusal =
                    temporalio_client::tonic::Status::unauthenticated("That key is not known.");
                respond.send_response(refusal.into_http(), true).unwrap();
            }
        }
    });
    user.environment.push(("TEMPORAL_API_KEY", "the-key".to_owned()));
    user.environment.push(("TEMPORAL_TLS_SERVER_CA_CERT_PATH", "ca.pem".to_owned()));
    for line in ["list", "worker --any-command", &format!("list --address http://127.0.0.1:{port}")]
    {
        let ended = user.jimu(line).exits(2).says("That key is not known. (Unauthenticated)");
        assert!(!format!("{ended:?}").contains("the-key"));
        assert_eq!(std::mem::take(&mut *seen.lock().unwrap()), ["Bearer the-key"], "{line}");
    }
}
