//! The hello and techempower programs on actix-web. Its argument is the address to listen on.

use std::{env, io, time::Duration};

use actix_web::http::header::{CONTENT_TYPE, HeaderValue, SERVER};
use actix_web::http::{KeepAlive, StatusCode};
use actix_web::{App, HttpResponse, HttpServer, rt, web};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HELLO: &str = "Hello, World!";

#[derive(serde::Serialize)]
struct Message {
    message: &'static str,
}

// Constants, so that the values are checked when compiling and not for each response.
const NAME: HeaderValue = HeaderValue::from_static("bench");
const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");
const JSON: HeaderValue = HeaderValue::from_static("application/json");

fn respond<B>(content_type: HeaderValue, body: B) -> HttpResponse<B> {
    let mut response = HttpResponse::with_body(StatusCode::OK, body);
    response.headers_mut().insert(SERVER, NAME);
    response.headers_mut().insert(CONTENT_TYPE, content_type);
    response
}

async fn plaintext() -> HttpResponse<&'static str> {
    respond(TEXT, HELLO)
}

async fn json() -> actix_web::Result<HttpResponse<Vec<u8>>> {
    Ok(respond(JSON, serde_json::to_vec(&Message { message: HELLO })?))
}

fn main() -> io::Result<()> {
    let address = env::args().nth(1).expect("the address to listen on");
    let app = || {
        App::new()
            .service(web::resource("/hello").to(plaintext))
            .service(web::resource("/plaintext").to(plaintext))
            .service(web::resource("/json").to(json))
    };
    rt::System::new().block_on(async {
        HttpServer::new(app)
            .workers(1)
            .backlog(4096)
            .keep_alive(KeepAlive::Os) // no timers, as the Go servers have none by default
            .client_request_timeout(Duration::ZERO)
            .disable_signals()
            .bind(address)?
            .run()
            .await
    })
}
