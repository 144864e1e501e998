//! The streams program on hyper: HTTP/2 with a fixed reply.
//! Its arguments are the address to listen on and, for TLS, a PEM file with a certificate and its key.

use std::{convert::Infallible, env, error::Error, sync::Arc};

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{CONTENT_TYPE, HeaderValue, SERVER};
use hyper::{Request, Response, body::Incoming, server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::{ServerConfig, crypto::ring};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// Constants, so that the values are checked when compiling and not for each response.
const NAME: HeaderValue = HeaderValue::from_static("bench");
const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");

async fn hello(_: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    let mut response = Response::new(Full::new(Bytes::from_static(b"Hello, World!")));
    response.headers_mut().insert(SERVER, NAME);
    response.headers_mut().insert(CONTENT_TYPE, TEXT);
    Ok(response)
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin) {
    // The load generator reports what fails to arrive.
    let _ = http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service_fn(hello)).await;
}

fn acceptor(pem: String) -> Result<TlsAcceptor, Box<dyn Error>> {
    let (certificate, key) = (CertificateDer::from_pem_file(&pem)?, PrivateKeyDer::from_pem_file(&pem)?);
    let mut config = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

async fn listen(address: String, tls: Option<TlsAcceptor>) -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind(address).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        match tls.clone() {
            None => tokio::spawn(serve(stream)),
            Some(tls) => tokio::spawn(async move {
                if let Ok(stream) = tls.accept(stream).await {
                    serve(stream).await;
                }
            }),
        };
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).expect("the address to listen on");
    let tls = env::args().nth(2).map(acceptor).transpose()?;
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(listen(address, tls))
}
