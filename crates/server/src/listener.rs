//! A socket that accepts connections, by TCP or by a path.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};

const BACKLOG: i32 = 4096;

pub trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

pub struct Connection {
    pub stream: Box<dyn Stream>,
    /// Ours and the client's, for TCP.
    pub ends: Option<[SocketAddr; 2]>,
}

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

impl Listener {
    async fn try_bind(address: &str, patience: Duration) -> io::Result<Self> {
        let Some(path) = address.strip_prefix("unix:").map(Path::new) else {
            let listener = TcpListener::bind(address).await?;
            // Connections inherit these. The last ends one whose client takes nothing.
            let socket = socket2::SockRef::from(&listener);
            socket.listen(BACKLOG)?;
            socket.set_tcp_nodelay(true)?;
            socket.set_tcp_user_timeout(Some(patience))?;
            return Ok(Self::Tcp(listener));
        };
        let is_left_over = path.symlink_metadata().is_ok_and(|it| it.file_type().is_socket())
            && std::os::unix::net::UnixStream::connect(path).is_err_and(|it| it.kind() == ErrorKind::ConnectionRefused);
        is_left_over.then(|| std::fs::remove_file(path)).transpose()?;
        let listener = Self::Unix(UnixListener::bind(path)?, path.into());
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o666)).map(|()| listener)
    }

    pub async fn bind(address: &str, patience: Duration) -> io::Result<Self> {
        Self::try_bind(address, patience)
            .await
            .map_err(|error| io::Error::other(format!("cannot listen on {address}: {error}")))
    }

    /// With the port that the system has chosen, if that was 0.
    pub fn address(&self) -> io::Result<String> {
        match self {
            Self::Tcp(listener) => listener.local_addr().map(|address| address.to_string()),
            Self::Unix(_, path) => Ok(format!("unix:{}", path.display())),
        }
    }

    async fn try_accept(&self) -> io::Result<Connection> {
        Ok(match self {
            Self::Tcp(listener) => {
                let (stream, client) = listener.accept().await?;
                Connection { ends: Some([stream.local_addr()?, client]), stream: Box::new(stream) }
            }
            Self::Unix(listener, _) => Connection { stream: Box::new(listener.accept().await?.0), ends: None },
        })
    }

    pub async fn accept(&self) -> Connection {
        loop {
            match self.try_accept().await {
                Ok(connection) => return connection,
                // Most likely there are no descriptors, until some connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            drop(std::fs::remove_file(path));
        }
    }
}
