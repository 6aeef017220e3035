//! Reading, writing, and waiting for either.

use crate::constants::*;
use crate::{Open, State, assign_address, checked};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{arrays, convert, errors, throw};
use creole_php_support::opaque::Handle;
use creole_php_support::{FALSE, OrFalse, assign, resolved, size, type_error};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use socket2::Socket;
use std::io;

fn receive(socket: &Socket, most: usize, flags: i64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; most];
    let (count, _) = rustix::net::recv(socket, &mut bytes[..], RecvFlags::from_bits_retain(flags as u32))?;
    bytes.truncate(count);
    Ok(bytes)
}

/// Up to and with a line's ending, a byte at a time so as to take no more.
fn receive_line(socket: &Socket, most: usize) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while line.len() < most && !matches!(line.last(), Some(b'\n' | b'\r')) {
        match receive(socket, 1, 0) {
            Ok(byte) if !byte.is_empty() => line.extend(byte),
            _ if !line.is_empty() => break,
            outcome => return outcome.and(Err(Errno::CONNRESET.into())),
        }
    }
    Ok(line)
}

/// The length of a read, unless it is not positive.
fn room(cx: &mut Cx, length: i64) -> Result<Option<usize>> {
    (length > 0).then(|| cx.reserve(length as usize, 1).map(|()| length as usize)).transpose()
}

fn start<'a>(cx: &mut Cx, data: &'a [u8], length: i64) -> Result<&'a [u8]> {
    Ok(&data[..size(cx, 2, length)?.min(data.len())])
}

#[builtins]
impl Functions {
    fn socket_read(cx: &mut Cx, socket: Open, length: i64, #[default(PHP_BINARY_READ)] mode: i64) -> Result<Value> {
        let Some(most) = room(cx, length)? else { return Ok(FALSE) };
        let read = |it: &Socket| if mode == PHP_NORMAL_READ { receive_line(it, most) } else { receive(it, most, 0) };
        Ok(socket.attempt(cx, "unable to read from socket", read)?.map(Str::from).or_false())
    }

    fn socket_recv(cx: &mut Cx, socket: Open, data: Reference, length: i64, flags: i64) -> Result<Value> {
        let Some(most) = room(cx, length)? else { return Ok(FALSE) };
        let bytes = socket.attempt(cx, "unable to read from socket", |it| receive(it, most, flags))?;
        assign(cx, Some(&data), bytes.as_deref().filter(|it| !it.is_empty()).map(Str::new));
        Ok(bytes.map(|it| it.len()).or_false())
    }

    fn socket_recvfrom(
        cx: &mut Cx,
        socket: Open,
        data: Reference,
        length: i64,
        flags: i64,
        address: Reference,
        port: Option<Reference>,
    ) -> Result<Value> {
        let Some(most) = room(cx, length)? else { return Ok(FALSE) };
        if port.is_none() && socket.socket.local_addr().is_ok_and(|it| !it.is_unix()) {
            throw!(cx, "ArgumentCountError", "Wrong parameter count for socket_recvfrom()");
        }
        let read = |it: &Socket| {
            let (_, sender) = it.recv_from_with_flags(&mut [], (flags | MSG_PEEK) as i32)?;
            Ok((sender, receive(it, most, flags)?))
        };
        let Some((sender, bytes)) = socket.attempt(cx, "Unable to recvfrom", read)? else { return Ok(FALSE) };
        assign(cx, Some(&data), Str::new(&bytes));
        assign_address(cx, &sender, &address, port.as_ref());
        Ok(bytes.len().into())
    }

    fn socket_write(cx: &mut Cx, socket: Open, data: Str, length: Option<i64>) -> Result<Value> {
        Self::socket_send(cx, socket, data, length.unwrap_or(i64::MAX), 0)
    }

    fn socket_send(cx: &mut Cx, socket: Open, data: Str, length: i64, flags: i64) -> Result<Value> {
        let (bytes, flags) = (start(cx, &data, length)?, (flags | MSG_NOSIGNAL) as i32);
        Ok(socket.attempt(cx, "unable to write to socket", |it| it.send_with_flags(bytes, flags))?.or_false())
    }

    fn socket_sendto(
        cx: &mut Cx,
        socket: Open,
        data: Str,
        length: i64,
        flags: i64,
        address: Str,
        port: Option<i64>,
    ) -> Result<Value> {
        let (bytes, flags) = (start(cx, &data, length)?, (flags | MSG_NOSIGNAL) as i32);
        let Some(place) = socket.address(cx, &address, port, 4)? else { return Ok(FALSE) };
        Ok(socket
            .attempt(cx, "Unable to write to socket", |it| it.send_to_with_flags(bytes, &place, flags))?
            .or_false())
    }

    fn socket_select(
        cx: &mut Cx,
        read: Reference,
        write: Reference,
        except: Reference,
        seconds: Option<i64>,
        #[default(0)] microseconds: i64,
    ) -> Result<Value> {
        let (sets, mut all) = ([read, write, except], Vec::new());
        for (set, given) in
            sets.iter().map(|set| set.0.get(cx).clone()).enumerate().filter(|it| !it.1.is_null()).collect::<Vec<_>>()
        {
            for (key, value) in
                arrays::as_array(cx, &given)?.ok_or_else(|| type_error(cx, set, "?array", &given))?.iter()
            {
                let value = resolved(cx, value);
                if Handle::<State>::of(&value).is_none() {
                    let complaint =
                        format!("must only have elements of type Socket, {} given", convert::value_name(&value));
                    return Err(errors::argument_error(cx, "TypeError", set, &complaint));
                }
                all.push((set, key.to_owned(), Open::from_arg(cx, &value, set)?));
            }
        }
        if all.is_empty() {
            throw!(cx, "ValueError", "socket_select(): At least one array argument must be passed");
        }
        let events = [PollFlags::IN, PollFlags::OUT, PollFlags::PRI];
        let mut polled = Vec::from_iter(all.iter().map(|(set, _, open)| PollFd::new(&*open.socket, events[*set])));
        let wait = seconds.map(|it| Timespec {
            tv_sec: it.saturating_add(microseconds / 1_000_000),
            tv_nsec: microseconds % 1_000_000 * 1000,
        });
        drop(cx.output.flush());
        if checked(cx, None, "Unable to select", rustix::event::poll(&mut polled, wait.as_ref()).map_err(Into::into))?
            .is_none()
        {
            return Ok(FALSE);
        }
        let mut ready = [(); 3].map(|()| Array::new());
        for ((set, key, open), polled) in all.iter().zip(&polled) {
            if polled.revents().intersects(if *set == 2 { PollFlags::PRI } else { PollFlags::all() }) {
                ready[*set].insert(key, open.state.value());
            }
        }
        let count: usize = ready.iter().map(Array::len).sum();
        sets.iter()
            .zip(ready)
            .for_each(|(set, ready)| assign(cx, Some(set).filter(|set| !set.0.get(cx).is_null()), ready));
        Ok(count.into())
    }
}
