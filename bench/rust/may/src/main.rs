//! The hello and techempower programs on may_minihttp. Its argument is the address to listen on.

use std::{env, io};

use bytes::BufMut;
use may_minihttp::{HttpService, HttpServiceFactory, Request, Response};

const HELLO: &str = "Hello, World!";

#[derive(serde::Serialize)]
struct Message {
    message: &'static str,
}

struct Service;

impl HttpService for Service {
    fn call(&mut self, request: Request, response: &mut Response) -> io::Result<()> {
        match request.path() {
            "/hello" | "/plaintext" => response.header("Content-Type: text/plain; charset=utf-8").body(HELLO),
            "/json" => {
                response.header("Content-Type: application/json");
                serde_json::to_writer(response.body_mut().writer(), &Message { message: HELLO })?;
            }
            _ => {
                response.status_code(404, "Not Found");
            }
        }
        Ok(())
    }
}

// A factory, unlike HttpServer, keeps each connection on one worker.
impl HttpServiceFactory for Service {
    type Service = Service;

    fn new_service(&self, _id: usize) -> Service {
        Service
    }
}

fn main() -> io::Result<()> {
    let address = env::args().nth(1).expect("the address to listen on");
    may::config().set_workers(1);
    Service.start(address)?.wait();
    Ok(())
}
