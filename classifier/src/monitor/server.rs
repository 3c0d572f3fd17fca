//! Answers every HTTP request on a port with the latest metrics.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

/// Each further connection closes the oldest, so idle ones can neither pile up nor keep a scraper out.
const MOST_CONNECTIONS: usize = 32;
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: u64 = 64 << 10;

/// The text that is served.
pub(super) type Latest = Arc<Mutex<String>>;

pub(super) fn serve(address: SocketAddr) -> Result<Latest> {
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    eprintln!(
        "Serving metrics at http://{}/metrics",
        listener.local_addr()?
    );
    let latest = Latest::default();
    let served = Arc::clone(&latest);
    thread::spawn(move || {
        let mut open: VecDeque<Weak<TcpStream>> = VecDeque::new();
        for connection in listener.incoming() {
            let Ok(connection) = connection.map(Arc::new) else {
                // Such as no free file descriptor, which passes.
                thread::sleep(Duration::from_millis(100));
                continue;
            };
            open.retain(|other| other.strong_count() > 0);
            open.push_back(Arc::downgrade(&connection));
            let oldest = (open.len() > MOST_CONNECTIONS).then(|| open.pop_front()?.upgrade());
            let served = Arc::clone(&served);
            // A client that hangs up, or that no thread can be found for, is no concern of the others.
            let _ = oldest
                .flatten()
                .map(|oldest| oldest.shutdown(Shutdown::Both));
            let _ = thread::Builder::new().spawn(move || answer(&connection, &served));
        }
    });
    Ok(latest)
}

fn answer(mut connection: &TcpStream, latest: &Latest) -> io::Result<()> {
    connection.set_read_timeout(Some(PATIENCE))?;
    connection.set_write_timeout(Some(PATIENCE))?;
    for line in BufReader::new(connection.take(MAX_REQUEST_BYTES)).lines() {
        if line?.is_empty() {
            let text = latest
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone();
            let response = format!(
                "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\n\
                 Connection: close\r\n\r\n{text}",
                text.len()
            );
            return connection.write_all(response.as_bytes());
        }
    }
    Ok(())
}
