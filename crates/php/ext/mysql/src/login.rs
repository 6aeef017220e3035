//! Opening a connection, and proving who the user is.

use crate::connection::{Connection, Outcome, client_error, malformed};
use creole_heap::{Array, Str};
use creole_php_database::{Options, Tls, Wire};
use creole_php_support::list;
use mysql_common::auth::plugins::{AuthProc, ChallengeResponsePlugin, Context};
use mysql_common::collations::{Collation, CollationId};
use mysql_common::constants::CapabilityFlags as Can;
use mysql_common::io::{BufMutExt, ParseBuf};
use mysql_common::packets::{AuthPlugin, HandshakePacket};

const CHANGE_USER: u8 = 17;
const NONCE_LENGTH: usize = 20;
const NATIVE: &[u8] = b"mysql_native_password";
/// `utf8mb4_general_ci`, which every server knows.
const USUAL_COLLATION: u8 = 45;

const ALWAYS: Can = Can::CLIENT_LONG_PASSWORD
    .union(Can::CLIENT_LONG_FLAG)
    .union(Can::CLIENT_PROTOCOL_41)
    .union(Can::CLIENT_TRANSACTIONS)
    .union(Can::CLIENT_SECURE_CONNECTION)
    .union(Can::CLIENT_MULTI_RESULTS)
    .union(Can::CLIENT_PS_MULTI_RESULTS)
    .union(Can::CLIENT_PLUGIN_AUTH)
    .union(Can::CLIENT_SESSION_TRACK);

/// What a program may ask for.
const OPTIONAL: Can = Can::CLIENT_FOUND_ROWS
    .union(Can::CLIENT_NO_SCHEMA)
    .union(Can::CLIENT_LOCAL_FILES)
    .union(Can::CLIENT_IGNORE_SPACE)
    .union(Can::CLIENT_INTERACTIVE)
    .union(Can::CLIENT_SSL)
    .union(Can::CLIENT_MULTI_STATEMENTS)
    .union(Can::CLIENT_CAN_HANDLE_EXPIRED_PASSWORDS);

struct Secrets {
    password: Str,
    server_key: Str,
    nonce: Vec<u8>,
    is_local: bool,
    is_secure: bool,
}

impl Context for &Secrets {
    fn pass(&self) -> &[u8] {
        &self.password
    }

    fn is_ipc_transport(&self) -> bool {
        self.is_local
    }

    fn is_tls_transport(&self) -> bool {
        self.is_secure
    }

    fn scramble(&self) -> &[u8] {
        &self.nonce
    }

    fn server_key_pem(&self) -> Option<&[u8]> {
        Some(&self.server_key[..]).filter(|key| !key.is_empty())
    }
}

impl Secrets {
    fn method(&self, name: &[u8]) -> Outcome<AuthProc> {
        let plugin = AuthPlugin::from_bytes(name);
        let is_allowed = match plugin {
            AuthPlugin::MysqlNativePassword | AuthPlugin::CachingSha2Password | AuthPlugin::Sha256Password => true,
            AuthPlugin::MysqlClearPassword => self.is_local || self.is_secure,
            _ => false,
        };
        plugin
            .init()
            .ok()
            .filter(|_| is_allowed)
            .ok_or_else(|| client_error(2054, "The server requested authentication method unknown to the client"))
    }

    fn answer(&self, method: &mut AuthProc, challenge: &[u8]) -> Outcome<Option<Vec<u8>>> {
        let response = method.run(self, challenge).map_err(|error| client_error(2061, error.to_string()))?;
        Ok(response.data().map(Vec::from))
    }
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text.split(|&byte| byte == 0).next().unwrap_or_default(), &[0]].concat()
}

pub fn collation(id: u16) -> Collation<'static> {
    CollationId::from(id).into()
}

