//! PHP's `sockets` extension.

mod connections;
mod constants;
mod options;
mod transfer;

use creole_heap::{Locked, Str, Trace, Untraced, Value};
use creole_io::describe;
use creole_php_runtime::{Library, errors, local};
use creole_php_support::opaque::{self, Handle, Opaque};
use creole_php_support::{Path, assign, value_error, warning};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use socket2::{Domain, SockAddr, Socket};
use std::cell::{Cell, RefCell};
use std::io;
use std::net::ToSocketAddrs;
use std::rc::Rc;

pub static LIBRARY: Library = Library {
    name: "sockets",
    functions: &[
        Functions::BUILTINS,
        connections::Functions::BUILTINS,
        options::Functions::BUILTINS,
        transfer::Functions::BUILTINS,
    ],
    constant: constants::constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[opaque::class::<State>()],
    ..Library::EMPTY
};

/// PHP's number for a name that cannot be found.
const UNKNOWN_HOST: i64 = -10001;

#[derive(Default, Trace)]
struct State {
    socket: Untraced<RefCell<Option<Rc<Socket>>>>,
    error: Cell<i64>,
    /// The stream that it came from or has become, which closes with it.
    stream: Locked<Option<Value>>,
}

impl Opaque for State {
    const CLASS: &'static str = "Socket";
}

#[derive(Default)]
struct LastError(i64);

fn object(cx: &mut Cx, socket: Socket) -> Handle<State> {
    Handle::new(cx, State { socket: Untraced(RefCell::new(Some(Rc::new(socket)))), ..State::default() })
}

fn words(number: i64) -> String {
    if number == UNKNOWN_HOST { "Unknown host".into() } else { describe(&io::Error::from_raw_os_error(number as i32)) }
}

/// Keeps a failure's number, and warns unless it only means "not yet".
fn report(cx: &mut Cx, state: Option<&State>, action: &str, number: i64) -> Result<()> {
    local::<LastError>(cx).0 = number;
    state.inspect(|state| state.error.set(number));
    if matches!(number, constants::SOCKET_EAGAIN | constants::SOCKET_EINPROGRESS) {
        return Ok(());
    }
    warning(cx, format!("{action} [{number}]: {}", words(number)))
}

fn checked<T>(cx: &mut Cx, state: Option<&State>, action: &str, outcome: io::Result<T>) -> Result<Option<T>> {
    let number = |error: io::Error| error.raw_os_error().map_or(constants::SOCKET_EINVAL, i64::from);
    outcome.map(Some).or_else(|error| report(cx, state, action, number(error)).map(|()| None))
}

/// A parameter that is a socket which has not been closed.
struct Open {
    state: Handle<State>,
    socket: Rc<Socket>,
}

impl FromArg<'_> for Open {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let state = Handle::<State>::from_arg(cx, value, index)?;
        let socket = state.socket.borrow().clone();
        Ok(Self {
            socket: socket.ok_or_else(|| errors::argument_error(cx, "Error", index, "has already been closed"))?,
            state,
        })
    }
}

impl Open {
    fn attempt<T>(&self, cx: &mut Cx, action: &str, work: impl FnOnce(&Socket) -> io::Result<T>) -> Result<Option<T>> {
        drop(cx.output.flush());
        checked(cx, Some(&self.state), action, work(&self.socket))
    }

    /// The address in the argument with this index, and the port in the next.
    fn address(&self, cx: &mut Cx, name: &Str, port: Option<i64>, index: usize) -> Result<Option<SockAddr>> {
        let domain = self.socket.domain().unwrap_or(Domain::UNIX);
        if domain == Domain::UNIX {
            return SockAddr::unix(Path(name.clone()))
                .map(Some)
                .map_err(|_| value_error(cx, index, "must be less than 108"));
        }
        let family = if domain == Domain::IPV4 { "AF_INET" } else { "AF_INET6" };
        let port = port
            .ok_or_else(|| value_error(cx, index + 1, &format!("cannot be null when the socket type is {family}")))?;
        let port = u16::try_from(port).map_err(|_| value_error(cx, index + 1, "must be between 0 and 65535"))?;
        let mut all = (&*name.lossy(), port).to_socket_addrs().into_iter().flatten().map(SockAddr::from);
        match all.find(|address| address.domain() == domain) {
            None => report(cx, Some(&self.state), "Host lookup failed", UNKNOWN_HOST).map(|()| None),
            found => Ok(found),
        }
    }
}

fn assign_address(cx: &mut Cx, place: &SockAddr, address: &Reference, port: Option<&Reference>) {
    let path = place.as_pathname().map(|path| Str::new(path.as_os_str().as_encoded_bytes()));
    let path = path.or_else(|| place.as_abstract_namespace().map(|name| [b"\0", name].concat().into()));
    assign(cx, Some(address), place.as_socket().map(|it| it.ip().to_string().into()).or(path).unwrap_or_default());
    place.as_socket().into_iter().for_each(|it| assign(cx, port, i64::from(it.port())));
}

#[builtins]
impl Functions {
    fn socket_strerror(cx: &mut Cx, error_code: i64) -> Result<String> {
        let complaint = format!("must be between {} and {}", i32::MIN, i32::MAX);
        i32::try_from(error_code).map(|_| words(error_code)).map_err(|_| value_error(cx, 0, &complaint))
    }

    fn socket_last_error(cx: &mut Cx, socket: Option<Open>) -> i64 {
        socket.map_or(local::<LastError>(cx).0, |it| it.state.error.get())
    }

    fn socket_clear_error(cx: &mut Cx, socket: Option<Open>) {
        socket.map_or_else(|| local::<LastError>(cx).0 = 0, |it| it.state.error.set(0))
    }
}
