//! The options of sockets.

use crate::Open;
use crate::constants::*;
use creole_heap::Value;
use creole_php_runtime::{arrays, convert, errors};
use creole_php_support::{OrFalse, element, record, value_error};
use creole_vm::{Cx, Result, builtins};
use rustix::io::Errno;
use rustix::net::sockopt;
use socket2::Socket;
use std::io;
use std::time::Duration;

fn get(socket: &Socket, level: i64, option: i64) -> io::Result<Value> {
    let flag = |is_on: bool| Value::int(is_on.into());
    let time = |it: Option<Duration>| {
        let it = it.unwrap_or_default();
        record! {"sec" => it.as_secs() as i64, "usec" => it.subsec_micros()}.into()
    };
    Ok(match (level, option) {
        (SOL_SOCKET, SO_REUSEADDR) => flag(socket.reuse_address()?),
        (SOL_SOCKET, SO_REUSEPORT) => flag(socket.reuse_port()?),
        (SOL_SOCKET, SO_KEEPALIVE) => flag(socket.keepalive()?),
        (SOL_SOCKET, SO_BROADCAST) => flag(socket.broadcast()?),
        (SOL_SOCKET, SO_OOBINLINE) => flag(socket.out_of_band_inline()?),
        (SOL_SOCKET, SO_SNDBUF) => socket.send_buffer_size()?.into(),
        (SOL_SOCKET, SO_RCVBUF) => socket.recv_buffer_size()?.into(),
        (SOL_SOCKET, SO_SNDTIMEO) => time(socket.write_timeout()?),
        (SOL_SOCKET, SO_RCVTIMEO) => time(socket.read_timeout()?),
        (SOL_SOCKET, SO_TYPE) => i32::from(socket.r#type()?).into(),
        (SOL_SOCKET, SO_ERROR) => socket.take_error()?.and_then(|it| it.raw_os_error()).unwrap_or(0).into(),
        (SOL_SOCKET, SO_LINGER) => {
            let time = socket.linger()?;
            record! {"l_onoff" => flag(time.is_some()), "l_linger" => time.unwrap_or_default().as_secs() as i64}.into()
        }
        (SOL_TCP, TCP_NODELAY) => flag(socket.tcp_nodelay()?),
        (SOL_TCP, TCP_KEEPIDLE) => Value::int(sockopt::tcp_keepidle(socket)?.as_secs() as i64),
        (SOL_TCP, TCP_KEEPINTVL) => Value::int(sockopt::tcp_keepintvl(socket)?.as_secs() as i64),
        (SOL_TCP, TCP_KEEPCNT) => sockopt::tcp_keepcnt(socket)?.into(),
        (IPPROTO_IP, IP_MULTICAST_TTL) => socket.multicast_ttl_v4()?.into(),
        (IPPROTO_IP, IP_MULTICAST_LOOP) => flag(socket.multicast_loop_v4()?),
        (IPPROTO_IPV6, IPV6_V6ONLY) => flag(socket.only_v6()?),
        (IPPROTO_IPV6, IPV6_UNICAST_HOPS) => socket.unicast_hops_v6()?.into(),
        (IPPROTO_IPV6, IPV6_MULTICAST_HOPS) => socket.multicast_hops_v6()?.into(),
        (IPPROTO_IPV6, IPV6_MULTICAST_LOOP) => flag(socket.multicast_loop_v6()?),
        _ => return Err(Errno::NOPROTOOPT.into()),
    })
}

/// The value is one number, or the two of an array.
fn set(socket: &Socket, level: i64, option: i64, [number, second]: [u32; 2]) -> io::Result<()> {
    let (is_on, seconds) = (number != 0, Duration::from_secs(number.into()));
    let time = Some(seconds + Duration::from_micros(second.into())).filter(|it| !it.is_zero());
    match (level, option) {
        (SOL_SOCKET, SO_REUSEADDR) => socket.set_reuse_address(is_on),
        (SOL_SOCKET, SO_REUSEPORT) => socket.set_reuse_port(is_on),
        (SOL_SOCKET, SO_KEEPALIVE) => socket.set_keepalive(is_on),
        (SOL_SOCKET, SO_BROADCAST) => socket.set_broadcast(is_on),
        (SOL_SOCKET, SO_OOBINLINE) => socket.set_out_of_band_inline(is_on),
        (SOL_SOCKET, SO_SNDBUF) => socket.set_send_buffer_size(number as usize),
        (SOL_SOCKET, SO_RCVBUF) => socket.set_recv_buffer_size(number as usize),
        (SOL_SOCKET, SO_SNDTIMEO) => socket.set_write_timeout(time),
        (SOL_SOCKET, SO_RCVTIMEO) => socket.set_read_timeout(time),
        (SOL_SOCKET, SO_LINGER) => socket.set_linger(is_on.then(|| Duration::from_secs(second.into()))),
        (SOL_TCP, TCP_NODELAY) => socket.set_tcp_nodelay(is_on),
        (SOL_TCP, TCP_KEEPIDLE) => Ok(sockopt::set_tcp_keepidle(socket, seconds)?),
        (SOL_TCP, TCP_KEEPINTVL) => Ok(sockopt::set_tcp_keepintvl(socket, seconds)?),
        (SOL_TCP, TCP_KEEPCNT) => Ok(sockopt::set_tcp_keepcnt(socket, number)?),
        (IPPROTO_IP, IP_MULTICAST_TTL) => socket.set_multicast_ttl_v4(number),
        (IPPROTO_IP, IP_MULTICAST_LOOP) => socket.set_multicast_loop_v4(is_on),
        (IPPROTO_IPV6, IPV6_V6ONLY) => socket.set_only_v6(is_on),
        (IPPROTO_IPV6, IPV6_UNICAST_HOPS) => socket.set_unicast_hops_v6(number),
        (IPPROTO_IPV6, IPV6_MULTICAST_HOPS) => socket.set_multicast_hops_v6(number),
        (IPPROTO_IPV6, IPV6_MULTICAST_LOOP) => socket.set_multicast_loop_v6(is_on),
        _ => Err(Errno::NOPROTOOPT.into()),
    }
}

fn numbers(cx: &mut Cx, level: i64, option: i64, value: &Value) -> Result<[u32; 2]> {
    let (name, keys) = match (level, option) {
        (SOL_SOCKET, SO_LINGER) => ("SO_LINGER", ["l_onoff", "l_linger"]),
        (SOL_SOCKET, SO_RCVTIMEO) => ("SO_RCVTIMEO", ["sec", "usec"]),
        (SOL_SOCKET, SO_SNDTIMEO) => ("SO_SNDTIMEO", ["sec", "usec"]),
        _ => return Ok([convert::to_int(cx, value)? as u32, 0]),
    };
    let Some(given) = arrays::as_array(cx, value)? else {
        let complaint =
            format!("must be of type array when argument #3 ($option) is {name}, {} given", convert::value_name(value));
        return Err(errors::argument_error(cx, "TypeError", 3, &complaint));
    };
    let mut number = |key| {
        let own = element(cx, &given, key).ok_or_else(|| value_error(cx, 3, &format!("must have key \"{key}\"")))?;
        let complaint = format!("\"{key}\" must be between 0 and {}", u32::MAX);
        convert::to_int(cx, &own)?.try_into().map_err(|_| value_error(cx, 3, &complaint))
    };
    Ok([number(keys[0])?, number(keys[1])?])
}

#[builtins]
impl Functions {
    #[name("socket_get_option")]
    #[name("socket_getopt")]
    fn socket_get_option(cx: &mut Cx, socket: Open, level: i64, option: i64) -> Result<Value> {
        Ok(socket.attempt(cx, "Unable to retrieve socket option", |it| get(it, level, option))?.or_false())
    }

    #[name("socket_set_option")]
    #[name("socket_setopt")]
    fn socket_set_option(cx: &mut Cx, socket: Open, level: i64, option: i64, value: &Value) -> Result<bool> {
        const ACTION: &str = "Unable to set socket option";
        if (level, option) == (SOL_SOCKET, SO_BINDTODEVICE) {
            let name = convert::to_string(cx, value)?;
            return Ok(socket.attempt(cx, ACTION, |it| it.bind_device(Some(&name)))?.is_some());
        }
        let numbers = numbers(cx, level, option, value)?;
        Ok(socket.attempt(cx, ACTION, |it| set(it, level, option, numbers))?.is_some())
    }

    fn socket_set_nonblock(cx: &mut Cx, socket: Open) -> Result<bool> {
        Ok(socket.attempt(cx, "unable to set nonblocking mode", |it| it.set_nonblocking(true))?.is_some())
    }

    fn socket_set_block(cx: &mut Cx, socket: Open) -> Result<bool> {
        Ok(socket.attempt(cx, "unable to set blocking mode", |it| it.set_nonblocking(false))?.is_some())
    }
}
