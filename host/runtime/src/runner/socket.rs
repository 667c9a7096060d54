//! The sockets between bridge and runner: the one part of the protocol that depends on the platform.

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

    /// Reads a socket, and keeps the sockets that are sent over it.
    pub struct Inbox {
        socket: Socket,
        received: VecDeque<OwnedFd>,
    }

    impl Inbox {
        pub fn new(socket: Socket) -> Self {
            Self { socket, received: VecDeque::new() }
        }

        pub fn take_socket(&mut self) -> Option<Socket> {
            self.received.pop_front().map(Socket::from)
        }
    }

    impl Read for Inbox {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
            let mut extras = RecvAncillaryBuffer::new(&mut space);
            let message = recvmsg(&self.socket, &mut [IoSliceMut::new(buffer)], &mut extras, RecvFlags::empty())?;
            for extra in extras.drain() {
                if let RecvAncillaryMessage::ScmRights(sockets) = extra {
                    self.received.extend(sockets);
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

        pub fn take_socket(&mut self) -> Option<Socket> {
            None
        }
    }

    impl Read for Inbox {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer)
        }
    }
}
