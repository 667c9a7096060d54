//! Lets the two ends of a channel take turns on one core.
//!
//! A pipe wakes its reader on an idle core, which costs more than the rest of a small call. The one way that Linux offers
//! to wake a thread on the caller's own core is seccomp's user notification: this thread makes a system call that its
//! filter holds until the bridge replies. A signal can make either end wake for nothing, or see a pass twice.

pub(super) use platform::Baton;

#[cfg(target_os = "linux")]
mod platform {
    use std::ffi::CStr;
    use std::fs::File;
    use std::io::{self, IoSlice};
    use std::mem::{self, MaybeUninit, offset_of};
    use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};

    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, c_ulong, seccomp_data, sock_filter};
    use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

    /// On older kernels, the bridge could wait for ever for a runner that has died.
    const OLDEST_KERNEL: [u32; 2] = [6, 12];
    /// The call that is held. Containers and service managers all allow it.
    const HELD_CALL: c_long = libc::SYS_getppid;
    /// As its first argument, this tells our call from a library's.
    const MARK: c_ulong = c_ulong::from_ne_bytes([0xba; size_of::<c_ulong>()]);
    /// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`
    const WAKE_ON_THIS_CORE: c_ulong = 1;

    /// For the thread that offered it, and no other.
    #[derive(Clone, Copy)]
    pub struct Baton(());

    impl Baton {
        /// Sends one byte over `socket`. If this system can, the bridge's end goes with it, and `pipes` stop blocking.
        pub fn offer(socket: File, pipes: [&File; 2]) -> io::Result<Option<Self>> {
            let listener = (kernel_version() >= OLDEST_KERNEL).then(listener).flatten();
            pipes.into_iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, listener.is_some()))?;
            let attached = listener.as_ref().map(|listener| [listener.as_fd()]);
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut extras = SendAncillaryBuffer::new(&mut space);
            if let Some(attached) = &attached {
                extras.push(SendAncillaryMessage::ScmRights(attached));
            }
            sendmsg(socket, &[IoSlice::new(&[0])], &mut extras, SendFlags::empty())?;
            Ok(listener.is_some().then_some(Self(())))
        }

        /// Wakes the bridge, and sleeps until it passes the baton back. It sees `flag`. Fails once it has gone.
        pub fn pass(self, flag: bool) -> io::Result<()> {
            // SAFETY: the call touches no memory.
            let outcome = unsafe { libc::syscall(HELD_CALL, MARK, -c_long::from(flag)) };
            if outcome < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        }
    }

    fn kernel_version() -> [u32; 2] {
        // SAFETY: `utsname` is arrays of bytes, in each of which `uname` leaves a string that ends.
        let release = unsafe {
            let mut system = mem::zeroed();
            libc::uname(&mut system);
            CStr::from_ptr(system.release.as_ptr()).to_string_lossy().into_owned()
        };
        let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().unwrap_or(0));
        [(); 2].map(|()| numbers.next().unwrap_or(0))
    }

    /// Filters this thread's calls. A sandbox around Hermes may refuse that.
    fn listener() -> Option<OwnedFd> {
        let step = |code: u32, k: u32, skip: u8| sock_filter { code: code as u16, k, jt: 0, jf: skip };
        let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
        let unless_equal = |value: u32, skip: u8| step(BPF_JMP | BPF_JEQ, value, skip);
        let mut steps = [
            load(offset_of!(seccomp_data, nr)),
            unless_equal(HELD_CALL as u32, 3),
            load(offset_of!(seccomp_data, args)),
            unless_equal(MARK as u32, 1),
            step(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0),
            step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        let (operation, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        // SAFETY: the kernel copies `filter`, and gives a new descriptor that nothing else owns.
        unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1 as c_ulong, 0 as c_ulong, 0 as c_ulong, 0 as c_ulong);
            let descriptor = libc::syscall(libc::SYS_seccomp, operation, flags, &filter);
            let listener = (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor as i32))?;
            let outcome = libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, WAKE_ON_THIS_CORE);
            (outcome == 0).then_some(listener)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::fs::File;
    use std::io::{self, Write};

    #[derive(Clone, Copy)]
    pub enum Baton {}

    impl Baton {
        pub fn offer(mut socket: File, _: [&File; 2]) -> io::Result<Option<Self>> {
            socket.write_all(&[0]).map(|()| None)
        }

        pub fn pass(self, _: bool) -> io::Result<()> {
            match self {}
        }
    }
}
