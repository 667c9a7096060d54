//! The control socket, over which the bridge hands the runner its pipes: the one part that depends on the platform.

pub(super) use platform::{Inbox, Socket, standard_input};

#[cfg(unix)]
mod platform {
    use std::collections::VecDeque;
    use std::io::{self, IoSliceMut, Read};
    use std::mem::MaybeUninit;
    use std::os::fd::{AsFd, OwnedFd};
    pub use std::os::unix::net::UnixStream as Socket;

    use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

    pub fn standard_input() -> io::Result<Socket> {
        let socket = Socket::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.local_addr().map(|_| socket)
    }

    /// Reads a socket, and keeps the pipes that are sent over it.
    pub struct Inbox {
        socket: Socket,
        received: VecDeque<OwnedFd>,
    }

    impl Inbox {
        pub fn new(socket: Socket) -> Self {
            Self { socket, received: VecDeque::new() }
        }

        pub fn take_pipe(&mut self) -> Option<std::fs::File> {
            self.received.pop_front().map(Into::into)
        }
    }

    impl Read for Inbox {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
            let mut extras = RecvAncillaryBuffer::new(&mut space);
            let message = recvmsg(&self.socket, &mut [IoSliceMut::new(buffer)], &mut extras, RecvFlags::empty())?;
            for extra in extras.drain() {
                if let RecvAncillaryMessage::ScmRights(pipes) = extra {
                    self.received.extend(pipes);
                }
            }
            Ok(message.bytes)
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::io::{self, Read};
    pub use std::net::TcpStream as Socket;

    pub fn standard_input() -> io::Result<Socket> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the runner needs Unix sockets; on Windows, use WSL"))
    }

    pub struct Inbox(Socket);

    impl Inbox {
        pub fn new(socket: Socket) -> Self {
            Self(socket)
        }

        pub fn take_pipe(&mut self) -> Option<std::fs::File> {
            None
        }
    }

    impl Read for Inbox {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer)
        }
    }
}
