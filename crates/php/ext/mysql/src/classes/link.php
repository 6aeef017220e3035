<?php

/** A connection to a MySQL or MariaDB server. */
final class __Mysql
{
    const CLIENT = 'mysqlnd ' . PHP_VERSION;
    const SELECT_DATABASE = 2, QUERY = 3, REFRESH = 7, STATISTICS = 9, DEBUG = 13, PING = 14, LONG_DATA = 24,
        RESET_STATEMENT = 26, SET_OPTION = 27;
    const LOCAL_FILES = 128, MULTI_STATEMENTS = 65536;
    private const SOCKETS = ['/run/mysqld/mysqld.sock', '/var/lib/mysql/mysql.sock'];

    public string $version;
    public string $hostInfo;
    public int $id;
    public int $collation;
    /** The rows that the last statement changed or gave; -1 if that is not known. */
    public int|string $affected = 0;
    public bool $sendsFiles = false;
    public ?string $fileDirectory = null;

    public function connect(string $host, int $port, string $socket, array $options): void
    {
        $isLocal = $host === '' || strcasecmp($host, 'localhost') === 0;
        $options['socket'] = $isLocal ? ($socket ?: array_find(self::SOCKETS, fn ($path) => @file_exists($path)) ?? '/tmp/mysql.sock') : '';
        if (preg_match('/^([^:]+|\[.+\]):(\d+)$/', $host, $parts)) [$host, $port] = [$parts[1], (int) $parts[2]];
        $options['flags'] &= ~self::LOCAL_FILES;
        if ($this->sendsFiles || $this->fileDirectory !== null) $options['flags'] |= self::LOCAL_FILES;
        if (array_any(['key', 'certificate', 'ca', 'caPath', 'cipher'], fn (string $name) => !empty($options[$name]))) {
            $options['flags'] |= MYSQLI_CLIENT_SSL;
            $options['checksChain'] ??= true;
        }
        $options['checksName'] = $options['checksChain'] ?? false;
        $options += ['host' => $isLocal ? 'localhost' : $host, 'port' => $port ?: 3306, 'readTimeout' => (int) ini_get('mysqlnd.net_read_timeout')];
        [$version, $this->id, $this->collation] = $this->open($options + ['timeout' => (int) ini_get('default_socket_timeout')]);
        // MariaDB poses as an old MySQL for the sake of replication.
        $this->version = str_starts_with($version, '5.5.5-') ? substr($version, 6) : $version;
        $this->hostInfo = $isLocal ? 'Localhost via UNIX socket' : "$host via TCP/IP";
        if (isset($options['charset']) && $options['charset'] !== $this->charset()) $this->setCharset($options['charset']);
        foreach ($options['commands'] ?? [] as $sql) $this->run($sql);
    }

    public function charset(): string { return str_replace('utf8mb3', 'utf8', self::collation($this->collation)[0]); }

    public function setCharset(string $name): void
    {
        $collation = self::collationOf($name = strtolower($name)) ?? throw new __SqlError('HY000', 2019, 'Invalid character set was provided');
        $this->run("SET NAMES $name");
        $this->collation = $collation;
        $this->assume($name);
    }

    public function command(int $command, string $payload = ''): ?array
    {
        $this->affected = -1;
        $this->send($command, $payload);
        return $this->result();
    }

    /** Runs statements whose results are not wanted. Gives the count of the first. */
    public function run(string $sql): int|string
    {
        if ($this->command(self::QUERY, $sql)) while ($this->packet() !== null);
        $affected = $this->affected;
        $this->finish();
        return $affected;
    }

    public function finish(): void
    {
        while ($this->openResult() !== null || $this->hasMore()) $this->openResult() === null ? $this->result() : $this->packet();
    }

    /** The columns of the next result, if it has rows. */
    public function result(): ?array
    {
        $this->affected = -1;
        while (is_string($reply = $this->reply())) $this->sendFile($reply);
        if ($reply === null) $this->affected = $this->status()[0];
        return $reply;
    }

    /** The server chooses the name, so nothing is sent that the program has not allowed. */
    private function sendFile(string $path): void
    {
        $isAllowed = !str_contains($path, "\0") && ($this->sendsFiles || $this->fileDirectory !== null
            && ($folder = realpath($this->fileDirectory)) && str_starts_with((string) realpath($path), rtrim($folder, '/') . '/'));
        try {
            $file = $isAllowed && $path !== '' ? @fopen($path, 'rb') : false;
            while ($file && ($piece = (string) fread($file, 65536)) !== '') $this->upload($piece);
        } finally {
            $this->upload('');
        }
        if ($file) return;
        $this->reply();
        throw match (true) {
            $isAllowed => new __SqlError('HY000', 7890, "Can't find file '$path'."),
            $this->fileDirectory !== null => new __SqlError('HY000', 2068, 'LOAD DATA LOCAL INFILE DIRECTORY restriction in effect. Unable to open file'),
            default => new __SqlError('HY000', 2068, 'LOAD DATA LOCAL INFILE is forbidden, check related settings like mysqli.allow_local_infile|'
                . 'mysqli.local_infile_directory|PDO::MYSQL_ATTR_LOCAL_INFILE|PDO::MYSQL_ATTR_LOCAL_INFILE_DIRECTORY'),
        };
    }

    public function sendAhead(int $statement, int $index, string $bytes): void
    {
        $this->send(self::LONG_DATA, pack('Vv', $statement, $index) . $bytes, false);
    }
}

/** The rows of one result. They wait on the server until they are fetched or stored. */
final class __MysqlRows
{
    const STRINGS = 0, NUMBERS = 1, BINARY = 2;

    public array $names;
    public string $layout;
    public array $definitions;
    /** Null unless they are stored. */
    public ?array $packets = null;
    public int $position = 0;
    /** The row that was fetched last, as it came. */
    public ?string $last = null;
    /** Both null once the server has no more. */
    private ?int $number = null;
    private $claim = null;

    public function __construct(private ?__Mysql $link, array $columns, public int $form)
    {
        [$this->names, $this->layout, $this->definitions] = $columns;
        if ($link) [$this->number, $this->claim] = [$link->openResult(), $link->claim(false)];
    }

    public function isPending(): bool { return $this->number !== null; }

    private function takeTurn(): void
    {
        [$number, $this->number] = [$this->number, null];
        if ($number !== $this->link->openResult()) {
            throw new __SqlError('HY000', 2014, "Commands out of sync; you can't run this command now");
        }
    }

    public function store(): static
    {
        $this->takeTurn();
        $this->link->affected = count($this->packets = $this->link->packets());
        $this->link = $this->claim = null;
        return $this;
    }

    public function next(): ?array
    {
        if ($this->packets !== null) {
            $packet = $this->packets[$this->position] ?? null;
        } elseif (($packet = $number = $this->number) !== null) {
            $this->takeTurn();
            if (($packet = $this->link->packet()) !== null) $this->number = $number;
        }
        if (($this->last = $packet) === null) return null;
        $this->position++;
        return __Mysql::decode($packet, $this->layout, $this->form);
    }
}
