<?php

namespace Uri\Rfc3986;

use Uri\{InvalidUriException, UriComparisonMode};

final readonly class Uri
{
    private array $__raw;
    private array $__normal;

    public static function parse(string $uri, ?Uri $baseUrl = null): ?static
    {
        try {
            return new self($uri, $baseUrl);
        } catch (InvalidUriException) {
            return null;
        }
    }

    public function __construct(string $uri, ?Uri $baseUrl = null)
    {
        if ($baseUrl && $baseUrl->__raw['scheme'] === null) throw new InvalidUriException('The specified base URI must be absolute');
        $text = $baseUrl ? self::__resolve($uri, $baseUrl->__raw['text']) : $uri;
        $this->__raw = ($text === null ? null : self::__parts($text, false)) ?? throw new InvalidUriException('The specified URI is malformed');
        $this->__normal = self::__parts($text, true);
    }

    public function getScheme(): ?string { return $this->__normal['scheme']; }
    public function getRawScheme(): ?string { return $this->__raw['scheme']; }
    public function withScheme(?string $scheme): static { return $this->__with('scheme', $scheme); }

    public function getUserInfo(): ?string { return $this->__normal['userinfo']; }
    public function getRawUserInfo(): ?string { return $this->__raw['userinfo']; }
    public function withUserInfo(?string $userinfo): static { return $this->__with('userinfo', $userinfo); }

    public function getHost(): ?string { return $this->__normal['host']; }
    public function getRawHost(): ?string { return $this->__raw['host']; }
    public function withHost(?string $host): static { return $this->__with('host', $host); }

    public function getPath(): string { return $this->__normal['path']; }
    public function getRawPath(): string { return $this->__raw['path']; }
    public function withPath(string $path): static { return $this->__with('path', $path); }

    public function getQuery(): ?string { return $this->__normal['query']; }
    public function getRawQuery(): ?string { return $this->__raw['query']; }
    public function withQuery(?string $query): static { return $this->__with('query', $query); }

    public function getFragment(): ?string { return $this->__normal['fragment']; }
    public function getRawFragment(): ?string { return $this->__raw['fragment']; }
    public function withFragment(?string $fragment): static { return $this->__with('fragment', $fragment); }

    public function getUsername(): ?string { return self::__login($this->__normal, 0); }
    public function getRawUsername(): ?string { return self::__login($this->__raw, 0); }
    public function getPassword(): ?string { return self::__login($this->__normal, 1); }
    public function getRawPassword(): ?string { return self::__login($this->__raw, 1); }
    public function getPort(): ?int { return $this->__raw['port']; }
    public function withPort(?int $port): static { return $this->__with('port', $port); }
    public function toString(): string { return $this->__normal['text']; }
    public function toRawString(): string { return $this->__raw['text']; }
    public function resolve(string $uri): static { return new self($uri, $this); }

    public function equals(Uri $uri, UriComparisonMode $comparisonMode = UriComparisonMode::ExcludeFragment): bool
    {
        return $comparisonMode === UriComparisonMode::IncludeFragment
            ? $this->toString() === $uri->toString()
            : explode('#', $this->toString())[0] === explode('#', $uri->toString())[0];
    }

    public function __serialize(): array { return [['uri' => $this->__raw['text']], []]; }

    public function __unserialize(array $data): void
    {
        if (count($data) !== 2 || !is_string($data[0]['uri'] ?? null) || $data[1] !== [] || !self::parse($data[0]['uri'])) {
            throw new \Exception('Invalid serialization data for ' . self::class . ' object');
        }
        $this->__construct($data[0]['uri']);
    }

    public function __debugInfo(): array
    {
        ['scheme' => $scheme, 'host' => $host, 'port' => $port, 'path' => $path, 'query' => $query, 'fragment' => $fragment] = $this->__raw;
        return ['scheme' => $scheme, 'username' => $this->getRawUsername(), 'password' => $this->getRawPassword(),
            'host' => $host, 'port' => $port, 'path' => $path, 'query' => $query, 'fragment' => $fragment];
    }

    private static function __login(array $parts, int $side): ?string
    {
        return $parts['userinfo'] === null ? null : explode(':', $parts['userinfo'], 2)[$side] ?? null;
    }

    private function __with(string $part, $value): static
    {
        $parts = [$part => $value] + $this->__raw;
        if ($parts['host'] === null && ($parts['userinfo'] ?? $parts['port']) !== null) {
            throw new InvalidUriException($part === 'host'
                ? 'Cannot remove the host from a URI that has a ' . ($parts['userinfo'] === null ? 'port' : 'userinfo')
                : "Cannot set a $part without having a host");
        }
        $marked = fn($before, $name, $after = '') => $parts[$name] === null ? '' : $before . $parts[$name] . $after;
        $authority = $parts['host'] === null ? '' : '//' . $marked('', 'userinfo', '@') . $parts['host'] . $marked(':', 'port');
        $uri = self::parse($marked('', 'scheme', ':') . $authority . $parts['path'] . $marked('?', 'query') . $marked('#', 'fragment'));
        // A value with a delimiter in it comes back as another.
        return $uri && $uri->__raw[$part] === $value ? $uri : throw new InvalidUriException("The specified $part is malformed");
    }
}