impl Connection {
    /// Gives the server's version, the connection's number and its collation.
    pub fn open(&mut self, options: &Options<'_>) -> Outcome<Array> {
        let (host, socket, patience) = (options.text("host"), options.text("socket"), options.seconds("timeout"));
        let wire = match socket.is_empty() {
            true => Wire::remote(&host.lossy(), options.number("port"), patience),
            false => Wire::local(&socket),
        };
        let unreachable = |error| client_error(2002, creole_io::describe(&error));
        let wire = wire.and_then(|wire| wire.set_patience(patience).map(|()| wire)).map_err(unreachable)?;
        self.wire = Some(wire);
        let greeting = self.read()?;
        // The parser takes the nonce's length, which lies 21 bytes after the version's end, to be small.
        let nonce_length = greeting.iter().position(|&byte| byte == 0).and_then(|end| greeting.get(end + 21));
        nonce_length.filter(|&&length| length < 0x80).ok_or_else(malformed)?;
        let greeting: HandshakePacket<'_> = ParseBuf(&greeting).parse(()).map_err(|_| malformed())?;
        let mut wanted = ALWAYS | (Can::from_bits_truncate(options.number("flags") as u32) & OPTIONAL);
        wanted.set(Can::CLIENT_CONNECT_WITH_DB, !options.text("database").is_empty());
        let agreed = wanted & (greeting.capabilities() | Can::CLIENT_LONG_PASSWORD);
        if wanted.contains(Can::CLIENT_SSL) && !agreed.contains(Can::CLIENT_SSL) {
            return Err(client_error(2026, "SSL connection error: the server does not support TLS"));
        }
        let is_known = CollationId::from(u16::from(greeting.default_collation())) != CollationId::UNKNOWN_COLLATION_ID;
        let id = if is_known { greeting.default_collation() } else { USUAL_COLLATION };
        (self.nonce, self.capabilities) = (greeting.nonce(), agreed.bits());
        self.charset = collation(id.into()).charset.into();
        let start = [&agreed.bits().to_le_bytes()[..], &(1u32 << 30).to_le_bytes(), &[id], &[0; 23]].concat();
        if agreed.contains(Can::CLIENT_SSL) {
            self.write(&start)?;
            let secured = self.wire.as_mut().map(|wire| wire.secure(&host.lossy(), &Tls::new(options))).transpose();
            secured.map_err(|error| client_error(2002, format!("Cannot connect to MySQL using SSL: {error}")))?;
        }
        let name = greeting.auth_plugin_name_ref().filter(|name| *name == b"caching_sha2_password").unwrap_or(NATIVE);
        self.log_in(options, name, |this, identity| {
            let database = if agreed.contains(Can::CLIENT_CONNECT_WITH_DB) {
                terminated(&options.text("database"))
            } else {
                Vec::new()
            };
            this.write(&[start, identity, database, terminated(name)].concat())
        })?;
        self.wire
            .as_ref()
            .map(|wire| wire.set_patience(options.seconds("readTimeout")))
            .transpose()
            .map_err(unreachable)?;
        Ok(list![Str::new(greeting.server_version_ref()), greeting.connection_id(), i64::from(id)])
    }

    /// Starts a new session, with this collation.
    pub fn change_user(&mut self, options: &Options<'_>) -> Outcome<()> {
        let id = options.number("collation") as u16;
        self.log_in(options, NATIVE, |this, identity| {
            let database = terminated(&options.text("database"));
            this.command(CHANGE_USER, &[identity, database, id.to_le_bytes().into(), terminated(NATIVE)].concat())
        })?;
        self.charset = collation(id).charset.into();
        Ok(())
    }

    /// `introduce` sends the user's name and first answer. The server may then ask for more, or for another method.
    fn log_in(
        &mut self,
        options: &Options<'_>,
        name: &[u8],
        introduce: impl FnOnce(&mut Self, Vec<u8>) -> Outcome<()>,
    ) -> Outcome<()> {
        let (is_local, is_secure) = self.wire.as_ref().map_or((false, false), |wire| (wire.is_local, wire.is_secure));
        let (password, server_key) = (options.text("password"), options.text("serverKey"));
        let mut secrets = Secrets { password, server_key, nonce: self.nonce.clone(), is_local, is_secure };
        secrets.nonce.resize(NONCE_LENGTH, 0);
        let (mut method, mut identity) = (secrets.method(name)?, terminated(&options.text("user")));
        identity.put_u8_str(&secrets.answer(&mut method, &secrets.nonce)?.unwrap_or_default());
        introduce(self, identity)?;
        loop {
            let packet = self.read()?;
            let answer = match &packet[..] {
                [0, ..] => return self.accept(&packet),
                [0xfe, request @ ..] => {
                    let mut request = ParseBuf(request);
                    let name = request.eat_null_str();
                    secrets.nonce = request.eat_all().into();
                    secrets.nonce.resize(NONCE_LENGTH, 0);
                    self.nonce.clone_from(&secrets.nonce);
                    method = secrets.method(name).map_err(|error| self.lose(error))?;
                    secrets.answer(&mut method, &secrets.nonce).map(|answer| Some(answer.unwrap_or_default()))
                }
                [1, challenge @ ..] | challenge => secrets.answer(&mut method, challenge),
            };
            answer.map_err(|error| self.lose(error))?.map(|answer| self.write(&answer)).transpose()?;
        }
    }
}
